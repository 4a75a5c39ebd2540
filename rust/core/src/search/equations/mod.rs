//! The equation beam: a search over whole equations, led by what their gradients say is missing.
//!
//! `library` holds the pieces and scores them all at once, `moves` turns scores into candidates,
//! `refine` fits, rounds and factors a candidate, `scored` gives it a description length, and `search`
//! chooses from the `archive` what to expand next, until `stopping` says that it is done.

mod archive;
mod library;
mod moves;
mod outcome;
mod problem;
mod reduce;
mod refine;
mod scored;
mod search;
mod settings;
mod stopping;

pub use outcome::Outcome;
pub use search::search;
pub use settings::Settings;

/// The names of the families of pieces and of the moves, any of which [`Settings::disabled`] can switch off.
pub fn components() -> Vec<&'static str> {
    let mut names: Vec<_> = library::names().chain(moves::names()).chain([search::REDUCTION]).collect();
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(*name));
    names
}
