use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::model::{Piece, Shape};
use super::*;
use crate::Table;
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
    Observed { matrix: matrix.view(), target, weights: None, likelihood: Likelihood::Normal }
}

/// Every shape of every variable, alone and times another.
fn every_shape(problem: &Problem) -> Vec<Model> {
    let shapes = [Shape::Plain, Shape::Line, Shape::Kink, Shape::Step, Shape::Bump, Shape::Exp];
    let mut models = Vec::new();
    for (shape, variable) in
        shapes.into_iter().flat_map(|shape| (0..5).map(move |variable| (shape, variable)))
    {
        let piece = match shape {
            Shape::Plain => problem.unshifted(variable),
            Shape::Line | Shape::Kink => Piece::new(shape, 0.3, variable, 1.0),
            _ => Piece { shape, offset: 0.0, slopes: vec![(variable, -0.7), ((variable + 2) % 5, 0.4)] },
        };
        for pieces in [vec![piece.clone()], vec![piece, Piece::new(Shape::Step, 0.2, 1, 0.5)]] {
            models.push(Model { terms: vec![Product::default(), Product { coefficient: 1.5, pieces }] });
        }
    }
    models
}

fn values(problem: &Problem, model: &Model) -> Vec<f64> {
    let [intercept, term] = &model.terms[..] else { unreachable!() };
    let values = term.evaluate(&problem.variables, problem.rows()).values;
    values.iter().map(|value| intercept.coefficient + term.coefficient * value).collect()
}

#[test]
fn a_spelled_model_has_the_models_values() {
    let (matrix, target) = table();
    let problem = Problem::new(observed(&matrix, &target), &RANGES, Limits::default()).unwrap().unwrap();
    let (table, mut evaluator) = (Table::from_matrix(matrix.view()), Evaluator::default());
    for model in every_shape(&problem) {
        let spelled = evaluator.evaluate(&problem.spell(&model), &table);
        for (spelled, own) in spelled.iter().zip(values(&problem, &model)) {
            let own = problem.target_centre + problem.target_scale * own;
            assert!((spelled - own).abs() < 1e-9, "{model:?}: {spelled} against {own}");
        }
    }
}

#[test]
fn the_jacobian_matches_finite_differences() {
    let (matrix, target) = table();
    let problem = Problem::new(observed(&matrix, &target), &RANGES, Limits::default()).unwrap().unwrap();
    for model in every_shape(&problem) {
        let terms: Vec<_> =
            model.terms.iter().map(|term| term.evaluate(&problem.variables, problem.rows())).collect();
        let jacobian = model.jacobian(&terms, &problem.variables, &problem.root_weights);
        for (constant, slopes) in jacobian.chunks(problem.rows()).enumerate() {
            let at = |step| values(&problem, &model.moved(vec![0.0; constant].into_iter().chain([step])));
            for ((above, below), slope) in at(1e-6).iter().zip(at(-1e-6)).zip(slopes) {
                assert!(((above - below) / 2e-6 - slope).abs() < 1e-6, "{model:?}, constant {constant}");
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
