//! What a model sees of a picture in training. Holes, halves and lattices make it use its whole reach.

use super::Canvas;
use crate::random::Random;

/// The published tasks show at most this share of the pixels.
pub const MOST_SHARE: f64 = 0.3;

/// Crops of large pictures teach enlarging more often than small, whole pictures do.
pub fn shown(truth: &Canvas, cropped: bool, random: &mut Random) -> Canvas {
    if random.chance(if cropped { 0.25 } else { 0.04 }) {
        return averaged(truth, *random.pick(&[2, 2, 2, 2, 2, 2, 2, 3, 3, 4, 4, 4, 5, 6, 7, 8]));
    }
    let [height, width] = truth.size.map(|side| side as f64);
    let anywhere = |random: &mut Random| [random.between(0.0, height), random.between(0.0, width)];
    let density = if random.chance(0.5) { 1.0 } else { random.between(0.0, 1.0) };
    match random.below(100) {
        0..70 => thinned(truth, random.between(0.0, MOST_SHARE), random, |_| true),
        70..80 => thinned(truth, random.between(0.0, 1.0), random, |_| true),
        80..92 => {
            let stroke = |_| {
                let (from, far, length) = (anywhere(random), anywhere(random), random.between(0.0, 1.0).powi(2));
                let along = [0, 1].map(|axis| (far[axis] - from[axis]) * length);
                (from, along, random.between(0.0, (0.3 * height.min(width)).max(1.0).ln()).exp())
            };
            let strokes: Vec<_> = (0..3).map(stroke).collect();
            let count = 1 + random.below(3);
            thinned(truth, density, random, |at| {
                strokes[..count].iter().all(|&(from, along, radius)| distance(at, from, along) > radius)
            })
        }
        92..97 => {
            let (axis, before, cut) = (random.below(2), random.chance(0.5), random.between(0.3, 0.7));
            thinned(truth, density, random, |at| (at[axis] < cut * [height, width][axis]) == before)
        }
        _ => {
            let step = 2 + random.below(5);
            let phase = [(); 2].map(|()| random.below(step));
            thinned(truth, 1.0, random, |at| (0..2).all(|axis| at[axis] as usize % step == phase[axis]))
        }
    }
}

/// Keeps each `allowed` pixel with a chance of `density`.
fn thinned(truth: &Canvas, density: f64, random: &mut Random, allowed: impl Fn([f64; 2]) -> bool) -> Canvas {
    let mut canvas = truth.clone();
    // Sampling draws one colour at a time, so it meets pixels whose later colours are unknown.
    let partial = truth.colours > 1 && random.chance(0.2);
    for pixel in 0..truth.pixels() {
        let place = [pixel / truth.size[1], pixel % truth.size[1]].map(|index| index as f64);
        let known = match allowed(place) && random.chance(density) {
            true if partial && random.chance(0.5) => 1 + random.below(truth.colours - 1),
            true => truth.colours,
            false => 0,
        };
        canvas.at_mut(pixel)[known..].fill(f32::NAN);
    }
    canvas
}

/// The picture made `factor` times smaller, as `upscale` presents it.
fn averaged(truth: &Canvas, factor: usize) -> Canvas {
    let mut canvas = Canvas { averaged: true, ..Canvas::blank(truth.size, truth.colours) };
    for (centre, block) in truth.blocks(factor) {
        for (colour, value) in canvas.at_mut(centre).iter_mut().enumerate() {
            *value = block.clone().map(|pixel| truth.at(pixel)[colour]).sum::<f32>() / (factor * factor) as f32;
        }
    }
    canvas
}

/// From a point to a line segment.
fn distance(at: [f64; 2], from: [f64; 2], along: [f64; 2]) -> f64 {
    let offset = [at[0] - from[0], at[1] - from[1]];
    let share = (offset[0] * along[0] + offset[1] * along[1]) / (along[0].powi(2) + along[1].powi(2) + 1e-9);
    (0..2).map(|axis| (offset[axis] - share.clamp(0.0, 1.0) * along[axis]).powi(2)).sum::<f64>().sqrt()
}
