//! The moves that make a model larger.

use rustc_hash::FxHashSet;

use super::fit::Fitted;
use super::model::{Model, Piece, Product, Shape};
use super::price::MOST_SLOPES;
use super::problem::Problem;
use super::scan::{Dictionary, Lead, Site};
use super::variable::moments;
use crate::expression::Function;

/// So many leads are turned into moves and priced.
const LEADS: usize = 80;
/// A new term starts at this share of its promised coefficient: enough to give its inner constants a
/// gradient, and too little to upset the other terms before they adjust.
const FIRST_SHARE: f64 = 0.05;
/// The same for the slope of a new factor.
const FIRST_SLOPE: f64 = 0.3;
/// The slope at which a curve takes the place of a straight term.
const FIRST_BEND: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Move {
    /// Add a term.
    Add,
    /// Add a variable to the argument of a piece.
    Widen,
    /// Multiply a term by a step, or by an exponential.
    Gate,
    Scale,
    /// Turn a straight term into a step.
    Saturate,
}

impl Problem {
    /// Up to `count` larger models, the most promising first.
    pub fn extensions(&self, fitted: &Fitted, dictionary: &Dictionary, count: usize) -> Vec<Model> {
        let (model, sites) = (&fitted.point.model, self.sites(fitted));
        let mut found = Vec::new();
        let mut fruitful = 0;
        for lead in self.scan(fitted, &sites, dictionary) {
            let before = found.len();
            for (kind, larger) in self.moves(model, &sites[lead.site], &lead) {
                let Some(larger) = self.within_limits(larger) else { continue };
                let key = (lead.site, self.variables[lead.piece.variable()].column, kind);
                found.push((lead.gain - self.cost(&larger), key, larger));
            }
            fruitful += usize::from(found.len() > before);
            if fruitful == LEADS {
                break;
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = FxHashSet::default();
        let best = found.into_iter().filter(|one| seen.insert(one.1)).take(count).map(|one| one.2);
        best.chain(self.bent_index(model).filter(|model| self.allows(model))).collect()
    }

    /// The largest linear terms together under one step, for a target that bends with their sum.
    fn bent_index(&self, model: &Model) -> Option<Model> {
        let slope = |term: &Product| Some((term.linear_in()?, term.coefficient));
        let mut slopes: Vec<(usize, f64)> = model.terms.iter().filter_map(slope).collect();
        slopes.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        slopes.truncate(MOST_SLOPES);
        let mut bent = model.clone();
        bent.terms.retain(|term| slope(term).is_none_or(|slope| !slopes.contains(&slope)));
        let mut index = Piece { shape: Shape::Step, offset: 0.0, slopes };
        let coefficient = moments(&index.evaluate(&self.variables).0).1 / FIRST_BEND;
        index.slopes.iter_mut().for_each(|slope| slope.1 /= coefficient);
        bent.terms[0].coefficient -= coefficient;
        (index.slopes.len() > 1).then(|| {
            bent.terms.push(Product { coefficient, pieces: vec![index] });
            bent
        })
    }

    /// The model with the most promising linear term added, if that gains `least` nats.
    pub fn linear_extension(&self, fitted: &Fitted, dictionary: &Dictionary, least: f64) -> Option<Model> {
        let site = [Site::Beside { pieces: Vec::new(), term: None }];
        let leads = self.scan(fitted, &site, dictionary).into_iter().take_while(|lead| lead.gain > least);
        let larger = leads.flat_map(|lead| self.moves(&fitted.point.model, &site[0], &lead));
        larger.map(|(_, model)| model).find(|model| self.allows(model))
    }

    /// The model, or else its copy without offsets if the user's limits forbid those.
    fn within_limits(&self, mut model: Model) -> Option<Model> {
        if self.allows(&model) {
            return Some(model);
        }
        let last = model.terms.last_mut().filter(|_| !self.limits.is_unlimited())?;
        for piece in last.pieces.iter_mut().filter(|piece| piece.shape == Shape::Line) {
            *piece = self.unshifted(piece.variable());
        }
        self.allows(&model).then_some(model)
    }

    /// A variable measured from its own zero.
    pub fn unshifted(&self, index: usize) -> Piece {
        let variable = &self.variables[index];
        let offset = if variable.binary { 0.0 } else { variable.centre / variable.scale };
        Piece::new(Shape::Plain, offset, index, 1.0)
    }

    /// The models that follow a lead. They agree with it to first order.
    fn moves(&self, model: &Model, site: &Site, lead: &Lead) -> Vec<(Move, Model)> {
        let variable = lead.piece.variable();
        let column = self.variables[variable].column;
        let (pieces, term) = match site {
            Site::Beside { pieces, term } => (pieces, *term),
            &Site::Inside { term, piece } => {
                let mut wider = model.clone();
                let slopes = &mut wider.terms[term].pieces[piece].slopes;
                let is_new = slopes.iter().all(|slope| self.variables[slope.0].column != column);
                slopes.push((variable, 0.0));
                return Vec::from_iter(is_new.then_some((Move::Widen, wider)));
            }
        };
        let mut moves = Vec::new();
        // Where a bump is allowed it serves for a square, and stays tame.
        let is_same = |piece: &Piece| piece.shape.is_straight() && piece.variable() == variable;
        let is_square = is_same(lead.piece) && pieces.iter().any(is_same);
        if !is_square || !self.limits.allows_function(Function::Exp) {
            let mut pieces = [&pieces[..], std::slice::from_ref(lead.piece)].concat();
            if let [Piece { shape: shape @ Shape::Line, .. }] = &mut pieces[..] {
                *shape = Shape::Plain;
            }
            let mut longer = model.clone();
            longer.terms.push(Product { coefficient: FIRST_SHARE * lead.coefficient, pieces });
            moves.push((Move::Add, longer));
        }
        let Some(term) = term else { return moves };
        if lead.piece.shape.is_straight() {
            moves.extend(self.multiples(model, term, lead));
        }
        let linear = model.terms[term].linear_in();
        if let Some(own) = linear.filter(|&own| self.variables[own].column == column) {
            moves
                .extend((!self.variables[own].binary).then(|| (Move::Saturate, saturated(model, term, own))));
        }
        moves
    }

    /// A term times a factor that starts near one.
    fn multiples(&self, model: &Model, term: usize, lead: &Lead) -> Vec<(Move, Model)> {
        let (old, variable) = (&model.terms[term], lead.piece.variable());
        let rate = (lead.coefficient / old.coefficient).clamp(-1.0, 1.0);
        let times = |scale: f64, piece: Piece| {
            let mut model = model.clone();
            let pieces = [self.as_factors(old), vec![piece]].concat();
            model.terms[term] = Product { coefficient: scale * old.coefficient, pieces };
            model
        };
        if self.variables[variable].binary {
            return vec![(Move::Gate, times(rate, Piece::new(Shape::Line, rate.recip(), variable, 1.0)))];
        }
        let curved = |shape| times(1.0, Piece::new(shape, 0.0, variable, FIRST_SLOPE * rate));
        let mut moves = vec![(Move::Gate, curved(Shape::Step))];
        if old.pieces.iter().all(|piece| piece.shape != Shape::Exp) {
            moves.push((Move::Scale, curved(Shape::Exp)));
        }
        moves
    }
}

/// A straight term replaced by a step with the same value and slope at the centre.
fn saturated(model: &Model, term: usize, variable: usize) -> Model {
    let mut model = model.clone();
    let coefficient = model.terms[term].coefficient / FIRST_BEND;
    model.terms[0].coefficient -= coefficient;
    model.terms[term] =
        Product { coefficient, pieces: vec![Piece::new(Shape::Step, 0.0, variable, FIRST_BEND)] };
    model
}
