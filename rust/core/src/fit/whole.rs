//! Fitting on a borrowed table of any size, without copying it.

use ndarray::ArrayView2;

use super::{Constraints, Convergence, Likelihood, NormalEquations, Objective, minimise};
use crate::eval::{Blocks, Evaluator, Program};
use crate::expression::Sum;
use crate::work::{self, Stop};
use crate::{Result, kernels};

/// The fit ends when a step gains less than this much of twice the log-likelihood.
const NEGLIGIBLE_GAIN: f64 = 1e-6;
const MOST_STEPS: usize = 60;
/// A loss with a corner is approached in many small steps.
const CORNER_STEPS: usize = 1000;

/// Borrowed rows, with a target and any weights of the same length. A row of weight zero is ignored, even if the expression is undefined on it.
#[derive(Debug, Clone, Copy)]
pub struct Observed<'a> {
    pub matrix: ArrayView2<'a, f64>,
    pub target: &'a [f64],
    pub weights: Option<&'a [f64]>,
    pub likelihood: &'a Likelihood,
}

#[derive(Debug, Clone)]
pub struct Fit {
    pub expression: Sum,
    /// Infinite if the expression is undefined on a row.
    pub loss: f64,
    /// `JᵀWJ` of the free constants, in reading order.
    pub information: Vec<f64>,
}

struct OnBlocks<'a, 's> {
    blocks: Blocks<'a>,
    observed: Observed<'a>,
    stop: &'s Stop,
    latest: NormalEquations,
    /// The loss and the normal equations at the best point so far.
    best: (f64, NormalEquations),
}

impl<'a, 's> OnBlocks<'a, 's> {
    fn new(expression: &Sum, observed: Observed<'a>, stop: &'s Stop) -> Result<(Self, Program)> {
        let (blocks, program) = Blocks::new(expression, observed.matrix)?;
        let best = (f64::INFINITY, NormalEquations::zero(program.parameters.len()));
        Ok((Self { blocks, observed, stop, latest: NormalEquations::default(), best }, program))
    }

    fn over_task(&self, program: &Program, task: std::ops::Range<usize>) -> (f64, NormalEquations) {
        let (mut loss, mut normal) = (0.0, NormalEquations::zero(program.parameters.len()));
        let mut evaluator = Evaluator::default();
        let [mut root_weights, mut values, mut seed, mut residual, mut jacobian] = [const { Vec::new() }; 5];
        self.blocks.each(task, |table, rows| {
            root_weights.resize(rows.len(), 1.0);
            if let Some(weights) = self.observed.weights {
                kernels::map(&mut root_weights, &weights[rows.clone()], f64::sqrt);
            }
            let unless_ignored = |value: f64, weight: f64| if weight == 0.0 { 0.0 } else { value };
            values.resize(rows.len(), 0.0);
            kernels::zip(&mut values, evaluator.forward(program, table), &root_weights, unless_ignored);
            let target = &self.observed.target[rows.clone()];
            loss +=
                self.observed.likelihood.linearise(&values, target, &root_weights, &mut seed, &mut residual);
            evaluator.backward(program, &seed);
            evaluator.jacobian(program, table, &mut jacobian);
            if self.observed.weights.is_some() {
                for column in jacobian.chunks_exact_mut(rows.len()) {
                    kernels::update(column, &root_weights, unless_ignored);
                }
            }
            normal.add(&NormalEquations::new(&jacobian, &residual));
        });
        (loss, normal)
    }
}

impl Objective for OnBlocks<'_, '_> {
    fn loss(&mut self, program: &mut Program) -> f64 {
        let (mut loss, mut normal) = (0.0, NormalEquations::zero(program.parameters.len()));
        let parts = work::map(self.blocks.tasks(), |task| {
            if self.stop.is_raised() {
                (f64::NAN, NormalEquations::default())
            } else {
                self.over_task(program, task)
            }
        });
        for (part_loss, part) in parts {
            loss += part_loss;
            normal.add(&part);
        }
        if loss < self.best.0 {
            self.best = (loss, normal.clone());
        }
        self.latest = normal;
        loss
    }

    fn normal(&mut self, _: &Program) -> NormalEquations {
        std::mem::take(&mut self.latest)
    }
}

/// Fits the free constants, starting from their present values.
pub fn fit(expression: &Sum, observed: Observed, constraints: &Constraints, stop: &Stop) -> Result<Fit> {
    let (mut objective, program) = OnBlocks::new(expression, observed, stop)?;
    let mut program = program.bounded(&constraints.bounds);
    let tolerance = (NEGLIGIBLE_GAIN / observed.target.len() as f64).max(1e-11);
    let convergence = match observed.likelihood {
        Likelihood::Quantile(_) | Likelihood::Own(_) => {
            Convergence { steps: CORNER_STEPS, tolerance, floor: f64::NEG_INFINITY }
        }
        _ => Convergence { steps: MOST_STEPS, tolerance, floor: 0.0 },
    };
    let free = minimise(&mut objective, &mut program, convergence);
    let loss = constraints.enforce(&mut objective, &mut program, convergence, free);
    if loss != free {
        objective.best.0 = f64::INFINITY;
        objective.loss(&mut program);
    }
    stop.check()?;
    let mut expression = expression.clone();
    program.write_to(&mut expression);
    let information =
        objective.best.1.rescaled(|index| program.unit(program.parameters[index]).recip()).curvature;
    Ok(Fit { expression, loss, information })
}
