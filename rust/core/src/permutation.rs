//! The permutation test of many features at once, as matrix products with shuffled targets.

use ndarray::ArrayView2;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use crate::linalg::cross_products;
use crate::work::{self, Stop};
use crate::{Error, Result};

/// Shuffles in one product, unless they would take more than `BLOCK_CELLS` numbers.
const BLOCK: usize = 128;
const BLOCK_CELLS: usize = 1 << 22;
/// A statistic this near the observed one ties with it, so rounding never makes a p-value too small.
const TIE: f32 = 1e-4;

/// For each feature, how many of `shuffles` random orders of the rows of `targets` give a statistic at least
/// as large as the given order does.
///
/// The statistic is the sum of the feature's squared products with the columns of `targets`.
pub fn exceedances(
    features: &ArrayView2<f64>,
    targets: &ArrayView2<f64>,
    shuffles: usize,
    seed: u64,
    stop: &Stop,
) -> Result<Vec<usize>> {
    let (rows, count) = features.dim();
    if rows != targets.nrows() || features.is_empty() || targets.is_empty() {
        return Err(Error::Invalid("the features and the target need the same rows, and some.".into()));
    }
    let narrow = |matrix: &ArrayView2<f64>| matrix.t().iter().map(|&x| x as f32).collect::<Vec<_>>();
    let (width, features, targets) = (targets.ncols(), narrow(features), narrow(targets));
    let statistics = |targets: &[f32]| -> Vec<f32> {
        let mut products = vec![0.0; count * targets.len() / rows];
        cross_products(&mut products, &features, targets, rows);
        let of_order =
            |products: &[f32], feature| products[feature..].iter().step_by(count).map(|x| x * x).sum();
        let orders = products.chunks_exact(count * width);
        orders.flat_map(|products| (0..count).map(move |feature| of_order(products, feature))).collect()
    };
    let observed = statistics(&targets);
    let block = (BLOCK_CELLS / targets.len()).clamp(1, BLOCK);
    let blocks = work::map((0..shuffles).step_by(block), |first| {
        stop.check()?;
        let mut rng = Pcg64Mcg::seed_from_u64(seed << 32 | first as u64);
        let (mut order, mut stacked): (Vec<_>, _) =
            ((0..rows as u32).collect(), Vec::with_capacity(block * targets.len()));
        for _ in first..shuffles.min(first + block) {
            order.shuffle(&mut rng);
            for target in targets.chunks_exact(rows) {
                stacked.extend(order.iter().map(|&row| target[row as usize]));
            }
        }
        let statistics = statistics(&stacked);
        let exceeding = |(feature, observed): (usize, &f32)| {
            let least = (observed.sqrt() * (1.0 - TIE) - f32::EPSILON).max(0.0).powi(2);
            statistics[feature..].iter().step_by(count).filter(|&&statistic| statistic >= least).count()
        };
        Ok(observed.iter().enumerate().map(exceeding).collect::<Vec<_>>())
    });
    blocks.into_iter().try_fold(vec![0; count], |total, block| {
        Ok(total.iter().zip(block?).map(|(total, more)| total + more).collect())
    })
}
