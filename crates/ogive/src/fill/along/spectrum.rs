//! Finding the cycles in some series: peaks of the periodogram that stand far above their surroundings.

use std::f64::consts::TAU;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

use super::trend::{Whitener, persistence, variances};
use crate::gp::Sample;
use crate::statistics::{mean, median};

const MOST_LINES: usize = 40;
/// Lines that are neither on the calendar nor a harmonic. More would be one wandering cycle, overfitted.
const MOST_FREE_LINES: usize = 4;
const MOST_CELLS: usize = 1 << 16;
/// A harmonic is tested alone, so it needs less power, relative to its surroundings, than a free line.
const HARMONIC_POWER: f64 = 4.5;

/// Frequencies, in cycles per cell.
#[derive(Default)]
pub(super) struct Spectrum {
    /// Steady cycles, from the strongest.
    pub lines: Vec<f64>,
    /// The cycle that the strongest of them are harmonics of.
    pub fundamental: Option<f64>,
    /// The top of a broad hump, if there is one.
    pub hump: Option<f64>,
}

/// A day, a week and a year, in days.
pub(in crate::fill) const CALENDAR: [f64; 3] = [1.0, 7.0, 365.25];

/// Where x is a plain number it often counts quarters, days, months or hours. These are their cycles and harmonics.
const COUNTED: [(f64, u32); 4] = [(4.0, 2), (7.0, 3), (12.0, 6), (24.0, 12)];

impl Spectrum {
    /// `samples` are sorted and have no blanks. `day` is the cells in a day, if x is a time.
    pub fn of(mut samples: Vec<Sample>, day: Option<f64>) -> Self {
        for sample in &mut samples {
            let first = sample.x.partition_point(|x| x + (MOST_CELLS as f64) < sample.x[sample.x.len() - 1]);
            *sample = sample.select(first..sample.y.len());
        }
        let Some(longest) = samples.iter().map(|sample| sample.y.len()).max().filter(|&len| len >= 16) else {
            return Self::default();
        };
        let span = samples.iter().filter_map(|sample| Some(sample.x.last()? - sample.x[0] + 1.0)).fold(1.0, f64::max);
        let calendar = day
            .into_iter()
            .flat_map(|day| CALENDAR.into_iter().zip([24, 84, 8]).map(move |(days, most)| (days * day, most)));
        let counted = COUNTED.into_iter().filter(|(period, _)| day.is_none() && span > 3.0 * period);
        let known = calendar.filter(|(period, _)| span > 1.4 * period).chain(counted);
        let mut families: Vec<(f64, u32)> = known.map(|(period, most)| (1.0 / period, most)).collect();
        let (mut found, mut free) = (Vec::<(f64, f64)>::new(), 0);
        let mut planner = FftPlanner::new();
        loop {
            let whitener = Whitener::new(persistence(&samples));
            let periodogram = Periodogram::new(&samples, whitener, span, &mut planner);
            let new = |&frequency: &f64| {
                frequency <= 0.5001 && found.iter().all(|(known, _)| (known - frequency).abs() * span > 0.7)
            };
            let harmonics = |&(base, most): &(f64, u32)| (1..=most).map(move |k| f64::from(k) * base);
            let named =
                |peak: f64| families.iter().flat_map(harmonics).find(|exact| (exact - peak).abs() * span < 0.35);
            let significant = |&peak: &f64| {
                let caution = if named(peak).is_some() {
                    0.6
                } else if peak * span < 6.0 {
                    4.0
                } else {
                    1.0
                };
                periodogram.prominence(peak) > caution * ((span / 2.0).ln() + 5.0)
                    && (free < MOST_FREE_LINES || named(peak).is_some())
            };
            let peaks = periodogram.peaks().filter(significant).map(|peak| named(peak).unwrap_or(peak));
            let bases = found
                .iter()
                .take(3)
                .map(|&(base, _)| (base, 8))
                .chain(families[families.len() - free..].iter().copied());
            let overtones =
                bases.flat_map(|family| harmonics(&family)).map(|overtone| named(overtone).unwrap_or(overtone));
            let candidates =
                peaks.chain(overtones.filter(|&overtone| periodogram.prominence(overtone) > HARMONIC_POWER));
            let best =
                candidates.filter(new).max_by(|&a, &b| periodogram.prominence(a).total_cmp(&periodogram.prominence(b)));
            let Some(frequency) = best.filter(|_| found.len() < MOST_LINES.min(longest / 12)) else {
                found.sort_by(|a, b| b.1.total_cmp(&a.1));
                let fundamental = fundamental(families, &found);
                return Self {
                    lines: found.into_iter().map(|line| line.0).collect(),
                    fundamental,
                    hump: periodogram.hump(alternates(&samples)),
                };
            };
            if named(frequency).is_none() {
                free += 1;
                families.push((periodogram.fundamental_of(frequency), 16));
            }
            let removed = samples.iter_mut().map(|sample| remove(sample, frequency, whitener)).sum::<f64>();
            // Strength is judged on short steps, where a cycle's drift matters most.
            found.push((frequency, removed * frequency));
        }
    }
}

/// Whether neighbours are anticorrelated, as when a long wait follows a short one.
fn alternates(samples: &[Sample]) -> bool {
    let (total, step) = variances(samples);
    step > 2.3 * total
}

/// The base of the family whose lines are strongest. A slower one must add a tenth.
fn fundamental(mut families: Vec<(f64, u32)>, lines: &[(f64, f64)]) -> Option<f64> {
    families.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut best = (None, 0.0);
    for (base, most) in families {
        let belongs = |line: &&(f64, f64)| (1..=most).any(|k| (line.0 / base - f64::from(k)).abs() < 1e-6);
        let strength: f64 = lines.iter().filter(belongs).map(|line| line.1).sum();
        if strength > 1.1 * best.1 {
            best = (Some(base), strength);
        }
    }
    best.0
}

/// Subtracts the best sinusoid of a frequency, and returns its squared amplitude.
fn remove(sample: &mut Sample, frequency: f64, whitener: Whitener) -> f64 {
    let waves: Vec<(f64, f64)> = sample.x.iter().map(|x| (TAU * frequency * x).sin_cos()).collect();
    let (mut ss, mut sc, mut cc, mut sy, mut cy) = (1e-6, 0.0, 1e-6, 0.0, 0.0);
    for at in 1..waves.len() {
        let white = whitener.over(sample.x[at] - sample.x[at - 1]);
        let (s, c) = (white(waves[at].0, waves[at - 1].0), white(waves[at].1, waves[at - 1].1));
        let y = white(sample.y[at], sample.y[at - 1]);
        (ss, sc, cc, sy, cy) = (ss + s * s, sc + s * c, cc + c * c, sy + s * y, cy + c * y);
    }
    let ridge = 1e-3 * (ss + cc);
    let determinant = (ss + ridge) * (cc + ridge) - sc * sc;
    let (a, b) = (((cc + ridge) * sy - sc * cy) / determinant, ((ss + ridge) * cy - sc * sy) / determinant);
    sample.y.iter_mut().zip(waves).for_each(|(y, (sin, cos))| *y -= a * sin + b * cos);
    a * a + b * b
}

struct Periodogram {
    /// Up to half a cycle per cell, at `2 * (len - 1)` entries per cycle.
    power: Vec<f64>,
    /// The mean power that noise would have at each entry.
    background: Vec<f64>,
    span: f64,
}

impl Periodogram {
    fn new(samples: &[Sample], whitener: Whitener, span: f64, planner: &mut FftPlanner<f32>) -> Self {
        let size = (4 * span as usize).next_power_of_two();
        let (transform, mut power) = (planner.plan_fft_forward(size), vec![0.0; size / 2 + 1]);
        for sample in samples {
            let step = |at: usize| whitener.over(sample.x[at] - sample.x[at - 1])(sample.y[at], sample.y[at - 1]);
            let steps: Vec<f64> = (1..sample.y.len()).map(step).collect();
            let (centre, mut grid) = (mean(steps.iter().copied()), vec![Complex32::ZERO; size]);
            for (x, step) in sample.x.iter().skip(1).zip(steps) {
                grid[(x - sample.x[0]).round() as usize].re += (step - centre) as f32;
            }
            transform.process(&mut grid);
            power.iter_mut().zip(grid).for_each(|(sum, value)| *sum += f64::from(value.norm_sqr()));
        }
        // Entries this far apart are independent.
        let bin = (size as f64 / span).round() as usize;
        let mut background = Vec::with_capacity(power.len());
        while background.len() < power.len() {
            let stretch = (background.len() / 20).max(bin);
            let (centre, reach) = (background.len() + stretch / 2, (3 * stretch).max(9 * bin));
            let near =
                &power[centre.saturating_sub(reach).max(bin).min(power.len() - 1)..power.len().min(centre + reach)];
            let level = median(near.iter().step_by(bin.max(near.len() / 256)).copied()) / std::f64::consts::LN_2;
            background.resize(power.len().min(background.len() + stretch), level + 1e-30);
        }
        Self { power, background, span }
    }

    fn frequency(&self, entry: f64) -> f64 {
        entry / (2 * (self.power.len() - 1)) as f64
    }

    fn prominence(&self, frequency: f64) -> f64 {
        let entry = ((frequency / self.frequency(1.0)).round() as usize).min(self.power.len() - 1);
        self.power[entry] / self.background[entry]
    }

    /// The clearest peak of a spiky cycle is often a high harmonic. This is the fraction of it whose own
    /// harmonics stand out most. One that is only noise counts against.
    fn fundamental_of(&self, peak: f64) -> f64 {
        let score = |k: u32| {
            let harmonics =
                (1..=4 * k).map(|h| peak * f64::from(h) / f64::from(k)).filter(|&harmonic| harmonic < 0.501);
            harmonics.map(|harmonic| (self.prominence(harmonic).ln() - 1.0).max(-0.4)).sum::<f64>() - f64::from(k > 1)
        };
        let fractions = (1..=16).filter(|&k| k == 1 || peak / f64::from(k) * self.span > 3.0);
        peak / fractions.max_by(|&a, &b| score(a).total_cmp(&score(b))).map_or(1.0, f64::from)
    }

    /// The frequency of each local maximum, refined by a parabola.
    fn peaks(&self) -> impl Iterator<Item = f64> {
        let peak = |(at, window): (usize, &[f64])| {
            let (left, top, right) = (window[0].sqrt(), window[1].sqrt(), window[2].sqrt());
            (top > left && top >= right && window[1] > HARMONIC_POWER * self.background[at + 1])
                .then(|| self.frequency(at as f64 + 1.0 + 0.5 * (right - left) / (2.0 * top - left - right)))
        };
        self.power.windows(3).enumerate().filter_map(peak).chain([0.5]).filter(|peak| peak * self.span > 1.4)
    }

    /// Whitening a noisy walk leaves a false hump among the quickest cycles, so those count only if `quick`.
    fn hump(&self, quick: bool) -> Option<f64> {
        let (entry, &top) = self.background.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
        let frequency = self.frequency(entry as f64);
        (frequency * self.span > 4.0
            && (quick || frequency < 0.3)
            && top > 2.0 * median(self.background.iter().copied()))
        .then_some(frequency)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, Stream};

    fn walk_plus(wave: impl Fn(f64) -> f64) -> Vec<Sample> {
        let (mut random, mut level) = (Random::new(3, Stream::Tasks, 0), 0.0);
        let x: Vec<f64> = (0..2000).map(f64::from).filter(|x| x % 100.0 > 15.0).collect();
        let y = x.iter().map(|&x| {
            level += 0.1 * random.normal();
            level + wave(x) + 0.2 * random.normal()
        });
        vec![Sample { dims: 1, y: y.collect(), x }]
    }

    #[test]
    fn finds_a_cycle_and_its_harmonic_under_a_random_walk() {
        let lines =
            Spectrum::of(walk_plus(|x| (TAU * x / 23.7).sin() + 0.2 * (2.0 * TAU * x / 23.7).cos()), None).lines;
        assert!((1.0 / lines[0] - 23.7).abs() < 0.02 && lines[1] == 2.0 * lines[0] && lines.len() <= 3, "{lines:?}");
    }

    #[test]
    fn a_spiky_cycle_is_known_by_its_whole_period() {
        let spiky = Spectrum::of(walk_plus(|x| 2.0 * f64::from(x % 12.0 == 3.0) - f64::from(x % 12.0 == 4.0)), None);
        let plain = Spectrum::of(walk_plus(|x| (TAU * x / 12.0).sin()), None);
        assert!([spiky, plain].iter().all(|spectrum| (spectrum.fundamental.unwrap() * 12.0 - 1.0).abs() < 1e-3));
    }

    #[test]
    fn noise_seldom_passes_for_a_cycle() {
        let is_fooled = |seed: usize, day: Option<f64>| {
            let (mut random, mut level) = (Random::new(4, Stream::Tasks, seed), 0.0);
            let x: Vec<f64> = (0..[100, 400, 2000][seed % 3]).map(f64::from).collect();
            let walk = |_| {
                level += 0.1 * random.normal();
                level + 0.2 * random.normal()
            };
            !Spectrum::of(vec![Sample { dims: 1, y: x.iter().map(walk).collect(), x }], day).lines.is_empty()
        };
        // A false line is weak, and costs two coefficients. A missed one costs every long gap.
        let [timed, counted] = [Some(86_400.0), None].map(|day| (0..600).filter(|&seed| is_fooled(seed, day)).count());
        // Plain numbers have more named cycles to try, each on less evidence.
        assert!(timed < 60 && counted < 120, "{timed} and {counted}");
    }

    #[test]
    fn counted_quarters_have_both_their_lines_and_alternation_has_its_hump() {
        let lines = Spectrum::of(walk_plus(|x| [1.0, -0.2, 0.0, -0.8][x as usize % 4]), None).lines;
        assert!(lines.contains(&0.25) && lines.contains(&0.5), "{lines:?}");
        let (mut random, mut last) = (Random::new(3, Stream::Tasks, 0), 0.0);
        let mut next = |_| {
            last = random.normal() - 0.6 * last;
            last
        };
        let sample = Sample { dims: 1, x: (0..400).map(f64::from).collect(), y: (0..400).map(&mut next).collect() };
        assert!(Spectrum::of(vec![sample], None).hump.unwrap() > 0.4);
    }

    #[test]
    fn a_cycle_near_a_day_is_a_day() {
        assert_eq!(Spectrum::of(walk_plus(|x| (TAU * x / 24.0).sin()), Some(24.0)).lines[0], 1.0 / 24.0);
    }
}
