//! Model selection for designed experiments, in the three stages of Wolters and Bingham (2012).
//!
//! [`simulate`] collects overfitted models that fit well, and [`submodels`] finds what they share.
//! The submodels are then ranked by [`posterior`] probability, or by an entropy whose null frequency
//! comes from [`count`] or [`sample`]. A model is a list of effects, numbered as in its [`Space`].

pub mod count;
mod evidence;
pub mod posterior;
pub mod sample;
pub mod simulate;
mod space;
pub mod submodels;
mod subset;
#[cfg(test)]
mod testing;

pub use space::{Heredity, Space};
pub use subset::Gram;
