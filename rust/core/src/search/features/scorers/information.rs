//! Mutual information by the nearest-neighbour estimate of Kraskov, Stögbauer and Grassberger, on ranks.
//!
//! Ranks leave the information unchanged, and make the marginal counts a subtraction.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::ranks::sorted;
use crate::table::take;

/// The cost grows faster than the rows, and this many fix the estimate to about 0.02 nats.
const ROWS: usize = 2000;

/// Each row's rank. Ties are broken in another order than a candidate's, lest the two seem to agree.
pub fn target_ranks(target: &[f64]) -> Vec<f64> {
    let mut order: Vec<_> = (0..target.len().min(ROWS)).collect();
    order.shuffle(&mut Pcg64Mcg::seed_from_u64(0));
    let mut ranks = vec![0.0; order.len()];
    for (rank, (_, row)) in sorted(&take(target, &order)).enumerate() {
        ranks[order[row]] = rank as f64;
    }
    ranks
}

fn digamma(x: f64) -> f64 {
    let far = x + 3.0;
    far.ln() - 0.5 / far - 1.0 / (12.0 * far * far) - 1.0 / x - 1.0 / (x + 1.0) - 1.0 / (x + 2.0)
}

/// The most information, in nats, that `values` share with any of the ranked `targets`.
pub fn best(values: &[f64], targets: &[Vec<f64>], neighbours: usize) -> f64 {
    let order: Vec<_> = sorted(&values[..values.len().min(ROWS)]).map(|(_, row)| row).collect();
    let estimate = |target: &Vec<f64>| {
        let heights: Vec<_> = order.iter().map(|&row| target[row] as i32).collect();
        estimate(&heights, neighbours.min(heights.len() - 1))
    };
    targets.iter().map(estimate).fold(0.0, f64::max)
}

/// For the points `(i, heights[i])`.
fn estimate(heights: &[i32], neighbours: usize) -> f64 {
    let rows = heights.len();
    let mut times_counted = vec![0_u32; rows + 1];
    let mut nearest = vec![0; neighbours];
    for (i, &height) in heights.iter().enumerate() {
        nearest.fill(rows);
        let mut step = 1;
        while step < nearest[neighbours - 1] {
            for other in [heights.get(i.wrapping_sub(step)), heights.get(i + step)].into_iter().flatten() {
                let distance = step.max(height.abs_diff(*other) as usize);
                if distance < nearest[neighbours - 1] {
                    let place = nearest.partition_point(|&near| near <= distance);
                    nearest.copy_within(place..neighbours - 1, place + 1);
                    nearest[place] = distance;
                }
            }
            step += 1;
        }
        let reach = nearest[neighbours - 1] - 1;
        for centre in [i, height as usize] {
            times_counted[centre.min(reach) + (rows - 1 - centre).min(reach) + 1] += 1;
        }
    }
    let counted = times_counted.iter().enumerate().filter(|(_, times)| **times > 0);
    let marginals: f64 = counted.map(|(count, &times)| f64::from(times) * digamma(count as f64)).sum();
    digamma(neighbours as f64) + digamma(rows as f64) - marginals / rows as f64
}
