//! The search from end to end: the inputs, a round for each depth, and the final ranking.

use std::time::Instant;

use ndarray::ArrayView2;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::column::direction;
use super::generator::Tally;
use super::pool::{Feature, Pool};
use super::ranking::{distinct, residual_terms, with_terms};
use super::round::{Frontier, Record};
use super::scorers::{Judge, Scorer};
use super::state::{Search, Settings};
use super::targets::Targets;
use crate::expression::Sum;
use crate::limits::Limits;
use crate::table::take;
use crate::work::{self, Stop};
use crate::{Error, Result};

/// Columns gathered together: two cache lines of a table stored row after row.
const GATHERED: usize = 16;

/// A feature that made the final ranking.
#[derive(Debug, Clone, PartialEq)]
pub struct Ranked {
    pub expression: Sum,
    pub score: f64,
    pub depth: usize,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    /// Best first.
    pub features: Vec<Ranked>,
    /// From depth 0, the inputs.
    pub trace: Vec<Record>,
    /// Near copies dropped from the final ranking.
    pub redundant: usize,
}

/// Each row's place in a random order, and the targets in that order, centred and of length one.
pub fn shuffled(targets: &ArrayView2<f64>, seed: u64) -> (Vec<usize>, Vec<Vec<f64>>) {
    let mut order: Vec<_> = (0..targets.nrows()).collect();
    order.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
    let directions = targets.columns().into_iter().filter_map(|target| {
        let largest = target.fold(0.0, |largest: f64, y| largest.max(y.abs()));
        direction(&take(&target.mapv(|y| y / largest).to_vec(), &order))
    });
    let directions = directions.collect();
    let mut places = vec![0; order.len()];
    for (place, &row) in order.iter().enumerate() {
        places[row] = place;
    }
    (places, directions)
}

/// The features of `table` that best predict any column of `targets`. Constant targets have none.
pub fn search(
    (table, targets): (ArrayView2<f64>, ArrayView2<f64>),
    settings: &Settings,
    limits: &Limits,
    scorer: Scorer,
    stop: &Stop,
) -> Result<Outcome> {
    if table.nrows() != targets.nrows() {
        return Err(Error::Invalid("the table and the target must have the same number of rows.".into()));
    }
    let started = Instant::now();
    let (row_places, targets) = shuffled(&targets, settings.seed);
    if targets.is_empty() {
        return Ok(Outcome { features: Vec::new(), trace: Vec::new(), redundant: 0 });
    }
    let (pool, kept) = inputs(&table, &row_places, limits);
    let mut search =
        Search { pool, kept, targets: &targets, row_places: &row_places, settings, limits, scorer, stop };

    let ranked = search.ranked(&search.kept)?;
    search.kept = ranked.iter().map(|&(place, _)| place).collect();
    let mut trace = vec![Record {
        tally: Tally { proposed: table.ncols(), numeric: table.ncols() - ranked.len(), ..Tally::default() },
        kept: ranked.len(),
        best_score: ranked.first().map_or(0.0, |&(_, score)| score),
        seconds: started.elapsed().as_secs_f64(),
        ..Record::default()
    }];
    let mut frontier = Frontier { beam: search.kept.clone(), ..Frontier::default() };
    for depth in 1..=settings.depth {
        let (next, record) = search.round(&frontier, depth == settings.depth)?;
        frontier = next;
        trace.push(record);
    }
    let (features, redundant) = search.conclude()?;
    Ok(Outcome { features, trace, redundant })
}

/// The pool of the columns that vary, and their places in it.
pub fn inputs(table: &ArrayView2<f64>, row_places: &[usize], limits: &Limits) -> (Pool, Vec<usize>) {
    let blocks = table.axis_chunks_iter(ndarray::Axis(1), GATHERED).enumerate();
    let features = work::map(blocks, |(index, block)| {
        let gather = |(offset, source): (usize, ndarray::ArrayView1<f64>)| {
            let (column, mut values) = (index * GATHERED + offset, vec![0.0; row_places.len()]);
            ndarray::Zip::from(source).and(row_places).for_each(|&value, &place| values[place] = value);
            Feature::input(column, values, limits.dimension(column))
        };
        block.columns().into_iter().enumerate().filter_map(gather).collect::<Vec<_>>()
    });
    let mut pool = Pool::new(row_places.len());
    let places = features.into_iter().flatten().map(|feature| pool.push(feature)).collect();
    (pool, places)
}

impl Search<'_> {
    /// `places` with their scores against the target alone, best first.
    fn ranked(&self, places: &[usize]) -> Result<Vec<(usize, f64)>> {
        let pool = &self.pool;
        let judge = Judge::new(self.scorer, pool, &Targets::alone(self.targets), self.row_places)?;
        let scored = judge.score(
            places,
            pool.rows,
            |out, place| out.copy_from_slice(&pool[place].values),
            self.stop,
        )?;
        let merit = |(place, score)| (self.scorer.merit(score, pool[place].size, pool.rows), place, score);
        let mut merits: Vec<(f64, usize, f64)> = scored.into_iter().map(merit).collect();
        merits.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(merits.into_iter().map(|(_, place, score)| (place, score)).collect())
    }

    fn conclude(&mut self) -> Result<(Vec<Ranked>, usize)> {
        let &Settings { max_features, threshold, include_originals, residual_slots, .. } = self.settings;
        let mut choices = self.kept.clone();
        choices.retain(|&place| include_originals || self.pool[place].depth > 0);
        let mut terms = Vec::new();
        if residual_slots > 0 {
            let most = residual_slots.min(max_features);
            terms = residual_terms(&mut self.pool, self.limits, &choices, &self.targets[0], most);
            choices.extend(terms.iter().filter(|term| !self.kept.contains(term)));
        }
        let (pool, ranked) = (&self.pool, self.ranked(&choices)?);
        let order: Vec<_> = ranked.iter().map(|&(place, _)| place).collect();
        let (chosen, redundant) = distinct(pool, &order, self.targets, max_features, threshold, self.stop)?;
        let chosen = with_terms(pool, chosen, &terms, threshold);
        let describe = |&(place, score): &(usize, f64)| Ranked {
            expression: pool.expression(place).tidy(),
            score,
            depth: pool[place].depth,
        };
        let mut features: Vec<_> =
            ranked.iter().filter(|(place, _)| chosen.contains(place)).map(describe).collect();
        features.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok((features, redundant))
    }
}
