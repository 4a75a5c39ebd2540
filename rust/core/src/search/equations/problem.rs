//! The rows and columns that one search works on.

use rand::SeedableRng;
use rand::seq::index;
use rand_pcg::Pcg64Mcg;

use super::Settings;
use crate::eval::Evaluator;
use crate::expression::{Base, Sum};
use crate::fit::{Observed, Sample, quantile};
use crate::kernels;
use crate::limits::Limits;
use crate::score::{Costs, Scorer, is_binary};
use crate::table::take;

/// Equations are scored on this many rows at most, times the effort.
const SCORED_ROWS: usize = 2048;
/// The small dictionary is scanned on this many rows, which shows weak terms under much noise.
const BROAD_ROWS: usize = 512;
/// Candidates are tried, and the large dictionaries scanned, on this many rows.
const QUICK_ROWS: usize = 160;
/// On this many rows or fewer, a piece such as `sin(x)` fits by an accident of the units as often as by a law.
const SMALL_TABLE: usize = 50;
/// Of a wider table, the search keeps the columns that the feature beam or a correlation points to.
const MOST_COLUMNS: usize = 24;
/// A chi-square on four degrees of freedom that chance exceeds once in three hundred.
const DEPENDENCE: f64 = 16.0;

/// What is known of a column on the rows of the search.
#[derive(Debug, Clone, Copy)]
pub struct ColumnSummary {
    pub positive: bool,
    pub never_negative: bool,
    /// It takes two values at most, so no function of it says anything new.
    pub binary: bool,
    /// The median magnitude.
    pub typical: f64,
}

pub struct Problem {
    /// Every row of the search, with the user's weights. The other samples are its first rows.
    pub all: Sample,
    pub broad: Sample,
    pub quick: Sample,
    pub scorer: Scorer,
    /// The user's index of each column.
    pub columns: Vec<usize>,
    pub summaries: Vec<ColumnSummary>,
    pub costs: Costs,
    pub limits: Limits,
    pub intercept: Option<bool>,
    /// Whether pieces may assume natural units. If not, the search takes the same path in any units.
    pub exact_scales: bool,
    disabled: Vec<String>,
}

impl Problem {
    pub fn new(observed: Observed, settings: &Settings) -> Self {
        let mut random = Pcg64Mcg::seed_from_u64(settings.seed);
        let (height, width) = observed.matrix.dim();
        let most_rows = (SCORED_ROWS as f64 * settings.effort.clamp(1.0, 16.0)) as usize;
        let mut rows = index::sample(&mut random, height, height.min(most_rows)).into_vec();
        rows.retain(|&row| observed.weights.is_none_or(|weights| weights[row] > 0.0));
        let read =
            |column: usize| rows.iter().map(|&row| observed.matrix[(row, column)]).collect::<Vec<f64>>();
        let columns = choose_columns(width, &read, &take(observed.target, &rows), settings);
        let drawn = Sample::of(observed, rows.into_iter(), &columns);
        let order = extremes_first(&drawn);
        let [all, broad, quick] =
            [usize::MAX, BROAD_ROWS, QUICK_ROWS].map(|rows| drawn.take(&order[..rows.min(order.len())]));
        let summaries: Vec<ColumnSummary> =
            (0..columns.len()).map(|column| summary(all.table.column(column))).collect();
        let limits = settings.limits.over(&columns);
        let scorer = Scorer::new(all.clone(), &limits);
        let (costs, intercept, disabled) =
            (Costs::new(width), settings.intercept, settings.disabled.to_vec());
        let exact_scales = all.rows() > SMALL_TABLE || limits.has_units();
        Self {
            all,
            broad,
            quick,
            scorer,
            columns,
            summaries,
            costs,
            limits,
            intercept,
            exact_scales,
            disabled,
        }
    }

    /// Whether the family of pieces, or the move, of this name is switched on.
    pub fn uses(&self, name: &str) -> bool {
        self.disabled.iter().all(|disabled| disabled != name)
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn is_positive(&self, column: usize) -> bool {
        self.summaries[column].positive
    }

    /// Whether the column can take any real exponent, and a different one gives a different curve.
    pub fn takes_powers(&self, column: usize) -> bool {
        self.summaries[column].positive && !self.summaries[column].binary
    }

    pub fn tidy(&self, expression: Sum) -> Sum {
        expression.tidy_given(&|column| self.summaries[column].never_negative)
    }

    /// The columns on which the size of `expression`'s residuals depends, the clearest first.
    pub fn residual_columns(&self, expression: &Sum, sample: &Sample) -> Vec<usize> {
        let Sample { table, target, .. } = sample;
        let mut residual = Evaluator::default().evaluate(expression, table).to_vec();
        kernels::update(&mut residual, target, |value, y| y - value);
        let typical = quantile(&mut residual.iter().map(|r| r.abs()).collect::<Vec<_>>(), 0.5);
        kernels::update(&mut residual, target, |r, _| r / (r.abs() + typical));
        let sizes: Vec<f64> = residual.iter().map(|r| r.abs()).collect();
        let evidence = |column: usize| {
            let values = table.column(column);
            let mean = kernels::sum(values) / values.len() as f64;
            let distances: Vec<f64> = values.iter().map(|value| (value - mean).abs()).collect();
            let pairs =
                [(values, &sizes), (values, &residual), (&distances, &sizes), (&distances, &residual)];
            pairs.map(|(x, y)| correlation(x, y).powi(2) * values.len() as f64).iter().sum::<f64>()
        };
        let mut ranked: Vec<(f64, usize)> =
            (0..self.width()).map(|column| (evidence(column), column)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let least = if expression.columns().len() < 2 { 4 } else { 0 };
        let clear = ranked.partition_point(|&(evidence, _)| evidence > DEPENDENCE);
        ranked.into_iter().take(clear.max(least)).map(|(_, column)| column).collect()
    }

    /// An expression over the user's columns as one over the search's, if it has them all.
    pub fn import(&self, expression: &Sum) -> Option<Sum> {
        let position = |column: usize| self.columns.iter().position(|&kept| kept == column);
        expression.columns().into_iter().all(|column| position(column).is_some()).then(|| {
            let mut imported = expression.clone();
            imported.substitute(&|column| Base::Column(position(column).unwrap_or_default()));
            imported
        })
    }

    pub fn export(&self, expression: &Sum) -> Sum {
        let mut exported = expression.clone();
        exported.substitute(&|column| Base::Column(self.columns[column]));
        exported
    }
}

/// The columns that vary, ascending: all of them, or the most promising of a wide table.
fn choose_columns(
    width: usize,
    read: &dyn Fn(usize) -> Vec<f64>,
    y: &[f64],
    settings: &Settings,
) -> Vec<usize> {
    let varies = |&column: &usize| read(column).windows(2).any(|pair| pair[0] != pair[1]);
    let mut chosen: Vec<usize> = settings.starts.iter().flat_map(Sum::columns).collect();
    chosen.sort_unstable();
    chosen.dedup();
    let mut add = |columns: &mut dyn Iterator<Item = usize>, most: usize| {
        for column in columns {
            if chosen.len() < most && !chosen.contains(&column) && varies(&column) {
                chosen.push(column);
            }
        }
    };
    if width <= MOST_COLUMNS {
        add(&mut (0..width), MOST_COLUMNS);
    } else {
        add(&mut settings.pieces.iter().flat_map(Sum::columns), MOST_COLUMNS / 2);
        let mut ranked: Vec<(f64, usize)> =
            (0..width).map(|column| (correlation(&read(column), y).abs(), column)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        add(&mut ranked.into_iter().map(|(_, column)| column), MOST_COLUMNS);
    }
    chosen.sort_unstable();
    chosen
}

fn correlation(x: &[f64], y: &[f64]) -> f64 {
    let mean = |values: &[f64]| kernels::sum(values) / values.len() as f64;
    let (x_mean, y_mean) = (mean(x), mean(y));
    let spread =
        |values: &[f64], mean: f64| kernels::total(values, values, |v, _| (v - mean) * (v - mean)).sqrt();
    let product = kernels::total(x, y, |x, y| (x - x_mean) * (y - y_mean));
    kernels::finite_or_zero(product / spread(x, x_mean) / spread(y, y_mean))
}

/// The rows, led by those that hold an extreme: poles and the edges of domains show there first.
fn extremes_first(sample: &Sample) -> Vec<usize> {
    let mut order: Vec<usize> = (0..sample.rows()).collect();
    let columns = (0..sample.table.width()).map(|column| sample.table.column(column));
    let mut placed = 0;
    for values in std::iter::repeat_n(&sample.target[..], 4).chain(columns.take(10)) {
        for sign in [1.0, -1.0] {
            let height = |&place: &usize| sign * values[order[place]];
            if let Some(extreme) = (placed..order.len()).max_by(|a, b| height(a).total_cmp(&height(b))) {
                order.swap(placed, extreme);
                placed += 1;
            }
        }
    }
    order
}

fn summary(values: &[f64]) -> ColumnSummary {
    let mut sizes: Vec<f64> = values.iter().map(|value| value.abs()).filter(|&size| size > 0.0).collect();
    ColumnSummary {
        positive: values.iter().all(|&value| value > 0.0),
        never_negative: values.iter().all(|&value| value >= 0.0),
        binary: is_binary(values),
        typical: quantile(&mut sizes, 0.5),
    }
}
