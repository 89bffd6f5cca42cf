//! The attention block: z = LayerNorm(q + attention), then LayerNorm(z + MLP(z)).

use std::ops::Range;

use crate::network::{Bound, Dense, Kind, Layout, Mlp, Parameter};
use crate::ops::Tensor;

#[derive(Clone, Debug)]
pub(super) struct Attention {
    queries: Dense,
    keys: Dense,
    values: Dense,
    mix: Mlp,
    /// The gain and the shift of each LayerNorm.
    norms: [[Parameter; 2]; 2],
    /// Whether a query may attend to nothing, which tells it how near the context is.
    leaky: bool,
}

impl Attention {
    pub fn new(layout: &mut Layout, name: &str, width: usize, leaky: bool) -> Self {
        let (shape, name) = ((width, width), |part: &str| format!("{name}.{part}"));
        Self {
            queries: Dense::new(layout, &name("queries"), shape, Kind::Hidden, 1.0),
            keys: Dense::without_bias(layout, &name("keys"), shape, Kind::Hidden, 1.0),
            values: Dense::without_bias(layout, &name("values"), shape, Kind::Hidden, 1.0),
            mix: Mlp::new(layout, &name("mix"), &[width; 3], 0.5),
            norms: [0, 1].map(|at| {
                let mut part =
                    |part, start| layout.add(name(&format!("norm.{at}.{part}")), (1, width), Kind::Free, start);
                [part("gain", (1.0, 0.0)), part("shift", (0.0, 0.0))]
            }),
            leaky,
        }
    }

    /// `tasks` holds the rows of each task's queries, and of its keys and values.
    pub fn forward(&self, weights: &Bound, [q, k, v]: [&Tensor; 3], tasks: &[[Range<usize>; 2]]) -> Tensor {
        let norm = |at: usize, h: Tensor| h.layer_norm(&weights[self.norms[at][0]], &weights[self.norms[at][1]]);
        let (keys, values) = (self.keys.linear(weights, k), self.values.linear(weights, v));
        let z = norm(0, self.queries.linear(weights, q).attend(&keys, &values, tasks, self.leaky).onto(q));
        norm(1, self.mix.forward(weights, &z).onto(&z))
    }
}
