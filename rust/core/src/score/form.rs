//! The prior of an equation's form, before any constant has a value.

use super::{Costs, USUAL_OCCAM};
use crate::expression::{Base, Factor, Function, Sum, Term};
use crate::limits::{Dimension, Limits};

/// What is left of a fitted constant's usual price when its Occam factor is charged apart.
const FITTED: f64 = Costs::FREE - USUAL_OCCAM;
/// Laws seldom have an exponent that is not round.
const FITTED_EXPONENT: f64 = 2.5;
/// Most laws in one column have a name, so any other curve costs this many times its spelling.
const UNNAMED_CURVE: f64 = 1.35;
/// Nats for each constant that has to carry a declared unit.
const UNIT_BREACH: f64 = 0.7;

/// The nats of the form, or `None` if the user's limits or units rule it out.
///
/// A standard family has a `prior` of its own in place of the price of its spelling.
pub fn form_cost(expression: &Sum, prior: Option<f64>, costs: Costs, limits: &Limits) -> Option<f64> {
    let plain = expression.has_names().then(|| expression.clone().unnamed().tidy());
    let plain = plain.as_ref().unwrap_or(expression);
    let breaches = limits.allows(plain).then(|| limits.unit_breaches(plain, true))??;
    let spelled = || {
        let mut exponents = 0.0;
        for term in &plain.terms {
            term.each_factor(&mut |factor| exponents += f64::from(factor.exponent.free));
        }
        let coefficients = plain.free_count() as f64 - exponents;
        let price = costs.sum(plain)
            - coefficients * (Costs::FREE - FITTED)
            - exponents * (Costs::FREE_EXPONENT - FITTED_EXPONENT);
        price * if costs.width() == 1 { UNNAMED_CURVE } else { 1.0 }
    };
    Some(prior.map_or_else(spelled, |prior| prior + costs.column_choice()) + UNIT_BREACH * breaches as f64)
}

/// Whether the form holds only in the table's own units, as `sin(x)`, `x + 1` and `x - y` do.
///
/// Columns with declared `dimensions` do not count, since [`form_cost`] has checked their units.
pub fn depends_on_units(expression: &Sum, dimensions: &[Dimension]) -> bool {
    !expression.has_names() && with_fitted_scales(expression.clone(), dimensions) != *expression
}

/// The same function, with each exact number fitted that a change of a column's unit would change.
pub fn with_fitted_scales(mut expression: Sum, dimensions: &[Dimension]) -> Sum {
    free_scales(&mut expression, Some(f64::NAN), dimensions);
    expression
}

/// Frees each coefficient that must carry a unit for the sum to have the `wanted` dimension, or else that of its
/// first exact term, and returns that dimension. Each undeclared column has a dimension of its own.
fn free_scales(sum: &mut Sum, wanted: Option<f64>, dimensions: &[Dimension]) -> f64 {
    let free_terms: Vec<Vec<Factor>> =
        sum.terms.iter().filter(|term| term.coefficient.free).map(|term| term.factors.clone()).collect();
    let products: Vec<f64> =
        sum.terms.iter_mut().map(|term| of_product(term, &free_terms, dimensions)).collect();
    let leader = sum.terms.iter().position(|term| !term.coefficient.free).unwrap_or(0);
    let dimension = wanted.or(products.get(leader).copied()).unwrap_or(0.0);
    for (term, product) in sum.terms.iter_mut().zip(products) {
        term.coefficient.free |= !Dimension(product).agrees_with(Dimension(dimension));
    }
    dimension
}

fn of_product(term: &mut Term, free_terms: &[Vec<Factor>], dimensions: &[Dimension]) -> f64 {
    let mut product = 0.0;
    for place in 0..term.factors.len() {
        // In `a*x*log(x) + b*x`, the second term takes up the unit of the logarithm.
        let others = || term.factors[..place].iter().chain(&term.factors[place + 1..]);
        let is_absorbed =
            term.factors[place].exponent.is(1.0) && free_terms.iter().any(|free| free.iter().eq(others()));
        let Factor { base, exponent } = &mut term.factors[place];
        product += exponent.value
            * match base {
                Base::Column(column) if dimensions[*column].is_known() => 0.0,
                Base::Column(column) => (*column as f64 / 7.0).exp(),
                Base::Call(function, sum) => {
                    let takes_any =
                        function.degree().is_some() || (*function == Function::Log && is_absorbed);
                    function.degree().unwrap_or(0.0)
                        * free_scales(sum, (!takes_any).then_some(0.0), dimensions)
                }
            };
    }
    product
}
