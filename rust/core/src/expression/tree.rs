//! The parts of an expression, and the ways to build and walk them.

use super::Function;

/// A number in an expression: fixed, or the present value of a parameter that fitting moves.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Constant {
    pub value: f64,
    pub free: bool,
    /// Its entry in the model's table of named parameters, which several places may share. A free constant
    /// without one is a parameter of this place alone, so the searches can edit a tree without a table.
    pub parameter: Option<u16>,
}

/// What a factor raises to a power.
#[derive(Debug, Clone, PartialEq)]
pub enum Base {
    Column(usize),
    Call(Function, Sum),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Factor {
    pub base: Base,
    pub exponent: Constant,
}

/// A coefficient times a product of factors. Without factors it is a constant.
#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    pub coefficient: Constant,
    pub factors: Vec<Factor>,
}

/// An expression, or the argument of a function. Without terms it is zero.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sum {
    pub terms: Vec<Term>,
}

impl Constant {
    pub const ONE: Self = Self::fixed(1.0);

    pub const fn new(value: f64, free: bool) -> Self {
        Self { value, free, parameter: None }
    }

    pub const fn fixed(value: f64) -> Self {
        Self::new(value, false)
    }

    pub const fn free(value: f64) -> Self {
        Self::new(value, true)
    }

    /// Whether this is exactly `value`, and stays so.
    pub fn is(self, value: f64) -> bool {
        !self.free && self.value == value
    }

    pub fn is_integer(self) -> bool {
        !self.free && self.value.fract() == 0.0
    }

    pub fn times(self, other: Self) -> Self {
        Self::new(self.value * other.value, self.free || other.free)
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.value + other.value, self.free || other.free)
    }

    pub fn power(self, exponent: Self) -> Self {
        let free = self.free || (exponent.free && self.value != 1.0);
        Self::new(self.value.powf(exponent.value), free)
    }
}

impl Factor {
    pub fn column(column: usize, exponent: f64) -> Self {
        Self { base: Base::Column(column), exponent: Constant::fixed(exponent) }
    }

    pub fn call(function: Function, argument: impl Into<Sum>, exponent: f64) -> Self {
        Self { base: Base::Call(function, argument.into()), exponent: Constant::fixed(exponent) }
    }

    pub fn argument(&self) -> Option<&Sum> {
        match &self.base {
            Base::Column(_) => None,
            Base::Call(_, argument) => Some(argument),
        }
    }

    pub fn argument_mut(&mut self) -> Option<&mut Sum> {
        match &mut self.base {
            Base::Column(_) => None,
            Base::Call(_, argument) => Some(argument),
        }
    }

    /// The constant, if the factor is one in brackets. That is how a named parameter joins a product.
    pub fn constant(&self) -> Option<Constant> {
        let Base::Call(Function::Group, argument) = &self.base else { return None };
        match &argument.terms[..] {
            [only] if only.is_constant() => Some(only.coefficient),
            _ => None,
        }
    }

    pub fn function(&self) -> Option<Function> {
        match self.base {
            Base::Column(_) => None,
            Base::Call(function, _) => Some(function),
        }
    }
}

impl Term {
    pub fn new(coefficient: Constant, factors: impl Into<Vec<Factor>>) -> Self {
        Self { coefficient, factors: factors.into() }
    }

    pub fn constant(coefficient: Constant) -> Self {
        Self::new(coefficient, [])
    }

    /// The product of `factors`, with a coefficient of one.
    pub fn product(factors: impl Into<Vec<Factor>>) -> Self {
        Self::new(Constant::ONE, factors)
    }

    /// A function of `argument`, raised to `exponent`.
    pub fn call(function: Function, argument: impl Into<Sum>, exponent: f64) -> Self {
        Factor::call(function, argument, exponent).into()
    }

    pub fn is_constant(&self) -> bool {
        self.factors.is_empty()
    }

    pub fn scaled(mut self, by: Constant) -> Self {
        self.coefficient = self.coefficient.times(by);
        self
    }

    /// The product with `other`, not yet tidy.
    pub fn times(&self, other: &Self) -> Self {
        Self::new(self.coefficient.times(other.coefficient), [&self.factors[..], &other.factors[..]].concat())
    }

    /// Visits every factor, nested ones too, outer ones first.
    pub fn each_factor<'a>(&'a self, visit: &mut impl FnMut(&'a Factor)) {
        for factor in &self.factors {
            visit(factor);
            for term in factor.argument().iter().flat_map(|argument| &argument.terms) {
                term.each_factor(visit);
            }
        }
    }

    /// Whether a named parameter stands anywhere in the term.
    pub fn has_names(&self) -> bool {
        let in_factor = |factor: &Factor| {
            factor.exponent.parameter.is_some() || factor.argument().is_some_and(Sum::has_names)
        };
        self.coefficient.parameter.is_some() || self.factors.iter().any(in_factor)
    }

    /// The columns that the term reads, ascending.
    pub fn columns(&self) -> Vec<usize> {
        columns_of(std::slice::from_ref(self))
    }
}

fn columns_of(terms: &[Term]) -> Vec<usize> {
    let mut columns = Vec::new();
    for term in terms {
        term.each_factor(&mut |factor| {
            if let Base::Column(column) = factor.base {
                columns.push(column);
            }
        });
    }
    columns.sort_unstable();
    columns.dedup();
    columns
}

impl Sum {
    pub fn new(terms: impl Into<Vec<Term>>) -> Self {
        Self { terms: terms.into() }
    }

    pub fn column(column: usize) -> Self {
        Factor::column(column, 1.0).into()
    }

    /// `1 + rest`, not yet tidy.
    pub fn one_plus(rest: impl Into<Self>) -> Self {
        let mut sum = rest.into();
        sum.terms.insert(0, Term::constant(Constant::ONE));
        sum
    }

    /// The columns that the expression reads, ascending.
    pub fn columns(&self) -> Vec<usize> {
        columns_of(&self.terms)
    }

    fn arguments(&self) -> impl Iterator<Item = &Sum> {
        self.terms.iter().flat_map(|term| &term.factors).filter_map(Factor::argument)
    }

    fn arguments_mut(&mut self) -> impl Iterator<Item = &mut Sum> {
        self.terms.iter_mut().flat_map(|term| &mut term.factors).filter_map(Factor::argument_mut)
    }

    /// This sum and those inside it, each before its own arguments. Sums are numbered in this order.
    pub fn sums(&self) -> Vec<&Sum> {
        fn collect<'a>(sum: &'a Sum, found: &mut Vec<&'a Sum>) {
            found.push(sum);
            sum.arguments().for_each(|argument| collect(argument, found));
        }
        let mut found = Vec::new();
        collect(self, &mut found);
        found
    }

    /// The sum numbered `index` by [`Sum::sums`].
    pub fn sum_mut(&mut self, mut index: usize) -> &mut Sum {
        fn find<'a>(sum: &'a mut Sum, ahead: &mut usize) -> Option<&'a mut Sum> {
            if *ahead == 0 {
                return Some(sum);
            }
            *ahead -= 1;
            sum.arguments_mut().find_map(|argument| find(argument, ahead))
        }
        find(self, &mut index).expect("the index comes from the same expression")
    }

    /// How many functions and brackets lie inside one another.
    pub fn nesting(&self) -> usize {
        self.arguments().map(|argument| 1 + argument.nesting()).max().unwrap_or(0)
    }

    /// Visits every constant in reading order: a coefficient, then each factor's argument and exponent.
    pub fn each_constant_mut(&mut self, visit: &mut impl FnMut(&mut Constant)) {
        for term in &mut self.terms {
            visit(&mut term.coefficient);
            for factor in &mut term.factors {
                if let Some(argument) = factor.argument_mut() {
                    argument.each_constant_mut(visit);
                }
                visit(&mut factor.exponent);
            }
        }
    }

    pub fn has_names(&self) -> bool {
        self.terms.iter().any(Term::has_names)
    }

    /// The same function with a parameter of its own in each place, not yet tidy.
    pub fn unnamed(mut self) -> Self {
        self.each_constant_mut(&mut |constant| constant.parameter = None);
        self
    }

    /// How many places hold a free constant.
    pub fn free_count(&self) -> usize {
        let in_factor = |f: &Factor| usize::from(f.exponent.free) + f.argument().map_or(0, Sum::free_count);
        let in_term =
            |t: &Term| usize::from(t.coefficient.free) + t.factors.iter().map(in_factor).sum::<usize>();
        self.terms.iter().map(in_term).sum()
    }

    pub fn scaled(self, by: Constant) -> Self {
        Self { terms: self.terms.into_iter().map(|term| term.scaled(by)).collect() }
    }

    /// Puts `replacement(column)` in the place of every column.
    pub fn substitute(&mut self, replacement: &impl Fn(usize) -> Base) {
        for factor in self.terms.iter_mut().flat_map(|term| &mut term.factors) {
            match &mut factor.base {
                Base::Column(column) => factor.base = replacement(*column),
                Base::Call(_, argument) => argument.substitute(replacement),
            }
        }
    }

    /// The expression over a table that has only these `columns`, which are ascending.
    pub fn over(mut self, columns: &[usize]) -> Self {
        self.substitute(&|column| Base::Column(columns.partition_point(|&other| other < column)));
        self
    }

    /// The expression as one term, in brackets if it has several.
    pub fn into_term(mut self) -> Term {
        if self.terms.len() == 1 {
            self.terms.remove(0)
        } else {
            Factor::call(Function::Group, self, 1.0).into()
        }
    }
}

impl From<Factor> for Term {
    fn from(factor: Factor) -> Self {
        Self::product([factor])
    }
}

impl From<Term> for Sum {
    fn from(term: Term) -> Self {
        Self::new([term])
    }
}

impl From<Factor> for Sum {
    fn from(factor: Factor) -> Self {
        Term::from(factor).into()
    }
}
