//! Fitting the constants of fitted operators: a grid on a few rows, then refinement of the best.

use super::column::{Moments, direction, none};
use super::curve::Curve;
use super::generator::{Generator, Tally};
use super::pool::Pool;
use super::recipe::Recipe;
use super::targets::{CONSTANT_PRICE, best_correlation, gain};
use crate::Result;
use crate::kernels;
use crate::limits::Operator;
use crate::linalg::cross_products;
use crate::work::{self, Stop};

/// Enough to see which way a curve bends.
const GRID_ROWS: usize = 128;
/// Enough to fix a constant for ranking. What is printed is fitted again, on every row.
const REFINING_ROWS: usize = 2048;
/// Fits in context that are refined. They are chosen among thousands on few rows, so only leaders are real.
const IN_CONTEXT: usize = 8;
/// A product whose variance is a smaller share of its square is a constant with rounding error.
const CANCELLED: f64 = 1e-10;
/// Evaluations that narrow a bracket to within the noise, or to rounding on exact data.
const STEPS: usize = 16;
/// A step that promises fewer nats is not worth an evaluation.
const SETTLED: f64 = 0.05;
/// The share of a bracket at which golden-section search cuts it.
const GOLDEN: f64 = 0.381_966;

/// A fitted operator with its constant, and the feature that it was fitted as a factor of.
#[derive(Debug, Clone, Copy)]
pub struct Fitted {
    pub recipe: Recipe,
    pub context: Option<usize>,
}

/// A curve's best grid point.
#[derive(Debug)]
struct Start {
    curve: Curve,
    context: Option<usize>,
    point: usize,
    score: f64,
}

/// Fits every fitted operator to `operands`, alone and as a factor of each of `contexts`.
///
/// Returns at most `most` fits without a context, each significantly better than its bare operand.
pub fn fit_operators(
    generator: Generator,
    (operands, contexts): (&[usize], &[usize]),
    targets: &[Vec<f64>],
    most: usize,
    stop: &Stop,
) -> Result<Vec<Fitted>> {
    let operators = generator.operators(Operator::FITTED);
    if operators.is_empty() {
        return Ok(Vec::new());
    }
    let grid = Grid::new(generator, contexts, targets);
    let starts = work::map(operands, |&operand| stop.check().map(|()| grid.starts(operand, &operators)));
    let mut starts: Vec<_> = starts.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    starts.sort_by(|a, b| b.score.total_cmp(&a.score));
    let alone = starts.iter().filter(|start| start.context.is_none()).take(most);
    let chosen = alone.chain(starts.iter().filter(|start| start.context.is_some()).take(IN_CONTEXT));
    Ok(work::map(chosen, |start| refine(generator.pool, start, targets)).into_iter().flatten().collect())
}

/// The contexts on the grid rows, laid out so that a matrix product scores a curve in all of them.
struct Grid<'a> {
    generator: Generator<'a>,
    rows: usize,
    contexts: &'a [usize],
    targets: Vec<Vec<f64>>,
    /// For each context, its values and their products with each target.
    linear: Vec<f64>,
    squares: Vec<f64>,
}

impl<'a> Grid<'a> {
    fn new(generator: Generator<'a>, contexts: &'a [usize], targets: &[Vec<f64>]) -> Self {
        let rows = generator.pool.rows.min(GRID_ROWS);
        let targets: Vec<_> = targets.iter().filter_map(|target| direction(&target[..rows])).collect();
        let (mut linear, mut squares) = (Vec::new(), Vec::new());
        for &context in contexts {
            let values = &generator.pool[context].values[..rows];
            linear.extend(values);
            linear.extend(targets.iter().flat_map(|target| values.iter().zip(target).map(|(x, t)| x * t)));
            squares.extend(values.iter().map(|x| x * x));
        }
        Self { generator, rows, contexts, targets, linear, squares }
    }

    /// For each curve on `operand`, its best inner grid point alone, and that in its best context.
    fn starts(&self, operand: usize, operators: &[Operator]) -> Vec<Start> {
        let curves = Curve::all(self.generator.pool, operand, operators);
        let recipes = curves.iter().flat_map(|curve| curve.grid.iter().map(|&position| curve.at(position)));
        let mut values = vec![0.0; curves.iter().map(|curve| curve.grid.len()).sum::<usize>() * self.rows];
        for (recipe, out) in recipes.zip(values.chunks_exact_mut(self.rows)) {
            self.generator.pool.fill(out, recipe);
        }
        let alone =
            values.chunks_exact(self.rows).map(|x| best_correlation(x, &self.targets).unwrap_or(0.0).powi(2));
        let (alone, in_context): (Vec<_>, _) = (alone.collect(), self.scores_in_context(&values));
        let allowed = |context: usize| {
            let pair = Recipe::pair(Operator::Mul, operand, context);
            self.generator.admits(pair, &mut Tally::default())
        };
        let lines = self.contexts.iter().copied().zip(in_context.chunks_exact(alone.len().max(1)));
        let lines: Vec<_> = lines.filter(|&(context, _)| allowed(context)).collect();
        let (mut starts, mut first) = (Vec::new(), 0);
        for curve in curves {
            let span = first..first + curve.grid.len();
            first = span.end;
            let peak = |context: Option<usize>, scores: &[f64]| {
                let scores = scores[span.clone()].iter().copied().enumerate();
                let (point, score) =
                    scores.fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best });
                (0 < point && point + 1 < span.len()).then_some((context, point, score))
            };
            let mut best = None;
            for &(context, scores) in &lines {
                let least = best.map_or(0.0, |(_, _, score)| score);
                if !none(&scores[span.clone()], |score| score > least) {
                    best = peak(Some(context), scores).or(best);
                }
            }
            for (context, point, score) in peak(None, &alone).into_iter().chain(best) {
                starts.push(Start { curve: curve.clone(), context, point, score });
            }
        }
        starts
    }

    /// For each context, the squared correlation of its product with each column of `values`.
    fn scores_in_context(&self, values: &[f64]) -> Vec<f64> {
        let (points, block) = (values.len() / self.rows, 1 + self.targets.len());
        let mut scores = vec![0.0; points * self.contexts.len()];
        if scores.is_empty() {
            return scores;
        }
        let (mut sums, mut squares) = (vec![0.0; scores.len() * block], vec![0.0; values.len()]);
        kernels::map(&mut squares, values, |x| x * x);
        cross_products(&mut sums, values, &self.linear, self.rows);
        cross_products(&mut scores, &squares, &self.squares, self.rows);
        let (share, mut largest) = (1.0 / self.rows as f64, vec![0.0_f64; points]);
        for (scores, sums) in scores.chunks_exact_mut(points).zip(sums.chunks_exact(points * block)) {
            kernels::update(scores, sums, move |squares, sum| {
                let variance = squares - sum * sum * share;
                if variance > CANCELLED * squares { variance } else { f64::INFINITY }
            });
            largest.fill(0.0);
            for covariances in sums.chunks_exact(points).skip(1) {
                kernels::update(&mut largest, covariances, |largest, covariance| {
                    largest.max(covariance * covariance)
                });
            }
            kernels::update(scores, &largest, |variance, squared| squared / variance);
        }
        scores
    }
}

/// The best constant near `start`, unless it runs to the edge of its grid or gains too little.
fn refine(pool: &Pool, start: &Start, targets: &[Vec<f64>]) -> Option<Fitted> {
    let Start { curve, context, .. } = start;
    let rows = pool.rows.min(REFINING_ROWS);
    let targets: Vec<_> =
        targets.iter().filter_map(|target| Some((&target[..rows], Moments::of(&target[..rows])?))).collect();
    let mut values = vec![0.0; rows];
    let mut correlation = |fill: &dyn Fn(&mut [f64])| {
        fill(&mut values);
        if let Some(context) = context {
            kernels::multiply(&mut values, &pool[*context].values);
        }
        // The target is not centred on these rows, but the candidate is, which is enough.
        let each = Moments::of(&values).into_iter().flat_map(|moments| {
            let values = &values;
            targets
                .iter()
                .map(move |(target, spread)| moments.correlation(values, target).abs() / spread.length)
        });
        each.fold(0.0, f64::max)
    };
    let operand = &pool[curve.operand()].values[..rows];
    let bare = correlation(&|out| out.copy_from_slice(operand)).max(correlation(&|out| out.fill(1.0)));
    let mut score = |position: f64| correlation(&|out| pool.fill(out, curve.at(position)));

    let (grid, mut point) = (&curve.grid, start.point);
    let mut bracket = [point - 1, point, point + 1].map(|point| (grid[point], score(grid[point])));
    while bracket[0].1.max(bracket[2].1) > bracket[1].1 {
        let [low, middle, high] = bracket;
        point = if high.1 > low.1 { point + 1 } else { point - 1 };
        let next = *grid.get(if high.1 > low.1 { point + 1 } else { point.checked_sub(1)? })?;
        bracket = if high.1 > low.1 {
            [middle, high, (next, score(next))]
        } else {
            [(next, score(next)), low, middle]
        };
    }
    let (mut position, best) = narrow(bracket, &mut score, curve.is_smooth().then_some(rows));
    if gain(best, rows) - gain(bare, rows) <= CONSTANT_PRICE {
        return None;
    }
    if !curve.is_smooth() {
        let width = grid[grid.len() - 1] - grid[0];
        let roundings = (0..15).map(|digits| round_to(position, digits - 1 - width.log10().floor() as i32));
        let mut harmless =
            roundings.filter(|&round| gain(best, rows) - gain(score(round), rows) <= CONSTANT_PRICE);
        position = harmless.next().unwrap_or(position);
    }
    Some(Fitted { recipe: curve.at(position), context: *context })
}

fn round_to(value: f64, decimals: i32) -> f64 {
    let power = 10f64.powi(decimals.abs());
    if decimals < 0 { (value / power).round() * power } else { (value * power).round() / power }
}

/// The peak of `score` inside a bracket whose middle is its best point.
///
/// A score that is smooth, on that many rows, is followed by parabolas until it settles.
fn narrow(
    mut bracket: [(f64, f64); 3],
    score: &mut impl FnMut(f64) -> f64,
    smooth: Option<usize>,
) -> (f64, f64) {
    for step in 0..STEPS {
        let [(low, at_low), (middle, best), (high, at_high)] = bracket;
        let (left, right) = (middle - low, high - middle);
        let mut next = middle + if right > left { GOLDEN * right } else { -GOLDEN * left };
        if let Some(rows) = smooth {
            let (rise, fall) = ((best - at_low) / left, (best - at_high) / right);
            let curvature = (rise + fall) / (left + right);
            let offset = (rise - curvature * left) / (2.0 * curvature);
            let promised = gain((best + curvature * offset * offset).min(1.0), rows) - gain(best, rows);
            if !offset.is_finite() || (step > 1 && promised < SETTLED) {
                break;
            }
            // A lopsided bracket bends the parabola, so its long side is cut now and then.
            if step % 3 != 1 && offset != 0.0 {
                next = middle + offset;
            }
        }
        let tried = (next, score(next));
        bracket = match (tried.1 > best, next > middle) {
            (true, true) => [bracket[1], tried, bracket[2]],
            (true, false) => [bracket[0], tried, bracket[1]],
            (false, true) => [bracket[0], bracket[1], tried],
            (false, false) => [tried, bracket[1], bracket[2]],
        };
    }
    bracket[1]
}
