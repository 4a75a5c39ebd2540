//! Fewer variables: the sums and products of columns through which a fitted equation varies.
//!
//! An ugly but accurate equation has the law's gradient. Where `x*df/dx` of one column is a combination of
//! `f` and the same for other columns, that column only scales the whole or joins their products. Where two
//! columns have equal or opposite slopes, only their sum or difference matters.

use ndarray::Array2;

use super::library::Basis;
use super::problem::Problem;
use crate::Table;
use crate::eval::Evaluator;
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::fit::{Sample, quantile};
use crate::kernels::{self, dot, finite_or_zero};
use crate::linalg::least_squares;

/// A column follows the others if they leave this share of its own effect, or of the largest effect.
const OF_OWN: f64 = 0.07;
const OF_LARGEST: f64 = 0.012;
/// An effect of this many standard deviations of the noise is real, however small its share.
const CLEAR: f64 = 3.0;
/// How far an exponent may be from a multiple of one half, to be taken for it.
const NEAR_ROUND: f64 = 0.1;
/// A search in more variables is not much more thorough than the search that asks for it.
const MOST_INDEXES: usize = 4;

/// The claim that the target is `prefactor * g(indexes)`, for some `g`.
#[derive(Debug, Clone)]
pub struct Reduction {
    prefactor: Term,
    indexes: Vec<Term>,
}

/// The table on which to look for `g`.
pub struct Reduced {
    pub matrix: Array2<f64>,
    pub target: Vec<f64>,
    pub weights: Vec<f64>,
}

/// A column or a sum of two, and the weighted slope of the equation along it.
struct Variable {
    base: Base,
    slope: Vec<f64>,
    is_positive: bool,
}

fn length(values: &[f64]) -> f64 {
    dot(values, values).sqrt()
}

fn halves(value: f64) -> Option<f64> {
    Some((2.0 * value).round() / 2.0).filter(|round| (round - value).abs() < NEAR_ROUND)
}

impl Reduction {
    /// A `strict` reduction keeps any variable whose own effect stands well clear of the noise.
    pub fn of(problem: &Problem, expression: &Sum, sample: &Sample, strict: bool) -> Option<Self> {
        let mut evaluator = Evaluator::default();
        let mut output = evaluator.evaluate(expression, &sample.table).to_vec();
        // No row may count for much more than the others, however precise it is.
        let mut sizes: Vec<f64> =
            output.iter().zip(&sample.root_weights).map(|(f, w)| (f * w).abs()).collect();
        let cap = quantile(&mut sizes, 0.7);
        let weights: Vec<f64> =
            output.iter().zip(&sample.root_weights).map(|(f, w)| w.min(cap / f.abs())).collect();
        let columns = expression.columns();
        let variables = columns.iter().map(|&column| {
            let slope =
                slope(expression, &sample.table, column, 1e-6 * problem.profiles[column].typical, &weights);
            Variable { base: Base::Column(column), slope, is_positive: problem.is_positive(column) }
        });
        let noise = if strict { CLEAR * (sample.rows() as f64).sqrt() } else { f64::INFINITY };
        let mut variables = merge_sums(variables.collect());
        kernels::multiply(&mut output, &weights);
        for variable in &mut variables {
            let values = Factor { base: variable.base.clone(), exponent: Constant::ONE }.into();
            kernels::multiply(&mut variable.slope, evaluator.evaluate(&values, &sample.table));
        }
        let reduction = Self::of_elasticities(variables, &output, noise)?;
        (reduction.indexes.len() < columns.len() && reduction.indexes.len() <= MOST_INDEXES)
            .then_some(reduction)
    }

    fn of_elasticities(mut variables: Vec<Variable>, output: &[f64], noise: f64) -> Option<Self> {
        let mut basis = Basis::of([output]);
        let beyond = |basis: &Basis, variable: &Variable| {
            let mut rest = variable.slope.clone();
            basis.remove_from(&mut rest);
            length(&rest)
        };
        let of_output = basis.clone();
        variables.sort_by(|a, b| beyond(&of_output, b).total_cmp(&beyond(&of_output, a)));
        let largest =
            Some(beyond(&of_output, variables.first()?)).filter(|&size| size > 1e-4 * length(output))?;
        let (mut prefactor, mut indexes) = (Term::constant(Constant::ONE), Vec::<Term>::new());
        let mut pivots: Vec<&[f64]> = vec![output];
        for variable in &variables {
            let follows = beyond(&basis, variable)
                < (OF_OWN * beyond(&of_output, variable)).max(OF_LARGEST * largest).min(noise);
            let raised = |exponent| Factor { base: variable.base.clone(), exponent };
            let solution = least_squares(&pivots, &variable.slope);
            let is_defined = |power: &f64| variable.is_positive || power.fract() == 0.0;
            let powers: Option<Vec<f64>> =
                solution[1..].iter().map(|&p| halves(p).filter(is_defined)).collect();
            let outer = halves(solution[0]).filter(is_defined).map(Constant::fixed);
            let outer = outer.or(variable.is_positive.then_some(Constant::free(solution[0])));
            if let (true, Some(powers), Some(outer)) = (follows, powers, outer) {
                prefactor.factors.push(raised(outer));
                for (index, power) in indexes.iter_mut().zip(powers) {
                    index.factors.push(raised(Constant::fixed(power)));
                }
            } else {
                basis.push(variable.slope.clone());
                pivots.push(&variable.slope);
                indexes.push(raised(Constant::ONE).into());
            }
        }
        for term in indexes.iter_mut().chain([&mut prefactor]) {
            term.factors.retain(|factor| factor.exponent.value != 0.0);
        }
        for index in indexes.iter_mut().filter(|index| index.factors.iter().any(|f| !f.exponent.is_integer()))
        {
            index.factors.iter_mut().for_each(|factor| factor.exponent.value *= 2.0);
        }
        Some(Self { prefactor, indexes })
    }

    /// Equal for reductions that group the same columns, whatever their order and powers.
    pub fn key(&self) -> u64 {
        let grouping = |index: &Term| super::archive::outline(&index.clone().into());
        self.indexes.iter().map(grouping).fold(0, u64::wrapping_add)
    }

    pub fn table(&self, sample: &Sample) -> Reduced {
        let values =
            |term: &Term| Evaluator::default().evaluate(&term.clone().into(), &sample.table).to_vec();
        let (scale, indexes) = (values(&self.prefactor), self.indexes.iter().map(values).collect::<Vec<_>>());
        let target: Vec<f64> = sample.target.iter().zip(&scale).map(|(y, scale)| y / scale).collect();
        let weight = |row: usize| {
            let is_defined = target[row].is_finite() && indexes.iter().all(|index| index[row].is_finite());
            if is_defined { finite_or_zero((sample.root_weights[row] * scale[row]).powi(2)) } else { 0.0 }
        };
        let weights = (0..sample.rows()).map(weight).collect();
        let matrix =
            Array2::from_shape_fn((sample.rows(), indexes.len()), |(row, index)| indexes[index][row]);
        Reduced { matrix, target, weights }
    }

    /// The equation for the target, given `g`.
    pub fn restore(&self, mut g: Sum) -> Sum {
        g.substitute(&|index| Base::Call(Function::Group, self.indexes[index].clone().into()));
        self.prefactor.times(&g.into_term()).scaled(Constant::free(1.0)).into()
    }
}

fn slope(expression: &Sum, table: &Table, column: usize, step: f64, weights: &[f64]) -> Vec<f64> {
    let [above, below] = [step, -step].map(|step| {
        let moved =
            table.with_column(column, table.column(column).iter().map(|value| value + step).collect());
        Evaluator::default().evaluate(expression, &moved).to_vec()
    });
    let rises = above.iter().zip(below).zip(weights);
    rises.map(|((above, below), weight)| finite_or_zero(weight * (above - below) / (2.0 * step))).collect()
}

/// Joins each pair of columns that have equal or opposite slopes.
fn merge_sums(variables: Vec<Variable>) -> Vec<Variable> {
    let mut merged: Vec<Variable> = Vec::new();
    for next in variables {
        let sign_with = |other: &Variable| dot(&other.slope, &next.slope).signum();
        let is_twin = |other: &&mut Variable| {
            let sign = sign_with(other);
            let gap = kernels::total(&other.slope, &next.slope, |a, b| (a - sign * b).powi(2)).sqrt();
            gap < OF_OWN * length(&next.slope)
        };
        let Some(twin) = merged.iter_mut().find(is_twin) else {
            merged.push(next);
            continue;
        };
        let sign = sign_with(twin);
        let part = |base: &Base, sign| {
            Term::new(Constant::fixed(sign), [Factor { base: base.clone(), exponent: Constant::ONE }])
        };
        twin.base =
            Base::Call(Function::Group, Sum::new([part(&twin.base, 1.0), part(&next.base, sign)]).tidy());
        twin.is_positive &= next.is_positive && sign > 0.0;
    }
    merged
}
