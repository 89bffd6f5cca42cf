//! The encoders of the CNP and the AttnCNP, for any number of inputs.
//!
//! u_c = e(x_c) + MLP(y_c) is encoded into r_c. A target's row is e(x_t) + MLP(R), where R is the
//! mean of r_c, or attention from the target over r_c.

mod attention;

use super::gated::GatedStack;
use super::{Architecture, Batch, Points, Set};
use crate::network::{Bound, Kind, Layout, Mlp, Parameter, Weights};
use crate::ops::{Matrix, Share, Tensor};
use attention::Attention;

const FREQUENCIES: usize = 48;
/// In radians for each standardised unit of a single input.
const FASTEST: f32 = 64.0;
/// Standardised inputs are cut off here, so that a far one cannot overflow.
const FARTHEST: f64 = 1e3;

#[derive(Clone, Debug)]
pub(super) struct SetEncoder {
    reference: bool,
    /// Whether each value comes with a flag that says if it is known.
    flagged: bool,
    frequencies: Option<Parameter>,
    embed_x: Mlp,
    embed_y: Mlp,
    gated: GatedStack,
    /// Self-attention over the context.
    among: Vec<Attention>,
    encode: Mlp,
    /// Attention from the targets. Without any, the context is averaged.
    across: Vec<Attention>,
    merge: Mlp,
}

impl SetEncoder {
    pub fn new(layout: &mut Layout, architecture: &Architecture, attentive: bool, reference: bool) -> Self {
        let &Architecture { dims, channels, width, .. } = architecture;
        let flagged = !reference || channels > 1;
        let values = channels << usize::from(flagged);
        let (among, across, hidden) = match (attentive, reference, dims) {
            (false, true, 1) => (0, 0, vec![2 * width; 2]),
            (false, true, _) => (0, 0, vec![3 * width; 2]),
            (true, true, 1) => (0, 1, vec![width; 2]),
            (true, true, _) => (2, 1, Vec::new()),
            (false, false, _) => (0, 0, Vec::new()),
            (true, false, _) => (1, 2, Vec::new()),
        };
        let (embed_x, embed_y, merge) = match reference {
            true => (vec![dims, width, width], vec![values, 32, width], vec![width; 3]),
            false => (vec![2 * FREQUENCIES + dims, width], vec![values, width], vec![width; 2]),
        };
        let mut blocks = |name: &str, count: usize| {
            (0..count).map(|at| Attention::new(layout, &format!("{name}.{at}"), width, !reference)).collect()
        };
        Self {
            reference,
            flagged,
            among: blocks("among", among),
            across: blocks("across", across),
            frequencies: (!reference).then(|| layout.add("frequencies", (dims, FREQUENCIES), Kind::Free, (0.0, 1.0))),
            embed_x: Mlp::new(layout, "embed_x", &embed_x, 1.0),
            embed_y: Mlp::new(layout, "embed_y", &embed_y, 1.0),
            gated: GatedStack::new(layout, "gated", width, if reference { 0 } else { 2 }),
            encode: Mlp::new(layout, "encode", &[vec![width], hidden, vec![width]].concat(), 1.0),
            merge: Mlp::new(layout, "merge", &merge, 1.0),
        }
    }

    /// Starts the waves at rates from slow to fast. Many inputs leave too few points to resolve fast ones.
    pub fn spread_frequencies(&self, weights: &mut Weights) {
        let Some(frequencies) = self.frequencies.map(|frequencies| weights[frequencies].edit()) else { return };
        let dims = frequencies.rows as f32;
        let fastest = FASTEST.powf(dims.sqrt().recip());
        for (at, frequency) in frequencies.data.iter_mut().enumerate() {
            *frequency *= fastest.powf((at % FREQUENCIES) as f32 / FREQUENCIES as f32) / dims.sqrt();
        }
    }

    fn embed(&self, weights: &Bound, points: &Points) -> Tensor {
        let x = points.x.iter().map(|x| x.clamp(-FARTHEST, FARTHEST) as f32).collect();
        let x = Tensor::constant(Matrix::new(points.len(), points.dims, x));
        let waves = self
            .frequencies
            .map(|frequencies| x.dense(&weights[frequencies].sent_to(None), None, false).waves().beside(&x));
        self.embed_x.forward(weights, &waves.unwrap_or(x))
    }

    fn values(&self, context: &Set) -> Tensor {
        let Matrix { rows, cols, data } = &context.values;
        let known = |&value: &f32| if value.is_nan() { [0.0; 2] } else { [value, 1.0] };
        Tensor::constant(match self.flagged {
            true => Matrix::new(*rows, 2 * cols, data.iter().flat_map(known).collect()),
            false => context.values.clone(),
        })
    }

    pub fn forward(&self, weights: &Bound, batch: &Batch) -> Tensor {
        let context = batch.context.select(batch.context.observed(batch.context.values.cols));
        let (given, asked) = (&context.points, &batch.targets.points);
        let tasks = 0..given.tasks().max(asked.tasks());
        let (places, queries) = (self.embed(weights, given), self.embed(weights, asked));
        let u = self.embed_y.forward(weights, &self.values(&context)).onto(&places);
        let mut u = if self.reference { u.relu() } else { self.gated.forward(weights, u) };
        let within: Vec<_> = tasks.clone().map(|task| [given.of_task(task), given.of_task(task)]).collect();
        for block in &self.among {
            u = block.forward(weights, [&u; 3], &within);
        }
        let encoded = self.encode.forward(weights, &u);
        if self.across.is_empty() {
            // A few phantom points of zero let the default model tell a small context from a large one.
            let phantoms = if self.reference { 0.0 } else { 8.0 };
            let weight = |task: u32| 1.0 / (within[task as usize][0].len() as f32 + phantoms);
            let shares = (0..).zip(&given.task).map(|(from, &to)| Share { from, to, weight: weight(to) });
            let pooled = self.merge.forward(weights, &encoded.blend(shares.collect(), tasks.len()));
            return queries.plus_rows(&pooled, asked.task.clone());
        }
        let between: Vec<_> = tasks.map(|task| [asked.of_task(task), given.of_task(task)]).collect();
        let keys = if self.reference { &places } else { &u };
        let attend = |h: Tensor, block: &Attention| block.forward(weights, [&h, keys, &encoded], &between);
        self.merge.forward(weights, &self.across.iter().fold(queries.clone(), attend)).onto(&queries)
    }
}
