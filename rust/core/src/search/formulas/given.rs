//! One formula that the user believes in, brought to its global optimum on a sample of the rows.

use super::global::{Effort, GlobalFit};
use super::linear::with_linear_outside;
use super::starts::Extent;
use super::{spaced, weightings};
use crate::Result;
use crate::eval::{Bounds, Program};
use crate::expression::Sum;
use crate::fit::{Convergence, Fitter, Likelihood, Observed, Sample, Specimens, Variance, quantile};
use crate::work::{self, Stop};

/// Starts are tried on this many rows, and the best is refined on this many.
const START_ROWS: usize = 256;
const REFINED_ROWS: usize = 8192;
/// The last fit goes on for as long as it gains anything.
const LAST: Convergence = Convergence { steps: 1000, tolerance: 1e-12, floor: 0.0 };
/// Among up to this many specimens each gets starts of its own. Among more, one whose mean loss is so many times
/// the median does.
const FEW_SPECIMENS: usize = 16;
const STRAY_LOSS: f64 = 6.0;

/// The formula near its best constants, or `None` if it is undefined on a row at every start.
///
/// Its free constants all have names. Those that are `started` begin from their present values.
pub fn fit_given(observed: Observed, formula: &Sum, bounds: &[Bounds], started: &[usize]) -> Option<Sum> {
    let columns = formula.columns();
    let linear = with_linear_outside(formula).over(&columns);
    let read = |row: usize, column: usize| observed.matrix[(row, columns[column])];
    let rows = with_extremes(observed.target.len(), columns.len(), REFINED_ROWS, &read);
    let sample = Sample::of(observed, rows.into_iter(), &columns);
    let few = with_extremes(sample.rows(), columns.len(), START_ROWS, &|row, j| sample.table.column(j)[row]);
    let (extents, fitter) = (Extent::of_all(&sample.table), &mut Fitter::default());
    let is_plain = matches!(sample.likelihood, Likelihood::Squares(Variance::Additive | Variance::Known));

    let (mut fits, effort) = (Vec::new(), Effort::for_given(formula));
    for start in weightings(&sample, &few).iter().take(if is_plain { 1 } else { usize::MAX }) {
        let global = GlobalFit { sample: &start.few, extents: &extents, bounds, started, effort };
        let Some((_, mut rough)) = global.fit(&linear, fitter) else { continue };
        if is_plain {
            let mut program = Program::new(&rough).bounded(bounds);
            let loss =
                fitter.fit_program(&mut program, &sample, Convergence { floor: sample.floor(), ..LAST });
            program.write_to(&mut rough);
            fits.extend(loss.is_finite().then_some((loss, rough)));
        } else if let Some((fitted, scatter)) = start.fit_with_noise(rough, &sample, bounds, fitter) {
            fits.push((scatter.misfit, fitted));
        }
    }
    let (_, best) = fits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let mut best = Program::new(&best).bounded(bounds);
    drop_idle_signs(&mut best, &sample, started, fitter);
    Some(with_values_of(&best, formula))
}

/// The formula with the values that its named parameters have in `program`.
fn with_values_of(program: &Program, formula: &Sum) -> Sum {
    let mut formula = formula.clone();
    formula.each_constant_mut(&mut |constant| {
        let is_it = |&index: &usize| program.name(index) == constant.parameter.map(usize::from);
        if let Some(index) = (0..program.parameters.len()).find(is_it) {
            constant.value = program.value(index);
        }
    });
    formula
}

/// At most about `most` of the rows, with those that hold a column's ends: a domain's edge shows there first.
fn with_extremes(
    height: usize,
    width: usize,
    most: usize,
    read: &impl Fn(usize, usize) -> f64,
) -> Vec<usize> {
    let mut rows = spaced(height, most);
    for column in (0..width).filter(|_| height > most) {
        let mut ends = [(0, read(0, column)); 2];
        for (row, value) in (0..height).map(|row| (row, read(row, column))) {
            if value < ends[0].1 || value > ends[1].1 {
                ends[usize::from(value > ends[1].1)] = (row, value);
            }
        }
        rows.extend(ends.map(|end| end.0));
    }
    rows.sort_unstable();
    rows.dedup();
    rows
}

/// Makes a negative parameter positive, or two together, where that changes nothing: a width that is squared.
fn drop_idle_signs(program: &mut Program, sample: &Sample, started: &[usize], fitter: &mut Fitter) {
    let is_open = |&index: &usize| program.name(index).is_none_or(|name| !started.contains(&name));
    let negative: Vec<usize> =
        (0..program.parameters.len()).filter(is_open).filter(|&index| program.value(index) < 0.0).collect();
    let values = fitter.evaluator.forward(program, &sample.table).to_vec();
    for (first, second) in negative.iter().flat_map(|&a| negative.iter().map(move |&b| (a, b))) {
        if first <= second && program.value(first) < 0.0 && program.value(second) < 0.0 {
            let before = program.constants.clone();
            for index in [first, second] {
                program.set(index, program.value(index).abs());
            }
            if fitter.evaluator.forward(program, &sample.table) != values {
                program.constants = before;
            }
        }
    }
}

/// [`Specimens::fit`], with new starts for each specimen that may lie in another valley than the rest.
pub fn fit_each(specimens: Specimens, values: &mut Vec<f64>, stop: &Stop) -> Result<Vec<f64>> {
    let losses = specimens.fit(values, stop)?;
    let Specimens { expression, edges, varies, constraints, .. } = specimens;
    let means: Vec<f64> =
        losses.iter().zip(edges.windows(2)).map(|(loss, ends)| loss / (ends[1] - ends[0]) as f64).collect();
    let usual =
        if means.len() <= FEW_SPECIMENS { 0.0 } else { STRAY_LOSS * quantile(&mut means.clone(), 0.5) };
    let strays = (0..means.len()).filter(|&specimen| means[specimen].is_nan() || means[specimen] > usual);
    let whole = Program::new(expression);
    let restarts = work::map(strays.filter(|_| varies.contains(&true) && !stop.is_raised()), |specimen| {
        let (mut sample, mut program, fitter) = (Sample::default(), whole.clone(), &mut Fitter::default());
        specimens.load(specimen, &mut sample);
        (0..varies.len()).for_each(|index| program.set(index, values[specimen * varies.len() + index]));
        let mut own = with_values_of(&program, expression);
        own.each_constant_mut(&mut |one| {
            let is_it = |index: usize| program.name(index) == one.parameter.map(usize::from);
            one.free &= (0..varies.len()).any(|index| varies[index] && is_it(index));
        });
        let few =
            Sample { likelihood: Likelihood::Normal, ..sample.take(&spaced(sample.rows(), START_ROWS)) };
        let (extents, bounds) = (&Extent::of_all(&few.table), &constraints.bounds);
        let global = GlobalFit { sample: &few, extents, bounds, started: &[], effort: Effort::QUICK };
        let (_, found) = global.fit(&with_linear_outside(&own), fitter)?;
        let found =
            Program::new(&with_values_of(&Program::new(&found), &with_values_of(&program, expression)));
        let is_better = fitter.loss(&found, &sample) < 0.999 * losses[specimen].min(f64::MAX);
        is_better.then_some((specimen, found))
    });
    if restarts.iter().all(Option::is_none) {
        return Ok(losses);
    }
    for (specimen, found) in restarts.into_iter().flatten() {
        (0..varies.len()).for_each(|index| values[specimen * varies.len() + index] = found.value(index));
    }
    specimens.fit(values, stop)
}
