//! Huber's pseudo-observations: the least-squares problem that has the estimate and the variance of a robust fit.

use super::{Likelihood, quantile};
use crate::kernels::{self, finite_or_zero};

/// The loss's curvature is averaged among at least this many rows of similar fitted value, in so many classes.
const CLASS_ROWS: usize = 60;
const MOST_CLASSES: usize = 16;
/// A residual below this share of the median is one that the fit has made zero, as a quantile's fit does.
const INTERPOLATED: f64 = 1e-4;

/// The working response, and root weights in proportion to the root of each row's expected curvature.
pub fn pseudo_values(
    likelihood: &Likelihood,
    fitted: &[f64],
    target: &[f64],
    given: &[f64],
) -> (Vec<f64>, Vec<f64>) {
    let rows = fitted.len();
    // Half the fall of each row's loss as its value rises, at the fitted values moved by `step` times `widths`.
    let pull = |target: &[f64], widths: &[f64], step: f64| {
        let (mut moved, mut seed, mut pull) = (fitted.to_vec(), Vec::new(), Vec::new());
        kernels::add_scaled(&mut moved, step, widths);
        likelihood.linearise(&moved, target, given, &mut seed, &mut pull);
        kernels::multiply(&mut pull, &seed);
        pull
    };
    let curvature = |target: &[f64], widths: &[f64]| {
        let mut fall = pull(target, widths, -1.0);
        kernels::update(&mut fall, &pull(target, widths, 1.0), |below, above| below - above);
        kernels::update(&mut fall, widths, |fall, width| finite_or_zero(0.5 * fall / width));
        fall
    };
    let mut sizes: Vec<f64> = target.iter().zip(fitted).map(|(y, value)| (y - value).abs()).collect();
    let tiny = INTERPOLATED * quantile(&mut sizes.clone(), 0.5);

    // The curvature at a perfect fit tells how the loss weighs the rows, as a relative one does by their size.
    let mut weights = curvature(fitted, &vec![tiny; rows]);
    if !weights.iter().all(|&weight| weight > 0.0) {
        kernels::map(&mut weights, given, |root| root * root);
    }
    let mut order: Vec<usize> = (0..rows).collect();
    order.sort_by(|&a, &b| fitted[a].total_cmp(&fitted[b]));
    let class_rows = rows.div_ceil((rows / CLASS_ROWS).clamp(1, MOST_CLASSES)).max(1);
    let classes = || order.chunks(class_rows);
    let counted: Vec<bool> = sizes.iter().map(|&size| size > tiny).collect();
    kernels::update(&mut sizes, &weights, |size, weight| size * weight.sqrt());

    // Each class is differenced over the width that holds its nearest residuals, as many as Hall and Sheather advise.
    let share = match *likelihood {
        Likelihood::Quantile(level) => 1.9 * 4.0 * level * (1.0 - level),
        _ => 1.9,
    };
    let mut widths = vec![0.0; rows];
    for class in classes() {
        let mut own: Vec<f64> = class.iter().filter(|&&row| counted[row]).map(|&row| sizes[row]).collect();
        let count = own.len() as f64;
        let width = quantile(&mut own, (share / count.cbrt()).max(3.0 / count).min(0.6)) * (1.0 - 1e-6);
        for &row in class {
            widths[row] = width / weights[row].sqrt();
        }
    }
    let bends = curvature(target, &widths);
    for class in classes() {
        let own = class.iter().filter(|&&row| counted[row]).map(|&row| bends[row] / weights[row]);
        let ratio = own.clone().sum::<f64>() / own.count() as f64;
        class.iter().filter(|_| ratio > 0.0).for_each(|&row| weights[row] *= ratio);
    }
    let mut response = pull(target, &widths, 0.0);
    kernels::update(&mut response, &weights, |pull, weight| pull / weight);
    kernels::add_scaled(&mut response, 1.0, fitted);
    (response, weights.iter().map(|weight| weight.sqrt()).collect())
}
