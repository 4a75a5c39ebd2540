//! The canonical order of parts, and a hash of an expression's form.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::{Base, Constant, Factor, Sum, Term};

fn by_items<T>(left: &[T], right: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Ordering {
    let first_difference = left.iter().zip(right).map(|(a, b)| compare(a, b)).find(|order| order.is_ne());
    first_difference.unwrap_or_else(|| left.len().cmp(&right.len()))
}

impl Base {
    /// Columns first, then functions.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Column(a), Self::Column(b)) => a.cmp(b),
            (Self::Column(_), Self::Call(..)) => Ordering::Less,
            (Self::Call(..), Self::Column(_)) => Ordering::Greater,
            (Self::Call(f, a), Self::Call(g, b)) => f.cmp(g).then_with(|| {
                by_items(&a.terms, &b.terms, |s, t| {
                    s.order(t).then(s.coefficient.value.total_cmp(&t.coefficient.value))
                })
            }),
        }
    }
}

impl Term {
    /// See [`Sum::fingerprint`].
    pub fn fingerprint(&self, blur: &impl Fn(f64) -> u64) -> u64 {
        let constant = |c: Constant| {
            let kind = u32::from(c.free) + c.parameter.map_or(0, |index| 2 + 2 * u32::from(index));
            (kind, if c.free { blur(c.value) } else { c.value.to_bits() })
        };
        let factor = |factor: &Factor| match &factor.base {
            Base::Column(column) => mix((column, constant(factor.exponent))),
            Base::Call(function, sum) => mix((sum.fingerprint(blur), function, constant(factor.exponent))),
        };
        mix((self.factors.iter().map(factor).fold(1, u64::wrapping_add), constant(self.coefficient)))
    }

    /// By factors alone: higher powers first, and the constant last.
    pub(super) fn order(&self, other: &Self) -> Ordering {
        let by_factor = |a: &Factor, b: &Factor| {
            a.base.order(&b.base).then(b.exponent.value.total_cmp(&a.exponent.value))
        };
        let constant_last = self.is_constant().cmp(&other.is_constant());
        constant_last.then_with(|| by_items(&self.factors, &other.factors, by_factor))
    }
}

impl Sum {
    /// A hash that ignores the order of parts and the values of free constants.
    pub fn form(&self) -> u64 {
        self.fingerprint(&|_| 0)
    }

    /// A hash that ignores the order of parts, and sees a free constant only through `blur`.
    pub fn fingerprint(&self, blur: &impl Fn(f64) -> u64) -> u64 {
        self.terms.iter().map(|term| term.fingerprint(blur)).fold(0, u64::wrapping_add)
    }
}

/// The fast hash is nearly linear, and these hashes are added up, so its result is stirred once more.
fn mix(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    let hash = hasher.finish();
    (hash ^ (hash >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(31) ^ hash
}
