//! The dimension of each parameter of a formula as it was written, which may use one in several places.

use crate::eval::{Program, Role, Source};
use crate::expression::Function;
use crate::kernels;
use crate::linalg::least_squares;

/// The power of one base unit that each of the program's parameters carries, given that of each column and of
/// the target. The terms of every sum must agree, which is a linear system. What it leaves open is zero.
pub fn parameter_dimensions(program: &Program, columns: &[f64], target: f64) -> Vec<f64> {
    let size = program.parameters.len();
    let places = program.parameters.iter().copied().enumerate().chain(program.repeats.iter().copied());
    // A dimension is a multiple of each parameter's, and then a known part.
    let mut of_terms = vec![vec![0.0; size + 1]; program.terms.len()];
    for (parameter, place) in places {
        if let Role::Coefficient(term) = place.role {
            of_terms[term][parameter] = 1.0;
        }
    }
    let mut conditions: Vec<Vec<f64>> = Vec::new();
    for sum in program.sums.iter().rev().filter(|sum| !sum.terms.is_empty()) {
        for factor in sum.terms.clone().flat_map(|term| program.terms[term].factors.clone()) {
            let (term, exponent) = (program.factors[factor].term, program.exponent(factor));
            match program.factors[factor].source {
                Source::Column(column) => of_terms[term][size] += exponent * columns[column],
                Source::Sum(inner) if program.sums[inner].function.degree() == Some(1.0) => {
                    let first = program.sums[inner].terms.clone().next().map(|first| of_terms[first].clone());
                    kernels::add_scaled(&mut of_terms[term], exponent, &first.unwrap_or_default());
                }
                Source::Sum(_) => {}
            }
        }
        let mut wanted = vec![0.0; size + 1];
        if sum.factor.is_none() {
            wanted[size] = target;
        } else if sum.function.degree().is_some() || sum.function == Function::Log && sum.terms.len() > 1 {
            wanted.clone_from(&of_terms[sum.terms.start]);
        }
        // A term of exactly zero, as in `max(x, 0)`, has any dimension.
        for term in sum
            .terms
            .clone()
            .filter(|&term| program.coefficient(term) != 0.0 || of_terms[term][..size].contains(&1.0))
        {
            conditions.push(of_terms[term].iter().zip(&wanted).map(|(own, wanted)| own - wanted).collect());
        }
    }
    conditions.retain(|condition| condition[..size].iter().any(|&entry| entry != 0.0));
    let column =
        |index: usize, sign: f64| conditions.iter().map(|row| sign * row[index]).collect::<Vec<f64>>();
    let unknowns: Vec<Vec<f64>> = (0..size).map(|index| column(index, 1.0)).collect();
    least_squares(&unknowns.iter().map(Vec::as_slice).collect::<Vec<_>>(), &column(size, -1.0))
}
