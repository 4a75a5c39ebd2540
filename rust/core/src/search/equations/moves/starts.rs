//! The equations that a search starts from.

use crate::expression::{Constant, Factor, Sum, Term};
use crate::fit::{Sample, quantile};
use crate::kernels;
use crate::search::equations::refine::{Bench, Candidate, rebalance};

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

/// The power law, the linear law and the best features.
pub fn first_starts(bench: &Bench, features: &[Sum]) -> Vec<Candidate> {
    let (problem, quick) = (bench.problem, &bench.samples.quick);
    let columns: Vec<usize> = (0..problem.width()).collect();
    let intercept = Term::constant(Constant::free(1.0));
    let mut starts = Vec::new();
    for share in [0.5, 0.9] {
        let weights = log_weights(quick, share);
        let mut power_law = intercept.clone();
        rebalance(problem, &mut power_law, &quick.target, &weights, &columns);
        starts.push(Candidate { expression: power_law.into(), literal: share < 0.6 });
    }
    let slopes = columns.iter().map(|&column| Term::new(Constant::free(1.0), [Factor::column(column, 1.0)]));
    let linear = Sum::new(slopes.chain([intercept.clone()]).collect::<Vec<_>>());
    starts.extend(
        (2 * linear.terms.len() < quick.rows()).then_some(Candidate { expression: linear, literal: true }),
    );
    for feature in features.iter().take(LEADING_FEATURES) {
        let mut expression = feature.clone().scaled(Constant::free(1.0));
        expression.terms.push(intercept.clone());
        starts.push(Candidate { expression, literal: true });
    }
    starts
}
