//! Waves too fast for the grid of shapes, found in the periodogram of the residual.

use super::survey::{Place, Survey};
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::kernels::{self, dot, elementary};
use crate::search::equations::refine::{Bench, Candidate};

/// Frequencies are tried in steps of this angle over a column's range, and up to this angle for each row.
const STEP: f64 = 1.5;
const ANGLE_PER_ROW: f64 = 4.5;
/// A peak counts when it is this many nats above the chance level of the whole scan.
const MARGIN: f64 = 4.0;
const MOST_COLUMNS: usize = 8;

#[derive(Debug, Clone, Copy)]
struct Peak {
    column: usize,
    frequency: f64,
    phase: f64,
    amplitude: f64,
    nats: f64,
}

impl Peak {
    fn wave(self) -> Term {
        let angle = Term::new(Constant::free(self.frequency), [Factor::column(self.column, 1.0)]);
        let argument = Sum::new([angle, Term::constant(Constant::free(self.phase))]);
        Term::new(Constant::free(self.amplitude), [Factor::call(Function::Cos, argument, 1.0)])
    }
}

pub fn fast_waves(bench: &Bench, parent: &Sum) -> Vec<Candidate> {
    let sample = &bench.samples.broad;
    let survey = Survey::new(bench, parent.clone(), sample);
    let mut residual = survey.residual.clone();
    survey.basis.remove_from(&mut residual);
    let curved = (0..bench.problem.width()).filter(|&column| !bench.problem.profiles[column].binary);
    let (mut columns, idle): (Vec<usize>, Vec<usize>) =
        curved.partition(|column| bench.active.contains(column));
    columns.extend(idle);
    columns.truncate(MOST_COLUMNS);
    let best = |weight: &[f64], residual: &[f64]| {
        let peaks =
            columns.iter().filter_map(|&column| peak(column, sample.table.column(column), weight, residual));
        peaks.max_by(|a, b| a.nats.total_cmp(&b.nats))
    };
    let mut additions = Vec::new();
    let carriers = survey.sites.iter().filter(|site| site.sum == 0).filter_map(|site| match site.place {
        Place::Sum => Some((site, Term::constant(Constant::ONE))),
        Place::Term(position) if !parent.terms[position].is_constant() => {
            Some((site, parent.terms[position].clone()))
        }
        _ => None,
    });
    for (site, carrier) in carriers.take(2) {
        additions.extend(best(&site.weight, &residual).map(|peak| peak.wave().times(&carrier)));
    }
    // A product of two waves is silent in each column alone, but its square hums at twice each frequency.
    let mean_square = dot(&residual, &residual) / residual.len() as f64;
    let squares: Vec<f64> = residual.iter().map(|value| value * value - mean_square).collect();
    if let Some(hum) = best(&vec![1.0; squares.len()], &squares) {
        let carrier =
            Peak { frequency: hum.frequency / 2.0, phase: hum.phase / 2.0, amplitude: 1.0, ..hum }.wave();
        let mut weight =
            crate::eval::Evaluator::default().evaluate(&carrier.clone().into(), &sample.table).to_vec();
        kernels::multiply(&mut weight, &sample.root_weights);
        additions.extend(best(&weight, &residual).map(|peak| peak.wave().times(&carrier)));
    }
    let with = |addition: Term| Sum::new([&parent.terms[..], &[addition]].concat());
    additions.into_iter().map(|addition| Candidate { expression: with(addition), literal: true }).collect()
}

/// The wave of `values` that, times `weight`, explains most of `residual`, if it stands out.
fn peak(column: usize, values: &[f64], weight: &[f64], residual: &[f64]) -> Option<Peak> {
    let rows = values.len();
    let (low, high) =
        values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &v| (low.min(v), high.max(v)));
    let (step, middle) = (STEP / (high - low), low.midpoint(high));
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    // On a regular grid a wave faster than the grid is the same as a slower one.
    let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0);
    let fastest = (std::f64::consts::PI / gaps.fold(f64::INFINITY, f64::min))
        .min(ANGLE_PER_ROW * rows as f64 / (high - low));
    let [mut angles, mut turn_cos, mut turn_sin, mut real, mut imaginary] =
        std::array::from_fn(|_| vec![0.0; rows]);
    kernels::map(&mut angles, values, |value| step * (value - middle));
    elementary::cos(&mut turn_cos, &angles);
    elementary::sin(&mut turn_sin, &angles);
    kernels::zip(&mut real, weight, residual, |weight, residual| weight * residual);
    let variance = dot(&real, &real);
    let count = (fastest / step) as usize;
    let mut best = (0.0, 0, 0.0, 0.0);
    for multiple in 1..=count {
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
    (nats > (count as f64).ln() + MARGIN).then_some(Peak { column, frequency, phase, amplitude, nats })
}
