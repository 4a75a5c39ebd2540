//! The table of functions: name, value, derivative, symmetry and cost.

use std::f64::consts::FRAC_2_SQRT_PI;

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
    /// `max(u, 0)`, from which the smaller and the larger of two are made.
    Hinge,
    /// One where `u > 0`, and zero elsewhere.
    Step,
    Erf,
}

impl Function {
    pub const ALL: [Self; 16] = {
        use Function::{
            Abs, Acos, Asin, Atan, Cos, Cosh, Erf, Exp, Group, Hinge, Log, Sign, Sin, Sinh, Step, Tanh,
        };
        [Group, Exp, Log, Sin, Cos, Tanh, Cosh, Sinh, Asin, Acos, Atan, Abs, Sign, Hinge, Step, Erf]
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
            Self::Hinge => "hinge",
            Self::Step => "step",
            Self::Erf => "erf",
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
            Self::Hinge | Self::Step => 4.0,
            Self::Tanh | Self::Abs => 4.5,
            Self::Cosh | Self::Sinh | Self::Asin | Self::Acos | Self::Atan | Self::Sign | Self::Erf => 5.5,
        }
    }

    /// The `s` for which `f(-u) = s * f(u)`, if there is one.
    pub fn parity(self) -> Option<f64> {
        match self {
            Self::Group
            | Self::Sin
            | Self::Tanh
            | Self::Sinh
            | Self::Asin
            | Self::Atan
            | Self::Sign
            | Self::Erf => Some(-1.0),
            Self::Cos | Self::Cosh | Self::Abs => Some(1.0),
            Self::Exp | Self::Log | Self::Acos | Self::Hinge | Self::Step => None,
        }
    }

    /// The `d` for which `f(c*u) = c^d * f(u)` when `c` is positive. Only such a function takes any unit.
    pub fn degree(self) -> Option<f64> {
        match self {
            Self::Group | Self::Abs | Self::Hinge => Some(1.0),
            Self::Sign | Self::Step => Some(0.0),
            _ => None,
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
            Self::Hinge => kernels::map(out, argument, |u| if u < 0.0 { 0.0 } else { u }),
            Self::Step => kernels::map(out, argument, step),
            Self::Erf => kernels::map(out, argument, libm::erf),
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
            Self::Sign | Self::Step => out.fill(0.0),
            Self::Hinge => kernels::map(out, argument, step),
            Self::Erf => kernels::map(out, argument, |u| FRAC_2_SQRT_PI * elementary::exp_of(-u * u)),
        }
    }
}

#[inline(always)]
fn sign(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x.signum() }
}

/// A gap stays a gap.
#[inline(always)]
fn step(x: f64) -> f64 {
    if x <= 0.0 { 0.0 } else { x.signum() }
}
