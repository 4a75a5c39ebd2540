//! Growth: a readable equation of many terms, for tables that follow no short law.
//!
//! Each round adds the part that predicts left-out rows best for its price, refits every constant, and
//! drops what no longer pays.

mod design;
mod edit;
mod extend;
mod factor;
mod fit;
mod price;
mod prune;
mod scan;
mod spell;
#[cfg(test)]
mod tests;
mod variable;

use std::time::Instant;

use self::design::Design;
use self::fit::Estimate;
use self::price::MOST_TERMS;
use crate::expression::{Base, Constant, Sum, Term};
use crate::fit::Observed;
use crate::limits::Limits;
use crate::work::{self, Stop};
use crate::{Result, Table};

/// Enough rounds to fill every term and then trade the weakest for better ones.
const ROUNDS: f64 = 60.0;
/// Growth ends after this many rounds that gain less than `PROGRESS` nats: some parts pay only together.
const PATIENCE: f64 = 5.0;
const PROGRESS: f64 = 0.5;
/// How many larger equations are fitted in a round, and how many smaller ones at a time.
const EXTENSIONS: usize = 6;
const REDUCTIONS: usize = 3;
/// A smaller equation is tried unless it is expected to lose more nats than this.
const SLACK: f64 = 1.0;
/// Fitting steps for an equation on trial, for one that is kept, and for the last.
const TRIAL_STEPS: usize = 4;
const FULL_STEPS: usize = 6;
const FINAL_STEPS: usize = 20;
/// The nats that earn a linear term a hearing by the screen: beside grown terms, and in the linear equation.
const SPARE_GAIN: f64 = 1.0;
const LINEAR_GAIN: f64 = 0.3;
/// With fewer rows for each term, the screen could test none of them.
const ROWS_PER_TERM: usize = 4;

#[derive(Debug, Clone)]
pub struct Settings {
    pub limits: Limits,
    /// The least and greatest value of each column, between which the equation must be defined.
    pub ranges: Vec<(f64, f64)>,
    /// Multiplies the rounds and the patience.
    pub effort: f64,
    /// When to settle for the best equation so far.
    pub deadline: Option<Instant>,
}

/// An equation that can be pruned, and refitted under the priors that keep it tame.
#[derive(Debug, Clone)]
pub struct Grown {
    design: Design,
    /// Over the design's variables.
    equation: Sum,
}

impl Grown {
    /// Keeps only the variables that `equation` reads.
    fn new(mut design: Design, mut equation: Sum) -> Self {
        let (used, table) = (equation.columns(), &design.sample.table);
        equation.substitute(&|variable| Base::Column(used.partition_point(|&other| other < variable)));
        design.sample.table = Table::new(table.rows(), used.iter().map(|&j| table.column(j).to_vec()));
        design.variables = used.iter().map(|&j| design.variables[j].clone()).collect();
        Self { design, equation }
    }

    pub fn expression(&self) -> Sum {
        self.design.spell(&self.equation)
    }

    /// The equation without a term of [`Self::expression`], or without one column of it, refitted.
    pub fn without(&self, term: usize, column: Option<usize>) -> Self {
        let smaller = self.design.without(&self.equation, term + 1, column);
        Self::new(self.design.clone(), self.design.fit(smaller, FINAL_STEPS, Estimate::default()).equation)
    }

    /// The same formula with constants from other rows.
    pub fn refitted(&self, observed: Observed) -> Result<Self> {
        let design = self.design.on(observed)?;
        let equation = design.fit(self.equation.clone(), FINAL_STEPS, Estimate::default()).equation;
        Ok(Self { design, equation })
    }
}

/// The best equation that growth finds, and a linear one. Nothing if nothing varies.
pub fn grow(observed: Observed, settings: Settings, stop: &Stop) -> Result<Vec<Grown>> {
    let Some(design) = Design::new(observed, &settings.ranges, settings.limits)? else {
        return Ok(Vec::new());
    };
    // Finished fits are kept for their memory: on thousands of rows, fresh pages would slow every fit.
    let (candidates, mut spares) = (design.candidates(true), Vec::new());
    let intercept = Sum::from(Term::constant(Constant::free(0.0)));
    let mut current = design.fit(intercept.clone(), FINAL_STEPS, Estimate::default());
    let (mut best, mut stale) = ((current.score, current.equation.clone()), 0.0);
    for _ in 0..(ROUNDS * settings.effort).ceil() as usize {
        stop.check()?;
        let is_late = settings.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if is_late || stale >= PATIENCE * settings.effort {
            break;
        }
        let larger = design.extensions(&current, &candidates, EXTENSIONS).into_iter();
        let trials = larger.map(|larger| (larger, spares.pop().unwrap_or_default()));
        let tried = work::map(trials, |(larger, spare)| design.fit(larger, TRIAL_STEPS, spare));
        let finite = tried.iter().filter(|trial| trial.score.is_finite());
        let Some(winner) = finite.min_by(|a, b| a.score.total_cmp(&b.score)) else { break };
        let has_gained = winner.score < current.score;
        current = design.fit(winner.equation.clone(), FULL_STEPS, current);
        spares.extend(tried);
        if has_gained {
            current = design.pruned(current, &mut spares);
        }
        stale += 1.0;
        if current.score < best.0 - PROGRESS {
            (best, stale) = ((current.score, current.equation.clone()), 0.0);
        }
        // A full equation drops its weakest term, so that the next round can put a better one in its place.
        if current.equation.terms.len() > MOST_TERMS
            && let Some((_, edit)) =
                design.reductions(&current).into_iter().find(|one| one.1.term.is_constant())
        {
            current = design.fit(edit.applied_to(&current.equation), FULL_STEPS, current);
        }
    }
    let current = design.pruned(current, &mut spares);
    let equation = if current.score < best.0 { current.equation } else { best.1 };
    let straight = design.candidates(false);
    Ok(work::map([(equation, SPARE_GAIN), (intercept, LINEAR_GAIN)], |(start, least)| {
        // Linear terms are added on weak evidence, since the screen has more rows to judge them by.
        let mut padded = design.fit(start, FULL_STEPS, Estimate::default());
        while ROWS_PER_TERM * padded.equation.terms.len() < design.rows()
            && let Some(larger) = design.linear_extension(&padded, &straight, least)
        {
            padded = design.fit(larger, FULL_STEPS, padded);
        }
        Grown::new(design.clone(), padded.equation)
    }))
}

impl Design {
    /// Drops parts for as long as that improves the score.
    fn pruned(&self, current: Estimate, spares: &mut Vec<Estimate>) -> Estimate {
        let promising = self.reductions(&current).into_iter().take_while(|&(gain, _)| gain > -SLACK);
        for (_, edit) in promising.take(REDUCTIONS) {
            let smaller =
                self.fit(edit.applied_to(&current.equation), TRIAL_STEPS, spares.pop().unwrap_or_default());
            if smaller.score < current.score {
                spares.push(current);
                return self.pruned(smaller, spares);
            }
            spares.push(smaller);
        }
        current
    }
}
