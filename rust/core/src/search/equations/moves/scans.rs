//! Which dictionaries are scanned at which sites of a parent.

use super::insertions::Insertions;
use super::sites::Linearisation;
use crate::search::equations::library::LargeLibrary;
use crate::search::equations::refine::{Candidate, Context};

/// Lesser sites are scanned with this many of the cheapest pieces.
const LESSER_PIECES: usize = 512;
/// This many of the best insertions from the small dictionary are scored whatever their rank.
const FORCED: usize = 2;

/// Insertions that are tried in one expansion: of small pieces, of large ones, and of curves.
const SMALL: usize = 10;
const LARGE: usize = 28;
const CURVES: usize = 18;

pub fn small_pieces(context: &Context) -> Vec<Candidate> {
    let broad = Linearisation::of_whole(context, context.parent, &context.samples.broad);
    let mut insertions = Insertions::default();
    insertions.scan_both(&broad, &context.library.small, |site| site.is_main);
    insertions.best(context, SMALL, FORCED)
}

/// Pieces of the large dictionaries and curves of each column, at the parent's sites.
pub fn large_pieces(context: &Context) -> Vec<Candidate> {
    let Some(LargeLibrary { pieces: large, curves_of_each, .. }) = &context.library.large else {
        return vec![];
    };
    let linearised = Linearisation::of_whole(context, context.parent, &context.samples.quick);
    let mut insertions = Insertions::default();
    for dictionary in [&large.addends, &large.factors] {
        insertions.scan(&linearised, dictionary, usize::MAX, |site| site.is_main);
        insertions.scan(&linearised, dictionary, LESSER_PIECES, |site| !site.is_main);
    }
    let mut curves = Insertions::default();
    for of_index in curves_of_each {
        curves.scan_both(&linearised, of_index, |site| site.is_main);
    }
    [insertions.best(context, LARGE, 0), curves.best(context, CURVES, 0)].concat()
}
