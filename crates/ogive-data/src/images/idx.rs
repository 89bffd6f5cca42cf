//! IDX arrays of bytes, as MNIST is kept: pictures by rows by columns, and then perhaps bands.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

use super::Image;
use crate::limits::MOST_PICTURE_VALUES;

/// The first `most` pictures. The file may be gzipped.
pub(super) fn read(file: impl Read, most: usize) -> io::Result<Vec<Image>> {
    let mut file = BufReader::new(file);
    let mut input: Box<dyn Read + '_> = match file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        true => Box::new(BufReader::new(MultiGzDecoder::new(file))),
        false => Box::new(file),
    };
    let foreign = || io::Error::other("it is not a folder, a PNG or JPEG file, or an IDX array of 8-bit pictures");
    let mut word = || {
        let mut bytes = [0; 4];
        input.read_exact(&mut bytes).map(|()| u32::from_be_bytes(bytes) as usize).map_err(|_| foreign())
    };
    let (count, size, bands) = match word()? {
        0x0803 => (word()?, [word()?, word()?], 1),
        0x0804 => (word()?, [word()?, word()?], word()?),
        _ => return Err(foreign()),
    };
    Image::check_size(size).map_err(io::Error::other)?;
    if !(1..=4).contains(&bands) {
        return Err(io::Error::other(format!("its last axis must hold from 1 to 4 bands, not {bands}")));
    }
    let each = size[0] * size[1] * bands;
    if count.min(most).saturating_mul(each) > MOST_PICTURE_VALUES {
        return Err(io::Error::other(super::set::too_many()));
    }
    let mut bytes = Vec::new();
    let mut picture = |done: usize| {
        bytes.clear();
        // Memory grows with what the file holds, not with what its header claims.
        if input.by_ref().take(each as u64).read_to_end(&mut bytes).ok() != Some(each) {
            return Err(io::Error::other(format!("it is damaged or cut short after {done} of its {count} pictures")));
        }
        Ok(Image {
            size,
            bands,
            samples: bytes.iter().map(|&byte| u16::from(byte) * 257).collect(),
            sixteen_bits: false,
            profile: None,
        })
    };
    (0..count.min(most)).map(&mut picture).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file() -> Vec<u8> {
        [[0, 0, 8, 3], [0, 0, 0, 2], [0, 0, 0, 1], [0, 0, 0, 2], [0, 255, 51, 102]].concat()
    }

    #[test]
    fn pictures_are_read_in_order() {
        let images = read(&file()[..], 9).unwrap();
        assert_eq!((images.len(), images[0].size()), (2, [1, 2]));
        assert_eq!([images[0].value(1, 0), images[1].value(0, 0)], [1.0, 0.2]);
    }

    #[test]
    fn a_cut_file_is_refused_and_a_changed_one_never_panics() {
        assert!((0..file().len()).all(|end| read(&file()[..end], 9).is_err()));
        for (at, byte) in (0..16).flat_map(|at| [0, 1, 4, 127, 255].map(|byte| (at, byte))) {
            let mut changed = file();
            changed[at] = byte;
            assert!(read(&changed[..], usize::MAX).map_or(true, |images| images.len() <= 2));
        }
    }
}
