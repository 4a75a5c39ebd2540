//! When a search ends. Work is counted, never timed, so that a seed fixes the result.
//!
//! A better equation either fits better or is shorter. The first leaves a pattern in the residuals. The second is
//! likely only if the best equation is long for its precision, since an approximation pays for each digit and a
//! law does not. Patience grows with the room that these two leave, and with the data's precision.

use super::problem::Problem;
use super::scored::{Scored, Weighted};
use crate::eval::Evaluator;
use crate::expression::{Factor, Sum, Term};
use crate::fit::Sample;
use crate::kernels::{self, dot};
use crate::limits::Limits;
use crate::score::{Costs, form_cost};

/// Beyond naming each column once, the shortest approximations spend about this many nats on their form, and one
/// more for each e-fold of signal over noise. An equation that spends less is taken for the law.
const SHORTEST: f64 = 6.0;
/// The room that a pattern shows, which is about one more term, and the most that counts.
const MISSING_TERM: f64 = 20.0;
const MOST_ROOM: f64 = 40.0;
/// Work without progress, for each e-fold: a round with the large dictionaries, and more for each nat of room.
const ONE_ROUND: f64 = 4.0;
const PATIENCE: f64 = 0.45;
/// The work in all, for each squared e-fold, and its limit: about two seconds on one core.
const BUDGET: f64 = 12.0;
const MOST_WORK: f64 = 160.0;
/// E-folds of signal over noise: a relation shows from the first, a law from the second (noise of 5%), and from
/// the third (1%) more precision tells no more forms apart.
const VISIBLE: f64 = 1.0;
const CLEAR: f64 = 3.0;
const PRECISE: f64 = 4.6;
/// Few laws cost this many nats. A longer equation that is still imprecise is what a table without a law leads
/// to, and gets this share of the budget.
const LONG: f64 = 65.0;
const WITHOUT_A_LAW: f64 = 0.3;
/// A law under much noise is believed only if it has this many terms at most.
const FEW_TERMS: usize = 4;
/// Neighbouring residuals must agree by this many standard errors to count as a pattern.
const PATTERN: f64 = 4.0;
/// Rows have near neighbours only in this many columns or fewer.
const NEIGHBOUR_COLUMNS: usize = 4;

/// What the best equation so far says about the rest of the search.
#[derive(Debug, Clone, Copy, Default)]
pub struct Diagnosis {
    /// The logarithm of signal over noise, with a pattern in the residuals counted as signal.
    log_snr: f64,
    has_pattern: bool,
    /// The nats by which another equation's form may be better.
    room: f64,
    cost: f64,
    /// Those inside calls too.
    terms: usize,
    is_class: bool,
}

impl Diagnosis {
    pub fn new(problem: &Problem, best: &Scored, constant: &Scored) -> Self {
        let samples = Weighted::around(problem, best);
        let pattern = if best.score.exact { 0.0 } else { pattern(&samples.broad, &best.expression) };
        let gain = (constant.score.misfit - best.score.misfit) / problem.all.rows() as f64;
        let log_snr = gain - (1.0 - pattern.min(0.95)).ln();
        let excess = dearest_part(problem, &best.expression) - SHORTEST - log_snr.min(PRECISE);
        // Rows set aside as gross errors may be the ones that a better equation explains.
        let is_incomplete = pattern > 0.0 || samples.all.root_weights.contains(&0.0);
        let room = (excess.max(0.0) + MISSING_TERM * f64::from(is_incomplete)).min(MOST_ROOM);
        let is_class = problem.all.likelihood.is_logistic();
        let terms = best.expression.sums().iter().map(|sum| sum.terms.len()).sum();
        Self { log_snr, has_pattern: pattern > 0.0, room, cost: best.cost, terms, is_class }
    }

    /// Whether the equation is taken for the law.
    pub fn is_settled(self) -> bool {
        self.room == 0.0 && self.log_snr > VISIBLE
    }

    /// Whether a longer approximation is not worth trying.
    pub fn is_lawlike(self) -> bool {
        if self.log_snr > CLEAR {
            self.is_settled() || (self.cost < LONG && !self.has_pattern)
        } else {
            // Under more noise, a sum of many plain terms is only the start of a longer one.
            self.is_settled() && self.terms <= FEW_TERMS
        }
    }

    /// The work at which the search ends, if it makes no progress after the work `improved`.
    pub fn last_work(self, improved: f64, effort: f64) -> f64 {
        // A class holds less than a nat a row, which cannot tell apart what the large dictionaries add.
        let is_done = self.is_settled() || self.is_class;
        let folds = self.log_snr.clamp(VISIBLE, PRECISE);
        let patience = if is_done { 0.0 } else { folds * (ONE_ROUND + PATIENCE * self.room) };
        let share = if self.cost > LONG && self.log_snr < PRECISE { WITHOUT_A_LAW } else { 1.0 };
        let budget = share * (BUDGET * self.log_snr.max(VISIBLE).powi(2)).min(MOST_WORK);
        (improved + effort * patience + ONE_ROUND * (effort - 1.0).max(0.0)).min(effort * budget)
    }
}

/// The nats of form that an equation spends beyond naming each column once.
///
/// Terms that share no column are found one at a time, so then only the dearest counts, with the intercept.
fn dearest_part(problem: &Problem, expression: &Sum) -> f64 {
    let is_power_law = expression.terms.len() == 1 && expression.nesting() == 0;
    let spent = |part: &Sum| {
        let naming = part.columns().len() as f64 * problem.costs.factor(&Factor::column(0, 1.0));
        // Outside a plain power law, a fitted exponent imitates other curves, so it counts at its full price.
        let mut exponents = 0.0;
        part.clone().into_term().each_factor(&mut |factor| exponents += f64::from(factor.exponent.free));
        let form = form_cost(part, None, problem.costs, &Limits::default()).unwrap_or(f64::INFINITY);
        form - naming + if is_power_law { 0.0 } else { Costs::FREE_EXPONENT * exponents }
    };
    let mentions: usize = expression.terms.iter().map(|term| term.columns().len()).sum();
    if mentions > expression.columns().len() {
        return spent(expression);
    }
    let (intercept, terms): (Vec<_>, Vec<_>) = expression.terms.iter().cloned().partition(Term::is_constant);
    terms.into_iter().map(|term| spent(&Sum::new([&intercept[..], &[term]].concat()))).fold(0.0, f64::max)
}

/// The work of expanding `parent`: a share for the scans, and one for the fits that grows with its size. That of
/// an equation of 35 nats is the unit.
pub fn work(parent: &Scored) -> f64 {
    0.4 + 0.6 * (parent.cost / 35.0).powf(1.5)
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
        || distances.iter().map(|distance| distance.to_bits()).fold(u32::MAX, u32::min),
    );
    distances.iter().position(|distance| distance.to_bits() == least).unwrap_or(row)
}
