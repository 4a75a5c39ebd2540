//! How long a search goes on. Work is counted, never timed, so that a seed fixes the result.

use super::judge::{Entry, Weighted};
use super::problem::Problem;
use crate::eval::Evaluator;
use crate::expression::{Factor, Sum};
use crate::fit::Sample;
use crate::kernels::{self, dot};

/// An equation with round exponents and at most this many terms, inner ones too, is hard to better.
const SIMPLE_TERMS: usize = 4;
/// A sum of several products that costs more may be the first terms of a series, unless the data are very precise.
const CHEAP_SUM: f64 = 29.0;
/// The cost of a long equation, and the clarity of a precise one: noise under one part in a hundred.
const LONG: f64 = 60.0;
const PRECISE: f64 = 4.6;
/// Neighbouring residuals must agree by this many standard errors to count as a pattern.
const PATTERN: f64 = 4.0;
/// Rows have near neighbours only in this many columns or fewer.
const NEIGHBOUR_COLUMNS: usize = 4;

/// What the best equation so far says about the rest of the search.
#[derive(Debug, Clone, Copy, Default)]
pub struct Outlook {
    /// The logarithm of signal over noise, with a pattern in the residuals counted as signal.
    clarity: f64,
    has_pattern: bool,
    /// The clarity from which an equation this plain is taken for the law.
    settling_clarity: f64,
    is_exact: bool,
    cost: f64,
}

impl Outlook {
    pub fn new(problem: &Problem, best: &Entry, constant: &Entry) -> Self {
        let samples = Weighted::around(problem, best);
        let pattern = if best.score.exact { 0.0 } else { pattern(&samples.broad, &best.expression) };
        let clarity = (constant.score.misfit - best.score.misfit) / problem.all.rows() as f64
            - (1.0 - pattern.min(0.95)).ln();
        // Rows set aside as gross errors may be the ones that a better equation explains.
        let has_outliers = samples.all.root_weights.contains(&0.0);
        let settling_clarity = if has_outliers { f64::INFINITY } else { settling_clarity(best) };
        Self {
            clarity,
            has_pattern: pattern > 0.0,
            settling_clarity,
            is_exact: best.score.exact,
            cost: best.cost,
        }
    }

    /// Whether the equation is plain, clear of the noise and leaves no pattern.
    pub fn is_settled(self) -> bool {
        self.clarity > self.settling_clarity && !self.has_pattern
    }

    /// Whether a longer approximation is not worth trying.
    pub fn is_lawlike(self) -> bool {
        self.is_settled() || (self.clarity > 3.0 && self.cost < 80.0 && !self.has_pattern)
    }

    /// Work without progress after which the search ends.
    ///
    /// A long equation is more likely to be an approximation, and clear data can tell it from the law.
    pub fn patience(self, effort: f64) -> f64 {
        let suspicion = (self.cost - 12.0 + if self.has_pattern { 20.0 } else { 0.0 }).clamp(0.0, 50.0);
        let work = match self {
            _ if self.is_settled() => 0.0,
            _ if self.is_exact => 0.15 * (self.cost - 25.0).clamp(0.0, 80.0),
            _ => 3.0 + suspicion * (0.3 * self.clarity).clamp(0.1, 1.6),
        };
        work * effort + 4.0 * (effort - 1.0).max(0.0)
    }

    /// The most work in all.
    pub fn budget(self, effort: f64) -> f64 {
        // A long equation that is still far from precise is what measurements without a law lead to.
        let share = if self.cost > LONG && self.clarity < PRECISE { 0.3 } else { 1.0 };
        share * effort * (12.0 * self.clarity * self.clarity).clamp(12.0, 160.0)
    }
}

fn settling_clarity(Entry { expression, cost, .. }: &Entry) -> f64 {
    let is_plain_column = |factor: &Factor| factor.argument().is_none() && factor.exponent.is(1.0);
    let is_linear = expression
        .terms
        .iter()
        .all(|term| term.factors.len() < 2 && term.factors.iter().all(is_plain_column));
    let products = expression.terms.iter().filter(|term| term.columns().len() > 1).count();
    match is_simple(expression) {
        true if products <= 1 || *cost < CHEAP_SUM => 1.0,
        _ if is_linear => 3.0,
        true => PRECISE + 1.0,
        false => f64::INFINITY,
    }
}

/// The work of expanding `parent`, where an equation of middling size counts as one.
pub fn work(parent: &Entry) -> f64 {
    0.4 + (parent.cost / 50.0).powf(1.5)
}

/// Whether the equation is too plain to be an approximation of anything shorter.
///
/// It has few terms, no fitted constant but its outer coefficients, and common exponents. No two terms share
/// a column, as those of a series do.
pub fn is_simple(expression: &Sum) -> bool {
    let terms = expression.sums().iter().map(|sum| sum.terms.len()).sum::<usize>();
    let outer = expression.terms.iter().filter(|term| term.coefficient.free).count();
    let mut is_round = true;
    for term in &expression.terms {
        term.each_factor(&mut |factor| {
            is_round &= [0.5, 1.0, 2.0, 3.0, 4.0].contains(&factor.exponent.value.abs());
        });
    }
    let mentions: usize = expression.terms.iter().map(|term| term.columns().len()).sum();
    terms <= SIMPLE_TERMS
        && is_round
        && expression.free_count() == outer
        && mentions == expression.columns().len()
}

/// The correlation between the residuals of neighbouring rows, or zero if it may be chance.
///
/// It sees any smooth function that the equation lacks, also one that no dictionary holds.
fn pattern(sample: &Sample, expression: &Sum) -> f64 {
    let (table, rows) = (&sample.table, sample.rows());
    let mut residual = Evaluator::default().evaluate(expression, table).to_vec();
    kernels::update(&mut residual, &sample.target, |value, y| y - value);
    kernels::update(&mut residual, &sample.root_weights, |residual, weight| {
        (residual * weight).clamp(-3.0, 3.0)
    });
    let agreement = |pairs: &mut dyn Iterator<Item = (usize, usize)>| {
        pairs.map(|(a, b)| residual[a] * residual[b]).sum::<f64>() / dot(&residual, &residual)
    };
    let joint =
        if table.width() <= NEIGHBOUR_COLUMNS { (0..table.width()).collect() } else { expression.columns() };
    let (mut strongest, mut ranks) = (0.0f64, Vec::new());
    for column in 0..table.width() {
        let mut order: Vec<(f64, usize)> = table.column(column).iter().copied().zip(0..).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        strongest = strongest.max(agreement(&mut order.windows(2).map(|pair| (pair[0].1, pair[1].1))));
        if joint.contains(&column) {
            let mut rank = vec![0.0f32; rows];
            order.iter().enumerate().for_each(|(place, &(_, row))| rank[row] = place as f32);
            ranks.push(rank);
        }
    }
    if (2..=NEIGHBOUR_COLUMNS).contains(&ranks.len()) {
        // Mutual neighbours are counted twice, which widens the chance spread by about this much.
        strongest = strongest.max(agreement(&mut (0..rows).map(|row| (row, nearest(&ranks, row)))) / 1.05);
    }
    if strongest * (rows as f64).sqrt() > PATTERN { strongest } else { 0.0 }
}

/// The other row that is closest to `row` in the ranks of each column.
fn nearest(ranks: &[Vec<f32>], row: usize) -> usize {
    let mut distances = vec![0.0f32; ranks[0].len()];
    for rank in ranks {
        let own = rank[row];
        kernels::update(&mut distances, rank, move |distance, rank| distance + (rank - own) * (rank - own));
    }
    distances[row] = f32::INFINITY;
    // Distances are not negative, so their bits are ordered as they are, and a minimum of integers vectorises.
    let least = kernels::dispatch(
        #[inline(always)]
        || {
            distances
                .iter()
                .zip(0u32..)
                .map(|(distance, other)| (distance.to_bits() & !1023) | other)
                .fold(u32::MAX, u32::min)
        },
    );
    (least & 1023) as usize
}
