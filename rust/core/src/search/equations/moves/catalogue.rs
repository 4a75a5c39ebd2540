//! For a law of one variable: every family of shapes, from its best point on the grid.
//!
//! Gentle curves all look alike to a score, and only their fits can tell which is the cheapest.

use super::starts::log_weights;
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::kernels::{self, dot};
use crate::search::equations::library::{
    Basis, Dictionary, Library, Piece, Shelf, indexes_of, log_magnitudes,
};
use crate::search::equations::refine::{Bench, Candidate, rebalance};
use crate::work;

const POWERS: [f64; 5] = [1.0, -1.0, -2.0, 0.5, -0.5];

pub fn catalogue(bench: &Bench, library: &Library, column: usize) -> Vec<Candidate> {
    let of_index = |index: Term| from_shelf(bench, &library.shapes(bench.problem, &index), column);
    work::map(indexes_of(bench.problem, column, 1), of_index).into_iter().flatten().collect()
}

fn from_shelf(bench: &Bench, curves: &Shelf, column: usize) -> Vec<Candidate> {
    let quick = &bench.samples.quick;
    let weighted = |values: &[f64], weights: &[f64]| -> Vec<f64> {
        values.iter().zip(weights).map(|(v, w)| v * w).collect()
    };
    let free = |term: Term| term.scaled(Constant::free(1.0));
    let mut found: Vec<Sum> = Vec::new();

    // A curve on a flat or a sloping baseline.
    let weights = &quick.root_weights;
    let baselines = [Term::constant(Constant::ONE), Factor::column(column, 1.0).into()].map(free);
    let columns = [weights.clone(), weighted(quick.table.column(column), weights)];
    for count in 1..=2 {
        let basis = Basis::of(columns[..count].iter().map(Vec::as_slice));
        let scores = scores(&curves.addends, &basis, weights, weighted(&quick.target, weights));
        for piece in best_of_each_family(&scores, |score| -score.along * score.along / score.square) {
            found.push(Sum::new([&baselines[..count], &[free(piece.term.clone())]].concat()));
        }
    }

    // A power law times a power of a curve.
    let weights = &log_weights(quick, 0.5);
    let mut basis = Basis::of([&weights[..]]);
    if bench.problem.is_positive(column) {
        basis.push(weighted(quick.table.log(column), weights));
    }
    let mut logs = quick.target.clone();
    log_magnitudes(&mut logs);
    let scores = scores(&curves.factors, &basis, weights, weighted(&logs, weights));
    for power in POWERS {
        for piece in best_of_each_family(&scores, |score| power * (power * score.square - 2.0 * score.along))
        {
            let is_bracket = piece.term.factors[0].function() == Some(Function::Group);
            if power.abs() == 1.0 || (is_bracket && (power.fract() == 0.0 || !piece.signed)) {
                let mut term = free(Factor::call(Function::Group, piece.term.clone(), power).into());
                rebalance(bench.problem, &mut term, &quick.target, weights, &[column]);
                found.push(term.into());
            }
        }
    }
    found.into_iter().map(|expression| Candidate { expression, literal: false }).collect()
}

/// A piece's products with the response and with itself, outside a basis.
struct Score<'a> {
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
) -> Vec<Score<'a>> {
    basis.remove_from(&mut response);
    let score = |(piece, mut values): (&'a Piece, Vec<f64>)| {
        kernels::update(&mut values, weights, move |value, weight| value * weight * piece.size);
        basis.remove_from(&mut values);
        Score { piece, family: piece.family(), along: dot(&values, &response), square: dot(&values, &values) }
    };
    dictionary.columns().map(score).filter(|score| score.square > 0.0).collect()
}

fn best_of_each_family<'a>(scores: &[Score<'a>], loss: impl Fn(&Score) -> f64) -> Vec<&'a Piece> {
    let mut ranked: Vec<&Score> = scores.iter().collect();
    ranked.sort_by(|a, b| a.family.cmp(&b.family).then(loss(a).total_cmp(&loss(b))));
    ranked.dedup_by_key(|score| score.family);
    ranked.into_iter().map(|score| score.piece).collect()
}
