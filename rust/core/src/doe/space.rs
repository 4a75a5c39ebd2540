//! The candidate effects, and which sets of them are models.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::{Error, Result};

/// Blind draws before listing the effects that may enter. Usually one effect in three may.
const BLIND_DRAWS: usize = 32;

/// Which of its parents an effect needs beside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Heredity {
    None,
    Weak,
    Strong,
}

/// Effects numbered so that parents come first: every prefix of a sorted model is then a model.
#[derive(Debug)]
pub struct Space {
    pub(super) parents: Vec<Vec<usize>>,
    pub(super) children: Vec<Vec<usize>>,
    pub(super) heredity: Heredity,
    keys: Vec<u64>,
}

impl Space {
    pub fn new(parents: Vec<Vec<usize>>, heredity: Heredity) -> Result<Self> {
        let mut children = vec![Vec::new(); parents.len()];
        for (effect, own) in parents.iter().enumerate() {
            for &parent in own {
                if parent >= effect {
                    return Err(Error::Invalid(format!("effect {effect} precedes its parent {parent}")));
                }
                children[parent].push(effect);
            }
        }
        let mut random = Pcg64Mcg::seed_from_u64(0);
        let keys = parents.iter().map(|_| random.random()).collect();
        Ok(Self { parents, children, heredity, keys })
    }

    pub(super) fn effects(&self) -> usize {
        self.parents.len()
    }

    pub(super) fn check_size(&self, size: usize) -> Result<()> {
        if size > self.effects() {
            return Err(Error::Invalid(format!("cannot choose {size} of {} effects", self.effects())));
        }
        Ok(())
    }

    /// Whether `effect` has the parents that it needs among those `present`.
    #[inline]
    pub(super) fn allows(&self, effect: usize, present: &[bool]) -> bool {
        let parents = &self.parents[effect];
        match self.heredity {
            Heredity::None => true,
            Heredity::Weak => parents.iter().fold(parents.is_empty(), |any, &parent| any | present[parent]),
            Heredity::Strong => parents.iter().fold(true, |all, &parent| all & present[parent]),
        }
    }

    /// One flag for each effect, raised for those of `model`.
    pub fn flags(&self, model: &[usize]) -> Vec<bool> {
        let mut present = vec![false; self.effects()];
        for &effect in model {
            present[effect] = true;
        }
        present
    }

    /// A fingerprint that ignores order. That of a union of disjoint models is the `^` of theirs.
    #[inline]
    pub(super) fn key(&self, model: &[usize]) -> u64 {
        model.iter().fold(0, |key, &effect| key ^ self.keys[effect])
    }

    /// A uniform draw from the effects that may enter. There is one unless every effect is present.
    #[inline]
    pub(super) fn draw(&self, present: &[bool], random: &mut Pcg64Mcg) -> usize {
        let may_enter = |effect: &usize| !present[*effect] & self.allows(*effect, present);
        let blind = (0..BLIND_DRAWS).map(|_| random.random_range(0..self.effects())).find(may_enter);
        blind.unwrap_or_else(|| {
            let open: Vec<usize> = (0..self.effects()).filter(may_enter).collect();
            open[random.random_range(0..open.len())]
        })
    }

    /// Adds random effects to `model` until it has `size`.
    pub(super) fn fill(
        &self,
        model: &mut Vec<usize>,
        present: &mut [bool],
        size: usize,
        random: &mut Pcg64Mcg,
    ) {
        while model.len() < size {
            let effect = self.draw(present, random);
            present[effect] = true;
            model.push(effect);
        }
    }

    /// Visits the models of `size` effects in lexical order. Gives up, with `false`, after `limit` of them.
    pub fn walk(&self, size: usize, limit: usize, mut visit: impl FnMut(&[usize])) -> bool {
        let (mut model, mut present) = (Vec::new(), self.flags(&[]));
        // Dead ends could outnumber the models without bound, so steps are limited too.
        let steps = limit.saturating_mul(size + 1).saturating_mul(self.effects() + 1);
        let (mut next, mut count) = (0, 0);
        for _ in 0..steps {
            if model.len() == size {
                count += 1;
                if count > limit {
                    return false;
                }
                visit(&model);
            } else if next + size - model.len() <= self.effects() {
                if self.allows(next, &present) {
                    present[next] = true;
                    model.push(next);
                }
                next += 1;
                continue;
            }
            let Some(last) = model.pop() else { return true };
            present[last] = false;
            next = last + 1;
        }
        false
    }

    /// Every model of `size` effects end to end, or `None` if there are over `limit`.
    #[cfg(test)]
    pub(super) fn enumerate(&self, size: usize, limit: usize) -> Option<Vec<usize>> {
        let mut models = Vec::new();
        self.walk(size, limit, |model| models.extend(model)).then_some(models)
    }
}

/// The number of ways to choose `k` of `n`.
pub(super) fn binomial(n: usize, k: usize) -> f64 {
    if k > n {
        return 0.0;
    }
    (0..k.min(n - k)).fold(1.0, |ways, i| ways * (n - i) as f64 / (i + 1) as f64)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{is_model, second_order};
    use super::*;

    #[test]
    fn enumeration_lists_exactly_the_hereditary_subsets() {
        for heredity in [Heredity::None, Heredity::Weak, Heredity::Strong] {
            let space = second_order(4, 1, heredity);
            let subsets = (0..1u32 << 11).map(|bits| (0..11).filter(|e| bits >> e & 1 == 1).collect());
            let mut expected: Vec<Vec<usize>> = subsets.collect();
            expected.retain(|model| model.len() == 4 && is_model(&space, model));
            expected.sort();
            assert_eq!(space.enumerate(4, expected.len()), Some(expected.concat()));
            assert_eq!(space.enumerate(4, expected.len() - 1), None);
        }
    }

    #[test]
    fn a_child_before_its_parent_is_refused() {
        assert!(Space::new(vec![vec![1], vec![]], Heredity::Weak).is_err());
    }
}
