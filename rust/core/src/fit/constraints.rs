//! What an equation must obey whatever the data say: bounds on its constants, and conditions on its shape.

use super::{Convergence, NormalEquations, Objective, minimise};
use crate::eval::{Bounds, Evaluator, Program};
use crate::{Table, kernels};

/// A shape holds if it is broken by no more than this, in the units of its stencil.
const TOLERANCE: f64 = 1e-9;
/// An inequality is fitted with this much to spare, so that it also holds between the points. After so many
/// rounds it does without, since a point that the equation passes through may lie on the very bound.
const MARGIN: f64 = 1e-6;
const MARGIN_ROUNDS: usize = 8;
/// Breaking a shape by one unit at one point first costs this many times the loss, and more in each round.
const FIRST_STIFFNESS: f64 = 10.0;
const STIFFER: f64 = 10.0;
const STIFFER_ROUNDS: usize = 11;
const ROUNDS: usize = 20;
/// The penalty covers only points that have been broken, and takes in about this many in a round.
const NEW_POINTS: usize = 32;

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

    /// How far each point is from obeying: infinitely where the expression is undefined.
    fn breaches(&self, program: &Program) -> impl Iterator<Item = f64> {
        self.shortfalls(program, &mut Evaluator::default()).into_iter().map(|shortfall| match shortfall {
            _ if shortfall.is_nan() => f64::INFINITY,
            _ if self.is_equality => shortfall.abs(),
            _ => shortfall,
        })
    }

    pub fn breach(&self, program: &Program) -> f64 {
        self.breaches(program).fold(0.0, f64::max)
    }

    /// Adds to `points` some that are broken, from the worst to the mildest. At first it adds a few of all.
    fn watch_breaches(&self, program: &Program, points: &mut Vec<usize>) {
        if points.is_empty() {
            let count = self.stencil[0].1.rows();
            points.extend((0..count).step_by(count / NEW_POINTS + 1));
        }
        let mut broken: Vec<(usize, f64)> = self
            .breaches(program)
            .enumerate()
            .filter(|one| one.1 > 0.0 && !points.contains(&one.0))
            .collect();
        broken.sort_by(|a, b| b.1.total_cmp(&a.1));
        points.extend(broken.iter().step_by(broken.len() / NEW_POINTS + 1).map(|one| one.0));
    }

    fn at(&self, points: &[usize]) -> Self {
        let stencil = self.stencil.iter().map(|(weight, table)| (*weight, table.take(points))).collect();
        Self { stencil, ..*self }
    }

    pub fn holds(&self, program: &Program) -> bool {
        // Differences of large values carry their rounding.
        let rounding: f64 =
            self.stencil.iter().map(|(weight, _)| weight.abs()).sum::<f64>() * self.size(program);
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
        let (shapes, shifts, evaluator) =
            (Vec::new(), vec![Vec::new(); self.shapes.len()], Evaluator::default());
        let mut penalised =
            Penalised { objective, shapes, shifts, stiffness: 0.0, margin: MARGIN, evaluator };
        let (mut loss, mut watched) = (loss, vec![Vec::new(); self.shapes.len()]);
        for round in 0..ROUNDS {
            // The loss of an exact fit says nothing of what the shapes will cost, so each round looks again.
            let growth = STIFFER.powf(round.min(STIFFER_ROUNDS) as f64);
            let stiffness = FIRST_STIFFNESS * growth * loss.abs().max(f64::MIN_POSITIVE);
            penalised.shapes.clear();
            for ((shape, points), shifts) in self.shapes.iter().zip(&mut watched).zip(&mut penalised.shifts) {
                shape.watch_breaches(program, points);
                kernels::scale(shifts, penalised.stiffness / stiffness);
                shifts.resize(points.len(), 0.0);
                penalised.shapes.push(shape.at(points));
            }
            penalised.stiffness = stiffness;
            penalised.margin = if round < MARGIN_ROUNDS { MARGIN } else { 0.0 };
            if !minimise(&mut penalised, program, convergence).is_finite() {
                break;
            }
            penalised.shifts = (0..watched.len()).map(|index| penalised.excess(index, program)).collect();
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
    /// At the points that have been broken so far.
    shapes: Vec<Shape>,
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
        let (mut normal, root, mut part) =
            (self.objective.normal(program), self.stiffness.sqrt(), Vec::new());
        for index in 0..self.shapes.len() {
            let (mut excess, shape) = (self.excess(index, program), &self.shapes[index]);
            let active: Vec<usize> =
                (0..excess.len()).filter(|&i| shape.is_equality || excess[i] > 0.0).collect();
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
