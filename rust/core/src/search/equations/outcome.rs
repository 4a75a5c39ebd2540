//! What a search returns.

use super::archive::Archive;
use super::judge::Entry;
use super::problem::Problem;
use super::refine::respell;
use crate::expression::Sum;

/// The best equation and its closest rivals, within this many nats.
const RIVALS: usize = 8;
const RIVAL_NATS: f64 = 12.0;

#[derive(Debug, Clone)]
pub struct Found {
    pub expression: Sum,
    pub cost: f64,
    /// The description length in nats, less that of the best constant.
    pub length: f64,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    /// By rising cost, each fitting better than all before it.
    pub front: Vec<Found>,
    /// The best equation and its closest rivals.
    pub ranked: Vec<Found>,
    pub timed_out: bool,
    /// Whether the best equation is short or precise enough that a longer approximation is not worth trying.
    pub lawlike: bool,
    /// The work done, in expansions of an equation of middling size.
    pub work: f64,
}

/// The front and the ranked equations of an [`Outcome`], over the user's columns.
pub fn shortlists(problem: &Problem, archive: &Archive, constant: &Entry) -> (Vec<Found>, Vec<Found>) {
    let found = |entry: &Entry| Found {
        expression: problem.export(&respell(problem, entry.expression.clone())),
        cost: entry.cost,
        length: entry.length() - constant.length(),
    };
    let best = archive.best();
    let mut entries: Vec<&Entry> = archive.entries().collect();
    entries.sort_by(|a, b| a.length().total_cmp(&b.length()));
    let rivals = entries.iter().take(RIVALS).take_while(|entry| entry.length() < best.length() + RIVAL_NATS);
    let ranked = rivals.map(|entry| found(entry)).collect();
    entries.retain(|entry| entry.cost <= best.cost);
    entries.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let mut record = f64::INFINITY;
    entries.retain(|entry| {
        let improves = entry.length() < record;
        record = record.min(entry.length());
        improves
    });
    (entries.into_iter().map(found).collect(), ranked)
}
