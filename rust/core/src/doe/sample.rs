//! Random hereditary models, for spaces whose models cannot be counted.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{Heredity, Space};
use crate::Result;
use crate::work::Stop;

/// Swaps proposed for each effect of the model between two samples of the Markov chain.
const THINNING: usize = 10;
/// Samples thrown away while the Markov chain forgets its start.
const BURN_IN: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sampler {
    /// Adds one effect at a time, from those that may enter. It favours main effects.
    OneByOne,
    /// Swaps one effect at a time. In the long run every model is equally likely.
    MarkovChain,
    /// Picks any effect, and adds the parents that it lacks.
    Random,
}

/// `count` models of `size` effects end to end, each in rising order.
pub fn sample(
    space: &Space,
    sampler: Sampler,
    size: usize,
    count: usize,
    seed: u64,
    stop: &Stop,
) -> Result<Vec<u16>> {
    space.check_size(size)?;
    let random = Pcg64Mcg::seed_from_u64(seed);
    let mut draft = Draft { space, model: Vec::new(), present: space.flags(&[]), random };
    if sampler == Sampler::MarkovChain {
        draft.fill(size);
        draft.swap(BURN_IN * THINNING * size);
    }
    let mut models = Vec::with_capacity(count * size);
    for _ in 0..count {
        stop.check()?;
        match sampler {
            Sampler::MarkovChain => draft.swap(THINNING * size),
            Sampler::OneByOne => draft.truncate(0),
            Sampler::Random => draft.adopt_until(size),
        }
        draft.fill(size);
        draft.model.sort_unstable();
        models.extend(draft.model.iter().map(|&effect| effect as u16));
    }
    Ok(models)
}

struct Draft<'a> {
    space: &'a Space,
    model: Vec<usize>,
    present: Vec<bool>,
    random: Pcg64Mcg,
}

impl Draft<'_> {
    fn fill(&mut self, size: usize) {
        self.space.fill(&mut self.model, &mut self.present, size, &mut self.random);
    }

    fn truncate(&mut self, size: usize) {
        for effect in self.model.drain(size..) {
            self.present[effect] = false;
        }
    }

    /// Metropolis steps. The proposal is symmetric, so any swap that leaves a model is accepted.
    fn swap(&mut self, steps: usize) {
        for _ in 0..steps {
            let place = self.random.random_range(0..self.model.len());
            let (old, new) = (self.model[place], self.random.random_range(0..self.space.effects()));
            if self.present[new] {
                continue;
            }
            (self.present[old], self.present[new], self.model[place]) = (false, true, new);
            if !self.model.iter().all(|&effect| self.space.allows(effect, &self.present)) {
                (self.present[old], self.present[new], self.model[place]) = (true, false, old);
            }
        }
    }

    /// Starts afresh, and adopts effects until the model is full or the next family would not fit.
    fn adopt_until(&mut self, size: usize) {
        self.truncate(0);
        while self.model.len() < size {
            let (before, effect) = (self.model.len(), self.random.random_range(0..self.space.effects()));
            self.adopt(effect);
            if self.model.len() > size {
                return self.truncate(before);
            }
        }
    }

    fn adopt(&mut self, effect: usize) {
        let parents = &self.space.parents[effect];
        if self.present[effect] {
            return;
        } else if self.space.heredity == Heredity::Strong {
            for &parent in parents {
                self.adopt(parent);
            }
        } else if !self.space.allows(effect, &self.present) {
            let parent = parents[self.random.random_range(0..parents.len())];
            self.adopt(parent);
        }
        self.present[effect] = true;
        self.model.push(effect);
    }
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashMap;

    use super::super::testing::{is_model, second_order};
    use super::*;

    #[test]
    fn every_sampler_gives_hereditary_models_of_the_size() {
        for heredity in [Heredity::None, Heredity::Weak, Heredity::Strong] {
            for sampler in [Sampler::OneByOne, Sampler::MarkovChain, Sampler::Random] {
                for size in [1, 4, 12] {
                    let space = second_order(4, 2, heredity);
                    let models = sample(&space, sampler, size, 50, 1, &Stop::default()).unwrap();
                    let models: Vec<usize> = models.into_iter().map(usize::from).collect();
                    assert_eq!(models.len(), 50 * size);
                    assert!(models.chunks(size).all(|model| is_model(&space, model)));
                }
            }
        }
    }

    #[test]
    fn the_markov_chain_is_uniform() {
        let space = second_order(3, 1, Heredity::Weak);
        let total = space.enumerate(3, 999).unwrap().len() / 3;
        let models = sample(&space, Sampler::MarkovChain, 3, 1000 * total, 2, &Stop::default()).unwrap();
        let mut counts = FxHashMap::<&[u16], usize>::default();
        models.chunks(3).for_each(|model| *counts.entry(model).or_default() += 1);
        assert_eq!(counts.len(), total);
        assert!(counts.values().all(|count| (850..1150).contains(count)));
    }
}
