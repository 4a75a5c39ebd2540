//! Fitting on rows that are few enough to evaluate at once, as the searches do.

use super::{Loss, Normal, Objective, Patience, descend};
use crate::eval::{Evaluator, Parameter, Program, Role};
use crate::expr::Sum;
use crate::linalg::least_squares;
use crate::table::take;
use crate::{Table, kernels};

/// Rows with their target, and the square root of each row's weight.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    pub table: Table,
    pub target: Vec<f64>,
    pub root_weights: Vec<f64>,
    pub loss: Loss,
}

impl Sample {
    pub fn rows(&self) -> usize {
        self.target.len()
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        let (target, root_weights) = (take(&self.target, rows), take(&self.root_weights, rows));
        Self { table: self.table.take(rows), target, root_weights, loss: self.loss }
    }
}

/// Working memory for fits. After [`Fitter::linearise`] it holds the state of that expression.
#[derive(Debug, Default)]
pub struct Fitter {
    pub evaluator: Evaluator,
    pub residual: Vec<f64>,
    pub jacobian: Vec<f64>,
    seed: Vec<f64>,
}

impl Fitter {
    /// Fits the free constants in place, and returns the loss: infinite if a row is undefined.
    pub fn fit(&mut self, expression: &mut Sum, sample: &Sample, patience: Patience) -> f64 {
        let mut program = Program::new(expression);
        if sample.loss == Loss::Squares {
            // Solving from zero is exact whatever the scale; later solves then only refine.
            for (parameter, _) in outer_coefficients(&program) {
                program.constants[parameter.constant] = 0.0;
            }
        }
        let loss = descend(&mut OnSample { fitter: self, sample }, &mut program, patience);
        program.write_to(expression);
        loss
    }

    /// Computes the residual, the sensitivities and the Jacobian, and returns the loss.
    pub fn linearise(&mut self, program: &Program, sample: &Sample) -> f64 {
        let loss = self.loss(program, sample);
        self.differentiate(program, sample);
        loss
    }

    /// The loss at the present constants.
    pub fn loss(&mut self, program: &Program, sample: &Sample) -> f64 {
        self.evaluator.forward(program, &sample.table);
        self.compare(sample)
    }

    fn compare(&mut self, sample: &Sample) -> f64 {
        let values = self.evaluator.sum(0);
        sample.loss.linearise(
            values,
            &sample.target,
            &sample.root_weights,
            &mut self.seed,
            &mut self.residual,
        )
    }

    fn differentiate(&mut self, program: &Program, sample: &Sample) {
        self.evaluator.backward(program, &self.seed);
        self.evaluator.jacobian(program, &sample.table, &mut self.jacobian);
    }

    /// Solves for the free coefficients of the outermost sum, which enter linearly.
    fn project(&mut self, program: &mut Program, sample: &Sample) {
        let linear = outer_coefficients(program);
        self.jacobian.resize(linear.len() * sample.rows(), 0.0);
        for (column, &(parameter, term)) in self.jacobian.chunks_exact_mut(sample.rows()).zip(&linear) {
            let unit = program.unit(parameter);
            kernels::zip(column, self.evaluator.product(term), &self.seed, |u, w| unit * u * w);
        }
        let columns: Vec<&[f64]> = self.jacobian.chunks_exact(sample.rows()).collect();
        for ((parameter, _), step) in linear.into_iter().zip(least_squares(&columns, &self.residual)) {
            program.constants[parameter.constant] += program.unit(parameter) * step;
        }
        self.evaluator.add_up(program, 0);
    }
}

/// The free coefficients of the outermost sum, each with its term.
fn outer_coefficients(program: &Program) -> Vec<(Parameter, usize)> {
    let outer = program.parameters.iter().filter_map(|&parameter| match parameter.role {
        Role::Coefficient(term) if program.terms[term].sum == 0 => Some((parameter, term)),
        _ => None,
    });
    outer.collect()
}

struct OnSample<'a> {
    fitter: &'a mut Fitter,
    sample: &'a Sample,
}

impl Objective for OnSample<'_> {
    fn loss(&mut self, program: &mut Program) -> f64 {
        let loss = self.fitter.loss(program, self.sample);
        if self.sample.loss != Loss::Squares || !loss.is_finite() {
            return loss;
        }
        self.fitter.project(program, self.sample);
        self.fitter.compare(self.sample)
    }

    fn normal(&mut self, program: &Program) -> Normal {
        self.fitter.differentiate(program, self.sample);
        Normal::new(&self.fitter.jacobian, &self.fitter.residual)
    }
}
