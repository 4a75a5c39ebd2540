//! The first stage: many overfitted models of one size that fit well.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rustc_hash::FxHashSet;

use super::subset::{Fit, Subset};
use super::{Gram, Space};
use crate::Result;
use crate::work::{self, Stop};

/// A space with at most this many models for each one wanted is listed whole: a chain would spend
/// longer in meeting the same models again.
const ENUMERATED: usize = 3;
/// A fixed number, so that the models do not depend on the threads.
const CHAINS: u64 = 4;
/// A new model cools a chain by this factor. Four proposals in vain undo that, so one in five succeeds.
const COOLING: f64 = 0.95;
const WARMING: f64 = 1.012_905_949_799_6;
/// Even the worst proposal is accepted this often, so that no chain stays in one valley.
const LEAST_ACCEPTANCE: f64 = 0.01;
/// Replacements tried for each effect dropped. They share one factorization.
const REPLACEMENTS: usize = 12;
/// Drops for each model wanted, after which a chain gives up: the rest of the space is out of reach.
const PATIENCE: usize = 50;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// Effects in each model, at least one.
    pub size: usize,
    pub models: usize,
    /// Whether a model counts again each time that a chain returns to it.
    pub duplicates: bool,
    pub seed: u64,
}

/// Models end to end, each with its effects in rising order.
#[derive(Debug, Default, PartialEq)]
pub struct Raster {
    pub effects: Vec<u16>,
    /// The standardized coefficient of each entry of `effects`.
    pub coefficients: Vec<f32>,
    /// The adjusted R² of each model.
    pub fits: Vec<f64>,
}

impl Raster {
    fn record(&mut self, model: &[usize], subset: &mut Subset, gram: &Gram) {
        subset.set(model);
        self.fits.push(1.0 - unexplained(subset.fit(), gram));
        self.effects.extend(model.iter().map(|&effect| effect as u16));
        self.coefficients.extend(subset.sizes().map(|size| size as f32));
    }

    fn copy(&mut self, other: &Self, row: usize, size: usize) {
        self.fits.push(other.fits[row]);
        self.effects.extend(&other.effects[row * size..][..size]);
        self.coefficients.extend(&other.coefficients[row * size..][..size]);
    }

    fn best(&self, Settings { size, models, .. }: Settings) -> Self {
        let mut rows: Vec<(f64, usize)> = self.fits.iter().copied().zip(0..).collect();
        rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        rows.truncate(models);
        let entries = rows.len() * size;
        let mut best = Self { effects: vec![0; entries], coefficients: vec![0.0; entries], fits: Vec::new() };
        for (rank, &(fit, row)) in rows.iter().enumerate() {
            best.fits.push(fit);
            let effects = &self.effects[row * size..][..size];
            for (&effect, &coefficient) in effects.iter().zip(&self.coefficients[row * size..]) {
                let place = rank * size + effects.iter().filter(|&&other| other < effect).count();
                (best.effects[place], best.coefficients[place]) = (effect, coefficient);
            }
        }
        best
    }
}

/// One less the adjusted R². A saturated model shows nothing, so it explains nothing.
#[inline]
fn unexplained(fit: Fit, gram: &Gram) -> f64 {
    fit.variance(gram).map_or(1.0, |variance| variance * gram.freedom as f64)
}

/// Good models, the best first: fewer than were asked for if the space has no more.
pub fn simulate(space: &Space, gram: &Gram, settings: Settings, stop: &Stop) -> Result<Raster> {
    space.check_size(settings.size)?;
    let limit = ENUMERATED * settings.models;
    if !space.walk(settings.size, limit, |_| ()) {
        return Ok(anneal(space, gram, settings, stop)?.best(settings));
    }
    let (mut raster, mut subset) = (Raster::default(), Subset::new(gram));
    space.walk(settings.size, limit, |model| {
        if !stop.is_raised() {
            raster.record(model, &mut subset, gram);
        }
    });
    stop.check()?;
    Ok(raster.best(settings))
}

fn anneal(space: &Space, gram: &Gram, settings: Settings, stop: &Stop) -> Result<Raster> {
    let mut chains: Vec<_> = (0..CHAINS).map(|index| Chain::new(space, gram, settings, index)).collect();
    let (mut raster, mut seen) = (Raster::default(), FxHashSet::default());
    seen.reserve(settings.models);
    // Chains find some models twice over, so further rounds make up the number.
    while raster.fits.len() < settings.models {
        let before = raster.fits.len();
        let quota = (settings.models - before).div_ceil(chains.len());
        for found in work::map(&mut chains, |chain| chain.run(quota, &seen, stop)) {
            let (keys, found) = found?;
            for (row, key) in keys.into_iter().enumerate() {
                if settings.duplicates || seen.insert(key) {
                    raster.copy(&found, row, settings.size);
                }
            }
        }
        if raster.fits.len() == before {
            break;
        }
    }
    Ok(raster)
}

/// Annealing that never freezes: the temperature follows the rate at which new models are found.
struct Chain<'a> {
    space: &'a Space,
    gram: &'a Gram<'a>,
    duplicates: bool,
    random: Pcg64Mcg,
    subset: Subset<'a>,
    model: Vec<usize>,
    unexplained: f64,
    temperature: f64,
}

impl<'a> Chain<'a> {
    fn new(space: &'a Space, gram: &'a Gram<'a>, settings: Settings, index: u64) -> Self {
        let mut random = Pcg64Mcg::seed_from_u64(settings.seed.wrapping_mul(CHAINS).wrapping_add(index));
        let (mut model, mut subset) = (Vec::new(), Subset::new(gram));
        space.fill(&mut model, &mut space.flags(&[]), settings.size, &mut random);
        subset.set(&model);
        let unexplained = unexplained(subset.fit(), gram);
        let duplicates = settings.duplicates;
        Self { space, gram, duplicates, random, subset, model, unexplained, temperature: 0.1 * unexplained }
    }

    /// Up to `quota` models that are not among those `known`, and their keys.
    fn run(&mut self, quota: usize, known: &FxHashSet<u64>, stop: &Stop) -> Result<(Vec<u64>, Raster)> {
        let (mut keys, mut raster, mut own) = (Vec::new(), Raster::default(), FxHashSet::default());
        own.reserve(quota);
        let (mut base, mut present) = (self.model.clone(), self.space.flags(&self.model));
        for _ in 0..PATIENCE * (quota + PATIENCE) {
            stop.check()?;
            self.open_a_place(&mut base, &mut present);
            let base_key = self.space.key(&base);
            for _ in 0..REPLACEMENTS {
                let effect = self.space.draw(&present, &mut self.random);
                if !self.accepts(effect) {
                    continue;
                }
                self.model.clone_from(&base);
                self.model.push(effect);
                let key = base_key ^ self.space.key(&[effect]);
                if self.duplicates || (!known.contains(&key) && own.insert(key)) {
                    self.temperature *= COOLING / WARMING;
                    raster.record(&self.model, &mut self.subset, self.gram);
                    self.subset.truncate(base.len());
                    keys.push(key);
                    if keys.len() == quota {
                        return Ok((keys, raster));
                    }
                }
            }
        }
        Ok((keys, raster))
    }

    /// Makes `base` the model less one effect, with random effects in place of any left without parents.
    fn open_a_place(&mut self, base: &mut Vec<usize>, present: &mut [bool]) {
        for &effect in &*base {
            present[effect] = false;
        }
        base.clone_from(&self.model);
        let dropped = base.remove(self.random.random_range(0..base.len()));
        for &effect in &*base {
            present[effect] = true;
        }
        if !self.space.children[dropped].is_empty() {
            while let Some(orphan) = base.iter().position(|&effect| !self.space.allows(effect, present)) {
                present[base.remove(orphan)] = false;
            }
            self.space.fill(base, present, self.model.len() - 1, &mut self.random);
        }
        self.subset.set(base);
    }

    /// Whether the chain moves to the model with `effect` in the open place.
    #[inline]
    fn accepts(&mut self, effect: usize) -> bool {
        let proposed = unexplained(self.subset.peek(effect), self.gram);
        let chance: f64 = self.random.random();
        let loss = (proposed - self.unexplained) / self.temperature;
        self.temperature = (self.temperature * WARMING).clamp(f64::EPSILON, 1.0 / f64::EPSILON);
        // Only a near thing needs the exponential: 1 - x <= exp(-x) <= 1 / (1 + x).
        let accepted = chance < LEAST_ACCEPTANCE.max(1.0 - loss)
            || (chance * (1.0 + loss) < 1.0 && chance < (-loss).exp());
        if accepted {
            self.unexplained = proposed;
        }
        accepted
    }
}

#[cfg(test)]
mod tests {
    use super::super::Heredity;
    use super::super::testing::{Data, is_model, second_order};
    use super::*;

    const SETTINGS: Settings = Settings { size: 5, models: 600, duplicates: false, seed: 7 };

    #[test]
    fn annealing_finds_distinct_hereditary_models_and_the_best_of_all() {
        for heredity in [Heredity::None, Heredity::Weak, Heredity::Strong] {
            let space = second_order(8, 0, heredity);
            let data = Data::random(20, space.effects(), &[(0, 3.0), (1, 2.0), (8, 2.0)], 3);
            let run = |settings| simulate(&space, &data.gram(), settings, &Stop::default()).unwrap();
            let raster = run(SETTINGS);
            let models: FxHashSet<Vec<usize>> =
                raster.effects.chunks(5).map(|row| row.iter().map(|&e| e.into()).collect()).collect();
            assert!(models.len() == 600 && raster.fits.is_sorted_by(|a, b| a >= b));
            assert!(models.iter().all(|model| model.is_sorted() && is_model(&space, model)));
            assert_eq!(raster.fits[0] as f32, run(Settings { models: 200_000, ..SETTINGS }).fits[0] as f32);
        }
    }

    #[test]
    fn a_small_space_is_returned_whole() {
        let (space, data) = (second_order(3, 0, Heredity::Weak), Data::random(12, 6, &[], 4));
        let raster = simulate(&space, &data.gram(), SETTINGS, &Stop::default()).unwrap();
        assert_eq!(raster.fits.len(), 6);
    }

    #[test]
    fn threads_change_nothing() {
        let (space, data) = (second_order(8, 0, Heredity::Weak), Data::random(12, 36, &[], 5));
        let run = || simulate(&space, &data.gram(), SETTINGS, &Stop::default()).unwrap();
        assert_eq!(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(run), run());
    }
}
