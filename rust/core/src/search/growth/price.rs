//! What a model may look like, and what its parts cost in nats.

use super::model::{Evaluated, Model, Product, Shape};
use super::problem::Problem;

/// The most that a reader can take in: terms, constants, and within a term its pieces and variables.
pub const MOST_TERMS: usize = 15;
const MOST_CONSTANTS: usize = 60;
pub const MOST_PIECES: usize = 3;
const MOST_MENTIONS: usize = 4;
pub const MOST_SLOPES: usize = 3;
/// A variable with a row this many standard deviations out is never squared or exponentiated.
const HEAVY_TAIL: f64 = 5.0;

/// The prices are those that predict best, and so lower than a description length. Plain linear terms are
/// cheapest, because a noisy table wants little else.
const MENTION_PER_NAT: f64 = 0.25;
const INNER_CONSTANT: f64 = 1.0;
const FURTHER_PIECE: f64 = 2.5;
const CURVE: f64 = 1.0;

/// New rows are expected this much farther from the centre than any seen, in any combination.
const MARGIN: f64 = 0.25;
/// An exponential answers for more, since one stray row there would outweigh all the others.
const EXP_MARGIN: f64 = 1.0;
/// There a term may grow to this multiple of its largest value on the data free of charge.
const TAME_GROWTH: f64 = 2.0;
/// Beyond that it pays these nats for each standard deviation of the target.
const OVERSHOOT: f64 = 2.0;

impl Problem {
    pub fn cost(&self, model: &Model) -> f64 {
        let mention = MENTION_PER_NAT * (self.width as f64).ln();
        let of_term = |term: &Product| {
            let curves = term.pieces.iter().filter(|piece| !piece.shape.is_straight()).count();
            mention * term.mentions() as f64
                + INNER_CONSTANT * (term.size() - 1) as f64
                + FURTHER_PIECE * (term.pieces.len() - 1) as f64
                + CURVE * curves as f64
        };
        model.terms[1..].iter().map(of_term).sum()
    }

    /// The nats that a term pays for overshooting a little beyond the data.
    pub fn wildness(&self, term: &Product, evaluated: &Evaluated) -> f64 {
        let bounds = term.pieces.iter().map(|piece| {
            let margin = if piece.shape == Shape::Exp { EXP_MARGIN } else { MARGIN };
            let (mut low, mut high) = (piece.offset, piece.offset);
            for &(variable, slope) in &piece.slopes {
                let variable = &self.variables[variable];
                let slope = if variable.binary { slope } else { slope * (1.0 + margin) };
                let (a, b) = (slope * variable.range.0, slope * variable.range.1);
                (low, high) = (low + a.min(b), high + a.max(b));
            }
            piece.shape.bound(low, high)
        });
        let seen = evaluated.values.iter().fold(0.0_f64, |seen, value| seen.max(value.abs()));
        OVERSHOOT * term.coefficient.abs() * (bounds.product::<f64>() - TAME_GROWTH * seen).max(0.0)
    }

    /// Whether the model is readable, grows no faster than a square, and keeps to the user's limits.
    pub fn allows(&self, model: &Model) -> bool {
        let within_limits = || {
            let equation = self.spell(model);
            self.limits.allows(&equation) && self.limits.unit_breaches(&equation, true).is_some()
        };
        model.terms.len() <= MOST_TERMS + 1
            && model.size() <= MOST_CONSTANTS
            && model.terms.iter().all(|term| self.is_readable(term))
            && ((self.limits.is_unlimited() && !self.limits.has_units()) || within_limits())
    }

    fn is_readable(&self, term: &Product) -> bool {
        let growing = || {
            let unbounded = term.pieces.iter().filter(|piece| !piece.shape.is_bounded());
            unbounded.filter(|piece| piece.shape == Shape::Exp || !self.variables[piece.variable()].binary)
        };
        let is_steep = growing().count() > 1 || growing().any(|piece| piece.shape == Shape::Exp);
        let mut variables = growing().flat_map(|piece| &piece.slopes).map(|slope| &self.variables[slope.0]);
        term.pieces.len() <= MOST_PIECES
            && term.mentions() <= MOST_MENTIONS
            && term.pieces.iter().all(|piece| piece.slopes.len() <= MOST_SLOPES)
            && growing().count() <= 2
            && !(is_steep && variables.any(|variable| variable.reach() > HEAVY_TAIL))
    }
}
