//! The moves that make a model smaller, ranked by their Wald cost.

use std::ops::Range;

use super::fit::Fitted;
use super::model::{Model, Piece, Product, Shape};
use super::problem::Problem;
use crate::kernels::{self, dot};
use crate::linalg::Cholesky;

/// When a curve is made straight, the other terms make up for about this share of the loss.
const MADE_UP: f64 = 0.3;

/// A model and the nats that it is expected to lose on the way there.
type Moved = (f64, Model);

/// The quadratic approximation of the loss around a fit.
struct Neighbourhood<'a> {
    model: &'a Model,
    size: usize,
    covariance: Vec<f64>,
}

impl<'a> Neighbourhood<'a> {
    fn new(fitted: &'a Fitted) -> Self {
        let (model, size) = (&fitted.point.model, fitted.point.model.size());
        let mut covariance = vec![0.0; size * size];
        for direction in fitted.spread.chunks(size) {
            for (column, &weight) in covariance.chunks_mut(size).zip(direction) {
                kernels::add_scaled(column, weight, direction);
            }
        }
        Self { model, size, covariance }
    }

    /// Moves the first of the `held` constants by `step` and keeps the rest of them still. The others follow.
    fn follow(&self, held: Range<usize>, step: f64) -> Moved {
        let row = |index: usize| &self.covariance[index * self.size..][held.clone()];
        let mut force = vec![0.0; held.len()];
        force[0] = step;
        Cholesky::new(held.clone().flat_map(row).copied().collect()).solve(&mut force);
        (force[0] * step / 2.0, self.model.moved((0..self.size).map(|index| dot(row(index), &force))))
    }
}

impl Problem {
    /// Smaller models, each with the nats that it is expected to gain, the most promising first.
    pub fn reductions(&self, fitted: &Fitted) -> Vec<(f64, Model)> {
        let (model, around) = (&fitted.point.model, Neighbourhood::new(fitted));
        // Leaving a row out charges about one nat for each constant.
        let price = |model: &Model| self.cost(model) + model.size() as f64;
        let mut found = Vec::new();
        let mut first = 1;
        for (index, term) in model.terms.iter().enumerate().skip(1) {
            let mut without = around.follow(first..first + term.size(), -term.coefficient);
            without.1.terms[index].pieces.clear();
            let simpler = self.simpler_terms(&around, index, first);
            for (loss, mut smaller) in
                simpler.into_iter().chain([without]).chain(self.straightened(fitted, index))
            {
                settle(&mut smaller, index);
                found.push((price(model) - price(&smaller) - loss, smaller));
            }
            first += term.size();
        }
        found.retain(|(gain, smaller)| gain.is_finite() && self.allows(smaller));
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found
    }

    /// A term, whose constants start at `first`, less one offset, slope or piece.
    fn simpler_terms(&self, around: &Neighbourhood, index: usize, first: usize) -> Vec<Moved> {
        let term = &around.model.terms[index];
        let alone = |at: usize, step: f64| around.follow(at..at + 1, step);
        let edited = |(loss, mut model): Moved, edit: &dyn Fn(&mut Product)| {
            edit(&mut model.terms[index]);
            (loss, model)
        };
        let mut found = Vec::new();
        let mut at = first + 1;
        for (place, piece) in term.pieces.iter().enumerate() {
            let averaged = |loss: f64| {
                edited((loss, around.model.clone()), &|term| {
                    term.coefficient *= self.mean(&term.pieces.remove(place));
                })
            };
            if piece.shape == Shape::Line {
                // With the offset free, the coefficient alone measures the variable's part in the term.
                found.push(averaged(alone(first, -term.coefficient).0));
                // The zero of a logarithm depends on the column's unit, so it is no simpler than another.
                if self.variables[piece.variable()].log_shift.is_none() {
                    let plain = self.unshifted(piece.variable());
                    let moved = alone(at, plain.offset - piece.offset);
                    found.push(edited(moved, &|term| term.pieces[place] = plain.clone()));
                }
            }
            at += usize::from(piece.shape.has_offset());
            for (position, &(_, slope)) in piece.fitted_slopes().iter().enumerate() {
                if piece.slopes.len() > 1 {
                    found.push(edited(alone(at, -slope), &|term| {
                        term.pieces[place].slopes.remove(position);
                    }));
                } else if term.pieces.len() > 1 {
                    found.push(averaged(alone(at, -slope).0));
                }
                at += 1;
            }
        }
        found
    }

    /// The model without one column of a term. A term that cannot do without it goes too.
    pub fn without(&self, model: &Model, index: usize, column: Option<usize>) -> Model {
        let mut smaller = model.clone();
        let Product { coefficient, pieces } = &mut smaller.terms[index];
        pieces.retain_mut(|piece| {
            let mean = self.mean(piece);
            piece
                .slopes
                .retain(|slope| column.is_some_and(|column| self.variables[slope.0].column != column));
            *coefficient *= if piece.slopes.is_empty() { mean } else { 1.0 };
            !piece.slopes.is_empty()
        });
        settle(&mut smaller, index);
        if column.is_none() || self.allows(&smaller) { smaller } else { self.without(model, index, None) }
    }

    fn mean(&self, piece: &Piece) -> f64 {
        kernels::sum(&piece.evaluate(&self.variables).1) / self.rows() as f64
    }

    /// A term that is a curve of one variable, replaced by its regression line.
    fn straightened(&self, fitted: &Fitted, index: usize) -> Option<Moved> {
        let mut model = fitted.point.model.clone();
        let (term, values) = (&model.terms[index], &fitted.point.terms[index].values);
        let piece = term.pieces.first().filter(|piece| term.mentions() == 1 && !piece.shape.is_straight())?;
        let (variable, coefficient, mean) = (piece.variable(), term.coefficient, self.mean(piece));
        let standard = &self.variables[variable].values;
        let slope = dot(values, standard) / self.rows() as f64;
        let mut lost = vec![0.0; self.rows()];
        kernels::zip(&mut lost, values, standard, |value, z| coefficient * (value - mean - slope * z));
        kernels::multiply(&mut lost, &fitted.point.seed);
        model.terms[0].coefficient += coefficient * mean;
        let pieces = vec![Piece::new(Shape::Plain, 0.0, variable, 1.0)];
        model.terms[index] = Product { coefficient: coefficient * slope, pieces };
        Some(((1.0 - MADE_UP) * dot(&lost, &lost) / 2.0, model))
    }
}

/// Gives the intercept what an edit has left constant in a term.
fn settle(model: &mut Model, index: usize) {
    let term = &mut model.terms[index];
    let constant = match &mut term.pieces[..] {
        [] => model.terms.remove(index).coefficient,
        [piece] if piece.shape.is_straight() => {
            piece.shape = Shape::Plain;
            term.coefficient * std::mem::take(&mut piece.offset)
        }
        _ => 0.0,
    };
    model.terms[0].coefficient += constant;
}
