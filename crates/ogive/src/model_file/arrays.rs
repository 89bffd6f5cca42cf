//! The named arrays of a model file.

use std::collections::BTreeMap;

use safetensors::Dtype;

/// What is wrong with a model file.
#[derive(Debug)]
pub struct Damage(pub String);

/// Fails with `what` unless `sound`.
pub fn ensure(sound: bool, what: &str) -> Result<(), Damage> {
    if sound { Ok(()) } else { Err(Damage(format!("its {what} is not valid"))) }
}

/// A number that an array can hold. Files are little-endian, like every supported processor.
pub trait Element: bytemuck::Pod + Into<f64> {
    const TYPE: Dtype;
}

impl Element for f32 {
    const TYPE: Dtype = Dtype::F32;
}

impl Element for f64 {
    const TYPE: Dtype = Dtype::F64;
}

pub(super) struct Array {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Arrays(pub(super) BTreeMap<String, Array>);

impl Arrays {
    pub fn put<T: Element>(&mut self, name: String, shape: [usize; 2], values: &[T]) {
        self.0.insert(
            name,
            Array { dtype: T::TYPE, shape: shape.to_vec(), bytes: bytemuck::cast_slice(values).to_vec() },
        );
    }

    /// An array, which must have this shape and be finite. Nothing larger than the file is allocated.
    pub fn get<T: Element>(&self, name: &str, shape: [usize; 2]) -> Result<Vec<T>, Damage> {
        let array = self.0.get(name).filter(|array| array.dtype == T::TYPE && array.shape == shape);
        let values = array.map(|array| bytemuck::pod_collect_to_vec::<u8, T>(&array.bytes));
        let values = values.filter(|values| values.iter().all(|&value| value.into().is_finite()));
        values.ok_or_else(|| Damage(format!("its array '{name}' is missing, misshapen or not finite")))
    }
}
