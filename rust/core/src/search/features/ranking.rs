//! The final choice among everything that the rounds kept.

use super::beam::Beam;
use super::column::overlap;
use super::generator::{Generator, Tally};
use super::pool::{Feature, Origin, Pool};
use super::targets::{CONSTANT_PRICE, Path, best_correlation, gain};
use crate::Result;
use crate::limits::Limits;
use crate::work::Stop;

fn is_near_copy(a: &Feature, b: &Feature, threshold: f64) -> bool {
    overlap(&a.standard, &b.standard) > threshold as f32
}

/// The first `most` of `ranked` that are not near copies of a better one, and how many were.
///
/// A feature gives way to a near copy with fewer constants, unless the data reject that copy.
pub fn distinct(
    pool: &Pool,
    ranked: &[usize],
    targets: &[Vec<f64>],
    most: usize,
    threshold: f64,
    stop: &Stop,
) -> Result<(Vec<usize>, usize)> {
    let (mut kept, mut dropped) = (Vec::<usize>::new(), 0);
    let fit = |place: usize| gain(best_correlation(&pool[place].values, targets).unwrap_or(0.0), pool.rows);
    for &place in ranked {
        stop.check()?;
        let is_full = kept.len() == most;
        let is_plainer = |other: usize| pool[place].size.constants < pool[other].size.constants;
        let is_copy = |other: usize| is_near_copy(&pool[place], &pool[other], threshold);
        let rival = kept.iter().position(|&other| (!is_full || is_plainer(other)) && is_copy(other));
        match rival {
            None if !is_full => kept.push(place),
            None => {}
            Some(index) => {
                dropped += 1;
                let rival = kept[index];
                let alone = || kept.iter().all(|&other| other == rival || !is_copy(other));
                if is_plainer(rival) && fit(rival) - fit(place) <= CONSTANT_PRICE && alone() {
                    kept[index] = place;
                }
            }
        }
    }
    Ok((kept, dropped))
}

/// The first terms of a forward path through `choices`, which see a weak term beside a dominant one.
///
/// A round keeps one of `log(x)`, `sqrt(x)` and `1/x`, so the path is offered the siblings of its terms.
pub fn residual_terms(
    pool: &mut Pool,
    limits: &Limits,
    choices: &[usize],
    target: &[f64],
    most: usize,
) -> Vec<usize> {
    let first = Path::forward(pool, choices, target, most, 0.0).places;
    let operands = first.iter().filter_map(|&place| match pool[place].origin {
        Origin::Input(_) => Some(place),
        Origin::Built(recipe) => (!recipe.is_pair()).then_some(recipe.left as usize),
    });
    let operands: Vec<_> = operands.collect();
    let siblings = Generator { pool, limits }.unary(&operands, &mut Tally::default());
    if siblings.is_empty() {
        return first;
    }
    let (mut known, mut choices) = (Beam::new(pool, choices, target, 1.0), choices.to_vec());
    for recipe in siblings {
        choices.extend(pool.build(recipe).and_then(|feature| known.adopt(pool, feature)));
    }
    Path::forward(pool, &choices, target, most, 0.0).places
}

/// `kept` with the `terms` of a path, each in the place of its near copies.
pub fn with_terms(pool: &Pool, mut kept: Vec<usize>, terms: &[usize], threshold: f64) -> Vec<usize> {
    let mut added = Vec::<usize>::new();
    for &term in terms {
        let is_copy = |&other: &usize| other == term || is_near_copy(&pool[term], &pool[other], threshold);
        if !added.iter().any(is_copy) {
            kept.retain(|other| !is_copy(other));
            added.push(term);
        }
    }
    [kept, added].concat()
}
