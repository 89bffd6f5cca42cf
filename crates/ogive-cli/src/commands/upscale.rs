use clap::Args;
use ogive::{Monitor, Result, jobs};

use super::inpaint::Pictures;

/// Enlarge a picture
#[derive(Args)]
#[command(after_help = "Example:\n  ogive upscale small.png --factor 2 -o large.png")]
pub struct Upscale {
    #[command(flatten)]
    pictures: Pictures,
    /// How many times taller and wider, from 2 to 8
    #[arg(long, value_name = "N")]
    factor: usize,
}

impl Upscale {
    pub fn run(&self, monitor: &dyn Monitor) -> Result<()> {
        let (model, image) = self.pictures.load()?;
        self.pictures.save(&jobs::upscale(&model, &image, self.factor, monitor)?)
    }
}
