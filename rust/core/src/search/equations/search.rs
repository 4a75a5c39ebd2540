//! The search loop: what to expand, how far to look, and when to stop.

use std::time::Instant;

use rustc_hash::FxHashSet;

use super::Settings;
use super::archive::Archive;
use super::library::Library;
use super::moves::{self, Stage};
use super::outcome::{self, Outcome};
use super::problem::Problem;
use super::reduce::{Reduced, Reduction};
use super::refine::{Candidate, Context, simplify};
use super::scored::{Scored, Weighted, fit_and_score};
use super::stopping::{self, Diagnosis};
use crate::expression::{Constant, Sum, Term};
use crate::fit::{Fitter, Likelihood, Observed, Scatter};
use crate::limits::Limits;
use crate::work::{self, Stop};
use crate::{Error, Result};

/// The parents of a round are the best if only this many rows counted. The two lists take turns.
const EFFECTIVE_ROWS: [[f64; 4]; 2] = [[f64::INFINITY, 30.0, 100.0, 12.0], [60.0, 4.0, 20.0, 8.0]];
/// Finalists of a near and of a far expansion.
const NEAR_FINALISTS: usize = 3;
const FAR_FINALISTS: usize = 8;
/// Near expansions of the best equation, while they improve it.
const NEAR_ROUNDS: usize = 4;
/// Searches in fewer variables that one search may start, the effort of each, and the work that it counts for.
const MOST_REDUCTIONS: usize = 4;
const REDUCED_EFFORT: f64 = 0.35;
const REDUCED_WORK: f64 = 10.0;
/// So many of its best equations are restored to the full variables.
const RESTORED: usize = 7;
/// Under this gain, in nats a row, a gradient is too rough to show which variables belong together.
const CLEAR_GRADIENT: f64 = 1.5;
/// Progress is a gain of this many nats: less is a refit of the same equation.
const PROGRESS: f64 = 2.0;
/// Fewer rows cannot pay for anything that the near expansions miss.
const FEWEST_ROWS: usize = 6;
/// Rounds that look for fast waves.
const WAVE_ROUNDS: usize = 3;
/// The large dictionaries cover every column of a narrow table, and never more than the second number.
const NARROW: usize = 6;
const LARGE_COLUMNS: usize = 10;

pub const REDUCTION: &str = "search in fewer variables";

struct Search<'a> {
    problem: &'a Problem,
    settings: &'a Settings<'a>,
    stop: &'a Stop,
    deadline: Option<Instant>,
    archive: Archive,
    library: Library,
    constant: Scored,
    /// The prefactors that sparse regression has tried.
    prefactors: FxHashSet<u64>,
    /// The reductions that have been searched, and the columns whose curves have been fitted.
    reductions_made: FxHashSet<u64>,
    diagnosis: Diagnosis,
    work: f64,
    /// The work, and the length, when the best equation last improved by a clear margin.
    improved: (f64, f64),
}

/// What to do with a parent.
enum Job {
    Expand(Stage),
    /// Sparse regressions, on the target over this prefactor.
    Regress(Term),
    Reduce(Reduction),
}

/// Searches for the equation of the shortest description length.
pub fn search(observed: Observed, settings: &Settings, stop: &Stop) -> Result<Outcome> {
    let deadline = settings.max_time.and_then(|limit| Instant::now().checked_add(limit));
    let problem = &Problem::new(observed, settings);
    let mean = Term::constant(Constant::free(1.0)).into();
    let constant = (problem.all.rows() > 1)
        .then(|| fit_and_score(problem, mean, &problem.all.root_weights, &mut Fitter::default()));
    let unusable =
        || Error::Invalid("the search needs two weighted rows, and a target whose square is finite".into());
    let constant = constant.flatten().ok_or_else(unusable)?;
    let features: Vec<Sum> = settings.pieces.iter().filter_map(|piece| problem.import(piece)).collect();
    let mut search = Search {
        problem,
        settings,
        stop,
        deadline,
        archive: Archive::new(problem.all.rows(), constant.clone()),
        library: Library::new(problem, &features),
        improved: (0.0, constant.length()),
        diagnosis: Diagnosis::default(),
        reductions_made: FxHashSet::default(),
        constant,
        prefactors: FxHashSet::default(),
        work: 0.0,
    };
    if !search.constant.score.exact && problem.width() > 0 {
        search.start(&features);
        search.trim();
        search.improve();
    }
    stop.check()?;
    Ok(Outcome {
        shortlist: outcome::shortlist(problem, &search.archive),
        timed_out: search.is_out_of_time(),
        lawlike: search.archive.best().score.exact || search.diagnosis.is_lawlike(),
        work: search.work,
        sources: search.archive.best().sources.clone(),
    })
}

impl Search<'_> {
    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn must_stop(&self) -> bool {
        self.stop.is_raised() || self.is_out_of_time()
    }

    /// Adds to the archive, and says whether that made progress.
    fn admit(&mut self, entries: impl IntoIterator<Item = Scored>) -> bool {
        entries.into_iter().for_each(|entry| self.archive.add(entry));
        let best = self.archive.best();
        let is_progress = best.length() < self.improved.1 - PROGRESS;
        if is_progress {
            self.improved = (self.work, best.length());
            (self.settings.progress)(self.problem.export(&best.expression));
        }
        is_progress
    }

    fn context<'a>(&'a self, parent: &'a Scored, samples: &'a Weighted, active: &'a [usize]) -> Context<'a> {
        let Self { problem, archive, library, .. } = self;
        Context { problem, archive, library, parent: &parent.expression, samples, active }
    }

    fn start(&mut self, features: &[Sum]) {
        let samples = Weighted::around(self.problem, &self.constant);
        let context = self.context(&self.constant, &samples, &[]);
        let starts = [moves::candidates(&context, Stage::Start), moves::feature_starts(features)].concat();
        self.admit(context.refine(&starts, NEAR_FINALISTS));
        for given in self.settings.starts {
            self.admit(self.rounded(given).into_iter().flatten());
        }
    }

    /// A given equation, and what rounding makes of it under its own noise.
    fn rounded(&self, given: &Sum) -> Option<Vec<Scored>> {
        let (problem, fitter) = (self.problem, &mut Fitter::default());
        let start = simplify(problem, problem.import(given)?.unnamed());
        let weights = Scatter::around(&start, &problem.all, fitter).root_weights;
        let parent = fit_and_score(problem, start.clone(), &weights, fitter)?;
        let samples = Weighted::around(problem, &parent);
        let mut found = self.context(&parent, &samples, &[]).refine(&[Candidate::forced(start)], 0);
        found.push(parent);
        Some(found)
    }

    /// Refits the best equation without its farthest rows, in case many gross errors hide one another.
    fn trim(&mut self) {
        let (best, fitter) = (self.archive.best(), &mut Fitter::default());
        let trimmed = fitter.fit_trimmed(best.expression.clone(), &Weighted::around(self.problem, best).all);
        self.admit(trimmed.and_then(|(sum, weights)| fit_and_score(self.problem, sum, &weights, fitter)));
    }

    fn expand_best(&mut self, stage: Stage) -> bool {
        self.admit(self.run(self.archive.best(), &Job::Expand(stage)))
    }

    /// Makes the cheap moves from the best equation while they improve it, and diagnoses the result.
    fn look_near(&mut self) {
        for _ in 0..NEAR_ROUNDS {
            if !self.expand_best(Stage::Near) {
                break;
            }
        }
        self.diagnosis = Diagnosis::new(self.problem, self.archive.best(), &self.constant);
        if !self.diagnosis.is_settled() && self.expand_best(Stage::Regimes) {
            self.expand_best(Stage::Near);
            self.diagnosis = Diagnosis::new(self.problem, self.archive.best(), &self.constant);
        }
    }

    fn improve(&mut self) {
        let (effort, mut round) = (self.settings.effort, 0);
        self.look_near();
        // However short a curve of the only column is, a shorter one may look just like it.
        let is_curve = self.problem.width() == 1 && self.archive.best().expression.nesting() > 0;
        if is_curve && self.reductions_made.insert(0) && self.expand_best(Stage::OneColumn) {
            self.look_near();
        }
        loop {
            let end = self.diagnosis.last_work(self.improved.0, effort);
            if self.must_stop() || self.work >= end || self.problem.all.rows() < FEWEST_ROWS {
                break;
            }
            // A search in fewer variables may end this one before the large dictionaries are built.
            let mut jobs = Vec::from_iter(self.reduction().map(|job| (self.archive.best().clone(), job)));
            if jobs.is_empty() || round > 0 {
                self.work += REDUCED_WORK * effort * jobs.len() as f64;
                self.update_library();
                jobs.extend(self.expansions(round, end));
                round += 1;
            }
            if jobs.is_empty() {
                break;
            }
            if self.admit(work::map(&jobs, |(parent, job)| self.run(parent, job)).into_iter().flatten()) {
                self.look_near();
            }
        }
    }

    /// A search in fewer variables that the best equation suggests, and that has not been made.
    fn reduction(&mut self) -> Option<Job> {
        let best = self.archive.best();
        let columns = if self.problem.width() == 1 { vec![0] } else { best.expression.columns() };
        if self.reductions_made.len() >= MOST_REDUCTIONS {
            return None;
        }
        if let [column] = columns[..] {
            return self.reductions_made.insert(column as u64).then_some(Job::Expand(Stage::OneColumn));
        }
        let gain = (self.constant.score.misfit - best.score.misfit) / self.problem.all.rows() as f64;
        if gain < CLEAR_GRADIENT || best.score.exact || !self.problem.uses(REDUCTION) {
            return None;
        }
        let quick = &Weighted::around(self.problem, best).quick;
        let reductions =
            [false, true].map(|strict| Reduction::of(self.problem, &best.expression, quick, strict));
        let mut reductions = reductions.into_iter().flatten().chain(Reduction::of_parts(&best.expression));
        reductions.find(|one| self.reductions_made.insert(one.key())).map(Job::Reduce)
    }

    /// One round of sparse regressions and expansions, cut short where the work reaches `end`.
    fn expansions(&mut self, round: usize, end: f64) -> Vec<(Scored, Job)> {
        let mut stage = if round < WAVE_ROUNDS { Stage::Farthest } else { Stage::Far };
        let (best, mut jobs) = (self.archive.best(), Vec::new());
        for prefactor in [Term::product([]), moves::prefactor(&best.expression)] {
            if self.prefactors.insert(Sum::from(prefactor.clone()).form()) {
                self.work += 1.0;
                jobs.push((best.clone(), Job::Regress(prefactor)));
            }
        }
        for effective_rows in EFFECTIVE_ROWS[round % 2] {
            let Some(parent) = self.archive.take_next(effective_rows) else { break };
            self.work += stopping::work(&parent);
            jobs.push((parent, Job::Expand(std::mem::replace(&mut stage, Stage::Far))));
            if self.work >= end {
                break;
            }
        }
        jobs
    }

    /// The best equations of a search in the reduction's few variables.
    fn reduced_search(&self, reduction: &Reduction, samples: &Weighted) -> Vec<Candidate> {
        let Reduced { matrix, target, weights } = &reduction.table(&samples.all);
        let (matrix, weights) = (matrix.view(), Some(&weights[..]));
        let observed = Observed { matrix, target, weights, likelihood: &Likelihood::Normal };
        let settings = Settings {
            pieces: &[],
            starts: &[],
            limits: &Limits::default(),
            intercept: None,
            effort: REDUCED_EFFORT * self.settings.effort,
            max_time: self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())),
            progress: &drop,
            ..*self.settings
        };
        let Ok(Outcome { shortlist, mut sources, .. }) = search(observed, &settings, self.stop) else {
            return vec![];
        };
        sources.push(REDUCTION);
        let restored = |g| Candidate { sources: sources.clone(), ..Candidate::forced(reduction.restore(g)) };
        shortlist.into_iter().take(RESTORED).map(restored).collect()
    }

    fn run(&self, parent: &Scored, job: &Job) -> Vec<Scored> {
        if self.must_stop() {
            return vec![];
        }
        let mut samples = Weighted::around(self.problem, parent);
        if matches!(job, Job::Expand(Stage::Regimes)) {
            samples = samples.with_outliers(self.problem);
        }
        let mut active = self.library.large.as_ref().map_or_else(Vec::new, |large| large.columns.clone());
        active.extend(parent.expression.columns());
        active.sort_unstable();
        active.dedup();
        let context = &self.context(parent, &samples, &active);
        let candidates = match job {
            Job::Expand(stage) => moves::candidates(context, *stage),
            Job::Regress(prefactor) => moves::sparse_starts(context, prefactor),
            Job::Reduce(reduction) => self.reduced_search(reduction, &samples),
        };
        let finalists = match job {
            Job::Expand(Stage::Regimes) => 0,
            Job::Expand(Stage::Near) | Job::Reduce(_) => NEAR_FINALISTS,
            Job::Expand(Stage::OneColumn) => 2 * FAR_FINALISTS,
            _ => FAR_FINALISTS,
        };
        let mut children = context.refine(&candidates, finalists);
        for child in &mut children {
            child.sources.extend(&parent.sources);
        }
        children
    }

    /// Rebuilds the large dictionaries when the best equation has taken up a column that they lack.
    fn update_library(&mut self) {
        let (problem, best) = (self.problem, self.archive.best());
        let (used, known) =
            (best.expression.columns(), self.library.large.as_ref().map(|large| &large.columns));
        if known.is_some_and(|known| known.len() >= LARGE_COLUMNS || used.iter().all(|c| known.contains(c))) {
            return;
        }
        let mut columns = known.cloned().unwrap_or_default();
        let every = (0..problem.width()).filter(|_| problem.width() <= NARROW);
        let suggested = problem.residual_columns(&best.expression, &Weighted::around(problem, best).all);
        for column in every.chain(used).chain(suggested) {
            if !columns.contains(&column) && columns.len() < LARGE_COLUMNS {
                columns.push(column);
            }
        }
        columns.sort_unstable();
        self.library.enlarge(self.problem, columns);
        self.prefactors.clear();
    }
}
