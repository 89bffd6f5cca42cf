//! Training on pictures: whole if they are small and alike in size, and otherwise on random crops.

use ogive_data::Image;

use super::contrast::is_faint;
use super::{Canvas, ImageProcess, masks, whole};
use crate::neural::train::{Course, FLOOR, Lesson, Needs};
use crate::neural::{NeuralModel, TrainOptions};
use crate::ops::{MixtureHead, gpu};
use crate::process::Widths;
use crate::random::{Random, Stream};
use crate::{Error, Monitor, Result};

pub(super) const LARGEST_WHOLE: usize = 64;
const CROP: usize = 48;
const HELD_OUT_TASKS: usize = 128;
/// Without a lattice each target costs as much as the next, so a lesson asks only some.
const SAMPLED_TARGETS: usize = 256;
/// The share of lessons on whole pictures that are collages, which teach what holds in a frame of any size.
const COLLAGE_SHARE: f64 = 0.2;

impl ImageProcess {
    /// Learns from pictures. A tenth of them, and at most 128, are held out to stop on.
    pub fn train(images: &[Image], options: &TrainOptions, monitor: &dyn Monitor) -> Result<Self> {
        let Some(first) = images.first().map(Image::size) else {
            return Err(Error::Unsuitable("there are no pictures to train on".into()));
        };
        let on_grid = options.model == NeuralModel::ConvCnp;
        let alike = first.iter().all(|&side| side <= LARGEST_WHOLE) && images.iter().all(|image| image.size() == first);
        if !alike && !on_grid {
            return Err(Error::Unsuitable(format!(
                "a {} needs pictures of one size, at most {LARGEST_WHOLE} pixels a side. Add --size 32",
                options.model
            )));
        }
        let least = |axis: usize| images.iter().map(|image| image.size()[axis]).fold(CROP, usize::min);
        let colours = images.iter().map(Image::colours).fold(1, usize::max);
        let (widths, head) = (Widths { x: 2, covariates: 0, y: colours }, MixtureHead { components: 3, floor: FLOOR });
        let series = usize::from(on_grid && alike && !options.reference);
        let mut network = options.network(Needs { widths, halvings: 3, head, pictures: true, series })?;
        let knows_faint = 2 * images.iter().filter(|image| is_faint(image)).count() > images.len();
        let process =
            Self { size: if alike { first } else { [least(0), least(1)] }, knows_faint, network: network.clone() };

        let mut random = Random::new(options.seed, Stream::Holdout, 0);
        let shuffled: Vec<&Image> = random.permutation(images.len()).into_iter().map(|at| &images[at]).collect();
        let (spare, training) = shuffled.split_at((images.len() / 10).min(HELD_OUT_TASKS));
        let held_out: Vec<Lesson> = spare
            .iter()
            .cycle()
            .take(HELD_OUT_TASKS)
            .map(|&image| process.lesson(&[image], 1, !alike, &mut random))
            .collect();
        let source = |count, _, random: &mut Random| Ok(process.lesson(training, count, !alike, random));
        let pixels: usize = training.iter().map(|image| image.size()[0] * image.size()[1]).sum();
        let steps = (2 * pixels.isqrt()).clamp(1000, 20_000);
        // A processor's cache wants small parts, and a GPU few launches.
        let tasks_per_part = match on_grid {
            _ if gpu::CURRENT.get().is_some() => 8,
            true => 2 >> usize::from(options.reference),
            false => 4,
        };
        let batch_size = if on_grid { 8 } else { 16 };
        let checksum = |hasher: &mut crc32fast::Hasher| {
            images.iter().for_each(|image| hasher.update(bytemuck::cast_slice(image.samples())));
        };
        Course { source: &source, checksum: &checksum, held_out: &held_out, steps, batch_size, tasks_per_part }.teach(
            &mut network,
            options,
            monitor,
        )?;
        Ok(Self { network, ..process })
    }

    fn lesson(&self, images: &[&Image], count: usize, cropped: bool, random: &mut Random) -> Lesson {
        let (mut batch, mut y) = (self.network.empty_batch(), Vec::new());
        let collages = self.knows_adrift() && random.chance(COLLAGE_SHARE);
        for _ in 0..if collages { count.div_ceil(2) } else { count } {
            let truth = if collages { self.collage(images, random) } else { self.crop(images, random) };
            let mut wanted = Vec::from_iter(0..truth.pixels());
            if self.reach().is_none() {
                wanted = random.permutation(truth.pixels()).into_iter().take(SAMPLED_TARGETS).collect();
            }
            y.extend(wanted.iter().flat_map(|&pixel| truth.at(pixel)));
            self.add_task(&mut batch, &masks::shown(&truth, cropped, random), whole(truth.size), wanted);
        }
        Lesson { batch, y, is_seen_by_mean: cropped }
    }

    fn crop(&self, images: &[&Image], random: &mut Random) -> Canvas {
        let image = *random.pick(images);
        let area = [0, 1].map(|axis| {
            let start = random.below(image.size()[axis] - self.size[axis] + 1);
            start..start + self.size[axis]
        });
        Canvas::of(image, &self.bands(image), area)
    }

    /// A window of about twice a picture's area, anywhere on a wall that is tiled with them.
    fn collage(&self, images: &[&Image], random: &mut Random) -> Canvas {
        let tiles: Vec<Canvas> = (0..9).map(|_| self.crop(images, random)).collect();
        let ([height, width], [top, left]) = (self.size, self.size.map(|side| random.below(side)));
        let mut canvas = Canvas::blank(self.size.map(|side| (3 * side).div_ceil(2)), self.colours());
        for pixel in 0..canvas.pixels() {
            let (row, col) = (top + pixel / canvas.size[1], left + pixel % canvas.size[1]);
            let tile = &tiles[3 * (row / height) + col / width];
            canvas.at_mut(pixel).copy_from_slice(tile.at(row % height * width + col % width));
        }
        canvas
    }

    /// The picture's band for each of the model's colours. Grey is repeated.
    pub(crate) fn bands(&self, image: &Image) -> Vec<usize> {
        (0..self.colours()).map(|colour| colour.min(image.colours() - 1)).collect()
    }
}
