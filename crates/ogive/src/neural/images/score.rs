//! The published image task: given up to 30% of a picture's pixels, predict them all.

use ogive_data::Image;

use super::masks::MOST_SHARE;
use super::{Canvas, ImageProcess, whole};
use crate::neural::TaskScores;
use crate::random::Random;
use crate::{Error, Predictive, Result, Scores};

/// A task is scored in one piece.
const MOST_PIXELS: usize = 512 * 512;

impl ImageProcess {
    /// With `joint`, each hidden pixel is also given the hidden ones before it, in a random order.
    pub(crate) fn score(&self, image: &Image, joint: bool, random: &mut Random) -> Result<TaskScores> {
        let (area, pixels) = (whole(image.size()), image.size()[0] * image.size()[1]);
        if pixels > MOST_PIXELS {
            return Err(Error::Unsuitable("pictures to score may have 512 by 512 pixels. Add --size 128".into()));
        }
        if image.colours() > self.colours() {
            return Err(Error::Unsuitable("this model learnt grey pictures, and cannot score colour ones".into()));
        }
        self.check_size(image.size())?;
        let truth = Canvas::of(image, &self.bands(image), area.clone());
        let mut given = random.permutation(pixels);
        let mut hidden = given.split_off(random.below((MOST_SHARE * pixels as f64) as usize + 1));
        hidden.sort_unstable();
        let mut canvas = truth.clone();
        hidden.iter().for_each(|&pixel| canvas.at_mut(pixel).fill(f32::NAN));

        let (network, all) = (&self.network, Vec::from_iter(0..pixels));
        let raw = network.forward(&network.weights.constants(), &self.batch(&canvas, &area, &all));
        let colours: Vec<Predictive> = (0..self.colours()).map(|colour| network.decode(&raw, colour)).collect();
        let scored = |pixels: &[usize], colours: Vec<Predictive>| {
            let y =
                |colour: usize| -> Vec<f64> { pixels.iter().map(|&pixel| truth.at(pixel)[colour].into()).collect() };
            Scores::pooled(
                &colours.iter().enumerate().map(|(colour, given)| given.score(&y(colour))).collect::<Vec<_>>(),
            )
        };
        let marginal =
            |pixels: &[usize]| scored(pixels, colours.iter().map(|all| all.select(pixels.iter().copied())).collect());
        let unseen = if joint {
            let y: Vec<f64> = hidden.iter().flat_map(|&pixel| truth.at(pixel)).map(|&y| y.into()).collect();
            scored(&hidden, network.conditionals(&self.batch(&canvas, &area, &hidden), None, &y, random)?)
        } else {
            marginal(&hidden)
        };
        Ok(TaskScores { all: Scores::pooled(&[marginal(&given), unseen]), unseen, oracle: None })
    }
}
