//! The operators that a user can name, and sets of them.

use crate::expression::Function;
use crate::{Error, Result};

/// An operator as `unary_ops`, `binary_ops` or `fitted_ops` names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Log,
    Sqrt,
    Reciprocal,
    Square,
    Abs,
    Cube,
    Exp,
    Sign,
    Sin,
    Cos,
    Tanh,
    Cosh,
    Sinh,
    Asin,
    Acos,
    Atan,
    Hinge,
    Step,
    Erf,
    Mul,
    Div,
    Add,
    Sub,
    ExpScaled,
    Pow,
    InvShift,
    LogShift,
    SignShift,
}

type Names = &'static [(&'static str, Operator)];

impl Operator {
    pub const UNARY: Names = &[
        ("log", Self::Log),
        ("sqrt", Self::Sqrt),
        ("reciprocal", Self::Reciprocal),
        ("square", Self::Square),
        ("abs", Self::Abs),
        ("cube", Self::Cube),
        ("exp", Self::Exp),
        ("sign", Self::Sign),
        ("sin", Self::Sin),
        ("cos", Self::Cos),
        ("tanh", Self::Tanh),
        ("cosh", Self::Cosh),
        ("sinh", Self::Sinh),
        ("asin", Self::Asin),
        ("acos", Self::Acos),
        ("atan", Self::Atan),
        ("hinge", Self::Hinge),
        ("step", Self::Step),
        ("erf", Self::Erf),
    ];
    pub const BINARY: Names =
        &[("mul", Self::Mul), ("div", Self::Div), ("add", Self::Add), ("sub", Self::Sub)];
    pub const FITTED: Names = &[
        ("exp_scaled", Self::ExpScaled),
        ("pow", Self::Pow),
        ("inv_shift", Self::InvShift),
        ("log_shift", Self::LogShift),
        ("sign_shift", Self::SignShift),
    ];

    /// The plain operator and the fitted one that write `function`. Brackets need neither.
    pub fn spelling(function: Function) -> (Option<Self>, Option<Self>) {
        match function {
            Function::Group => (None, None),
            Function::Exp => (Some(Self::Exp), Some(Self::ExpScaled)),
            Function::Log => (Some(Self::Log), Some(Self::LogShift)),
            Function::Sign => (Some(Self::Sign), Some(Self::SignShift)),
            Function::Abs => (Some(Self::Abs), None),
            Function::Sin => (Some(Self::Sin), None),
            Function::Cos => (Some(Self::Cos), None),
            Function::Tanh => (Some(Self::Tanh), None),
            Function::Cosh => (Some(Self::Cosh), None),
            Function::Sinh => (Some(Self::Sinh), None),
            Function::Asin => (Some(Self::Asin), None),
            Function::Acos => (Some(Self::Acos), None),
            Function::Atan => (Some(Self::Atan), None),
            Function::Hinge => (Some(Self::Hinge), None),
            Function::Step => (Some(Self::Step), None),
            Function::Erf => (Some(Self::Erf), None),
        }
    }

    /// The unary operators that a fitted one becomes at particular values of its constant.
    fn plain_forms(self) -> &'static [Self] {
        match self {
            Self::ExpScaled => &[Self::Exp],
            Self::Pow => &[Self::Sqrt, Self::Square, Self::Reciprocal],
            Self::InvShift => &[Self::Reciprocal],
            Self::LogShift => &[Self::Log],
            Self::SignShift => &[Self::Sign],
            _ => &[],
        }
    }

    pub fn is_fitted(self) -> bool {
        self.bit() >= Self::ExpScaled.bit()
    }

    const fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// The operators that a search may use. A list that the user left open is `None`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Operators {
    unary: Option<u32>,
    binary: Option<u32>,
    fitted: Option<u32>,
}

impl Operators {
    pub fn parse(
        unary: Option<&[String]>,
        binary: Option<&[String]>,
        fitted: Option<&[String]>,
    ) -> Result<Self> {
        Ok(Self {
            unary: unary.map(|names| set_of(names, Operator::UNARY, "unary_ops")).transpose()?,
            binary: binary.map(|names| set_of(names, Operator::BINARY, "binary_ops")).transpose()?,
            fitted: fitted.map(|names| set_of(names, Operator::FITTED, "fitted_ops")).transpose()?,
        })
    }

    pub fn is_unlimited(self) -> bool {
        self == Self::default()
    }

    /// Whether constants may stand anywhere inside a term, and not only where a listed operator has one.
    pub fn has_open_constants(self) -> bool {
        self.fitted.is_none()
    }

    /// Whether an equation may contain `operator`.
    ///
    /// An open `fitted_ops` brings back nothing that `unary_ops` leaves out.
    pub fn has(self, operator: Operator) -> bool {
        match self.list_of(operator) {
            Some(set) => set & operator.bit() != 0,
            None => operator.plain_forms().iter().all(|&plain| self.has(plain)),
        }
    }

    /// Whether the feature beam applies `operator`: it is listed, or its list is open and it is a usual one.
    pub fn proposes(self, operator: Operator) -> bool {
        let rare = Operator::Cube.bit() <= operator.bit() && operator.bit() < Operator::Mul.bit();
        self.has(operator) && !((rare || operator == Operator::SignShift) && self.list_of(operator).is_none())
    }

    fn list_of(self, operator: Operator) -> Option<u32> {
        match operator.bit() {
            bit if bit < Operator::Mul.bit() => self.unary,
            bit if bit < Operator::ExpScaled.bit() => self.binary,
            _ => self.fitted,
        }
    }
}

fn set_of(names: &[String], known: Names, parameter: &str) -> Result<u32> {
    names.iter().try_fold(0, |set, name| {
        let Some((_, operator)) = known.iter().find(|(spelling, _)| spelling == name) else {
            let choices = known.iter().map(|(spelling, _)| *spelling).collect::<Vec<_>>().join(", ");
            return Err(Error::Invalid(format!(
                "unknown operator {name:?} in {parameter}; choose from {choices}."
            )));
        };
        Ok(set | operator.bit())
    })
}
