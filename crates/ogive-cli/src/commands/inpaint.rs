use std::path::{Path, PathBuf};

use clap::Args;
use ogive::data::Image;
use ogive::jobs::{self, PictureDraws, Restored};
use ogive::{Model, Monitor, Result};

use crate::options::Common;
use crate::output::check_apart;

/// A picture, the model that works on it, and where the result goes.
#[derive(Args)]
pub struct Pictures {
    /// A PNG or JPEG picture
    image: PathBuf,
    /// A model from `ogive train --images`, or the name of a pretrained one
    #[arg(long, value_name = "MODEL", default_value = "photo")]
    model: PathBuf,
    /// Also write a grey map of how unsure each pixel is. White is a standard deviation of half the range
    #[arg(long, value_name = "IMAGE")]
    uncertainty: Option<PathBuf>,
    /// Write the picture here, as PNG or JPEG
    #[arg(long, short, value_name = "IMAGE")]
    output: PathBuf,
}

impl Pictures {
    /// Also fails now if a result could not be written.
    pub fn load(&self) -> Result<(Model, Image)> {
        let image = Image::read(&self.image)?;
        image.check_destination(&self.output)?;
        if let Some(path) = &self.uncertainty {
            check_apart(path, [&*self.image, &self.output])?;
            Image::new([1, 1], 1, vec![0], false)?.check_destination(path)?;
        }
        Ok((Model::load(&self.model)?, image))
    }

    pub fn save(&self, restored: &Restored) -> Result<()> {
        restored.image.save(&self.output)?;
        Ok(self.uncertainty.as_ref().map_or(Ok(()), |path| restored.uncertainty.save(path))?)
    }
}

/// Fill in the masked pixels of a picture
#[derive(Args)]
#[command(after_help = "Examples:\n  ogive inpaint old.png --mask scratches.png -o mended.png\n  \
                        ogive inpaint digit.png --mask half.png --model convcnp-mnist --samples 8 -o digit-out.png")]
pub struct Inpaint {
    #[command(flatten)]
    pictures: Pictures,
    /// A picture of the same size, white at the pixels to fill
    #[arg(long, value_name = "IMAGE")]
    mask: PathBuf,
    /// Also draw this many plausible pictures. Beside out.png they are out-0.png, out-1.png and so on
    #[arg(long, value_name = "N")]
    samples: Option<usize>,
    /// Draw each pixel of a sample alone, rather than coherently
    #[arg(long, requires = "samples")]
    independent: bool,
}

impl Inpaint {
    pub fn run(&self, common: &Common, monitor: &dyn Monitor) -> Result<()> {
        let ((model, image), mask) = (self.pictures.load()?, Image::read(&self.mask)?);
        let draw = |count| {
            let draws = PictureDraws { count, independent: self.independent, seed: common.seed };
            jobs::inpaint_samples(&model, &image, &mask, draws, monitor)
        };
        let samples = self.samples.map(draw).transpose()?.unwrap_or_default();
        self.pictures.save(&jobs::inpaint(&model, &image, &mask, monitor)?)?;
        Ok(samples.iter().enumerate().try_for_each(|(at, sample)| sample.save(&numbered(&self.pictures.output, at)))?)
    }
}

fn numbered(path: &Path, number: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}."));
    name.push(path.extension().unwrap_or_default());
    path.with_file_name(name)
}
