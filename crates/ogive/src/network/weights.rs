//! A network declares its weights in a layout. Their values come from a seed or from a file.

use crate::model_file::{Arrays, Damage};
use crate::ops::{Matrix, Shared, Tape, Tensor, gpu};
use crate::random::Random;

/// How the optimiser treats a weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A matrix between hidden layers. It decays, and its updates may be orthogonalised.
    Hidden,
    /// A first or last layer, or an embedding. It decays.
    Edge,
    /// A matrix whose inputs or outputs are correlated. It decays, and moves along its gradients' principal axes.
    Rotated,
    /// A bias or a scale. It does not decay.
    Free,
}

/// A weight's place in its layout.
#[derive(Clone, Copy, Debug)]
pub struct Parameter(usize);

#[derive(Clone, Debug)]
pub struct Spec {
    /// The name in model files.
    pub name: String,
    pub rows: usize,
    pub cols: usize,
    pub kind: Kind,
    /// Multiplies the rate.
    pub pace: f32,
    /// The mean and standard deviation of the starting values.
    start: (f32, f32),
    is_saved: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub specs: Vec<Spec>,
}

impl Layout {
    /// Declares a weight that starts as N(start.0, start.1^2).
    pub fn add(
        &mut self,
        name: impl Into<String>,
        (rows, cols): (usize, usize),
        kind: Kind,
        start: (f32, f32),
    ) -> Parameter {
        self.specs.push(Spec { name: name.into(), rows, cols, kind, pace: 1.0, start, is_saved: true });
        Parameter(self.specs.len() - 1)
    }

    /// Makes the weights that `declare` adds learn at `pace` times the rate.
    pub fn paced<T>(&mut self, pace: f32, declare: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.specs.len();
        let declared = declare(self);
        self.specs[first..].iter_mut().for_each(|spec| spec.pace *= pace);
        declared
    }

    /// Leaves the weights that `declare` adds out of model files. Only training may read them.
    pub fn unsaved<T>(&mut self, declare: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.specs.len();
        let declared = declare(self);
        self.specs[first..].iter_mut().for_each(|spec| spec.is_saved = false);
        declared
    }

    /// The number of trained values.
    pub fn size(&self) -> usize {
        self.specs.iter().map(|spec| spec.rows * spec.cols).sum()
    }

    pub fn initialise(&self, random: &mut Random) -> Weights {
        let draw = |&Spec { rows, cols, start, .. }: &Spec| {
            Matrix::from_fn(rows, cols, |_, _| start.0 + start.1 * random.normal() as f32).into()
        };
        Weights(self.specs.iter().map(draw).collect())
    }

    pub fn store(&self, weights: &Weights, prefix: &str, arrays: &mut Arrays) {
        for (spec, weight) in self.specs.iter().zip(&weights.0).filter(|(spec, _)| spec.is_saved) {
            arrays.put_weights(format!("{prefix}.{}", spec.name), [spec.rows, spec.cols], &weight.data);
        }
    }

    pub fn restore(&self, prefix: &str, arrays: &Arrays) -> Result<Weights, Damage> {
        let read = |&Spec { ref name, rows, cols, is_saved, .. }: &Spec| match is_saved {
            true => Ok(Matrix::new(rows, cols, arrays.get_weights(&format!("{prefix}.{name}"), [rows, cols])?).into()),
            false => Ok(Matrix::default().into()),
        };
        self.specs.iter().map(read).collect::<Result<_, _>>().map(Weights)
    }
}

/// A value for each weight of a layout. Clones share memory until one changes.
#[derive(Clone, Debug, Default)]
pub struct Weights(pub Vec<Shared>);

impl Weights {
    /// For prediction.
    pub fn constants(&self) -> Bound {
        Bound(self.0.iter().cloned().map(Tensor::constant).collect())
    }

    /// For training.
    pub fn leaves(&self, tape: &Tape) -> Bound {
        Bound(self.0.iter().map(|weight| tape.leaf(weight.clone())).collect())
    }
}

impl std::ops::IndexMut<Parameter> for Weights {
    fn index_mut(&mut self, parameter: Parameter) -> &mut Shared {
        &mut self.0[parameter.0]
    }
}

impl std::ops::Index<Parameter> for Weights {
    type Output = Shared;

    fn index(&self, parameter: Parameter) -> &Shared {
        &self.0[parameter.0]
    }
}

/// Weights as the tensors of one forward pass.
pub struct Bound(Vec<Tensor>);

impl Bound {
    /// The same weights, for layers that run on the GPU of this thread's engine. None if it has none.
    pub fn on_gpu(&self) -> Option<Self> {
        let gpu = gpu::CURRENT.get()?;
        Some(Self(self.0.iter().map(|weight| weight.sent_to(Some(gpu))).collect()))
    }

    /// The same weights, held still.
    pub fn detached(&self) -> Self {
        Self(self.0.iter().map(Tensor::detached).collect())
    }
}

impl std::ops::Index<Parameter> for Bound {
    type Output = Tensor;

    fn index(&self, parameter: Parameter) -> &Tensor {
        &self.0[parameter.0]
    }
}
