//! Holes that are wider than a model's training. Their depths are filled on a picture of half the size,
//! and that answer is planted in the hole as context.

use super::{Canvas, ImageProcess, pixels_in};
use crate::random::Random;
use crate::{Monitor, Result};

/// A block is deep if no block within `MOAT` of it has a known pixel.
const BLOCK: usize = 8;
const MOAT: usize = 2;

/// The same problem at half the size.
struct Coarse {
    canvas: Canvas,
    wanted: Vec<bool>,
    /// One deep pixel in four.
    seeds: Vec<usize>,
}

/// The pixel that covers this one at half the size.
fn parent(pixel: usize, width: usize) -> usize {
    pixel / width / 2 * width.div_ceil(2) + pixel % width / 2
}

fn seeds(canvas: &Canvas, wanted: &[bool]) -> Vec<usize> {
    let ([height, width], [rows, cols]) = (canvas.size, canvas.size.map(|side| side.div_ceil(BLOCK)));
    let pixels = |block: usize| {
        let (top, left) = (block / cols * BLOCK, block % cols * BLOCK);
        pixels_in([top..height.min(top + BLOCK), left..width.min(left + BLOCK)], width)
    };
    let known: Vec<bool> = (0..rows * cols).map(|block| pixels(block).any(|at| !canvas.at(at)[0].is_nan())).collect();
    let near = |at: usize, count: usize| at.saturating_sub(MOAT)..count.min(at + MOAT + 1);
    let deep =
        |&block: &usize| !pixels_in([near(block / cols, rows), near(block % cols, cols)], cols).any(|at| known[at]);
    let planted =
        |&pixel: &usize| wanted[pixel] && (pixel / width).is_multiple_of(2) && (pixel % width).is_multiple_of(2);
    (0..rows * cols).filter(deep).flat_map(pixels).filter(planted).collect()
}

impl Coarse {
    fn of(process: &ImageProcess, fine: &Canvas, wanted: &[bool]) -> Option<Self> {
        let large = process.reach().is_some() && (0..2).any(|axis| fine.size[axis] > 2 * process.size[axis]);
        let seeds = large.then(|| seeds(fine, wanted)).filter(|seeds| !seeds.is_empty())?;
        let mut canvas = Canvas::blank(fine.size.map(|side| side.div_ceil(2)), fine.colours);
        let (mut counts, mut asked) = (vec![0u8; canvas.pixels()], vec![false; canvas.pixels()]);
        for (pixel, &wanted) in wanted.iter().enumerate() {
            let parent = parent(pixel, fine.size[1]);
            asked[parent] |= wanted;
            if !fine.at(pixel)[0].is_nan() {
                counts[parent] += 1;
                for (mean, &value) in canvas.at_mut(parent).iter_mut().zip(fine.at(pixel)) {
                    *mean = if mean.is_nan() { value } else { *mean + (value - *mean) / f32::from(counts[parent]) };
                }
            }
        }
        asked.iter_mut().zip(counts).for_each(|(asked, count)| *asked &= count == 0);
        Some(Self { canvas, wanted: asked, seeds })
    }
}

/// `value` gives the coarse answer, by its place among the coarse canvas's values.
fn plant(canvas: &mut Canvas, seeds: &[usize], value: impl Fn(usize) -> f32) {
    for &seed in seeds {
        let first = parent(seed, canvas.size[1]) * canvas.colours;
        canvas.at_mut(seed).iter_mut().zip(first..).for_each(|(colour, at)| *colour = value(at).clamp(0.0, 1.0));
    }
}

impl ImageProcess {
    /// [`ImageProcess::moments`], for holes of any size.
    pub(crate) fn repair(&self, mut canvas: Canvas, wanted: &[bool], monitor: &dyn Monitor) -> Result<Vec<[f32; 2]>> {
        let Some(coarse) = Coarse::of(self, &canvas, wanted) else { return self.moments(&canvas, wanted, monitor) };
        let answer = self.repair(coarse.canvas, &coarse.wanted, monitor)?;
        plant(&mut canvas, &coarse.seeds, |at| answer[at][0]);
        let mut moments = self.moments(&canvas, wanted, monitor)?;
        // The model took the seeds for facts, so their own doubt is put back.
        for (pixel, colours) in moments.chunks_mut(canvas.colours).enumerate() {
            let above = &answer[parent(pixel, canvas.size[1]) * canvas.colours..];
            colours.iter_mut().zip(above).for_each(|([_, std], [_, coarse])| *std = std.max(*coarse));
        }
        Ok(moments)
    }

    /// Draws the wanted pixels coherently, in place.
    pub(crate) fn draw(
        &self,
        canvas: &mut Canvas,
        wanted: &[bool],
        random: &mut Random,
        monitor: &dyn Monitor,
    ) -> Result<()> {
        let mut wanted = wanted.to_vec();
        if let Some(mut coarse) = Coarse::of(self, canvas, &wanted) {
            self.draw(&mut coarse.canvas, &coarse.wanted, random, monitor)?;
            plant(canvas, &coarse.seeds, |at| coarse.canvas.values[at]);
            coarse.seeds.iter().for_each(|&seed| wanted[seed] = false);
        }
        self.draw_tiles(canvas, &wanted, random, monitor)
    }
}
