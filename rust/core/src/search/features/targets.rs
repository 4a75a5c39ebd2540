//! What candidates are scored against: the target, and what the features kept so far leave of it.

use super::column::{Moments, direction};
use super::pool::{Pool, Size};
use crate::kernels::{add_scaled, dot, scale};

/// Nats that one more node must gain, so that a near copy does not win by the luck of the noise.
const NODE_PRICE: f64 = 2.0;
/// Nats that a fitted constant must gain: half the 0.999 quantile of chi-squared with one degree of freedom.
pub const CONSTANT_PRICE: f64 = 10.828 / 2.0;
/// A smaller unexplained share of the variance is rounding error.
const EXACT: f64 = 1e-13;
/// A feature with less than this share of its variance outside the path adds only rounding error to it.
const SPANNED: f64 = 1e-9;
/// Terms that a residual is taken on: more than the visible terms of any short law.
const RESIDUAL_TERMS: usize = 12;

/// The largest absolute correlation of `values` with any of `targets`; `None` if they are unusable.
pub fn best_correlation(values: &[f64], targets: &[Vec<f64>]) -> Option<f64> {
    let moments = Moments::of(values)?;
    Some(targets.iter().map(|target| moments.correlation(values, target).abs().min(1.0)).fold(0.0, f64::max))
}

/// The log-likelihood that a line through a feature gains over a constant.
pub fn gain(correlation: f64, rows: usize) -> f64 {
    -0.5 * rows as f64 * (1.0 - correlation * correlation).max(EXACT).ln()
}

pub fn price(size: Size) -> f64 {
    NODE_PRICE * f64::from(size.nodes) + CONSTANT_PRICE * f64::from(size.constants)
}

/// A greedy forward selection, and what it leaves of the target.
#[derive(Debug)]
pub struct Path {
    pub places: Vec<usize>,
    pub residual: Vec<f64>,
}

impl Path {
    /// Takes up to `most` of `choices`, each the one that adds most to the fit of those before it, while
    /// it gains more than its price plus `toll`.
    pub fn forward(pool: &Pool, choices: &[usize], target: &[f64], most: usize, toll: f64) -> Self {
        let mut path = Self { places: Vec::new(), residual: target.to_vec() };
        // Each choice's product with the residual, and the share of its variance outside the path.
        let mut left: Vec<_> = choices.iter().map(|&place| (pool[place].correlation(target), 1.0)).collect();
        let (mut basis, mut unexplained) = (Vec::<Vec<f64>>::new(), 1.0);
        while path.places.len() < most.min(pool.rows / 4) && unexplained > EXACT {
            let open = choices.iter().zip(&left).filter(|(_, (_, outside))| *outside > SPANNED);
            let merits = open.map(|(&place, &(product, outside))| {
                (gain(product / (outside * unexplained).sqrt(), pool.rows) - price(pool[place].size), place)
            });
            let best = merits.filter(|(merit, _)| *merit > toll).reduce(|a, b| if b.0 > a.0 { b } else { a });
            let Some((_, place)) = best else { break };
            let mut axis = direction(&pool[place].values).expect("a feature is not constant");
            for earlier in &basis {
                let shared = dot(&axis, earlier);
                add_scaled(&mut axis, -shared, earlier);
            }
            let length = dot(&axis, &axis).sqrt();
            scale(&mut axis, length.recip());
            let step = dot(&axis, &path.residual);
            add_scaled(&mut path.residual, -step, &axis);
            unexplained = dot(&path.residual, &path.residual);
            for (&choice, (product, outside)) in choices.iter().zip(&mut left) {
                let shared = pool[choice].correlation(&axis);
                (*product, *outside) = (*product - shared * step, *outside - shared * shared);
            }
            path.places.push(place);
            basis.push(axis);
        }
        path
    }
}

/// Centred vectors of length one. A candidate's score is its best against any of them.
#[derive(Debug, Clone)]
pub struct Targets {
    /// The target, or an indicator for each class, and after them their residuals.
    pub all: Vec<Vec<f64>>,
    /// The features that the residuals were taken on.
    pub incumbent: Vec<usize>,
}

impl Targets {
    pub fn alone(own: &[Vec<f64>]) -> Self {
        Self { all: own.to_vec(), incumbent: Vec::new() }
    }

    /// `own`, and their residuals on those of `kept` that explain more than the best of them would by chance.
    pub fn with_residuals(own: &[Vec<f64>], pool: &Pool, kept: &[usize]) -> Self {
        let mut targets = Self::alone(own);
        for target in own {
            let path = Path::forward(pool, kept, target, RESIDUAL_TERMS, (kept.len() as f64).ln());
            if !path.places.is_empty() && dot(&path.residual, &path.residual) > EXACT {
                targets.all.extend(direction(&path.residual));
            }
            targets.incumbent.extend(path.places);
        }
        targets.incumbent.sort_unstable();
        targets.incumbent.dedup();
        targets
    }
}
