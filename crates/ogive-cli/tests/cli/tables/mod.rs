//! `fit` and `compare`, and what their models do, as a user sees them.

mod columns;
mod comparing;
mod predicting;
mod support;
mod targets;
