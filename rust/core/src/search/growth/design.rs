//! The rows and the variables that growth works on.

use super::factor::Transform;
use super::variable::{Variable, moments};
use crate::eval::Evaluator;
use crate::expression::{Factor, Function, Sum};
use crate::fit::{Observed, Sample};
use crate::kernels::{self, dot};
use crate::limits::Limits;
use crate::table::take;
use crate::{Error, Result, Table, work};

/// Sixty constants are well determined by this many rows; more would cost time and gain little.
const MOST_ROWS: usize = 4000;
/// A wider table keeps this many columns: those that say most about the target on their own.
const MOST_COLUMNS: usize = 128;

#[derive(Debug, Clone)]
pub struct Design {
    pub variables: Vec<Variable>,
    /// A column for each variable, weights that average one, and a numeric target in standard units.
    pub sample: Sample,
    pub target_centre: f64,
    pub target_scale: f64,
    /// How many columns of the table vary.
    pub width: usize,
    pub limits: Limits,
}

impl Design {
    /// `None` when the target or every column is constant. The equation must be defined over `ranges`.
    pub fn new(observed: Observed, ranges: &[(f64, f64)], limits: Limits) -> Result<Option<Self>> {
        let Observed { matrix, likelihood, .. } = observed;
        let rows = sample_rows(observed, ranges.len(), MOST_ROWS)?;
        let target = take(observed.target, &rows);
        let (mean, deviation) = moments(&target);
        let (target_centre, target_scale) =
            if likelihood.is_logistic() { (0.0, 1.0) } else { (mean, deviation) };

        let sample = |column| rows.iter().map(|&row| matrix[[row, column]]).collect::<Vec<f64>>();
        let varies =
            |&column: &usize| rows.iter().any(|&row| matrix[[row, column]] != matrix[[rows[0], column]]);
        let mut columns: Vec<usize> =
            (0..ranges.len()).filter(|&j| ranges[j].0 < ranges[j].1).filter(varies).collect();
        let width = columns.len();
        if width == 0 || target.iter().all(|&y| y == target[0]) {
            return Ok(None);
        }
        if width > MOST_COLUMNS {
            let mut ranked = work::map(columns, |column| (relevance(sample(column), &target), column));
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            columns = ranked[..MOST_COLUMNS].iter().map(|&(_, column)| column).collect();
        }
        let logs = limits.allows_function(Function::Log);
        let variables = work::map(columns, |j| Variable::of_column(j, &sample(j), ranges[j], logs)).concat();
        let design =
            Self { variables, sample: Sample::default(), target_centre, target_scale, width, limits };
        Ok(Some(design.reading(observed, rows)))
    }

    /// The same variables on all the rows of another table.
    pub fn on(&self, observed: Observed) -> Result<Self> {
        let width = self.variables.iter().map(|variable| variable.column + 1).max().unwrap_or(0);
        Ok(self.clone().reading(observed, sample_rows(observed, width, usize::MAX)?))
    }

    fn reading(self, observed: Observed, rows: Vec<usize>) -> Self {
        let read = |one: &Variable| {
            rows.iter().map(|&row| one.standard(observed.matrix[[row, one.column]])).collect()
        };
        let table = Table::new(rows.len(), self.variables.iter().map(read));
        let mut sample = Sample { table, ..Sample::of(observed, rows.into_iter(), &[]) };
        sample.target.iter_mut().for_each(|y| *y = (*y - self.target_centre) / self.target_scale);
        let (mean, deviation) = moments(&sample.root_weights);
        kernels::scale(&mut sample.root_weights, mean.hypot(deviation).recip());
        Self { sample, ..self }
    }

    pub fn rows(&self) -> usize {
        self.sample.rows()
    }

    pub fn values(&self, expression: impl Into<Sum>) -> Vec<f64> {
        Evaluator::default().evaluate(&expression.into(), &self.sample.table).to_vec()
    }

    /// A variable as a factor of a product.
    pub fn straight(&self, variable: usize) -> Factor {
        let transform = if self.variables[variable].binary { Transform::Plain } else { Transform::Shifted };
        transform.of(0.0, &[(variable, 1.0)])
    }

    /// A variable measured from its own zero.
    pub fn unshifted(&self, variable: usize) -> Factor {
        let Variable { binary, centre, scale, .. } = self.variables[variable];
        Transform::Plain.of(if binary { 0.0 } else { centre / scale }, &[(variable, 1.0)])
    }
}

/// The rows of positive weight, or an even sample of `most` that no period in the table can mislead.
fn sample_rows(observed: Observed, width: usize, most: usize) -> Result<Vec<usize>> {
    let counts = |&row: &usize| observed.weights.is_none_or(|weights| weights[row] > 0.0);
    let rows: Vec<usize> = (0..observed.target.len()).filter(counts).collect();
    if rows.is_empty() || observed.matrix.ncols() < width {
        return Err(Error::Invalid(format!("growth needs {width} columns, and rows with a weight")));
    }
    let stride = rows.len() as f64 / most as f64;
    if stride <= 1.0 {
        return Ok(rows);
    }
    let jitter = |index: usize| (index as f64 * std::f64::consts::SQRT_2).fract();
    let place = |index: usize| (index as f64 * stride + jitter(index) * (stride - 1.0)) as usize;
    Ok((0..most).map(|index| rows[place(index)]).collect())
}

/// The larger correlation of the target with a column and with its distance from the mean, up to a factor.
fn relevance(mut column: Vec<f64>, target: &[f64]) -> f64 {
    let mut best = 0.0_f64;
    for _ in 0..2 {
        let (mean, deviation) = moments(&column);
        for x in &mut column {
            *x = kernels::finite_or_zero((*x - mean) / deviation);
        }
        best = best.max(dot(&column, target).abs());
        column = column.into_iter().map(f64::abs).collect();
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_distinct_and_sees_both_phases_of_an_alternating_table() {
        let (matrix, target) = (ndarray::Array2::zeros((1000, 1)), [0.0; 1000]);
        let (matrix, likelihood) = (matrix.view(), &crate::fit::Likelihood::Normal);
        let observed = Observed { matrix, target: &target, weights: None, likelihood };
        let rows = sample_rows(observed, 1, 100).unwrap();
        assert!(rows.is_sorted_by(|a, b| a < b));
        assert!(rows.iter().filter(|&row| row % 2 == 1).count() > 33);
    }
}
