//! Least squares on subsets of the effects, from their cross products alone.

use std::ops::Range;

/// A unit column with less than this squared length outside the model is aliased with it.
const ALIASED: f64 = 1e-8;

/// Cross products after the forced effects are projected out.
///
/// Each effect's columns are orthonormal, and the response has unit length.
#[derive(Debug, Clone, Copy)]
pub struct Gram<'a> {
    /// The columns with each other: a square matrix.
    pub cross: &'a [f64],
    /// The columns with the response.
    pub response: &'a [f64],
    /// Effect `e` owns the columns `starts[e]..starts[e + 1]`.
    pub starts: &'a [usize],
    /// The runs, less the rank of the forced effects.
    pub freedom: usize,
    /// The least error variance that the digits of the response can show.
    pub least_variance: f64,
}

impl Gram<'_> {
    #[inline]
    pub(super) fn columns(&self, effect: usize) -> Range<usize> {
        self.starts[effect]..self.starts[effect + 1]
    }
}

/// How well a model fits.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fit {
    pub rank: usize,
    pub residual: f64,
    pub determinant: f64,
    /// Whether some column was left out because the others span it.
    pub aliased: bool,
}

impl Fit {
    /// The estimate of the error variance, if any freedom is left for one.
    #[inline]
    pub fn variance(&self, gram: &Gram) -> Option<f64> {
        (self.rank < gram.freedom)
            .then(|| (self.residual / (gram.freedom - self.rank) as f64).max(gram.least_variance))
    }
}

/// A model as a stack of effects, with the inverse of its Cholesky factor kept up to date.
pub(super) struct Subset<'a> {
    gram: &'a Gram<'a>,
    effects: Vec<usize>,
    /// The fit of every prefix of `effects`, from the empty one on.
    fits: Vec<Fit>,
    columns: Vec<usize>,
    /// The rows of the lower triangle, end to end.
    inverse: Vec<f64>,
    /// The response in the orthonormal basis of the model.
    response: Vec<f64>,
    /// The column last projected, in that basis.
    projection: Vec<f64>,
    gathered: Vec<f64>,
}

impl<'a> Subset<'a> {
    pub fn new(gram: &'a Gram<'a>) -> Self {
        Self {
            gram,
            effects: Vec::new(),
            fits: vec![Fit { rank: 0, residual: 1.0, determinant: 1.0, aliased: false }],
            columns: Vec::new(),
            inverse: Vec::new(),
            response: Vec::new(),
            projection: vec![0.0; gram.response.len()],
            gathered: vec![0.0; gram.response.len()],
        }
    }

    #[inline]
    pub fn fit(&self) -> Fit {
        self.fits[self.effects.len()]
    }

    /// The squared length of `column` outside the model, and its product with the residual.
    #[inline]
    fn project(&mut self, column: usize) -> (f64, f64) {
        let width = self.gram.response.len();
        let cross = &self.gram.cross[column * width..][..width];
        let (mut length, mut product) = (1.0, self.gram.response[column]);
        let rank = self.columns.len();
        let (gathered, projection) = (&mut self.gathered[..rank], &mut self.projection[..rank]);
        for i in 0..rank {
            gathered[i] = cross[self.columns[i]];
            let row = &self.inverse[i * (i + 1) / 2..][..=i];
            let mut along = 0.0;
            for j in 0..row.len() {
                along += row[j] * gathered[j];
            }
            projection[i] = along;
            length -= along * along;
            product -= along * self.response[i];
        }
        (length, product)
    }

    #[inline]
    fn extended(fit: Fit, length: f64, product: f64) -> Fit {
        if length < ALIASED {
            return Fit { aliased: true, ..fit };
        }
        let residual = fit.residual - product * product / length;
        Fit { rank: fit.rank + 1, residual, determinant: fit.determinant * length, aliased: fit.aliased }
    }

    pub fn push(&mut self, effect: usize) {
        let mut fit = self.fit();
        fit.aliased |= self.gram.columns(effect).is_empty();
        for column in self.gram.columns(effect) {
            let (length, product) = self.project(column);
            fit = Self::extended(fit, length, product);
            if length < ALIASED {
                continue;
            }
            let (rank, filled, scale) = (self.columns.len(), self.inverse.len(), length.sqrt().recip());
            self.inverse.resize(filled + rank + 1, 0.0);
            let (rows, new) = self.inverse.split_at_mut(filled);
            combine_rows(rows, &self.projection[..rank], -scale, new);
            new[rank] = scale;
            self.columns.push(column);
            self.response.push(product * scale);
        }
        self.effects.push(effect);
        self.fits.push(fit);
    }

    pub fn truncate(&mut self, size: usize) {
        let rank = self.fits[size].rank;
        self.effects.truncate(size);
        self.fits.truncate(size + 1);
        self.columns.truncate(rank);
        self.response.truncate(rank);
        self.inverse.truncate(rank * (rank + 1) / 2);
    }

    /// Becomes `model`, keeping the work done for the prefix that the two share.
    pub fn set(&mut self, model: &[usize]) {
        let shared = self.effects.iter().zip(model).take_while(|(a, b)| a == b).count();
        self.truncate(shared);
        for &effect in &model[shared..] {
            self.push(effect);
        }
    }

    /// The fit that adding `effect` would give.
    #[inline]
    pub fn peek(&mut self, effect: usize) -> Fit {
        let columns = self.gram.columns(effect);
        if columns.len() == 1 {
            let (length, product) = self.project(columns.start);
            return Self::extended(self.fit(), length, product);
        }
        self.push(effect);
        let fit = self.fit();
        self.truncate(self.effects.len() - 1);
        fit
    }

    /// The positions of each effect's columns among the coefficients.
    fn spans(&self) -> impl Iterator<Item = Range<usize>> + use<'_> {
        self.fits.windows(2).map(|pair| pair[0].rank..pair[1].rank)
    }

    /// Each effect's coefficient, or the length of its coefficients if it has several columns.
    pub fn sizes(&mut self) -> impl Iterator<Item = f64> {
        let coefficients = &mut self.gathered[..self.columns.len()];
        coefficients.fill(0.0);
        combine_rows(&self.inverse, &self.response, 1.0, coefficients);
        self.spans().map(|span| match &self.gathered[span] {
            [one] => *one,
            several => several.iter().map(|value| value * value).sum::<f64>().sqrt(),
        })
    }

    /// Each effect's variance inflation factor, averaged over its columns.
    pub fn inflations(&self) -> impl Iterator<Item = f64> {
        let of_column = |column: usize| -> f64 {
            (column..self.columns.len()).map(|row| self.inverse[row * (row + 1) / 2 + column].powi(2)).sum()
        };
        self.spans().map(move |span| span.clone().map(of_column).sum::<f64>() / span.len() as f64)
    }
}

/// Adds to `out` the rows of a packed lower triangle, each times its weight and `scale`.
#[inline]
fn combine_rows(mut rows: &[f64], weights: &[f64], scale: f64, out: &mut [f64]) {
    for (i, weight) in weights.iter().enumerate() {
        let row;
        (row, rows) = rows.split_at(i + 1);
        for (sum, value) in out.iter_mut().zip(row) {
            *sum += scale * weight * value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::Data;
    use super::*;

    #[test]
    fn coefficients_solve_the_normal_equations_after_any_history() {
        let data = Data::random(20, 8, &[(1, 2.0), (4, -1.0)], 1);
        let gram = data.gram();
        let mut subset = Subset::new(&gram);
        for model in [&[0, 1, 2, 3][..], &[0, 1, 7], &[6, 4, 1, 0, 2], &[6]] {
            subset.set(&model[..model.len() - 1]);
            let peeked = subset.peek(model[model.len() - 1]);
            subset.set(model);
            let coefficients: Vec<f64> = subset.sizes().collect();
            let times = |row: &[f64]| model.iter().zip(&coefficients).map(|(&e, c)| row[e] * c).sum::<f64>();
            for &effect in model {
                assert!((times(&gram.cross[effect * 8..]) - gram.response[effect]).abs() < 1e-12);
            }
            assert!((1.0 - times(gram.response) - subset.fit().residual).abs() < 1e-12);
            assert_eq!(peeked.residual, subset.fit().residual);
        }
    }

    #[test]
    fn columns_beyond_the_runs_are_aliased() {
        let data = Data::random(4, 6, &[], 2);
        let gram = data.gram();
        let mut subset = Subset::new(&gram);
        subset.set(&[0, 1, 2, 3, 4]);
        assert!(subset.fit().aliased);
        assert_eq!((subset.fit().rank, subset.fit().variance(&gram)), (4, None));
    }
}
