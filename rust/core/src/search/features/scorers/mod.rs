//! The ways to score a column of values.

mod boosting;
mod information;
mod ranks;

pub use boosting::Boosting;

use super::pool::{Pool, Size};
use super::targets::{Targets, best_correlation, gain, price};
use crate::Result;
use crate::work::{self, Stop};

use super::column::{Moments, direction};

/// Scores that differ by less than this share for each node are tied, and the simpler expression wins.
const TIE: f64 = 1e-6;
/// Columns that one task scores with a built-in statistic.
const GROUP: usize = 32;

/// A measure of how well one column predicts a target: never negative, and higher is better.
#[derive(Debug, Clone, Copy)]
pub enum Statistic {
    Correlation,
    Spearman,
    MutualInformation { neighbours: usize },
    Boosting(Boosting),
}

/// A statistic, with what it needs of its targets.
#[derive(Debug)]
pub struct Prepared {
    statistic: Statistic,
    targets: Vec<Vec<f64>>,
}

impl Statistic {
    /// `targets` are centred and of length one, and their rows are in random order.
    pub fn prepare(self, targets: &[Vec<f64>]) -> Prepared {
        let prepare = |target: &Vec<f64>| match self {
            Self::Correlation | Self::Boosting(_) => Some(target.clone()),
            Self::Spearman => direction(&ranks::average(target)),
            Self::MutualInformation { .. } => Some(information::target_ranks(target)),
        };
        Prepared { statistic: self, targets: targets.iter().filter_map(prepare).collect() }
    }
}

impl Prepared {
    /// The best score against any target; `None` for a column that is constant or not finite.
    pub fn score(&self, values: &[f64]) -> Option<f64> {
        let targets = &self.targets;
        match self.statistic {
            Statistic::Correlation => best_correlation(values, targets),
            _ if Moments::of(values).is_none() => None,
            Statistic::Spearman => best_correlation(&ranks::average(values), targets),
            Statistic::MutualInformation { neighbours } => {
                Some(information::best(values, targets, neighbours))
            }
            Statistic::Boosting(boosting) => Some(boosting.best(values, targets)),
        }
    }
}

/// A scorer that lives outside the core. It is given columns one after another, in the table's row order.
pub trait Custom: Sync {
    /// Announces a round, with the features that are already in use.
    fn begin(&self, incumbent: Vec<f64>) -> Result<()>;
    fn score(&self, columns: Vec<f64>) -> Result<Vec<f64>>;
}

#[derive(Clone, Copy)]
pub enum Scorer<'a> {
    Statistic(Statistic),
    /// With the most columns that it takes at once.
    Custom(&'a dyn Custom, usize),
}

impl Scorer<'_> {
    pub fn is_correlation(self) -> bool {
        matches!(self, Self::Statistic(Statistic::Correlation))
    }

    /// What candidates are ranked by: the score, with an allowance for simplicity.
    pub fn merit(self, score: f64, size: Size, rows: usize) -> f64 {
        if self.is_correlation() {
            gain(score, rows) - price(size)
        } else {
            (score + f64::MIN_POSITIVE) * (1.0 - TIE * f64::from(size.nodes + size.constants))
        }
    }
}

/// A scorer that is ready for one round.
pub enum Judge<'a> {
    Statistic(Prepared),
    /// With the place of each of the table's rows in the pool.
    Custom {
        custom: &'a dyn Custom,
        batch: usize,
        places: &'a [usize],
    },
}

impl<'a> Judge<'a> {
    pub fn new(scorer: Scorer<'a>, pool: &Pool, targets: &Targets, places: &'a [usize]) -> Result<Self> {
        Ok(match scorer {
            Scorer::Statistic(statistic) => Self::Statistic(statistic.prepare(&targets.all)),
            Scorer::Custom(custom, batch) => {
                let column = |&feature: &usize| places.iter().map(move |&place| pool[feature].values[place]);
                custom.begin(targets.incumbent.iter().flat_map(column).collect())?;
                Self::Custom { custom, batch, places }
            }
        })
    }

    /// The usable `items` with their scores. `fill` writes an item's values on all `rows`.
    pub fn score<T: Copy + Send + Sync>(
        &self,
        items: &[T],
        rows: usize,
        fill: impl Fn(&mut [f64], T) + Sync,
        stop: &Stop,
    ) -> Result<Vec<(T, f64)>> {
        let batch = if let Self::Custom { batch, .. } = self { *batch } else { GROUP };
        let scored = work::map(items.chunks(batch), |items| {
            let (mut values, mut columns, mut scored) = (vec![0.0; rows], Vec::new(), Vec::new());
            for &item in items {
                stop.check()?;
                fill(&mut values, item);
                match self {
                    Self::Statistic(prepared) => {
                        scored.extend(prepared.score(&values).map(|score| (item, score)));
                    }
                    Self::Custom { places, .. } if Moments::of(&values).is_some() => {
                        columns.extend(places.iter().map(|&place| values[place]));
                        scored.push((item, 0.0));
                    }
                    Self::Custom { .. } => {}
                }
            }
            if let (Self::Custom { custom, .. }, false) = (self, scored.is_empty()) {
                let given = custom.score(columns).inspect_err(|_| stop.raise())?;
                scored.iter_mut().zip(given).for_each(|(entry, score)| entry.1 = score);
            }
            Ok(scored)
        });
        Ok(scored.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}
