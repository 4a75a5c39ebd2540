//! The features that have been built, from which the next candidates are made.

use std::ops::Index;

use super::column::{Moments, pole_margin, range};
use super::recipe::Recipe;
use crate::expression::Sum;
use crate::limits::{Dimension, Operator};

#[derive(Debug, Clone, Copy)]
pub enum Origin {
    Input(usize),
    Built(Recipe),
}

/// How much it takes to write a feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub constants: u32,
    pub nodes: u32,
}

/// An expression with its values on the search rows.
#[derive(Debug, Clone)]
pub struct Feature {
    pub origin: Origin,
    pub values: Vec<f64>,
    /// The values centred and of length one, for comparing features with each other.
    pub standard: Vec<f32>,
    pub moments: Moments,
    pub low: f64,
    pub high: f64,
    /// Positive on new rows too, if the positive columns stay positive.
    pub always_positive: bool,
    /// Whether zero lies safely outside its values, so that it may be a denominator.
    pub divides: bool,
    pub size: Size,
    pub depth: usize,
    pub inputs: Vec<u32>,
    pub dimension: Dimension,
}

impl Feature {
    /// `None` for a constant column.
    pub fn input(column: usize, values: Vec<f64>, dimension: Dimension) -> Option<Self> {
        let mut feature = Self::measure(Origin::Input(column), values, true)?;
        (feature.inputs, feature.dimension) = (vec![column as u32], dimension);
        Some(feature)
    }

    fn measure(origin: Origin, values: Vec<f64>, keeps_sign: bool) -> Option<Self> {
        let moments = Moments::of(&values)?;
        let mut standard = vec![0.0; values.len()];
        moments.standardise(&mut standard, &values);
        let (low, high) = range(&values);
        let always_positive = keeps_sign && low > 0.0;
        let clears = |gap: f64, side| gap > 0.0 && gap > pole_margin(&values, side, high - low);
        let divides = always_positive || clears(low, 1.0) || clears(-high, -1.0);
        Some(Self {
            origin,
            values,
            standard,
            moments,
            low,
            high,
            always_positive,
            divides,
            size: Size { constants: 0, nodes: 1 },
            depth: 0,
            inputs: Vec::new(),
            dimension: Dimension::UNKNOWN,
        })
    }

    pub fn correlation(&self, direction: &[f64]) -> f64 {
        self.moments.correlation(&self.values, direction)
    }

    /// How many distinct columns the two features read together.
    pub fn inputs_with(&self, other: &Self) -> usize {
        self.inputs.len() + other.inputs.iter().filter(|column| !self.inputs.contains(column)).count()
    }
}

/// Every feature built so far. All have the same rows, in an order in which any prefix is a fair sample.
#[derive(Debug)]
pub struct Pool {
    pub rows: usize,
    features: Vec<Feature>,
}

impl Index<usize> for Pool {
    type Output = Feature;

    fn index(&self, place: usize) -> &Feature {
        &self.features[place]
    }
}

impl Pool {
    pub fn new(rows: usize) -> Self {
        Self { rows, features: Vec::new() }
    }

    pub fn push(&mut self, feature: Feature) -> usize {
        self.features.push(feature);
        self.features.len() - 1
    }

    pub fn operands(&self, recipe: Recipe) -> (&Feature, &Feature) {
        (&self[recipe.left as usize], &self[recipe.right as usize])
    }

    /// Writes the values of `recipe` on the first `out.len()` rows.
    pub fn fill(&self, out: &mut [f64], recipe: Recipe) {
        let (x, y) = self.operands(recipe);
        recipe.apply(out, &x.values, &y.values);
    }

    pub fn size(&self, recipe: Recipe) -> Size {
        let (x, y) = self.operands(recipe);
        let other = if recipe.is_pair() { y.size } else { Size { constants: 0, nodes: 0 } };
        Size {
            constants: x.size.constants + other.constants + u32::from(recipe.is_fitted()),
            nodes: x.size.nodes + other.nodes + 1,
        }
    }

    /// `None` for a candidate that is constant or undefined on some row.
    pub fn build(&self, recipe: Recipe) -> Option<Feature> {
        use Operator::{Add, Cosh, Cube, Div, Exp, ExpScaled, InvShift, Mul, Pow, Reciprocal, Sqrt, Square};
        let (x, y) = self.operands(recipe);
        let keeps_sign = match recipe.operator {
            Exp | ExpScaled | Cosh => true,
            Add | Mul | Div | Sqrt | Square | Cube | Reciprocal | Pow => {
                x.always_positive && y.always_positive
            }
            InvShift => x.always_positive && recipe.constant >= 0.0,
            _ => false,
        };
        let mut values = vec![0.0; self.rows];
        self.fill(&mut values, recipe);
        let mut inputs = x.inputs.clone();
        inputs.extend(y.inputs.iter().filter(|column| !x.inputs.contains(column)));
        Some(Feature {
            size: self.size(recipe),
            depth: x.depth.max(y.depth) + 1,
            inputs,
            dimension: recipe.dimension(x.dimension, y.dimension)?,
            ..Feature::measure(Origin::Built(recipe), values, keeps_sign)?
        })
    }

    /// The expression of the feature at `place`, before tidying.
    pub fn expression(&self, place: usize) -> Sum {
        match self[place].origin {
            Origin::Input(column) => Sum::column(column),
            Origin::Built(recipe) => recipe
                .expression(self.expression(recipe.left as usize), || self.expression(recipe.right as usize)),
        }
    }
}
