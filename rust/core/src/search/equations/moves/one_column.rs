//! For a law of one variable: every family of curves, from its best point on the grid.
//!
//! Gentle curves all look alike to a score, and only their fits can tell which is the cheapest.

use super::starts::log_weights;
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::kernels::{self, dot};
use crate::search::equations::library::{
    Basis, Dictionaries, Dictionary, Piece, curves_of, indexes_of, log_magnitudes,
};
use crate::search::equations::refine::{Candidate, Context, rebalance};
use crate::work;

/// The powers of a curve that laws mostly have. Loosening reaches the others from these.
const POWERS: [f64; 6] = [1.0, -1.0, 2.0, -2.0, 0.5, -0.5];

pub fn curve_starts(context: &Context) -> Vec<Candidate> {
    let (problem, column) = (context.problem, context.parent.columns().first().copied().unwrap_or(0));
    let of_index = |index: Term| from_curves(context, &curves_of(problem, &[index], vec![]), column);
    work::map(indexes_of(problem, column, 1), of_index).into_iter().flatten().collect()
}

fn from_curves(context: &Context, curves: &Dictionaries, column: usize) -> Vec<Candidate> {
    let quick = &context.samples.quick;
    let weighted = |values: &[f64], weights: &[f64]| -> Vec<f64> {
        values.iter().zip(weights).map(|(v, w)| v * w).collect()
    };
    let free = |term: Term| term.scaled(Constant::free(1.0));
    let mut found = Vec::new();

    // A curve on a flat or a sloping baseline.
    let weights = &quick.root_weights;
    let baselines = [Term::constant(Constant::ONE), Factor::column(column, 1.0).into()].map(free);
    let columns = [weights.clone(), weighted(quick.table.column(column), weights)];
    for count in 1..=2 {
        let basis = Basis::of(columns[..count].iter().map(Vec::as_slice));
        let scores = scores(&curves.addends, &basis, weights, weighted(&quick.target, weights));
        for piece in best_of_each_family(&scores, |score| -score.along * score.along / score.square) {
            found.push((piece, Sum::new([&baselines[..count], &[free(piece.term.clone())]].concat())));
        }
    }

    // A power of a curve, alone or times a power law.
    let weights = &log_weights(quick, 0.5);
    let columns = [weights.clone(), weighted(quick.table.log(column), weights)];
    let mut logs = quick.target.clone();
    log_magnitudes(&mut logs);
    for count in 1..=1 + usize::from(context.problem.is_positive(column)) {
        let basis = Basis::of(columns[..count].iter().map(Vec::as_slice));
        let scores = scores(&curves.factors, &basis, weights, weighted(&logs, weights));
        for power in POWERS {
            let loss = |score: &Projection| power * (power * score.square - 2.0 * score.along);
            for piece in best_of_each_family(&scores, loss) {
                let is_bracket = piece.term.factors[0].function() == Some(Function::Group);
                if power.fract() == 0.0 || (is_bracket && !piece.signed) {
                    let mut term = free(Factor::call(Function::Group, piece.term.clone(), power).into());
                    rebalance(context.problem, &mut term, &quick.target, weights, &[column][..count - 1]);
                    found.push((piece, term.into()));
                }
            }
        }
    }
    found
        .into_iter()
        .map(|(piece, sum)| Candidate { sources: vec![piece.name], ..Candidate::new(sum) })
        .collect()
}

/// A piece's products with the response and with itself, outside a basis.
struct Projection<'a> {
    piece: &'a Piece,
    family: u64,
    along: f64,
    square: f64,
}

fn scores<'a>(
    dictionary: &'a Dictionary,
    basis: &Basis,
    weights: &[f64],
    mut response: Vec<f64>,
) -> Vec<Projection<'a>> {
    basis.remove_from(&mut response);
    let score = |(piece, mut values): (&'a Piece, Vec<f64>)| {
        kernels::update(&mut values, weights, move |value, weight| value * weight * piece.size);
        basis.remove_from(&mut values);
        let (along, square) = (dot(&values, &response), dot(&values, &values));
        Projection { piece, family: piece.family(), along, square }
    };
    dictionary.columns().map(score).filter(|score| score.square > 0.0).collect()
}

fn best_of_each_family<'a>(scores: &[Projection<'a>], loss: impl Fn(&Projection) -> f64) -> Vec<&'a Piece> {
    let mut ranked: Vec<&Projection> = scores.iter().collect();
    ranked.sort_by(|a, b| a.family.cmp(&b.family).then(loss(a).total_cmp(&loss(b))));
    ranked.dedup_by_key(|score| score.family);
    ranked.into_iter().map(|score| score.piece).collect()
}
