//! The equations that growth builds: sums of products of simple shapes of the variables.
//!
//! They are a small family of [`Sum`](crate::expression::Sum)s. In this form every constant is in standard units
//! and has a prior, and every move is an edit of one list.

use super::variable::Variable;
use crate::expression::Function;
use crate::kernels::{self, elementary};

/// A function of `u`, which is an offset plus multiples of a few variables.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// `u`, of one variable, with nothing to fit.
    Plain,
    /// `u`, of one variable, with a fitted offset.
    Line,
    /// `|u|`, of one variable.
    Kink,
    /// `1 + tanh(u)`
    Step,
    /// `exp(-u²)`
    Bump,
    /// `exp(u)`, which is a power law where the variables are logarithms.
    Exp,
}

/// A bump is flat at this depth, which keeps its tail clear of slow denormal numbers.
const BUMP_FLOOR: f64 = 80.0;

impl Shape {
    pub fn has_offset(self) -> bool {
        !matches!(self, Self::Plain | Self::Exp)
    }

    /// Whether its slopes are fitted. The other shapes leave their scale to the term's coefficient.
    pub fn has_slopes(self) -> bool {
        matches!(self, Self::Step | Self::Bump | Self::Exp)
    }

    pub fn is_straight(self) -> bool {
        matches!(self, Self::Plain | Self::Line)
    }

    pub fn is_bounded(self) -> bool {
        matches!(self, Self::Step | Self::Bump)
    }

    /// The largest size that the shape takes for `u` between `low` and `high`.
    pub fn bound(self, low: f64, high: f64) -> f64 {
        match self {
            Self::Plain | Self::Line | Self::Kink => high.max(-low),
            Self::Step => 1.0 + high.tanh(),
            Self::Bump => (-(0.0_f64.min(high).max(low)).powi(2)).exp(),
            Self::Exp => high.exp(),
        }
    }

    fn apply(self, out: &mut [f64], argument: &[f64]) {
        match self {
            Self::Plain | Self::Line => out.copy_from_slice(argument),
            Self::Kink => Function::Abs.apply(out, argument),
            Self::Exp => Function::Exp.apply(out, argument),
            Self::Step => {
                Function::Tanh.apply(out, argument);
                kernels::update(out, argument, |tanh, _| 1.0 + tanh);
            }
            Self::Bump => {
                let mut depth = vec![0.0; out.len()];
                kernels::map(&mut depth, argument, |u| -(u * u).min(BUMP_FLOOR));
                elementary::exp(out, &depth);
            }
        }
    }

    /// Replaces each `argument` by the derivative there.
    fn differentiate(self, argument: &mut [f64], values: &[f64]) {
        match self {
            Self::Plain | Self::Line => argument.fill(1.0),
            Self::Kink => kernels::update(argument, values, |u, _| 1.0_f64.copysign(u)),
            Self::Exp => argument.copy_from_slice(values),
            Self::Step => kernels::map(argument, values, |step| step * (2.0 - step)),
            Self::Bump => kernels::update(argument, values, |u, bump| -2.0 * u * bump),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Piece {
    pub shape: Shape,
    pub offset: f64,
    /// Each variable with its slope.
    pub slopes: Vec<(usize, f64)>,
}

impl Piece {
    pub fn new(shape: Shape, offset: f64, variable: usize, slope: f64) -> Self {
        Self { shape, offset, slopes: vec![(variable, slope)] }
    }

    pub fn variable(&self) -> usize {
        self.slopes[0].0
    }

    pub fn fitted_slopes(&self) -> &[(usize, f64)] {
        if self.shape.has_slopes() { &self.slopes } else { &[] }
    }

    /// How many constants are fitted.
    pub fn size(&self) -> usize {
        usize::from(self.shape.has_offset()) + self.fitted_slopes().len()
    }

    /// The argument and the value on every row.
    pub fn evaluate(&self, variables: &[Variable]) -> (Vec<f64>, Vec<f64>) {
        let mut argument = vec![self.offset; variables[0].values.len()];
        for &(variable, slope) in &self.slopes {
            kernels::add_scaled(&mut argument, slope, &variables[variable].values);
        }
        let mut values = vec![0.0; argument.len()];
        self.shape.apply(&mut values, &argument);
        (argument, values)
    }
}

/// A coefficient times some pieces.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Product {
    pub coefficient: f64,
    pub pieces: Vec<Piece>,
}

/// A [`Product`] on every row.
#[derive(Debug, Clone)]
pub struct Evaluated {
    /// Without the coefficient.
    pub values: Vec<f64>,
    pieces: Vec<(Vec<f64>, Vec<f64>)>,
}

impl Product {
    pub fn size(&self) -> usize {
        1 + self.pieces.iter().map(Piece::size).sum::<usize>()
    }

    /// How many times it names a variable.
    pub fn mentions(&self) -> usize {
        self.pieces.iter().map(|piece| piece.slopes.len()).sum()
    }

    /// The variable, if the term is a mere multiple of one.
    pub fn linear_in(&self) -> Option<usize> {
        match &self.pieces[..] {
            [piece] if piece.shape == Shape::Plain => Some(piece.variable()),
            _ => None,
        }
    }

    pub fn evaluate(&self, variables: &[Variable], rows: usize) -> Evaluated {
        let pieces: Vec<_> = self.pieces.iter().map(|piece| piece.evaluate(variables)).collect();
        let mut values = vec![1.0; rows];
        for (_, piece) in &pieces {
            kernels::multiply(&mut values, piece);
        }
        Evaluated { values, pieces }
    }

    /// How `seed` times the term responds to the argument of one piece.
    pub fn sensitivity(&self, evaluated: &Evaluated, piece: usize, seed: &[f64]) -> Vec<f64> {
        let (argument, values) = &evaluated.pieces[piece];
        let mut sensitivity = argument.clone();
        self.pieces[piece].shape.differentiate(&mut sensitivity, values);
        let coefficient = self.coefficient;
        kernels::update(&mut sensitivity, seed, |slope, seed| coefficient * slope * seed);
        for (_, (_, other)) in evaluated.pieces.iter().enumerate().filter(|&(other, _)| other != piece) {
            kernels::multiply(&mut sensitivity, other);
        }
        sensitivity
    }
}

/// What a constant does, which decides its prior.
#[derive(Debug, Clone, Copy)]
pub enum Role {
    Intercept,
    Coefficient,
    Offset,
    Slope,
}

/// A sum of products, the first of which is the intercept.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub terms: Vec<Product>,
}

impl Model {
    pub fn size(&self) -> usize {
        self.terms.iter().map(Product::size).sum()
    }

    /// Visits the fitted constants in the order of the Jacobian's columns.
    pub fn each_constant(&mut self, mut visit: impl FnMut(&mut f64, Role)) {
        for term in &mut self.terms {
            let role = if term.pieces.is_empty() { Role::Intercept } else { Role::Coefficient };
            visit(&mut term.coefficient, role);
            for piece in &mut term.pieces {
                if piece.shape.has_offset() {
                    visit(&mut piece.offset, Role::Offset);
                }
                if piece.shape.has_slopes() {
                    piece.slopes.iter_mut().for_each(|(_, slope)| visit(slope, Role::Slope));
                }
            }
        }
    }

    pub fn moved(&self, steps: impl IntoIterator<Item = f64>) -> Self {
        let (mut model, mut steps) = (self.clone(), steps.into_iter());
        model.each_constant(|constant, _| *constant += steps.next().unwrap_or(0.0));
        model
    }

    /// The derivatives of `seed` times the model, one column for each constant.
    pub fn jacobian(&self, evaluated: &[Evaluated], variables: &[Variable], seed: &[f64]) -> Vec<f64> {
        let mut jacobian = Vec::with_capacity(self.size() * seed.len());
        let times = |jacobian: &mut Vec<f64>, left: &[f64], right: &[f64]| {
            jacobian.extend(left.iter().zip(right).map(|(left, right)| left * right));
        };
        for (term, evaluated) in self.terms.iter().zip(evaluated) {
            times(&mut jacobian, &evaluated.values, seed);
            for (index, piece) in term.pieces.iter().enumerate().filter(|(_, piece)| piece.size() > 0) {
                let sensitivity = term.sensitivity(evaluated, index, seed);
                if piece.shape.has_offset() {
                    jacobian.extend_from_slice(&sensitivity);
                }
                for &(variable, _) in piece.fitted_slopes() {
                    times(&mut jacobian, &sensitivity, &variables[variable].values);
                }
            }
        }
        jacobian
    }
}
