//! Proposing candidates, and refusing those that can be ruled out before any arithmetic.

use std::ops::AddAssign;

use super::pool::Pool;
use super::recipe::Recipe;
use crate::limits::{Limits, Operator};

/// How many candidates were proposed, and why some went no further.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tally {
    pub proposed: usize,
    pub units: usize,
    pub constraints: usize,
    pub numeric: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.proposed += other.proposed;
        self.units += other.units;
        self.constraints += other.constraints;
        self.numeric += other.numeric;
    }
}

/// The features that a round pairs up: each one from `first_new` on with every other.
#[derive(Debug, Clone)]
pub struct Partners {
    pub places: Vec<usize>,
    pub first_new: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Generator<'a> {
    pub pool: &'a Pool,
    pub limits: &'a Limits,
}

impl Generator<'_> {
    pub fn operators(self, list: &[(&str, Operator)]) -> Vec<Operator> {
        list.iter().map(|&(_, operator)| operator).filter(|&op| self.limits.operators.proposes(op)).collect()
    }

    /// Whether some pair can be refused for its units or its number of inputs.
    pub fn restricts_pairs(self) -> bool {
        self.limits.has_units() || self.limits.max_inputs.is_some()
    }

    /// Whether `recipe` is worth evaluating. A refusal is counted in `tally`.
    pub fn admits(self, recipe: Recipe, tally: &mut Tally) -> bool {
        let (x, y) = self.pool.operands(recipe);
        let reason = match recipe.operator {
            Operator::Div | Operator::Reciprocal if !y.divides => &mut tally.numeric,
            _ if self.limits.max_inputs.is_some_and(|limit| x.inputs_with(y) > limit) => {
                &mut tally.constraints
            }
            Operator::Mul | Operator::Div => return true,
            Operator::Add | Operator::Sub if x.dimension.agrees_with(y.dimension) => return true,
            Operator::Add | Operator::Sub => &mut tally.units,
            _ if recipe.dimension(x.dimension, y.dimension).is_none() => &mut tally.units,
            Operator::Log if x.low <= 0.0 => &mut tally.numeric,
            Operator::Sqrt if x.low < 0.0 => &mut tally.numeric,
            _ => return true,
        };
        *reason += 1;
        false
    }

    fn sift(self, recipes: impl Iterator<Item = Recipe>, tally: &mut Tally) -> Vec<Recipe> {
        let admitted = recipes.filter(|&recipe| {
            tally.proposed += 1;
            self.admits(recipe, tally)
        });
        admitted.collect()
    }

    /// Each unary operator on each of `operands`, except `abs` where it changes nothing but the sign.
    pub fn unary(self, operands: &[usize], tally: &mut Tally) -> Vec<Recipe> {
        let operators = &self.operators(Operator::UNARY);
        let recipes = operands.iter().flat_map(|&place| {
            let crosses_zero = self.pool[place].low < 0.0 && self.pool[place].high > 0.0;
            let useful = operators.iter().filter(move |&&operator| operator != Operator::Abs || crosses_zero);
            useful.map(move |&operator| Recipe::unary(operator, place))
        });
        self.sift(recipes, tally)
    }

    /// Each binary operator on each pair of `partners`; division both ways round.
    pub fn pairs(self, partners: &Partners, tally: &mut Tally) -> Vec<Recipe> {
        let (operators, places) = (&self.operators(Operator::BINARY), &partners.places);
        let pairs =
            (partners.first_new..places.len()).flat_map(|i| (0..i).map(move |j| (places[i], places[j])));
        let recipes = pairs.flat_map(|(x, y)| {
            let inverse = operators.contains(&Operator::Div).then(|| Recipe::pair(Operator::Div, y, x));
            operators.iter().map(move |&operator| Recipe::pair(operator, x, y)).chain(inverse)
        });
        self.sift(recipes, tally)
    }

    /// As many of the `new` and the `old` features, each best first, as make at most `ceiling` candidates.
    pub fn partners(self, new: &[usize], old: &[usize], ceiling: usize) -> Partners {
        let operators = self.operators(Operator::BINARY);
        let pairs = ceiling / (operators.len() + usize::from(operators.contains(&Operator::Div))).max(1);
        let count = |new: usize, old: usize| new * new.saturating_sub(1) / 2 + new * old;
        let (mut new_count, mut old_count) = (0, 0);
        loop {
            let before = (new_count, old_count);
            new_count += usize::from(new_count < new.len() && count(new_count + 1, old_count) <= pairs);
            old_count += usize::from(old_count < old.len() && count(new_count, old_count + 1) <= pairs);
            if before == (new_count, old_count) {
                return Partners {
                    places: [&old[..old_count], &new[..new_count]].concat(),
                    first_new: old_count,
                };
            }
        }
    }
}
