//! Growth: a readable equation of many terms, for tables that follow no short law.
//!
//! Each round adds the part that predicts left-out rows best for its price, refits every constant, and
//! drops what no longer pays.

mod extend;
mod fit;
mod model;
mod price;
mod problem;
mod prune;
mod scan;
mod spell;
#[cfg(test)]
mod tests;
mod variable;

use std::time::Instant;

use self::fit::Fitted;
use self::model::{Model, Product};
use self::price::MOST_TERMS;
use self::problem::Problem;
use self::scan::Dictionary;
use crate::Result;
use crate::expression::Sum;
use crate::fit::Observed;
use crate::limits::Limits;
use crate::work::{self, Stop};

/// Enough rounds to fill every term and then trade the weakest for better ones.
const ROUNDS: f64 = 60.0;
/// Growth ends after this many rounds that gain less than `PROGRESS` nats: some parts pay only together.
const PATIENCE: f64 = 5.0;
const PROGRESS: f64 = 0.5;
/// How many larger models are fitted in a round, and how many smaller ones at a time.
const EXTENSIONS: usize = 6;
const REDUCTIONS: usize = 3;
/// A smaller model is tried unless it is expected to lose more nats than this.
const SLACK: f64 = 1.0;
/// Fitting steps for a model on trial, for one that is kept, and for the last.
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
    /// When to settle for the best model so far.
    pub deadline: Option<Instant>,
}

/// An equation that can be pruned, and refitted under the priors that keep it tame.
#[derive(Debug, Clone)]
pub struct Grown {
    problem: Problem,
    model: Model,
}

impl Grown {
    /// Keeps only the variables that `model` reads.
    fn new(mut problem: Problem, mut model: Model) -> Self {
        let variables = std::mem::take(&mut problem.variables);
        for piece in model.terms.iter_mut().flat_map(|term| &mut term.pieces) {
            for (variable, _) in &mut piece.slopes {
                problem.variables.push(variables[*variable].clone());
                *variable = problem.variables.len() - 1;
            }
        }
        Self { problem, model }
    }

    pub fn expression(&self) -> Sum {
        self.problem.spell(&self.model)
    }

    /// The equation without a term of [`Self::expression`], or without one column of it, refitted.
    pub fn without(&self, term: usize, column: Option<usize>) -> Self {
        let smaller = self.problem.without(&self.model, term + 1, column);
        Self::new(self.problem.clone(), self.problem.fit(smaller, FINAL_STEPS).point.model)
    }

    /// The same formula with constants from other rows.
    pub fn refitted(&self, observed: Observed) -> Result<Self> {
        let problem = self.problem.on(observed)?;
        let model = problem.fit(self.model.clone(), FINAL_STEPS).point.model;
        Ok(Self { problem, model })
    }
}

/// The best equation that growth finds, and a linear one. Nothing if nothing varies.
pub fn grow(observed: Observed, settings: Settings, stop: &Stop) -> Result<Vec<Grown>> {
    let Some(problem) = Problem::new(observed, &settings.ranges, settings.limits)? else {
        return Ok(Vec::new());
    };
    let dictionary = problem.dictionary(true);
    let intercept = Model { terms: vec![Product::default()] };
    let mut current = problem.fit(intercept.clone(), FINAL_STEPS);
    let mut best = (current.score, current.point.model.clone());
    let mut stale = 0.0;
    for _ in 0..(ROUNDS * settings.effort).ceil() as usize {
        stop.check()?;
        let is_late = settings.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if is_late || stale >= PATIENCE * settings.effort {
            break;
        }
        let larger = problem.extensions(&current, &dictionary, EXTENSIONS);
        let tried = work::map(larger, |model| problem.fit(model, TRIAL_STEPS));
        let tried = tried.into_iter().filter(|fitted| fitted.score.is_finite());
        let Some(winner) = tried.min_by(|a, b| a.score.total_cmp(&b.score)) else { break };
        let has_gained = winner.score < current.score;
        current = problem.fit(winner.point.model, FULL_STEPS);
        if has_gained {
            current = problem.pruned(current);
        }
        stale += 1.0;
        if current.score < best.0 - PROGRESS {
            (best, stale) = ((current.score, current.point.model.clone()), 0.0);
        }
        if current.point.model.terms.len() > MOST_TERMS {
            current = problem.with_room(current);
        }
    }
    let current = problem.pruned(current);
    let model = if current.score < best.0 { current.point.model } else { best.1 };
    let straight = problem.dictionary(false);
    let starts = [(model, SPARE_GAIN), (intercept, LINEAR_GAIN)];
    Ok(work::map(starts, |(start, least)| {
        Grown::new(problem.clone(), problem.padded(start, &straight, least))
    }))
}

impl Problem {
    /// Adds linear terms on weak evidence, since the screen has more rows to judge them by.
    fn padded(&self, model: Model, straight: &Dictionary, least: f64) -> Model {
        let mut fitted = self.fit(model, FULL_STEPS);
        while ROWS_PER_TERM * fitted.point.model.terms.len() < self.rows()
            && let Some(larger) = self.linear_extension(&fitted, straight, least)
        {
            fitted = self.fit(larger, FULL_STEPS);
        }
        fitted.point.model
    }

    /// Drops parts for as long as that improves the score.
    fn pruned(&self, mut fitted: Fitted) -> Fitted {
        loop {
            let promising = self.reductions(&fitted).into_iter().take_while(|&(gain, _)| gain > -SLACK);
            let mut tried = promising.take(REDUCTIONS).map(|(_, model)| self.fit(model, TRIAL_STEPS));
            match tried.find(|smaller| smaller.score < fitted.score) {
                Some(smaller) => fitted = smaller,
                None => return fitted,
            }
        }
    }

    /// Drops the weakest term, so that the next round can put a better one in its place.
    fn with_room(&self, fitted: Fitted) -> Fitted {
        let shorter = self.reductions(&fitted).into_iter().find(|(_, model)| model.terms.len() <= MOST_TERMS);
        shorter.map_or(fitted, |(_, model)| self.fit(model, FULL_STEPS))
    }
}
