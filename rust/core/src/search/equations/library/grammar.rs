//! Every small formula without constants. With only a few columns there is room to list them all.

use rustc_hash::FxHashSet;

use super::pieces::call;
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::search::equations::problem::Problem;

pub const NAME: &str = "all small formulas";
/// As many as there are other large pieces of each kind.
const FORMULAS: usize = 4500;

/// Formulas by their size: the count of their columns, ones, functions and powers.
struct Levels<'a> {
    problem: &'a Problem,
    by_size: Vec<Vec<Term>>,
    seen: FxHashSet<u64>,
    room: usize,
}

/// Whether the term has no function but brackets. Only such terms go inside a function.
fn is_algebraic(term: &Term) -> bool {
    let mut algebraic = true;
    term.each_factor(&mut |factor| algebraic &= factor.function().is_none_or(|f| f == Function::Group));
    algebraic
}

/// Whether the term is one call without a power, and so tells a product something that its parts do not.
pub fn is_one_call(term: &Term) -> bool {
    matches!(&term.factors[..], [only] if only.argument().is_some() && only.exponent.is(1.0))
}

pub fn is_bracket(term: &Term) -> bool {
    matches!(&term.factors[..], [only] if only.function() == Some(Function::Group) && only.exponent.is(1.0))
}

/// The smallest formulas in `columns`, if those are few and of order one.
pub fn formulas(problem: &Problem, columns: &[usize]) -> Vec<Term> {
    let are_natural = columns.iter().all(|&column| (0.05..20.0).contains(&problem.summaries[column].typical));
    if !(columns.len() <= super::FEW_COLUMNS && are_natural && problem.exact_scales && problem.uses(NAME)) {
        return vec![];
    }
    let singles = columns.iter().map(|&column| Factor::column(column, 1.0).into()).collect();
    let mut levels =
        Levels { problem, by_size: vec![vec![], singles], seen: FxHashSet::default(), room: FORMULAS };
    while levels.room > 0 && levels.by_size.len() < 8 {
        levels.grow();
    }
    levels.by_size.into_iter().flatten().collect()
}

impl Levels<'_> {
    fn add(&mut self, terms: impl IntoIterator<Item = Term>) {
        for term in terms {
            if self.room == 0 {
                return;
            }
            let term = Term::product(self.problem.tidy(term.into()).into_term().factors);
            if !term.is_constant() && self.seen.insert(Sum::from(term.clone()).form()) {
                self.by_size.last_mut().expect("a level is open").push(term);
                self.room -= 1;
            }
        }
    }

    /// Adds the next size, the likelier kinds first, since the last size is cut short.
    fn grow(&mut self) {
        let smaller = self.by_size.clone();
        let size = smaller.len();
        self.by_size.push(Vec::new());
        let pairs = |total: usize| {
            let smaller = &smaller;
            (1..total).flat_map(move |left| {
                smaller[left]
                    .iter()
                    .flat_map(move |a| smaller[total - left].iter().map(move |b| (left, a, b)))
            })
        };
        let unordered = || pairs(size).filter(|(left, ..)| 2 * left >= size).map(|(_, a, b)| (a, b));
        let minus = |term: &Term| term.clone().scaled(Constant::fixed(-1.0));
        let last = &smaller[size - 1];

        let algebraic = || last.iter().filter(|term| is_algebraic(term));
        for function in [Function::Log, Function::Exp, Function::Sin, Function::Cos] {
            self.add(algebraic().map(|term| call(function, term.clone())));
        }
        self.add(algebraic().map(|term| call(Function::Exp, minus(term))));
        let bases = pairs(size - 1).filter(|(_, a, b)| {
            is_algebraic(b) && (is_bracket(a) || a.factors.len() == 1) && is_algebraic(a)
        });
        let bases = bases.filter(|(_, base, _)| base.factors[0].exponent.is(1.0));
        for (_, base, exponent) in bases {
            let power = exponent.times(&call(Function::Log, base.clone()));
            self.add([call(Function::Exp, minus(&power)), call(Function::Exp, power)]);
        }
        self.add(unordered().map(|(a, b)| a.times(b)));
        for exponent in [-1.0, 2.0, 0.5] {
            self.add(last.iter().map(|term| Factor::call(Function::Group, term.clone(), exponent).into()));
        }
        let one = Term::constant(Constant::ONE);
        let summands = last.iter().map(|term| (&one, term)).chain(unordered());
        for (a, b) in summands.filter(|(a, b)| !is_bracket(a) && !is_bracket(b) && a != b) {
            self.add([b.clone(), minus(b)].map(|b| call(Function::Group, Sum::new([a.clone(), b]))));
        }
    }
}
