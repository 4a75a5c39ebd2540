//! What a feature search is told, and what it holds between depths.

use serde::Deserialize;

use super::pool::Pool;
use super::scorers::Scorer;
use crate::limits::Limits;
use crate::work::Stop;

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Settings {
    pub depth: usize,
    /// Survivors of each depth.
    pub width: usize,
    pub max_features: usize,
    /// The absolute correlation above which two features are near copies.
    pub threshold: f64,
    pub include_originals: bool,
    pub magnitude_slots: usize,
    pub residual_slots: usize,
    /// The most unary and binary candidates of one depth.
    pub ceiling: usize,
    pub seed: u64,
}

pub struct Search<'a> {
    pub pool: Pool,
    /// The inputs and every depth's survivors.
    pub kept: Vec<usize>,
    pub targets: &'a [Vec<f64>],
    /// Where each row of the table lies in the pool.
    pub row_places: &'a [usize],
    pub settings: &'a Settings,
    pub limits: &'a Limits,
    pub scorer: Scorer<'a>,
    pub stop: &'a Stop,
}
