//! Matrix products and positive definite systems. Matrices are slices, stored column after column.

use faer::linalg::matmul::matmul;
use faer::traits::ComplexField;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};

use crate::kernels::{dot, finite_or_zero};

/// `out = leftᵀ * right`, where both have `rows` rows: `out[j * left_columns + i] = left_i . right_j`.
pub fn cross_products<T: ComplexField + From<f32>>(out: &mut [T], left: &[T], right: &[T], rows: usize) {
    let left = MatRef::from_column_major_slice(left, rows, left.len() / rows);
    let right = MatRef::from_column_major_slice(right, rows, right.len() / rows);
    let out = MatMut::from_column_major_slice_mut(out, left.ncols(), right.ncols());
    matmul(out, Accum::Replace, left.transpose(), right, T::from(1.0), Par::Seq);
}

/// `out = left * right`, where they share the dimension `inner`. This layout is the fastest for a tall `left`.
pub fn product<T: ComplexField + From<f32>>(out: &mut [T], left: &[T], right: &[T], inner: usize) {
    let left = MatRef::from_column_major_slice(left, left.len() / inner, inner);
    let right = MatRef::from_column_major_slice(right, inner, right.len() / inner);
    let out = MatMut::from_column_major_slice_mut(out, left.nrows(), right.ncols());
    matmul(out, Accum::Replace, left, right, T::from(1.0), Par::Seq);
}

/// The symmetric matrix of the products of a few `columns` with one another.
pub fn gram(columns: &[&[f64]]) -> Vec<f64> {
    let size = columns.len();
    let mut gram = vec![0.0; size * size];
    for i in 0..size {
        for j in 0..=i {
            gram[i * size + j] = dot(columns[i], columns[j]);
            gram[j * size + i] = gram[i * size + j];
        }
    }
    gram
}

/// The Cholesky factor of a small Gram matrix, which leaves out each column that earlier ones explain.
///
/// Searches meet dependent columns all the time, and a library factorisation would refuse them.
#[derive(Debug, Clone)]
pub struct Cholesky {
    size: usize,
    /// Rows of the lower triangle, with the reciprocal on the diagonal: zero for a column left out.
    lower: Vec<f64>,
}

impl Cholesky {
    /// A column with a smaller share of its square unexplained is lost in rounding.
    const DEPENDENT: f64 = 1e-14;

    pub fn new(mut gram: Vec<f64>) -> Self {
        let size = gram.len().isqrt();
        for i in 0..size {
            let (above, row) = gram.split_at_mut(i * size);
            for j in 0..i {
                let other = &above[j * size..=j * size + j];
                row[j] = (row[j] - short_dot(&row[..j], other)) * other[j];
            }
            let pivot = row[i] - short_dot(&row[..i], row);
            row[i] = if pivot > Self::DEPENDENT * row[i] { pivot.sqrt().recip() } else { 0.0 };
        }
        Self { size, lower: gram }
    }

    /// Replaces `vector` by the solution of `gram * x = vector`, which is zero for the columns left out.
    pub fn solve(&self, vector: &mut [f64]) {
        for i in 0..self.size {
            vector[i] = (vector[i] - short_dot(&vector[..i], self.row(i))) * self.row(i)[i];
        }
        self.back_substitute(vector);
    }

    /// The part of each column's square that the earlier columns leave unexplained.
    pub fn pivots(&self) -> impl Iterator<Item = f64> {
        self.lower.iter().step_by(self.size + 1).map(|root| finite_or_zero(root.powi(-2)))
    }

    fn row(&self, i: usize) -> &[f64] {
        &self.lower[i * self.size..=i * self.size + i]
    }

    fn back_substitute(&self, vector: &mut [f64]) {
        for i in (0..vector.len()).rev() {
            vector[i] *= self.row(i)[i];
            let (above, solved) = vector.split_at_mut(i);
            above.iter_mut().zip(self.row(i)).for_each(|(entry, lower)| *entry -= lower * solved[0]);
        }
    }

    /// The upper triangular matrix whose product with its transpose is [`Self::inverse`].
    pub fn inverse_root(&self) -> Vec<f64> {
        let mut root = vec![0.0; self.size * self.size];
        for (i, column) in root.chunks_exact_mut(self.size.max(1)).enumerate() {
            column[i] = 1.0;
            self.back_substitute(&mut column[..=i]);
        }
        root
    }

    pub fn inverse(&self) -> Vec<f64> {
        let mut inverse = vec![0.0; self.size * self.size];
        for (i, column) in inverse.chunks_exact_mut(self.size.max(1)).enumerate() {
            column[i] = 1.0;
            self.solve(column);
        }
        inverse
    }
}

fn short_dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// A matrix `L`, by rows, with `L Lᵀ` the inverse of `information`. A direction that it leaves open gets a vast
/// variance, and what is not finite in it counts as zero.
pub fn inverse_root(information: &[f64]) -> Vec<f64> {
    let size = information.len().isqrt();
    let shrink =
        |i: usize| Some(information[i * size + i].sqrt().recip()).filter(|s| s.is_finite()).unwrap_or(1.0);
    let scaled =
        Mat::from_fn(size, size, |i, j| finite_or_zero(information[i * size + j] * shrink(i) * shrink(j)));
    let Ok(eigen) = scaled.self_adjoint_eigen(Side::Lower) else { return vec![f64::NAN; information.len()] };
    let entry = |i: usize, j: usize| eigen.U()[(i, j)] / eigen.S()[j].max(1e-15).sqrt() * shrink(i);
    (0..information.len()).map(|index| entry(index / size, index % size)).collect()
}

/// The coefficients of the least-squares fit of `target` on `columns`.
pub fn least_squares(columns: &[&[f64]], target: &[f64]) -> Vec<f64> {
    let mut solution: Vec<f64> = columns.iter().map(|column| dot(column, target)).collect();
    Cholesky::new(gram(columns)).solve(&mut solution);
    solution
}

/// The transpose of a matrix of `rows` rows.
pub fn transposed(matrix: &[f32], rows: usize) -> Vec<f32> {
    let columns = matrix.len() / rows;
    let mut out = vec![0.0; matrix.len()];
    for (row, line) in out.chunks_exact_mut(columns.max(1)).enumerate() {
        line.iter_mut().zip(matrix.chunks_exact(rows)).for_each(|(out, column)| *out = column[row]);
    }
    out
}
