//! Keeping the best candidates that are not near copies of one another.

use super::column::{Moments, overlap};
use super::pool::{Feature, Pool};
use super::recipe::Recipe;
use crate::limits::Operator;

/// Rows on which most near copies are recognised: a correlation of 0.95 is then known to within 0.01.
const SKETCH_ROWS: usize = 128;
/// Features whose correlations with the target differ by less than this may be one feature spelt twice.
const TWIN_GAP: f64 = 1e-11;
/// A correlation that `f32` cannot tell from one.
const IDENTICAL: f32 = 1.0 - 1e-5;

/// What became of a candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Kept,
    /// It correlates above the threshold with a better candidate.
    NearCopy,
    /// It is an earlier feature, spelt differently.
    Twin,
    Unusable,
}

/// One round's survivors.
#[derive(Debug)]
pub struct Beam<'a> {
    pub places: Vec<usize>,
    threshold: f32,
    target: &'a [f64],
    /// The earlier features, with their absolute correlations with `target`.
    known: Vec<(f64, usize)>,
    /// The survivors on the sketch rows, the one that last matched a candidate first.
    sketches: Vec<Sketch>,
}

#[derive(Debug)]
struct Sketch {
    standard: [f32; SKETCH_ROWS],
    fitted: bool,
}

impl<'a> Beam<'a> {
    pub fn new(pool: &Pool, earlier: &[usize], target: &'a [f64], threshold: f64) -> Self {
        let known = earlier.iter().map(|&place| (pool[place].correlation(target).abs(), place)).collect();
        Self { places: Vec::new(), threshold: threshold as f32, target, known, sketches: Vec::new() }
    }

    /// Keeps the candidate if it is usable and new. One without constants is never dropped for one with.
    pub fn consider(&mut self, pool: &mut Pool, recipe: Recipe) -> Verdict {
        let fitted = pool.size(recipe).constants > 0;
        let sketch = Self::sketch(pool, recipe).map(|standard| Sketch { standard, fitted });
        if let Some(sketch) = &sketch {
            let copies = |kept: &Sketch| {
                (fitted || !kept.fitted) && overlap(&kept.standard, &sketch.standard) > self.threshold
            };
            if let Some(index) = self.sketches.iter().position(copies) {
                self.sketches.swap(index, index / 2);
                return Verdict::NearCopy;
            }
        }
        let Some(feature) = self.oriented(pool, recipe) else { return Verdict::Unusable };
        let copies = |kept: &Feature| {
            (fitted || kept.size.constants == 0)
                && overlap(&kept.standard, &feature.standard) > self.threshold
        };
        if self.places.iter().any(|&place| copies(&pool[place])) {
            return Verdict::NearCopy;
        }
        let Some(place) = self.adopt(pool, feature) else { return Verdict::Twin };
        self.places.push(place);
        self.sketches.extend(sketch);
        Verdict::Kept
    }

    /// Adds `feature` to the pool, unless it is the twin of one met before.
    pub fn adopt(&mut self, pool: &mut Pool, feature: Feature) -> Option<usize> {
        let correlation = feature.correlation(self.target).abs();
        let is_twin = |&(other, place): &(f64, usize)| {
            (other - correlation).abs() < TWIN_GAP
                && overlap(&pool[place].standard, &feature.standard) > IDENTICAL
        };
        if self.known.iter().any(is_twin) {
            return None;
        }
        let place = pool.push(feature);
        self.known.push((correlation, place));
        Some(place)
    }

    /// The candidate's feature. A difference is turned so that it is positive, or else rises with the target.
    pub fn oriented(&self, pool: &Pool, recipe: Recipe) -> Option<Feature> {
        let feature = pool.build(recipe)?;
        let falls = || feature.high <= 0.0 || (feature.low < 0.0 && feature.correlation(self.target) < 0.0);
        if recipe.operator == Operator::Sub && falls() {
            return pool.build(Recipe { left: recipe.right, right: recipe.left, ..recipe });
        }
        Some(feature)
    }

    fn sketch(pool: &Pool, recipe: Recipe) -> Option<[f32; SKETCH_ROWS]> {
        let (mut values, mut standard) = ([0.0; SKETCH_ROWS], [0.0; SKETCH_ROWS]);
        let values = &mut values[..pool.rows.min(SKETCH_ROWS)];
        pool.fill(values, recipe);
        Moments::of(values)?.standardise(&mut standard, values);
        Some(standard)
    }
}
