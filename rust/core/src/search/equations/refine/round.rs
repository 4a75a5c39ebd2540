//! Rounding exponents and dropping parts, greedily by what the Wald test says each costs.

use super::simplify::simplify;
use crate::eval::{Program, Role};
use crate::expression::{Constant, Function, Sum};
use crate::fit::{Centring, Convergence, Fitter, NormalEquations, Sample};
use crate::linalg::Cholesky;
use crate::score::{Costs, USUAL_OCCAM, occam_of_one};
use crate::search::equations::problem::Problem;

/// Passes of rounding and refitting, and proposals that may fail, in one call.
const PASSES: usize = 10;
const FAILURES: usize = 3;
/// Steps of each refit, and of one that has to bring the loss back down to rounding.
const STEPS: usize = 6;
const EXACT_STEPS: usize = 24;
/// Makes the covariance finite where constants trade freely with one another.
const RIDGE: f64 = 1e-12;
/// Twice the nats charged for moving any parameter by one. Long steps leave the range of the test.
const CAUTION: f64 = 4.0;
/// Proposals treat a loss below this multiple of the floor as this, so that the ridge does not stop them.
const PROPOSAL_FLOOR: f64 = 1e16;
/// A loss below this multiple of the floor is that of data without noise.
const EXACT_FLOOR: f64 = 1e6;
/// A part with free exponents is priced as if they were round: at most this many nats are saved by dropping it.
const LOOSE_PART: f64 = 10.0;
/// Larger exponents only imitate an exponential, or single out a row.
const LARGEST_EXPONENT: f64 = 30.0;

/// Fixing one parameter at a value.
#[derive(Debug, Clone, Copy)]
struct Choice {
    parameter: usize,
    value: f64,
    saving: f64,
    /// Whether it removes other parameters with it.
    removes: bool,
}

/// A choice, and the step that all choices so far imply for every parameter.
struct Stage {
    choice: Choice,
    step: Vec<f64>,
}

/// The simplest equation near `expression` that would be preferred to it on `effective_rows`.
pub fn round(
    problem: &Problem,
    expression: Sum,
    sample: &Sample,
    effective_rows: f64,
    fitter: &mut Fitter,
) -> Option<Sum> {
    let mut expression = simplify(problem, expression);
    let floor = sample.floor();
    let mut limit =
        Convergence { steps: STEPS, tolerance: 0.5 / effective_rows.min(sample.rows() as f64), floor };
    let mut loss =
        Some(fitter.fit(&mut expression, sample, limit).max(floor)).filter(|loss| loss.is_finite())?;
    let is_final = effective_rows.is_infinite();
    limit.steps = if is_final && loss < EXACT_FLOOR * floor { EXACT_STEPS } else { STEPS };
    let (mut barred, mut failures) = (Vec::new(), 0);
    for _ in 0..PASSES {
        let effective_rows =
            effective_rows.min((sample.rows() as f64 - expression.free_count() as f64).max(1.0));
        let program = Program::new(&expression);
        fitter.linearise(&program, sample);
        let (mut normal, mut centring) =
            (NormalEquations::new(&fitter.jacobian, &fitter.residual), Centring::new(&program));
        centring.apply(&mut normal);
        let mut choices = choices(problem, &expression, &program, &centring);
        choices.retain(|choice| !barred.contains(&choice.parameter));
        let mut stages =
            plan(&program, &normal, choices, loss.max(PROPOSAL_FLOOR * floor), effective_rows, is_final);
        if stages.is_empty() {
            break;
        }
        loop {
            let mut trial = simplify(problem, apply(&expression, &program, &centring, &stages));
            let trial_loss = fitter.fit(&mut trial, sample, limit).max(floor);
            let saving: f64 = stages.iter().map(|stage| stage.choice.saving).sum();
            if 0.5 * effective_rows * (trial_loss / loss).ln() < saving {
                (expression, loss) = (trial, trial_loss);
                barred.clear();
                break;
            }
            if stages.len() == 1 {
                barred.push(stages[0].choice.parameter);
                failures += 1;
                break;
            }
            stages.truncate(stages.len() / 2);
        }
        if failures == FAILURES {
            break;
        }
    }
    let program = Program::new(&expression);
    let is_moderate = |factor| program.exponent(factor).abs() <= LARGEST_EXPONENT;
    (0..program.factors.len()).all(is_moderate).then_some(expression)
}

fn choices(problem: &Problem, expression: &Sum, program: &Program, centring: &Centring) -> Vec<Choice> {
    let sums = expression.sums();
    let term_at = |term: usize| {
        let sum = program.terms[term].sum;
        &sums[sum].terms[term - program.sums[sum].terms.start]
    };
    let mut choices = Vec::new();
    for (parameter, slot) in program.parameters.iter().enumerate() {
        let present = program.constants[slot.constant];
        let mut add = |value, saving, removes| choices.push(Choice { parameter, value, saving, removes });
        match slot.role {
            Role::Exponent(index) => {
                let term = program.factors[index].term;
                let factor = &term_at(term).factors[index - program.terms[term].factors.start];
                let price = Costs::exponent(factor.exponent, factor.function());
                add(0.0, problem.costs.factor(factor).min(price + LOOSE_PART), factor.argument().is_some());
                let nearest = [2.0, 3.0, 4.0].map(|parts| (present * parts).round() / parts);
                for value in
                    nearest.into_iter().chain([present.floor(), present.ceil()]).filter(|&v| v != 0.0)
                {
                    add(value, price - Costs::exponent(Constant::fixed(value), factor.function()), false);
                }
            }
            Role::Coefficient(index) => {
                let (sum, term) = (program.terms[index].sum, term_at(index));
                let is_loose =
                    centring.drags(parameter) || term.factors.iter().any(|f| f.argument().is_some());
                let is_one_at_zero =
                    matches!(program.sums[sum].function, Function::Exp | Function::Cos | Function::Cosh);
                if sums[sum].terms.len() > 1 || is_one_at_zero {
                    let saving = Costs::TERM + problem.costs.term(term);
                    add(0.0, if is_loose { saving.min(LOOSE_PART) } else { saving }, !term.is_constant());
                }
                if sum > 0 && !centring.drags(parameter) {
                    for value in [1.0, 0.5, 2.0].map(|size: f64| size.copysign(present)) {
                        let saving =
                            Costs::coefficient(term.coefficient) - Costs::coefficient(Constant::fixed(value));
                        // Far from the estimate the test is no guide, and the match would be chance.
                        if (present / value).ln().abs() < 0.35 {
                            add(value, saving, false);
                        }
                    }
                }
            }
        }
    }
    choices
}

/// Takes the choice that pays best, conditions the covariance on it, and goes on while any pays.
fn plan(
    program: &Program,
    normal: &NormalEquations,
    mut choices: Vec<Choice>,
    mut loss: f64,
    effective_rows: f64,
    is_final: bool,
) -> Vec<Stage> {
    let size = program.parameters.len();
    let mut curvature = normal.curvature.clone();
    curvature
        .iter_mut()
        .step_by(size + 1)
        .for_each(|diagonal| *diagonal = *diagonal * (1.0 + RIDGE) + CAUTION * loss / effective_rows);
    let mut covariance = Cholesky::new(curvature).inverse();
    let (mut step, mut stages) = (vec![0.0; size], Vec::new());
    loop {
        let gap = |choice: &Choice| {
            let slot = program.parameters[choice.parameter];
            (choice.value - program.constants[slot.constant]) / program.unit(slot) - step[choice.parameter]
        };
        let rise = |choice: &Choice| match covariance[choice.parameter * (size + 1)] {
            variance if variance > 0.0 => gap(choice).powi(2) / variance,
            _ => 0.0,
        };
        // A parameter that the data fix only loosely costs less than its usual price, so fixing it saves less.
        let priced = |choice: &Choice| {
            let variance = covariance[choice.parameter * (size + 1)] * loss / effective_rows;
            let discount = if is_final { (USUAL_OCCAM - occam_of_one(variance)).max(0.0) } else { 0.0 };
            Choice { saving: choice.saving - discount, ..*choice }
        };
        let profit =
            |choice: Choice| (choice.saving - 0.5 * effective_rows * (rise(&choice) / loss).ln_1p(), choice);
        let profits = choices.iter().map(priced).map(profit);
        let Some((_, choice)) =
            profits.filter(|(profit, _)| *profit > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            return stages;
        };
        let (gap, column) = (gap(&choice), covariance[choice.parameter * size..][..size].to_vec());
        loss += rise(&choice);
        let variance = column[choice.parameter];
        for (row, entry) in column.iter().enumerate().filter(|_| variance > 0.0) {
            step[row] += gap * entry / variance;
            for (other, target) in column.iter().zip(&mut covariance[row * size..][..size]) {
                *target -= entry * other / variance;
            }
        }
        stages.push(Stage { choice, step: step.clone() });
        if choice.removes {
            return stages;
        }
        choices.retain(|other| other.parameter != choice.parameter);
    }
}

fn apply(expression: &Sum, program: &Program, centring: &Centring, stages: &[Stage]) -> Sum {
    let (mut moved, mut expression) = (program.clone(), expression.clone());
    centring.advance(&mut moved, &stages[stages.len() - 1].step);
    moved.write_to(&mut expression);
    let mut parameter = 0;
    expression.each_constant_mut(&mut |constant| {
        if constant.free {
            if let Some(stage) = stages.iter().find(|stage| stage.choice.parameter == parameter) {
                *constant = Constant::fixed(stage.choice.value);
            }
            parameter += 1;
        }
    });
    expression
}
