//! The one score: an equation's description length in nats, which is minus the logarithm of its probability.
//!
//! It adds the prior of the equation's `form`, penalties for what is implausible on this table, the Occam
//! factor of each fitted constant, and the misfit of the rows. The searches and the final choice share it.

mod constants;
mod extrapolation;
mod form;
mod parts;
mod plausibility;

pub use constants::{USUAL_OCCAM, occam_of_one};
pub use extrapolation::Probes;
pub use form::{depends_on_units, form_cost, with_fitted_scales};
pub use parts::Costs;

use crate::eval::Program;
use crate::expression::Sum;
use crate::fit::{Fitter, Likelihood, Observed, Sample, Scatter};
use crate::limits::{Dimension, Limits};
use crate::{kernels, work};

/// An equation is exact if its noise is a smaller share of the response.
const EXACT: f64 = 1e-10;

/// A description length, by its parts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Score {
    /// The prior of the form, with its penalties.
    pub form: f64,
    /// The penalty for being undefined or extreme a little beyond the data.
    pub extrapolation: f64,
    /// The Occam factors.
    pub constants: f64,
    /// The negative log-likelihood, but for a constant.
    pub misfit: f64,
    /// Whether only rounding is left.
    pub exact: bool,
    /// Whether the data narrow every constant.
    pub resolved: bool,
}

impl Score {
    pub fn length(self) -> f64 {
        self.form + self.extrapolation + self.constants + self.misfit
    }
}

/// Scores equations on one sample of rows.
pub struct Scorer {
    /// With the user's weights.
    pub sample: Sample,
    probes: Probes,
    /// As declared. A column of two values has no scale to speak of, and counts as a pure number.
    dimensions: Vec<Dimension>,
    binary: Vec<bool>,
    remote: Vec<bool>,
    /// The values that the target keeps to, as a share or a size does.
    bounds: (f64, f64),
    /// Whether the user vouches for the forms, so that none is penalised as implausible.
    trusts: bool,
}

impl Scorer {
    /// `limits` are over the sample's columns.
    pub fn new(sample: Sample, limits: &Limits) -> Self {
        let columns = 0..sample.table.width();
        let binary: Vec<bool> =
            columns.clone().map(|column| is_binary(sample.table.column(column))).collect();
        let dimension =
            |column: usize| if binary[column] { Dimension::NONE } else { limits.dimension(column) };
        Self {
            probes: Probes::new(&sample.table, &sample.target),
            remote: columns
                .clone()
                .map(|column| plausibility::is_remote(sample.table.column(column)))
                .collect(),
            dimensions: columns.map(dimension).collect(),
            bounds: plausibility::bounds(&sample.target),
            binary,
            trusts: false,
            sample,
        }
    }

    pub fn dimensions(&self) -> &[Dimension] {
        &self.dimensions
    }

    /// The score of a fitted `expression` whose form costs `form`, or `None` if nobody should be shown it.
    pub fn score(
        &self,
        expression: &Sum,
        form: f64,
        scatter: &Scatter,
        fitter: &mut Fitter,
    ) -> Option<Score> {
        let (program, mut weighted) =
            (Program::new(expression), self.sample.reweighted(&scatter.root_weights));
        let (mut misfit, mut exact) = (scatter.misfit, false);
        if !weighted.likelihood.is_logistic() {
            weighted.likelihood = Likelihood::Normal;
        }
        if scatter.has_scale {
            // Integrating the noise level out leaves it the degrees of freedom that the constants do not take.
            let rows = kernels::count(&weighted.root_weights, |weight| weight > 0.0) as f64;
            let spent = program.parameters.len() as f64;
            let spare = Some((rows - spent) / rows).filter(|&spare| spare > 0.0)?;
            misfit -= 0.5 * (rows * spare.ln() + spent);
            kernels::scale(&mut weighted.root_weights, spare.sqrt());
            let kept = |y: f64, weight: f64| if weight > 0.0 { y * y } else { 0.0 };
            let size = (kernels::total(&weighted.target, &weighted.root_weights, kept) / rows).sqrt();
            let is_a_size = !matches!(scatter.likelihood, Likelihood::Counts { .. });
            exact = is_a_size && scatter.noise.deviation(size) <= EXACT * size;
        }
        fitter.linearise(&program, &weighted);
        let (constants, resolved) = constants::occam_nats(&program, fitter);
        let form = form + if self.trusts { 0.0 } else { self.penalty(expression, &program, fitter)? };
        // A probability is bounded however large the log-odds grow.
        let is_bounded = weighted.likelihood.is_logistic();
        let extrapolation =
            if is_bounded { 0.0 } else { self.probes.penalty(expression, &mut fitter.evaluator) };
        Some(Score { form, extrapolation, constants, misfit, exact, resolved })
            .filter(|score| score.length().is_finite())
    }
}

/// The scores of fitted equations over a borrowed table, each given with the cost of its form.
pub fn score_all(
    observed: Observed,
    equations: &[(Sum, f64)],
    limits: &Limits,
    trusts: bool,
) -> Vec<Option<Score>> {
    let mut columns: Vec<usize> = equations.iter().flat_map(|(expression, _)| expression.columns()).collect();
    columns.sort_unstable();
    columns.dedup();
    let sample = Sample::of(observed, 0..observed.target.len(), &columns);
    let scorer = Scorer { trusts, ..Scorer::new(sample, &limits.over(&columns)) };
    work::map(equations, |(expression, form)| {
        let (expression, fitter) = (expression.clone().over(&columns), &mut Fitter::default());
        scorer.score(&expression, *form, &Scatter::around(&expression, &scorer.sample, fitter), fitter)
    })
}

/// Whether a column takes two values at most, so that no function of it says anything new.
pub fn is_binary(values: &[f64]) -> bool {
    let other = values.iter().find(|&&value| value != values[0]);
    values.iter().all(|value| *value == values[0] || Some(value) == other)
}

#[cfg(test)]
mod tests;
