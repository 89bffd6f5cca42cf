//! Reverse-mode differentiation. Each operation leaves a closure on its thread's tape.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use super::Matrix;
use super::product::{Start, View, multiply, product};

/// A matrix that threads and closures share. A weight is transposed once per step, not per use.
#[derive(Clone, Debug, Default)]
pub struct Shared(Arc<(Matrix, OnceLock<Matrix>)>);

impl Shared {
    pub fn new(matrix: Matrix) -> Self {
        Self(Arc::new((matrix, OnceLock::new())))
    }

    pub fn transpose(&self) -> &Matrix {
        self.0.1.get_or_init(|| self.0.0.transposed())
    }

    /// The matrix, copied first if others hold it.
    pub fn edit(&mut self) -> &mut Matrix {
        let (matrix, transpose) = Arc::make_mut(&mut self.0);
        transpose.take();
        matrix
    }
}

impl Deref for Shared {
    type Target = Matrix;

    fn deref(&self) -> &Matrix {
        &self.0.0
    }
}

/// A tracked tensor's place on the tape, and its shape.
#[derive(Clone, Copy)]
struct Slot {
    index: usize,
    rows: usize,
    cols: usize,
}

type Backward = Box<dyn FnOnce(Matrix, &mut Gradients)>;

struct Step {
    inputs: Vec<Option<Slot>>,
    backward: Backward,
}

/// The operations of one forward pass. A leaf has no step.
#[derive(Clone, Default)]
pub struct Tape(Rc<RefCell<Vec<Option<Step>>>>);

impl Tape {
    /// A tensor whose gradient is wanted. Leaves come before any operation.
    pub fn leaf(&self, value: Shared) -> Tensor {
        self.push(value, None)
    }

    fn push(&self, value: Shared, step: Option<Step>) -> Tensor {
        let mut steps = self.0.borrow_mut();
        steps.push(step);
        Tensor { value, place: Some((self.clone(), steps.len() - 1)) }
    }

    /// The gradient of `loss`'s sum for each leaf, or None where it has no effect.
    pub fn gradients(self, loss: Tensor) -> Vec<Option<Matrix>> {
        let mut steps = self.0.take();
        let mut all = vec![None; steps.len()];
        if let Some((_, index)) = loss.place {
            all[index] = Some(Matrix::new(loss.rows, loss.cols, vec![1.0; loss.data.len()]));
        }
        while let Some(Some(Step { inputs, backward })) = steps.pop() {
            if let Some(gradient) = all.pop().flatten() {
                backward(gradient, &mut Gradients { inputs: &inputs, all: &mut all });
            }
        }
        all
    }
}

/// Where an operation's derivative goes. Inputs are numbered as they were recorded.
pub struct Gradients<'a> {
    inputs: &'a [Option<Slot>],
    all: &'a mut [Option<Matrix>],
}

impl Gradients<'_> {
    /// An input's running gradient, to add to. None if the input is a constant.
    pub fn of(&mut self, input: usize) -> Option<&mut Matrix> {
        let slot = (*self.inputs.get(input)?)?;
        Some(self.all[slot.index].get_or_insert_with(|| Matrix::zeros(slot.rows, slot.cols)))
    }

    /// Whether an input has a gradient.
    pub fn wants(&self, input: usize) -> bool {
        self.inputs.get(input).is_some_and(Option::is_some)
    }

    /// Adds a b to an input's gradient.
    pub(super) fn add_product(&mut self, input: usize, a: View, b: &[f32]) {
        let Some(slot) = self.inputs[input] else { return };
        match &mut self.all[slot.index] {
            Some(sum) => multiply(&mut sum.data, Start::Output, a, b, slot.cols, false),
            empty => *empty = Some(product(None, a, b, slot.cols, false)),
        }
    }

    /// Adds to an input's gradient, without a copy where it is the first term.
    pub fn add(&mut self, input: usize, gradient: Matrix) {
        let Some(slot) = self.inputs[input] else { return };
        match &mut self.all[slot.index] {
            Some(sum) => sum.add_scaled(1.0, &gradient),
            empty => *empty = Some(Matrix::new(slot.rows, slot.cols, gradient.data)),
        }
    }
}

/// A matrix that remembers how it was computed, if it depends on a leaf.
#[derive(Clone)]
pub struct Tensor {
    pub value: Shared,
    place: Option<(Tape, usize)>,
}

impl Tensor {
    pub fn constant(value: impl Into<Shared>) -> Self {
        Self { value: value.into(), place: None }
    }

    /// Whether it depends on a leaf.
    pub fn is_tracked(&self) -> bool {
        self.place.is_some()
    }

    /// The result of an operation. `backward` takes the result's gradient and adds to the inputs'.
    pub fn record(
        value: impl Into<Shared>,
        inputs: &[&Self],
        backward: impl FnOnce(Matrix, &mut Gradients) + 'static,
    ) -> Self {
        let Some((tape, _)) = inputs.iter().find_map(|input| input.place.as_ref()) else {
            return Self::constant(value);
        };
        let slot =
            |input: &&Self| input.place.as_ref().map(|&(_, index)| Slot { index, rows: input.rows, cols: input.cols });
        tape.push(value.into(), Some(Step { inputs: inputs.iter().map(slot).collect(), backward: Box::new(backward) }))
    }
}

impl From<Matrix> for Shared {
    fn from(matrix: Matrix) -> Self {
        Self::new(matrix)
    }
}

impl Deref for Tensor {
    type Target = Matrix;

    fn deref(&self) -> &Matrix {
        &self.value
    }
}
