//! Reading a term in normal form as a tree of the operators that a user can name.

use super::{Operator, Operators};
use crate::expression::{Base, Constant, Factor, Function, Sum, Term};

/// The depth of the shallowest tree of `operators` that builds the factors of `term`, if there is one.
pub fn depth(term: &Term, operators: Operators) -> Option<usize> {
    let (mut above, mut below, mut leaves) = (0, 0, 0);
    for factor in &term.factors {
        let (depth, divides) = factor_depth(factor, operators)?;
        *(if divides { &mut below } else { &mut above }) += 1;
        leaves += leaves_at(depth);
    }
    let has = |operator| operators.has(operator);
    if above == 0 && below > 0 {
        // With nothing to divide, one factor has to be inverted by an operator of its own.
        if !has(Operator::Reciprocal) && !has(Operator::Pow) {
            return None;
        }
        let absorbed = has(Operator::Pow) && term.factors.iter().any(|factor| factor.exponent.value != -1.0);
        leaves += u64::from(!absorbed);
        (above, below) = (1, below - 1);
    }
    let inverts = has(Operator::Reciprocal) || has(Operator::Pow);
    let multiplies = above <= 1 || has(Operator::Mul) || (has(Operator::Div) && inverts);
    let divides = below == 0 || has(Operator::Div) || (has(Operator::Mul) && inverts);
    (multiplies && divides).then(|| depth_of(leaves))
}

/// A subtree of this depth takes as much room in a balanced tree as this many columns.
fn leaves_at(depth: usize) -> u64 {
    1 << depth.min(40)
}

fn depth_of(leaves: u64) -> usize {
    leaves.next_power_of_two().ilog2() as usize
}

/// The depth of a factor, and whether it still has to go below the line.
fn factor_depth(factor: &Factor, operators: Operators) -> Option<(usize, bool)> {
    let power = power_depth(factor.exponent, operators)?;
    let divides = factor.exponent.value < 0.0;
    let Base::Call(function, sum) = &factor.base else {
        return Some((power, divides));
    };
    let inner = sum_depth(sum, operators)?;
    let shifted = sum.terms.iter().any(Term::is_constant);
    let scaled = sum.terms.iter().filter(|term| !is_invisible(term.coefficient)).count();
    let (plain, fitted) = Operator::spelling(*function);
    let fitted = if *function == Function::Group && divides { Some(Operator::InvShift) } else { fitted };
    let open = operators.has_open_constants();
    let by_fitted = fitted.is_some_and(|operator| operators.has(operator))
        && (if *function == Function::Exp { open || !shifted } else { shifted })
        && (open || scaled <= 1);
    if by_fitted {
        return Some((inner + 1 + power, divides && *function != Function::Group));
    }
    let by_plain =
        plain.is_none_or(|operator| operators.has(operator)) && (open || (!shifted && scaled == 0));
    by_plain.then(|| (inner + usize::from(shifted) + usize::from(plain.is_some()) + power, divides))
}

/// A coefficient of exactly 1 or -1 is written as a sign, and is no constant to the reader.
pub fn is_invisible(coefficient: Constant) -> bool {
    !coefficient.free && coefficient.value.abs() == 1.0
}

/// The depth of the terms of `sum` that read columns, once added up.
fn sum_depth(sum: &Sum, operators: Operators) -> Option<usize> {
    let (mut positive, mut negative, mut leaves) = (0, 0, 0);
    for term in sum.terms.iter().filter(|term| !term.is_constant()) {
        *(if term.coefficient.value < 0.0 { &mut negative } else { &mut positive }) += 1;
        leaves += leaves_at(depth(term, operators)?);
    }
    let rarer = usize::min(positive, negative);
    let adds = (rarer == 0 && positive + negative > 1) || rarer > 1;
    let allowed = (!adds || operators.has(Operator::Add)) && (rarer == 0 || operators.has(Operator::Sub));
    allowed.then(|| depth_of(leaves))
}

/// The depth that raising to the size of `exponent` adds.
fn power_depth(exponent: Constant, operators: Operators) -> Option<usize> {
    let has = |operator| operators.has(operator);
    let size = exponent.value.abs();
    if is_invisible(exponent) {
        return Some(0);
    }
    if has(Operator::Pow) {
        return Some(1);
    }
    if exponent.free {
        return None;
    }
    // A fixed exponent is a whole power of repeated square roots, of which a reader can follow three.
    let roots = (0..=3).find(|&roots| (size * f64::from(1 << roots)).fract() == 0.0)?;
    let whole = (size * f64::from(1 << roots)) as u64;
    let raised = match whole {
        0 | 1 => 0,
        3 if has(Operator::Cube) => 1,
        _ if has(Operator::Mul) || (has(Operator::Square) && whole.is_power_of_two()) => {
            depth_of(whole.min(leaves_at(40)))
        }
        _ => return None,
    };
    let depth = if roots > 0 && raised > 0 {
        roots.max(raised.saturating_sub(roots + 1)) + 1
    } else {
        roots + raised
    };
    (roots == 0 || has(Operator::Sqrt)).then_some(depth)
}
