//! The normal form, in which equal expressions have one spelling.

use super::{Base, Constant, Factor, Function, Sum, Term};

/// A larger constant stays inside `exp`: it marks a distant origin, such as a year, and no reader wants 1e-70.
const LARGEST_EXP_SHIFT: f64 = 60.0;

/// Says which columns are never negative, so that `sqrt(a*b)` may become `sqrt(a)*sqrt(b)`.
type Positive<'a> = &'a dyn Fn(usize) -> bool;

impl Sum {
    /// The normal form. It has the same value wherever the expression is defined.
    pub fn tidy(self) -> Self {
        self.tidy_given(&|_| false)
    }

    /// The normal form, on rows where the `positive` columns are not negative.
    ///
    /// An expression with named parameters stays as it was written, since folding would lose them.
    pub fn tidy_given(self, positive: Positive) -> Self {
        if self.has_names() { self } else { self.normal_form(positive) }
    }

    fn normal_form(self, positive: Positive) -> Self {
        let mut terms = Vec::with_capacity(self.terms.len());
        for term in self.terms {
            let mut term = tidy_term(term, positive);
            if is_mere_bracket(&term) {
                let inner = term.factors[0].argument_mut().map(std::mem::take).unwrap_or_default();
                terms.extend(inner.scaled(term.coefficient).terms);
            } else {
                terms.push(term);
            }
        }
        terms.sort_by(Term::order);
        terms.dedup_by(|next, kept| {
            let alike = next.order(kept).is_eq();
            if alike {
                kept.coefficient = kept.coefficient.plus(next.coefficient);
            }
            alike
        });
        terms.retain(|term| term.coefficient.value != 0.0);
        Self { terms }
    }
}

/// Whether the term is `c*(a + b)`, and opening the brackets would fit no more constants than before.
fn is_mere_bracket(term: &Term) -> bool {
    let [Factor { base: Base::Call(Function::Group, inner), exponent }] = &term.factors[..] else {
        return false;
    };
    let tied = inner.terms.iter().filter(|term| !term.coefficient.free).count();
    exponent.is(1.0) && (!term.coefficient.free || tied <= 1)
}

fn tidy_term(term: Term, positive: Positive) -> Term {
    let mut product = Term::new(term.coefficient, Vec::with_capacity(term.factors.len()));
    let mut exponential = Sum::default();
    for mut factor in term.factors {
        if let Some(argument) = factor.argument_mut() {
            *argument = std::mem::take(argument).normal_form(positive);
        }
        absorb(&mut product, &mut exponential, factor, positive);
    }
    if !exponential.terms.is_empty() {
        absorb_exponential(&mut product, exponential.normal_form(positive), positive);
    }
    product.factors.sort_by(|a, b| a.base.order(&b.base));
    product.factors.dedup_by(|next, kept| {
        let alike = next.base.order(&kept.base).is_eq();
        if alike {
            kept.exponent = kept.exponent.plus(next.exponent);
        }
        alike
    });
    product.factors.retain(|factor| factor.exponent.value != 0.0);
    product
}

/// Multiplies `product` by a factor whose argument is tidy. The arguments of `exp` gather in `exponential`.
fn absorb(product: &mut Term, exponential: &mut Sum, factor: Factor, positive: Positive) {
    let Factor { base, exponent } = factor;
    match base {
        Base::Call(function, argument) if argument.terms.iter().all(Term::is_constant) => {
            let inner = argument.terms.first().map_or(Constant::fixed(0.0), |term| term.coefficient);
            let value = Constant::new(function.at(inner.value), inner.free);
            product.coefficient = product.coefficient.times(value.power(exponent));
        }
        Base::Call(Function::Exp, argument) => exponential.terms.extend(argument.scaled(exponent).terms),
        Base::Call(Function::Group, argument) if splits_under(&argument, exponent, positive) => {
            let inner = argument.into_term();
            product.coefficient = product.coefficient.times(inner.coefficient.power(exponent));
            for mut factor in inner.factors {
                factor.exponent = factor.exponent.times(exponent);
                absorb(product, exponential, factor, positive);
            }
        }
        Base::Call(Function::Abs, argument) if exponent.is_integer() && exponent.value % 2.0 == 0.0 => {
            absorb(product, exponential, Factor::call(Function::Group, argument, exponent.value), positive);
        }
        base => product.factors.push(Factor { base, exponent }),
    }
}

/// Multiplies `product` by `exp(argument)`, less its constant and its multiples of logarithms.
fn absorb_exponential(product: &mut Term, argument: Sum, positive: Positive) {
    let mut rest = Sum::default();
    for mut term in argument.terms {
        match &mut term.factors[..] {
            [] if term.coefficient.value.abs() < LARGEST_EXP_SHIFT => {
                let value = Constant::new(term.coefficient.value.exp(), term.coefficient.free);
                product.coefficient = product.coefficient.times(value);
            }
            [Factor { base: Base::Call(Function::Log, inner), exponent }] if exponent.is(1.0) => {
                let base = Base::Call(Function::Group, std::mem::take(inner));
                absorb(product, &mut rest, Factor { base, exponent: term.coefficient }, positive);
            }
            _ => rest.terms.push(term),
        }
    }
    if !rest.terms.is_empty() {
        product.factors.push(Factor::call(Function::Exp, rest, 1.0));
    }
}

/// Whether `sum` is one product, whose power is the product of its factors' powers.
fn splits_under(sum: &Sum, exponent: Constant, positive: Positive) -> bool {
    let [term] = &sum.terms[..] else { return false };
    let may_be_negative = |factor: &&Factor| {
        let base_is_positive = match &factor.base {
            Base::Column(column) => positive(*column),
            Base::Call(function, _) => matches!(function, Function::Exp | Function::Cosh | Function::Abs),
        };
        !base_is_positive && factor.exponent.value.fract() == 0.0
    };
    let mut signed = term.factors.iter().filter(may_be_negative);
    // One odd power may stay: where the root is defined, its base is not negative.
    let signs_agree = match (signed.next(), signed.next()) {
        (None, _) => true,
        (Some(only), None) => only.exponent.value % 2.0 != 0.0,
        _ => false,
    };
    exponent.is_integer() || (term.coefficient.value > 0.0 && signs_agree)
}
