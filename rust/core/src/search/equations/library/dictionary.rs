//! The score test: how much of a residual each piece would explain at a site.

use rustc_hash::FxHashSet;

use super::{Basis, Named};
use crate::eval::Evaluator;
use crate::expression::{Function, Sum, Term};
use crate::kernels::{self, elementary, finite_or_zero};
use crate::search::equations::problem::Problem;
use crate::{Table, linalg, work};

/// Pieces in one matrix product. Its result stays in the second-level cache.
const TILE: usize = 256;
/// Single precision resolves a piece's own part only down to this share of its square.
const RESOLUTION: f32 = 3e-6;
/// A piece is a hit if it explains this much of what the best cheaper piece does.
const NEAR_RECORD: f32 = 0.85;

/// Whether a piece is scored by its values, or by the logarithm of their magnitude.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Addend,
    Factor,
}

#[derive(Debug, Clone)]
pub struct Piece {
    pub name: &'static str,
    pub term: Term,
    pub cost: f64,
    /// Whether it is negative on some row.
    pub signed: bool,
    /// The largest magnitude of its scored values.
    pub size: f64,
}

impl Piece {
    /// Equal for the points of one grid, which would all lead to the same fit.
    pub fn family(&self) -> u64 {
        self.term.fingerprint(&|value| u64::from(value < 0.0))
    }
}

struct Tile {
    pieces: Vec<Piece>,
    /// Row after row, each piece over its size.
    values: Vec<f32>,
}

/// Pieces by rising cost.
pub struct Dictionary {
    rows: usize,
    usage: Use,
    /// The share of a residual that a piece can explain at best.
    reach: f32,
    tiles: Vec<Tile>,
}

/// Which piece, times `weight`, explains most of what `basis` leaves of `residual`.
pub struct ScoreTest<'a> {
    pub weight: &'a [f64],
    pub residual: &'a [f64],
    pub basis: &'a Basis,
}

#[derive(Debug, Clone, Copy)]
pub struct Hit<'a> {
    pub piece: &'a Piece,
    /// The squared partial correlation.
    pub share: f64,
    pub coefficient: f64,
}

impl Hit<'_> {
    /// The nats that the piece would save, net of its cost, on `effective_rows`.
    pub fn saving(&self, effective_rows: f64) -> f64 {
        -0.5 * effective_rows * (1.0 - self.share).max(1e-5).ln() - self.piece.cost
    }
}

impl Dictionary {
    /// Evaluates `terms` on `table`, and keeps those that are defined, vary and use allowed functions.
    pub fn new(problem: &Problem, terms: Vec<Named>, table: &Table, usage: Use) -> Self {
        let mut costed: Vec<(f64, Named)> =
            terms.into_iter().map(|piece| (problem.costs.term(&piece.1), piece)).collect();
        if !problem.limits.is_unlimited() {
            costed.retain(|(_, (_, term))| problem.limits.allows(&term.clone().into()));
        }
        costed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut seen = FxHashSet::default();
        costed.retain(|(_, (_, term))| seen.insert(term.fingerprint(&f64::to_bits)));
        let mut costed = costed.into_iter().peekable();
        let batches =
            std::iter::from_fn(|| costed.peek().is_some().then(|| costed.by_ref().take(TILE).collect()));
        let tiles = work::map(batches, |batch| Tile::new(batch, table, usage));
        Self {
            rows: table.rows(),
            usage,
            reach: 1.0,
            tiles: tiles.into_iter().filter(|tile| !tile.pieces.is_empty()).collect(),
        }
    }

    /// Marks the pieces as points of a grid. None fits exactly, so among near fits the cheaper one wins.
    pub fn coarse(self) -> Self {
        Self { reach: 0.985, ..self }
    }

    /// Each piece, cheapest first, with its scored values over its size.
    pub fn columns(&self) -> impl Iterator<Item = (&Piece, Vec<f64>)> {
        self.tiles.iter().flat_map(|tile| {
            let values = |place: usize| {
                tile.values[place..].iter().step_by(tile.pieces.len()).map(|&v| f64::from(v)).collect()
            };
            tile.pieces.iter().enumerate().map(move |(place, piece)| (piece, values(place)))
        })
    }

    pub fn usage(&self) -> Use {
        self.usage
    }

    /// For each test, the pieces among the cheapest `most` that no cheaper piece clearly beats.
    pub fn scan(&self, tests: &[ScoreTest], most: usize) -> Vec<Vec<Hit<'_>>> {
        let mut hits = vec![Vec::new(); tests.len()];
        if tests.is_empty() {
            return hits;
        }
        let (mut linear, mut squared) = (Vec::new(), Vec::new());
        let units: Vec<f64> =
            tests.iter().map(|test| self.append_test(test, &mut linear, &mut squared)).collect();
        let mut records = vec![0.0f32; tests.len()];
        let [mut products, mut squares, mut norms, mut shares] = [const { Vec::<f32>::new() }; 4];
        for tile in self.tiles.iter().take(most.div_ceil(TILE)) {
            let count = tile.pieces.len();
            products.resize(count * linear.len() / self.rows, 0.0);
            norms.resize(count * tests.len(), 0.0);
            squares.resize(tile.values.len(), 0.0);
            shares.resize(count, 0.0);
            kernels::map(&mut squares, &tile.values, |value| value * value);
            linalg::product(&mut products, &tile.values, &linear, self.rows);
            linalg::product(&mut norms, &squares, &squared, self.rows);
            let mut columns = products.chunks_exact(count);
            for (index, own) in norms.chunks_exact_mut(count).enumerate() {
                let along = columns.next().expect("one column per test");
                shares.copy_from_slice(own);
                for explained in columns.by_ref().take(tests[index].basis.columns.len()) {
                    kernels::update(own, explained, |own, explained| own - explained * explained);
                }
                kernels::update(own, &shares, |own, whole| own.max(0.0) + RESOLUTION * whole + 1e-30);
                let reach = self.reach;
                kernels::zip(&mut shares, along, own, move |along, own| reach * along * along / own);
                let record = &mut records[index];
                for (place, &share) in shares.iter().enumerate() {
                    // Near one, what counts is the share left unexplained.
                    if share > NEAR_RECORD * *record && 1.0 - share < 3.0 * (1.0 - *record) + 1e-4 {
                        *record = record.max(share);
                        let piece = &tile.pieces[place];
                        let coefficient = units[index] * f64::from(along[place] / own[place]) / piece.size;
                        hits[index].push(Hit { piece, share: f64::from(share), coefficient });
                    }
                }
            }
        }
        hits
    }

    /// Appends the test's columns, and returns the unit of its coefficients.
    fn append_test(&self, test: &ScoreTest, linear: &mut Vec<f32>, squared: &mut Vec<f32>) -> f64 {
        let mut residual = test.residual.to_vec();
        test.basis.remove_from(&mut residual);
        let length = |values: &[f64]| kernels::dot(values, values).sqrt();
        let (weight_length, residual_length) = (length(test.weight), length(&residual));
        kernels::scale(&mut residual, residual_length.recip());
        let unit = weight_length.recip();
        let append = |out: &mut Vec<f32>, column: &[f64], by: f64| {
            let start = out.len();
            out.resize(start + self.rows, 0.0);
            kernels::zip(&mut out[start..], column, test.weight, |v, w| single(v * by * (w * unit)));
        };
        for column in std::iter::once(&residual).chain(&test.basis.columns) {
            append(linear, column, 1.0);
        }
        append(squared, test.weight, unit);
        residual_length * unit
    }
}

/// Rounds to single precision, without the denormals that slow a matrix product down.
#[inline(always)]
fn single(value: f64) -> f32 {
    if value.abs() > 1e-12 { finite_or_zero(value) as f32 } else { 0.0 }
}

impl Tile {
    fn new(batch: Vec<(f64, Named)>, table: &Table, usage: Use) -> Self {
        let rows = table.rows();
        let (mut evaluator, mut scored) = (Evaluator::default(), vec![0.0; rows]);
        let (mut pieces, mut by_piece) = (Vec::with_capacity(batch.len()), vec![0.0; batch.len() * rows]);
        for (cost, (name, term)) in batch {
            let mut sum = Sum::from(term);
            let values = evaluator.evaluate(&sum, table);
            let negatives = kernels::count(values, |value| value < 0.0);
            let mut term = sum.terms.remove(0);
            let turned = usage == Use::Factor && negatives == rows && turn_over(&mut term);
            scored.copy_from_slice(values);
            if usage == Use::Factor {
                log_magnitudes(&mut scored);
            }
            let size = kernels::largest_magnitude(&scored);
            let is_flat = usage == Use::Factor && size < 1e-9;
            if size.is_normal() && kernels::sum(&scored).is_finite() && !is_flat {
                let unit = size.recip();
                kernels::map(&mut by_piece[pieces.len() * rows..][..rows], &scored, |value| {
                    single(value * unit)
                });
                pieces.push(Piece { name, term, cost, signed: negatives > 0 && !turned, size });
            }
        }
        Self { values: linalg::transposed(&by_piece[..pieces.len() * rows], rows), pieces }
    }
}

/// Replaces each value by `log|value|`, less their mean. A zero counts as a small value.
pub fn log_magnitudes(values: &mut [f64]) {
    let least = 1e-30 * kernels::largest_magnitude(values);
    let mut magnitudes = vec![0.0; values.len()];
    kernels::map(&mut magnitudes, values, |value| value.abs() + least);
    elementary::log(values, &magnitudes);
    let mean = kernels::sum(values) / values.len() as f64;
    kernels::update(values, &magnitudes, |log, _| log - mean);
}

/// Negates a piece that is a bracket, so that it can take any power. Says whether it was one.
fn turn_over(term: &mut Term) -> bool {
    let [factor] = &mut term.factors[..] else { return false };
    let is_bracket = factor.function() == Some(Function::Group);
    for inner in factor.argument_mut().filter(|_| is_bracket).into_iter().flat_map(|sum| &mut sum.terms) {
        inner.coefficient.value = -inner.coefficient.value;
    }
    is_bracket
}
