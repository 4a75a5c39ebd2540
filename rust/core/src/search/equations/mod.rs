//! The equation beam: a search over whole equations, led by what their gradients say is missing.
//!
//! `library` holds the pieces and scores them all at once, `moves` turns scores into candidates,
//! `refine` fits, rounds and factors a candidate, `judge` gives it a description length, and `search`
//! chooses from the `archive` what to expand next.

mod archive;
mod budget;
mod judge;
mod library;
mod moves;
mod outcome;
mod problem;
mod reduce;
mod refine;
mod search;
mod settings;

pub use outcome::{Found, Outcome};
pub use search::search;
pub use settings::Settings;
