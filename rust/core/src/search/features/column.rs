//! What the beam needs to know about a column of values.

use crate::kernels::{self, dispatch};

/// A column that varies by less than this share of its size is a constant with rounding error.
const CONSTANT: f64 = 1e-13;
/// How many extreme values show how fast the data thin out towards an edge.
const EDGE_VALUES: usize = 10;
/// The least margin, as a share of the range, for data that pile up at an edge.
const LEAST_MARGIN: f64 = 0.01;
const LANES: usize = 16;

/// The mean of a column and the length of what is left without it.
#[derive(Debug, Clone, Copy)]
pub struct Moments {
    pub mean: f64,
    pub length: f64,
}

impl Moments {
    /// `None` for a column that is constant, undefined somewhere, or too large to square.
    pub fn of(values: &[f64]) -> Option<Self> {
        let rows = values.len() as f64;
        let mean = kernels::sum(values) / rows;
        let length = kernels::total(values, values, move |x, _| (x - mean) * (x - mean)).sqrt();
        (length.is_normal() && length > CONSTANT * mean.abs() * rows.sqrt()).then_some(Self { mean, length })
    }

    /// The correlation of `values` with a centred vector of length one.
    pub fn correlation(self, values: &[f64], direction: &[f64]) -> f64 {
        kernels::total(values, direction, move |x, t| (x - self.mean) * t) / self.length
    }

    /// Writes `values`, centred and of length one, to `out`.
    pub fn standardise(self, out: &mut [f32], values: &[f64]) {
        let scale = self.length.recip();
        kernels::map(out, values, move |x| ((x - self.mean) * scale) as f32);
    }
}

/// `values`, centred and of length one.
pub fn direction(values: &[f64]) -> Option<Vec<f64>> {
    let Moments { mean, length } = Moments::of(values)?;
    let mut direction = vec![0.0; values.len()];
    kernels::map(&mut direction, values, move |x| (x - mean) / length);
    Some(direction)
}

/// The least and the greatest of finite values.
pub fn range(values: &[f64]) -> (f64, f64) {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let (lows, highs) = dispatch(
        #[inline(always)]
        || {
            let (mut lows, mut highs) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
            for chunk in chunks {
                for lane in 0..LANES {
                    lows[lane] = if chunk[lane] < lows[lane] { chunk[lane] } else { lows[lane] };
                    highs[lane] = if chunk[lane] > highs[lane] { chunk[lane] } else { highs[lane] };
                }
            }
            (lows, highs)
        },
    );
    let low = lows.iter().chain(rest).fold(f64::INFINITY, |low, &x| low.min(x));
    (low, highs.iter().chain(rest).fold(f64::NEG_INFINITY, |high, &x| high.max(x)))
}

/// How far a pole must stay beyond the low (`side` 1) or the high (`side` -1) end of `values`.
///
/// New rows fall outside the observed range about as far as its last few values are spread out.
pub fn pole_margin(values: &[f64], side: f64, width: f64) -> f64 {
    let count = EDGE_VALUES.min(values.len() / 4 + 1);
    let mut edge = [f64::INFINITY; EDGE_VALUES];
    for chunk in values.chunks(LANES) {
        let last = edge[count - 1];
        if none(chunk, |x| side * x < last) {
            continue;
        }
        for value in chunk.iter().map(|x| side * x) {
            if value >= edge[count - 1] {
                continue;
            }
            let mut place = count - 1;
            while place > 0 && edge[place - 1] > value {
                edge[place] = edge[place - 1];
                place -= 1;
            }
            edge[place] = value;
        }
    }
    (2.0 * (edge[count - 1] - edge[0])).max(LEAST_MARGIN * width)
}

/// Whether no value passes `test`. It never stops early, so a short slice takes a few vector instructions.
#[inline(always)]
pub fn none<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> bool {
    values.iter().fold(0, |any, &value| any | u32::from(test(value))) == 0
}

/// The absolute correlation of two standardised columns.
pub fn overlap(x: &[f32], y: &[f32]) -> f32 {
    let ((xs, x_rest), (ys, y_rest)) = (x.as_chunks::<LANES>(), y.as_chunks::<LANES>());
    let lanes = dispatch(
        #[inline(always)]
        || {
            let mut lanes = [0.0; LANES];
            for (x, y) in xs.iter().zip(ys) {
                for lane in 0..LANES {
                    lanes[lane] += x[lane] * y[lane];
                }
            }
            lanes
        },
    );
    let quarters: [f32; 4] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]));
    let whole = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    x_rest.iter().zip(y_rest).fold(whole, |sum, (x, y)| sum + x * y).abs()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(0), ..Default::default() })]

        #[test]
        fn kernels_agree_with_plain_loops(values in prop::collection::vec(-1e3..1e3, 2..100)) {
            let mut sorted = values.clone();
            sorted.sort_by(f64::total_cmp);
            prop_assert_eq!(range(&values), (sorted[0], sorted[sorted.len() - 1]));
            let last = EDGE_VALUES.min(values.len() / 4 + 1) - 1;
            prop_assert_eq!(pole_margin(&values, 1.0, 0.0), 2.0 * (sorted[last] - sorted[0]));
            let mut unit = vec![0.0; values.len()];
            Moments::of(&values).unwrap().standardise(&mut unit, &values);
            prop_assert!((overlap(&unit, &unit) - 1.0).abs() < 1e-5);
        }
    }

    #[test]
    fn unusable_columns_have_no_moments() {
        for values in [[0.1, 0.1, 0.1], [1.0, f64::NAN, 2.0], [1.0, f64::INFINITY, 2.0], [1e300, -1e300, 0.0]]
        {
            assert!(Moments::of(&values).is_none());
        }
        assert!(Moments::of(&[1.7e9, 1.7e9 + 1.0, 1.7e9]).is_some());
    }
}
