//! From the matrix products of a tile to the correlations of its pairs.

use super::panel::Panel;
use crate::kernels::dispatch;
use crate::limits::Operator;

/// A pair whose variance cancels to less than this share of its parts' is beyond `f32`, and is built.
const CANCELLED: f64 = 2e-4;

/// One left feature against the right features of a tile.
pub struct Line<'a> {
    pub plain: &'a Panel,
    pub left: usize,
    pub panel: &'a Panel,
    pub first: usize,
    pub standard: &'a [f32],
    pub squares: &'a [f32],
}

impl Line<'_> {
    /// Writes each pair's best squared correlation, or infinity where `f32` cannot tell.
    pub fn score(&self, operator: Operator, scores: &mut [f32]) {
        let (count, width) = (scores.len(), self.squares.len());
        let span = self.first..self.first + count;
        let (rho, squares) = (&self.standard[..count], &self.squares[..count]);
        let (levels, spreads) = (&self.panel.level[span.clone()], &self.panel.spread[span.clone()]);
        let lengths = &self.panel.length[span.clone()];
        let (level, spread, length) =
            (self.plain.level[self.left], self.plain.spread[self.left], self.plain.length[self.left]);
        scores.fill(0.0);
        for (target, weighted) in self.standard.chunks_exact(width).skip(1).enumerate() {
            let own = self.plain.correlations[target][self.left];
            let (theirs, weighted) = (&self.panel.correlations[target][span.clone()], &weighted[..count]);
            if matches!(operator, Operator::Mul | Operator::Div) {
                raise(
                    scores,
                    #[inline(always)]
                    move |j| {
                        let (both, covariance) =
                            (spread * spreads[j], spread * spreads[j] * f64::from(rho[j]));
                        let parts = spread * spread + spreads[j] * spreads[j] - both * both;
                        let variance = parts + f64::from(squares[j])
                            - covariance * (2.0 * level * levels[j] + covariance);
                        let linear = level * spreads[j] * theirs[j] + levels[j] * spread * own;
                        (linear + both * f64::from(weighted[j]), variance, parts)
                    },
                );
            } else {
                let signed = if operator == Operator::Add { length } else { -length };
                raise(
                    scores,
                    #[inline(always)]
                    move |j| {
                        let parts = length * length + lengths[j] * lengths[j];
                        (
                            signed * own + lengths[j] * theirs[j],
                            parts + 2.0 * signed * lengths[j] * f64::from(rho[j]),
                            parts,
                        )
                    },
                );
            }
        }
    }
}

/// Raises each score to what `moments` give: a covariance with a target, a variance, and that of the parts.
#[inline(always)]
fn raise(scores: &mut [f32], moments: impl Fn(usize) -> (f64, f64, f64)) {
    dispatch(
        #[inline(always)]
        move || {
            for (j, score) in scores.iter_mut().enumerate() {
                let (covariance, variance, parts) = moments(j);
                let squared = (covariance * covariance / variance) as f32;
                let squared = if variance > CANCELLED * parts { squared } else { f32::INFINITY };
                *score = if squared > *score { squared } else { *score };
            }
        },
    );
}
