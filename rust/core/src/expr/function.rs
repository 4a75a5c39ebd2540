//! The table of functions: name, value, derivative, symmetry and cost.

use crate::kernels::{self, elementary};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Function {
    /// Plain brackets.
    Group,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
    Cosh,
    Sinh,
    Asin,
    Acos,
    Atan,
    Abs,
    Sign,
}

impl Function {
    pub const ALL: [Self; 13] = {
        use Function::{Abs, Acos, Asin, Atan, Cos, Cosh, Exp, Group, Log, Sign, Sin, Sinh, Tanh};
        [Group, Exp, Log, Sin, Cos, Tanh, Cosh, Sinh, Asin, Acos, Atan, Abs, Sign]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Group => "group",
            Self::Exp => "exp",
            Self::Log => "log",
            Self::Sin => "sin",
            Self::Cos => "cos",
            Self::Tanh => "tanh",
            Self::Cosh => "cosh",
            Self::Sinh => "sinh",
            Self::Asin => "asin",
            Self::Acos => "acos",
            Self::Atan => "atan",
            Self::Abs => "abs",
            Self::Sign => "sign",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|function| function.name() == name)
    }

    /// Nats that it takes to name the function: the rarer in known laws, the more.
    pub fn cost(self) -> f64 {
        match self {
            Self::Group => 1.0,
            Self::Exp => 2.0,
            Self::Log | Self::Sin | Self::Cos => 3.0,
            Self::Tanh | Self::Abs => 4.5,
            Self::Cosh | Self::Sinh | Self::Asin | Self::Acos | Self::Atan | Self::Sign => 5.5,
        }
    }

    /// The `s` for which `f(-u) = s * f(u)`, if there is one.
    pub fn parity(self) -> Option<f64> {
        match self {
            Self::Group | Self::Sin | Self::Tanh | Self::Sinh | Self::Asin | Self::Atan | Self::Sign => {
                Some(-1.0)
            }
            Self::Cos | Self::Cosh | Self::Abs => Some(1.0),
            Self::Exp | Self::Log | Self::Acos => None,
        }
    }

    /// Writes the function of each `argument` to `out`: NaN outside its domain.
    pub fn apply(self, out: &mut [f64], argument: &[f64]) {
        match self {
            Self::Group => out.copy_from_slice(argument),
            Self::Exp => elementary::exp(out, argument),
            Self::Log => elementary::log(out, argument),
            Self::Sin => elementary::sin(out, argument),
            Self::Cos => elementary::cos(out, argument),
            Self::Tanh => elementary::tanh(out, argument),
            Self::Cosh => elementary::cosh(out, argument),
            Self::Sinh => elementary::sinh(out, argument),
            Self::Asin => kernels::map(out, argument, f64::asin),
            Self::Acos => kernels::map(out, argument, f64::acos),
            Self::Atan => kernels::map(out, argument, f64::atan),
            Self::Abs => kernels::map(out, argument, f64::abs),
            Self::Sign => kernels::map(out, argument, sign),
        }
    }

    pub fn at(self, argument: f64) -> f64 {
        let mut out = [0.0];
        self.apply(&mut out, &[argument]);
        out[0]
    }

    /// Writes the derivative at each `argument` to `out`, given the function's `value` there.
    pub fn slope(self, out: &mut [f64], argument: &[f64], value: &[f64]) {
        match self {
            Self::Group => out.fill(1.0),
            Self::Exp => out.copy_from_slice(value),
            Self::Log => kernels::map(out, argument, f64::recip),
            Self::Sin => elementary::cos(out, argument),
            Self::Cos => {
                elementary::sin(out, argument);
                kernels::scale(out, -1.0);
            }
            Self::Tanh => kernels::map(out, value, |v| 1.0 - v * v),
            Self::Cosh => elementary::sinh(out, argument),
            Self::Sinh => elementary::cosh(out, argument),
            Self::Asin => kernels::map(out, argument, |u| 1.0 / (1.0 - u * u).sqrt()),
            Self::Acos => kernels::map(out, argument, |u| -1.0 / (1.0 - u * u).sqrt()),
            Self::Atan => kernels::map(out, argument, |u| 1.0 / (1.0 + u * u)),
            Self::Abs => kernels::map(out, argument, sign),
            Self::Sign => out.fill(0.0),
        }
    }
}

#[inline(always)]
fn sign(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x.signum() }
}
