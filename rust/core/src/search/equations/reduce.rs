//! Fewer variables: the sums and products of columns through which a fitted equation varies.
//!
//! An ugly but accurate equation has the law's gradient. Where `x*df/dx` of one column is a combination of
//! `f` and the same for other columns, that column only scales the whole or joins their products. Where two
//! columns have proportional slopes, only a weighted sum of them matters. And a part of one column is a problem
//! in one variable, given the rest.

use ndarray::Array2;

use super::archive::skeleton;
use super::library::Basis;
use super::problem::Problem;
use crate::Table;
use crate::eval::Evaluator;
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};
use crate::fit::{Sample, quantile};
use crate::kernels::{self, dot, finite_or_zero};
use crate::linalg::least_squares;
use crate::score::Costs;

/// A column follows the others if they leave this share of its own effect, or of the largest effect.
const OF_OWN: f64 = 0.07;
const OF_LARGEST: f64 = 0.012;
/// An effect of this many standard deviations of the noise is real, however small its share.
const CLEAR: f64 = 3.0;
/// How far an exponent may be from a multiple of one half, to be taken for it.
const NEAR_ROUND: f64 = 0.1;
/// A search in more variables is not much more thorough than the search that asks for it.
const MOST_INDEXES: usize = 4;

/// A function of a column with a fitted scale costs up to this many nats.
const ONE_CURVE: f64 = 12.5;
/// Stands for `g` in a template.
const G: usize = usize::MAX;
/// The share of itself by which `g` is moved to find the equation's slope in it.
const NUDGE: f64 = 1e-3;

/// The claim that the target is `template`, with some function `g` of the `indexes` in it.
#[derive(Debug, Clone)]
pub struct Reduction {
    template: Sum,
    /// The `g` about which the template is linearised.
    present: Term,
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

fn has_roots(term: &Term) -> bool {
    term.factors.iter().any(|factor| !factor.exponent.is_integer())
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
                slope(expression, &sample.table, column, 1e-6 * problem.summaries[column].typical, &weights);
            Variable { base: Base::Column(column), slope, is_positive: problem.is_positive(column) }
        });
        let noise = if strict { CLEAR * (sample.rows() as f64).sqrt() } else { f64::INFINITY };
        let mut variables = merge_sums(variables.collect());
        kernels::multiply(&mut output, &weights);
        for variable in &mut variables {
            let values = Factor { base: variable.base.clone(), exponent: Constant::ONE }.into();
            kernels::multiply(&mut variable.slope, evaluator.evaluate(&values, &sample.table));
        }
        let mut reduction = Self::of_elasticities(variables, &output, noise)?;
        // An index with roots and its square suit different curves, so each of the two reductions tries one.
        for index in reduction.indexes.iter_mut().filter(|index| !strict && has_roots(index)) {
            index.factors.iter_mut().for_each(|factor| factor.exponent.value *= 2.0);
        }
        // A `g` of the right size keeps the digits of the target in the reduced table.
        let prefactor = reduction.with(Term::constant(Constant::ONE).into());
        let prefactor = Factor::call(Function::Group, prefactor, -1.0).into();
        reduction.present = expression.clone().into_term().times(&prefactor);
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
        let template = prefactor.times(&Factor::column(G, 1.0).into()).scaled(Constant::free(1.0)).into();
        Some(Self { template, present: Term::constant(Constant::ONE), indexes })
    }

    /// The terms of a sum, or the factors of a term, that read one column alone and may imitate a single curve.
    /// The dearest come first.
    pub fn of_parts(expression: &Sum) -> Vec<Self> {
        let mut parts = Vec::new();
        for (sum, Sum { terms }) in expression.sums().into_iter().enumerate() {
            for column in expression.columns() {
                let mut add = |present: Term, others: Vec<Term>| {
                    let mut template = expression.clone();
                    template.sum_mut(sum).terms = others;
                    parts.push(Self { template, present, indexes: vec![Factor::column(column, 1.0).into()] });
                };
                let (own, mut others): (Vec<_>, Vec<_>) =
                    terms.iter().cloned().partition(|term| term.columns() == [column]);
                if own.len() > 1 {
                    others.push(Factor::column(G, 1.0).into());
                    add(Sum::new(own).into_term(), others);
                }
                for place in 0..terms.len() {
                    let (mut others, is_own) =
                        (terms.clone(), |f: &mut Factor| Term::from(f.clone()).columns() == [column]);
                    let own: Vec<Factor> = others[place].factors.extract_if(.., is_own).collect();
                    others[place].factors.push(Factor::column(G, 1.0));
                    add(Term::product(own), others);
                }
            }
        }
        let cost = |part: &Self| Costs::new(1).term(&part.present);
        parts.retain(|part| cost(part) > ONE_CURVE);
        parts.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
        parts
    }

    /// Equal for reductions that group the same columns, whatever their order and whole powers.
    pub fn key(&self) -> u64 {
        let grouping = |index: &Term| skeleton(&index.clone().into()) ^ u64::from(has_roots(index));
        self.indexes.iter().map(grouping).fold(0, u64::wrapping_add)
    }

    pub fn table(&self, sample: &Sample) -> Reduced {
        let values = |sum: Sum| Evaluator::default().evaluate(&sum, &sample.table).to_vec();
        let indexes: Vec<_> = self.indexes.iter().map(|index| values(index.clone().into())).collect();
        let g = values(self.present.clone().into());
        let [fitted, moved] = [1.0, 1.0 + NUDGE]
            .map(|by| values(self.with(self.present.clone().scaled(Constant::fixed(by)).into())));
        let scale: Vec<f64> = (0..g.len()).map(|row| (moved[row] - fitted[row]) / (NUDGE * g[row])).collect();
        let linearised = |row: usize| g[row] + (sample.target[row] - fitted[row]) / scale[row];
        let target: Vec<f64> = (0..g.len()).map(linearised).collect();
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
        self.with(g)
    }

    fn with(&self, g: Sum) -> Sum {
        let mut equation = self.template.clone();
        equation.substitute(&|column| {
            if column == G { Base::Call(Function::Group, g.clone()) } else { Base::Column(column) }
        });
        equation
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

/// Joins each pair of columns whose slopes are proportional.
fn merge_sums(variables: Vec<Variable>) -> Vec<Variable> {
    let mut merged: Vec<Variable> = Vec::new();
    for next in variables {
        let weight_beside = |other: &Variable| {
            let ratio = dot(&other.slope, &next.slope) / dot(&other.slope, &other.slope);
            let fits = |weight: &Constant| {
                let gap = kernels::total(&other.slope, &next.slope, |a, b| (weight.value * a - b).powi(2));
                gap.sqrt() < OF_OWN * length(&next.slope)
            };
            [Constant::fixed(ratio.signum()), Constant::free(ratio)].into_iter().find(fits)
        };
        let Some((weight, twin)) = merged.iter_mut().find_map(|other| Some((weight_beside(other)?, other)))
        else {
            merged.push(next);
            continue;
        };
        let part =
            |base: &Base, weight| Term::new(weight, [Factor { base: base.clone(), exponent: Constant::ONE }]);
        let sum = Sum::new([part(&twin.base, Constant::ONE), part(&next.base, weight)]);
        twin.base = Base::Call(Function::Group, sum.tidy());
        twin.is_positive &= next.is_positive && weight.value > 0.0;
    }
    merged
}
