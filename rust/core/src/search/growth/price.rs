//! What an equation may look like, and what its parts cost in nats.

use super::design::Design;
use super::edit::Edit;
use super::factor::{Indexed, Transform, mentions, size};
use crate::eval::Evaluator;
use crate::expression::{Factor, Sum, Term};
use crate::fit::Likelihood;
use crate::kernels::largest_magnitude;

/// The most that a reader can take in: terms, constants, and within a term its factors and variables.
pub const MOST_TERMS: usize = 15;
const MOST_CONSTANTS: usize = 60;
pub const MOST_FACTORS: usize = 3;
const MOST_MENTIONS: usize = 4;
pub const MOST_SLOPES: usize = 3;
/// A variable with a row this many standard deviations out is never squared or exponentiated.
const HEAVY_TAIL: f64 = 5.0;

/// The prices are those that predict best, and so lower than a description length. Plain linear terms are
/// cheapest, because a noisy table wants little else.
const MENTION_PER_NAT: f64 = 0.25;
const INNER_CONSTANT: f64 = 1.0;
const FURTHER_FACTOR: f64 = 2.5;
const CURVE: f64 = 1.0;

/// New rows are expected this much farther from the centre than any seen, in any combination.
const MARGIN: f64 = 0.25;
/// An exponential answers for more, since one stray row there would outweigh all the others.
const EXP_MARGIN: f64 = 1.0;
/// There a term may grow to this multiple of its largest value on the data free of charge.
const TAME_GROWTH: f64 = 2.0;
/// Beyond that it pays these nats for each standard deviation of the target.
const OVERSHOOT: f64 = 2.0;

impl Design {
    /// The nats of the terms, given their values on the rows.
    pub fn price(&self, equation: &Sum, evaluator: &Evaluator) -> f64 {
        let of_term = |(position, term)| match self.sample.likelihood {
            // A probability is bounded however large the log-odds grow.
            Likelihood::Logistic => self.cost(term),
            _ => self.cost(term) + self.overshoot(term, evaluator.product(position)),
        };
        equation.terms.iter().enumerate().skip(1).map(of_term).sum()
    }

    /// The nats of a term's form.
    pub fn cost(&self, term: &Term) -> f64 {
        let curves = term.factors.iter().filter(|factor| !factor.transform().is_straight()).count();
        MENTION_PER_NAT * (self.width as f64).ln() * mentions(term) as f64
            + INNER_CONSTANT * (size(term) - 1) as f64
            + FURTHER_FACTOR * (term.factors.len() - 1) as f64
            + CURVE * curves as f64
    }

    /// The nats that a term pays for growing beyond its `values` a little outside the data.
    ///
    /// [`Probes`](crate::score::Probes) move one column at a time and cap their penalty, to spare laws with poles.
    /// Products and indices run wild where several columns are extreme at once, which only a bound can see.
    fn overshoot(&self, term: &Term, values: &[f64]) -> f64 {
        let bounds = term.factors.iter().map(|factor| {
            let margin = if factor.transform() == Transform::Exp { EXP_MARGIN } else { MARGIN };
            let (mut low, mut high) = (factor.offset(), factor.offset());
            for (variable, slope) in factor.slopes() {
                let variable = &self.variables[variable];
                let slope = if variable.binary { slope } else { slope * (1.0 + margin) };
                let (a, b) = (slope * variable.range.0, slope * variable.range.1);
                (low, high) = (low + a.min(b), high + a.max(b));
            }
            match factor.transform() {
                Transform::Plain | Transform::Shifted | Transform::Kink => high.max(-low),
                Transform::Sigmoid => 1.0 + high.tanh(),
                Transform::Gaussian => (-(0.0_f64.min(high).max(low)).powi(2)).exp(),
                Transform::Exp => high.exp(),
            }
        });
        let excess = bounds.product::<f64>() - TAME_GROWTH * largest_magnitude(values);
        OVERSHOOT * term.coefficient.value.abs() * excess.max(0.0)
    }

    /// Whether the equation has room for an edit, whose term is allowed.
    pub fn admits(&self, equation: &Sum, edit: &Edit) -> bool {
        let freed = equation.terms.get(edit.position).map_or(0, size);
        edit.position <= MOST_TERMS
            && equation.terms.len() <= MOST_TERMS + 1
            && self.allows(&edit.term)
            && equation.free_count() + size(&edit.term) <= MOST_CONSTANTS + freed
    }

    /// Whether the term is readable, grows no faster than a square, and keeps to the user's limits.
    pub fn allows(&self, term: &Term) -> bool {
        let is_exp = |factor: &Factor| factor.transform() == Transform::Exp;
        let growing = || {
            let unbounded = term.factors.iter().filter(|factor| !factor.transform().is_bounded());
            unbounded.filter(|factor| is_exp(factor) || !self.variables[factor.variable()].binary)
        };
        let is_steep = growing().count() > 1 || growing().any(is_exp);
        let mut variables = growing().flat_map(Factor::slopes).map(|slope| &self.variables[slope.0]);
        let within_limits = || {
            let spelled = Sum::from(self.spell_term(term).0);
            self.limits.allows(&spelled) && self.limits.unit_breaches(&spelled, true).is_some()
        };
        term.factors.len() <= MOST_FACTORS
            && mentions(term) <= MOST_MENTIONS
            && term.factors.iter().all(|factor| factor.slopes().len() <= MOST_SLOPES)
            && growing().count() <= 2
            && !(is_steep && variables.any(|variable| variable.reach() > HEAVY_TAIL))
            && ((self.limits.is_unlimited() && !self.limits.has_units()) || within_limits())
    }
}
