//! The best of a stream of scored pairs, in memory that does not grow with the stream.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use super::recipe::Recipe;
use crate::limits::Operator;

/// A score and a pair in one integer. Larger is better, and no two are equal, so the best few are the
/// same whichever thread finds them first.
pub type Entry = u128;

pub fn entry(score: f32, recipe: Recipe) -> Entry {
    let operator = (recipe.operator as u32 - Operator::Mul as u32) << 30;
    u128::from(score.to_bits()) << 64
        | u128::from(!(operator | recipe.left)) << 32
        | u128::from(!recipe.right)
}

fn score_of(entry: Entry) -> f32 {
    f32::from_bits((entry >> 64) as u32)
}

#[derive(Debug)]
pub struct Shortlist {
    length: usize,
    entries: Mutex<Vec<Entry>>,
    floor: AtomicU32,
}

impl Shortlist {
    pub fn new(length: usize) -> Self {
        Self { length, entries: Mutex::default(), floor: AtomicU32::new(0) }
    }

    /// A score below this cannot make the list.
    pub fn floor(&self) -> f32 {
        f32::from_bits(self.floor.load(Ordering::Relaxed))
    }

    /// Moves `found` to the list.
    pub fn offer(&self, found: &mut Vec<Entry>) {
        let mut entries = self.entries.lock().expect("no thread panics while it holds the list");
        entries.append(found);
        if entries.len() >= 2 * self.length {
            let last = *entries.select_nth_unstable_by(self.length - 1, |a, b| b.cmp(a)).1;
            entries.truncate(self.length);
            self.floor.store(score_of(last).to_bits(), Ordering::Relaxed);
        }
    }

    /// The best pairs and their scores, in no particular order.
    pub fn finish(self) -> impl Iterator<Item = (Recipe, f32)> {
        let mut entries = self.entries.into_inner().expect("no thread panics while it holds the list");
        if entries.len() > self.length {
            entries.select_nth_unstable_by(self.length - 1, |a, b| b.cmp(a));
            entries.truncate(self.length);
        }
        entries.into_iter().map(|entry| {
            let (head, right) = (!(entry >> 32) as u32, !entry as u32);
            let operator = Operator::BINARY[head as usize >> 30].1;
            (Recipe::pair(operator, (head << 2 >> 2) as usize, right as usize), score_of(entry))
        })
    }
}
