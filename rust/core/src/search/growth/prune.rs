//! The edits that make an equation smaller, ranked by their Wald cost.

use std::ops::Range;

use super::design::Design;
use super::edit::{Edit, moved};
use super::factor::{Indexed, Transform, mentions, size};
use super::fit::Estimate;
use crate::expression::{Factor, Sum, Term};
use crate::kernels::{self, dot};
use crate::linalg::Cholesky;

/// When a curve is made straight, the other terms make up for about this share of the loss.
const MADE_UP: f64 = 0.3;

/// Moves the first of the `held` constants by `step` and keeps the rest of them still, while the others follow.
/// Returns the nats that this is expected to lose, and the step of every constant.
fn follow(covariance: &[f64], held: Range<usize>, step: f64) -> (f64, Vec<f64>) {
    let rows = || covariance.chunks(covariance.len().isqrt()).map(|row| &row[held.clone()]);
    let mut force = vec![0.0; held.len()];
    force[0] = step;
    Cholesky::new(rows().skip(held.start).take(held.len()).flatten().copied().collect()).solve(&mut force);
    (force[0] * step / 2.0, rows().map(|row| dot(row, &force)).collect())
}

impl Design {
    /// Edits that shrink the equation, each with the nats that it is expected to gain, the most promising first.
    pub fn reductions(&self, estimate: &Estimate) -> Vec<(f64, Edit)> {
        let Estimate { equation, program, normal, .. } = estimate;
        let normal = normal.clone().rescaled(|j| program.unit(program.parameters[j]).recip());
        let covariance = Cholesky::new(normal.curvature).inverse();
        // Leaving a row out charges about one nat for each constant.
        let price = |term: &Term| if term.is_constant() { 0.0 } else { self.cost(term) + size(term) as f64 };
        let (mut found, mut first) = (Vec::new(), 1);
        for (position, term) in equation.terms.iter().enumerate().skip(1) {
            let simpler = self.simpler(term, position, first, &covariance);
            let edits = simpler.into_iter().chain(self.straightened(estimate, position));
            found.extend(edits.map(|(loss, edit)| (price(term) - price(&edit.term) - loss, edit)));
            first += size(term);
        }
        found.retain(|(gain, edit)| gain.is_finite() && self.allows(&edit.term));
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found
    }

    /// The nats lost by dropping a term, whose constants start at `first`, or one offset, slope or factor of it.
    fn simpler(&self, term: &Term, position: usize, first: usize, covariance: &[f64]) -> Vec<(f64, Edit)> {
        let coefficient = term.coefficient.value;
        let alone = |at: usize, step: f64| follow(covariance, at..at + 1, step);
        let (loss, steps) = follow(covariance, first..first + size(term), -coefficient);
        let mut found = vec![(loss, Edit::new(position, 0.0, []).moving(steps))];
        let mut at = first + 1;
        for (place, factor) in term.factors.iter().enumerate() {
            let (transform, count) = (factor.transform(), factor.slopes().len());
            let replaced = |(loss, steps): (f64, Vec<f64>), by: &dyn Fn(&Factor) -> Factor| {
                let mut term = moved(term.clone().into(), &steps[first..]).into_term();
                term.factors[place] = by(&term.factors[place]);
                (loss, Edit::new(position, term.coefficient.value, term.factors).moving(steps))
            };
            let averaged = |loss: f64| {
                let others = [&term.factors[..place], &term.factors[place + 1..]].concat();
                (loss, Edit::new(position, coefficient * self.mean(factor), others))
            };
            if transform == Transform::Shifted {
                // With the offset free, the coefficient alone measures the variable's part in the term.
                found.push(averaged(alone(first, -coefficient).0));
                // The zero of a logarithm depends on the column's unit, so it is no simpler than another.
                if self.variables[factor.variable()].log_shift.is_none() {
                    let plain = self.unshifted(factor.variable());
                    found.push(replaced(alone(at, plain.offset() - factor.offset()), &|_| plain.clone()));
                }
            }
            at += factor.parts().1.free_count();
            for (j, (variable, slope)) in factor.slopes().enumerate().filter(|_| transform.has_slopes()) {
                let zeroed = alone(at - count + j, -slope);
                if count > 1 {
                    let narrower = |old: &Factor| old.with_slopes(old.slopes().filter(|s| s.0 != variable));
                    found.push(replaced(zeroed, &narrower));
                } else if term.factors.len() > 1 {
                    found.push(averaged(zeroed.0));
                }
            }
        }
        found
    }

    /// The equation without one column of a term. A term that cannot do without it goes too.
    pub fn without(&self, equation: &Sum, position: usize, column: Option<usize>) -> Sum {
        let (mut coefficient, mut factors) = (equation.terms[position].coefficient.value, Vec::new());
        let stays =
            |slope: &(usize, f64)| column.is_some_and(|column| self.variables[slope.0].column != column);
        for factor in &equation.terms[position].factors {
            if factor.slopes().any(|slope| stays(&slope)) {
                factors.push(factor.with_slopes(factor.slopes().filter(stays)));
            } else {
                coefficient *= self.mean(factor);
            }
        }
        let edit = Edit::new(position, coefficient, factors);
        if self.allows(&edit.term) {
            edit.applied_to(equation)
        } else {
            self.without(equation, position, None)
        }
    }

    fn mean(&self, factor: &Factor) -> f64 {
        kernels::sum(&self.values(factor.clone())) / self.rows() as f64
    }

    /// The nats lost by replacing a curve of one variable with its regression line.
    fn straightened(&self, estimate: &Estimate, position: usize) -> Option<(f64, Edit)> {
        let (term, values) =
            (&estimate.equation.terms[position], estimate.fitter.evaluator.product(position));
        let curve =
            term.factors.first().filter(|only| mentions(term) == 1 && !only.transform().is_straight())?;
        let (coefficient, z) = (term.coefficient.value, self.sample.table.column(curve.variable()));
        let [mean, slope] = [kernels::sum(values), dot(values, z)].map(|sum| sum / self.rows() as f64);
        let mut lost = vec![0.0; self.rows()];
        kernels::zip(&mut lost, values, z, |value, z| coefficient * (value - mean - slope * z));
        kernels::multiply(&mut lost, &estimate.fitter.seed);
        let line = Edit::new(position, coefficient * slope, [self.straight(curve.variable())]);
        Some(((1.0 - MADE_UP) * dot(&lost, &lost) / 2.0, line.moving(vec![coefficient * mean])))
    }
}
