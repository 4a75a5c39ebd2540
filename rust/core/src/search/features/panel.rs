//! Features laid side by side in `f32`, scaled so that matrix products give the moments of their pairs.

use super::column::Moments;
use super::pool::Pool;
use crate::{kernels, work};

/// Features that one task prepares.
const GROUP: usize = 64;

/// Each feature is held as `rms * (level + spread * standard * sqrt(rows))`, with `level² + spread² = 1`.
///
/// Everything is centred, so a column such as a temperature in kelvin loses nothing to `f32`.
#[derive(Debug, Default)]
pub struct Panel {
    pub places: Vec<usize>,
    pub standard: Vec<f32>,
    /// The squares of the values over their root mean square, centred and divided by `sqrt(rows)`.
    pub squares: Vec<f32>,
    pub level: Vec<f64>,
    pub spread: Vec<f64>,
    pub length: Vec<f64>,
    /// For each target, each feature's correlation with it.
    pub correlations: Vec<Vec<f64>>,
}

impl Panel {
    /// The features at `places`, or their reciprocals.
    pub fn new(pool: &Pool, places: Vec<usize>, targets: &[Vec<f64>], inverse: bool) -> Self {
        let rows = pool.rows;
        let (mut standard, mut squares) = (vec![0.0; rows * places.len()], vec![0.0; rows * places.len()]);
        let groups =
            places.chunks(GROUP).zip(standard.chunks_mut(rows * GROUP).zip(squares.chunks_mut(rows * GROUP)));
        let measured = work::map(groups, |(places, (standard, squares))| {
            let mut reciprocal = vec![0.0; if inverse { rows } else { 0 }];
            let columns = places.iter().zip(standard.chunks_mut(rows).zip(squares.chunks_mut(rows)));
            let measure = |(&place, (standard, squares)): (&usize, (&mut [f32], &mut [f32]))| {
                let feature = &pool[place];
                let (values, moments) = if inverse {
                    let low = feature.low;
                    kernels::map(&mut reciprocal, &feature.values, move |x| low / x);
                    (&reciprocal, Moments::of(&reciprocal).unwrap_or(Moments { mean: 1.0, length: 1.0 }))
                } else {
                    (&feature.values, feature.moments)
                };
                let root = (rows as f64).sqrt();
                let rms = moments.mean.hypot(moments.length / root);
                let (scale, shrink) = (rms.recip(), root.recip());
                moments.standardise(standard, values);
                kernels::map(squares, values, move |x| ((x * scale * (x * scale) - 1.0) * shrink) as f32);
                let correlations: Vec<_> = targets.iter().map(|t| moments.correlation(values, t)).collect();
                (moments.mean / rms, moments.length / root / rms, moments.length, correlations)
            };
            columns.map(measure).collect::<Vec<_>>()
        });
        let correlations = vec![Vec::with_capacity(places.len()); targets.len()];
        let mut panel = Self { places, standard, squares, correlations, ..Self::default() };
        for (level, spread, length, correlations) in measured.into_iter().flatten() {
            panel.level.push(level);
            panel.spread.push(spread);
            panel.length.push(length);
            panel.correlations.iter_mut().zip(correlations).for_each(|(all, one)| all.push(one));
        }
        panel
    }
}
