//! The third stage: the posterior probability of models, found by a beam that grows an effect at a time.

use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use super::space::binomial;
use super::subset::{Fit, Subset};
use super::{Gram, Heredity, Space};
use crate::Result;
use crate::work::{self, Stop};

/// Effect sparsity: every size from none to a third of the runs (or of the candidates, if fewer) is
/// equally likely, and each further effect halves the probability.
const SPARSITY: usize = 3;
const DENSE_DECAY: f64 = 0.5;
/// The most models that are kept of each size: nearly all of the posterior in a design of 12 runs.
const WIDE: usize = 384;
/// The fewest that are weighed and grown.
const NARROW: usize = 24;
/// Multiplications allowed for each size. It narrows the beam where effects are many or models large.
const WORK: usize = 40_000_000;
/// Weighing ends where the models are this many nats behind the best so far.
const NEGLIGIBLE: f64 = 7.0;
/// The search ends at a size whose best model is this many nats behind.
const HOPELESS: f64 = 40.0;
/// Models in a task: enough to outweigh handing it to a thread.
const BATCH: usize = 32;

/// A model, with the logarithm of its prior probability times its Bayes factor against noise alone.
#[derive(Debug, Clone, PartialEq)]
pub struct Weighed {
    pub effects: Vec<usize>,
    pub log_weight: f64,
}

/// The probability of a model before the data are seen.
///
/// Its size is drawn first, then how many of its effects are main effects, then which, and then which
/// of the other effects that those allow.
struct Prior<'a> {
    space: &'a Space,
    mains: usize,
    /// Sizes up to this are equally likely.
    sparse: usize,
}

impl<'a> Prior<'a> {
    fn new(space: &'a Space, gram: &Gram) -> Self {
        let mains = space.parents.iter().filter(|parents| parents.is_empty()).count();
        Self { space, mains, sparse: gram.freedom.min(space.effects()).div_ceil(SPARSITY) }
    }

    /// How many of `effects` have parents and are allowed beside those `present`.
    fn allowed(&self, effects: impl Iterator<Item = usize>, present: &[bool]) -> usize {
        effects.filter(|&e| !self.space.parents[e].is_empty() && self.space.allows(e, present)).count()
    }

    /// The main effects of a model, and the other effects that it allows.
    fn shape(&self, model: &[usize], present: &[bool]) -> (usize, usize) {
        let mains = model.iter().filter(|&&effect| self.space.parents[effect].is_empty()).count();
        (mains, self.allowed(0..self.space.effects(), present))
    }

    fn log(&self, size: usize, (mains, allowed): (usize, usize)) -> f64 {
        if size == 0 {
            return 0.0;
        }
        let fewest = usize::from(self.space.heredity != Heredity::None);
        let fewest = fewest.max(size.saturating_sub(self.space.effects() - self.mains));
        let splits = (size.min(self.mains) + 1 - fewest) as f64;
        let choices = splits * binomial(self.mains, mains) * binomial(allowed, size - mains);
        size.saturating_sub(self.sparse) as f64 * DENSE_DECAY.ln() - choices.ln()
    }
}

/// The log weight of each model: minus infinity if it is aliased or saturated.
fn weigh(prior: &Prior, gram: &Gram, models: &[Vec<usize>], stop: &Stop) -> Result<Vec<f64>> {
    let space = prior.space;
    let batches = work::map(models.chunks(BATCH), |batch| {
        stop.check()?;
        let mut evidence = Evidence::new(gram);
        let weight = |model: &Vec<usize>| {
            prior.log(model.len(), prior.shape(model, &space.flags(model))) + evidence.log_factor(model)
        };
        Ok(batch.iter().map(weight).collect::<Vec<_>>())
    });
    Ok(batches.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// The models of up to `largest` effects that hold the posterior. The beam also passes through the `seeds`.
pub fn search(
    space: &Space,
    gram: &Gram,
    seeds: &[Vec<usize>],
    largest: usize,
    stop: &Stop,
) -> Result<Vec<Weighed>> {
    let prior = Prior::new(space, gram);
    let mut found = vec![Weighed { effects: Vec::new(), log_weight: 0.0 }];
    let (mut beam, mut best) = (vec![Vec::new()], 0.0_f64);
    for size in 1..=largest.min(space.effects()) {
        beam = grow(&prior, gram, &beam, stop)?;
        let missed: Vec<_> = seeds.iter().filter(|s| s.len() == size && !beam.contains(s)).cloned().collect();
        let seeded = missed.len();
        beam.splice(..0, missed);

        // Weighing is slow, so it goes down the beam in doubling steps for as long as the models matter.
        let mut weights: Vec<f64> = Vec::new();
        while weights.len() < beam.len() {
            let step = &beam[weights.len()..beam.len().min((seeded + NARROW).max(2 * weights.len()))];
            let latest = weigh(&prior, gram, step, stop)?;
            best = best.max(highest(&latest));
            weights.extend(&latest);
            if highest(&latest) < best - NEGLIGIBLE {
                break;
            }
        }
        let finite = beam.iter().zip(&weights).filter(|(_, log_weight)| log_weight.is_finite());
        found.extend(finite.map(|(model, &log_weight)| Weighed { effects: model.clone(), log_weight }));
        if highest(&weights) < best - HOPELESS && seeds.iter().all(|seed| seed.len() <= size) {
            break;
        }
        // Large effects hide each other until all are in, so even improbable models of a sparse size are grown.
        let wanted = if size < prior.sparse { WIDE } else { weights.len().min(WIDE / 4) };
        beam.truncate(seeded + wanted.min(WORK / (space.effects() * size * size)).max(NARROW));
    }
    Ok(found)
}

fn highest(weights: &[f64]) -> f64 {
    weights.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// The most promising models with one effect more than a model of the beam, the best first.
fn grow(prior: &Prior, gram: &Gram, beam: &[Vec<usize>], stop: &Stop) -> Result<Vec<Vec<usize>>> {
    let space = prior.space;
    let batches = work::map(beam.chunks(BATCH).zip((0..).step_by(BATCH)), |(batch, first)| {
        stop.check()?;
        let (mut subset, mut children) = (Subset::new(gram), Vec::new());
        for (model, index) in batch.iter().zip(first..) {
            subset.set(model);
            let mut present = space.flags(model);
            let (mains, allowed) = prior.shape(model, &present);
            // Most neighbours in the list of effects give a model of the same shape.
            let mut last = None;
            for effect in 0..space.effects() {
                if present[effect] || !space.allows(effect, &present) {
                    continue;
                }
                let Some(promise) = promise(subset.peek(effect), gram) else { continue };
                let own = || space.children[effect].iter().copied();
                let before = prior.allowed(own(), &present);
                present[effect] = true;
                let gained = prior.allowed(own(), &present) - before;
                present[effect] = false;
                let shape = (mains + usize::from(space.parents[effect].is_empty()), allowed + gained);
                let known = last.filter(|&(known, _)| known == shape);
                let (_, log_prior) =
                    *last.insert(known.unwrap_or_else(|| (shape, prior.log(model.len() + 1, shape))));
                children.push((promise + log_prior as f32, index, effect));
            }
        }
        Ok(children)
    });
    let mut children: Vec<(f32, usize, usize)> = batches.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let mut seen = FxHashSet::default();
    seen.reserve(children.len());
    let keys: Vec<u64> = beam.iter().map(|model| space.key(model)).collect();
    children.retain(|&(_, index, effect)| seen.insert(keys[index] ^ space.key(&[effect])));
    let order = |a: &(f32, usize, usize), b: &(f32, usize, usize)| {
        b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2)))
    };
    if children.len() > WIDE {
        children.select_nth_unstable_by(WIDE, order);
        children.truncate(WIDE);
    }
    children.sort_unstable_by(order);
    let join = |&(_, index, effect): &(f32, usize, usize)| {
        let (low, high) = beam[index].split_at(beam[index].partition_point(|&other| other < effect));
        [low, &[effect], high].concat()
    };
    Ok(children.iter().map(join).collect())
}

/// A quick stand-in for the log Bayes factor, to order models with the same number of effects.
#[inline]
fn promise(fit: Fit, gram: &Gram) -> Option<f32> {
    let variance = fit.variance(gram).filter(|_| !fit.aliased)?;
    let left = (gram.freedom - fit.rank) as f32;
    Some(-0.5 * left * (variance as f32 * gram.freedom as f32).ln() - fit.rank as f32)
}

#[cfg(test)]
mod tests {
    use super::super::testing::{Data, second_order};
    use super::*;

    #[test]
    fn the_prior_gives_each_sparse_size_the_same_probability() {
        for heredity in [Heredity::None, Heredity::Weak] {
            let (space, data) = (second_order(6, 2, heredity), Data::random(12, 23, &[], 1));
            let prior = Prior::new(&space, &data.gram());
            for size in 1..=4 {
                let chance = |model: &[usize]| prior.log(size, prior.shape(model, &space.flags(model))).exp();
                let total: f64 = space.enumerate(size, 99_999).unwrap().chunks(size).map(chance).sum();
                assert!((total - 1.0).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn the_beam_finds_the_best_model_and_nearly_all_of_the_posterior() {
        let (space, stop) = (second_order(8, 0, Heredity::Weak), Stop::default());
        let list = |size| space.enumerate(size, 99_999).unwrap().chunks(size).map(<[_]>::to_vec).collect();
        let models = [vec![vec![]], list(1), list(2), list(3), list(4)].concat();
        for seed in 0..5 {
            let data = Data::random(14, 36, &[(0, 1.2), (9, 1.0)], seed);
            let exact = weigh(&Prior::new(&space, &data.gram()), &data.gram(), &models, &stop).unwrap();
            let found = search(&space, &data.gram(), &[], 4, &stop).unwrap();
            let found: Vec<f64> = found.iter().map(|model| model.log_weight).collect();
            let mass = |weights: &[f64]| weights.iter().map(|weight| weight.exp()).sum::<f64>();
            assert_eq!(highest(&found), highest(&exact));
            assert!((0.95..1.000_001).contains(&(mass(&found) / mass(&exact))));
        }
    }
}
