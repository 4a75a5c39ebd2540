//! An orthonormal basis of what an equation can already explain.

use crate::kernels::{self, dot};

/// A column with a smaller share of its square outside the basis adds only rounding to it.
const DEPENDENT: f64 = 1e-18;

#[derive(Debug, Clone, Default)]
pub struct Basis {
    pub columns: Vec<Vec<f64>>,
}

impl Basis {
    pub fn of<'a>(columns: impl IntoIterator<Item = &'a [f64]>) -> Self {
        let mut basis = Self::default();
        for column in columns {
            basis.push(column.to_vec());
        }
        basis
    }

    /// Adds the part of `column` that is new, and says whether there was one.
    pub fn push(&mut self, mut column: Vec<f64>) -> bool {
        let whole = dot(&column, &column);
        self.remove_from(&mut column);
        let mut rest = dot(&column, &column);
        if rest < 1e-6 * whole {
            self.remove_from(&mut column);
            rest = dot(&column, &column);
        }
        let is_new = rest > DEPENDENT * whole;
        if is_new {
            kernels::scale(&mut column, rest.sqrt().recip());
            self.columns.push(column);
        }
        is_new
    }

    /// Takes out of `vector` what the basis explains.
    pub fn remove_from(&self, vector: &mut [f64]) {
        for column in &self.columns {
            kernels::add_scaled(vector, -dot(column, vector), column);
        }
    }
}
