//! Waves that no grid holds, found in the periodogram of the residual: fast ones, and those of several columns.

use std::f64::consts::PI;

use super::sites::Linearisation;
use crate::eval::Evaluator;
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::fit::Sample;
use crate::kernels::{self, dot, elementary};
use crate::search::equations::library::monomials;
use crate::search::equations::refine::{Candidate, Context};

/// Frequencies are tried in steps of this angle over an index's range, and up to this angle for each row.
const STEP: f64 = 1.5;
const ANGLE_PER_ROW: f64 = 4.5;
/// A peak counts when it is this many nats above the chance level of the whole scan.
const MARGIN: f64 = 2.0;
/// Columns and sites that are scanned.
const MOST_COLUMNS: usize = 8;
const MOST_SITES: usize = 3;
/// The products and ratios among this many of the simplest monomials are scanned too.
const SIMPLEST: usize = 160;
/// Directions in the plane of two columns, and origins along each. They resolve a wave of as many steps.
const DIRECTIONS: usize = 12;

/// What a wave may be a function of, its values, and the most frequencies to try.
struct Index {
    sum: Sum,
    values: Vec<f64>,
    steps: usize,
}

struct Peak<'a> {
    index: &'a Sum,
    frequency: f64,
    phase: f64,
    amplitude: f64,
    nats: f64,
}

impl Peak<'_> {
    fn wave(&self) -> Term {
        let mut angle = self.index.clone().scaled(Constant::free(self.frequency));
        angle.terms.push(Term::constant(Constant::free(self.phase)));
        Term::new(Constant::free(self.amplitude), [Factor::call(Function::Cos, angle, 1.0)])
    }
}

/// The parent with the best wave added to one of its sums, or multiplying one of its terms.
pub fn waves(context: &Context) -> Vec<Candidate> {
    let (parent, sample) = (context.parent, &context.samples.broad);
    let (linearised, indexes) =
        (Linearisation::new(context, parent.clone(), sample), indexes(context, sample, true));
    let residual = linearised.unexplained();
    let added = linearised.carriers().take(MOST_SITES).filter_map(|(site, carrier)| {
        let mut changed = parent.clone();
        let wave = highest(&indexes, &site.weight, &residual)?.wave();
        changed.sum_mut(site.sum).terms.push(wave.times(&carrier));
        Some(Candidate::forced(changed))
    });
    added.collect()
}

/// The parent plus a product of two waves. That has no peak in either column, but its square has one at twice
/// each frequency.
pub fn modulated_waves(context: &Context) -> Vec<Candidate> {
    let (parent, sample) = (context.parent, &context.samples.broad);
    let residual = Linearisation::new(context, parent.clone(), sample).unexplained();
    let mean_square = dot(&residual, &residual) / residual.len() as f64;
    let squares: Vec<f64> = residual.iter().map(|value| value * value - mean_square).collect();
    let indexes = indexes(context, sample, false);
    let product = highest(&indexes, &vec![1.0; squares.len()], &squares).and_then(|peak| {
        let carrier =
            Peak { frequency: peak.frequency / 2.0, phase: peak.phase / 2.0, amplitude: 1.0, ..peak }.wave();
        let mut weight = Evaluator::default().evaluate(&carrier.clone().into(), &sample.table).to_vec();
        kernels::multiply(&mut weight, &sample.root_weights);
        Some(highest(&indexes, &weight, &residual)?.wave().times(&carrier))
    });
    Vec::from_iter(product.map(|term| Candidate::forced(Sum::new([&parent.terms[..], &[term]].concat()))))
}

/// The columns, the active ones first, and if `paired` their products and ratios, and weighted sums of two.
fn indexes(context: &Context, sample: &Sample, paired: bool) -> Vec<Index> {
    let mut columns: Vec<usize> =
        (0..context.problem.width()).filter(|&column| !context.problem.summaries[column].binary).collect();
    columns.sort_by_key(|column| !context.active.contains(column));
    columns.truncate(MOST_COLUMNS);
    let steps = (ANGLE_PER_ROW * sample.rows() as f64 / STEP) as usize;
    let mut sums: Vec<(Sum, usize)> = columns.iter().map(|&column| (Sum::column(column), steps)).collect();
    columns.retain(|column| paired && context.active.contains(column));
    let mut products = monomials(context.problem, &columns, SIMPLEST);
    products
        .retain(|term| term.factors.len() > 1 && term.factors.iter().all(|f| f.exponent.value.abs() == 1.0));
    // All products together get as many frequencies as the most columns would.
    let shared = steps.min(MOST_COLUMNS * steps / products.len().max(1));
    sums.extend(products.into_iter().map(|term| (term.into(), shared)));
    // From zero at `origin` to one a range further.
    let scaled = |column: usize, origin: f64| {
        let (low, high) = range(sample.table.column(column));
        let slope = Term::new(Constant::free(1.0 / (high - low)), [Factor::column(column, 1.0)]);
        [slope, Term::constant(Constant::free(-origin - low / (high - low)))]
    };
    let shares = |count: usize| (0..count).map(move |step| step as f64 / count as f64);
    for (x, y) in columns.iter().flat_map(|&x| columns.iter().map(move |&y| (x, y))).filter(|(x, y)| x < y) {
        for angle in shares(DIRECTIONS).map(|share| PI * share) {
            let along = |column, by| scaled(column, 0.0)[0].clone().scaled(Constant::fixed(by));
            sums.push((Sum::new([along(x, angle.sin()), along(y, angle.cos())]), DIRECTIONS));
        }
        // A column's zero may be arbitrary, so a table of two has its product tried about every origin.
        for (a, b) in shares(DIRECTIONS)
            .flat_map(|a| shares(DIRECTIONS).map(move |b| (a, b)))
            .filter(|_| columns.len() == 2)
        {
            let terms = scaled(x, a).into_iter().flat_map(|x| scaled(y, b).map(|y| x.times(&y))).collect();
            sums.push((Sum { terms }, 2 * DIRECTIONS));
        }
    }
    let evaluator = &mut Evaluator::default();
    let index = |(sum, steps): (Sum, usize)| {
        let values = evaluator.evaluate(&sum, &sample.table).to_vec();
        // On a regular grid a wave faster than the grid is the same as a slower one.
        let (low, high) = range(&values);
        let gaps =
            values.iter().map(|value| (value - values[values.len() / 2]).abs()).filter(|&gap| gap > 0.0);
        let resolved = PI * (high - low) / (STEP * gaps.fold(f64::INFINITY, f64::min));
        Index { sum, values, steps: steps.min(resolved as usize) }
    };
    sums.into_iter().map(index).collect()
}

fn range(values: &[f64]) -> (f64, f64) {
    values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &v| (low.min(v), high.max(v)))
}

/// The wave that, times `weight`, explains most of `residual`, if it stands out.
fn highest<'a>(indexes: &'a [Index], weight: &[f64], residual: &[f64]) -> Option<Peak<'a>> {
    let chance = (indexes.iter().map(|index| index.steps).sum::<usize>() as f64).ln();
    let peaks = indexes.iter().map(|index| peak(index, weight, residual));
    peaks.filter(|peak| peak.nats > chance + MARGIN).max_by(|a, b| a.nats.total_cmp(&b.nats))
}

fn peak<'a>(Index { sum: index, values, steps }: &'a Index, weight: &[f64], residual: &[f64]) -> Peak<'a> {
    let (rows, (low, high)) = (values.len(), range(values));
    let (step, middle) = (STEP / (high - low), low.midpoint(high));
    let [mut angles, mut turn_cos, mut turn_sin, mut real, mut imaginary] =
        std::array::from_fn(|_| vec![0.0; rows]);
    kernels::map(&mut angles, values, |value| step * (value - middle));
    elementary::cos(&mut turn_cos, &angles);
    elementary::sin(&mut turn_sin, &angles);
    kernels::zip(&mut real, weight, residual, |weight, residual| weight * residual);
    let variance = dot(&real, &real);
    let mut best = (0.0, 0, 0.0, 0.0);
    for multiple in 1..=*steps {
        kernels::dispatch(
            #[inline(always)]
            || {
                for (((re, im), cos), sin) in
                    real.iter_mut().zip(&mut imaginary).zip(&turn_cos).zip(&turn_sin)
                {
                    (*re, *im) = (*re * cos - *im * sin, *re * sin + *im * cos);
                }
            },
        );
        let (re, im) = (kernels::sum(&real), kernels::sum(&imaginary));
        if re * re + im * im > best.0 {
            best = (re * re + im * im, multiple, re, im);
        }
    }
    let (power, multiple, re, im) = best;
    let (frequency, nats) = (step * multiple as f64, power / variance);
    let (phase, amplitude) = (-im.atan2(re) - frequency * middle, 2.0 * power.sqrt() / dot(weight, weight));
    Peak { index, frequency, phase, amplitude, nats }
}
