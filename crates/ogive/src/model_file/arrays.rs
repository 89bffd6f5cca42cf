//! The named arrays of a model file.

use std::collections::BTreeMap;

use half::f16;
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

/// Rounds a value to half precision, if it is in range. Arrays of such values take half the room.
pub fn shorten(value: &mut f32) {
    *value = Some(f16::from_f32(*value).to_f32()).filter(|short| short.is_finite()).unwrap_or(*value);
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

    /// In half precision, if that loses nothing.
    pub fn put_weights(&mut self, name: String, shape: [usize; 2], values: &[f32]) {
        if values.iter().any(|&value| f16::from_f32(value).to_f32() != value) {
            return self.put(name, shape, values);
        }
        let bytes = values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect();
        self.0.insert(name, Array { dtype: Dtype::F16, shape: shape.to_vec(), bytes });
    }

    /// Like [`Arrays::get`], in either precision.
    pub fn get_weights(&self, name: &str, shape: [usize; 2]) -> Result<Vec<f32>, Damage> {
        let short = self.0.get(name).filter(|array| array.dtype == Dtype::F16 && array.shape == shape);
        let widen =
            |array: &Array| array.bytes.as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair).to_f32()).collect();
        let values = short.map(widen).filter(|values: &Vec<f32>| values.iter().all(|value| value.is_finite()));
        values.map_or_else(|| self.get(name, shape), Ok)
    }

    /// An array, which must have this shape and be finite. Nothing larger than the file is allocated.
    pub fn get<T: Element>(&self, name: &str, shape: [usize; 2]) -> Result<Vec<T>, Damage> {
        let array = self.0.get(name).filter(|array| array.dtype == T::TYPE && array.shape == shape);
        let values = array.map(|array| bytemuck::pod_collect_to_vec::<u8, T>(&array.bytes));
        let values = values.filter(|values| values.iter().all(|&value| value.into().is_finite()));
        values.ok_or_else(|| Damage(format!("its array '{name}' is missing, misshapen or not finite")))
    }
}
