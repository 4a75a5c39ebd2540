//! The candidates that one equation leads to.

mod catalogue;
mod gaps;
mod insert;
mod offers;
mod periodogram;
mod pursuit;
mod rewrite;
mod sparse;
mod starts;
mod survey;

pub use catalogue::catalogue;
pub use sparse::{prefactor, product_starts, sparse_starts, whole_powers};
pub use starts::first_starts;

use rustc_hash::FxHashSet;

use super::library::Library;
use super::refine::{Bench, Candidate};
use crate::expression::Sum;

/// How far one expansion looks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The small dictionary alone.
    Near,
    /// All dictionaries, shapes and rewrites.
    Far,
    /// Fast waves as well.
    Farthest,
}

/// Scored insertions that are tried in one expansion.
const NEAR_INSERTIONS: usize = 10;
const FAR_INSERTIONS: usize = 56;

pub fn candidates(bench: &Bench, library: &Library, parent: &Sum, reach: Reach) -> Vec<Candidate> {
    let mut candidates = vec![Candidate { expression: parent.clone(), literal: false }];
    if reach == Reach::Near {
        candidates.extend(insert::near(bench, library, parent, NEAR_INSERTIONS));
        candidates.extend(rewrite::bends(bench, parent));
    } else {
        candidates.extend(insert::far(bench, library, parent, FAR_INSERTIONS));
        candidates.extend(rewrite::rewrites(bench, parent));
    }
    if reach == Reach::Farthest {
        candidates.extend(periodogram::fast_waves(bench, parent));
    }
    distinct(candidates)
}

/// Leaves out each candidate that has the form of an earlier one, and much the same constants.
fn distinct(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let mut seen = FxHashSet::default();
    let blur = |value: f64| (2.0 * value.abs().ln()).round().copysign(value).to_bits();
    candidates.retain(|candidate| seen.insert(candidate.expression.fingerprint(&blur)));
    candidates
}
