//! Repairing and enlarging pictures.

use ogive_data::Image;
use ogive_data::limits::MOST_PICTURE_VALUES;
use rayon::prelude::*;

use crate::neural::{Canvas, Contrast, whole};
use crate::random::{Random, Stream};
use crate::{Error, ImageProcess, Marginal, Model, Monitor, Result};

/// The factors that training shows a model.
const FACTORS: std::ops::RangeInclusive<usize> = 2..=8;

/// A picture with predicted pixels.
#[derive(Clone, Debug)]
pub struct Restored {
    /// The predictive mean, with the bands and depth of the original.
    pub image: Image,
    /// Grey: twice the standard deviation of each pixel's least certain colour. A given pixel is black.
    pub uncertainty: Image,
}

/// Which pictures to draw.
#[derive(Clone, Copy, Debug)]
pub struct PictureDraws {
    /// How many.
    pub count: usize,
    /// Draw each pixel alone. That shows each one's distribution, but makes no coherent picture.
    pub independent: bool,
    /// The same seed gives the same pictures.
    pub seed: u64,
}

/// Fills the pixels that are white in `mask`. Other pixels, and all of the alpha band, stay as they are.
pub fn inpaint(model: &Model, image: &Image, mask: &Image, monitor: &dyn Monitor) -> Result<Restored> {
    let (process, wanted) = (model.for_images()?, masked(image, mask)?);
    let mut restored = Restored::starting_from(image.clone())?;
    for bands in begin(process, image, &wanted, 1, monitor)? {
        let (canvas, contrast) = known(process, image, &bands, |pixel| wanted[pixel]);
        restored.paint(&bands, &wanted, contrast, &process.repair(canvas, &wanted, monitor)?);
    }
    Ok(restored)
}

/// Like [`inpaint`], but draws whole pictures that could be the true one.
pub fn inpaint_samples(
    model: &Model,
    image: &Image,
    mask: &Image,
    draws: PictureDraws,
    monitor: &dyn Monitor,
) -> Result<Vec<Image>> {
    let (process, wanted) = (model.for_images()?, masked(image, mask)?);
    let most = MOST_PICTURE_VALUES / image.samples().len();
    if !(1..=most).contains(&draws.count) {
        return Err(Error::Usage(format!("--samples must be from 1 to {most} for a picture of this size")));
    }
    let planes = begin(process, image, &wanted, draws.count, monitor)?;
    let draw = |draw: usize| {
        let (mut drawn, mut random) = (image.clone(), Random::new(draws.seed, Stream::Samples, draw));
        for bands in &planes {
            let (mut canvas, contrast) = known(process, image, bands, |pixel| wanted[pixel]);
            if draws.independent {
                let levels: Vec<f64> = canvas.values.iter().map(|_| random.between(1e-12, 1.0)).collect();
                let pick = |given: Marginal, at: usize| [given.quantile(levels[at]) as f32];
                canvas.values = process.summarise(&canvas, &wanted, pick, monitor)?.into_flattened();
            } else {
                process.draw(&mut canvas, &wanted, &mut random, monitor)?;
            }
            paint(&mut drawn, bands, &wanted, |at| contrast.restore(canvas.values[at]));
        }
        Ok(drawn)
    };
    (0..draws.count).into_par_iter().map(draw).collect()
}

/// Makes a picture `factor` times as tall and as wide. Each old pixel is the average of the new ones that it covers.
pub fn upscale(model: &Model, image: &Image, factor: usize, monitor: &dyn Monitor) -> Result<Restored> {
    let process = model.for_images()?;
    if !FACTORS.contains(&factor) {
        return Err(Error::Usage(format!("--factor must be from {} to {}", FACTORS.start(), FACTORS.end())));
    }
    // This checks the size, and gives the alpha band.
    let mut restored = Restored::starting_from(image.resized(image.size().map(|side| side * factor))?)?;
    let size = restored.image.size();
    let wanted = vec![true; size[0] * size[1]];
    for bands in begin(process, &restored.image, &wanted, 1, monitor)? {
        let (small, contrast) = known(process, image, &bands, |_| false);
        let mut canvas = Canvas { averaged: true, ..Canvas::blank(size, bands.len()) };
        for (pixel, (centre, _)) in canvas.blocks(factor).enumerate() {
            canvas.at_mut(centre).copy_from_slice(small.at(pixel));
        }
        let mut moments = process.moments(&canvas, &wanted, monitor)?;
        for (pixel, (_, block)) in canvas.blocks(factor).enumerate() {
            for (colour, given) in small.at(pixel).iter().enumerate().filter(|(_, given)| !given.is_nan()) {
                let places = block.clone().map(|pixel| pixel * bands.len() + colour);
                let excess = places.clone().map(|at| moments[at][0] - given).sum::<f32>() / (factor * factor) as f32;
                places.for_each(|at| moments[at][0] -= excess);
            }
        }
        restored.paint(&bands, &wanted, contrast, &moments);
    }
    Ok(restored)
}

impl Restored {
    fn starting_from(image: Image) -> Result<Self> {
        let size = image.size();
        Ok(Self { image, uncertainty: Image::new(size, 1, vec![0; size[0] * size[1]], false)? })
    }

    fn paint(&mut self, bands: &[usize], wanted: &[bool], contrast: Contrast, moments: &[[f32; 2]]) {
        paint(&mut self.image, bands, wanted, |at| contrast.restore(moments[at][0]));
        for (pixel, colours) in moments.chunks(bands.len()).enumerate().filter(|&(pixel, _)| wanted[pixel]) {
            let widest = colours
                .iter()
                .map(|[_, std]| 2.0 * contrast.unit * std)
                .fold(self.uncertainty.value(pixel, 0), f32::max);
            self.uncertainty.set(pixel, 0, widest);
        }
    }
}

/// Sets the wanted pixels. Where a colour model read one grey band three times, that band gets the average.
fn paint(image: &mut Image, bands: &[usize], wanted: &[bool], value: impl Fn(usize) -> f32) {
    for pixel in (0..wanted.len()).filter(|&pixel| wanted[pixel]) {
        let mut at = pixel * bands.len();
        for same in bands.chunk_by(usize::eq) {
            image.set(pixel, same[0], (at..at + same.len()).map(&value).sum::<f32>() / same.len() as f32);
            at += same.len();
        }
    }
}

/// Starts the progress, and gives the bands to show the model together. A grey model takes one colour at a time.
fn begin(
    process: &ImageProcess,
    image: &Image,
    wanted: &[bool],
    passes: usize,
    monitor: &dyn Monitor,
) -> Result<Vec<Vec<usize>>> {
    process.check_size(image.size())?;
    let apart = process.colours() < image.colours();
    let planes = if apart { (0..3).map(|band| vec![band]).collect() } else { vec![process.bands(image)] };
    monitor.begin("Painting", passes * planes.len() * wanted.iter().filter(|&&wanted| wanted).count());
    Ok(planes)
}

/// The colour of a transparent pixel means nothing, and would leave a fringe, so it too is hidden.
fn known(process: &ImageProcess, image: &Image, bands: &[usize], hidden: impl Fn(usize) -> bool) -> (Canvas, Contrast) {
    let mut canvas = Canvas::of(image, bands, whole(image.size()));
    for pixel in (0..canvas.pixels()).filter(|&pixel| hidden(pixel) || image.opacity(pixel) == 0.0) {
        canvas.at_mut(pixel).fill(f32::NAN);
    }
    let contrast = process.stretch(&mut canvas);
    (canvas, contrast)
}

/// Whether each pixel of the mask is nearer white than black, when it is laid on black.
fn masked(image: &Image, mask: &Image) -> Result<Vec<bool>> {
    let ([height, width], [rows, cols]) = (image.size(), mask.size());
    if mask.size() != image.size() {
        return Err(Error::Unsuitable(format!(
            "the mask has {cols} by {rows} pixels, and the picture has {width} by {height}. They must be the same size"
        )));
    }
    let brightness =
        |pixel| (0..mask.colours()).map(|band| mask.value(pixel, band)).sum::<f32>() / mask.colours() as f32;
    let shown = (0..height * width).map(|pixel| brightness(pixel) * mask.opacity(pixel));
    match shown.clone().fold(0.0, f32::max) {
        brightest if brightest > 0.0 && brightest <= 0.5 => Err(Error::Unsuitable(format!(
            "the mask's brightest pixel is only {:.1}% of white, so it marks nothing. Paint the pixels to fill white",
            100.0 * brightest
        ))),
        _ => Ok(shown.map(|brightness| brightness > 0.5).collect()),
    }
}
