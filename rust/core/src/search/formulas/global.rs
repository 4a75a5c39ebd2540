//! The best constants of a formula, found without starting values.
//!
//! Constants that enter linearly are solved for (variable projection). The others start from points spread over
//! their ranges, one summand at a time, and the best few points are refined.

use super::Bounds;
use super::starts::{Extent, Range};
use crate::eval::{Program, Role};
use crate::expression::{Sum, Term};
use crate::fit::{Convergence, Fitter, Sample};

/// Starts for one summand, at the least and at the most.
const STARTS: (f64, f64) = (12.0, 600.0);
/// So many of the best starts are refined for a few steps, and the best of those until it settles.
const REFINED: usize = 4;
const FIRST_STEPS: usize = 6;
const LAST_STEPS: usize = 60;
/// Sums of exponentials lie in long flat valleys, so a small gain does not end their fit.
const TOLERANCE: f64 = 1e-5;

pub struct GlobalFit<'a> {
    pub sample: &'a Sample,
    pub extents: &'a [Extent],
    /// For each entry of the formula's table of parameters.
    pub bounds: &'a [Bounds],
}

impl GlobalFit<'_> {
    /// The formula at its best constants, and its loss. The constants that it comes with are one of the starts.
    pub fn fit(&self, formula: &Sum, fitter: &mut Fitter) -> Option<(f64, Sum)> {
        let is_curved =
            |term: &Term| Sum::from(term.clone()).free_count() > usize::from(term.coefficient.free);
        let curved: Vec<usize> =
            (0..formula.terms.len()).filter(|&term| is_curved(&formula.terms[term])).collect();
        let own = Program::new(formula);
        // Summands that share a parameter cannot be placed one by one.
        let is_separable = curved.len() > 1
            && own.repeats.iter().all(|&(first, place)| {
                own.outermost_term(place.role) == own.outermost_term(own.parameters[first].role)
            });
        if !is_separable {
            return self.best_start(formula, &|_| true, fitter);
        }
        let mut whole = formula.clone();
        let mut best = None;
        for &newest in &curved {
            let placed: Vec<usize> =
                (0..whole.terms.len()).filter(|t| *t <= newest || !curved.contains(t)).collect();
            let part = Sum::new(placed.iter().map(|&term| whole.terms[term].clone()).collect::<Vec<_>>());
            let (loss, part) = self.best_start(&part, &|term| placed[term] == newest, fitter)?;
            placed.iter().zip(part.terms).for_each(|(&term, fitted)| whole.terms[term] = fitted);
            best = Some((loss, whole.clone()));
        }
        // The first summands were placed to stand in for all, and get a second chance beside the others.
        for &again in &curved[..curved.len() - 1] {
            let other = self.best_start(&best.as_ref()?.1, &|term| term == again, fitter);
            best = best.into_iter().chain(other).min_by(|a, b| a.0.total_cmp(&b.0));
        }
        best
    }

    pub fn is_within_bounds(&self, program: &Program) -> bool {
        let is_within = |(index, (low, high))| low < program.value(index) && program.value(index) < high;
        self.bounds_of(program).enumerate().all(is_within)
    }

    fn bounds_of(&self, program: &Program) -> impl Iterator<Item = Bounds> {
        (0..program.parameters.len()).map(|index| {
            program.name(index).map_or((f64::NEG_INFINITY, f64::INFINITY), |name| self.bounds[name])
        })
    }

    /// The best fit from starts that vary the parameters of the outermost terms that are `chosen`.
    fn best_start(
        &self,
        formula: &Sum,
        chosen: &dyn Fn(usize) -> bool,
        fitter: &mut Fitter,
    ) -> Option<(f64, Sum)> {
        let given = Program::new(formula);
        let positive: Vec<bool> = self.bounds_of(&given).map(|(low, _)| low >= 0.0).collect();
        let ranges = Range::of_all(&given, self.sample, self.extents, &positive);
        let varied: Vec<usize> = (0..ranges.len())
            .filter(|&index| {
                let role = given.parameters[index].role;
                let is_linear = matches!(role, Role::Coefficient(term) if given.terms[term].sum == 0);
                (!is_linear || given.is_shared(index)) && chosen(given.outermost_term(role))
            })
            .collect();
        let count =
            varied.iter().map(|&index| ranges[index].resolution()).product::<f64>().clamp(STARTS.0, STARTS.1);
        let steps = irrational_steps(varied.len());
        let within = |steps| Convergence { steps, tolerance: TOLERANCE, floor: self.sample.floor() };

        let mut program = given.clone();
        let mut starts =
            vec![(fitter.fit_program(&mut program, self.sample, within(0)), program.constants.clone())];
        for start in (0..count as usize).filter(|_| !varied.is_empty()) {
            for (&index, step) in varied.iter().zip(&steps) {
                program.set(index, ranges[index].at((0.5 + step * start as f64).fract()));
            }
            starts
                .push((fitter.fit_program(&mut program, self.sample, within(0)), program.constants.clone()));
        }
        for (most, steps) in [(REFINED, FIRST_STEPS), (2, LAST_STEPS)] {
            starts.sort_by(|a, b| a.0.total_cmp(&b.0));
            starts.truncate(most);
            for (loss, constants) in &mut starts {
                program.constants.clone_from(constants);
                *loss = fitter.fit_program(&mut program, self.sample, within(steps));
                constants.clone_from(&program.constants);
                if !self.is_within_bounds(&program) {
                    *loss = f64::INFINITY;
                }
            }
            starts.retain(|start| start.0.is_finite());
        }
        let (loss, constants) = starts.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut fitted = formula.clone();
        program.constants = constants;
        program.write_to(&mut fitted);
        Some((loss, fitted))
    }
}

/// Steps whose multiples fill a cube of this many dimensions evenly (Roberts's R sequence).
fn irrational_steps(dimensions: usize) -> Vec<f64> {
    let root = (0..30).fold(2.0f64, |root, _| (1.0 + root).powf(1.0 / (dimensions + 1) as f64));
    (1..=dimensions).map(|power| root.powf(-(power as f64))).collect()
}
