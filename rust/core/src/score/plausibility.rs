//! What counts against an equation on one table: leaning on its accidents, or making no sense beyond its rows.

use std::f64::consts::TAU;

use super::{Scorer, depends_on_units};
use crate::eval::Program;
use crate::expression::{Base, Function, Sum};
use crate::fit::{Fitter, quantile};
use crate::kernels::{self, dot};
use crate::limits::Dimension;

/// The prior odds against a table whose units are those in which its law has exact scales.
const NATURAL_UNITS: f64 = 3.0;
/// Nats for a function of two-valued columns, which a plain product says as well.
const IDLE_FUNCTION: f64 = 4.0;
/// A column is remote from its zero, as years are, if it varies by less than this share of its size. A power of
/// it is an exponential in disguise, and costs so many nats for each degree beyond a square.
const REMOTE: f64 = 0.04;
const REMOTE_POWER: f64 = 1.5;
/// Nats for a pole between the rows, which can reach any one of them.
const POLE: f64 = 6.0;
/// Nats for predicting a negative size, or a share above the whole.
const OUT_OF_BOUNDS: f64 = 12.0;
/// A target that comes this near to 1 or to 100, and never passes it, is a share.
const NEARLY_WHOLE: f64 = 0.9;
/// An exponential's argument is never this large on every row, unless it is there to undo a coefficient.
const LARGEST_EXPONENTIAL: f64 = 120.0;
/// A wave needs this many distinct angles per turn. With fewer it can pass through any values.
const ANGLES_PER_TURN: f64 = 1.5;
const FEW_ANGLES_PER_TURN: f64 = 5.0;
/// Up to this many distinct angles are few, and this many rows show how far a wave turns.
const FEW_ANGLES: usize = 60;
const WAVE_ROWS: usize = 512;
/// Less than most of a turn is just a bend, unless the signal is this many standard errors: enough to pin an
/// exact frequency, or to tell a fitted one from other bends. The shorter the bend, the
/// more that takes. Each e-fold short of that costs `UNPINNED` nats.
const MOST_OF_A_TURN: f64 = 0.8;
const PINS_EXACT: f64 = 300.0;
const PINS_FITTED: f64 = 3000.0;
const UNPINNED: f64 = 3.0;

/// Zero below a target that is never negative, and the whole above a share.
pub fn bounds(target: &[f64]) -> (f64, f64) {
    if target.iter().any(|&y| y < 0.0) {
        return (f64::NEG_INFINITY, f64::INFINITY);
    }
    let greatest = kernels::largest_magnitude(target);
    let whole = [1.0, 100.0].into_iter().find(|&whole| (NEARLY_WHOLE * whole..=whole).contains(&greatest));
    (0.0, whole.unwrap_or(f64::INFINITY))
}

pub fn is_remote(values: &[f64]) -> bool {
    let size = kernels::largest_magnitude(values);
    values.iter().all(|value| (value - values[0]).abs() < REMOTE * size)
}

impl Scorer {
    /// The extra nats that `expression` costs, or `None` if nobody should be shown it.
    ///
    /// The `fitter` holds its values, with weights in units of the noise.
    pub(super) fn penalty(&self, expression: &Sum, program: &Program, fitter: &Fitter) -> Option<f64> {
        let mut penalty = NATURAL_UNITS * f64::from(depends_on_units(expression, &self.dimensions));
        for term in &expression.terms {
            term.each_factor(&mut |factor| {
                if matches!(factor.base, Base::Column(column) if self.remote[column]) {
                    penalty += REMOTE_POWER * (factor.exponent.value.abs() - 2.0).max(0.0);
                }
            });
        }
        for (index, (flat, argument)) in program.sums.iter().zip(expression.sums()).enumerate() {
            let values = fitter.evaluator.sum(index);
            match flat.function {
                Function::Group => {
                    let divides = flat.factor.is_some_and(|factor| program.exponent(factor) < 0.0);
                    let positive = kernels::count(values, |value| value > 0.0);
                    penalty += POLE * f64::from(divides && 0 < positive && positive < values.len());
                    continue;
                }
                Function::Exp if kernels::count(values, |value| value.abs() < LARGEST_EXPONENTIAL) == 0 => {
                    return None;
                }
                Function::Sin | Function::Cos => {
                    let shortfall = MOST_OF_A_TURN / turns(values)?;
                    if shortfall > 1.0 && !self.is_an_angle(argument) {
                        let is_fitted = argument.free_count() > 0;
                        let needed = if is_fitted { PINS_FITTED * shortfall.powi(2) } else { PINS_EXACT };
                        penalty += UNPINNED * (needed / signal(fitter)).ln().max(0.0);
                    }
                }
                _ => {}
            }
            let columns = argument.columns();
            if !columns.is_empty() && columns.into_iter().all(|column| self.binary[column]) {
                penalty += IDLE_FUNCTION;
            }
        }
        if !self.sample.likelihood.is_logistic() {
            let (values, (low, high)) = (fitter.evaluator.sum(0), self.bounds);
            let rounding = 1e-9 * kernels::largest_magnitude(values);
            let outside = kernels::count(values, |value| value < low - rounding || value > high + rounding);
            penalty += OUT_OF_BOUNDS * f64::from(outside > 0);
        }
        Some(penalty)
    }

    /// Whether the user declared every column of `argument` a pure number, as angles are.
    fn is_an_angle(&self, argument: &Sum) -> bool {
        let is_pure = |dimension: Dimension| dimension.is_known() && dimension.agrees_with(Dimension::NONE);
        argument.free_count() == 0
            && argument.columns().into_iter().all(|column| is_pure(self.dimensions[column]))
    }
}

/// How far the fitted values vary, in standard errors.
fn signal(fitter: &Fitter) -> f64 {
    let (values, weights) = (fitter.evaluator.sum(0), &fitter.seed);
    let mean =
        kernels::total(values, weights, |value, weight| value * weight * weight) / dot(weights, weights);
    kernels::total(values, weights, |value, weight| ((value - mean) * weight).powi(2)).sqrt()
}

/// How many turns a wave makes, or `None` if it has too few distinct angles in each.
fn turns(angles: &[f64]) -> Option<f64> {
    let mut some: Vec<f64> = angles.iter().step_by(angles.len() / WAVE_ROWS + 1).copied().collect();
    let turns = (quantile(&mut some, 1.0) - quantile(&mut some, 0.0)) / TAU;
    let mut distinct = if ANGLES_PER_TURN * turns < FEW_ANGLES as f64 { some } else { angles.to_vec() };
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup();
    let needed = if distinct.len() <= FEW_ANGLES { FEW_ANGLES_PER_TURN } else { ANGLES_PER_TURN };
    (needed * turns < distinct.len() as f64).then_some(turns)
}
