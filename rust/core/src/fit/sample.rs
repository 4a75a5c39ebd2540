//! Fitting on rows that are few enough to evaluate at once, as the searches do.

use super::noise::ROUNDING;
use super::{Constraints, Convergence, Likelihood, NormalEquations, Objective, Observed, Scatter, minimise};
use crate::eval::{Evaluator, Program, Role};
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
            likelihood: observed.likelihood.clone(),
        }
    }

    /// The same rows with other root weights, of which there may be more than it needs.
    pub fn reweighted(&self, root_weights: &[f64]) -> Self {
        let (table, target) = (self.table.clone(), self.target.clone());
        Self {
            table,
            target,
            root_weights: root_weights[..self.rows()].to_vec(),
            likelihood: self.likelihood.clone(),
        }
    }

    /// The least-squares problem that stands for this sample near `expression`: its working response.
    pub fn working(&self, expression: &Sum, fitter: &mut Fitter) -> Self {
        let (mut target, mut root_weights) = (self.target.clone(), Vec::new());
        if self.likelihood.is_logistic() {
            fitter.loss(&Program::new(expression), self);
            kernels::zip(&mut target, &fitter.residual, &fitter.seed, |r, seed| {
                kernels::finite_or_zero(r / seed)
            });
            kernels::add_scaled(&mut target, 1.0, fitter.evaluator.sum(0));
            root_weights.clone_from(&fitter.seed);
        } else {
            let scatter = Scatter::around(expression, self, fitter);
            (target, root_weights) = (scatter.response.unwrap_or(target), scatter.root_weights);
        }
        Self { table: self.table.clone(), target, root_weights, likelihood: Likelihood::Normal }
    }

    /// The loss below which a fit is exact.
    pub fn floor(&self) -> f64 {
        if !(self.likelihood.is_squares() || self.likelihood.is_logistic()) {
            return f64::NEG_INFINITY;
        }
        kernels::total(&self.target, &self.root_weights, |y, weight| (0.1 * ROUNDING * y * weight).powi(2))
    }

    /// At most `steps`, while each gains a quarter of a nat.
    pub fn convergence(&self, steps: usize) -> Convergence {
        Convergence { steps, tolerance: 0.5 / self.rows() as f64, floor: self.floor() }
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        let (target, root_weights) = (take(&self.target, rows), take(&self.root_weights, rows));
        Self { table: self.table.take(rows), target, root_weights, likelihood: self.likelihood.clone() }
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
    units: Vec<f64>,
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
        let linear = if sample.likelihood.is_squares() { outer_coefficients(program) } else { Vec::new() };
        // Solving from zero is exact whatever the scale; later solves then only refine.
        for &(parameter, _) in &linear {
            program.constants[program.parameters[parameter].constant] = 0.0;
        }
        minimise(&mut OnSample { fitter: self, sample, linear }, program, convergence)
    }

    /// [`Self::fit_program`], and then as far back as the shapes demand.
    pub fn fit_within(
        &mut self,
        program: &mut Program,
        sample: &Sample,
        constraints: &Constraints,
        convergence: Convergence,
    ) -> f64 {
        let loss = self.fit_program(program, sample, convergence);
        constraints.enforce(
            &mut OnSample { fitter: self, sample, linear: Vec::new() },
            program,
            convergence,
            loss,
        )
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

    /// Solves for the `linear` parameters. One that would pass a bound stays there, and the others are solved again.
    fn project(&mut self, program: &mut Program, sample: &Sample, linear: &[(usize, usize)]) {
        let rows = sample.rows();
        self.jacobian.resize(linear.len() * rows, 0.0);
        self.units.clear();
        for (column, &(parameter, term)) in self.jacobian.chunks_exact_mut(rows).zip(linear) {
            let (product, mut unit) = (self.evaluator.product(term), program.value(parameter));
            if unit == 0.0 {
                // A power of two near the reciprocal keeps the squares in range, and changes no digit.
                let size =
                    f64::from_bits(kernels::largest_magnitude(product).to_bits() & f64::INFINITY.to_bits());
                unit = if size > 0.0 { size.recip() } else { 1.0 };
            }
            kernels::zip(column, product, &self.seed, |u, w| unit * u * w);
            self.units.push(unit);
        }
        let columns: Vec<&[f64]> = self.jacobian.chunks_exact(rows).collect();
        let steps = least_squares(&columns, &self.residual);
        for ((&(parameter, _), step), unit) in linear.iter().zip(steps).zip(&self.units) {
            program.set(parameter, program.value(parameter) + unit * step);
        }
        self.evaluator.add_up(program, 0);
        let is_inside = |&(parameter, _): &(usize, usize)| program.bound_reached(parameter).is_none();
        if !linear.iter().all(is_inside) {
            let inside: Vec<_> = linear.iter().copied().filter(is_inside).collect();
            self.compare(sample);
            self.project(program, sample, &inside);
        }
    }
}

/// The free coefficients of the outermost sum that stand nowhere else, each as its parameter and its term.
fn outer_coefficients(program: &Program) -> Vec<(usize, usize)> {
    let outer = program.parameters.iter().enumerate().filter_map(|(index, place)| match place.role {
        Role::Coefficient(term) if program.terms[term].sum == 0 && !program.is_shared(index) => {
            Some((index, term))
        }
        _ => None,
    });
    outer.collect()
}

struct OnSample<'a> {
    fitter: &'a mut Fitter,
    sample: &'a Sample,
    /// The parameters that are solved for at every point (variable projection).
    linear: Vec<(usize, usize)>,
}

impl Objective for OnSample<'_> {
    fn loss(&mut self, program: &mut Program) -> f64 {
        let loss = self.fitter.loss(program, self.sample);
        if self.linear.is_empty() || !loss.is_finite() {
            return loss;
        }
        self.fitter.project(program, self.sample, &self.linear);
        self.fitter.compare(self.sample)
    }

    fn normal(&mut self, program: &Program) -> NormalEquations {
        self.fitter.differentiate(program, self.sample);
        NormalEquations::new(&self.fitter.jacobian, &self.fitter.residual)
    }
}
