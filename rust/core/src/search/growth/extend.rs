//! The edits that make an equation larger.

use rustc_hash::FxHashSet;

use super::design::Design;
use super::edit::Edit;
use super::factor::{Indexed, Transform, linear_in};
use super::fit::Estimate;
use super::price::MOST_SLOPES;
use super::scan::{Candidates, Parent, ScoreTest};
use super::variable::moments;
use crate::expression::{Factor, Function, Sum, Term};

/// So many score tests are turned into edits and priced.
const PRICED: usize = 80;
/// A new term starts at this share of its promised coefficient: enough to give its inner constants a
/// gradient, and too little to upset the other terms before they adjust.
const FIRST_SHARE: f64 = 0.05;
/// The same for the slope of a new factor.
const FIRST_SLOPE: f64 = 0.3;
/// The slope at which a curve takes the place of a straight term.
const FIRST_BEND: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Extension {
    /// Add a term.
    Add,
    /// Add a variable to an index.
    Widen,
    /// Multiply a term by a sigmoid, or by an exponential.
    Gate,
    Scale,
    /// Turn a straight term into a sigmoid.
    Saturate,
}

impl Design {
    /// Up to `count` larger equations, the most promising first.
    pub fn extensions(&self, estimate: &Estimate, candidates: &Candidates, count: usize) -> Vec<Sum> {
        let (equation, parents) = (&estimate.equation, self.parents(&estimate.equation));
        let priced = self.scan(estimate, &parents, candidates).into_iter().map(|test| {
            let column = self.variables[test.factor.variable()].column;
            let edits =
                self.edits(equation, &parents[test.parent], &test).into_iter().filter_map(|(kind, edit)| {
                    let edit = self.within_limits(equation, edit)?;
                    let saved = equation.terms.get(edit.position).map_or(0.0, |old| self.cost(old));
                    Some((test.gain + saved - self.cost(&edit.term), (test.parent, column, kind), edit))
                });
            edits.collect::<Vec<_>>()
        });
        let mut found: Vec<_> = priced.filter(|edits| !edits.is_empty()).take(PRICED).flatten().collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = FxHashSet::default();
        let best = found.into_iter().filter(|one| seen.insert(one.1)).take(count);
        best.map(|one| one.2.applied_to(equation)).chain(self.single_index(equation)).collect()
    }

    /// The largest linear terms together under one sigmoid, for a target that bends with their sum.
    fn single_index(&self, equation: &Sum) -> Option<Sum> {
        let slope = |term: &Term| Some((linear_in(term)?, term.coefficient.value));
        let mut slopes: Vec<(usize, f64)> = equation.terms.iter().filter_map(slope).collect();
        slopes.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        slopes.truncate(MOST_SLOPES);
        let mut rest = (slopes.len() > 1).then(|| equation.clone())?;
        rest.terms.retain(|term| slope(term).is_none_or(|slope| !slopes.contains(&slope)));
        let deviation = moments(&self.values(Transform::Plain.of(0.0, &slopes))).1;
        let edit = saturated(rest.terms.len(), deviation / FIRST_BEND, &slopes);
        self.admits(&rest, &edit).then(|| edit.applied_to(&rest))
    }

    /// The equation with the most promising linear term added, if that gains `least` nats.
    pub fn linear_extension(&self, estimate: &Estimate, straight: &Candidates, least: f64) -> Option<Sum> {
        let (equation, parent) = (&estimate.equation, [Parent::Product(Vec::new(), None)]);
        let tests = self.scan(estimate, &parent, straight).into_iter().take_while(|test| test.gain > least);
        let mut edits = tests.flat_map(|test| self.edits(equation, &parent[0], &test));
        edits.find(|(_, edit)| self.admits(equation, edit)).map(|(_, edit)| edit.applied_to(equation))
    }

    /// The edit, or else its copy without offsets if the user's limits forbid those.
    fn within_limits(&self, equation: &Sum, mut edit: Edit) -> Option<Edit> {
        if !self.limits.is_unlimited() && !self.allows(&edit.term) {
            for factor in edit.term.factors.iter_mut().filter(|one| one.transform() == Transform::Shifted) {
                *factor = self.unshifted(factor.variable());
            }
        }
        self.admits(equation, &edit).then_some(edit)
    }

    /// The edits that follow a score test. They agree with it to first order.
    fn edits(&self, equation: &Sum, parent: &Parent, test: &ScoreTest) -> Vec<(Extension, Edit)> {
        let variable = test.factor.variable();
        let shares_column = |other: usize| self.variables[other].column == self.variables[variable].column;
        let (factors, position) = match parent {
            Parent::Product(factors, position) => (factors, *position),
            &Parent::Index(position, place) => {
                let Term { coefficient, mut factors } = equation.terms[position].clone();
                let is_new = !factors[place].slopes().any(|slope| shares_column(slope.0));
                factors[place] = factors[place].with_slopes(factors[place].slopes().chain([(variable, 0.0)]));
                let wider = Edit::new(position, coefficient.value, factors);
                return Vec::from_iter(is_new.then_some((Extension::Widen, wider)));
            }
        };
        let times = |position, by, factor| Edit::new(position, by, [factors.clone(), vec![factor]].concat());
        let mut edits = Vec::new();
        // Where a Gaussian is allowed it serves for a square, and stays tame.
        let is_same = |factor: &Factor| factor.transform().is_straight() && factor.variable() == variable;
        let is_square = is_same(test.factor) && factors.iter().any(is_same);
        if !is_square || !self.limits.allows_function(Function::Exp) {
            let coefficient = FIRST_SHARE * test.coefficient;
            edits.push((Extension::Add, times(equation.terms.len(), coefficient, test.factor.clone())));
        }
        let Some(position) = position else { return edits };
        let old = equation.terms[position].coefficient.value;
        if test.factor.transform().is_straight() {
            // The new factor starts near one.
            let rate = (test.coefficient / old).clamp(-1.0, 1.0);
            let curved =
                |curve: Transform| times(position, old, curve.of(0.0, &[(variable, FIRST_SLOPE * rate)]));
            if self.variables[variable].binary {
                let gate = Transform::Shifted.of(rate.recip(), &[(variable, 1.0)]);
                edits.push((Extension::Gate, times(position, rate * old, gate)));
            } else {
                edits.push((Extension::Gate, curved(Transform::Sigmoid)));
                let is_first = factors.iter().all(|factor| factor.transform() != Transform::Exp);
                edits.extend(is_first.then(|| (Extension::Scale, curved(Transform::Exp))));
            }
        }
        let is_own = |&own: &usize| shares_column(own) && !self.variables[own].binary;
        if let Some(own) = linear_in(&equation.terms[position]).filter(is_own) {
            edits.push((Extension::Saturate, saturated(position, old / FIRST_BEND, &[(own, old)])));
        }
        edits
    }
}

/// A sigmoid of this `height` that has the value and the `slopes` of a plane at the centre.
fn saturated(position: usize, height: f64, slopes: &[(usize, f64)]) -> Edit {
    let slopes: Vec<_> = slopes.iter().map(|&(variable, slope)| (variable, slope / height)).collect();
    Edit::new(position, height, [Transform::Sigmoid.of(0.0, &slopes)]).moving(vec![-height])
}
