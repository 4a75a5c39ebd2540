//! Score tests of every piece of a dictionary at every site of a model.

use super::fit::Fitted;
use super::model::{Piece, Product, Role, Shape};
use super::price::MOST_PIECES;
use super::problem::Problem;
use crate::expression::Function;
use crate::fit::Likelihood;
use crate::kernels::{self, dot};
use crate::linalg::{cross_products, product};
use crate::work;

/// The slope of a new step or bump, per standard deviation.
const STEEPNESS: f64 = 1.5;
/// With up to this many variables, each may start a product that the model has no part of yet.
const FEW_VARIABLES: usize = 40;
/// So many products get the exact test, which costs a pass for each constant of the model.
const SHORTLIST: usize = 200;
/// Straight pieces cost less than curved ones, so a weaker sign of them earns a place on the shortlist.
const STRAIGHT_BONUS: f64 = 2.0;
/// The share of its prior's stiffness that a new coefficient feels: little, since the prior's tail is heavy.
const STIFFNESS: f64 = 0.002;
/// Exact tests in one task.
const BATCH: usize = 64;

/// A place where a model can grow.
#[derive(Debug, Clone)]
pub enum Site {
    /// A new term of these pieces times one more. They are the whole of `term`, if that is given.
    Beside { pieces: Vec<Piece>, term: Option<usize> },
    /// One more variable in the argument of a piece.
    Inside { term: usize, piece: usize },
}

/// A piece that would help at a site.
#[derive(Debug, Clone)]
pub struct Lead<'a> {
    pub site: usize,
    pub piece: &'a Piece,
    /// The nats that it gains to first order, and its coefficient there.
    pub gain: f64,
    pub coefficient: f64,
}

/// The pieces that can be added, with their values. The straight ones come first, one for each variable.
#[derive(Debug)]
pub struct Dictionary {
    pieces: Vec<Piece>,
    values: Vec<f64>,
    squares: Vec<f64>,
}

impl Problem {
    /// A variable as a piece of a product.
    pub fn straight(&self, variable: usize) -> Piece {
        let shape = if self.variables[variable].binary { Shape::Plain } else { Shape::Line };
        Piece::new(shape, 0.0, variable, 1.0)
    }

    /// The pieces of a term that is about to be multiplied by another.
    pub fn as_factors(&self, term: &Product) -> Vec<Piece> {
        term.linear_in().map_or_else(|| term.pieces.clone(), |variable| vec![self.straight(variable)])
    }

    pub fn dictionary(&self, curved: bool) -> Dictionary {
        let mut pieces: Vec<Piece> = (0..self.variables.len()).map(|index| self.straight(index)).collect();
        let allowed = |function| self.limits.allows_function(function);
        // A kink grows without bound, which does a probability no harm but makes a regression less tame.
        let kinks = self.likelihood == Likelihood::Logistic || !allowed(Function::Tanh);
        for (index, variable) in self.variables.iter().enumerate().filter(|_| curved) {
            for &knot in &variable.knots {
                // A step faces outwards, so that it picks out a tail.
                let slope = STEEPNESS.copysign(knot);
                let curved = |shape| Piece::new(shape, -slope * knot, index, slope);
                pieces.extend(allowed(Function::Tanh).then(|| curved(Shape::Step)));
                pieces.extend(allowed(Function::Exp).then(|| curved(Shape::Bump)));
                pieces.extend(
                    (kinks && allowed(Function::Abs)).then(|| Piece::new(Shape::Kink, -knot, index, 1.0)),
                );
            }
        }
        let values: Vec<f64> = pieces.iter().flat_map(|piece| piece.evaluate(&self.variables).1).collect();
        Dictionary { pieces, squares: values.iter().map(|x| x * x).collect(), values }
    }

    pub fn sites(&self, fitted: &Fitted) -> Vec<Site> {
        let mut sites = Vec::new();
        let mut parents: Vec<(Vec<Piece>, Option<usize>)> = Vec::new();
        for (term, product) in fitted.point.model.terms.iter().enumerate() {
            let open = product.pieces.iter().enumerate().filter(|(_, piece)| piece.shape.has_slopes());
            sites.extend(open.map(|(piece, _)| Site::Inside { term, piece }));
            parents.push((self.as_factors(product), (term > 0).then_some(term)));
            match &product.pieces[..] {
                [Piece { shape: Shape::Step, offset, slopes }] => {
                    let slopes = slopes.iter().map(|&(variable, slope)| (variable, -slope)).collect();
                    parents.push((vec![Piece { shape: Shape::Step, offset: -offset, slopes }], None));
                }
                [_] => {}
                pieces => parents.extend(pieces.iter().map(|piece| (vec![piece.clone()], None))),
            }
        }
        for variable in (0..self.variables.len()).filter(|_| self.variables.len() <= FEW_VARIABLES) {
            let pieces = vec![self.straight(variable)];
            if parents.iter().all(|parent| parent.0 != pieces) {
                parents.push((pieces, None));
            }
        }
        parents.retain(|parent| parent.0.len() < MOST_PIECES);
        sites.extend(parents.into_iter().map(|(pieces, term)| Site::Beside { pieces, term }));
        sites
    }

    /// What a piece is multiplied by at a site.
    fn carrier(&self, fitted: &Fitted, site: &Site) -> Vec<f64> {
        let point = &fitted.point;
        match site {
            &Site::Inside { term, piece } => {
                point.model.terms[term].sensitivity(&point.terms[term], piece, &point.seed)
            }
            Site::Beside { pieces, .. } => pieces.iter().fold(point.seed.clone(), |mut carrier, piece| {
                kernels::multiply(&mut carrier, &piece.evaluate(&self.variables).1);
                carrier
            }),
        }
    }

    /// The pieces that promise most, best first.
    pub fn scan<'a>(&self, fitted: &Fitted, sites: &[Site], dictionary: &'a Dictionary) -> Vec<Lead<'a>> {
        let (rows, count, size) = (self.rows(), dictionary.pieces.len(), fitted.point.model.size());
        let carriers: Vec<f64> = sites.iter().flat_map(|site| self.carrier(fitted, site)).collect();
        let residual = unexplained(fitted);
        let weighted: Vec<f64> =
            carriers.chunks(rows).flat_map(|c| c.iter().zip(&residual).map(|(c, r)| c * r)).collect();
        let squared: Vec<f64> = carriers.iter().map(|x| x * x).collect();
        let pairs = [
            (&dictionary.values, &weighted),
            (&dictionary.values, &squared),
            (&dictionary.squares, &squared),
        ];
        let sums = work::map(pairs, |(left, right)| {
            let mut sums = vec![0.0; count * sites.len()];
            cross_products(&mut sums, left, right, rows);
            sums
        });
        let (pulls, overlaps, norms) = (&sums[0], &sums[1], &sums[2]);

        // The rough test allows only for the carrier, where the exact one allows for the whole model.
        let mut rough = Vec::new();
        let mut shortlist = Vec::new();
        for (index, (site, squared)) in sites.iter().zip(squared.chunks(rows)).enumerate() {
            let first = index * count;
            match site {
                Site::Inside { .. } => shortlist.extend(first..first + self.variables.len()),
                Site::Beside { pieces, .. } if pieces.is_empty() => shortlist.extend(first..first + count),
                Site::Beside { .. } => {
                    let total = kernels::sum(squared);
                    rough.extend((first..first + count).filter_map(|at| {
                        let spread = norms[at] - overlaps[at].powi(2) / total;
                        let bonus = if at - first < self.variables.len() { STRAIGHT_BONUS } else { 1.0 };
                        (spread > 1e-9 * norms[at]).then(|| (bonus * pulls[at].powi(2) / spread, at))
                    }));
                }
            }
        }
        rough.sort_by(|a, b| b.0.total_cmp(&a.0));
        shortlist.extend(rough.iter().take(SHORTLIST).map(|&(_, at)| at));

        let stiffness = STIFFNESS / self.prior_width(Role::Coefficient).powi(2);
        let batches = work::map(shortlist.chunks(BATCH), |batch| {
            let mut columns = vec![0.0; batch.len() * rows];
            for (column, at) in columns.chunks_mut(rows).zip(batch) {
                let (carrier, piece) =
                    (&carriers[at / count * rows..], &dictionary.values[at % count * rows..]);
                kernels::zip(column, carrier, piece, |carrier, piece| carrier * piece);
            }
            let mut known = vec![0.0; batch.len() * size];
            cross_products(&mut known, &fitted.basis, &columns, rows);
            let lead = |(&at, known): (&usize, &[f64])| {
                let coefficient = pulls[at] / ((norms[at] - dot(known, known)).max(0.0) + stiffness);
                let gain = coefficient * pulls[at] / 2.0;
                Lead { site: at / count, piece: &dictionary.pieces[at % count], gain, coefficient }
            };
            batch.iter().zip(known.chunks(size)).map(lead).collect::<Vec<_>>()
        });
        let mut leads = batches.concat();
        leads.retain(|lead| lead.gain.is_normal());
        leads.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        leads
    }
}

/// The part of the residual that moving the model's own constants cannot remove.
fn unexplained(fitted: &Fitted) -> Vec<f64> {
    let residual = &fitted.point.residual;
    let loadings: Vec<f64> =
        fitted.basis.chunks(residual.len()).map(|column| dot(column, residual)).collect();
    let mut rest = vec![0.0; residual.len()];
    product(&mut rest, &fitted.basis, &loadings, loadings.len());
    kernels::update(&mut rest, residual, |explained, residual| residual - explained);
    rest
}
