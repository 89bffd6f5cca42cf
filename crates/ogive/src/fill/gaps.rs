//! A file's real gaps, and hiding observed values in their pattern.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::profiles::Summary;
use super::scene::Scene;
use crate::random::Random;
use crate::statistics::spread_out;

/// Where a gap's observations lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flanks {
    Both,
    /// A forecast.
    Before,
    After,
}

/// Consecutive blank points of a channel. On a map, a single one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    pub channel: usize,
    pub start: usize,
    pub len: usize,
    pub flanks: Flanks,
    /// On maps: whether its site is on the other maps too, and always blank.
    pub new_site: bool,
}

impl Gap {
    pub fn points(&self) -> std::ops::Range<usize> {
        self.start..self.start + self.len
    }

    /// The length of gap that this share of the blanks do not exceed.
    pub fn usual_length(gaps: &[Self], share: f64) -> usize {
        let mut lengths: Vec<usize> = gaps.iter().map(|gap| gap.len).collect();
        lengths.sort_unstable();
        let mut left = share * lengths.iter().sum::<usize>() as f64;
        let reached = |&len: &usize| {
            left -= len as f64;
            left <= 0.0
        };
        lengths.into_iter().find(reached).unwrap_or(1)
    }

    /// The same site, some maps later.
    fn on_later_map(&self, scene: &Scene, later: usize) -> Option<Self> {
        let channel = (self.channel + later * scene.outputs()) % scene.channels();
        let (x, site) = (&scene.series_of(channel).x, scene.series_of(self.channel).x[self.start]);
        let start = x.partition_point(|x| *x < site);
        (x.get(start) == Some(&site)).then_some(Self { channel, start, ..*self })
    }

    /// Whether its site has a value on any of a few other maps. None if it is not on them.
    fn seen_elsewhere(&self, scene: &Scene) -> Option<bool> {
        let maps = if scene.dims == 2 { scene.series.len() } else { 1 };
        let others = spread_out(maps - 1, 6).filter_map(|later| self.on_later_map(scene, later + 1));
        others.map(|other| !scene.data.y[scene.cell(other.channel, other.start)].is_nan()).max()
    }

    /// The gaps among the `wanted` cells, in channels that vary. Made-up ones if there are none.
    pub fn all(scene: &Scene, summaries: &[Summary], wanted: &Array2<bool>, random: &mut Random) -> Vec<Self> {
        let varied: Vec<usize> = (0..scene.channels()).filter(|&channel| summaries[channel].varies()).collect();
        let mut gaps = Vec::new();
        for &channel in &varied {
            let blank: Vec<bool> =
                (0..scene.series_of(channel).rows.len()).map(|point| wanted[scene.cell(channel, point)]).collect();
            let mut start = 0;
            for run in blank.chunk_by(|a, b| a == b && scene.dims == 1) {
                let flanks = match scene.dims {
                    1 if start == 0 => Flanks::After,
                    1 if start + run.len() == blank.len() => Flanks::Before,
                    _ => Flanks::Both,
                };
                let gap = Self { channel, start, len: run.len(), flanks, new_site: false };
                gaps.extend(run[0].then(|| Self { new_site: gap.seen_elsewhere(scene) == Some(false), ..gap }));
                start += run.len();
            }
        }
        let made_up = |_| {
            let channel = *random.pick(&varied);
            let points = scene.series_of(channel).rows.len();
            let len = if scene.dims == 1 {
                (points as f64 / 20.0).clamp(1.0, 24.0).powf(random.between(0.0, 1.0)) as usize
            } else {
                1
            };
            Self { channel, start: random.below(points - len + 1), len, flanks: Flanks::Both, new_site: false }
        };
        if gaps.is_empty() && !varied.is_empty() { (0..200).map(made_up).collect() } else { gaps }
    }
}

/// Copies of real gaps, moved onto observed values until about `budget` of those are covered.
///
/// Gaps that begin together move together. So an outage of a whole network, or a region, stays one.
pub(super) fn imitate(
    scene: &Scene,
    summaries: &[Summary],
    real: &[Gap],
    budget: usize,
    random: &mut Random,
) -> Vec<Gap> {
    let outputs = scene.outputs();
    let (maps, longest) = (scene.series.len(), scene.series.iter().map(|series| series.rows.len()).max().unwrap_or(1));
    let seen = |gap: &Gap, point: usize| !scene.data.y[scene.cell(gap.channel, point)].is_nan();
    // A blank at a site with values on other maps moves to another map. Any other gap moves along its own series.
    let crowded = real.len() > summaries.iter().map(|summary| summary.count).sum::<usize>() / 2;
    let mut events = BTreeMap::<_, Vec<Gap>>::new();
    for gap in real {
        let key = match scene.dims {
            _ if gap.flanks == Flanks::Before => (false, usize::MAX),
            1 => (false, gap.start * 200 / longest),
            _ if gap.new_site => (false, gap.channel / outputs),
            _ if gap.seen_elsewhere(scene) == Some(true) => (true, gap.channel / outputs * 50 / maps),
            _ => (false, if crowded { gap.start % 32 } else { gap.start * 8 / longest }),
        };
        events.entry(key).or_default().push(*gap);
    }
    let events: Vec<_> = events.into_iter().collect();
    let (mut taken, mut lost) = (Array2::from_elem(scene.data.y.dim(), false), vec![0; scene.channels()]);
    let (mut copies, mut covered, mut tried) = (Vec::new(), 0, 0);
    for at in random.permutation(events.len()).into_iter().cycle() {
        if covered >= budget || tried > 30 * budget + 1000 {
            break;
        }
        let (((across_maps, _), gaps), shift) =
            (&events[at], random.below(if events[at].0.0 { maps } else { longest }));
        for gap in gaps {
            let points = scene.series_of(gap.channel).rows.len();
            let len = gap.len.min(summaries[gap.channel].count.div_ceil(5));
            let start = (gap.start + shift) % points;
            let along = Gap { start, len: len.min(points - start), ..*gap };
            tried += len;
            let Some(copy) = (if *across_maps { gap.on_later_map(scene, shift) } else { Some(along) }) else {
                continue;
            };
            let room = match copy.flanks {
                Flanks::Both => scene.dims == 2 || (start > 0 && start + len < points),
                Flanks::Before => start >= points / 2,
                Flanks::After => start + len <= points / 2,
            };
            // Two copies that touched would be one gap of twice the length.
            let reach = usize::from(scene.dims == 1);
            let around = copy.start.saturating_sub(reach)
                ..(copy.start + copy.len + reach).min(scene.series_of(copy.channel).rows.len());
            let free = around.into_iter().all(|point| !taken[scene.cell(copy.channel, point)]);
            let count = copy.points().filter(|&point| seen(&copy, point)).count();
            let summary = &summaries[copy.channel];
            if room && free && count > 0 && summary.varies() && 3 * (lost[copy.channel] + count) <= summary.count {
                copy.points().for_each(|point| taken[scene.cell(copy.channel, point)] = true);
                (lost[copy.channel], covered) = (lost[copy.channel] + count, covered + count);
                copies.push(copy);
            }
        }
    }
    copies.sort_by_key(|gap| (gap.channel, gap.start));
    copies
}
