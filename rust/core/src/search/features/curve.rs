//! A fitted operator on one operand, as a curve along which its constant moves.

use super::column::pole_margin;
use super::pool::Pool;
use super::recipe::Recipe;
use crate::limits::Operator;

/// Rates of an exponential, in e-folds over the operand's range. It is a straight line at zero.
const RATES: [f64; 10] = [-24.0, -12.0, -6.0, -3.0, -1.0, 1.0, 3.0, 6.0, 12.0, 24.0];
/// Keeps `exp(a*x)` far from overflow when the operand's range is narrow beside its size.
const LARGEST_EXPONENT: f64 = 100.0;
/// Powers from -4 to 4 lie between the ends.
const POWERS: [f64; 9] = [-5.5, -3.5, -2.0, -0.9, 0.2, 1.3, 2.4, 3.7, 5.5];
/// Near zero a power takes the shape of the logarithm, and has its pole.
const POSITIVE_POWERS: [f64; 6] = [0.1, 0.3, 1.3, 2.4, 3.7, 5.5];
/// A pole this many ranges away leaves a straight line.
const FARTHEST_POLE: f64 = 20.0;
/// Points from the margin to the farthest pole, evenly spaced in the logarithm of the distance.
const POLE_STEPS: usize = 7;
/// Thresholds are tried at every twentieth quantile.
const QUANTILES: usize = 20;
/// Enough rows to place those quantiles.
const QUANTILE_ROWS: usize = 1024;

#[derive(Debug, Clone)]
pub struct Curve {
    recipe: Recipe,
    /// For a shift, the end of the operand's range and the side that the pole lies beyond.
    edge: Option<(f64, f64)>,
    /// Ascending positions. A fit must lie strictly between the first and the last.
    pub grid: Vec<f64>,
}

impl Curve {
    /// The curves of `operators` that are defined on the feature at `place`.
    pub fn all(pool: &Pool, place: usize, operators: &[Operator]) -> Vec<Self> {
        let operand = &pool[place];
        let width = operand.high - operand.low;
        let curve = |operator, edge, grid| Self { recipe: Recipe::unary(operator, place), edge, grid };
        let poles = |end: f64, side: f64| {
            let nearest = pole_margin(&operand.values, side, width).ln();
            let step = ((FARTHEST_POLE * width).ln() - nearest) / (POLE_STEPS - 1) as f64;
            (Some((end, side)), (0..POLE_STEPS).map(|i| nearest + step * i as f64).collect::<Vec<_>>())
        };
        let mut below = None;
        let mut curves = Vec::new();
        for &operator in operators {
            match operator {
                Operator::ExpScaled => {
                    let safe = LARGEST_EXPONENT / operand.high.abs().max(operand.low.abs());
                    let rates = RATES.iter().map(|rate| rate / width).filter(|rate| rate.abs() < safe);
                    curves.push(curve(operator, None, rates.collect()));
                }
                Operator::Pow if operand.low > 0.0 => {
                    curves.push(curve(
                        operator,
                        None,
                        if operand.divides { POWERS.into() } else { POSITIVE_POWERS.into() },
                    ));
                }
                Operator::InvShift | Operator::LogShift => {
                    let (edge, grid) = below.get_or_insert_with(|| poles(operand.low, 1.0)).clone();
                    curves.push(curve(operator, edge, grid));
                    if operator == Operator::InvShift {
                        let (edge, grid) = poles(operand.high, -1.0);
                        curves.push(curve(operator, edge, grid));
                    }
                }
                Operator::SignShift => {
                    let mut shifts: Vec<_> = operand.values.iter().take(QUANTILE_ROWS).map(|x| -x).collect();
                    shifts.sort_unstable_by(f64::total_cmp);
                    let mut grid: Vec<_> =
                        (0..=QUANTILES).map(|i| shifts[i * (shifts.len() - 1) / QUANTILES]).collect();
                    grid.dedup();
                    curves.push(curve(operator, None, grid));
                }
                _ => {}
            }
        }
        curves.retain(|curve| curve.grid.len() >= 3);
        curves
    }

    pub fn operand(&self) -> usize {
        self.recipe.left as usize
    }

    pub fn is_smooth(&self) -> bool {
        self.recipe.operator != Operator::SignShift
    }

    pub fn at(&self, position: f64) -> Recipe {
        self.recipe.with(self.edge.map_or(position, |(end, side)| side * position.exp() - end))
    }
}
