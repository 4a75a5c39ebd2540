//! What an equation must obey whatever the data say: bounds on its constants, and conditions on its shape.

use super::{Convergence, NormalEquations, Objective, minimise};
use crate::eval::{Bounds, Evaluator, Program};
use crate::{Table, kernels};

/// A shape holds if it is broken by no more than this, in the units of its stencil.
const TOLERANCE: f64 = 1e-9;
/// An inequality is fitted with this much to spare, so that it also holds between the points. After so many
/// rounds it does without, since a point that the equation passes through may lie on the very bound.
const MARGIN: f64 = 1e-6;
const MARGIN_ROUNDS: usize = 6;
/// Breaking a shape by one unit at one point first costs this many times the loss, and more in each round.
const FIRST_STIFFNESS: f64 = 10.0;
const STIFFER: f64 = 10.0;
const ROUNDS: usize = 12;

/// At every point, a weighted sum of the expression's values must reach `bound`: a value, a slope or a curvature.
#[derive(Debug, Clone)]
pub struct Shape {
    /// Each table has a row for each point. The weights make the target's range about one.
    pub stencil: Vec<(f64, Table)>,
    pub bound: f64,
    pub is_equality: bool,
}

impl Shape {
    /// By how much each point falls short.
    fn shortfalls(&self, program: &Program, evaluator: &mut Evaluator) -> Vec<f64> {
        let mut shortfalls = vec![self.bound; self.stencil[0].1.rows()];
        for (weight, table) in &self.stencil {
            kernels::add_scaled(&mut shortfalls, -weight, evaluator.forward(program, table));
        }
        shortfalls
    }

    /// The worst breach: infinite where the expression is undefined.
    pub fn breach(&self, program: &Program) -> f64 {
        let breach = |shortfall: f64| match shortfall {
            _ if shortfall.is_nan() => f64::INFINITY,
            _ if self.is_equality => shortfall.abs(),
            _ => shortfall,
        };
        self.shortfalls(program, &mut Evaluator::default()).into_iter().map(breach).fold(0.0, f64::max)
    }

    pub fn holds(&self, program: &Program) -> bool {
        // Differences of large values carry their rounding.
        let rounding: f64 = self.stencil.iter().map(|(weight, _)| weight.abs()).sum::<f64>() * self.size(program);
        self.breach(program) <= TOLERANCE + 8.0 * f64::EPSILON * kernels::finite_or_zero(rounding)
    }

    fn size(&self, program: &Program) -> f64 {
        kernels::largest_magnitude(Evaluator::default().forward(program, &self.stencil[0].1))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Constraints {
    /// For each entry of the model's table of parameters, or for none.
    pub bounds: Vec<Bounds>,
    /// Their tables have the columns that the expression reads, ascending.
    pub shapes: Vec<Shape>,
}

impl Constraints {
    pub fn hold(&self, program: &Program) -> bool {
        self.shapes.iter().all(|shape| shape.holds(program))
    }

    /// Moves an optimum of this `loss` until the shapes hold, by the augmented Lagrangian method.
    ///
    /// Returns the objective's own loss there, or infinity if they cannot be met.
    pub fn enforce(
        &self,
        objective: &mut impl Objective,
        program: &mut Program,
        convergence: Convergence,
        loss: f64,
    ) -> f64 {
        if !loss.is_finite() || self.hold(program) {
            return loss;
        }
        let shifts = self.shapes.iter().map(|shape| vec![0.0; shape.stencil[0].1.rows()]).collect();
        let (shapes, evaluator) = (&self.shapes, Evaluator::default());
        let mut penalised = Penalised { objective, shapes, shifts, stiffness: 0.0, margin: MARGIN, evaluator };
        let mut loss = loss;
        for round in 0..ROUNDS {
            // The loss of an exact fit says nothing of what the shapes will cost, so each round looks again.
            let stiffness = FIRST_STIFFNESS * STIFFER.powi(round as i32) * loss.abs().max(f64::MIN_POSITIVE);
            let kept = penalised.stiffness / stiffness;
            penalised.shifts.iter_mut().for_each(|shifts| kernels::scale(shifts, kept));
            penalised.stiffness = stiffness;
            penalised.margin = if round < MARGIN_ROUNDS { MARGIN } else { 0.0 };
            if !minimise(&mut penalised, program, convergence).is_finite() {
                break;
            }
            penalised.shifts = (0..shapes.len()).map(|index| penalised.excess(index, program)).collect();
            loss = penalised.objective.loss(program);
            if self.hold(program) {
                return loss;
            }
        }
        f64::INFINITY
    }
}

struct Penalised<'a, O> {
    objective: &'a mut O,
    shapes: &'a [Shape],
    /// Each point's Lagrange multiplier over the stiffness.
    shifts: Vec<Vec<f64>>,
    stiffness: f64,
    margin: f64,
    evaluator: Evaluator,
}

impl<O> Penalised<'_, O> {
    /// What is squared at each point of one shape.
    fn excess(&mut self, index: usize, program: &Program) -> Vec<f64> {
        let (shape, margin) = (&self.shapes[index], self.margin);
        let mut excess = shape.shortfalls(program, &mut self.evaluator);
        kernels::update(&mut excess, &self.shifts[index], |shortfall, shift| match shortfall + shift {
            excess if shape.is_equality => excess,
            excess if excess < -margin => 0.0,
            excess => excess + margin,
        });
        excess
    }
}

impl<O: Objective> Objective for Penalised<'_, O> {
    fn loss(&mut self, program: &mut Program) -> f64 {
        let mut loss = self.objective.loss(program);
        for index in 0..self.shapes.len() {
            let excess = self.excess(index, program);
            loss += self.stiffness * kernels::dot(&excess, &excess);
        }
        loss
    }

    fn normal(&mut self, program: &Program) -> NormalEquations {
        let (mut normal, root, mut part) = (self.objective.normal(program), self.stiffness.sqrt(), Vec::new());
        for (index, shape) in self.shapes.iter().enumerate() {
            let mut excess = self.excess(index, program);
            let active: Vec<usize> = (0..excess.len()).filter(|&i| shape.is_equality || excess[i] > 0.0).collect();
            excess = active.iter().map(|&point| root * excess[point]).collect();
            let mut jacobian = vec![0.0; active.len() * program.parameters.len()];
            for (weight, table) in shape.stencil.iter().filter(|_| !active.is_empty()) {
                let table = table.take(&active);
                self.evaluator.forward(program, &table);
                self.evaluator.backward(program, &vec![root * weight; active.len()]);
                self.evaluator.jacobian(program, &table, &mut part);
                kernels::update(&mut jacobian, &part, |sum, slope| sum + kernels::finite_or_zero(slope));
            }
            normal.add(&NormalEquations::new(&jacobian, &excess));
        }
        normal
    }
}
