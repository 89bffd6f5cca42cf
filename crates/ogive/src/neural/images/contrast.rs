//! Faint pictures, such as a 12-bit camera's in a 16-bit file. A network's errors would swamp their detail.

use ogive_data::Image;

use super::{Canvas, ImageProcess};

/// A picture is faint if its values span less than this.
const FAINT: f32 = 0.5;
/// It is then stretched to span this, about the middle.
const USUAL: f32 = 0.8;

/// A true value is `offset` plus `unit` times the one that the network sees.
#[derive(Clone, Copy)]
pub(crate) struct Contrast {
    offset: f32,
    pub unit: f32,
}

impl Contrast {
    const PLAIN: Self = Self { offset: 0.0, unit: 1.0 };

    /// None unless the values are faint. NaN is unknown.
    fn of_faint(values: impl Iterator<Item = f32>) -> Option<Self> {
        let (low, high) = values.fold((1.0f32, 0.0f32), |(low, high), value| (low.min(value), high.max(value)));
        let unit = (high - low).max(1.0 / f32::from(u16::MAX)) / USUAL;
        (0.0..FAINT).contains(&(high - low)).then_some(Self { offset: 0.5 * (low + high - unit), unit })
    }

    pub fn restore(self, seen: f32) -> f32 {
        self.offset + self.unit * seen
    }
}

pub(super) fn is_faint(image: &Image) -> bool {
    let [height, width] = image.size();
    let values = (0..height * width).flat_map(|pixel| (0..image.colours()).map(move |band| image.value(pixel, band)));
    Contrast::of_faint(values).is_some()
}

impl ImageProcess {
    /// Stretches a faint canvas, for a model of the textures in bolder pictures. To a model of whole pictures, such as
    /// digits, the level itself has a meaning.
    pub(crate) fn stretch(&self, canvas: &mut Canvas) -> Contrast {
        let learnt_crops = self.network.architecture.is_anchored() && !self.knows_adrift();
        let found = Contrast::of_faint(canvas.values.iter().copied()).filter(|_| learnt_crops && !self.knows_faint);
        let contrast = found.unwrap_or(Contrast::PLAIN);
        canvas.values.iter_mut().for_each(|value| *value = (*value - contrast.offset) / contrast.unit);
        contrast
    }
}
