//! Everything that can go wrong in the core.

/// Why a computation did not finish.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input or a setting is unusable. The message names the cause and the remedy.
    #[error("{0}")]
    Invalid(String),
    /// The caller asked the computation to stop.
    #[error("the computation was cancelled")]
    Cancelled,
}

pub type Result<T> = std::result::Result<T, Error>;
