//! Every equation judged so far, and the choice of which to expand.

use rustc_hash::FxHashMap;

use super::judge::Entry;
use crate::expression::Sum;

/// Nats charged to an equation for each earlier expansion of one with the same outline.
const REPETITION: f64 = 4.0;
/// A form is expanded again if its constants have since moved to a fit this much better, in nats a row.
const NEW_BASIN: f64 = 0.1;

/// No known law costs this many nats, and growing such an equation takes the time of many short ones.
const LONGEST_PARENT: f64 = 130.0;

struct Slot {
    entry: Entry,
    outline: u64,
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
    pub fn new(rows: usize, first: Entry) -> Self {
        let (by_form, expansions) = Default::default();
        let mut archive = Self { rows: rows as f64, slots: Vec::new(), by_form, expansions, best: 0 };
        archive.add(first);
        archive
    }

    pub fn add(&mut self, entry: Entry) {
        let index = *self.by_form.entry(entry.expression.form()).or_insert(self.slots.len());
        match self.slots.get_mut(index) {
            None => self.slots.push(Slot { outline: outline(&entry.expression), entry, expanded: false }),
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

    pub fn best(&self) -> &Entry {
        &self.slots[self.best].entry
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.slots.iter().map(|slot| &slot.entry)
    }

    pub fn same_form(&self, expression: &Sum) -> Option<&Entry> {
        self.by_form.get(&expression.form()).map(|&index| &self.slots[index].entry)
    }

    /// Takes the unexpanded equation that would be best if there were only `trusted` rows.
    ///
    /// A wrong equation's residuals are not noise, so with all rows trusted every patch looks worth its cost.
    pub fn take_next(&mut self, trusted: f64) -> Option<Entry> {
        let share = (trusted / self.rows).min(1.0);
        let score = |slot: &Slot| {
            let repeats = self.expansions.get(&slot.outline).copied().unwrap_or(0.0);
            slot.entry.cost + share * slot.entry.score.misfit + REPETITION * repeats
        };
        let open = self
            .slots
            .iter()
            .enumerate()
            .filter(|(_, slot)| !slot.expanded && slot.entry.cost < LONGEST_PARENT);
        let (index, _) = open.map(|(index, slot)| (index, score(slot))).min_by(|a, b| a.1.total_cmp(&b.1))?;
        let slot = &mut self.slots[index];
        slot.expanded = true;
        *self.expansions.entry(slot.outline).or_default() += 1.0;
        Some(slot.entry.clone())
    }
}

/// A hash of the functions and columns alone, without any constant.
pub fn outline(expression: &Sum) -> u64 {
    let mut bare = expression.clone();
    bare.each_constant_mut(&mut |constant| constant.free = true);
    bare.form()
}
