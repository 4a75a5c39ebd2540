//! The best two pieces together, which a greedy choice misses when neither is the best alone.

use super::dictionary::Piece;
use super::{Dictionary, ScoreTest};
use crate::kernels::{self, dot};
use crate::linalg::cross_products;

/// The pieces are stored in single precision, so a smaller share of the residual means nothing.
const LEAST_SHARE: f64 = 1e-11;

/// The dearer piece of a pair lies within this multiple of `most`.
const REACH: usize = 8;

impl Dictionary {
    /// The pair that saves the most on `effective_rows`, of those whose places multiply to `most²` or less.
    pub fn best_pair(&self, test: &ScoreTest, most: usize, effective_rows: f64) -> Option<[&Piece; 2]> {
        let unit = |mut vector: Vec<f64>| {
            test.basis.remove_from(&mut vector);
            let length = dot(&vector, &vector).sqrt();
            kernels::scale(&mut vector, kernels::finite_or_zero(length.recip()));
            vector
        };
        let residual = unit(test.residual.to_vec());
        let (mut pieces, mut columns, mut alongs) = (Vec::new(), Vec::new(), Vec::new());
        for (piece, mut values) in self.columns().take(most * REACH) {
            kernels::multiply(&mut values, test.weight);
            let values = unit(values);
            pieces.push(piece);
            alongs.push(dot(&values, &residual));
            columns.extend(values);
        }
        let (count, rows) = (pieces.len(), residual.len());
        // Comparing shares times these factors is comparing description lengths, without a logarithm.
        let prices: Vec<f64> = pieces.iter().map(|piece| (2.0 * piece.cost / effective_rows).exp()).collect();
        let (mut best, mut overlaps, mut scores) = ((f64::INFINITY, None), Vec::new(), vec![0.0; count]);
        for start in (0..count).step_by(64) {
            let end = count.min(start + 64);
            let partners = end.min(most * most / (start + 1));
            overlaps.resize(partners * (end - start), 0.0);
            cross_products(
                &mut overlaps,
                &columns[..partners * rows],
                &columns[start * rows..end * rows],
                rows,
            );
            for (first, overlaps) in (start..end).zip(overlaps.chunks_exact(partners)) {
                let (along, scores) = (alongs[first], &mut scores[..first.min(partners)]);
                kernels::zip(scores, overlaps, &alongs, move |overlap, other| {
                    let gained = (other - overlap * along).powi(2) / (1.0 - overlap * overlap + 1e-12);
                    (1.0 - along * along - gained).abs() + LEAST_SHARE
                });
                for (second, score) in scores.iter().enumerate() {
                    if score * prices[first] * prices[second] < best.0 {
                        best =
                            (score * prices[first] * prices[second], Some([pieces[second], pieces[first]]));
                    }
                }
            }
        }
        best.1
    }
}
