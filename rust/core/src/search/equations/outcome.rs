//! What a search returns.

use super::archive::Archive;
use super::problem::Problem;
use super::refine::respell;
use super::scored::Scored;
use crate::expression::{Function, Sum};

/// The best equation and its closest rivals, within this many nats.
const RIVALS: usize = 8;
const RIVAL_NATS: f64 = 12.0;

#[derive(Debug, Clone)]
pub struct Outcome {
    /// By rising description length: the best equation, its closest rivals, and the best of each lower cost.
    pub shortlist: Vec<Sum>,
    pub timed_out: bool,
    /// Whether the best equation is short or precise enough that a longer approximation is not worth trying.
    pub lawlike: bool,
    /// The work done, in expansions of an equation of middling size.
    pub work: f64,
    /// The [`components`](super::components) that led to the best equation.
    pub sources: Vec<&'static str>,
}

/// The shortlist of an [`Outcome`], over the user's columns.
pub fn shortlist(problem: &Problem, archive: &Archive) -> Vec<Sum> {
    let mut entries: Vec<&Scored> = archive.entries().collect();
    entries.sort_by(|a, b| a.length().total_cmp(&b.length()));
    let (best, mut least_cost, mut shortlist) = (entries[0], f64::INFINITY, Vec::new());
    for entry in entries {
        // An `erf` that is not the best is only a twin of the sigmoid that it came from.
        if shortlist.is_empty() || !has_erf(&entry.expression) {
            let is_rival = shortlist.len() < RIVALS && entry.length() < best.length() + RIVAL_NATS;
            if is_rival || entry.cost < least_cost {
                shortlist.push(problem.export(&respell(problem, entry.expression.clone())));
            }
            least_cost = least_cost.min(entry.cost);
        }
    }
    shortlist
}

fn has_erf(expression: &Sum) -> bool {
    let terms = expression.sums().into_iter().flat_map(|sum| &sum.terms);
    terms.flat_map(|term| &term.factors).any(|factor| factor.function() == Some(Function::Erf))
}
