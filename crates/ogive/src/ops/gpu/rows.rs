//! Rearranging rows on a GPU. A sum is gathered by the row that it goes to, so that no two threads meet.

use super::super::{ABSENT, Share, Tensor};
use super::kernels::{BLEND, PICK};
use super::{Array, Gpu};

/// `rows` weighted sums of x's rows.
fn blend(x: &Array, shares: impl Iterator<Item = Share> + Clone, rows: usize, cols: usize) -> Array {
    let mut ends = vec![0u32; rows + 2];
    shares.clone().for_each(|share| ends[share.to as usize + 2] += 1);
    (2..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
    let count = ends[rows + 1] as usize;
    let (mut sources, mut weights) = (vec![0; count], vec![0.0; count]);
    for Share { from, to, weight } in shares {
        let end = &mut ends[to as usize + 1];
        (sources[*end as usize], weights[*end as usize]) = (from, weight);
        *end += 1;
    }
    let gpu = x.gpu();
    BLEND.run(rows * cols, [x, &gpu.upload(&ends), &gpu.upload(&sources), &gpu.upload(&weights)], [cols])
}

impl Gpu {
    /// The indexed rows of `source`, viewed as rows of `cols` values, plus any `start`.
    pub(in crate::ops) fn pick(
        &'static self,
        source: &Tensor,
        index: Vec<u32>,
        cols: usize,
        start: Option<&Tensor>,
    ) -> Tensor {
        let (x, rows) = (source.on(self), index.len());
        // A residual connection usually keeps every row in its place, and then needs no list.
        let in_place = x.len() == rows * cols && index.iter().copied().eq(0..rows as u32);
        let out = match start.map(|start| start.on(self)) {
            Some(start) if in_place => start.plus(&x),
            None if in_place => x.clone(),
            start => {
                let arrays = [&x, &self.upload(&index), start.as_ref().unwrap_or(&x)];
                PICK.run(rows * cols, arrays, [cols, start.is_some().into()])
            }
        };
        let (inputs, sources) = (Vec::from_iter([source].into_iter().chain(start)), x.len() / cols);
        Tensor::record_on_gpu((rows, cols), out, &inputs, move |by, to| {
            let picked = (0..).zip(&index).filter(|(_, to)| **to != ABSENT);
            let shares = picked.map(|(from, &to)| Share { from, to, weight: 1.0 });
            to.add_on_gpu(0, || if in_place { by.clone() } else { blend(&by, shares, sources, cols) });
            to.add_on_gpu(1, || by);
        })
    }

    pub(in crate::ops) fn blend(&'static self, x: &Tensor, shares: Vec<Share>, rows: usize) -> Tensor {
        let (sources, cols) = (x.rows, x.cols);
        let out = blend(&x.on(self), shares.iter().copied(), rows, cols);
        Tensor::record_on_gpu((rows, cols), out, &[x], move |by, to| {
            let back = shares.iter().map(|share| Share { from: share.to, to: share.from, ..*share });
            to.add_on_gpu(0, || blend(&by, back, sources, cols));
        })
    }
}
