//! The stages of the feature beam on one thread, and its pair scan beside a plain matrix product.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use lawsmith_core::limits::Limits;
use lawsmith_core::linalg::cross_products;
use lawsmith_core::search::features::constants::fit_operators;
use lawsmith_core::search::features::generator::{Generator, Partners, Tally};
use lawsmith_core::search::features::pool::Pool;
use lawsmith_core::search::features::scan::scan;
use lawsmith_core::search::features::scorers::{Boosting, Statistic};
use lawsmith_core::search::features::{inputs, shuffled};
use lawsmith_core::work::Stop;
use ndarray::{Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

const ROWS: usize = 600;

/// Columns from `low` to 5, all paired, and the target `x0*x1`.
fn problem(columns: usize, low: f64) -> (Pool, Partners, Vec<Vec<f64>>) {
    let mut rng = Pcg64Mcg::seed_from_u64(0);
    let table = Array2::from_shape_simple_fn((ROWS, columns), || rng.random_range(low..5.0));
    let target = (&table.column(0) * &table.column(1)).insert_axis(Axis(1));
    let (row_places, targets) = shuffled(&target.view(), 0);
    let (pool, places) = inputs(&table.view(), &row_places, &Limits::default());
    (pool, Partners { places, first_new: 0 }, targets)
}

fn stages(criterion: &mut Criterion) {
    let ((pool, partners, targets), limits) = (problem(50, 1.0), Limits::default());
    let (generator, stop) = (Generator { pool: &pool, limits: &limits }, Stop::default());
    let mut recipes = generator.pairs(&partners, &mut Tally::default());
    let mut group = criterion.benchmark_group("features");
    group.throughput(Throughput::Elements(recipes.len() as u64));
    group.bench_function("generator", |bench| {
        bench.iter(|| generator.pairs(&partners, &mut Tally::default()));
    });

    recipes.extend(generator.unary(&partners.places, &mut Tally::default()));
    let mut values = vec![0.0; ROWS];
    group.throughput(Throughput::Elements(recipes.len() as u64));
    group.bench_function("evaluation", |bench| {
        bench.iter(|| recipes.iter().for_each(|&recipe| pool.fill(black_box(&mut values), recipe)));
    });

    group.throughput(Throughput::Elements(1));
    for (name, statistic) in [
        ("correlation", Statistic::Correlation),
        ("spearman", Statistic::Spearman),
        ("mutual information", Statistic::MutualInformation { neighbours: 3 }),
        ("boosting", Statistic::Boosting(Boosting { folds: 3, trees: 40, depth: 3, rows: ROWS })),
    ] {
        let prepared = statistic.prepare(&targets);
        group.bench_function(format!("scoring/{name}"), |bench| {
            bench.iter(|| prepared.score(black_box(&values)));
        });
    }

    group.throughput(Throughput::Elements(partners.places.len() as u64));
    for (name, contexts) in [("alone", &[][..]), ("in context", &partners.places)] {
        group.bench_function(format!("constants/{name}"), |bench| {
            bench.iter(|| fit_operators(generator, (&partners.places, contexts), &targets, 25, &stop));
        });
    }
}

fn fastest(mut job: impl FnMut()) -> f64 {
    let time = |_| {
        let started = Instant::now();
        job();
        started.elapsed().as_secs_f64()
    };
    (0..20).map(time).fold(f64::INFINITY, f64::min)
}

fn pair_scan(criterion: &mut Criterion) {
    const COLUMNS: usize = 1000;
    let ((pool, partners, targets), limits) = (problem(COLUMNS, -5.0), Limits::default());
    let run = || {
        drop(black_box(scan(
            Generator { pool: &pool, limits: &limits },
            &partners,
            &targets,
            2000,
            &Stop::default(),
        )));
    };
    let pairs = COLUMNS * (COLUMNS - 1) / 2;
    criterion
        .benchmark_group("features")
        .throughput(Throughput::Elements(3 * pairs as u64))
        .bench_function("pair scan", |bench| bench.iter(run));

    let (panel, mut out) = (vec![1.0_f32; ROWS * COLUMNS], vec![0.0; COLUMNS * COLUMNS]);
    let plain = fastest(|| cross_products(black_box(&mut out), &panel, &panel, ROWS)) / out.len() as f64;
    // A pair needs three inner products, and everything else that the scan does counts against it.
    let share = plain * (3 * pairs) as f64 / fastest(run);
    println!("the pair scan runs at {:.0}% of the speed of a plain f32 matrix product", 100.0 * share);
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1)).sample_size(10);
    targets = stages, pair_scan
}
criterion_main!(benches);
