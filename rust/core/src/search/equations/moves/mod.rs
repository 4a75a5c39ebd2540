//! The table of moves: the candidates that one equation leads to.

mod breakpoints;
mod insertions;
mod one_column;
mod periodogram;
mod pursuit;
mod replacements;
mod rewrite;
mod scans;
mod siblings;
mod sites;
mod sparse;
mod starts;

pub use sparse::{prefactor, sparse_starts};
pub use starts::feature_starts;

use rustc_hash::FxHashSet;

use super::refine::{Candidate, Context};
use crate::work;

/// The occasions on which moves are made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// From the constant.
    Start,
    /// With the small dictionary alone.
    Near,
    /// With the rows that seem to be gross errors.
    Regimes,
    /// For an equation of one column.
    OneColumn,
    /// With the large dictionaries.
    Far,
    /// The same, and with the scans that are too dear to make for every parent.
    Farthest,
}

type Move = (&'static str, &'static [Stage], fn(&Context) -> Vec<Candidate>);

const FAR: &[Stage] = &[Stage::Far, Stage::Farthest];
const MOVES: &[Move] = &[
    ("power law and linear law", &[Stage::Start], starts::plain_laws),
    ("power law times factors", &[Stage::Start], sparse::product_starts),
    ("insert a small piece", &[Stage::Near, Stage::Far, Stage::Farthest], scans::small_pieces),
    ("bend a term", &[Stage::Near], rewrite::bends),
    ("erf for a sigmoid", &[Stage::Near, Stage::Far, Stage::Farthest], siblings::error_functions),
    ("min for max", &[Stage::Near], siblings::mirrored_hinges),
    ("round a corner", &[Stage::Near, Stage::Far, Stage::Farthest], siblings::rounded_corners),
    ("step or hinge", &[Stage::Regimes], breakpoints::steps_and_hinges),
    ("every curve of one column", &[Stage::OneColumn], one_column::curve_starts),
    ("insert a large piece or a curve", FAR, scans::large_pieces),
    ("logarithm for a tiny power", FAR, rewrite::logarithms),
    ("replace a part", FAR, replacements::replacements),
    ("drop a part", &[Stage::Near, Stage::Far, Stage::Farthest], rewrite::drops),
    ("swap a function", FAR, siblings::swaps),
    ("function of the whole", FAR, rewrite::functions_of_whole),
    ("periodogram", &[Stage::Farthest], periodogram::waves),
    ("periodogram of squares", &[Stage::Farthest], periodogram::modulated_waves),
];

/// The names of the moves and of the sparse regressions.
pub fn names() -> impl Iterator<Item = &'static str> {
    MOVES.iter().map(|entry| entry.0).chain(sparse::names())
}

/// The parent, which may gain from being loosened, and what the moves of `stage` make of it.
pub fn candidates(context: &Context, stage: Stage) -> Vec<Candidate> {
    let moves =
        MOVES.iter().filter(|(name, stages, _)| stages.contains(&stage) && context.problem.uses(name));
    let proposed = work::map(moves, |(name, _, propose)| {
        let mut candidates = propose(context);
        for candidate in &mut candidates {
            candidate.sources.push(name);
        }
        candidates
    });
    let mut candidates: Vec<Candidate> =
        [Candidate::new(context.parent.clone())].into_iter().chain(proposed.into_iter().flatten()).collect();
    // Candidates of one form with much the same constants would lead to the same fit.
    let mut seen = FxHashSet::default();
    let blur = |value: f64| (2.0 * value.abs().ln()).round().copysign(value).to_bits();
    candidates.retain(|candidate| seen.insert(candidate.expression.fingerprint(&blur)));
    candidates
}
