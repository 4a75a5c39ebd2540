//! Every equation scored so far, and the choice of which to expand.

use rustc_hash::FxHashMap;

use super::scored::Scored;
use crate::expression::Sum;

/// Nats charged to an equation for each earlier expansion of one with the same skeleton.
const REPETITION: f64 = 4.0;
/// A form is expanded again if its constants have since moved to a fit this much better, in nats a row.
const NEW_BASIN: f64 = 0.1;

/// No known law costs this many nats, and growing such an equation takes the time of many short ones.
const LONGEST_PARENT: f64 = 130.0;

struct Slot {
    entry: Scored,
    skeleton: u64,
    expanded: bool,
}

pub struct Archive {
    rows: f64,
    slots: Vec<Slot>,
    by_form: FxHashMap<u64, usize>,
    expansions: FxHashMap<u64, f64>,
    best: usize,
}

impl Archive {
    pub fn new(rows: usize, first: Scored) -> Self {
        let (by_form, expansions) = Default::default();
        let mut archive = Self { rows: rows as f64, slots: Vec::new(), by_form, expansions, best: 0 };
        archive.add(first);
        archive
    }

    pub fn add(&mut self, entry: Scored) {
        let index = *self.by_form.entry(entry.expression.form()).or_insert(self.slots.len());
        match self.slots.get_mut(index) {
            None => self.slots.push(Slot { skeleton: skeleton(&entry.expression), entry, expanded: false }),
            Some(slot) if entry.length() < slot.entry.length() => {
                slot.expanded &= slot.entry.score.misfit - entry.score.misfit < NEW_BASIN * self.rows;
                slot.entry = entry;
            }
            Some(_) => {}
        }
        if self.slots[index].entry.length() < self.best().length() {
            self.best = index;
        }
    }

    pub fn best(&self) -> &Scored {
        &self.slots[self.best].entry
    }

    pub fn entries(&self) -> impl Iterator<Item = &Scored> {
        self.slots.iter().map(|slot| &slot.entry)
    }

    pub fn same_form(&self, expression: &Sum) -> Option<&Scored> {
        self.by_form.get(&expression.form()).map(|&index| &self.slots[index].entry)
    }

    /// Takes the unexpanded equation that would be best if there were only `effective_rows`.
    ///
    /// A wrong equation's residuals are not noise, so with all rows counted every patch looks worth its cost.
    pub fn take_next(&mut self, effective_rows: f64) -> Option<Scored> {
        let share = (effective_rows / self.rows).min(1.0);
        let score = |slot: &Slot| {
            let repeats = self.expansions.get(&slot.skeleton).copied().unwrap_or(0.0);
            slot.entry.cost + share * slot.entry.score.misfit + REPETITION * repeats
        };
        let open =
            self.slots.iter().zip(0..).filter(|(slot, _)| !slot.expanded && slot.entry.cost < LONGEST_PARENT);
        let (_, index): (_, usize) =
            open.map(|(slot, index)| (score(slot), index)).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let slot = &mut self.slots[index];
        slot.expanded = true;
        *self.expansions.entry(slot.skeleton).or_default() += 1.0;
        Some(slot.entry.clone())
    }
}

/// A hash of the functions and columns alone, without any constant.
pub fn skeleton(expression: &Sum) -> u64 {
    let mut bare = expression.clone();
    bare.each_constant_mut(&mut |constant| constant.free = true);
    bare.form()
}
