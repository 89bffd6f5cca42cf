//! Reverse-mode differentiation. Each operation leaves a closure on its thread's tape.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use super::gpu::{Array, Gpu};
use super::product::{Start, View, multiply, product};
use super::{Matrix, Shared};

/// A tracked tensor's place on the tape, and its shape.
#[derive(Clone, Copy)]
struct Slot {
    index: usize,
    rows: usize,
    cols: usize,
}

type Derivative<T> = Box<dyn FnOnce(T, &mut Gradients)>;

enum Backward {
    Here(Derivative<Matrix>),
    OnGpu(&'static Gpu, Derivative<Array>),
}

/// A running gradient. Each term is added where it was computed.
#[derive(Clone, Default)]
struct Sum {
    here: Option<Matrix>,
    on_gpu: Option<(Array, Slot)>,
}

impl Sum {
    /// The totals of several, with one wait for the GPU.
    fn totals(sums: Vec<Self>) -> Vec<Option<Matrix>> {
        let arrays: Vec<&Array> = sums.iter().filter_map(|sum| Some(&sum.on_gpu.as_ref()?.0)).collect();
        let mut fetched = Array::download_all(&arrays).into_iter();
        let total = |Self { here, on_gpu }| {
            let Some((_, Slot { rows, cols, .. })) = on_gpu else { return here };
            let mut total = Matrix::new(rows, cols, fetched.next()?);
            here.inspect(|term| total.add_scaled(1.0, term));
            Some(total)
        };
        sums.into_iter().map(total).collect()
    }

    fn total(self) -> Option<Matrix> {
        if self.on_gpu.is_none() { self.here } else { Self::totals(vec![self]).remove(0) }
    }

    fn total_on(self, gpu: &'static Gpu) -> Option<Array> {
        let terms = self.here.map(|term| gpu.upload(&term.data)).into_iter().chain(self.on_gpu.map(|(term, _)| term));
        terms.reduce(|sum, term| sum.plus(&term))
    }
}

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
        Tensor { place: Some((self.clone(), steps.len() - 1)), ..Tensor::constant(value) }
    }

    /// The gradient of `loss`'s sum for each leaf, or None where it has no effect.
    pub fn gradients(self, loss: Tensor) -> Vec<Option<Matrix>> {
        let mut steps = self.0.take();
        let mut all = vec![Sum::default(); steps.len()];
        if let Some((_, index)) = loss.place {
            all[index].here = Some(Matrix::new(loss.rows, loss.cols, vec![1.0; loss.data.len()]));
        }
        while let Some(Some(Step { inputs, backward })) = steps.pop() {
            let sum = all.pop().unwrap_or_default();
            let to = &mut Gradients { inputs: &inputs, all: &mut all };
            match backward {
                Backward::Here(backward) => sum.total().map(|gradient| backward(gradient, to)),
                Backward::OnGpu(gpu, backward) => sum.total_on(gpu).map(|gradient| backward(gradient, to)),
            };
        }
        Sum::totals(all)
    }
}

/// Where an operation's derivative goes. Inputs are numbered as they were recorded.
pub struct Gradients<'a> {
    inputs: &'a [Option<Slot>],
    all: &'a mut [Sum],
}

impl Gradients<'_> {
    /// An input's running gradient, to add to. None if the input is a constant.
    pub fn of(&mut self, input: usize) -> Option<&mut Matrix> {
        let slot = (*self.inputs.get(input)?)?;
        Some(self.all[slot.index].here.get_or_insert_with(|| Matrix::zeros(slot.rows, slot.cols)))
    }

    /// Whether an input has a gradient.
    pub fn wants(&self, input: usize) -> bool {
        self.inputs.get(input).is_some_and(Option::is_some)
    }

    /// Adds a b to an input's gradient.
    pub(super) fn add_product(&mut self, input: usize, a: View, b: &[f32]) {
        let Some(slot) = self.inputs[input] else { return };
        match &mut self.all[slot.index].here {
            Some(sum) => multiply(&mut sum.data, Start::Output, a, b, slot.cols, false),
            empty => *empty = Some(product(None, a, b, slot.cols, false)),
        }
    }

    /// Adds a term on the GPU. It is computed only if the input has a gradient.
    pub(super) fn add_on_gpu(&mut self, input: usize, term: impl FnOnce() -> Array) {
        let Some(&Some(slot)) = self.inputs.get(input) else { return };
        let (sum, term) = (&mut self.all[slot.index].on_gpu, term());
        *sum = Some((sum.take().map_or(term.clone(), |(sum, _)| sum.plus(&term)), slot));
    }

    /// Adds to an input's gradient, without a copy where it is the first term.
    pub fn add(&mut self, input: usize, gradient: Matrix) {
        let Some(slot) = self.inputs[input] else { return };
        match &mut self.all[slot.index].here {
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
    /// Where a layer with this as its weight is computed, if not on the processor.
    pub(super) sent_to: Option<&'static Gpu>,
}

impl Tensor {
    pub fn constant(value: impl Into<Shared>) -> Self {
        Self { value: value.into(), place: None, sent_to: None }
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
        Self::follow(value.into(), inputs, || Backward::Here(Box::new(backward)))
    }

    /// [`Tensor::record`], for a result of this shape that a GPU holds.
    pub(super) fn record_on_gpu(
        shape: (usize, usize),
        value: Array,
        inputs: &[&Self],
        backward: impl FnOnce(Array, &mut Gradients) + 'static,
    ) -> Self {
        let gpu = value.gpu();
        Self::follow(Shared::from_gpu(shape, value), inputs, || Backward::OnGpu(gpu, Box::new(backward)))
    }

    fn follow(value: Shared, inputs: &[&Self], backward: impl FnOnce() -> Backward) -> Self {
        let Some((tape, _)) = inputs.iter().find_map(|input| input.place.as_ref()) else {
            return Self::constant(value);
        };
        let slot =
            |input: &&Self| input.place.as_ref().map(|&(_, index)| Slot { index, rows: input.rows, cols: input.cols });
        tape.push(value, Some(Step { inputs: inputs.iter().map(slot).collect(), backward: backward() }))
    }

    /// The same weight, for layers that run on this GPU. Their results stay there until they are fetched.
    pub fn sent_to(&self, gpu: Option<&'static Gpu>) -> Self {
        Self { sent_to: gpu, ..self.clone() }
    }

    /// The same tensor, with its values where the processor can read them.
    pub fn fetched(self) -> Self {
        let Some(array) = self.value.only_on_gpu() else { return self };
        Self { value: Matrix::new(self.rows, self.cols, array.download()).into(), ..self }
    }

    /// The GPU that has the values, if the processor does not.
    pub(super) fn gpu_holding(&self) -> Option<&'static Gpu> {
        self.value.only_on_gpu().map(Array::gpu)
    }

    pub(super) fn on(&self, gpu: &'static Gpu) -> Array {
        self.value.on(gpu)
    }
}

impl Deref for Tensor {
    type Target = Matrix;

    fn deref(&self) -> &Matrix {
        &self.value
    }
}
