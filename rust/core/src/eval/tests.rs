use ndarray::Array2;
use proptest::prelude::*;

use super::*;
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::testing::{WIDTH, expression, first_disagreement, plainly, seeded, table};

fn nudged(expression: &Sum, parameter: usize, step: f64) -> Sum {
    let (mut program, mut nudged) = (Program::new(expression), expression.clone());
    program.set(parameter, program.value(parameter) + step);
    program.write_to(&mut nudged);
    nudged
}

/// Compares the Jacobian with central differences, and returns how many entries it could compare.
fn check_jacobian(expression: &Sum) -> usize {
    let table = table(20);
    let matrix = Array2::from_shape_fn((table.rows(), WIDTH), |(row, column)| table.column(column)[row]);
    let (_, slopes) = jacobian(expression, matrix.view()).unwrap();
    let mut compared = 0;
    for (index, slope) in slopes.into_iter().enumerate() {
        let (parameter, row) = (index / table.rows(), index % table.rows());
        let at = |step: f64| plainly(&nudged(expression, parameter, step), &table, row);
        let [fine, coarse] = [1e-6, 1e-5].map(|step| (at(step) - at(-step)) / (2.0 * step));
        let tolerance = 1e-4 * (1.0 + fine.abs()) + 1e-9 * at(0.0).abs();
        // Where the two steps disagree, the differences are the ones in error.
        if (fine - coarse).abs() < 0.1 * tolerance {
            assert!((slope - fine).abs() < tolerance, "{slope} is not {fine} in {expression:?}");
            compared += 1;
        }
    }
    compared
}

#[test]
fn every_function_has_the_slope_of_its_values() {
    for function in Function::ALL {
        let argument = Term::new(Constant::free(0.45), [Factor::column(2, 1.0)]);
        assert!(check_jacobian(&Factor::call(function, argument, 1.0).into()) > 5, "{function:?}");
    }
}

#[test]
fn a_shared_parameter_has_one_column_for_all_its_places() {
    let k = Constant { parameter: Some(0), ..Constant::free(0.7) };
    let decay = Factor::call(Function::Exp, Term::new(k, [Factor::column(1, 1.0)]), -1.0);
    let expression = Term::new(k, [Factor { exponent: k, ..Factor::column(0, 1.0) }, decay]).into();
    assert_eq!(check_jacobian(&expression), 20);
}

#[test]
fn a_missing_column_is_an_error() {
    assert!(jacobian(&Sum::column(2), Array2::zeros((4, 2)).view()).is_err());
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn values_agree_with_plain_recursion(expression in expression()) {
        let (table, mut evaluator) = (table(37), Evaluator::default());
        prop_assert_eq!(first_disagreement(&expression, &table, evaluator.evaluate(&expression, &table)), None);
    }

    #[test]
    fn derivatives_agree_with_differences(expression in expression()) {
        check_jacobian(&expression);
    }
}
