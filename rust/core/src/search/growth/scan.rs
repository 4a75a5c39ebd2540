//! Score tests of every candidate factor at every place in an equation.

use super::design::Design;
use super::factor::{Indexed, Transform, linear_in};
use super::fit::Estimate;
use super::price::MOST_FACTORS;
use crate::eval::{Evaluator, Source};
use crate::expression::{Factor, Function, Sum, Term};
use crate::kernels::{self, dot};
use crate::linalg::cross_products;
use crate::work;

/// The slope of a new sigmoid or Gaussian, per standard deviation.
const STEEPNESS: f64 = 1.5;
/// With up to this many variables, each may start a product that the equation has no part of yet.
const FEW_VARIABLES: usize = 40;
/// So many products get the exact test, which costs a pass for each constant of the equation.
const SHORTLIST: usize = 200;
/// Straight factors cost less than curved ones, so a weaker sign of them earns a place on the shortlist.
const STRAIGHT_BONUS: f64 = 2.0;
/// The share of its prior's stiffness that a new coefficient feels: little, since the prior's tail is heavy.
const STIFFNESS: f64 = 0.002;
/// A product with a smaller share of its square apart from its parent is the parent again, up to rounding.
const COLLINEAR: f64 = 1e-9;
/// Exact tests in one task.
const BATCH: usize = 64;

/// What a new factor joins.
#[derive(Debug, Clone)]
pub enum Parent {
    /// A product of these factors, with the position of the term that they are the whole of, if any.
    Product(Vec<Factor>, Option<usize>),
    /// The index of a factor, by the position of its term and its place there.
    Index(usize, usize),
}

/// The nats that a factor gains at a parent to first order, and its coefficient there.
#[derive(Debug, Clone)]
pub struct ScoreTest<'a> {
    pub parent: usize,
    pub factor: &'a Factor,
    pub gain: f64,
    pub coefficient: f64,
}

/// The factors that can be added, with their values. The straight ones come first, one for each variable.
#[derive(Debug)]
pub struct Candidates {
    factors: Vec<Factor>,
    values: Vec<f64>,
    squares: Vec<f64>,
}

impl Design {
    pub fn candidates(&self, curved: bool) -> Candidates {
        let mut factors: Vec<Factor> = (0..self.variables.len()).map(|j| self.straight(j)).collect();
        let allowed = |function| self.limits.allows_function(function);
        // A kink grows without bound, which does a probability no harm but makes a regression less tame.
        let kinks = self.sample.likelihood.is_logistic() || !allowed(Function::Tanh);
        for (j, variable) in self.variables.iter().enumerate().filter(|_| curved) {
            for &knot in &variable.knots {
                let curve = |transform: Transform, slope: f64| transform.of(-slope * knot, &[(j, slope)]);
                // A sigmoid faces outwards, so that it picks out a tail.
                let slope = STEEPNESS.copysign(knot);
                factors.extend(allowed(Function::Tanh).then(|| curve(Transform::Sigmoid, slope)));
                factors.extend(allowed(Function::Exp).then(|| curve(Transform::Gaussian, slope)));
                factors.extend((kinks && allowed(Function::Abs)).then(|| curve(Transform::Kink, 1.0)));
            }
        }
        let values = factors.iter().map(|factor| self.values(factor.clone())).collect::<Vec<_>>().concat();
        Candidates { factors, squares: values.iter().map(|x| x * x).collect(), values }
    }

    pub fn parents(&self, equation: &Sum) -> Vec<Parent> {
        let (mut parents, mut products) = (Vec::new(), Vec::new());
        for (position, term) in equation.terms.iter().enumerate() {
            let open = (0..term.factors.len()).filter(|&place| term.factors[place].transform().has_slopes());
            parents.extend(open.map(|place| Parent::Index(position, place)));
            let whole = linear_in(term).map_or_else(|| term.factors.clone(), |j| vec![self.straight(j)]);
            products.push((whole, (position > 0).then_some(position)));
            match &term.factors[..] {
                [only] if only.transform() == Transform::Sigmoid => {
                    let slopes: Vec<_> = only.slopes().map(|(variable, slope)| (variable, -slope)).collect();
                    products.push((vec![Transform::Sigmoid.of(-only.offset(), &slopes)], None));
                }
                [_] => {}
                factors => products.extend(factors.iter().map(|factor| (vec![factor.clone()], None))),
            }
        }
        for variable in (0..self.variables.len()).filter(|_| self.variables.len() <= FEW_VARIABLES) {
            let factors = vec![self.straight(variable)];
            if products.iter().all(|product| product.0 != factors) {
                products.push((factors, None));
            }
        }
        products.retain(|product| product.0.len() < MOST_FACTORS);
        parents.extend(products.into_iter().map(|(factors, position)| Parent::Product(factors, position)));
        parents
    }

    /// What each parent multiplies a new factor by, on every row.
    fn multipliers(&self, estimate: &Estimate, parents: &[Parent]) -> Vec<f64> {
        let Estimate { equation, program, fitter, .. } = estimate;
        let (mut columns, mut evaluator) = (vec![0.0; parents.len() * self.rows()], Evaluator::default());
        for (column, parent) in columns.chunks_mut(self.rows()).zip(parents) {
            match parent {
                &Parent::Index(position, place) => {
                    let source = program.factors[program.terms[position].factors.start + place].source;
                    let Source::Sum(argument) = source else { unreachable!("a factor has an index") };
                    // A bounded transform has its index one level further in.
                    let depth = usize::from(equation.terms[position].factors[place].transform().is_bounded());
                    column.copy_from_slice(fitter.evaluator.sensitivity(argument + depth));
                }
                Parent::Product(factors, _) => {
                    let values =
                        evaluator.evaluate(&Term::product(factors.clone()).into(), &self.sample.table);
                    kernels::zip(column, values, &fitter.seed, |value, seed| value * seed);
                }
            }
        }
        columns
    }

    /// The tests that promise most, best first.
    pub fn scan<'a>(
        &self,
        estimate: &Estimate,
        parents: &[Parent],
        candidates: &'a Candidates,
    ) -> Vec<ScoreTest<'a>> {
        let Candidates { factors, values, squares } = candidates;
        let (rows, count, size) = (self.rows(), factors.len(), estimate.program.parameters.len());
        let multipliers = self.multipliers(estimate, parents);
        let (residual, mut weighted) = (unexplained(estimate), multipliers.clone());
        weighted.chunks_mut(rows).for_each(|column| kernels::multiply(column, &residual));
        let squared: Vec<f64> = multipliers.iter().map(|x| x * x).collect();
        let pairs = [(values, &weighted), (values, &squared), (squares, &squared)];
        let sums = work::map(pairs, |(left, right)| {
            let mut sums = vec![0.0; count * parents.len()];
            cross_products(&mut sums, left, right, rows);
            sums
        });
        let (pulls, overlaps, norms) = (&sums[0], &sums[1], &sums[2]);

        // The rough test allows only for the multiplier, where the exact one allows for the whole equation.
        let (mut rough, mut shortlist) = (Vec::new(), Vec::new());
        for (index, (parent, squared)) in parents.iter().zip(squared.chunks(rows)).enumerate() {
            let first = index * count;
            match parent {
                Parent::Index(..) => shortlist.extend(first..first + self.variables.len()),
                Parent::Product(factors, _) if factors.is_empty() => shortlist.extend(first..first + count),
                Parent::Product(..) => {
                    let total = kernels::sum(squared);
                    rough.extend((first..first + count).filter_map(|at| {
                        let spread = norms[at] - overlaps[at].powi(2) / total;
                        let bonus = if at - first < self.variables.len() { STRAIGHT_BONUS } else { 1.0 };
                        (spread > COLLINEAR * norms[at]).then(|| (bonus * pulls[at].powi(2) / spread, at))
                    }));
                }
            }
        }
        if rough.len() > SHORTLIST {
            rough.select_nth_unstable_by(SHORTLIST, |a, b| b.0.total_cmp(&a.0));
        }
        shortlist.extend(rough.iter().take(SHORTLIST).map(|&(_, at)| at));

        let stiffness = STIFFNESS / self.coefficient_width().powi(2);
        let batches = work::map(shortlist.chunks(BATCH), |batch| {
            let mut columns = vec![0.0; batch.len() * rows];
            for (column, at) in columns.chunks_mut(rows).zip(batch) {
                let (left, right) = (&multipliers[at / count * rows..], &values[at % count * rows..]);
                kernels::zip(column, left, right, |left, right| left * right);
            }
            let mut known = vec![0.0; batch.len() * size];
            cross_products(&mut known, &estimate.basis, &columns, rows);
            let test = |(&at, known): (&usize, &[f64])| {
                let coefficient = pulls[at] / ((norms[at] - dot(known, known)).max(0.0) + stiffness);
                let gain = coefficient * pulls[at] / 2.0;
                ScoreTest { parent: at / count, factor: &factors[at % count], gain, coefficient }
            };
            batch.iter().zip(known.chunks(size)).map(test).collect::<Vec<_>>()
        });
        let mut tests = batches.concat();
        tests.retain(|test| test.gain.is_normal());
        tests.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        tests
    }
}

/// The part of the residual that moving the equation's own constants cannot remove.
fn unexplained(estimate: &Estimate) -> Vec<f64> {
    let residual = &estimate.fitter.residual;
    let mut rest = residual.clone();
    for column in estimate.basis.chunks(residual.len()) {
        kernels::add_scaled(&mut rest, -dot(column, residual), column);
    }
    rest
}
