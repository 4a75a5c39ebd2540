//! Fitting on rows that are few enough to evaluate at once, as the searches do.

use super::noise::ROUNDING;
use super::{Convergence, Likelihood, NormalEquations, Objective, Observed, minimise};
use crate::eval::{Evaluator, Place, Program, Role};
use crate::expression::Sum;
use crate::linalg::least_squares;
use crate::table::take;
use crate::{Table, kernels};

/// Rows with their target, and the square root of each row's weight.
#[derive(Debug, Clone, Default)]
pub struct Sample {
    pub table: Table,
    pub target: Vec<f64>,
    pub root_weights: Vec<f64>,
    pub likelihood: Likelihood,
}

impl Sample {
    pub fn rows(&self) -> usize {
        self.target.len()
    }

    /// The chosen `columns` of the rows that have a weight.
    pub fn of(observed: Observed, rows: impl Iterator<Item = usize>, columns: &[usize]) -> Self {
        let weight = |row: usize| observed.weights.map_or(1.0, |weights| weights[row]);
        let rows: Vec<usize> = rows.filter(|&row| weight(row) > 0.0).collect();
        let read = |&column: &usize| rows.iter().map(|&row| observed.matrix[(row, column)]).collect();
        Self {
            table: Table::new(rows.len(), columns.iter().map(read)),
            target: take(observed.target, &rows),
            root_weights: rows.iter().map(|&row| weight(row).sqrt()).collect(),
            likelihood: observed.likelihood,
        }
    }

    /// The same rows with other root weights, of which there may be more than it needs.
    pub fn reweighted(&self, root_weights: &[f64]) -> Self {
        let (table, target) = (self.table.clone(), self.target.clone());
        Self { table, target, root_weights: root_weights[..self.rows()].to_vec(), ..*self }
    }

    /// The least-squares problem that stands for this sample near `expression`: its working response.
    pub fn working(&self, expression: &Sum, fitter: &mut Fitter) -> Self {
        let mut working = Self { likelihood: Likelihood::Normal, ..self.clone() };
        if self.likelihood != Likelihood::Normal {
            fitter.loss(&Program::new(expression), self);
            kernels::zip(&mut working.target, &fitter.residual, &fitter.seed, |r, seed| {
                kernels::finite_or_zero(r / seed)
            });
            kernels::add_scaled(&mut working.target, 1.0, fitter.evaluator.sum(0));
            working.root_weights.clone_from(&fitter.seed);
        }
        working
    }

    /// The loss below which a fit is exact.
    pub fn floor(&self) -> f64 {
        kernels::total(&self.target, &self.root_weights, |y, weight| (0.1 * ROUNDING * y * weight).powi(2))
    }

    /// At most `steps`, while each gains a quarter of a nat.
    pub fn convergence(&self, steps: usize) -> Convergence {
        Convergence { steps, tolerance: 0.5 / self.rows() as f64, floor: self.floor() }
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        let (target, root_weights) = (take(&self.target, rows), take(&self.root_weights, rows));
        Self { table: self.table.take(rows), target, root_weights, likelihood: self.likelihood }
    }
}

/// Working memory for fits. After [`Fitter::linearise`] it holds the state of that expression.
#[derive(Debug, Default)]
pub struct Fitter {
    pub evaluator: Evaluator,
    pub residual: Vec<f64>,
    pub jacobian: Vec<f64>,
    /// Each row's root weight in the least-squares step.
    pub seed: Vec<f64>,
}

impl Fitter {
    /// Fits the free constants in place, and returns the loss: infinite if a row is undefined.
    pub fn fit(&mut self, expression: &mut Sum, sample: &Sample, convergence: Convergence) -> f64 {
        let mut program = Program::new(expression);
        let loss = self.fit_program(&mut program, sample, convergence);
        program.write_to(expression);
        loss
    }

    pub fn fit_program(&mut self, program: &mut Program, sample: &Sample, convergence: Convergence) -> f64 {
        if sample.likelihood == Likelihood::Normal {
            // Solving from zero is exact whatever the scale; later solves then only refine.
            for (parameter, _) in outer_coefficients(program) {
                program.constants[parameter.constant] = 0.0;
            }
        }
        minimise(&mut OnSample { fitter: self, sample }, program, convergence)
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
        sample.likelihood.linearise(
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

/// The free coefficients of the outermost sum that stand nowhere else, each with its term.
fn outer_coefficients(program: &Program) -> Vec<(Place, usize)> {
    let outer = program.parameters.iter().enumerate().filter_map(|(index, &place)| match place.role {
        Role::Coefficient(term) if program.terms[term].sum == 0 && !program.is_shared(index) => {
            Some((place, term))
        }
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
        if self.sample.likelihood != Likelihood::Normal || !loss.is_finite() {
            return loss;
        }
        self.fitter.project(program, self.sample);
        self.fitter.compare(self.sample)
    }

    fn normal(&mut self, program: &Program) -> NormalEquations {
        self.fitter.differentiate(program, self.sample);
        NormalEquations::new(&self.fitter.jacobian, &self.fitter.residual)
    }
}
