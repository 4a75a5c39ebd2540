//! The second stage: the hereditary submodels that occur most often among the good models.

use std::cmp::Reverse;

use super::Space;
use crate::work::Stop;
use crate::{Result, kernels};

/// Sets of rows that are intersected before the search settles for what it has. The most frequent
/// branches come first, and models of up to ten effects need a small part of this.
const INTERSECTIONS: usize = 200_000;
/// Only so many of the most frequent effects are considered, which bounds the memory.
const CONSIDERED: usize = 1024;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Submodel {
    pub effects: Vec<usize>,
    pub count: usize,
}

/// The `top` most frequent submodels of each of the `sizes`, by branch and bound.
///
/// `raster` holds models of `width` effects end to end.
pub fn most_frequent(
    space: &Space,
    raster: &[u16],
    width: usize,
    sizes: &[usize],
    top: usize,
    stop: &Stop,
) -> Result<Vec<Submodel>> {
    let mut counts = vec![0; space.effects()];
    for &effect in raster {
        counts[usize::from(effect)] += 1;
    }
    let mut effects: Vec<usize> = (0..counts.len()).collect();
    effects.sort_by_key(|&effect| Reverse(counts[effect]));
    effects.truncate(CONSIDERED);

    let words = (raster.len() / width).div_ceil(64);
    let mut rows_of = vec![Vec::new(); space.effects()];
    for &effect in &effects {
        rows_of[effect] = vec![0; words];
    }
    for (row, model) in raster.chunks(width).enumerate() {
        for &effect in model {
            if let Some(word) = rows_of[usize::from(effect)].get_mut(row / 64) {
                *word |= 1 << (row % 64);
            }
        }
    }
    let mut bars = vec![usize::MAX; sizes.iter().max().map_or(0, |largest| largest + 1)];
    for &size in sizes {
        bars[size] = 0;
    }
    let (best, present) = (vec![Vec::new(); bars.len()], space.flags(&[]));
    let mut search = Search { space, rows_of, top, best, bars, model: Vec::new(), present, spent: 0, stop };
    search.extend(&vec![u64::MAX; words], &effects)?;
    Ok(search.best.concat())
}

fn count_shared(a: &[u64], b: &[u64]) -> usize {
    kernels::dispatch(
        #[inline(always)]
        || {
            let mut count = 0;
            for word in 0..a.len().min(b.len()) {
                count += (a[word] & b[word]).count_ones() as usize;
            }
            count
        },
    )
}

struct Search<'a> {
    space: &'a Space,
    /// For each effect, a bit for each row of the raster.
    rows_of: Vec<Vec<u64>>,
    top: usize,
    /// By size: the most frequent submodels so far, and the count that another must exceed to join them.
    best: Vec<Vec<Submodel>>,
    bars: Vec<usize>,
    model: Vec<usize>,
    present: Vec<bool>,
    spent: usize,
    stop: &'a Stop,
}

impl Search<'_> {
    /// Visits the extensions of the current submodel by `effects`, given the rows that contain it.
    fn extend(&mut self, rows: &[u64], effects: &[usize]) -> Result<()> {
        self.stop.check()?;
        self.spent += effects.len();
        let size = self.model.len() + 1;
        let lowest_bar = self.bars.iter().skip(size).min().copied().unwrap_or(usize::MAX);
        let mut frequent: Vec<_> =
            effects.iter().map(|&e| (e, count_shared(rows, &self.rows_of[e]))).collect();
        frequent.retain(|&(_, count)| count > lowest_bar);
        frequent.sort_by_key(|&(_, count)| Reverse(count));

        let mut branches = frequent.clone();
        branches.retain(|&(effect, _)| self.space.allows(effect, &self.present));
        for &(effect, count) in &branches {
            self.offer(effect, count);
        }
        for (effect, count) in branches {
            let later = || frequent.iter().filter(|&&(other, _)| other > effect);
            // Adding j later effects leaves no more rows than the j-th most frequent of them has.
            let mut bounds = later().zip(&self.bars[size + 1..]);
            if self.spent < INTERSECTIONS && bounds.any(|(&(_, other), &bar)| other.min(count) > bar) {
                let shared: Vec<u64> = rows.iter().zip(&self.rows_of[effect]).map(|(a, b)| a & b).collect();
                self.model.push(effect);
                self.present[effect] = true;
                self.extend(&shared, &later().map(|&(other, _)| other).collect::<Vec<_>>())?;
                self.present[effect] = false;
                self.model.pop();
            }
        }
        Ok(())
    }

    fn offer(&mut self, effect: usize, count: usize) {
        let size = self.model.len() + 1;
        if count <= self.bars[size] {
            return;
        }
        let best = &mut self.best[size];
        let effects = [&self.model[..], &[effect]].concat();
        best.insert(best.partition_point(|other| other.count >= count), Submodel { effects, count });
        best.truncate(self.top);
        if best.len() == self.top {
            self.bars[size] = best[self.top - 1].count;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Heredity;
    use super::super::sample::{Sampler, sample};
    use super::super::testing::{is_model, second_order};
    use super::*;

    #[test]
    fn the_counts_are_the_highest_that_enumeration_finds() {
        for (seed, heredity) in (0..).zip([Heredity::None, Heredity::Weak, Heredity::Strong]) {
            let (space, stop) = (second_order(5, 2, heredity), Stop::default());
            let raster = sample(&space, Sampler::OneByOne, 6, 200, seed, &stop).unwrap();
            let count = |model: &[usize]| {
                raster.chunks(6).filter(|row| model.iter().all(|&e| row.contains(&(e as u16)))).count()
            };
            let found = most_frequent(&space, &raster, 6, &[1, 3, 4], 3, &stop).unwrap();
            assert_eq!(found.len(), 9);
            for (size, found) in [1, 3, 4].into_iter().zip(found.chunks(3)) {
                let mut counts: Vec<_> =
                    space.enumerate(size, 9999).unwrap().chunks(size).map(count).collect();
                counts.sort_by_key(|&count| Reverse(count));
                for (submodel, expected) in found.iter().zip(counts) {
                    assert!(is_model(&space, &submodel.effects));
                    assert_eq!((submodel.count, count(&submodel.effects)), (expected, expected));
                }
            }
        }
    }
}
