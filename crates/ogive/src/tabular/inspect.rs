//! Looking inside a fitted model.

use ndarray::Array2;
use serde::Serialize;

use super::member::Member;
use super::{Engine, Regressor};
use crate::ops::Tensor;
use crate::{Inputs, Result, TableModel, TablePreset};

/// What was fitted. Whatever does not apply to the model is None.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct FitSummary {
    /// The model used, which is the GP for a very small table or a constant target.
    pub model: TableModel,
    /// Its sizes and schedule.
    pub preset: Option<TablePreset>,
    /// The number of training rows.
    pub rows: usize,
    /// The number of networks that are pooled.
    pub members: Option<usize>,
    /// The number of trained values, over all members.
    pub parameters: Option<usize>,
    /// The most steps that a member took.
    pub steps: Option<usize>,
    /// The data term's alpha.
    pub alpha: Option<f32>,
    /// The number of inducing points.
    pub inducing: Option<usize>,
}

impl Regressor {
    /// What was fitted.
    pub fn summary(&self) -> FitSummary {
        let Engine::Networks(ensemble) = &self.engine else {
            return FitSummary { model: TableModel::Gp, rows: self.rows, ..FitSummary::default() };
        };
        let design = ensemble.design;
        FitSummary {
            model: design.model,
            preset: Some(design.preset),
            rows: self.rows,
            members: Some(ensemble.members.len()),
            parameters: Some(ensemble.members.iter().map(|member| member.layout.size()).sum()),
            steps: Some(design.steps),
            alpha: design.model.takes_alpha().then_some(design.alpha),
            inducing: design.model.is_sip().then_some(design.inducing),
        }
    }

    fn first_member(&self) -> Option<&Member> {
        if let Engine::Networks(ensemble) = &self.engine { ensemble.members.first() } else { None }
    }

    /// Functions from the prior before training and after it, each as draws by rows.
    ///
    /// None for a model with no prior over functions to show, and for one that was read from a file.
    pub fn prior_draws(&self, inputs: &Inputs) -> Result<Option<[Array2<f64>; 2]>> {
        self.widths.check_targets(inputs, 0)?;
        let x = Tensor::constant(self.preparation.apply(inputs, 0..inputs.rows()).x);
        Ok(self.first_member().and_then(|member| {
            let [before, after] = [&member.history.as_ref()?.start, &member.weights].map(|weights| {
                let values = member.method.prior_draws(&weights.constants(), &x)?;
                Some(Array2::from_shape_fn((values.rows, values.cols), |at| self.target.restore(values[at].into())))
            });
            Some([before?, after?])
        }))
    }

    /// Where SIP's inducing points lay along the first feature, at even stages of training: stages by points.
    ///
    /// None for other models, and for one that was read from a file.
    pub fn inducing_paths(&self) -> Option<Array2<f64>> {
        let paths = &self.first_member()?.history.as_ref()?.paths;
        let shape = (paths.len(), paths.first()?.rows);
        let places =
            paths.iter().flat_map(|points| (0..points.rows).map(|at| self.preparation.restore_first(points[(at, 0)])));
        Array2::from_shape_vec(shape, places.collect::<Option<_>>()?).ok()
    }
}
