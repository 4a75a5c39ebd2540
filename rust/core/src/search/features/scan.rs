//! The correlations of all products, quotients, sums and differences, without building any of them.
//!
//! Three matrix products give every moment of a tile of pairs. They are in `f32`, so the scores are a
//! filter: whatever is kept is scored again from its values.

use std::ops::Range;

use super::column::none;
use super::generator::{Generator, Partners, Tally};
use super::line::Line;
use super::panel::Panel;
use super::recipe::Recipe;
use super::shortlist::{Entry, Shortlist, entry};
use super::targets::best_correlation;
use crate::Result;
use crate::kernels;
use crate::limits::Operator;
use crate::linalg::cross_products;
use crate::work::{self, Stop};

/// A tile's sides: long enough for an efficient product, short enough that its results stay in cache.
const LEFT: usize = 96;
const RIGHT: usize = 512;
/// Scores are compared with the floor this many at a time, since nearly all fall short of it.
const STRIDE: usize = 16;

/// The `length` pairs that correlate best with any of `targets`, and their squared correlations.
pub fn scan(
    generator: Generator,
    partners: &Partners,
    targets: &[Vec<f64>],
    length: usize,
    stop: &Stop,
) -> Result<(Vec<(Recipe, f32)>, Tally)> {
    let (pool, Partners { places, first_new }) = (generator.pool, partners);
    let mut symmetric = generator.operators(Operator::BINARY);
    let divides = symmetric.contains(&Operator::Div);
    symmetric.retain(|&operator| operator != Operator::Div);
    let divisors = |places: &[usize]| -> Vec<usize> {
        places.iter().copied().filter(|&place| divides && pool[place].divides).collect()
    };
    let (old_divisors, new_divisors) = (divisors(&places[..*first_new]), divisors(&places[*first_new..]));
    let plain = Panel::new(pool, places.clone(), targets, false);
    let inverse = Panel::new(pool, [&old_divisors[..], &new_divisors].concat(), targets, true);

    let (new, all_divisors) = (*first_new..places.len(), inverse.places.len());
    let mut tiles = Vec::new();
    for (lefts, rights, panel, operators) in [
        (new.clone(), 0..places.len(), &plain, &symmetric[..]),
        (new.clone(), 0..all_divisors, &inverse, &[Operator::Div]),
        (0..*first_new, old_divisors.len()..all_divisors, &inverse, &[Operator::Div]),
    ] {
        for left in pieces(lefts, LEFT).filter(|_| !operators.is_empty()) {
            let end = if operators == [Operator::Div] { rights.end } else { left.end - 1 };
            tiles.extend(pieces(rights.start..end, RIGHT).map(|right| Tile {
                left: left.clone(),
                right,
                panel,
                operators,
            }));
        }
    }

    let weights = targets.iter().map(|target| {
        let root = (pool.rows as f64).sqrt();
        target.iter().map(|t| (t * root) as f32).collect()
    });
    let scan = Scan {
        generator,
        plain: &plain,
        targets,
        weights: weights.collect(),
        shortlist: Shortlist::new(length),
    };
    let mut tally = Tally::default();
    for counted in work::map(&tiles, |tile| stop.check().map(|()| scan.tile(tile))) {
        tally += counted?;
    }
    if divides {
        let near_zero = (*first_new - old_divisors.len()) * new.len()
            + (new.len() - new_divisors.len()) * places.len().saturating_sub(1);
        tally += Tally { proposed: near_zero, numeric: near_zero, ..Tally::default() };
    }
    Ok((scan.shortlist.finish().collect(), tally))
}

/// `range` in nearly equal pieces of at most `longest`.
fn pieces(range: Range<usize>, longest: usize) -> impl Iterator<Item = Range<usize>> {
    let step = range.len().div_ceil(range.len().div_ceil(longest).max(1)).next_multiple_of(16).max(16);
    range.clone().step_by(step).map(move |start| start..range.end.min(start + step))
}

/// Some features of the plain panel against some of `panel`.
struct Tile<'a> {
    left: Range<usize>,
    right: Range<usize>,
    panel: &'a Panel,
    operators: &'a [Operator],
}

struct Scan<'a> {
    generator: Generator<'a>,
    plain: &'a Panel,
    targets: &'a [Vec<f64>],
    /// The targets with a variance of one.
    weights: Vec<Vec<f32>>,
    shortlist: Shortlist,
}

/// For each left feature of a tile, its products with the right ones.
struct Sums {
    /// The correlations, then the same weighted by each target.
    standard: Vec<f32>,
    squares: Vec<f32>,
}

impl Scan<'_> {
    fn sums(&self, tile: &Tile) -> Sums {
        let rows = self.generator.pool.rows;
        let span = |range: &Range<usize>| range.start * rows..range.end * rows;
        let multiplies =
            tile.operators.iter().any(|operator| matches!(operator, Operator::Mul | Operator::Div));
        let mut stack = vec![0.0; tile.left.len() * (1 + self.targets.len()) * rows];
        let mut slots = stack.chunks_exact_mut(rows);
        for column in self.plain.standard[span(&tile.left)].chunks_exact(rows) {
            slots.next().expect("the stack has room").copy_from_slice(column);
            for (weights, slot) in self.weights.iter().zip(&mut slots) {
                kernels::zip(slot, column, weights, |x, w| x * w);
            }
        }
        let pairs = tile.left.len() * tile.right.len();
        let mut sums =
            Sums { standard: vec![0.0; pairs * (1 + self.targets.len())], squares: vec![0.0; pairs] };
        cross_products(&mut sums.standard, &tile.panel.standard[span(&tile.right)], &stack, rows);
        if multiplies {
            let (left, right) =
                (&self.plain.squares[span(&tile.left)], &tile.panel.squares[span(&tile.right)]);
            cross_products(&mut sums.squares, right, left, rows);
        }
        sums
    }

    fn tile(&self, tile: &Tile) -> Tally {
        let (sums, width) = (self.sums(tile), tile.right.len());
        let lines = sums
            .standard
            .chunks_exact(width * (1 + self.targets.len()))
            .zip(sums.squares.chunks_exact(width));
        let (mut tally, mut found) = (Tally::default(), Vec::new());
        let (mut scores, mut scratch) = ([0.0; RIGHT], Vec::new());
        for (left, (standard, squares)) in tile.left.clone().zip(lines) {
            for &operator in tile.operators {
                let end = if operator == Operator::Div { tile.right.end } else { tile.right.end.min(left) };
                let scores = &mut scores[..end.saturating_sub(tile.right.start)];
                let line = Line {
                    plain: self.plain,
                    left,
                    panel: tile.panel,
                    first: tile.right.start,
                    standard,
                    squares,
                };
                line.score(operator, scores);
                let recipe = |j: usize| {
                    Recipe::pair(operator, self.plain.places[left], tile.panel.places[line.first + j])
                };
                self.strike_out(scores, recipe, &mut tally);
                self.collect(scores, recipe, &mut found, &mut scratch, &mut tally);
            }
            if found.len() >= RIGHT {
                self.shortlist.offer(&mut found);
            }
        }
        self.shortlist.offer(&mut found);
        tally
    }

    /// Counts a line of candidates, and gives a negative score to those that may not be proposed.
    fn strike_out(&self, scores: &mut [f32], recipe: impl Fn(usize) -> Recipe, tally: &mut Tally) {
        tally.proposed += scores.len();
        let restricted = self.generator.restricts_pairs();
        if restricted || (!scores.is_empty() && recipe(0).operator == Operator::Div) {
            for (j, score) in scores.iter_mut().enumerate() {
                if !recipe(j).is_pair() {
                    (*score, tally.proposed) = (-1.0, tally.proposed - 1);
                } else if restricted && !self.generator.admits(recipe(j), tally) {
                    *score = -1.0;
                }
            }
        }
    }

    fn collect(
        &self,
        scores: &[f32],
        recipe: impl Fn(usize) -> Recipe,
        found: &mut Vec<Entry>,
        values: &mut Vec<f64>,
        tally: &mut Tally,
    ) {
        let (pool, floor) = (self.generator.pool, self.shortlist.floor());
        for (start, chunk) in (0..).step_by(STRIDE).zip(scores.chunks(STRIDE)) {
            if none(chunk, |score| score >= floor) {
                continue;
            }
            for (j, &score) in (start..).zip(chunk).filter(|(_, score)| **score >= floor) {
                if score.is_finite() {
                    found.push(entry(score, recipe(j)));
                    continue;
                }
                values.resize(pool.rows, 0.0);
                pool.fill(values, recipe(j));
                match best_correlation(values, self.targets) {
                    Some(correlation) => found.push(entry((correlation * correlation) as f32, recipe(j))),
                    None => tally.numeric += 1,
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Axis};
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64Mcg;

    use super::*;
    use crate::limits::{Dimension, Limits};
    use crate::search::features::{inputs, shuffled};

    /// Columns of both signs, with vast offsets and of extreme scales, across several tiles.
    #[test]
    fn the_scan_agrees_with_building_every_pair() {
        let mut rng = Pcg64Mcg::seed_from_u64(0);
        let shapes = [(1.0, 1.0), (-0.5, 1.0), (1e5, 1.0), (0.01, 1e-30), (-3.0, 1e30)];
        let table = Array2::from_shape_fn((37, LEFT + 20), |(_, column)| {
            let (offset, scale) = shapes[column % shapes.len()];
            (offset + rng.random::<f64>()) * scale
        });
        let targets = ndarray::stack![Axis(1), &table.column(0) / &table.column(5), table.column(1).abs()];
        let (row_places, targets) = shuffled(&targets.view(), 0);
        let dimensions = (0..table.ncols()).map(|column| Dimension((column % 2) as f64)).collect();
        let limits = Limits { dimensions, ..Limits::default() };
        let (pool, places) = inputs(&table.view(), &row_places, &limits);
        let (generator, partners) =
            (Generator { pool: &pool, limits: &limits }, Partners { places, first_new: 9 });

        let mut expected = Tally::default();
        let count = generator.pairs(&partners, &mut expected).len();
        let (mut pairs, tally) = scan(generator, &partners, &targets, count, &Stop::default()).unwrap();
        assert_eq!((pairs.len(), tally), (count, expected));
        let mut values = vec![0.0; pool.rows];
        for &(recipe, squared) in &pairs {
            pool.fill(&mut values, recipe);
            let exact = best_correlation(&values, &targets).unwrap().powi(2);
            assert!((f64::from(squared) - exact).abs() < 1e-4, "{recipe:?}: {squared} is not {exact}");
        }

        let (mut best, _) = scan(generator, &partners, &targets, 100, &Stop::default()).unwrap();
        for list in [&mut pairs, &mut best] {
            list.sort_by_key(|&(recipe, score)| std::cmp::Reverse(entry(score, recipe)));
        }
        assert_eq!(best, pairs[..100]);
    }
}
