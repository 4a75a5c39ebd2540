//! Random expressions and tables for property tests.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::Table;
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};

pub const WIDTH: usize = 3;

/// The same `cases` on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Two positive columns, and a third of both signs.
pub fn table(rows: usize) -> Table {
    let mut random = Pcg64Mcg::seed_from_u64(0);
    let mut column = |low: f64| (0..rows).map(|_| random.random_range(low..2.0)).collect();
    Table::new(rows, [0.3, 0.3, -2.0].map(&mut column))
}

fn constant(round: &'static [f64]) -> impl Strategy<Value = Constant> + Clone {
    prop_oneof![
        2 => proptest::sample::select(round).prop_map(Constant::fixed),
        1 => (0.2..1.8f64, any::<bool>()).prop_map(|(size, up)| Constant::free(if up { size } else { -size })),
    ]
}

fn sum_of(base: impl Strategy<Value = Base> + Clone) -> impl Strategy<Value = Sum> + Clone {
    let factor = (base, constant(&[1.0, 1.0, 1.0, -1.0, 2.0, 0.5, -3.0]))
        .prop_map(|(base, exponent)| Factor { base, exponent });
    let term = (constant(&[1.0, -1.0, 2.0]), prop::collection::vec(factor, 0..3));
    prop::collection::vec(term.prop_map(|(coefficient, factors)| Term { coefficient, factors }), 1..4)
        .prop_map(Sum::new)
}

pub fn expression() -> impl Strategy<Value = Sum> {
    let column = (0..WIDTH).prop_map(Base::Column);
    let function = prop_oneof![
        proptest::sample::select(&Function::ALL[..]),
        proptest::sample::select(&[Function::Group, Function::Group, Function::Exp, Function::Log][..]),
    ];
    let base = column.prop_recursive(2, 8, 3, move |inner| {
        (function.clone(), sum_of(inner)).prop_map(|(function, argument)| Base::Call(function, argument))
    });
    sum_of(base.boxed())
}

/// The expression on one row by the standard library, or NaN if any part of it is undefined or extreme.
pub fn plainly(sum: &Sum, table: &Table, row: usize) -> f64 {
    let moderate = |value: f64| if (1e-4..1e4).contains(&value.abs()) { value } else { f64::NAN };
    let of_factor = |factor: &Factor| {
        let base = match &factor.base {
            Base::Column(column) => table.column(*column)[row],
            Base::Call(function, argument) => standard(*function)(moderate(plainly(argument, table, row))),
        };
        moderate(moderate(base).powf(factor.exponent.value))
    };
    sum.terms
        .iter()
        .map(|term| term.coefficient.value * term.factors.iter().map(of_factor).product::<f64>())
        .sum()
}

pub fn standard(function: Function) -> fn(f64) -> f64 {
    match function {
        Function::Group => |x| x,
        Function::Exp => f64::exp,
        Function::Log => f64::ln,
        Function::Sin => f64::sin,
        Function::Cos => f64::cos,
        Function::Tanh => f64::tanh,
        Function::Cosh => f64::cosh,
        Function::Sinh => f64::sinh,
        Function::Asin => f64::asin,
        Function::Acos => f64::acos,
        Function::Atan => f64::atan,
        Function::Abs => f64::abs,
        Function::Hinge => |x| if x < 0.0 { 0.0 } else { x.abs() },
        Function::Step => |x| if x == 0.0 { 0.0 } else { 0.5 + 0.5 * x.signum() },
        Function::Erf => libm::erf,
        Function::Sign => |x| if x == 0.0 { 0.0 } else { x.signum() },
    }
}

/// The first row on which `values` are not those of `expression`, among the rows where it is moderate.
pub fn first_disagreement(expression: &Sum, table: &Table, values: &[f64]) -> Option<(usize, f64, f64)> {
    let rows = (0..table.rows()).map(|row| (row, plainly(expression, table, row), values[row]));
    let is_close = |a: f64, b: f64| (a - b).abs() <= 1e-7 * (1.0 + a.abs());
    rows.into_iter().find(|&(_, expected, value)| expected.is_finite() && !is_close(expected, value))
}
