//! One depth of the search: propose, score, and keep the best.

use std::time::Instant;

use super::beam::{Beam, Verdict};
use super::constants::fit_operators;
use super::generator::{Generator, Tally};
use super::magnitude::{Magnitudes, interleave};
use super::recipe::Recipe;
use super::scan::scan;
use super::scorers::Judge;
use super::state::Search;
use super::targets::Targets;
use crate::Result;
use crate::limits::Operator;

/// Candidates listed for each place in the beam. Most of the best are near copies of one another.
const LISTED_PER_PLACE: usize = 40;
/// The least length of that list: a narrow beam meets as many near copies as a wide one.
const LEAST_LISTED: usize = 1024;

/// What happened at one depth.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Record {
    pub tally: Tally,
    pub redundant: usize,
    pub kept: usize,
    pub fitted: usize,
    pub by_magnitude: usize,
    pub best_score: f64,
    pub seconds: f64,
}

/// What a depth hands to the next.
#[derive(Debug, Default)]
pub struct Frontier {
    /// The survivors, best first.
    pub beam: Vec<usize>,
    /// The best near copies that were dropped. They need not stay alike under a fitted operator.
    pub spares: Vec<usize>,
    /// Products with a factor whose constant was fitted in their context.
    pub products: Vec<Recipe>,
}

#[derive(Debug, Clone, Copy)]
struct Candidate {
    recipe: Recipe,
    score: f64,
    merit: f64,
}

impl Search<'_> {
    /// Builds on `frontier`, whose beam is the end of `self.kept`.
    pub fn round(&mut self, frontier: &Frontier, is_last: bool) -> Result<(Frontier, Record)> {
        let (started, settings) = (Instant::now(), self.settings);
        let (mut record, mut next) = (Record::default(), Frontier::default());
        let targets = Targets::with_residuals(self.targets, &self.pool, &self.kept);
        let generator = Generator { pool: &self.pool, limits: self.limits };
        let (mut new, mut old) =
            (frontier.beam.clone(), self.kept[..self.kept.len() - frontier.beam.len()].to_vec());
        let mut by_magnitude = Vec::new();
        if settings.magnitude_slots > 0 && !is_last {
            let magnitudes = Magnitudes::new(&targets.all);
            let ranked = [&new, &old].map(|places| magnitudes.rank_features(generator, places));
            by_magnitude = magnitudes.rank_pairs(generator, &ranked[0], &ranked[1]);
            let share = settings.magnitude_slots as f64 / (settings.width + settings.magnitude_slots) as f64;
            (new, old) = (interleave(&new, &ranked[0], share), interleave(&old, &ranked[1], share));
        }

        let leaders = &new[..new.len().min(settings.width + settings.magnitude_slots)];
        let mut fitted =
            self.fit(&[leaders, &frontier.spares].concat(), if is_last { &[] } else { leaders }, &mut next)?;
        fitted.extend(&frontier.products);
        (record.fitted, record.tally.proposed) = (fitted.len(), fitted.len());
        let candidates = self.candidates((&new, &old), fitted, &targets, &mut record.tally)?;

        let mut beam = Beam::new(&self.pool, &self.kept, &self.targets[0], settings.threshold);
        let wants_spares = !is_last
            && !Generator { pool: &self.pool, limits: self.limits }.operators(Operator::FITTED).is_empty();
        let mut dropped = Vec::new();
        for &Candidate { recipe, score, .. } in &candidates {
            if beam.places.len() == settings.width {
                break;
            }
            self.stop.check()?;
            match beam.consider(&mut self.pool, recipe) {
                Verdict::Kept => record.best_score = record.best_score.max(score),
                Verdict::Unusable => record.tally.numeric += 1,
                verdict => {
                    record.redundant += 1;
                    if verdict == Verdict::NearCopy && wants_spares && self.pool.size(recipe).constants == 0 {
                        dropped.push(recipe);
                    }
                }
            }
        }
        for recipe in by_magnitude {
            if record.by_magnitude < settings.magnitude_slots
                && beam.consider(&mut self.pool, recipe) == Verdict::Kept
            {
                record.by_magnitude += 1;
            }
        }
        for &recipe in dropped.iter().take(settings.width) {
            let feature = beam.oriented(&self.pool, recipe);
            next.spares.extend(feature.and_then(|feature| beam.adopt(&mut self.pool, feature)));
        }
        self.kept.extend(&beam.places);
        (record.kept, record.seconds) = (beam.places.len(), started.elapsed().as_secs_f64());
        next.beam = beam.places;
        Ok((next, record))
    }

    /// The fitted operators that stand alone. Those fitted in a context go to `next` as products.
    fn fit(&mut self, operands: &[usize], contexts: &[usize], next: &mut Frontier) -> Result<Vec<Recipe>> {
        let generator = Generator { pool: &self.pool, limits: self.limits };
        let contexts = if self.limits.operators.has(Operator::Mul) { contexts } else { &[] };
        let most = self.settings.width.div_ceil(2).max(Operator::FITTED.len());
        let mut alone = Vec::new();
        for fitted in fit_operators(generator, (operands, contexts), self.targets, most, self.stop)? {
            match fitted.context {
                None => alone.push(fitted.recipe),
                Some(context) => {
                    let factor = self.pool.build(fitted.recipe).map(|feature| self.pool.push(feature));
                    next.products.extend(factor.map(|factor| Recipe::pair(Operator::Mul, context, factor)));
                }
            }
        }
        Ok(alone)
    }

    /// The scored candidates, best first: `listed`, the unary operators on `new`, and its pairs.
    fn candidates(
        &self,
        (new, old): (&[usize], &[usize]),
        mut listed: Vec<Recipe>,
        targets: &Targets,
        tally: &mut Tally,
    ) -> Result<Vec<Candidate>> {
        let (pool, settings) = (&self.pool, self.settings);
        let generator = Generator { pool, limits: self.limits };
        let (before, unary_count) = (tally.proposed, generator.operators(Operator::UNARY).len());
        let unary_operands = new.len().min(settings.ceiling / (2 * unary_count).max(1));
        listed.extend(generator.unary(&new[..unary_operands], tally));
        let partners = generator.partners(new, old, settings.ceiling - (tally.proposed - before));

        let candidate = |(recipe, score)| Candidate {
            recipe,
            score,
            merit: self.scorer.merit(score, pool.size(recipe), pool.rows),
        };
        let mut candidates = Vec::new();
        if self.scorer.is_correlation() {
            let length = (LISTED_PER_PLACE * settings.width).max(LEAST_LISTED);
            let (pairs, counted) = scan(generator, &partners, &targets.all, length, self.stop)?;
            *tally += counted;
            candidates.extend(
                pairs.into_iter().map(|(pair, squared)| candidate((pair, f64::from(squared).sqrt()))),
            );
            // Near a perfect fit `f32` cannot order the leaders, so they are scored from their values.
            let estimated = candidates.len().saturating_sub(settings.width);
            if estimated > 0 {
                candidates.select_nth_unstable_by(estimated, |a, b| best_first(b, a));
            }
            listed.extend(candidates.drain(estimated..).map(|leader| leader.recipe));
        } else {
            listed.extend(generator.pairs(&partners, tally));
        }
        let judge = Judge::new(self.scorer, pool, targets, self.row_places)?;
        let scored = judge.score(&listed, pool.rows, |out, recipe| pool.fill(out, recipe), self.stop)?;
        tally.numeric += listed.len() - scored.len();
        candidates.extend(scored.into_iter().map(candidate));
        candidates.sort_unstable_by(best_first);
        Ok(candidates)
    }
}

fn best_first(a: &Candidate, b: &Candidate) -> std::cmp::Ordering {
    let key = |Recipe { operator, left, right, constant }| (operator as u8, left, right, constant.to_bits());
    b.merit.total_cmp(&a.merit).then_with(|| key(a.recipe).cmp(&key(b.recipe)))
}
