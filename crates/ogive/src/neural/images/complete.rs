//! Filling in a canvas of any size. Each tile reads all the context in reach, so tiles leave no seams.

use rayon::prelude::*;

use super::{Canvas, ImageProcess, Rectangle, pixels_in};
use crate::random::Random;
use crate::{Marginal, Monitor, Predictive, Result};

const TILE: usize = 256;

/// The tiles of a band of rows that have a wanted pixel, with those pixels.
fn tiles(canvas: &Canvas, band: usize, wanted: &[bool]) -> Vec<(Rectangle, Vec<usize>)> {
    let [height, width] = canvas.size;
    let tile = |left: usize| {
        let area = [band * TILE..height.min((band + 1) * TILE), left..width.min(left + TILE)];
        let pixels: Vec<usize> = pixels_in(area.clone(), width).filter(|&pixel| wanted[pixel]).collect();
        (!pixels.is_empty()).then_some((area, pixels))
    };
    (0..width).step_by(TILE).filter_map(tile).collect()
}

impl ImageProcess {
    /// A summary of the distribution of each wanted pixel's colours, given with its place in the canvas's values.
    pub(crate) fn summarise<const N: usize>(
        &self,
        canvas: &Canvas,
        wanted: &[bool],
        summary: impl Fn(Marginal, usize) -> [f32; N] + Sync,
        monitor: &dyn Monitor,
    ) -> Result<Vec<[f32; N]>> {
        let (network, colours, band_values) = (&self.network, canvas.colours, TILE * canvas.size[1] * canvas.colours);
        let mut out = vec![[0.0; N]; canvas.values.len()];
        let tile = |(area, pixels): (Rectangle, Vec<usize>)| {
            let raw = network.forward(&network.weights.constants(), &self.batch(canvas, &area, &pixels));
            let mut found = Vec::with_capacity(pixels.len() * colours);
            for colour in 0..colours {
                let (given, places) =
                    (network.decode(&raw, colour).checked()?, pixels.iter().map(|pixel| pixel * colours + colour));
                found.extend(places.zip(given.iter()).map(|(at, marginal)| (at, summary(marginal, at))));
            }
            monitor.advance(pixels.len() - 1);
            monitor.step().map(|()| found)
        };
        let band = |(band, out): (usize, &mut [[f32; N]])| {
            let found: Vec<_> = tiles(canvas, band, wanted).into_par_iter().map(tile).collect::<Result<_>>()?;
            found.into_iter().flatten().for_each(|(at, summary)| out[at - band * band_values] = summary);
            Ok(())
        };
        out.par_chunks_mut(band_values).enumerate().try_for_each(band).map(|()| out)
    }

    /// The mean and the standard deviation of each wanted pixel's colours.
    pub(crate) fn moments(&self, canvas: &Canvas, wanted: &[bool], monitor: &dyn Monitor) -> Result<Vec<[f32; 2]>> {
        self.summarise(
            canvas,
            wanted,
            |given, _| <[f64; 2]>::from(given.moments()).map(|moment| moment as f32),
            monitor,
        )
    }

    /// Draws the wanted pixels coherently, in place: a tile at a time, and autoregressively within each.
    pub(super) fn draw_tiles(
        &self,
        canvas: &mut Canvas,
        wanted: &[bool],
        random: &mut Random,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        for band in 0..canvas.size[0].div_ceil(TILE) {
            for (area, pixels) in tiles(canvas, band, wanted) {
                let ranks: Vec<f64> = pixels.iter().map(|_| random.between(0.0, 1.0)).collect();
                let mut choose = |targets: &[usize], colour, predictive: Predictive| {
                    monitor.advance(if colour == 0 { targets.len() } else { 0 });
                    if monitor.interrupted() {
                        return Err(crate::Error::Interrupted);
                    }
                    let levels: Vec<f64> = targets.iter().map(|_| random.between(1e-12, 1.0)).collect();
                    Ok(predictive.map(|at, given| given.quantile(levels[at]).clamp(0.0, 1.0)))
                };
                let drawn = self.network.autoregress(&self.batch(canvas, &area, &pixels), None, &ranks, &mut choose)?;
                for (row, &pixel) in pixels.iter().enumerate() {
                    canvas.at_mut(pixel).copy_from_slice(&drawn.row(row)[..self.colours()]);
                }
            }
        }
        Ok(())
    }
}
