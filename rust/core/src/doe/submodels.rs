//! The second stage: the hereditary submodels that occur most often among the good models.

use std::cmp::Reverse;

use super::Space;
use crate::Result;
use crate::work::Stop;

/// Entries of the raster read, for each that it holds, before the search settles for what it has.
/// The most frequent branches come first, and a raster with a clear pattern needs a tenth of this.
const READINGS: usize = 300;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Submodel {
    pub effects: Vec<usize>,
    pub count: usize,
}

/// The `top` most frequent submodels of each of the `sizes`, by branch and bound.
///
/// `raster` holds models of `width` effects end to end, each in rising order.
pub fn most_frequent(
    space: &Space,
    raster: &[u16],
    width: usize,
    sizes: &[usize],
    top: usize,
    stop: &Stop,
) -> Result<Vec<Submodel>> {
    let mut bars = vec![usize::MAX; sizes.iter().max().map_or(0, |largest| largest + 1)];
    for &size in sizes {
        bars[size] = 0;
    }
    let mut search = Search {
        space,
        raster,
        top,
        best: vec![Vec::new(); bars.len()],
        bars,
        model: Vec::new(),
        present: space.flags(&[]),
        budget: READINGS * raster.len().max(1 << 14),
        stop,
    };
    let rows: Vec<Tail> =
        (0..raster.len()).step_by(width).map(|at| (at as u32, (at + width) as u32)).collect();
    search.extend(&rows)?;
    Ok(search.best.concat())
}

/// Where the effects of a row that follow the current submodel start and end in the raster.
type Tail = (u32, u32);

struct Search<'a> {
    space: &'a Space,
    raster: &'a [u16],
    top: usize,
    /// By size: the most frequent submodels so far, and the count that another must exceed to join them.
    best: Vec<Vec<Submodel>>,
    bars: Vec<usize>,
    model: Vec<usize>,
    present: Vec<bool>,
    budget: usize,
    stop: &'a Stop,
}

impl Search<'_> {
    /// Visits the extensions of the current submodel, given the rows that contain it.
    fn extend(&mut self, rows: &[Tail]) -> Result<()> {
        self.stop.check()?;
        let mut counts = vec![0; self.space.effects()];
        for &(start, end) in rows {
            for &effect in &self.raster[start as usize..end as usize] {
                counts[usize::from(effect)] += 1;
            }
        }
        self.budget = self.budget.saturating_sub(counts.len() + counts.iter().sum::<usize>());
        let lowest_bar = self.bars.iter().skip(self.model.len() + 1).min().copied().unwrap_or(usize::MAX);
        let mut frequent: Vec<usize> = (0..counts.len()).filter(|&e| counts[e] > lowest_bar).collect();
        frequent.sort_by_key(|&effect| Reverse(counts[effect]));

        let mut branches = frequent.clone();
        branches.retain(|&effect| self.space.allows(effect, &self.present));
        for &effect in &branches {
            self.offer(effect, counts[effect]);
        }
        // Adding j later effects leaves no more rows than the j-th most frequent of them has.
        let promising = |search: &Self, effect: usize| {
            let later = frequent.iter().filter(|&&other| other > effect);
            let mut bounds = later.zip(search.bars.iter().skip(search.model.len() + 2));
            search.budget > 0 && bounds.any(|(&other, &bar)| counts[other].min(counts[effect]) > bar)
        };
        branches.retain(|&effect| promising(self, effect));
        for (&effect, rows) in branches.iter().zip(self.deal(rows, &branches, &counts)) {
            if promising(self, effect) {
                self.model.push(effect);
                self.present[effect] = true;
                self.extend(&rows)?;
                self.present[effect] = false;
                self.model.pop();
            }
        }
        Ok(())
    }

    /// For each branch, the rows that contain its effect.
    fn deal(&self, rows: &[Tail], branches: &[usize], counts: &[usize]) -> Vec<Vec<Tail>> {
        let mut hands: Vec<Vec<Tail>> = branches.iter().map(|&e| Vec::with_capacity(counts[e])).collect();
        let Some(&last) = branches.iter().max() else { return hands };
        let mut hand_of = vec![usize::MAX; last + 1];
        for (hand, &effect) in branches.iter().enumerate() {
            hand_of[effect] = hand;
        }
        for &(start, end) in rows {
            for at in start..end {
                let Some(&hand) = hand_of.get(usize::from(self.raster[at as usize])) else { break };
                if let Some(hand) = hands.get_mut(hand) {
                    hand.push((at + 1, end));
                }
            }
        }
        hands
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
