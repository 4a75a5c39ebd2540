//! The one optimiser: Levenberg-Marquardt, for any source of normal equations.

use super::Centring;
use crate::eval::Program;
use crate::kernels::dot;
use crate::linalg::{Cholesky, cross_products, gram};

/// The first damping, as a share of each parameter's own curvature. Starts are usually good.
const FIRST_DAMPING: f64 = 1e-4;
/// Steps refused in a row before giving up. The damping has then grown by `RAISE` to this power.
const REFUSALS: usize = 6;
const RAISE: f64 = 12.0;
const LOWER: f64 = 0.07;
/// Columns in one matrix product. Narrower panels skip more of the upper triangle, but multiply less efficiently.
const PANEL: usize = 16;

/// `JᵀJ` and `Jᵀr`, with derivatives in [`Program::unit`]s.
#[derive(Debug, Clone, Default)]
pub struct NormalEquations {
    pub curvature: Vec<f64>,
    pub gradient: Vec<f64>,
}

impl NormalEquations {
    pub fn new(jacobian: &[f64], residual: &[f64]) -> Self {
        let columns: Vec<&[f64]> = jacobian.chunks_exact(residual.len().max(1)).collect();
        Self {
            curvature: gram(&columns),
            gradient: columns.iter().map(|column| dot(column, residual)).collect(),
        }
    }

    /// The same by matrix products, which is faster for dozens of columns.
    pub fn of_many(jacobian: &[f64], residual: &[f64]) -> Self {
        let rows = residual.len();
        let gradient: Vec<f64> = jacobian.chunks_exact(rows).map(|column| dot(column, residual)).collect();
        let size = gradient.len();
        let (mut curvature, mut block) = (vec![0.0; size * size], Vec::new());
        for (panel, first) in jacobian.chunks(PANEL * rows).zip((0..).step_by(PANEL)) {
            let height = size - first;
            block.resize(height * panel.len() / rows, 0.0);
            cross_products(&mut block, &jacobian[first * rows..], panel, rows);
            for (column, j) in block.chunks(height).zip(first..) {
                for (&entry, i) in column.iter().zip(first..) {
                    (curvature[j * size + i], curvature[i * size + j]) = (entry, entry);
                }
            }
        }
        Self { curvature, gradient }
    }

    pub fn zero(size: usize) -> Self {
        Self { curvature: vec![0.0; size * size], gradient: vec![0.0; size] }
    }

    /// The same equations, for steps that are counted in each parameter's `unit`.
    pub fn rescaled(mut self, unit: impl Fn(usize) -> f64) -> Self {
        let size = self.gradient.len();
        for (index, entry) in self.curvature.iter_mut().enumerate() {
            *entry = *entry * unit(index / size) * unit(index % size);
        }
        self.gradient.iter_mut().enumerate().for_each(|(index, entry)| *entry *= unit(index));
        self
    }

    /// Takes out each `chosen` parameter that lies at a bound which the loss would have it pass.
    pub fn hold_at_bounds(&mut self, program: &Program, chosen: impl Fn(usize) -> bool) {
        let size = self.gradient.len();
        for index in (0..size).filter(|&index| chosen(index)) {
            let Some(outwards) = program.bound_reached(index) else { continue };
            if outwards * self.gradient[index] / program.unit(program.parameters[index]) >= 0.0 {
                self.gradient[index] = 0.0;
                for other in 0..size {
                    (self.curvature[index * size + other], self.curvature[other * size + index]) = (0.0, 0.0);
                }
            }
        }
    }

    pub fn add(&mut self, other: &Self) {
        let sums = self.curvature.iter_mut().chain(&mut self.gradient);
        sums.zip(other.curvature.iter().chain(&other.gradient)).for_each(|(sum, part)| *sum += part);
    }
}

/// What the optimiser minimises: rows however they are stored, with their likelihood and any penalty.
pub trait Objective {
    /// The loss at the program's constants, which the objective may first improve.
    fn loss(&mut self, program: &mut Program) -> f64;
    /// The normal equations at the point of the latest call to `loss`.
    fn normal(&mut self, program: &Program) -> NormalEquations;
    /// What [`Convergence::tolerance`] is a share of. A loss that is a logarithm already counts in shares.
    fn scale(&self, loss: f64) -> f64 {
        loss.abs()
    }
    /// Marquardt's damping, a share of each parameter's own curvature, which suits any units.
    fn damped(&self, program: &Program, mut curvature: Vec<f64>, damping: f64) -> Vec<f64> {
        curvature.iter_mut().step_by(program.parameters.len() + 1).for_each(|entry| *entry *= 1.0 + damping);
        curvature
    }
}

/// When to stop.
#[derive(Debug, Clone, Copy)]
pub struct Convergence {
    pub steps: usize,
    /// A step that removes a smaller share of the loss is the last.
    pub tolerance: f64,
    /// A loss that is as good as zero.
    pub floor: f64,
}

/// Moves the program's free constants towards the least loss, and returns that loss.
///
/// The result is infinite if the expression is undefined on a row at the start.
pub fn minimise(objective: &mut impl Objective, program: &mut Program, convergence: Convergence) -> f64 {
    let mut loss = objective.loss(program);
    if !loss.is_finite() {
        return f64::INFINITY;
    }
    let mut centring = Centring::new(program);
    let mut damping = FIRST_DAMPING;
    'steps: for _ in 0..convergence.steps {
        if loss <= convergence.floor || program.parameters.is_empty() {
            break;
        }
        let mut normal = objective.normal(program);
        normal.hold_at_bounds(program, |_| true);
        centring.apply(&mut normal);
        let negligible = convergence.tolerance * objective.scale(loss);
        let start = program.constants.clone();
        for _ in 0..REFUSALS {
            let mut step = normal.gradient.clone();
            Cholesky::new(objective.damped(program, normal.curvature.clone(), damping)).solve(&mut step);
            let promised: f64 = step.iter().zip(&normal.gradient).map(|(step, slope)| step * slope).sum();
            if promised < 0.1 * negligible && damping < FIRST_DAMPING {
                break 'steps;
            }
            centring.advance(program, &step);
            let trial = objective.loss(program);
            if trial < loss {
                let settled = loss - trial < negligible && damping < FIRST_DAMPING;
                (loss, damping) = (trial, damping * LOWER);
                if settled {
                    break 'steps;
                }
                continue 'steps;
            }
            program.constants.copy_from_slice(&start);
            damping = RAISE * damping.max(1e-7);
        }
        break;
    }
    loss
}
