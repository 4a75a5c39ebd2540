//! The search loop: what to expand, how far to look, and when to stop.

use std::time::Instant;

use rustc_hash::FxHashSet;

use super::Settings;
use super::archive::Archive;
use super::budget::{self, Outlook, is_simple};
use super::judge::{Entry, Weighted, judge};
use super::library::Library;
use super::moves::{self, Reach};
use super::outcome::{self, Outcome};
use super::problem::Problem;
use super::reduce::{Reduced, Reduction};
use super::refine::{Bench, Candidate, polish};
use crate::expression::{Constant, Sum, Term};
use crate::fit::{Fitter, Likelihood, Observed};
use crate::limits::Limits;
use crate::work::{self, Stop};
use crate::{Error, Result};

/// The parents of a round are the best if this many rows were trusted. The two ladders take turns.
const LADDERS: [[f64; 4]; 2] = [[f64::INFINITY, 30.0, 100.0, 12.0], [60.0, 4.0, 20.0, 8.0]];
/// Finalists of a near and of a far expansion.
const NEAR_FINALISTS: usize = 3;
const FAR_FINALISTS: usize = 8;
/// Near expansions of the best equation, while they improve it.
const NEAR_ROUNDS: usize = 4;
/// Searches in fewer variables that one search may start, the effort of each, and the work that it counts for.
const MOST_SHORTCUTS: usize = 3;
const REDUCED_EFFORT: f64 = 0.35;
const REDUCED_WORK: f64 = 10.0;
/// Under this gain, in nats a row, a gradient is too rough to show which variables belong together.
const CLEAR_GRADIENT: f64 = 1.5;
/// A parent's prefactor is tried if the parent gains this share of what the best equation does.
const INFORMED: f64 = 0.3;
/// Fewer rows cannot pay for anything that the near expansions miss.
const FEWEST_ROWS: usize = 6;
/// Rounds that look for fast waves.
const WAVE_ROUNDS: usize = 3;
/// The large dictionaries cover this many columns at most.
const DEEP_COLUMNS: usize = 10;

struct Search<'a> {
    problem: &'a Problem,
    settings: &'a Settings<'a>,
    stop: &'a Stop,
    deadline: Option<Instant>,
    archive: Archive,
    library: Library,
    constant: Entry,
    /// The prefactors that sparse regression has tried.
    prefactors: FxHashSet<u64>,
    /// The reductions that have been searched, and the columns whose curves have been browsed.
    shortcuts: FxHashSet<u64>,
    outlook: Outlook,
    work: f64,
    /// The work, and the length, when the best equation last improved by a clear margin.
    improved: (f64, f64),
}

enum Job {
    Expand(Entry, Reach),
    Regress(Entry, Term),
    Reduce(Entry, Reduction),
    Browse(Entry, usize),
}

/// Searches for the equation of the shortest description length.
pub fn search(observed: Observed, settings: &Settings, stop: &Stop) -> Result<Outcome> {
    let deadline = settings.max_time.and_then(|limit| Instant::now().checked_add(limit));
    let problem = &Problem::new(observed, settings);
    let mean = Term::constant(Constant::free(1.0)).into();
    let constant = (problem.all.rows() > 1)
        .then(|| judge(problem, mean, &problem.all.root_weights, &mut Fitter::default()));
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
        outlook: Outlook::default(),
        shortcuts: FxHashSet::default(),
        constant,
        prefactors: FxHashSet::default(),
        work: 0.0,
    };
    if !search.constant.score.exact && problem.width() > 0 {
        search.start(&features);
        search.trim();
        search.look_near();
        search.look_far();
    }
    stop.check()?;
    let (front, ranked) = outcome::shortlists(problem, &search.archive, &search.constant);
    let lawlike = search.archive.best().score.exact || search.outlook.is_lawlike();
    Ok(Outcome { front, ranked, timed_out: search.is_out_of_time(), lawlike, work: search.work })
}

impl Search<'_> {
    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn must_stop(&self) -> bool {
        self.stop.is_raised() || self.is_out_of_time()
    }

    fn admit(&mut self, entries: impl IntoIterator<Item = Entry>) {
        entries.into_iter().for_each(|entry| self.archive.add(entry));
        let best = self.archive.best();
        if best.length() < self.improved.1 - 2.0 {
            self.improved = (self.work, best.length());
            (self.settings.progress)(self.problem.export(&best.expression));
        }
    }

    fn start(&mut self, features: &[Sum]) {
        let samples = &Weighted::around(self.problem, &self.constant);
        let bench = Bench { problem: self.problem, archive: &self.archive, samples, active: &[] };
        let mut starts = moves::first_starts(&bench, features);
        starts.extend(moves::product_starts(&bench, &self.library));
        let given = self.settings.starts.iter().filter_map(|start| self.problem.import(start));
        starts.extend(
            given.map(|start| Candidate { expression: polish(self.problem, start.unnamed()), literal: true }),
        );
        let entries = bench.refine(&starts, NEAR_FINALISTS + self.settings.starts.len());
        self.admit(entries);
    }

    /// Refits the best equation without its farthest rows, in case many gross errors hide one another.
    fn trim(&mut self) {
        let (best, fitter) = (self.archive.best(), &mut Fitter::default());
        let trimmed = fitter.fit_trimmed(best.expression.clone(), &Weighted::around(self.problem, best).all);
        self.admit(
            trimmed.and_then(|(expression, weights)| judge(self.problem, expression, &weights, fitter)),
        );
    }

    fn look_near(&mut self) {
        for _ in 0..NEAR_ROUNDS {
            let (best, before) = (self.archive.best().clone(), self.improved.1);
            if self.must_stop() || (best.score.exact && is_simple(&best.expression)) {
                break;
            }
            let entries = self.run(&Job::Expand(best, Reach::Near));
            self.admit(entries);
            if self.improved.1 == before {
                break;
            }
        }
    }

    fn look_far(&mut self) {
        let (effort, mut seen_length, mut round) = (self.settings.effort, f64::NAN, 0);
        loop {
            if seen_length != self.improved.1 {
                self.outlook = Outlook::new(self.problem, self.archive.best(), &self.constant);
                seen_length = self.improved.1;
            }
            let end = self.outlook.budget(effort).min(self.improved.0 + self.outlook.patience(effort));
            if self.must_stop() || self.work >= end || self.problem.all.rows() < FEWEST_ROWS {
                break;
            }
            // A shortcut may end the search before the large dictionaries are built.
            let mut jobs = self.shortcuts();
            if jobs.is_empty() || round > 0 {
                self.work += REDUCED_WORK * effort * jobs.len() as f64;
                self.keep_library_current();
                jobs.extend(self.expansions(round, end));
                round += 1;
            }
            if jobs.is_empty() {
                break;
            }
            let entries = work::map(&jobs, |job| if self.must_stop() { vec![] } else { self.run(job) });
            self.admit(entries.into_iter().flatten());
        }
    }

    /// The searches in fewer variables that the best equation suggests, and that have not been made.
    fn shortcuts(&mut self) -> Vec<Job> {
        let best = self.archive.best();
        let columns = if self.problem.width() == 1 { vec![0] } else { best.expression.columns() };
        if let [column] = columns[..] {
            let is_new = self.shortcuts.len() < MOST_SHORTCUTS && self.shortcuts.insert(column as u64);
            return is_new.then(|| Job::Browse(best.clone(), column)).into_iter().collect();
        }
        let gain = (self.constant.score.misfit - best.score.misfit) / self.problem.all.rows() as f64;
        if gain < CLEAR_GRADIENT || best.score.exact || self.shortcuts.len() >= MOST_SHORTCUTS {
            return vec![];
        }
        let quick = &Weighted::around(self.problem, best).quick;
        let reductions =
            [false, true].map(|strict| Reduction::of(self.problem, &best.expression, quick, strict));
        let new = reductions.into_iter().flatten().find(|reduction| self.shortcuts.insert(reduction.key()));
        new.map(|reduction| Job::Reduce(best.clone(), reduction)).into_iter().collect()
    }

    /// One round of expansions and sparse regressions, cut short where the work reaches `end`.
    fn expansions(&mut self, round: usize, end: f64) -> Vec<Job> {
        let mut reach = if round < WAVE_ROUNDS { Reach::Farthest } else { Reach::Far };
        let mut jobs = Vec::new();
        for trusted in LADDERS[round % 2] {
            let Some(parent) = self.archive.take_next(trusted) else { break };
            // A parent that explains little says nothing about what multiplies the rest.
            let gain = |entry: &Entry| self.constant.score.misfit - entry.score.misfit;
            let is_informed = gain(&parent) > INFORMED * gain(self.archive.best());
            let mut prefactors: Vec<Term> =
                is_informed.then(|| moves::prefactor(&parent.expression)).into_iter().collect();
            if self.prefactors.is_empty() {
                let (samples, active) =
                    (&Weighted::around(self.problem, &parent), &parent.expression.columns());
                let bench = Bench { problem: self.problem, archive: &self.archive, samples, active };
                prefactors.extend([Term::constant(Constant::ONE), moves::whole_powers(&bench)]);
            }
            for prefactor in prefactors {
                if self.prefactors.insert(Sum::from(prefactor.clone()).form()) {
                    self.work += 1.0;
                    jobs.push(Job::Regress(parent.clone(), prefactor));
                }
            }
            self.work += budget::work(&parent);
            jobs.push(Job::Expand(parent, std::mem::replace(&mut reach, Reach::Far)));
            if self.work >= end {
                break;
            }
        }
        jobs
    }

    /// The best equations of a search in the reduction's few variables.
    fn reduced_search(&self, reduction: &Reduction, samples: &Weighted) -> Vec<Candidate> {
        let Reduced { matrix, target, weights } = reduction.table(&samples.all);
        let observed = Observed {
            matrix: matrix.view(),
            target: &target,
            weights: Some(&weights),
            likelihood: Likelihood::Normal,
        };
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
        let Ok(outcome) = search(observed, &settings, self.stop) else { return vec![] };
        let best = outcome.ranked.into_iter().take(4).chain(outcome.front.into_iter().rev().skip(1).take(3));
        best.map(|found| Candidate { expression: reduction.restore(found.expression), literal: true })
            .collect()
    }

    fn run(&self, job: &Job) -> Vec<Entry> {
        let (Job::Expand(parent, _)
        | Job::Regress(parent, _)
        | Job::Reduce(parent, _)
        | Job::Browse(parent, _)) = job;
        let samples = &Weighted::around(self.problem, parent);
        let mut active = self.library.deep.as_ref().map_or_else(Vec::new, |deep| deep.columns.clone());
        active.extend(parent.expression.columns());
        active.sort_unstable();
        active.dedup();
        let bench = Bench { problem: self.problem, archive: &self.archive, samples, active: &active };
        let (candidates, finalists) = match (job, &self.library.deep) {
            (Job::Expand(_, reach), _) => {
                let finalists = if *reach == Reach::Near { NEAR_FINALISTS } else { FAR_FINALISTS };
                (moves::candidates(&bench, &self.library, &parent.expression, *reach), finalists)
            }
            (Job::Regress(_, prefactor), Some(deep)) => {
                (moves::sparse_starts(&bench, deep, prefactor), FAR_FINALISTS)
            }
            (Job::Reduce(_, reduction), _) => (self.reduced_search(reduction, samples), NEAR_FINALISTS),
            (Job::Browse(_, column), _) => {
                (moves::catalogue(&bench, &self.library, *column), 2 * FAR_FINALISTS)
            }
            (Job::Regress(..), None) => return vec![],
        };
        bench.refine(&candidates, finalists)
    }

    /// Rebuilds the large dictionaries when the best equation has taken up a column that they lack.
    fn keep_library_current(&mut self) {
        let used = self.archive.best().expression.columns();
        let known = self.library.deep.as_ref().map(|deep| deep.columns.clone());
        if known
            .as_ref()
            .is_some_and(|known| known.len() >= DEEP_COLUMNS || used.iter().all(|c| known.contains(c)))
        {
            return;
        }
        let mut columns = if self.problem.width() <= 6 {
            (0..self.problem.width()).collect()
        } else {
            known.unwrap_or_default()
        };
        let best = self.archive.best();
        let suspects = self.problem.suspects(&best.expression, &Weighted::around(self.problem, best).all);
        for column in used.into_iter().chain(suspects) {
            if !columns.contains(&column) && columns.len() < DEEP_COLUMNS {
                columns.push(column);
            }
        }
        columns.sort_unstable();
        self.prefactors.clear();
        self.library.deepen(self.problem, columns);
    }
}
