//! Fitting the free constants of an expression, and the noise around it.

mod centring;
mod constraints;
mod likelihood;
mod noise;
mod optimiser;
mod own_loss;
mod pseudo_values;
mod reweighting;
mod sample;
mod scatter;
mod specimens;
mod whole;

pub use centring::Centring;
pub use constraints::{Constraints, Shape};
pub use likelihood::{Likelihood, STUDENT_FREEDOM, Variance};
pub use noise::{Noise, quantile};
pub use optimiser::{Convergence, NormalEquations, Objective, minimise};
pub use own_loss::OwnLoss;
pub use sample::{Fitter, Sample};
pub use scatter::Scatter;
pub use specimens::{Specimens, evaluate_specimens};
pub use whole::{Fit, Observed, fit};
