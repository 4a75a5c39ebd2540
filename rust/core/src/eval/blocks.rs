//! Evaluating a borrowed matrix of any size and layout, one cache-sized block of rows at a time.

use std::ops::Range;

use ndarray::{ArrayView2, Axis};

use super::{Evaluator, Program};
use crate::expression::Sum;
use crate::work::{self, Stop};
use crate::{Error, Result, Table, kernels};

/// The working columns of a block stay in the first two levels of cache.
const BLOCK: usize = 512;
/// Rows in one task. It is fixed, so that sums over tasks do not depend on the number of threads.
const TASK: usize = 32 * BLOCK;

/// A matrix, and a program that reads only the columns that an expression needs of it.
pub struct Blocks<'a> {
    matrix: ArrayView2<'a, f64>,
    columns: Vec<usize>,
}

impl<'a> Blocks<'a> {
    pub fn new(expression: &Sum, matrix: ArrayView2<'a, f64>) -> Result<(Self, Program)> {
        let columns = expression.columns();
        if let Some(last) = columns.last().filter(|&&last| last >= matrix.ncols()) {
            let width = matrix.ncols();
            return Err(Error::Invalid(format!(
                "the expression reads column {last} of a table of {width} columns"
            )));
        }
        let packed = expression.clone().over(&columns);
        Ok((Self { matrix, columns }, Program::new(&packed)))
    }

    /// The ranges of rows that make one task each.
    pub fn tasks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        split(0..self.matrix.nrows(), TASK)
    }

    /// Calls `visit` with each block of `task` and its rows.
    pub fn each(&self, task: Range<usize>, mut visit: impl FnMut(&Table, Range<usize>)) {
        let mut table = Table::default();
        for rows in split(task, BLOCK) {
            table.refill(self.matrix.slice_axis(Axis(0), rows.clone().into()), self.columns.iter().copied());
            visit(&table, rows);
        }
    }
}

fn split(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(size).map(move |start| start..end.min(start + size))
}

/// Writes the expression's value on every row to `out`: NaN where it is undefined or overflows.
pub fn evaluate(expression: &Sum, matrix: ArrayView2<f64>, out: &mut [f64], stop: &Stop) -> Result<()> {
    evaluate_within(expression, matrix, &[], out, stop).map(drop)
}

/// [`evaluate`], which in the same pass tells whether everything keeps to its `bounds`.
///
/// The first pair bounds the values, and the others the columns that are read, ascending. NaN is out of bounds.
pub fn evaluate_within(
    expression: &Sum,
    matrix: ArrayView2<f64>,
    bounds: &[(f64, f64)],
    out: &mut [f64],
    stop: &Stop,
) -> Result<bool> {
    let (blocks, program) = Blocks::new(expression, matrix)?;
    let tasks = work::map(blocks.tasks().zip(out.chunks_mut(TASK)), |(task, out)| {
        let (mut evaluator, mut parts, mut within) = (Evaluator::default(), out.chunks_mut(BLOCK), true);
        if !stop.is_raised() {
            blocks.each(task, |table, rows| {
                let out = parts.next().expect("one value per row");
                kernels::map(out, evaluator.forward(&program, table), |v| {
                    if v.is_finite() { v } else { f64::NAN }
                });
                let watched = std::iter::once(&*out).chain((0..table.width()).map(|j| table.column(j)));
                within &= watched.zip(bounds).all(|(values, &(low, high))| {
                    kernels::count(values, |v| (low..=high).contains(&v)) == rows.len()
                });
            });
        }
        within
    });
    stop.check().map(|()| !tasks.contains(&false))
}

/// The values, and one column of derivatives for each free constant in reading order.
pub fn jacobian(expression: &Sum, matrix: ArrayView2<f64>) -> Result<(Vec<f64>, Vec<f64>)> {
    let (blocks, program) = Blocks::new(expression, matrix)?;
    let height = matrix.nrows();
    let (mut values, mut slopes) = (Vec::with_capacity(height), vec![0.0; height * program.parameters.len()]);
    let (mut evaluator, mut block, ones) = (Evaluator::default(), Vec::new(), [1.0; BLOCK]);
    blocks.each(0..height, |table, rows| {
        values.extend_from_slice(evaluator.forward(&program, table));
        evaluator.backward(&program, &ones[..rows.len()]);
        evaluator.jacobian(&program, table, &mut block);
        let columns = slopes.chunks_exact_mut(height).zip(block.chunks_exact(rows.len()));
        for ((whole, part), &parameter) in columns.zip(&program.parameters) {
            let unit = program.unit(parameter);
            kernels::map(&mut whole[rows.clone()], part, |slope| slope / unit);
        }
    });
    Ok((values, slopes))
}
