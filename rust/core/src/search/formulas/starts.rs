//! Starting values for a parameter, from its role in the formula and the scales of the data.

use std::f64::consts::TAU;

use crate::eval::{Bounds, Program, Role};
use crate::expression::Function;
use crate::fit::{Sample, quantile};
use crate::limits::parameter_dimensions;
use crate::{Table, kernels};

/// A length along a column may be this many times finer than its range, or coarser than its largest value.
const FINEST: f64 = 40.0;
const COARSEST: f64 = 10.0;
/// A pure number starts within this factor of one, and an exponent in this range.
const PURE: f64 = 10.0;
const EXPONENTS: (f64, f64) = (0.3, 5.0);
/// Sizes span this ratio beside a bound that excludes the usual ones.
const SPAN: f64 = 1e3;
/// The fastest wave has this many rows in a turn, and neighbouring starts differ by this share of a turn.
const ROWS_PER_TURN: f64 = 4.0;
const TURN_STEP: f64 = 0.25;
const MOST_TURNS: f64 = 64.0;

/// The scales of one column.
#[derive(Debug, Clone, Copy)]
pub struct Extent {
    low: f64,
    high: f64,
    rows: usize,
    /// The shortest and the longest length that a curve of it may have.
    lengths: (f64, f64),
}

impl Extent {
    pub fn of_all(table: &Table) -> Vec<Self> {
        (0..table.width()).map(|column| Self::of(table.column(column))).collect()
    }

    fn of(values: &[f64]) -> Self {
        let mut values = values.to_vec();
        let (low, high) = (quantile(&mut values, 0.0), quantile(&mut values, 1.0));
        let mut sizes: Vec<f64> = values.iter().map(|value| value.abs()).filter(|&size| size > 0.0).collect();
        let shortest = ((high - low) / FINEST).min(quantile(&mut sizes, 0.1));
        Self { low, high, rows: values.len(), lengths: (shortest, COARSEST * high.max(-low)) }
    }
}

/// What a parameter does.
#[derive(Debug, Clone, Copy)]
enum Kind {
    Exponent,
    Phase,
    /// It shifts a column, whose value at the zero of their sum it gives when multiplied by `sign`.
    Place {
        column: Extent,
        sign: f64,
    },
    /// Its `power`, times `scale`, is how many turns a wave makes over the data.
    Frequency {
        scale: f64,
        power: f64,
        most: f64,
    },
    /// The user has bounded it on both sides.
    Between(f64, f64),
    /// A rate, a width, an amplitude or a pure number: its dimension gives the range of its size.
    Size,
}

/// The values from which one parameter may start.
#[derive(Debug, Clone, Copy)]
pub struct Range {
    kind: Kind,
    sizes: (f64, f64),
    positive: bool,
}

impl Range {
    /// The range of each of the program's parameters. `positive` says which cannot be negative.
    pub fn of_all(program: &Program, sample: &Sample, extents: &[Extent], positive: &[bool]) -> Vec<Self> {
        let unit =
            |chosen: usize| (0..extents.len()).map(|column| f64::from(column == chosen)).collect::<Vec<_>>();
        let by_column: Vec<Vec<f64>> =
            (0..extents.len()).map(|column| parameter_dimensions(program, &unit(column), 0.0)).collect();
        let by_target = parameter_dimensions(program, &unit(usize::MAX), 1.0);
        let height = kernels::largest_magnitude(&sample.target);
        let range = |index: usize| {
            let powers = extents.iter().zip(&by_column).map(|(extent, powers)| (*extent, powers[index]));
            let powers: Vec<(Extent, f64)> = powers.filter(|(_, power)| power.abs() > 1e-6).collect();
            let mut sizes = if powers.is_empty() { (PURE.recip(), PURE) } else { (1.0, 1.0) };
            for &(Extent { lengths, .. }, power) in &powers {
                let ends = (lengths.0.powf(power), lengths.1.powf(power));
                sizes = (sizes.0 * ends.0.min(ends.1), sizes.1 * ends.0.max(ends.1));
            }
            let outer = height.powf(by_target[index]);
            let kind = kind(program, index, &powers);
            let sizes =
                if matches!(kind, Kind::Exponent) { EXPONENTS } else { (sizes.0 * outer, sizes.1 * outer) };
            Self { kind, sizes, positive: positive[index] }
        };
        (0..program.parameters.len()).map(range).collect()
    }

    /// The range, or the `bounds` if they are narrower.
    pub fn within(self, (low, high): Bounds) -> Self {
        let is_a_size = matches!(self.kind, Kind::Size | Kind::Exponent);
        if is_a_size && low >= 0.0 {
            let (least, most) = (self.sizes.0.max(low), self.sizes.1.min(high));
            let sizes =
                if least < most { (least, most) } else { (low.max(most / SPAN), high.min(least * SPAN)) };
            Self { sizes, ..self }
        } else if (high - low).is_finite() && (is_a_size || matches!(self.kind, Kind::Place { .. })) {
            Self { kind: Kind::Between(low, high), ..self }
        } else {
            self
        }
    }

    /// How many starts cover the range.
    pub fn resolution(self) -> f64 {
        let signs = if self.positive { 1.0 } else { 2.0 };
        match self.kind {
            Kind::Phase => 4.0,
            Kind::Place { .. } | Kind::Between(..) => 16.0,
            Kind::Frequency { most, .. } => most / TURN_STEP,
            Kind::Exponent | Kind::Size => {
                signs * (1.0 + (self.sizes.1 / self.sizes.0).ln()).clamp(3.0, 16.0)
            }
        }
    }

    /// The value at `share` of the way through the range.
    pub fn at(self, share: f64) -> f64 {
        let sized = |share: f64| {
            let (sign, share) =
                if self.positive { (1.0, share) } else { (share - 0.5, (2.0 * share).fract()) };
            (self.sizes.0 * (self.sizes.1 / self.sizes.0).powf(share)).copysign(sign)
        };
        match self.kind {
            Kind::Between(low, high) => low + share * (high - low),
            Kind::Phase => TAU * (share - 0.5),
            Kind::Frequency { scale, power, most } => ((0.5 + share * most) / scale).powf(power.recip()),
            Kind::Place { column, sign } => {
                // Two starts in three lie among the data, and the others anywhere that a length may.
                let place = sign * (column.low + 1.5 * share * (column.high - column.low));
                match share {
                    _ if self.positive && place <= 0.0 => sized(share),
                    _ if share < 2.0 / 3.0 => place,
                    _ => sized(3.0 * share - 2.0),
                }
            }
            Kind::Exponent | Kind::Size => sized(share),
        }
    }
}

fn kind(program: &Program, parameter: usize, powers: &[(Extent, f64)]) -> Kind {
    let Role::Coefficient(own) = program.parameters[parameter].role else { return Kind::Exponent };
    let (term, power) = program.multiplied_term(own);
    let number = if term == own { 1.0 } else { program.coefficient(term) };
    let sum = &program.sums[program.terms[term].sum];
    let is_wave = matches!(sum.function, Function::Sin | Function::Cos);
    match (program.shifted_sum(own).is_some(), powers) {
        (true, []) if is_wave => Kind::Phase,
        (true, &[(column, dimension)]) if (dimension - 1.0).abs() < 1e-6 && sum.terms.len() > 1 => {
            let other = sum.terms.clone().find(|&other| other != term).unwrap_or(term);
            Kind::Place { column, sign: -(number * program.coefficient(other)).signum() }
        }
        (false, &[(column, _)]) if is_wave => {
            let scale = number.abs() * (column.high - column.low) / TAU;
            Kind::Frequency { scale, power, most: (column.rows as f64 / ROWS_PER_TURN).min(MOST_TURNS) }
        }
        _ => Kind::Size,
    }
}
