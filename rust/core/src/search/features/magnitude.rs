//! Seeing the parts of a law that do not correlate with the target, by the size of their values.

use super::column::direction;
use super::generator::{Generator, Partners, Tally};
use super::recipe::Recipe;
use super::targets::best_correlation;
use crate::kernels::{self, elementary::log_of};
use crate::work;

/// Plenty to rank a few slots, and it keeps the cost from growing with the table.
const ROWS: usize = 1000;
/// The magnitude of a product tracks that of its factors, so only pairs among the best few are built.
const PARTNERS: usize = 10;
/// Candidates that one task scores.
const GROUP: usize = 64;

/// Replaces `values` by `log(1 + |value|/rms)`, which turns a product into a sum and tames its tails.
fn compress(out: &mut [f64], values: &[f64]) {
    let values = &values[..out.len()];
    let scale = (out.len() as f64 / kernels::dot(values, values)).sqrt();
    kernels::map(
        out,
        values,
        #[inline(always)]
        move |x| log_of(1.0 + x.abs() * scale),
    );
}

/// The magnitudes of a round's targets.
#[derive(Debug)]
pub struct Magnitudes {
    rows: usize,
    targets: Vec<Vec<f64>>,
}

impl Magnitudes {
    pub fn new(targets: &[Vec<f64>]) -> Self {
        let mut compressed = vec![0.0; targets[0].len().min(ROWS)];
        let targets = targets.iter().filter_map(|target| {
            compress(&mut compressed, target);
            direction(&compressed)
        });
        Self { targets: targets.collect(), rows: compressed.len() }
    }

    /// `items`, the one whose magnitude best tracks a target's first.
    fn rank<T: Copy + Send + Sync>(&self, items: &[T], fill: impl Fn(&mut [f64], T) + Sync) -> Vec<T> {
        let scored = work::map(items.chunks(GROUP), |items| {
            let (mut values, mut compressed) = (vec![0.0; self.rows], vec![0.0; self.rows]);
            let score = |&item: &T| {
                fill(&mut values, item);
                compress(&mut compressed, &values);
                (best_correlation(&compressed, &self.targets).unwrap_or(0.0), item)
            };
            items.iter().map(score).collect::<Vec<_>>()
        });
        let mut scored = scored.concat();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().map(|(_, item)| item).collect()
    }

    pub fn rank_features(&self, generator: Generator, places: &[usize]) -> Vec<usize> {
        self.rank(places, |out, place| out.copy_from_slice(&generator.pool[place].values[..self.rows]))
    }

    /// The pairs among the leaders of `new` and `old`, which are ranked by magnitude, best first.
    pub fn rank_pairs(&self, generator: Generator, new: &[usize], old: &[usize]) -> Vec<Recipe> {
        let (new, old) = (&new[..new.len().min(PARTNERS)], &old[..old.len().min(PARTNERS)]);
        let partners = Partners { places: [old, new].concat(), first_new: old.len() };
        self.rank(&generator.pairs(&partners, &mut Tally::default()), |out, pair| {
            generator.pool.fill(out, pair);
        })
    }
}

/// One order from two: `by_magnitude` takes the first place, and `share` of those after it.
pub fn interleave(by_score: &[usize], by_magnitude: &[usize], share: f64) -> Vec<usize> {
    let due = |order: &[usize], first: f64, share: f64| -> Vec<(f64, usize)> {
        order.iter().enumerate().map(|(rank, &place)| (first + rank as f64 / share, place)).collect()
    };
    let mut turns = [due(by_magnitude, 0.0, share), due(by_score, 1.0, 1.0 - share)].concat();
    turns.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut seen = rustc_hash::FxHashSet::default();
    turns.into_iter().map(|(_, place)| place).filter(|&place| seen.insert(place)).collect()
}
