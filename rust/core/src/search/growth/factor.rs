//! The factors that growth multiplies: transforms of a linear index of the standardised variables.
//!
//! An index is a [`Sum`] of an offset and then one term for each variable. An equation has its intercept
//! first. Neither is tidied, so a constant keeps its position while the search runs.

use crate::expression::{Base, Constant, Factor, Function, Sum, Term};

/// A function of an index `u`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transform {
    /// `u`, of one variable, with nothing to fit.
    Plain,
    /// `u`, of one variable, with a fitted offset.
    Shifted,
    /// `|u|`, of one variable.
    Kink,
    /// `1 + tanh(u)`
    Sigmoid,
    /// `exp(-u²)`
    Gaussian,
    /// `exp(u)`, which is a power law where the variables are logarithms.
    Exp,
}

impl Transform {
    /// Whether its slopes are fitted. The others leave their scale to the term's coefficient.
    pub fn has_slopes(self) -> bool {
        self.is_bounded() || self == Self::Exp
    }

    pub fn is_straight(self) -> bool {
        matches!(self, Self::Plain | Self::Shifted)
    }

    pub fn is_bounded(self) -> bool {
        matches!(self, Self::Sigmoid | Self::Gaussian)
    }

    /// The factor of an index with this offset, and these variables with their slopes.
    pub fn of(self, offset: f64, slopes: &[(usize, f64)]) -> Factor {
        let offset = Term::constant(Constant::new(offset, !matches!(self, Self::Plain | Self::Exp)));
        let slope =
            |&(j, slope)| Term::new(Constant::new(slope, self.has_slopes()), [Factor::column(j, 1.0)]);
        self.of_index(Sum { terms: std::iter::once(offset).chain(slopes.iter().map(slope)).collect() }, 1.0)
    }

    /// The factor of `sign * index`, where only a bounded transform takes a sign of -1.
    pub fn of_index(self, index: Sum, sign: f64) -> Factor {
        let inner =
            |by, function, index, power| Term::call(function, index, power).scaled(Constant::fixed(by));
        let (function, argument) = match self {
            Self::Plain | Self::Shifted => (Function::Group, index),
            Self::Kink => (Function::Abs, index),
            Self::Exp => (Function::Exp, index),
            Self::Sigmoid => (Function::Group, Sum::one_plus(inner(sign, Function::Tanh, index, 1.0))),
            Self::Gaussian => (Function::Exp, inner(-1.0, Function::Group, index, 2.0).into()),
        };
        Factor::call(function, argument, 1.0)
    }
}

/// Reads back a factor that [`Transform::of`] made.
pub trait Indexed {
    fn parts(&self) -> (Transform, &Sum);

    fn transform(&self) -> Transform {
        self.parts().0
    }

    fn offset(&self) -> f64 {
        self.parts().1.terms[0].coefficient.value
    }

    /// Each variable with its slope.
    fn slopes(&self) -> impl ExactSizeIterator<Item = (usize, f64)> {
        self.parts().1.terms[1..].iter().map(|term| match term.factors[0].base {
            Base::Column(variable) => (variable, term.coefficient.value),
            Base::Call(..) => unreachable!("an index is linear"),
        })
    }

    fn variable(&self) -> usize {
        self.slopes().next().expect("an index has a variable").0
    }

    /// The same transform and offset, with other slopes.
    fn with_slopes(&self, slopes: impl Iterator<Item = (usize, f64)>) -> Factor {
        self.transform().of(self.offset(), &slopes.collect::<Vec<_>>())
    }
}

impl Indexed for Factor {
    fn parts(&self) -> (Transform, &Sum) {
        let Base::Call(function, outer) = &self.base else { unreachable!("a factor has an index") };
        match (function, outer.terms[outer.terms.len() - 1].factors[0].argument()) {
            (Function::Group, Some(index)) => (Transform::Sigmoid, index),
            (_, Some(index)) => (Transform::Gaussian, index),
            (Function::Exp, _) => (Transform::Exp, outer),
            (Function::Abs, _) => (Transform::Kink, outer),
            _ if outer.terms[0].coefficient.free => (Transform::Shifted, outer),
            _ => (Transform::Plain, outer),
        }
    }
}

/// How many constants of a term are fitted.
pub fn size(term: &Term) -> usize {
    1 + term.factors.iter().map(|factor| factor.parts().1.free_count()).sum::<usize>()
}

/// How many times a term names a variable.
pub fn mentions(term: &Term) -> usize {
    term.factors.iter().map(|factor| factor.slopes().len()).sum()
}

/// The variable, if the term is linear in one.
pub fn linear_in(term: &Term) -> Option<usize> {
    term.factors
        .first()
        .filter(|only| term.factors.len() == 1 && only.transform().is_straight())
        .map(Factor::variable)
}
