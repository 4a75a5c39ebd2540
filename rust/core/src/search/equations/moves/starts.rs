//! The equations that a search starts from.

use crate::expression::{Constant, Factor, Sum, Term};
use crate::fit::{Sample, quantile};
use crate::kernels;
use crate::search::equations::refine::{Candidate, Context, rebalance};

/// The feature beam's leading survivors are each tried as the whole law.
const LEADING_FEATURES: usize = 3;

/// Weights for a regression in log space, where a row near zero is mostly noise. They level off above the
/// given `share` of the rows, so that large rows do not outweigh the rest.
pub fn log_weights(sample: &Sample, share: f64) -> Vec<f64> {
    let knee = quantile(&mut sample.target.iter().map(|y| y.abs()).collect::<Vec<_>>(), share);
    let weight = |(y, given): (&f64, &f64)| {
        if *given > 0.0 { kernels::finite_or_zero(y.abs() / y.hypot(knee)) } else { 0.0 }
    };
    sample.target.iter().zip(&sample.root_weights).map(weight).collect()
}

/// The power law and the linear law.
pub fn plain_laws(context: &Context) -> Vec<Candidate> {
    let (problem, quick) = (context.problem, &context.samples.quick);
    let columns: Vec<usize> = (0..problem.width()).collect();
    let intercept = Term::constant(Constant::free(1.0));
    let mut starts = Vec::new();
    for share in [0.5, 0.9] {
        let weights = log_weights(quick, share);
        let mut power_law = intercept.clone();
        rebalance(problem, &mut power_law, &quick.target, &weights, &columns);
        starts.push(Candidate { forced: share < 0.6, ..Candidate::new(power_law) });
    }
    let slopes = columns.iter().map(|&column| Term::new(Constant::free(1.0), [Factor::column(column, 1.0)]));
    let linear = Sum::new(slopes.chain([intercept]).collect::<Vec<_>>());
    starts.extend((2 * linear.terms.len() < quick.rows()).then(|| Candidate::forced(linear)));
    starts
}

/// The best features, each with an intercept.
pub fn feature_starts(features: &[Sum]) -> Vec<Candidate> {
    let start = |feature: &Sum| Candidate::forced(Sum::one_plus(feature.clone()).scaled(Constant::free(1.0)));
    features.iter().take(LEADING_FEATURES).map(start).collect()
}
