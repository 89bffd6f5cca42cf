//! Reading, resizing and writing one picture.

use std::io::{self, Cursor};
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::imageops::FilterType;
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader};

use super::Image;
use crate::{Error, Result, check_writable, write_atomically};

pub(super) fn unreadable(path: &Path, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Read { path: path.display().to_string(), cause: io::Error::other(cause) }
}

pub(super) fn format_of(path: &Path) -> Option<ImageFormat> {
    ImageFormat::from_path(path).ok().filter(|format| matches!(format, ImageFormat::Png | ImageFormat::Jpeg))
}

impl Image {
    /// Reads a PNG or JPEG file, and turns it the way that its EXIF data says to show it.
    pub fn read(path: &Path) -> Result<Self> {
        let damaged = |cause: ImageError| match cause {
            ImageError::Unsupported(_) => unreadable(path, "it is not a PNG or JPEG picture. Convert it to one"),
            other => unreadable(path, format!("the picture is damaged or cut short ({})", other.to_string().trim())),
        };
        let reader =
            std::fs::File::open(path).and_then(|file| ImageReader::new(io::BufReader::new(file)).with_guessed_format());
        let mut decoder = reader.map_err(|cause| unreadable(path, cause))?.into_decoder().map_err(damaged)?;
        let (width, height) = decoder.dimensions();
        Self::check_size([height as usize, width as usize]).map_err(|problem| unreadable(path, problem))?;
        let orientation = decoder.orientation().map_err(damaged)?;
        let space: &[u8] = if decoder.color_type().has_color() { b"RGB " } else { b"GRAY" };
        let profile = decoder.icc_profile().map_err(damaged)?.filter(|profile| profile.get(16..20) == Some(space));
        let mut decoded = DynamicImage::from_decoder(decoder).map_err(damaged)?;
        decoded.apply_orientation(orientation);
        Ok(Self::decoded(&decoded, profile))
    }

    fn decoded(image: &DynamicImage, profile: Option<Vec<u8>>) -> Self {
        let (bands, bytes) = (usize::from(image.color().channel_count()), image.as_bytes());
        let sixteen_bits = usize::from(image.color().bytes_per_pixel()) > bands;
        let samples = match sixteen_bits {
            true => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
            false => bytes.iter().map(|&byte| u16::from(byte) * 257).collect(),
        };
        Self { size: [image.height() as usize, image.width() as usize], bands, samples, sixteen_bits, profile }
    }

    fn encodable(&self) -> DynamicImage {
        let [height, width] = self.size.map(|side| side as u32);
        let long = || self.samples.clone();
        let short = || self.samples.iter().map(|&sample| ((u32::from(sample) + 128) / 257) as u8).collect();
        let image = match (self.bands, self.sixteen_bits) {
            (1, false) => ImageBuffer::from_raw(width, height, short()).map(DynamicImage::ImageLuma8),
            (2, false) => ImageBuffer::from_raw(width, height, short()).map(DynamicImage::ImageLumaA8),
            (3, false) => ImageBuffer::from_raw(width, height, short()).map(DynamicImage::ImageRgb8),
            (_, false) => ImageBuffer::from_raw(width, height, short()).map(DynamicImage::ImageRgba8),
            (1, true) => ImageBuffer::from_raw(width, height, long()).map(DynamicImage::ImageLuma16),
            (2, true) => ImageBuffer::from_raw(width, height, long()).map(DynamicImage::ImageLumaA16),
            (3, true) => ImageBuffer::from_raw(width, height, long()).map(DynamicImage::ImageRgb16),
            (_, true) => ImageBuffer::from_raw(width, height, long()).map(DynamicImage::ImageRgba16),
        };
        image.expect("a picture has a value for each band of each pixel")
    }

    /// Scaled bilinearly to fill a height and width. If the shape differs, the middle is kept.
    pub fn resized(&self, size: [usize; 2]) -> Result<Self> {
        Self::check_size(size).map_err(|problem| Error::Usage(format!("the result cannot be made: {problem}")))?;
        Ok(Self::decoded(
            &self.encodable().resize_to_fill(size[1] as u32, size[0] as u32, FilterType::Triangle),
            self.profile.clone(),
        ))
    }

    /// Fails now if [`Image::save`] would, so that no long job is wasted.
    pub fn check_destination(&self, path: &Path) -> Result<()> {
        let lost =
            if self.bands > self.colours() { Some("transparency") } else { self.sixteen_bits.then_some("16 bits") };
        match (format_of(path), lost) {
            (None, _) => Err(Error::Usage(format!("{} must end in .png or .jpg", path.display()))),
            (Some(ImageFormat::Jpeg), Some(lost)) => {
                Err(Error::Usage(format!("a JPEG file cannot keep this picture's {lost}. Write a .png file")))
            }
            _ => check_writable(path),
        }
    }

    /// Writes a PNG or JPEG file, by its extension, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        self.check_destination(path)?;
        write_atomically(path, |out| {
            let mut bytes = Cursor::new(Vec::new());
            let encoded = match format_of(path) {
                Some(ImageFormat::Jpeg) => self.encode(JpegEncoder::new_with_quality(&mut bytes, 95)),
                _ => self.encode(PngEncoder::new(&mut bytes)),
            };
            encoded.map_err(io::Error::other).and_then(|()| out.write_all(bytes.get_ref()))
        })
    }

    fn encode(&self, mut encoder: impl ImageEncoder) -> image::ImageResult<()> {
        if let Some(profile) = &self.profile {
            encoder.set_icc_profile(profile.clone()).map_err(ImageError::Unsupported)?;
        }
        self.encodable().write_with_encoder(encoder)
    }
}
