//! The feature beam: expressions grown one operator at a time, and ranked by how well each predicts alone.
//!
//! At each depth the `generator` proposes `recipe`s over the `pool`. Pairs are scored by the `scan`, the
//! rest by the `scorers`, and the `beam` keeps the best that are distinct. `ranking` has the last word.

mod beam;
mod column;
pub mod constants;
mod curve;
pub mod generator;
mod line;
mod magnitude;
mod panel;
pub mod pool;
mod ranking;
pub mod recipe;
mod round;
pub mod scan;
pub mod scorers;
mod search;
mod shortlist;
mod state;
mod targets;

pub use round::Record;
pub use search::{Outcome, Ranked, inputs, search, shuffled};
pub use state::Settings;
