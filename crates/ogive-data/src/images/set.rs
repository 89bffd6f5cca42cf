//! Many pictures, to train or to score on.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::file::{format_of, unreadable};
use super::{Image, idx};
use crate::limits::MOST_PICTURE_VALUES;
use crate::{Error, Result};

pub(super) fn too_many() -> String {
    format!("it holds more than {} billion values. Use fewer or smaller pictures", MOST_PICTURE_VALUES / 1_000_000_000)
}

/// The first `most` pictures of an IDX file, or of a folder and those inside it, in the order of their names.
///
/// With a `side`, each becomes a square of that many pixels.
pub fn read_images(path: &Path, side: Option<usize>, most: usize) -> Result<Vec<Image>> {
    if side == Some(0) {
        return Err(Error::Usage("--size must be at least 1".into()));
    }
    let held = AtomicUsize::new(0);
    let keep = |image: Image| {
        let resized = side.filter(|&side| image.size() != [side; 2]).map(|side| image.resized([side; 2]));
        let image = resized.unwrap_or(Ok(image))?;
        let within = held.fetch_add(image.samples.len(), Ordering::Relaxed) <= MOST_PICTURE_VALUES;
        if within { Ok(image) } else { Err(unreadable(path, too_many())) }
    };
    let images: Vec<Image> = if path.is_dir() {
        let mut files = Vec::new();
        list(path, &mut files).map_err(|cause| unreadable(path, cause))?;
        files.sort();
        files.par_iter().take(most).map(|file| keep(Image::read(file)?)).collect::<Result<_>>()?
    } else if format_of(path).is_some() {
        vec![keep(Image::read(path)?)?]
    } else {
        let read = std::fs::File::open(path).and_then(|file| idx::read(file, most));
        read.map_err(|cause| unreadable(path, cause))?.into_par_iter().map(keep).collect::<Result<_>>()?
    };
    if images.is_empty() { Err(unreadable(path, "there are no PNG or JPEG pictures in it")) } else { Ok(images) }
}

/// Hidden files are skipped. So are links to folders, which could form a loop.
fn list(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if entry.file_type()?.is_dir() {
            list(&entry.path(), files)?;
        } else if format_of(&entry.path()).is_some() {
            files.push(entry.path());
        }
    }
    Ok(())
}
