//! What counts against an equation besides its parts: being wild, or leaning on accidents of the table.

use super::problem::Problem;
use crate::eval::{Evaluator, Program};
use crate::expr::{Function, Sum};
use crate::kernels;

/// Nats for a function of two-valued columns, which a plain product says as well.
const IDLE_FUNCTION: f64 = 4.0;
/// An exponential's argument is never this large on every row, unless it is there to undo a coefficient.
const LARGEST_EXPONENTIAL: f64 = 120.0;
/// A wave needs this many distinct angles per turn. With fewer it can pass through any values.
const ANGLES_PER_TURN: f64 = 1.5;
const FEW_ANGLES_PER_TURN: f64 = 6.0;
/// Up to this many distinct angles are few.
const FEW_ANGLES: usize = 60;

/// The extra nats that `expression` costs, or `None` if nobody should be shown it.
pub fn penalty(problem: &Problem, expression: &Sum, evaluator: &mut Evaluator) -> Option<f64> {
    let program = Program::new(expression);
    let mut penalty = problem.probes.wildness(expression, evaluator);
    evaluator.forward(&program, &problem.broad.table);
    for (index, (flat, argument)) in program.sums.iter().zip(expression.sums()).enumerate() {
        let values = evaluator.sum(index);
        match flat.function {
            Function::Group => continue,
            Function::Exp if kernels::count(values, |value| value.abs() < LARGEST_EXPONENTIAL) == 0 => {
                return None;
            }
            Function::Sin | Function::Cos => penalty += wave_penalty(values, argument.free_count() > 0)?,
            _ => {}
        }
        if argument.columns().into_iter().all(|column| problem.profiles[column].binary) {
            penalty += IDLE_FUNCTION;
        }
    }
    Some(penalty)
}

/// A fitted frequency was one choice among as many as the wave has turns.
fn wave_penalty(angles: &[f64], is_fitted: bool) -> Option<f64> {
    let mut angles = angles.to_vec();
    angles.sort_unstable_by(f64::total_cmp);
    angles.dedup();
    let turns = (angles[angles.len() - 1] - angles[0]) / std::f64::consts::TAU;
    let needed = if angles.len() <= FEW_ANGLES { FEW_ANGLES_PER_TURN } else { ANGLES_PER_TURN };
    (needed * turns < angles.len() as f64).then(|| if is_fitted { turns.max(1.0).ln() } else { 0.0 })
}
