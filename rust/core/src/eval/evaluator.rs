//! The forward and the reverse pass over a program.

use super::{Program, Role, Source};
use crate::Table;
use crate::expression::{Function, Sum};
use crate::kernels::{self, elementary, finite_or_zero};

/// Larger whole powers go through `powi`, which does not vectorise.
const LARGEST_REPEATED_PRODUCT: f64 = 8.0;

/// What the passes know about one sum.
#[derive(Debug, Default)]
struct SumState {
    value: Vec<f64>,
    /// The function of the sum. Plain brackets leave it unused.
    result: Vec<f64>,
    log: Vec<f64>,
    has_log: bool,
    sensitivity: Vec<f64>,
}

impl SumState {
    fn base(&self, function: Function) -> &[f64] {
        if function == Function::Group { &self.value } else { &self.result }
    }

    fn ensure_log(&mut self, function: Function) {
        if !std::mem::replace(&mut self.has_log, true) {
            self.log.resize(self.value.len(), 0.0);
            let base = if function == Function::Group { &self.value } else { &self.result };
            elementary::log(&mut self.log, base);
        }
    }
}

/// Where a term without its coefficient is kept. Most terms inside a function need no column of their own.
#[derive(Debug, Clone, Copy, Default)]
enum Stored {
    #[default]
    Ones,
    /// The term is this function of this sum.
    Base(Function, usize),
    Product,
}

/// Working memory for evaluation. Keep one for many programs: it allocates only when it has to grow.
#[derive(Debug, Default)]
pub struct Evaluator {
    sums: Vec<SumState>,
    stored: Vec<Stored>,
    products: Vec<Vec<f64>>,
    ones: Vec<f64>,
    scratch: Vec<f64>,
    logs: Vec<f64>,
}

impl Evaluator {
    /// The expression on every row: NaN where it is undefined.
    pub fn evaluate(&mut self, expression: &Sum, table: &Table) -> &[f64] {
        self.forward(&Program::new(expression), table)
    }

    /// Computes every sum and term, and returns the whole.
    pub fn forward(&mut self, program: &Program, table: &Table) -> &[f64] {
        let rows = table.rows();
        self.sums.resize_with(self.sums.len().max(program.sums.len()), SumState::default);
        self.products.resize_with(self.products.len().max(program.terms.len()), Vec::new);
        self.stored.resize(program.terms.len(), Stored::Ones);
        self.ones.resize(rows, 1.0);
        self.scratch.resize(rows, 0.0);
        self.logs.resize(rows, 0.0);
        for (s, sum) in program.sums.iter().enumerate().rev() {
            for term in sum.terms.clone() {
                self.stored[term] = match lone_factor(program, term) {
                    _ if program.terms[term].factors.is_empty() => Stored::Ones,
                    Some((Source::Sum(inner), 1.0)) => Stored::Base(program.sums[inner].function, inner),
                    _ => {
                        self.multiply_out(program, table, term);
                        Stored::Product
                    }
                };
            }
            self.sums[s].value.resize(rows, 0.0);
            self.add_up(program, s);
            let state = &mut self.sums[s];
            state.has_log = false;
            if sum.function != Function::Group {
                state.result.resize(rows, 0.0);
                sum.function.apply(&mut state.result, &state.value);
            }
        }
        self.sum(0)
    }

    /// Adds up the terms of a sum from their products, with the program's present coefficients.
    pub fn add_up(&mut self, program: &Program, sum: usize) {
        let mut value = std::mem::take(&mut self.sums[sum].value);
        let mut terms =
            program.sums[sum].terms.clone().map(|term| (program.coefficient(term), self.product(term)));
        // The first two terms share a pass. Adding to zero keeps a sum from being minus zero.
        match (terms.next(), terms.next()) {
            (Some((a, x)), Some((b, y))) => kernels::zip(&mut value, x, y, |x, y| 0.0 + a * x + b * y),
            (Some((a, x)), None) => kernels::map(&mut value, x, |x| 0.0 + a * x),
            (None, _) => value.fill(0.0),
        }
        terms.for_each(|(coefficient, product)| kernels::add_scaled(&mut value, coefficient, product));
        self.sums[sum].value = value;
    }

    fn multiply_out(&mut self, program: &Program, table: &Table, term: usize) {
        let (mut product, mut factors) =
            (std::mem::take(&mut self.products[term]), program.terms[term].factors.clone());
        let first = factors.start;
        product.clear();
        if program.exponent(first) == 1.0 {
            product.extend_from_slice(self.base(program, table, first));
            factors.next();
        } else {
            product.extend_from_slice(&self.ones);
        }
        // Fractional powers share one exponential.
        let mut any_fractional = false;
        for factor in factors {
            let exponent = program.exponent(factor);
            if exponent.fract() == 0.0 || (exponent.fract().abs() == 0.5 && exponent.abs() < 2.0) {
                multiply_by_power(&mut product, self.base(program, table, factor), exponent);
                continue;
            }
            if !std::mem::replace(&mut any_fractional, true) {
                self.logs.fill(0.0);
            }
            let log = log_of_base(&mut self.sums, program, table, factor);
            kernels::add_scaled(&mut self.logs, exponent, log);
        }
        if any_fractional {
            elementary::exp(&mut self.scratch, &self.logs);
            kernels::multiply(&mut product, &self.scratch);
        }
        self.products[term] = product;
    }

    /// After [`Self::forward`], finds how `seed * output` responds to every sum.
    ///
    /// A row on which a slope is infinite, or the base of a power or product is zero, gets no sensitivity below it.
    pub fn backward(&mut self, program: &Program, seed: &[f64]) {
        self.sums[0].sensitivity.clear();
        self.sums[0].sensitivity.extend_from_slice(seed);
        for (s, sum) in program.sums.iter().enumerate() {
            let Some(factor) = sum.factor else { continue };
            let term = program.factors[factor].term;
            let by = program.coefficient(term) * program.exponent(factor);
            let mut sensitivity = std::mem::take(&mut self.sums[s].sensitivity);
            sensitivity.resize(seed.len(), 0.0);
            let (function, inner) = (sum.function, &self.sums[s]);
            let has_slope = !matches!(function, Function::Exp | Function::Group);
            if has_slope {
                function.slope(&mut self.scratch, &inner.value, &inner.result);
            }
            let (outer, product) = (self.sensitivity(program.terms[term].sum), self.product(term));
            if function == Function::Exp {
                kernels::zip(&mut sensitivity, outer, product, |w, u| by * u * w);
            } else if let Stored::Base(..) = self.stored[term] {
                let slope = if has_slope { &self.scratch } else { &self.ones };
                kernels::zip(&mut sensitivity, outer, slope, |w, slope| finite_or_zero(by * w * slope));
            } else {
                kernels::zip(&mut sensitivity, outer, product, |w, u| by * u * w);
                if has_slope {
                    kernels::multiply(&mut sensitivity, &self.scratch);
                }
                kernels::update(&mut sensitivity, inner.base(function), |w, b| finite_or_zero(w / b));
            }
            self.sums[s].sensitivity = sensitivity;
        }
    }

    /// After [`Self::backward`], writes one column of derivatives per parameter, in [`Program::unit`]s.
    pub fn jacobian(&mut self, program: &Program, table: &Table, out: &mut Vec<f64>) {
        let rows = table.rows();
        out.resize(rows * program.parameters.len(), 0.0);
        for (&place, column) in program.parameters.iter().zip(out.chunks_exact_mut(rows.max(1))) {
            self.derivative(program, table, place.role, program.unit(place), column);
        }
        let mut further = std::mem::take(&mut self.scratch);
        for &(parameter, place) in &program.repeats {
            let unit = program.unit(program.parameters[parameter]);
            self.derivative(program, table, place.role, unit, &mut further);
            kernels::add_scaled(&mut out[parameter * rows..][..rows], 1.0, &further);
        }
        self.scratch = further;
    }

    /// The first-order change of the output when the constant in one place grows by `step`.
    fn derivative(&mut self, program: &Program, table: &Table, role: Role, step: f64, out: &mut [f64]) {
        match role {
            Role::Coefficient(term) => self.response(program, term, step, out),
            Role::Exponent(factor) => {
                let term = program.factors[factor].term;
                self.response(program, term, step * program.coefficient(term), out);
                let log = log_of_base(&mut self.sums, program, table, factor);
                kernels::update(out, log, |w, log| finite_or_zero(w * log));
            }
        }
    }

    /// After [`Self::backward`], the first-order change of the output when a coefficient grows by `step`.
    pub fn response(&self, program: &Program, term: usize, step: f64, out: &mut [f64]) {
        let sensitivity = self.sensitivity(program.terms[term].sum);
        kernels::zip(out, sensitivity, self.product(term), |w, u| finite_or_zero(step * u * w));
    }

    pub fn sum(&self, sum: usize) -> &[f64] {
        &self.sums[sum].value
    }

    pub fn sensitivity(&self, sum: usize) -> &[f64] {
        &self.sums[sum].sensitivity
    }

    /// A term without its coefficient.
    pub fn product(&self, term: usize) -> &[f64] {
        match self.stored[term] {
            Stored::Ones => &self.ones,
            Stored::Base(function, sum) => self.sums[sum].base(function),
            Stored::Product => &self.products[term],
        }
    }

    /// A factor before its exponent is applied.
    pub fn base<'a>(&'a self, program: &Program, table: &'a Table, factor: usize) -> &'a [f64] {
        match program.factors[factor].source {
            Source::Column(column) => table.column(column),
            Source::Sum(sum) => self.sums[sum].base(program.sums[sum].function),
        }
    }
}

/// The base and the exponent of a term's only factor.
fn lone_factor(program: &Program, term: usize) -> Option<(Source, f64)> {
    let factors = &program.terms[term].factors;
    (factors.len() == 1).then(|| (program.factors[factors.start].source, program.exponent(factors.start)))
}

fn log_of_base<'a>(
    sums: &'a mut [SumState],
    program: &Program,
    table: &'a Table,
    factor: usize,
) -> &'a [f64] {
    match program.factors[factor].source {
        Source::Column(column) => table.log(column),
        Source::Sum(sum) => {
            sums[sum].ensure_log(program.sums[sum].function);
            &sums[sum].log
        }
    }
}

/// `product *= base^exponent`, for a multiple of one half.
fn multiply_by_power(product: &mut [f64], base: &[f64], exponent: f64) {
    if exponent.abs() > LARGEST_REPEATED_PRODUCT {
        return kernels::update(product, base, |p, b| p * b.powi(exponent as i32));
    }
    let mut rest = exponent;
    while rest != 0.0 {
        let step = if rest.abs() < 1.0 { rest } else { rest.trunc().clamp(-2.0, 2.0) };
        match step {
            2.0 => kernels::update(product, base, |p, b| p * (b * b)),
            1.0 => kernels::multiply(product, base),
            0.5 => kernels::update(product, base, |p, b| p * b.sqrt()),
            -0.5 => kernels::update(product, base, |p, b| p / b.sqrt()),
            -1.0 => kernels::update(product, base, |p, b| p / b),
            _ => kernels::update(product, base, |p, b| p / (b * b)),
        }
        rest -= step;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expression::Term;

    #[test]
    fn a_lone_factor_keeps_its_slope_where_it_is_zero() {
        let program = Program::new(&Term::call(Function::Sin, Sum::column(0), 1.0).into());
        let mut evaluator = Evaluator::default();
        evaluator.forward(&program, &Table::new(1, [vec![0.0]]));
        evaluator.backward(&program, &[3.0]);
        assert!((evaluator.sensitivity(1)[0] - 3.0).abs() < 1e-12);
    }
}
