//! Fitting the free constants of an expression, and the noise around it.

mod centring;
mod likelihood;
mod noise;
mod optimiser;
mod reweighting;
mod sample;
mod whole;

pub use centring::Centring;
pub use likelihood::Likelihood;
pub use noise::{Noise, quantile};
pub use optimiser::{Convergence, NormalEquations, Objective, minimise};
pub use reweighting::Scatter;
pub use sample::{Fitter, Sample};
pub use whole::{Fit, Observed, fit};
