//! Spaces and data for the tests of this folder.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{Gram, Heredity, Space};

/// Main effects, all their products, and the squares of the first few.
pub fn second_order(factors: usize, squares: usize, heredity: Heredity) -> Space {
    let mut parents = vec![Vec::new(); factors];
    parents.extend((0..factors).flat_map(|a| (a + 1..factors).map(move |b| vec![a, b])));
    parents.extend((0..squares).map(|a| vec![a]));
    Space::new(parents, heredity).unwrap()
}

pub fn is_model(space: &Space, model: &[usize]) -> bool {
    let present = space.flags(model);
    let distinct = present.iter().filter(|&&flag| flag).count() == model.len();
    distinct && model.iter().all(|&effect| space.allows(effect, &present))
}

pub struct Data {
    cross: Vec<f64>,
    response: Vec<f64>,
    starts: Vec<usize>,
    runs: usize,
}

impl Data {
    /// Random columns, and a response made of the `active` ones with their slopes, and noise.
    pub fn random(runs: usize, effects: usize, active: &[(usize, f64)], seed: u64) -> Self {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let unit = |column: Vec<f64>| column.iter().map(|v| v / dot(&column, &column).sqrt()).collect();
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let mut draw = || -> Vec<f64> { unit((0..runs).map(|_| random.random_range(-1.0..1.0)).collect()) };
        let columns: Vec<_> = (0..effects).map(|_| draw()).collect();
        let signal = |run: usize| active.iter().map(|&(e, slope)| slope * columns[e][run]).sum::<f64>();
        let y: Vec<f64> = unit(draw().iter().enumerate().map(|(run, noise)| noise + signal(run)).collect());
        Self {
            cross: columns.iter().flat_map(|a| columns.iter().map(|b| dot(a, b))).collect(),
            response: columns.iter().map(|column| dot(column, &y)).collect(),
            starts: (0..=effects).collect(),
            runs,
        }
    }

    pub fn gram(&self) -> Gram<'_> {
        let Self { cross, response, starts, runs } = self;
        Gram { cross, response, starts, freedom: *runs, least_variance: 1e-12 }
    }
}
