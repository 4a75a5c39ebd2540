//! Columns of numbers, as the evaluator reads them.

use std::sync::{Arc, OnceLock};

use ndarray::ArrayView2;

use crate::kernels::elementary;

#[derive(Debug, Clone, Default)]
struct Column {
    values: Vec<f64>,
    log: OnceLock<Vec<f64>>,
}

/// Columns of equal length, which clones share. A column's logarithm is computed when it is first needed.
#[derive(Debug, Clone, Default)]
pub struct Table {
    rows: usize,
    columns: Vec<Arc<Column>>,
}

impl Table {
    pub fn new(rows: usize, columns: impl IntoIterator<Item = Vec<f64>>) -> Self {
        let columns = columns.into_iter().map(|values| Arc::new(Column { values, log: OnceLock::new() }));
        Self { rows, columns: columns.inspect(|column| assert_eq!(column.values.len(), rows)).collect() }
    }

    pub fn from_matrix(matrix: ArrayView2<f64>) -> Self {
        Self::new(matrix.nrows(), matrix.columns().into_iter().map(|column| column.to_vec()))
    }

    /// Replaces the contents by `columns` of `matrix`, reusing the memory.
    pub fn refill(&mut self, matrix: ArrayView2<f64>, columns: impl ExactSizeIterator<Item = usize>) {
        self.rows = matrix.nrows();
        self.columns.resize_with(columns.len(), Arc::default);
        for (column, source) in self.columns.iter_mut().zip(columns) {
            let (column, source) = (Arc::make_mut(column), matrix.column(source));
            column.values.clear();
            match source.as_slice() {
                Some(values) => column.values.extend_from_slice(values),
                None => column.values.extend((0..source.len()).map(|row| source[row])),
            }
            column.log.take();
        }
    }

    /// The table of the given rows.
    pub fn take(&self, rows: &[usize]) -> Self {
        Self::new(rows.len(), self.columns.iter().map(|column| take(&column.values, rows)))
    }

    /// The table with other `values` in one column. It shares the rest.
    pub fn with_column(&self, column: usize, values: Vec<f64>) -> Self {
        let mut table = self.clone();
        table.columns[column] = Arc::new(Column { values, log: OnceLock::new() });
        table
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn column(&self, column: usize) -> &[f64] {
        &self.columns[column].values
    }

    pub fn log(&self, column: usize) -> &[f64] {
        let Column { values, log } = &*self.columns[column];
        log.get_or_init(|| {
            let mut log = vec![0.0; values.len()];
            elementary::log(&mut log, values);
            log
        })
    }
}

/// The given rows of a column.
pub fn take(values: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| values[row]).collect()
}
