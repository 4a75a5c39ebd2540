use proptest::prelude::*;

use super::*;
use crate::expression::Function;
use crate::testing::{seeded, standard};

/// Any double, with NaN, infinities, zeros and denormals, and many in the ranges that data have.
fn doubles() -> impl Strategy<Value = Vec<f64>> {
    let double = prop_oneof![prop::num::f64::ANY, -2.0..2.0, -750.0..750.0, -1e13..1e13];
    prop::collection::vec(double, 0..70)
}

fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn functions_agree_with_the_standard_library(arguments in doubles()) {
        let mut values = vec![0.0; arguments.len()];
        for function in Function::ALL {
            function.apply(&mut values, &arguments);
            for (&x, &value) in arguments.iter().zip(&values) {
                let expected = standard(function)(x);
                let is_wave = matches!(function, Function::Sin | Function::Cos) && x.abs() > 1.0;
                let tolerance = 1e-15 * if is_wave { 1.0 } else { expected.abs().max(f64::MIN_POSITIVE) };
                let agrees = is_same(value, expected) || (value - expected).abs() <= tolerance;
                prop_assert!(agrees, "{function:?}({x:e}) = {value:e}, not {expected:e}");
                prop_assert!(is_same(function.at(x), value), "{function:?}({x:e}) differs alone");
            }
        }
    }

    #[test]
    fn row_kernels_agree_with_plain_loops(x in doubles(), by in -3.0..3.0f64) {
        let y: Vec<f64> = x.iter().rev().copied().collect();
        let (mut added, mut multiplied, mut scaled) = (y.clone(), y.clone(), y.clone());
        add_scaled(&mut added, by, &x);
        multiply(&mut multiplied, &x);
        scale(&mut scaled, by);
        for row in 0..x.len() {
            prop_assert!(is_same(added[row], y[row] + by * x[row]));
            prop_assert!(is_same(multiplied[row], y[row] * x[row]));
            prop_assert!(is_same(scaled[row], y[row] * by));
        }
        prop_assert_eq!(count(&x, |x| x > 0.0), x.iter().filter(|&&x| x > 0.0).count());
        let largest = x.iter().filter(|x| !x.is_nan()).fold(0.0, |largest, x| x.abs().max(largest));
        prop_assert_eq!(largest_magnitude(&x), largest);
    }

    #[test]
    fn reductions_agree_with_plain_loops(whole in prop::collection::vec(-99..99i32, 0..70), bad in 0..200usize) {
        // Sums of small whole numbers are exact in any order.
        let mut x: Vec<f64> = whole.into_iter().map(f64::from).collect();
        if let Some(value) = x.get_mut(bad) {
            *value = if bad % 2 == 0 { f64::NAN } else { f64::INFINITY };
        }
        prop_assert!(is_same(sum(&x), x.iter().fold(0.0, |sum, x| sum + x)));
        prop_assert!(is_same(dot(&x, &x), x.iter().fold(0.0, |sum, x| sum + x * x)));
    }
}
