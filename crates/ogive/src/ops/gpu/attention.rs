//! Attention and its normalisation on a GPU.

use std::ops::Range;

use super::super::Tensor;
use super::kernels::{ATTEND, ATTEND_SLOPES, LAYER_NORM};
use super::layers::column_sums;
use super::{Array, Gpu};

impl Gpu {
    /// For each of `rows` rows on one side of the tasks, the first and the end of its partners on the other.
    fn spans(&'static self, tasks: &[[Range<usize>; 2]], side: usize, rows: usize) -> Array {
        let mut spans = vec![[0; 2]; rows];
        for task in tasks {
            spans[task[side].clone()].fill([task[1 - side].start as u32, task[1 - side].end as u32]);
        }
        self.upload(&spans.into_flattened())
    }

    pub(in crate::ops) fn attend(
        &'static self,
        inputs: [&Tensor; 3],
        tasks: &[[Range<usize>; 2]],
        leaky: bool,
    ) -> Tensor {
        let ([q, k, v], [queries, keys, _]) = (inputs.map(|input| input.on(self)), inputs.map(|input| input.rows));
        let (cols, given, tasks) = (inputs[0].cols, self.spans(tasks, 0, queries), tasks.to_vec());
        let out = ATTEND.run_on(q.len() / 16, q.len(), [&q, &k, &v, &given], [cols, leaky.into(), 0]);
        Tensor::record_on_gpu((queries, cols), out.clone(), &inputs, move |by, to| {
            let logs = ATTEND.run(q.len() / 16, [&q, &k, &v, &given], [cols, leaky.into(), 1]);
            let asking = self.spans(&tasks, 1, keys);
            for (task, (len, spans)) in
                [(q.len(), &given), (k.len(), &asking), (v.len(), &asking)].into_iter().enumerate()
            {
                let arrays = [&q, &k, &v, spans, &out, &logs, &by];
                to.add_on_gpu(task, || ATTEND_SLOPES.run_on(len / 16, len, arrays, [cols, task]));
            }
        })
    }

    pub(in crate::ops) fn layer_norm(&'static self, inputs: [&Tensor; 3]) -> Tensor {
        let ([x, gain, shift], rows, cols) = (inputs.map(|input| input.on(self)), inputs[0].rows, inputs[0].cols);
        let unread = x.clone();
        let run = move |by: &Array, task| LAYER_NORM.run_on(rows, x.len(), [&x, &gain, &shift, by], [cols, task]);
        Tensor::record_on_gpu((rows, cols), run(&unread, 0), &inputs, move |by, to| {
            to.add_on_gpu(0, || run(&by, 1));
            to.add_on_gpu(1, || column_sums(run(&by, 2), cols));
            to.add_on_gpu(2, || column_sums(by, cols));
        })
    }
}
