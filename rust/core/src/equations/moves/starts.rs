//! The equations that a search starts from.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::equations::judge::patience;
use crate::equations::refine::{Bench, Candidate, rebalance};
use crate::eval::{Program, Role};
use crate::expr::{Constant, Factor, Sum, Term};
use crate::fit::{Fitter, Sample, quantile};
use crate::kernels;

/// The feature beam's leading survivors are each tried as the whole law.
const LEADING_FEATURES: usize = 3;
/// Random restarts of a guess, whose constants come without values.
const RESTARTS: usize = 160;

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

/// The guess with its constants fitted from the best of many starts, which span the scales of the data.
pub fn guess_starts(bench: &Bench, guess: &Sum, seed: u64) -> Option<Sum> {
    let (problem, quick) = (bench.problem, &bench.samples.quick);
    let mut random = Pcg64Mcg::seed_from_u64(seed);
    let columns = guess.columns();
    let mut scales = vec![1.0, kernels::largest_magnitude(&quick.target)];
    for &column in &columns {
        let mut values = quick.table.column(column).to_vec();
        scales.extend([
            problem.profiles[column].typical,
            quantile(&mut values, 0.8) - quantile(&mut values, 0.2),
        ]);
    }
    let mut fitter = Fitter::default();
    let attempts = (0..=RESTARTS).map(|attempt| {
        let (mut expression, mut program) = (guess.clone(), Program::new(guess));
        for parameter in program.parameters.clone().into_iter().filter(|_| attempt > 0) {
            let is_exponent = matches!(parameter.role, Role::Exponent(_));
            let scale = scales[random.random_range(0..scales.len())].powi(random.random_range(-1..=1));
            let sign = if random.random_bool(0.25) { -1.0 } else { 1.0 };
            let size = random.random_range(-1.5..1.5f64).exp();
            // A constant may also be a place among the data, such as a threshold or the middle of a peak.
            let place = columns
                .choose(&mut random)
                .and_then(|&column| quick.table.column(column).choose(&mut random));
            program.constants[parameter.constant] = sign
                * match place {
                    _ if is_exponent => size.min(3.0),
                    Some(&place) if random.random_bool(0.25) => place,
                    _ => size * scale,
                };
        }
        program.write_to(&mut expression);
        (fitter.fit(&mut expression, quick, patience(quick, 15)), expression)
    });
    attempts
        .filter(|attempt| attempt.0.is_finite())
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|attempt| attempt.1)
}
