//! Hiding values like the real gaps, and learning from the rest.

use ndarray::Array2;
use ogive_data::Observations;

use super::across::Kinship;
use super::baseline::{Baseline, Frame};
use super::gaps::{Gap, imitate};
use super::profiles::Summary;
use super::scene::{Scene, Series};
use super::setting::Setting;
use super::trial::Trial;
use super::{GapMethod, GapOptions};
use crate::neural::lattice_for;
use crate::process::Widths;
use crate::random::{Random, Stream};
use crate::range::Warps;
use crate::statistics::{Scale, mean};
use crate::{Error, Monitor, Result};

const MOST_HIDDEN: usize = 12_000;

/// What decides which values are hidden.
pub(super) struct Hiding {
    summaries: Vec<Summary>,
    pub real: Vec<Gap>,
    /// In the channels that vary.
    pub values: usize,
    seed: u64,
}

impl Hiding {
    pub fn plan(data: &Observations, wanted: &Array2<bool>, options: &GapOptions) -> Result<(Frame, Scene, Self)> {
        let mut frame = frame(data, wanted, options)?;
        let whole = Scene::new(&frame.lattice, data);
        let summaries = Summary::all(&whole);
        let values = summaries.iter().filter(|summary| summary.varies()).map(|summary| summary.count).sum();
        let real = Gap::all(&whole, &summaries, wanted, &mut Random::new(options.seed, Stream::Holdout, 0));
        frame.kinship.stride = (whole.dims == 1).then(|| (Gap::usual_length(&real, 0.5) as i64 / 3).clamp(1, 64));
        Ok((frame, whole, Self { summaries, real, values, seed: options.seed }))
    }

    /// Hides values afresh, and learns from the rest.
    pub fn round(
        &self,
        frame: &Frame,
        whole: &Scene,
        warps: &Warps,
        round: usize,
        monitor: &dyn Monitor,
    ) -> Result<(Baseline, Setting, Vec<Trial>)> {
        let mut random = Random::new(self.seed, Stream::Holdout, 1 + round);
        let hidden =
            imitate(whole, &self.summaries, &self.real, self.values.div_ceil(10).min(MOST_HIDDEN), &mut random);
        let (baseline, setting) = Baseline::learn(frame, whole.without(&hidden), monitor)?;
        let trials = Trial::all(&baseline, &setting, whole, &hidden, warps)?;
        Ok((baseline, setting, trials))
    }
}

impl Scene {
    pub fn without(&self, hidden: &[Gap]) -> Self {
        let mut data = self.data.clone();
        for gap in hidden {
            gap.points().for_each(|point| data.y[self.cell(gap.channel, point)] = f64::NAN);
        }
        let series = self.series.iter().map(|series| Series { rows: series.rows.clone(), x: series.x.clone() });
        Self { data, series: series.collect(), ..*self }
    }
}

pub(super) fn frame(data: &Observations, wanted: &Array2<bool>, options: &GapOptions) -> Result<Frame> {
    let widths = Widths::of(data);
    if !(1..=2).contains(&widths.x) || widths.y == 0 {
        let problem = "filling takes one --x column for series or two for maps, and at least one --y column";
        return Err(Error::Usage(format!("{problem}. Name other inputs with --covariates")));
    }
    if options.method == GapMethod::Series && widths.x > 1 {
        return Err(Error::Usage("--model series takes one --x column. For maps, leave out --model".into()));
    }
    if options.steps == Some(0) {
        return Err(Error::Usage("--steps must be at least 1".into()));
    }
    widths.check(data)?;
    if let Some(output) = (0..widths.y).find(|&output| data.observed_rows(output).is_empty()) {
        return Err(Error::Unsuitable(format!("output {output} is all blank, so there is nothing to learn from")));
    }
    let mut series = data.inputs.sorted_rows();
    let groups = series.len();
    if widths.x == 2 {
        // A dense grid of sites to predict says nothing about the detail that the readings can show.
        series.iter_mut().for_each(|rows| rows.retain(|&row| data.y.row(row).iter().any(|y| !y.is_nan())));
    }
    let lattice = lattice_for(&data.inputs, &series);
    // Outputs that nearly always fail together would teach the network to rely on what it will not have.
    let blanks = wanted.indexed_iter().filter(|(_, wanted)| **wanted);
    let fail_together = mean(blanks.map(|((row, _), _)| f64::from(data.y.row(row).iter().all(|y| y.is_nan())))) > 0.7;
    let outputs = match (groups > 1, options.independent) {
        (false, independent) => !independent,
        (true, independent) => independent || !fail_together || widths.y > Kinship::FEW_OUTPUTS,
    };
    Ok(Frame {
        day: (options.dated && widths.x == 1).then(|| 1.0 / lattice[0].spread),
        lattice,
        covariates: data
            .inputs
            .covariates
            .columns()
            .into_iter()
            .map(|values| Scale::of(values.iter().copied()))
            .collect(),
        outputs: widths.y,
        kinship: Kinship { places: !options.independent, outputs, stride: None },
        quick: options.method == GapMethod::Series,
    })
}
