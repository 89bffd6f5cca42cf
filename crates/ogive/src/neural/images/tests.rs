//! Properties of the models of pictures that hold for any weights.

use super::*;
use crate::neural::tests::sampling::assert_cache_agrees;
use crate::random::{Random, Stream};
use crate::{Silent, TrainOptions};

fn noise(size: [usize; 2]) -> Image {
    let mut random = Random::new(0, Stream::Tasks, 0);
    Image::new(size, 3, (0..3 * size[0] * size[1]).map(|_| random.below(65536) as u16).collect(), true).unwrap()
}

fn trained(model: NeuralModel, reference: bool) -> ImageProcess {
    let options = TrainOptions { model, reference, steps: Some(2), batch_size: Some(1), ..Default::default() };
    ImageProcess::train(&[noise([8, 8])], &options, &Silent).unwrap()
}

/// Noise without the wanted pixels.
fn canvas(size: [usize; 2], wanted: &[usize]) -> Canvas {
    let mut canvas = Canvas::of(&noise(size), &[0, 1, 2], whole(size));
    wanted.iter().for_each(|&pixel| canvas.at_mut(pixel).fill(f32::NAN));
    canvas
}

#[test]
fn the_reference_layers_have_the_published_sizes() {
    // Flags for unknown colours take 96 more weights. The published ConvCNP also has 2,560 in batch norms.
    for (model, size) in
        [(NeuralModel::Cnp, 367_750 + 96), (NeuralModel::AttnCnp, 386_054 + 96), (NeuralModel::ConvCnp, 338_161)]
    {
        assert_eq!(trained(model, true).parameter_count(), size, "{model}");
    }
}

#[test]
fn tiles_give_the_bits_of_one_piece() {
    let size = [5, 600];
    let pixels = Vec::from_iter((0..3000).filter(|pixel| pixel % 7 != 0));
    let (canvas, wanted) = (canvas(size, &pixels), Vec::from_iter((0..3000).map(|pixel| pixel % 7 != 0)));
    for process in [false, true].map(|reference| trained(NeuralModel::ConvCnp, reference)) {
        let network = &process.network;
        let raw = network.forward(&network.weights.constants(), &process.batch(&canvas, &whole(size), &pixels));
        let tiled = process.moments(&canvas, &wanted, &Silent).unwrap();
        for (pixel, mean) in pixels.iter().zip(network.decode(&raw, 1).mean()) {
            assert_eq!(tiled[3 * pixel + 1][0], mean as f32, "pixel {pixel}");
        }
    }
}

#[test]
fn the_cache_agrees_with_a_full_recomputation() {
    let (process, size, pixels) = (trained(NeuralModel::ConvCnp, false), [6, 150], [3, 4, 70, 154, 220, 899]);
    assert_cache_agrees(&process.network, &process.batch(&canvas(size, &pixels), &whole(size), &pixels));
}

#[cfg(any(feature = "cuda", feature = "wgpu"))]
#[test]
fn a_gpu_agrees_with_the_processor() {
    let (size, pixels) = ([6, 19], [3, 4, 70, 113]);
    for process in [false, true].map(|reference| trained(NeuralModel::ConvCnp, reference)) {
        let batch = process.batch(&canvas(size, &pixels), &whole(size), &pixels);
        crate::neural::tests::gpu::assert_gpu_agrees(&process.network, &batch);
    }
}

#[test]
fn one_gaussian_has_the_moments_of_the_mixture_that_was_trained() {
    let options = TrainOptions { steps: Some(2), batch_size: Some(1), components: Some(1), ..Default::default() };
    let single = ImageProcess::train(&[noise([8, 8])], &options, &Silent).unwrap();
    let (mixed, canvas) = (trained(NeuralModel::ConvCnp, false), canvas([8, 8], &[9]));
    assert_eq!((single.components(), mixed.components()), (1, 3));
    let [[mean, std], [wanted, spread]] =
        [single, mixed].map(|process| process.moments(&canvas, &[true; 64], &Silent).unwrap()[27]);
    assert!((mean - wanted).abs() < 1e-6 && (std.hypot(0.01) - spread).abs() < 1e-6);
}

#[test]
fn a_picture_of_another_size_is_adrift() {
    let process = trained(NeuralModel::ConvCnp, false);
    let series = |size| process.batch(&canvas(size, &[0]), &whole(size), &[0]).series;
    assert_eq!([series([8, 8]), series([8, 9])], [[crate::ops::ABSENT], [0]]);
}
