//! The best constants of a formula, found without starting values.
//!
//! Constants that enter linearly are solved for (variable projection). The others start from points spread over
//! their ranges, one summand at a time, and the best few points are refined.

use super::starts::{Extent, Range};
use crate::eval::{Bounds, Program, Role};
use crate::expression::Sum;
use crate::fit::{Convergence, Fitter, Sample};

/// Losses that differ by less than this share belong to one optimum, or to its mirror images.
const SAME_LOSS: f64 = 1e-4;
/// A formula of more parameters than this is long.
const LONG_FORMULA: usize = 20;

/// How hard to look.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// Starts for one summand, at the least and at the most.
    starts: (f64, f64),
    /// So many of the best starts are refined for so many steps, and then the best of those.
    stages: [(usize, usize); 2],
    /// Sums of exponentials lie in long flat valleys, so only a very small gain ends their fit.
    tolerance: f64,
    /// New starts are drawn up to so many times, until so many fits have reached the best optimum.
    draws: usize,
    agreeing: usize,
    /// Whether a fit stops at a bound. If not, one that passes a bound is discarded.
    stops_at_bounds: bool,
}

impl Effort {
    /// For one of the many forms that a search tries.
    pub const QUICK: Self = Self {
        starts: (12.0, 600.0),
        stages: [(4, 6), (2, 60)],
        tolerance: 1e-5,
        draws: 1,
        agreeing: 1,
        stops_at_bounds: false,
    };
    /// For a formula that the user believes in.
    const THOROUGH: Self = Self {
        starts: (24.0, 400.0),
        stages: [(12, 8), (4, 200)],
        tolerance: 1e-7,
        draws: 12,
        agreeing: 3,
        stops_at_bounds: true,
    };

    /// [`Self::THOROUGH`], but for a formula of dozens of parameters, on which that would take minutes.
    pub fn for_given(formula: &Sum) -> Self {
        let is_long = Program::new(formula).parameters.len() > LONG_FORMULA;
        if is_long { Self { stops_at_bounds: true, ..Self::QUICK } } else { Self::THOROUGH }
    }
}

pub struct GlobalFit<'a> {
    pub sample: &'a Sample,
    pub extents: &'a [Extent],
    /// For each entry of the formula's table of parameters, or for none.
    pub bounds: &'a [Bounds],
    /// The entries that start only from the values that they come with.
    pub started: &'a [usize],
    pub effort: Effort,
}

impl GlobalFit<'_> {
    /// The formula at its best constants, and its loss. The constants that it comes with are one of the starts.
    pub fn fit(&self, formula: &Sum, fitter: &mut Fitter) -> Option<(f64, Sum)> {
        let summands = self.summands(&Program::new(formula));
        if summands.len() < 2 {
            return self.best_start(formula, &|_| true, fitter);
        }
        let mut whole = formula.clone();
        let mut best = None;
        for (number, newest) in summands.iter().enumerate() {
            let is_waiting = |term: &usize| summands[number + 1..].iter().any(|later| later.contains(term));
            let placed: Vec<usize> = (0..whole.terms.len()).filter(|term| !is_waiting(term)).collect();
            let part = Sum::new(placed.iter().map(|&term| whole.terms[term].clone()).collect::<Vec<_>>());
            let (loss, part) = self.best_start(&part, &|term| newest.contains(&placed[term]), fitter)?;
            placed.iter().zip(part.terms).for_each(|(&term, fitted)| whole.terms[term] = fitted);
            best = Some((loss, whole.clone()));
        }
        // The first summands were placed to stand in for all, and get a second chance beside the others.
        for round in 0..self.effort.draws {
            let before = best.as_ref()?.0;
            for again in &summands[..summands.len() - usize::from(round == 0)] {
                let other = self.best_start(&best.as_ref()?.1, &|term| again.contains(&term), fitter);
                best = best.into_iter().chain(other).min_by(|a, b| a.0.total_cmp(&b.0));
            }
            if best.as_ref()?.0 >= (1.0 - SAME_LOSS) * before {
                break;
            }
        }
        best
    }

    pub fn is_within_bounds(&self, program: &Program) -> bool {
        let is_within = |index| {
            let (low, high) = program.bounds_among(self.bounds, index);
            low < program.value(index) && program.value(index) < high
        };
        self.effort.stops_at_bounds || (0..program.parameters.len()).all(is_within)
    }

    fn needs_starts(&self, program: &Program, index: usize) -> bool {
        let role = program.parameters[index].role;
        let is_linear = matches!(role, Role::Coefficient(term) if program.terms[term].sum == 0);
        (!is_linear || program.is_shared(index))
            && program.name(index).is_none_or(|name| !self.started.contains(&name))
    }

    /// The outermost terms that need starts, in sets that share no parameter and so can be placed one by one.
    fn summands(&self, program: &Program) -> Vec<Vec<usize>> {
        let term_of = |index: usize| program.outermost_term(program.parameters[index].role);
        let mut leaders: Vec<usize> = program.sums[0].terms.clone().collect();
        for &(index, place) in &program.repeats {
            let (kept, merged) = (leaders[term_of(index)], leaders[program.outermost_term(place.role)]);
            leaders.iter_mut().filter(|leader| **leader == merged).for_each(|leader| *leader = kept);
        }
        let varied = (0..program.parameters.len()).filter(|&index| self.needs_starts(program, index));
        let mut curved: Vec<usize> = varied.map(|index| leaders[term_of(index)]).collect();
        curved.sort_unstable();
        curved.dedup();
        let members = |leader| (0..leaders.len()).filter(|&term| leaders[term] == leader).collect();
        curved.into_iter().map(members).collect()
    }

    /// The best fit from starts that vary the parameters of the outermost terms that are `chosen`.
    fn best_start(
        &self,
        formula: &Sum,
        chosen: &dyn Fn(usize) -> bool,
        fitter: &mut Fitter,
    ) -> Option<(f64, Sum)> {
        let Effort { starts: (fewest, most), stages, tolerance, draws, agreeing, stops_at_bounds } =
            self.effort;
        let given = Program::new(formula).bounded(if stops_at_bounds { self.bounds } else { &[] });
        let is_chosen = |index: usize| chosen(given.outermost_term(given.parameters[index].role));
        let varied: Vec<usize> =
            (0..given.parameters.len()).filter(|&i| self.needs_starts(&given, i) && is_chosen(i)).collect();
        let ranges = if varied.is_empty() { Vec::new() } else { self.ranges(&given) };
        let count =
            varied.iter().map(|&index| ranges[index].resolution()).product::<f64>().clamp(fewest, most);
        let count = if varied.is_empty() { 0 } else { count as usize };
        let (steps, floor) = (irrational_steps(varied.len()), self.sample.floor());
        let mut program = given.clone();
        let mut refine = |program: &mut Program, steps| {
            let loss = fitter.fit_program(program, self.sample, Convergence { steps, tolerance, floor });
            (
                if steps == 0 || self.is_within_bounds(program) { loss } else { f64::INFINITY },
                program.constants.clone(),
            )
        };

        let mut finished: Vec<(f64, Vec<f64>)> = Vec::new();
        let mut starts = vec![refine(&mut program, 0)];
        for draw in 0..draws {
            program.constants.clone_from(&given.constants);
            for start in draw * count..(draw + 1) * count {
                for (&index, step) in varied.iter().zip(&steps) {
                    program.set(index, ranges[index].at((0.5 + step * start as f64).fract()));
                }
                starts.push(refine(&mut program, 0));
            }
            for (most, steps) in stages {
                starts.sort_by(|a, b| a.0.total_cmp(&b.0));
                starts.truncate(most);
                for start in &mut starts {
                    program.constants.clone_from(&start.1);
                    *start = refine(&mut program, steps);
                }
                starts.retain(|start| start.0.is_finite());
            }
            finished.append(&mut starts);
            finished.sort_by(|a, b| a.0.total_cmp(&b.0));
            let reach = finished.first().map_or(0.0, |best| (1.0 + SAME_LOSS) * best.0 + floor);
            finished.retain(|one| one.0 <= reach);
            if finished.len() >= agreeing || count == 0 {
                break;
            }
        }
        // Of mirror images, people write the one with the fewest negative constants.
        let negatives = |constants: &[f64]| constants.iter().filter(|value| **value < 0.0).count();
        let (loss, constants) =
            finished.into_iter().min_by_key(|one| if stops_at_bounds { negatives(&one.1) } else { 0 })?;
        let mut fitted = formula.clone();
        program.constants = constants;
        program.write_to(&mut fitted);
        Some((loss, fitted))
    }

    fn ranges(&self, program: &Program) -> Vec<Range> {
        let bounds = (0..program.parameters.len()).map(|index| program.bounds_among(self.bounds, index));
        let positive: Vec<bool> = bounds.clone().map(|(low, _)| low >= 0.0).collect();
        let ranges = Range::of_all(program, self.sample, self.extents, &positive).into_iter().zip(bounds);
        ranges
            .map(|(range, bounds)| if self.effort.stops_at_bounds { range.within(bounds) } else { range })
            .collect()
    }
}

/// Steps whose multiples fill a cube of this many dimensions evenly (Roberts's R sequence).
fn irrational_steps(dimensions: usize) -> Vec<f64> {
    if dimensions == 0 {
        return Vec::new();
    }
    let root = (0..30).fold(2.0f64, |root, _| (1.0 + root).powf(1.0 / (dimensions + 1) as f64));
    (1..=dimensions).map(|power| root.powf(-(power as f64))).collect()
}
