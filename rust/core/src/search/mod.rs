//! The searches that propose equations. None knows how its proposals will be tested.

pub mod equations;
pub mod features;
pub mod formulas;
pub mod growth;
