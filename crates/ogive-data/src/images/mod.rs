//! Pictures: PNG and JPEG files, folders of them, and IDX arrays.

mod file;
mod idx;
mod set;

pub use set::read_images;

use crate::limits::MOST_PIXELS;
use crate::{Error, Result};

/// An upright picture: grey or colour, with or without alpha, of 8 or 16 bits.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    size: [usize; 2],
    bands: usize,
    /// Row by row, with a pixel's bands together. White is 65535, whatever the depth.
    samples: Vec<u16>,
    sixteen_bits: bool,
    /// The ICC profile, without which a wide-gamut picture changes colour.
    profile: Option<Vec<u8>>,
}

impl Image {
    /// From its height and width, and its bands: grey, grey and alpha, RGB or RGBA. White is 65535.
    pub fn new(size: [usize; 2], bands: usize, samples: Vec<u16>, sixteen_bits: bool) -> Result<Self> {
        Self::check_size(size).map_err(|problem| Error::Usage(format!("the picture cannot be used: {problem}")))?;
        if !(1..=4).contains(&bands) || samples.len() != size[0] * size[1] * bands {
            return Err(Error::Usage("a picture needs from 1 to 4 bands, and a value for each at every pixel".into()));
        }
        Ok(Self { size, bands, samples, sixteen_bits, profile: None })
    }

    /// Says what is wrong with a height and width, if anything.
    pub fn check_size([height, width]: [usize; 2]) -> std::result::Result<(), String> {
        match height.saturating_mul(width) {
            0 => Err("it has no pixels".into()),
            1..=MOST_PIXELS => Ok(()),
            _ => {
                Err(format!("it has {width} by {height} pixels, and the limit is {} million", MOST_PIXELS / 1_000_000))
            }
        }
    }

    /// The height and the width.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// The colours, and alpha if there is any.
    pub fn bands(&self) -> usize {
        self.bands
    }

    /// 1 for grey, or 3 for colour.
    pub fn colours(&self) -> usize {
        if self.bands < 3 { 1 } else { 3 }
    }

    /// Whether it keeps 16 bits of each value, rather than 8.
    pub fn has_sixteen_bits(&self) -> bool {
        self.sixteen_bits
    }

    /// Row by row, with a pixel's bands together. White is 65535, whatever the depth.
    pub fn samples(&self) -> &[u16] {
        &self.samples
    }

    /// One band of a pixel, from 0 to 1. Pixels are counted row by row.
    pub fn value(&self, pixel: usize, band: usize) -> f32 {
        f32::from(self.samples[pixel * self.bands + band]) / 65535.0
    }

    /// From 0 for transparent to 1 for opaque.
    pub fn opacity(&self, pixel: usize) -> f32 {
        if self.bands > self.colours() { self.value(pixel, self.colours()) } else { 1.0 }
    }

    /// Sets one band of a pixel, rounded to the picture's depth.
    pub fn set(&mut self, pixel: usize, band: usize, value: f32) {
        let (levels, step) = if self.sixteen_bits { (65535.0, 1) } else { (255.0, 257) };
        self.samples[pixel * self.bands + band] = (value.clamp(0.0, 1.0) * levels + 0.5) as u16 * step;
    }
}
