//! The Occam factor of each fitted constant: how far the data narrow the range that it might have had.
//!
//! Every range follows from the data's own scales, so the charge is the same in any units.

use crate::eval::{Program, Role};
use crate::expression::Function;
use crate::fit::{Fitter, quantile};
use crate::kernels;
use crate::linalg::{Cholesky, gram};

/// Ranges are given as the standard deviations of normal priors. A coefficient's logarithm may lie anywhere in
/// about three e-folds, and an exponent anywhere between -1.5 and 1.5, or with falling odds beyond.
const COEFFICIENT_RANGE: f64 = 1.2;
const EXPONENT_RANGE: f64 = 1.2;
const USUAL_EXPONENT: f64 = 3.0;
/// The nats of a constant that the data do not narrow at all. Its form has become a simpler one in disguise.
const UNRESOLVED: f64 = 3.0;
const RESOLVED: f64 = 0.5;
/// This many rows give the typical size of a sum.
const SIZE_ROWS: usize = 64;

/// The part of [`Costs::FREE`](super::Costs::FREE) that stands for the Occam factor.
pub const USUAL_OCCAM: f64 = 4.0;

/// The nats of a coefficient whose logarithm the data fix with this variance.
pub fn occam_of_one(variance: f64) -> f64 {
    nats_of(COEFFICIENT_RANGE * COEFFICIENT_RANGE / variance.max(0.0))
}

/// The nats of all parameters, and whether the data resolve each. `fitter` is linearised in units of the noise.
pub fn occam_nats(program: &Program, fitter: &mut Fitter) -> (f64, bool) {
    let rows = fitter.residual.len();
    let mut nats = 0.0;
    let mut order = Vec::with_capacity(program.parameters.len());
    for (index, &place) in program.parameters.iter().enumerate() {
        let (rank, range) = match place.role {
            Role::Exponent(_) => {
                nats += (program.value(index) / USUAL_EXPONENT).powi(2).ln_1p();
                (3, EXPONENT_RANGE)
            }
            Role::Coefficient(term) => match program.shifted_sum(term) {
                // A step has no slope, and could stand between any two rows.
                Some(sum) if program.sums[sum].function.degree() == Some(0.0) => {
                    nats += (rows as f64).ln();
                    continue;
                }
                Some(sum) if !is_a_scale(program, sum, term, fitter) => {
                    (0, shift_range(program, sum, fitter) / program.unit(place))
                }
                _ => (1 + usize::from(program.terms[term].sum > 0), COEFFICIENT_RANGE),
            },
        };
        for slope in &mut fitter.jacobian[index * rows..][..rows] {
            *slope = kernels::finite_or_zero(*slope * range);
        }
        order.push((rank, index));
    }
    // Each is charged given those before it. With shifts first, a remote origin adds no charge.
    order.sort_unstable();
    let columns: Vec<&[f64]> =
        order.iter().map(|&(_, index)| &fitter.jacobian[index * rows..][..rows]).collect();
    let factor = Cholesky::new(gram(&columns));
    (nats + factor.pivots().map(nats_of).sum::<f64>(), factor.pivots().all(|narrowing| narrowing > RESOLVED))
}

/// The nats of a constant whose prior variance is `narrowing` times its variance in the fit.
fn nats_of(narrowing: f64) -> f64 {
    0.5 * narrowing.ln_1p() + UNRESOLVED / (1.0 + narrowing)
}

/// Whether an intercept or a bracket's shift has the sign of the rest on every row, so that it is a scale, as in
/// `K + x`.
fn is_a_scale(program: &Program, sum: usize, term: usize, fitter: &Fitter) -> bool {
    let (shift, flat) = (program.coefficient(term), &program.sums[sum]);
    let is_plain = flat.function == Function::Group && program.terms[term].factors.is_empty();
    is_plain && kernels::count(fitter.evaluator.sum(sum), |value| value / shift < 1.0) == 0
}

/// A shift may be as large as its sum typically is, or as large as one where the sum is a pure number.
fn shift_range(program: &Program, sum: usize, fitter: &Fitter) -> f64 {
    let values = fitter.evaluator.sum(sum);
    let mut sizes: Vec<f64> = values.iter().step_by(values.len() / SIZE_ROWS + 1).map(|v| v.abs()).collect();
    let function = program.sums[sum].function;
    let has_a_scale = function.degree().is_some() || function == Function::Log;
    quantile(&mut sizes, 0.75).max(if has_a_scale { 0.0 } else { 1.0 })
}
