use ndarray::Array2;
use proptest::prelude::*;

use super::*;
use crate::eval::Evaluator;
use crate::fit::{Likelihood, Observed};
use crate::limits::Limits;
use crate::search::equations::Settings;
use crate::testing::{WIDTH, expression, first_disagreement, plainly, seeded, table};

fn problem() -> Problem {
    let table = table(24);
    let matrix = Array2::from_shape_fn((table.rows(), WIDTH), |(row, column)| table.column(column)[row]);
    let observed = Observed {
        matrix: matrix.view(),
        target: table.column(0),
        weights: None,
        likelihood: &Likelihood::Normal,
    };
    let settings = Settings {
        pieces: &[],
        starts: &[],
        limits: &Limits::default(),
        intercept: None,
        effort: 1.0,
        max_time: None,
        seed: 0,
        disabled: &[],
        progress: &drop,
    };
    Problem::new(observed, &settings)
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn simplifying_loosening_and_respelling_keep_values(expression in expression()) {
        let (problem, mut evaluator) = (problem(), Evaluator::default());
        let table = &problem.all.table;
        // The search only meets equations that are defined on all its rows.
        if (0..table.rows()).all(|row| plainly(&expression, table, row).is_finite()) {
            let simplified = simplify(&problem, expression.clone());
            let loose = relax(&problem, expression.clone(), &[0, 1], &mut evaluator);
            for changed in [respell(&problem, simplified.clone()), simplified, loose] {
                let values = evaluator.evaluate(&changed, table);
                prop_assert_eq!(first_disagreement(&expression, table, values), None, "{:?}", changed);
            }
        }
    }
}
