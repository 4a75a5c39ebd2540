//! Fitting the free constants of an expression, and the noise around it.

mod centring;
mod descent;
mod loss;
mod noise;
mod sample;
mod tameness;
mod whole;

pub use centring::Centring;
pub use descent::{Normal, Objective, Patience, descend};
pub use loss::Loss;
pub use noise::{Noise, quantile};
pub use sample::{Fitter, Sample};
pub use tameness::{MOST_WILDNESS, Probes};
pub use whole::{Fit, Observed, fit};
