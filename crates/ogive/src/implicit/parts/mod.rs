//! The pieces that methods are assembled from.

mod classifier;
mod conditional;
mod gates;
mod generator;
mod perceptron;
mod stein;
mod table_gp;

pub(super) use classifier::{Classifier, overlapping};
pub(super) use conditional::Conditional;
pub(super) use gates::Gates;
pub(super) use generator::Generator;
pub(super) use perceptron::{LEAKY, Perceptron, Start, leaky};
pub(super) use stein::stein_score;
