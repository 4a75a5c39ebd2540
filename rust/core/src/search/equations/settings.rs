//! What the caller tells a search.

use std::time::Duration;

use crate::expression::Sum;
use crate::limits::Limits;

pub struct Settings<'a> {
    /// The feature beam's survivors, best first.
    pub pieces: &'a [Sum],
    /// Fitted equations from other proposers, which the search may simplify or extend.
    pub starts: &'a [Sum],
    pub limits: &'a Limits,
    /// `Some(false)` bars an intercept. Otherwise one is kept when it pays.
    pub intercept: Option<bool>,
    /// Multiplies the search's patience and its budget of work.
    pub effort: f64,
    pub max_time: Option<Duration>,
    pub seed: u64,
    /// The [`components`](super::components) to switch off, which shows what each is worth.
    pub disabled: &'a [String],
    /// Hears of each new best equation.
    pub progress: &'a (dyn Fn(Sum) + Sync),
}
