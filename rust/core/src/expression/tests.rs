use proptest::prelude::*;

use super::*;
use crate::eval::Evaluator;
use crate::score::Costs;
use crate::testing::{expression, first_disagreement, seeded, table};

fn product(columns: &[(usize, f64)]) -> Term {
    Term::product(columns.iter().map(|&(column, power)| Factor::column(column, power)).collect::<Vec<_>>())
}

#[test]
fn equal_expressions_get_one_spelling() {
    let root = Factor::call(Function::Group, product(&[(1, 1.0), (0, 2.0)]), 0.5);
    let through_logs = Term::from(Factor::call(Function::Log, product(&[(0, 2.0), (1, 1.0)]), 1.0));
    let through_logs = Factor::call(Function::Exp, through_logs.scaled(Constant::fixed(0.5)), 1.0);
    let expected = Sum::from(product(&[(0, 1.0), (1, 0.5)]));
    assert_eq!(Sum::from(root.clone()).tidy_given(&|_| true), expected);
    assert_eq!(Sum::from(through_logs).tidy_given(&|_| true), expected);
    assert_eq!(
        Sum::from(root).tidy().nesting(),
        1,
        "the root of a square is not the column unless it is positive"
    );
}

#[test]
fn a_product_that_comes_again_costs_less() {
    let with_outer = |outer: Term| {
        let inner = Factor::call(Function::Exp, product(&[(0, 1.0), (1, 1.0), (2, -1.0)]), 1.0);
        Costs::new(4).term(&outer.times(&inner.into()))
    };
    let again = with_outer(product(&[(0, -1.0), (1, -1.0), (2, 1.0)]));
    assert!(again + 2.0 < with_outer(product(&[(0, -1.0), (1, 1.0), (2, -1.0)])));
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn tidying_keeps_values(expression in expression(), knows_signs: bool) {
        let (table, mut evaluator) = (table(24), Evaluator::default());
        let tidy = expression.clone().tidy_given(&|column| knows_signs && column < 2);
        prop_assert_eq!(first_disagreement(&expression, &table, evaluator.evaluate(&tidy, &table)), None);
    }

    #[test]
    fn the_form_ignores_order_and_fitted_values(expression in expression()) {
        let mut other = expression.clone();
        other.terms.reverse();
        other.each_constant_mut(&mut |constant| constant.value += f64::from(constant.free));
        prop_assert_eq!(other.form(), expression.form());
        other.terms.push(product(&[(0, 1.0)]));
        prop_assert_ne!(other.form(), expression.form());
    }
}
