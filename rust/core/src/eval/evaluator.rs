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

/// Working memory for evaluation. Keep one for many programs: it allocates only when it has to grow.
#[derive(Debug, Default)]
pub struct Evaluator {
    sums: Vec<SumState>,
    /// Each term without its coefficient.
    products: Vec<Vec<f64>>,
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
        self.scratch.resize(rows, 0.0);
        self.logs.resize(rows, 0.0);
        for (s, sum) in program.sums.iter().enumerate().rev() {
            for term in sum.terms.clone() {
                self.multiply_out(program, table, term);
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
        let value = &mut self.sums[sum].value;
        value.fill(0.0);
        for term in program.sums[sum].terms.clone() {
            kernels::add_scaled(value, program.coefficient(term), &self.products[term]);
        }
    }

    fn multiply_out(&mut self, program: &Program, table: &Table, term: usize) {
        let mut product = std::mem::take(&mut self.products[term]);
        product.clear();
        product.resize(table.rows(), 1.0);
        // Fractional powers share one exponential.
        let mut any_fractional = false;
        for factor in program.terms[term].factors.clone() {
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
    /// A row on which a base is zero or a slope is infinite gets no sensitivity below that base.
    pub fn backward(&mut self, program: &Program, seed: &[f64]) {
        self.sums[0].sensitivity.clear();
        self.sums[0].sensitivity.extend_from_slice(seed);
        for (s, sum) in program.sums.iter().enumerate() {
            let Some(factor) = sum.factor else { continue };
            let term = program.factors[factor].term;
            let (outer, inner) = self.sums.split_at_mut(s);
            let (outer, inner) = (&outer[program.terms[term].sum], &mut inner[0]);
            let by = program.coefficient(term) * program.exponent(factor);
            let mut sensitivity = std::mem::take(&mut inner.sensitivity);
            sensitivity.resize(seed.len(), 0.0);
            kernels::zip(&mut sensitivity, &outer.sensitivity, &self.products[term], |w, u| by * u * w);
            if sum.function != Function::Exp {
                if sum.function != Function::Group {
                    sum.function.slope(&mut self.scratch, &inner.value, &inner.result);
                    kernels::multiply(&mut sensitivity, &self.scratch);
                }
                kernels::update(&mut sensitivity, inner.base(sum.function), |w, b| finite_or_zero(w / b));
            }
            inner.sensitivity = sensitivity;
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
        kernels::zip(out, sensitivity, &self.products[term], |w, u| step * u * w);
    }

    pub fn sum(&self, sum: usize) -> &[f64] {
        &self.sums[sum].value
    }

    pub fn sensitivity(&self, sum: usize) -> &[f64] {
        &self.sums[sum].sensitivity
    }

    /// A term without its coefficient.
    pub fn product(&self, term: usize) -> &[f64] {
        &self.products[term]
    }

    /// A factor before its exponent is applied.
    pub fn base<'a>(&'a self, program: &Program, table: &'a Table, factor: usize) -> &'a [f64] {
        match program.factors[factor].source {
            Source::Column(column) => table.column(column),
            Source::Sum(sum) => self.sums[sum].base(program.sums[sum].function),
        }
    }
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
