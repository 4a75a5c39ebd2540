use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::factor::{Indexed, Transform};
use super::*;
use crate::eval::Evaluator;
use crate::fit::Likelihood;

const RANGES: [(f64, f64); 4] = [(7.0, 11.0), (7.0, 11.0), (0.0, 150.0), (1.0, 3.0)];

/// Two uniform columns, a skewed one that touches zero, and one of two values.
fn table() -> (Array2<f64>, Vec<f64>) {
    let mut rng = Pcg64::seed_from_u64(0);
    let matrix = Array2::from_shape_fn((300, 4), |(_, column)| match (column, rng.random::<f64>()) {
        (2, x) => (5.0 * x).exp_m1(),
        (3, x) => 1.0 + 2.0 * x.round(),
        (_, x) => 7.0 + 4.0 * x,
    });
    let target = matrix.rows().into_iter().map(|x| (x[0] - x[1]).tanh() * x[3] + 0.1 * rng.random::<f64>());
    let target = target.collect();
    (matrix, target)
}

fn observed<'a>(matrix: &'a Array2<f64>, target: &'a [f64]) -> Observed<'a> {
    Observed { matrix: matrix.view(), target, weights: None, likelihood: &Likelihood::Normal }
}

#[test]
fn every_transform_reads_back_and_keeps_its_values_when_spelled() {
    use Transform::{Exp, Gaussian, Kink, Plain, Shifted, Sigmoid};
    let (matrix, target) = table();
    let design = Design::new(observed(&matrix, &target), &RANGES, Limits::default()).unwrap().unwrap();
    let (table, mut evaluator) = (Table::from_matrix(matrix.view()), Evaluator::default());
    for (transform, j) in [Plain, Shifted, Kink, Sigmoid, Gaussian, Exp]
        .into_iter()
        .flat_map(|one| (0..5).map(move |j| (one, j)))
    {
        let factor = match transform {
            Plain => design.unshifted(j),
            Shifted | Kink => transform.of(0.3, &[(j, 1.0)]),
            _ => transform.of(0.0, &[(j, -0.7), ((j + 2) % 5, 0.4)]),
        };
        assert_eq!((factor.transform(), factor.variable()), (transform, j));
        for factors in [vec![factor.clone()], vec![factor, Sigmoid.of(0.2, &[(1, 0.5)])]] {
            let equation = Sum::one_plus(Term::new(Constant::free(1.5), factors));
            let spelled = evaluator.evaluate(&design.spell(&equation), &table);
            for (spelled, own) in spelled.iter().zip(design.values(equation)) {
                let own = design.target_centre + design.target_scale * own;
                assert!((spelled - own).abs() < 1e-9, "{transform:?} of {j}: {spelled} against {own}");
            }
        }
    }
}

#[test]
fn growth_finds_a_gated_step_and_hears_a_stop() {
    let ((matrix, target), stop) = (table(), Stop::default());
    let settings =
        Settings { limits: Limits::default(), ranges: RANGES.to_vec(), effort: 1.0, deadline: None };
    let equation = grow(observed(&matrix, &target), settings.clone(), &stop).unwrap()[0].expression();
    assert_eq!(equation.columns(), [0, 1, 3]);
    let mut evaluator = Evaluator::default();
    let fitted = evaluator.evaluate(&equation, &Table::from_matrix(matrix.view()));
    assert!(fitted.iter().zip(&target).all(|(fitted, y)| (fitted - y).abs() < 0.12));
    stop.raise();
    assert_eq!(grow(observed(&matrix, &target), settings, &stop).err(), Some(crate::Error::Cancelled));
}
