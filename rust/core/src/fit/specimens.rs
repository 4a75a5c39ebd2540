//! One expression for several specimens, each with its own value of some parameters.
//!
//! The normal equations are block-arrow. Each specimen's own parameters are fitted on its rows, and eliminated from
//! the step of the shared ones (a Schur complement), so the cost grows as the number of specimens.

use ndarray::{ArrayView2, Axis};

use super::{Constraints, Convergence, Fitter, NormalEquations, Objective, Observed, Sample, minimise};
use crate::eval::{Evaluator, Program};
use crate::expression::Sum;
use crate::kernels::{self, finite_or_zero};
use crate::linalg::Cholesky;
use crate::work::{self, Stop};
use crate::{Result, Table};

/// Specimens in one task. It is fixed, so that sums over tasks do not depend on the number of threads.
const TASK: usize = 128;
const MOST_STEPS: usize = 60;
/// A fit ends when a step gains less than this share of its loss.
const TOLERANCE: f64 = 1e-7;

/// Rows in the order of their specimens, and an expression that reads every column.
#[derive(Clone, Copy)]
pub struct Specimens<'a, 'o> {
    pub expression: &'a Sum,
    pub observed: Observed<'o>,
    /// The first row of each specimen, and the number of rows.
    pub edges: &'a [usize],
    /// For each parameter in reading order, whether each specimen has its own.
    pub varies: &'a [bool],
    pub constraints: &'a Constraints,
}

impl Specimens<'_, '_> {
    /// Improves `values`, which holds each specimen's parameters in turn. Returns the loss of each specimen.
    pub fn fit(self, values: &mut Vec<f64>, stop: &Stop) -> Result<Vec<f64>> {
        let mut whole = Program::new(self.expression).bounded(&self.constraints.bounds);
        (0..self.varies.len()).for_each(|index| whole.set(index, values[index]));
        let mut shared = whole.only(|index| !self.varies[index]);
        let best = (f64::INFINITY, std::mem::take(values), vec![f64::INFINITY; self.edges.len() - 1]);
        let mut objective =
            OnSpecimens { specimens: self, whole, stop, best, latest: NormalEquations::default() };
        minimise(
            &mut objective,
            &mut shared,
            Convergence { steps: MOST_STEPS, tolerance: TOLERANCE, floor: 0.0 },
        );
        *values = objective.best.1;
        stop.check().map(|()| objective.best.2)
    }

    /// Replaces the contents of `sample` by the rows of one specimen.
    pub fn load(&self, specimen: usize, sample: &mut Sample) {
        let (rows, Observed { matrix, target, weights, likelihood }) =
            (self.edges[specimen]..self.edges[specimen + 1], self.observed);
        sample.table.refill(matrix.slice_axis(Axis(0), rows.clone().into()), 0..matrix.ncols());
        target[rows.clone()].clone_into(&mut sample.target);
        sample.root_weights.clear();
        sample.root_weights.extend(rows.map(|row| weights.map_or(1.0, |weights| weights[row].sqrt())));
        sample.likelihood.clone_from(likelihood);
    }
}

struct OnSpecimens<'a, 'o> {
    specimens: Specimens<'a, 'o>,
    /// With every parameter free.
    whole: Program,
    stop: &'a Stop,
    /// The least total loss so far, with its parameters and each specimen's loss.
    best: (f64, Vec<f64>, Vec<f64>),
    latest: NormalEquations,
}

impl OnSpecimens<'_, '_> {
    /// Fits the specimens from `first` on, whose parameters are in `values`, given the `shared` ones.
    fn over_task(&self, shared: &Program, first: usize, values: &mut [f64]) -> (Vec<f64>, NormalEquations) {
        let Specimens { varies, constraints, .. } = self.specimens;
        let (mut whole, mut own) = (self.whole.clone(), self.whole.only(|index| varies[index]));
        let (mut fitter, mut sample) = (Fitter::default(), Sample::default());
        let (mut losses, mut normal) = (Vec::new(), NormalEquations::zero(shared.parameters.len()));
        for (specimen, values) in (first..).zip(values.chunks_exact_mut(varies.len())) {
            self.specimens.load(specimen, &mut sample);
            whole.constants.clone_from(&shared.constants);
            (0..varies.len())
                .filter(|&index| varies[index])
                .for_each(|index| whole.set(index, values[index]));
            own.constants.clone_from(&whole.constants);
            let convergence = Convergence { steps: MOST_STEPS, tolerance: TOLERANCE, floor: sample.floor() };
            losses.push(fitter.fit_within(&mut own, &sample, constraints, convergence));
            whole.constants.clone_from(&own.constants);
            values.iter_mut().enumerate().for_each(|(index, value)| *value = whole.value(index));
            if !shared.parameters.is_empty() {
                fitter.linearise(&whole, &sample);
                let mut all = NormalEquations::new(&fitter.jacobian, &fitter.residual);
                all.hold_at_bounds(&whole, |index| varies[index]);
                normal.add(&eliminated(&all, varies));
            }
        }
        (losses, normal)
    }
}

impl Objective for OnSpecimens<'_, '_> {
    fn loss(&mut self, shared: &mut Program) -> f64 {
        let mut values = self.best.1.clone();
        let tasks = (0..).step_by(TASK).zip(values.chunks_mut(TASK * self.specimens.varies.len()));
        let parts = work::map(tasks, |(first, values)| {
            if self.stop.is_raised() { Default::default() } else { self.over_task(shared, first, values) }
        });
        let mut losses = Vec::new();
        self.latest = NormalEquations::zero(shared.parameters.len());
        for (own, normal) in parts {
            losses.extend(own);
            self.latest.add(&normal);
        }
        let loss = kernels::sum(&losses);
        if loss <= self.best.0 {
            self.best = (loss, values, losses);
        }
        loss
    }

    fn normal(&mut self, _: &Program) -> NormalEquations {
        std::mem::take(&mut self.latest)
    }
}

/// The equations of the shared parameters, when those that vary follow them.
fn eliminated(all: &NormalEquations, varies: &[bool]) -> NormalEquations {
    let (own, shared): (Vec<usize>, Vec<usize>) = (0..varies.len()).partition(|&index| varies[index]);
    let block = |rows: &[usize], columns: &[usize]| -> Vec<f64> {
        rows.iter().flat_map(|i| columns.iter().map(move |j| all.curvature[i * varies.len() + j])).collect()
    };
    let factor = Cholesky::new(block(&own, &own));
    let mut rest = NormalEquations { curvature: block(&shared, &shared), gradient: Vec::new() };
    for (&i, row) in shared.iter().zip(rest.curvature.chunks_exact_mut(shared.len())) {
        let mut follows = block(&[i], &own);
        factor.solve(&mut follows);
        let along =
            |of: &dyn Fn(usize) -> f64| own.iter().zip(&follows).map(|(&k, f)| f * of(k)).sum::<f64>();
        for (entry, j) in row.iter_mut().zip(&shared) {
            *entry -= along(&|k| all.curvature[j * varies.len() + k]);
        }
        rest.gradient.push(all.gradient[i] - along(&|k| all.gradient[k]));
    }
    rest
}

/// Writes the values of rows that lie between `edges` by specimen and, unless `slopes` is empty, each row's
/// derivatives in turn. `values` holds each specimen's parameters in turn.
pub fn evaluate_specimens(
    expression: &Sum,
    matrix: ArrayView2<f64>,
    edges: &[usize],
    values: &[f64],
    mut fitted: &mut [f64],
    mut slopes: &mut [f64],
) {
    let (program, count) = (Program::new(expression), edges.len() - 1);
    let size = program.parameters.len();
    let tasks = (0..count).step_by(TASK).map(|first| {
        let specimens = first..count.min(first + TASK);
        let rows = edges[specimens.end] - edges[first];
        (specimens, fitted.split_off_mut(..rows), slopes.split_off_mut(..rows * size))
    });
    work::map(tasks, |(specimens, fitted, mut slopes)| {
        let (mut program, mut evaluator, mut table) =
            (program.clone(), Evaluator::default(), Table::default());
        let (mut fitted, mut block, mut ones) =
            (fitted.expect("a value for each row"), Vec::new(), Vec::new());
        for specimen in specimens.filter(|&specimen| edges[specimen] < edges[specimen + 1]) {
            (0..size).for_each(|index| program.set(index, values[specimen * size + index]));
            let rows = edges[specimen]..edges[specimen + 1];
            table.refill(matrix.slice_axis(Axis(0), rows.clone().into()), 0..matrix.ncols());
            let out = fitted.split_off_mut(..rows.len()).expect("a value for each row");
            kernels::map(
                out,
                evaluator.forward(&program, &table),
                |v| if v.is_finite() { v } else { f64::NAN },
            );
            let Some(out) = slopes.as_mut().and_then(|slopes| slopes.split_off_mut(..rows.len() * size))
            else {
                continue;
            };
            ones.resize(rows.len(), 1.0);
            evaluator.backward(&program, &ones);
            evaluator.jacobian(&program, &table, &mut block);
            for (index, (column, &place)) in
                block.chunks_exact(rows.len()).zip(&program.parameters).enumerate()
            {
                let places = out[index..].iter_mut().step_by(size);
                places
                    .zip(column)
                    .for_each(|(out, slope)| *out = finite_or_zero(slope / program.unit(place)));
            }
        }
    });
}
