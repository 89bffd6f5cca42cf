//! The one model file: safetensors, with a checksummed JSON description in its metadata.

mod arrays;

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use safetensors::SafeTensors;
use safetensors::tensor::TensorView;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};
use arrays::Array;
pub(crate) use arrays::{Arrays, Damage, ensure, shorten};

/// Raise this when older releases could misread a new file, and keep reading the older versions.
pub const FORMAT_VERSION: u32 = 1;
const KEY: &str = "ogive";

/// Something whose large arrays are stored beside its serialised description.
pub(crate) trait Stored {
    fn store(&self, arrays: &mut Arrays);

    /// Completes a deserialised description, and checks everything that later code relies on.
    fn restore(&mut self, arrays: &Arrays) -> std::result::Result<(), Damage>;
}

/// One metadata entry holds everything, because safetensors writes several in no fixed order.
#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: u32,
    crc32: u32,
    #[serde(borrow)]
    model: &'a serde_json::value::RawValue,
}

/// The only part of the envelope that every format keeps.
#[derive(Deserialize)]
struct Version {
    format: u32,
}

fn checksum(description: &str, arrays: &Arrays) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(description.as_bytes());
    arrays.0.values().for_each(|array| hasher.update(&array.bytes));
    hasher.finalize()
}

pub(crate) fn to_bytes(model: &(impl Stored + Serialize)) -> Result<Vec<u8>> {
    let mut arrays = Arrays::default();
    model.store(&mut arrays);
    let encode = || -> std::result::Result<_, Box<dyn std::error::Error>> {
        let model = serde_json::value::to_raw_value(model)?;
        let envelope = Envelope { format: FORMAT_VERSION, crc32: checksum(model.get(), &arrays), model: &model };
        let views = arrays
            .0
            .iter()
            .map(|(name, array)| Ok((name, TensorView::new(array.dtype, array.shape.clone(), &array.bytes)?)));
        let views: std::result::Result<Vec<_>, safetensors::SafeTensorError> = views.collect();
        Ok(safetensors::serialize(views?, Some(HashMap::from([(KEY.to_owned(), serde_json::to_string(&envelope)?)])))?)
    };
    encode().map_err(|cause| Error::Numerical(format!("the model cannot be saved: {cause}")))
}

/// `source` names the bytes in messages.
pub(crate) fn from_bytes<T: Stored + DeserializeOwned>(source: &str, bytes: &[u8]) -> Result<T> {
    let damaged = |_| Damage("it is damaged, cut short or not an Ogive model. Make or copy it again".into());
    let decode = || {
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(drop).map_err(damaged)?;
        let text = header.metadata().as_ref().and_then(|entries| entries.get(KEY)).ok_or(()).map_err(damaged)?;
        let Version { format } = serde_json::from_str(text).map_err(drop).map_err(damaged)?;
        if format > FORMAT_VERSION {
            return Err(Damage(format!(
                "it has format {format}, and this release reads up to {FORMAT_VERSION}. Upgrade Ogive"
            )));
        }
        let envelope: Envelope = serde_json::from_str(text).map_err(drop).map_err(damaged)?;
        let tensors = SafeTensors::deserialize(bytes).map_err(drop).map_err(damaged)?;
        let copy =
            |view: TensorView| Array { dtype: view.dtype(), shape: view.shape().to_vec(), bytes: view.data().to_vec() };
        let arrays = Arrays(tensors.iter().map(|(name, view)| (name.to_owned(), copy(view))).collect());
        if checksum(envelope.model.get(), &arrays) != envelope.crc32 {
            return Err(damaged(()));
        }
        let described = serde_json::from_str(envelope.model.get());
        let unknown = |cause| Damage(format!("it is a checkpoint, or a later release of Ogive made it ({cause})"));
        let mut model: T = described.map_err(unknown)?;
        model.restore(&arrays).map(|()| model)
    };
    decode().map_err(|Damage(problem)| Error::ModelFile { path: source.to_owned(), problem })
}

pub(crate) fn load<T: Stored + DeserializeOwned>(path: &Path) -> Result<T> {
    let source = path.display().to_string();
    let read = || {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        // The ninth byte opens the header. A table that was named by mistake is refused without reading the rest.
        file.by_ref().take(9).read_to_end(&mut bytes)?;
        if bytes.ends_with(b"\0{") {
            file.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    };
    from_bytes(&source, &read().map_err(|cause| ogive_data::Error::Read { path: source.clone(), cause })?)
}
