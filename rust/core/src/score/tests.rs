use super::*;
use crate::Table;
use crate::expression::{Constant, Factor, Function, Term};

fn column(column: usize) -> Term {
    Factor::column(column, 1.0).into()
}

fn line() -> Sum {
    Sum::new([column(0).scaled(Constant::free(1.0)), Term::constant(Constant::free(1.0))])
}

/// The score of `expression` on a line with a ripple, where the column is `unit * (x + origin)`.
fn scored(expression: Sum, unit: f64, origin: f64, ripple: f64) -> Score {
    let x: Vec<f64> = (0..20).map(f64::from).collect();
    let target = x.iter().map(|x| 5.0 + x + ripple * (x * x).sin()).collect();
    let table = Table::new(20, [x.iter().map(|x| unit * (x + origin)).collect()]);
    let sample = Sample { table, target, root_weights: vec![1.0; 20], likelihood: Likelihood::Normal };
    let (scorer, fitter) = (Scorer::new(sample, &Limits::default()), &mut Fitter::default());
    let (fitted, scatter) = fitter.fit_with_noise(expression, &scorer.sample, &[1.0; 20], &[]).unwrap();
    scorer.score(&fitted, 0.0, &scatter, fitter).unwrap()
}

#[test]
fn a_line_scores_the_same_in_any_unit_and_from_any_remote_origin() {
    let plain = scored(line(), 1.0, 0.0, 1.0).length();
    assert!((scored(line(), 1e-7, 0.0, 1.0).length() - plain).abs() < 1e-6);
    let [years, seconds] = [1990.0, 86400.0].map(|origin| scored(line(), 1.0, origin, 1.0).length());
    assert!((years - seconds).abs() < 1e-4);
}

#[test]
fn each_constant_pays_for_the_digits_that_the_data_fix() {
    let [loose, precise] = [0.1, 0.001].map(|ripple| scored(line(), 1.0, 0.0, ripple).constants);
    assert!((precise - loose - 2.0 * 100f64.ln()).abs() < 0.05);
}

#[test]
fn exact_scales_depend_on_the_units() {
    let call = |function, argument: Sum| Term::call(function, argument, 1.0).scaled(Constant::free(1.0));
    let depends = |terms: &[Term]| depends_on_units(&Sum::new(terms), &[Dimension::UNKNOWN; 2]);
    let (log, intercept) = (call(Function::Log, column(0).into()), Term::constant(Constant::free(1.0)));
    assert!(depends(&[call(Function::Sin, column(0).into())]));
    assert!(depends(&[call(Function::Group, Sum::new([column(0), column(1)]))]));
    assert!(depends(std::slice::from_ref(&log)));
    assert!(!depends(&[log, intercept.clone()]));
    assert!(!depends(&[call(Function::Group, Sum::new([column(0), intercept]))]));
    assert!(!depends(&[call(Function::Sin, column(0).scaled(Constant::free(2.0)).into())]));
}
