//! Made-up series of many kinds, with gaps.

use std::f64::consts::TAU;

use ogive_data::Observations;

use crate::random::Random;
use crate::statistics::Scale;

/// The steps in a day, of data kept by the quarter, the month, the week, the day, the hour and less.
const RATES: [f64; 9] = [4.0 / 365.25, 12.0 / 365.25, 12.0 / 365.25, 1.0 / 7.0, 1.0, 1.0, 24.0, 24.0, 48.0];

pub(super) struct Simulated {
    /// Its rows ascend in x, and some are blank.
    pub data: Observations,
    pub truth: Vec<f64>,
    /// Whether x counts days.
    pub dated: bool,
}

struct Maker<'a> {
    len: usize,
    random: &'a mut Random,
}

impl Simulated {
    pub fn draw(random: &mut Random) -> Self {
        loop {
            let mut maker = Maker { len: 0, random };
            maker.len = maker.size(30.0, 1500.0) as usize;
            let rate = *maker.random.pick(&RATES);
            let (periods, dated) = maker.periods(rate);
            let (values, blank) = (maker.series(&periods), maker.gaps());
            let (kept, jitter) = if random.chance(0.15) {
                (random.between(0.3, 0.9), 0.45 * random.below(2) as f64)
            } else {
                (1.0, 0.0)
            };
            let rows: Vec<usize> = (0..values.len()).filter(|_| random.chance(kept)).collect();
            let x: Vec<f64> = rows.iter().map(|&at| (at as f64 + random.between(-jitter, jitter)) / rate).collect();
            let y: Vec<f64> = rows.iter().map(|&at| if blank[at] { f64::NAN } else { values[at] }).collect();
            let seen = y.iter().filter(|y| !y.is_nan()).count();
            if seen >= 8 && seen < y.len() && Scale::measure(y.iter().copied()).spread > 0.0 {
                return Self {
                    data: Observations::series(&x, &y),
                    truth: rows.iter().map(|&at| values[at]).collect(),
                    dated,
                };
            }
        }
    }
}

fn standardised(values: Vec<f64>) -> Vec<f64> {
    let scale = Scale::of(values.iter().copied());
    values.into_iter().map(|value| scale.standardise(value)).collect()
}

fn filtered(values: Vec<f64>, time: f64) -> Vec<f64> {
    let (kept, mut level) = ((-1.0 / time).exp(), 0.0);
    let next = |value: f64| {
        level = kept * level + value;
        level
    };
    values.into_iter().map(next).collect()
}

impl Maker<'_> {
    /// Uniform in its logarithm.
    fn size(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.random.between(0.0, 1.0))
    }

    fn each(&mut self, mut value: impl FnMut(f64, &mut Random) -> f64) -> Vec<f64> {
        (0..self.len).map(|at| value(at as f64, self.random)).collect()
    }

    /// The cycles, and whether they are the calendar's.
    fn periods(&mut self, rate: f64) -> (Vec<f64>, bool) {
        let len = self.len as f64;
        if self.random.chance(0.4) {
            return (Vec::new(), self.random.chance(0.6));
        }
        let mut periods: Vec<f64> = [1.0, 7.0, 365.25]
            .map(|days| days * rate)
            .into_iter()
            .filter(|period| (3.0..len / 1.5).contains(period))
            .take(2)
            .collect();
        if periods.is_empty() || self.random.chance(0.15) {
            return ((0..=self.random.below(5) / 4).map(|_| self.size(3.0, len / 3.0)).collect(), false);
        }
        periods.truncate(1 + self.random.below(3));
        (periods, self.random.chance(0.75))
    }

    /// Smooth change over about `time` steps.
    fn smooth(&mut self, time: f64) -> Vec<f64> {
        let waves: Vec<_> = (0..6).map(|_| (self.random.normal() / time, self.random.between(0.0, TAU))).collect();
        self.each(|t, _| waves.iter().map(|(speed, phase)| (speed * t + phase).sin()).sum::<f64>() / 1.7)
    }

    /// Independent surprises. Their size may wander, and follow the cycle.
    fn shocks(&mut self, cycle: Option<&[f64]>) -> Vec<f64> {
        let tail = if self.random.chance(0.45) { self.random.between(0.1, 0.8) } else { 0.0 };
        let skew = if self.random.chance(0.25) { self.random.between(-0.3, 0.6) } else { 0.0 };
        let (time, noise) = (self.size(3.0, 300.0), self.each(|_, random| random.normal()));
        let wander = if self.random.chance(0.45) { self.random.between(0.1, 0.8) } else { 0.0 };
        let follow = if self.random.chance(0.4) { self.random.between(-0.4, 0.8) } else { 0.0 };
        let volatility = standardised(filtered(noise, time));
        self.each(|t, random| {
            let (z, phase) = (random.normal(), cycle.map_or(0.0, |cycle| cycle[t as usize].clamp(-2.0, 2.0)));
            (z + skew * (z * z - 1.0))
                * (tail * random.normal() + wander * volatility[t as usize] + follow * phase).exp()
        })
    }

    /// One of the ways that a series moves between its cycles.
    fn motion(&mut self, cycle: Option<&[f64]>) -> Vec<f64> {
        let (len, shocks) = (self.len as f64, self.shocks(cycle));
        let time = self.size(0.7, len / 2.0);
        standardised(match self.random.below(12) {
            0..=2 => filtered(shocks, time),
            3 | 4 => filtered(shocks, 10.0 * len),
            5 | 6 => filtered(filtered(shocks, time), self.size(0.5, 12.0)),
            7 => self.smooth(time.max(1.5)),
            8 => {
                // A resonance, such as the sunspot cycle.
                let period = self.size(4.0, len / 4.0);
                let (radius, mut last) = ((-1.0 / (period * self.size(0.3, 4.0))).exp(), [0.0; 2]);
                self.each(|t, _| {
                    last = [
                        2.0 * radius * (TAU / period).cos() * last[0] - radius * radius * last[1] + shocks[t as usize],
                        last[0],
                    ];
                    last[0]
                })
            }
            9 => {
                let chance = self.size(1.0, 12.0) / len;
                filtered(self.each(|_, random| random.normal() * f64::from(random.chance(chance))), 10.0 * len)
            }
            10 => {
                // Storms, which rise quickly and drain slowly.
                let (chance, drain) = (self.size(0.005, 0.2), self.size(0.3, 30.0));
                let rain = self.each(|_, random| random.normal().exp() * f64::from(random.chance(chance)));
                filtered(filtered(rain, drain), self.size(0.2, 2.0))
            }
            _ => {
                let scales = [1.0, 5.0, 25.0, 125.0].map(|time| standardised(filtered(self.shocks(None), time)));
                self.each(|t, _| scales.iter().map(|scale| scale[t as usize]).sum())
            }
        })
    }

    /// A shape that repeats, while its size and its form may drift.
    fn cycle(&mut self, period: f64) -> Vec<f64> {
        let (count, fall) = (self.size(1.0, (period / 2.0).clamp(1.1, 14.0)).round(), self.random.between(0.2, 2.2));
        let mut total = vec![0.0; self.len];
        let (drift, time) = (self.size(0.01, 0.5), period * self.size(1.0, 20.0));
        for harmonic in (1..=count as u32).map(f64::from) {
            let size = harmonic.powf(-fall) * (0.4 * self.random.normal()).exp();
            let (phase, speed) = (self.random.between(0.0, TAU), self.random.normal() / time);
            for (t, total) in (0..).map(f64::from).zip(&mut total) {
                let angle = TAU * harmonic * t / period + phase;
                *total += size * (angle.sin() + drift * (angle + speed * t + 3.0 * phase).sin());
            }
        }
        // Sunshine and traffic rest on a floor for part of each cycle.
        let floor = if self.random.chance(0.2) { self.random.between(-0.8, 0.6) } else { f64::MIN };
        let (gain, depth) = (self.smooth(time / 2.0), self.size(0.02, 0.5));
        standardised(
            standardised(total)
                .iter()
                .zip(gain)
                .map(|(y, gain)| (y.max(floor) - floor.max(-1.0)) * (depth * gain).exp())
                .collect(),
        )
    }

    fn trend(&mut self) -> Vec<f64> {
        let (len, bend, sign) = (self.len as f64, 1.5 * self.random.normal(), self.random.normal().signum());
        let middle = self.random.between(0.0, len);
        standardised(match self.random.below(4) {
            0 => self.each(|t, _| sign * (bend * t / len).exp()),
            1 => self.each(|t, _| sign * t + bend * (t - middle).max(0.0)),
            2 => self.each(|t, _| sign * (4.0 * bend * (t - middle) / len).tanh()),
            _ => filtered(filtered(self.shocks(None), len), len),
        })
    }

    fn series(&mut self, periods: &[f64]) -> Vec<f64> {
        let mut parts: Vec<_> = periods.iter().map(|&period| (self.cycle(period), self.size(0.4, 8.0))).collect();
        let cycle = parts.first().map(|part| part.0.clone());
        parts.push((self.motion(cycle.as_deref()), 1.0));
        if self.random.chance(0.4) {
            parts.push((self.motion(None), self.size(0.2, 3.0)));
        }
        if self.random.chance(0.45) {
            parts.push((self.trend(), self.size(0.5, 30.0)));
        }
        if self.random.chance(0.75) {
            parts.push((standardised(self.shocks(cycle.as_deref())), self.size(0.02, 3.0)));
        }
        if self.random.chance(0.15) {
            let (chance, lean) = (self.size(0.003, 0.04), self.random.normal());
            parts.push((
                self.each(|_, random| (lean + random.normal()) * f64::from(random.chance(chance))),
                self.size(1.0, 6.0),
            ));
        }
        let sum = standardised(self.each(|t, _| parts.iter().map(|(part, size)| size * part[t as usize]).sum()));
        self.measured(sum)
    }

    /// As an instrument would give it: skewed, counted, rounded or with a floor.
    fn measured(&mut self, values: Vec<f64>) -> Vec<f64> {
        let (bend, level, step) = (self.random.between(0.15, 1.0), self.size(1.0, 100.0), self.size(0.03, 0.6));
        let kind = self.random.below(20);
        self.each(|t, random| {
            let y = values[t as usize];
            let grown = (bend * y.min(5.0)).exp();
            match kind {
                0..=4 => grown,
                5 | 6 => (level * grown + (level * grown).sqrt() * random.normal()).round().max(0.0),
                7 => (y / step).round(),
                8 => y.max(bend - 1.2),
                _ => y,
            }
        })
    }

    fn gaps(&mut self) -> Vec<bool> {
        let (len, share) = (self.len, self.size(0.05, 0.45));
        let (longest, mut blank) = (self.size(1.0, len as f64 / 6.0), vec![false; len]);
        let end = if self.random.chance(0.3) { self.size(2.0, len as f64 / 5.0) as usize } else { 0 };
        let mut left = if end > 0 && self.random.chance(0.6) { 0 } else { (share * len as f64) as usize };
        blank[len - end..].fill(true);
        if self.random.chance(0.1) {
            blank.reverse();
        }
        while left > 0 {
            let run = (longest * self.random.between(0.0, 1.0)) as usize + 1;
            blank[self.random.below(len - run)..][..run].fill(true);
            left = left.saturating_sub(run);
        }
        blank
    }
}
