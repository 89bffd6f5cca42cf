//! Whole networks on a GPU, beside the processor.

use super::*;
use crate::ops::gpu::tests::device;
use crate::ops::{Matrix, Tape};
use crate::{Device, Engine};

/// Compares the raw outputs, and the gradient of a loss for each weight.
pub fn assert_gpu_agrees(network: &Network, batch: &Batch) {
    let pass = || {
        let tape = Tape::default();
        let raw = network.forward(&network.weights.leaves(&tape), batch);
        let loss =
            raw.mixture_loss(network.architecture.head, &vec![0.3; raw.rows * network.architecture.outputs], 1.0);
        let gradients = tape.gradients(loss).into_iter().zip(&network.weights.0);
        let gradients = gradients.map(|(found, weight)| found.unwrap_or(Matrix::zeros(weight.rows, weight.cols)));
        Ok(Vec::from_iter(gradients.chain([Matrix::clone(&raw)])))
    };
    let [wanted, found] = [Device::Cpu, device()].map(|device| Engine::new(1, device).unwrap().run(pass).unwrap());
    assert_eq!(found.len(), wanted.len());
    for (mut error, wanted) in found.into_iter().zip(wanted) {
        error.add_scaled(-1.0, &wanted);
        let (error, size) = (error.squared_norm().sqrt(), wanted.squared_norm().sqrt());
        assert!(error <= 1e-3 * size + 1e-6, "{error} of {size} in {:?}", network.architecture.backbone);
    }
}

#[test]
fn each_network_has_the_outputs_and_gradients_that_it_has_on_the_processor() {
    for (process, data) in models().into_iter().chain(set_models()) {
        let (mut batch, rows) = (process.network.empty_batch(), Vec::from_iter(0..24));
        process.add_context(&mut batch.context, 0, &data, &rows[4..], &process.scales(&data, &rows));
        process.add_targets(&mut batch.targets, 0, &data.inputs, &rows[..4]);
        assert_gpu_agrees(&process.network, &batch);
        batch.context = process.network.empty_batch().context;
        assert_gpu_agrees(&process.network, &batch);
    }
}
