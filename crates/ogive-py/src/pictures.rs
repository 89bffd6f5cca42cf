//! Pictures, as arrays of rows by columns by bands where white is 65535.

use std::path::PathBuf;
use std::sync::Arc;

use ndarray::Array3;
use numpy::{IntoPyArray, PyArray3, PyReadonlyArray3};
use ogive::data::{self, read_images};
use ogive::jobs::{self, PictureDraws, Restored};
use pyo3::prelude::*;

use crate::messages::to_exception;
use crate::model::Model;
use crate::runner::Runner;

#[pyclass(frozen, module = "ogive._core")]
pub struct Image(Arc<data::Image>);

impl From<data::Image> for Image {
    fn from(image: data::Image) -> Self {
        Self(Arc::new(image))
    }
}

#[pymethods]
impl Image {
    #[new]
    fn new(samples: PyReadonlyArray3<u16>, sixteen_bits: bool) -> PyResult<Self> {
        let (samples, (height, width, bands)) = (samples.as_array(), samples.as_array().dim());
        let image = data::Image::new([height, width], bands, samples.iter().copied().collect(), sixteen_bits);
        image.map(Self::from).map_err(to_exception)
    }

    #[staticmethod]
    fn read(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| data::Image::read(&path)).map(Self::from).map_err(to_exception)
    }

    fn samples<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray3<u16>> {
        let [height, width] = self.0.size();
        let samples = Array3::from_shape_vec((height, width, self.0.bands()), self.0.samples().to_vec());
        samples.expect("a picture has a value for each band of each pixel").into_pyarray(py)
    }

    fn has_sixteen_bits(&self) -> bool {
        self.0.has_sixteen_bits()
    }
}

/// Pictures to train or to score on.
#[derive(FromPyObject)]
pub enum Album {
    Path(PathBuf),
    Images(Vec<Py<Image>>),
}

impl Album {
    /// The first `most` pictures. With a `side`, each becomes a square of that many pixels.
    pub fn load(&self, side: Option<usize>, most: usize) -> data::Result<Vec<data::Image>> {
        let sized = |image: &Py<Image>| {
            side.map_or_else(|| Ok((*image.get().0).clone()), |side| image.get().0.resized([side; 2]))
        };
        match self {
            Self::Path(path) => read_images(path, side, most),
            Self::Images(images) => images.iter().take(most).map(sized).collect(),
        }
    }
}

fn with_uncertainty(restored: Restored) -> (Image, Image) {
    (restored.image.into(), restored.uncertainty.into())
}

#[pyfunction]
pub fn inpaint(runner: Runner, model: &Model, image: &Image, mask: &Image) -> PyResult<(Image, Image)> {
    let (model, image, mask) = (model.0.clone(), image.0.clone(), mask.0.clone());
    runner.run(move |monitor| jobs::inpaint(&model, &image, &mask, monitor)).map(with_uncertainty)
}

#[pyfunction]
pub fn inpaint_samples(
    runner: Runner,
    model: &Model,
    image: &Image,
    mask: &Image,
    count: usize,
    independent: bool,
    seed: u64,
) -> PyResult<Vec<Image>> {
    let (model, image, mask, draws) =
        (model.0.clone(), image.0.clone(), mask.0.clone(), PictureDraws { count, independent, seed });
    let drawn = runner.run(move |monitor| jobs::inpaint_samples(&model, &image, &mask, draws, monitor))?;
    Ok(drawn.into_iter().map(Image::from).collect())
}

#[pyfunction]
pub fn upscale(runner: Runner, model: &Model, image: &Image, factor: usize) -> PyResult<(Image, Image)> {
    let (model, image) = (model.0.clone(), image.0.clone());
    runner.run(move |monitor| jobs::upscale(&model, &image, factor, monitor)).map(with_uncertainty)
}
