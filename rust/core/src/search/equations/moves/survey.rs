//! The places in an equation where a piece could go, and how the output responds at each.

use crate::eval::{Program, Source};
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::fit::{Fitter, Sample};
use crate::kernels::{self, elementary, finite_or_zero};
use crate::search::equations::library::{Basis, Question};
use crate::search::equations::refine::{Bench, relax};

/// A term is asked to change by at most this many nats on any row.
const LARGEST_LOG_CHANGE: f64 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The sum gains a term.
    Sum,
    /// The term at this position of the sum gains a factor.
    Term(usize),
    /// The base of a term's factor is shifted.
    Base(usize, usize),
    /// The exponent of a term's factor varies from row to row.
    Exponent(usize, usize),
}

pub struct Site {
    pub sum: usize,
    pub place: Place,
    /// The first-order change of the weighted output for a unit change here.
    pub weight: Vec<f64>,
    /// For a term, its values, and the residual as a change of its logarithm.
    pub values: Vec<f64>,
    pub log_residual: Vec<f64>,
    /// For a term, its columns whose exponents are neither whole nor halves.
    pub odd_powers: Vec<usize>,
    /// Whether it is a sum or an outermost term, where most of what is missing belongs.
    pub is_main: bool,
}

pub struct Survey {
    pub expression: Sum,
    pub sites: Vec<Site>,
    pub residual: Vec<f64>,
    /// What the equation could explain by moving its constants and exponents.
    pub basis: Basis,
}

impl Survey {
    /// Surveys `expression` as it stands. It need not be tidy.
    pub fn new(bench: &Bench, expression: Sum, sample: &Sample) -> Self {
        let mut fitter = Fitter::default();
        let loose = relax(bench.problem, expression.clone(), bench.active, &mut fitter.evaluator);
        fitter.linearise(&Program::new(&loose), sample);
        let basis = Basis::of(fitter.jacobian.chunks_exact(sample.rows()).take(sample.rows() / 2));
        let program = Program::new(&expression);
        fitter.linearise(&program, sample);
        let mut survey = Self { expression, sites: Vec::new(), residual: fitter.residual.clone(), basis };
        survey.find_sites(bench, &program, &fitter, sample);
        survey
    }

    /// Surveys an equation of several terms inside one bracket, so that the whole can gain a factor.
    pub fn of_whole(bench: &Bench, expression: &Sum, sample: &Sample) -> Self {
        if expression.terms.len() < 2 {
            return Self::new(bench, expression.clone(), sample);
        }
        let whole = Term::new(Constant::ONE, [Factor::call(Function::Group, expression.clone(), 1.0)]);
        let mut survey = Self::new(bench, whole.into(), sample);
        survey.sites.retain(|site| site.sum > 0 || matches!(site.place, Place::Term(_)));
        for site in survey.sites.iter_mut().filter(|site| site.sum == 1 && expression.terms.len() <= 3) {
            site.is_main |= matches!(site.place, Place::Term(term) if !expression.terms[term].is_constant());
        }
        survey
    }

    fn find_sites(&mut self, bench: &Bench, program: &Program, fitter: &Fitter, sample: &Sample) {
        let evaluator = &fitter.evaluator;
        let plain = |sum, place, weight, is_main| Site {
            sum,
            place,
            weight,
            values: vec![],
            log_residual: vec![],
            odd_powers: vec![],
            is_main,
        };
        for (sum, flat) in program.sums.iter().enumerate() {
            self.sites.push(plain(sum, Place::Sum, evaluator.sensitivity(sum).to_vec(), true));
            for (position, term) in flat.terms.clone().enumerate() {
                let mut weight = vec![0.0; sample.rows()];
                evaluator.response(program, term, program.coefficient(term), &mut weight);
                for (slot, factor) in program.terms[term].factors.clone().enumerate() {
                    let base = evaluator.base(program, &sample.table, factor);
                    let is_bracket = match program.factors[factor].source {
                        Source::Column(column) if bench.problem.profiles[column].binary => continue,
                        Source::Column(_) => false,
                        Source::Sum(inner) if program.sums[inner].function == Function::Exp => continue,
                        Source::Sum(inner) => program.sums[inner].function == Function::Group,
                    };
                    let mut changed = vec![0.0; sample.rows()];
                    if !is_bracket {
                        let power = program.exponent(factor);
                        kernels::zip(&mut changed, &weight, base, |weight, base| {
                            finite_or_zero(power * weight / base)
                        });
                        self.sites.push(plain(sum, Place::Base(position, slot), changed.clone(), false));
                    }
                    elementary::log(&mut changed, base);
                    if kernels::sum(&changed).is_finite() {
                        kernels::multiply(&mut changed, &weight);
                        self.sites.push(plain(sum, Place::Exponent(position, slot), changed, false));
                    }
                }
                let values =
                    evaluator.product(term).iter().map(|value| value * program.coefficient(term)).collect();
                let log_residual = log_residual(&weight, &self.residual);
                let odd_powers = program.terms[term].factors.clone().filter_map(|factor| {
                    match program.factors[factor].source {
                        Source::Column(column) if (2.0 * program.exponent(factor)).fract() != 0.0 => {
                            Some(column)
                        }
                        _ => None,
                    }
                });
                self.sites.push(Site {
                    sum,
                    place: Place::Term(position),
                    weight,
                    values,
                    log_residual,
                    odd_powers: odd_powers.collect(),
                    is_main: sum == 0,
                });
            }
        }
    }

    /// Asks for a piece that enters the site linearly.
    pub fn linear<'a>(&'a self, site: &'a Site) -> Question<'a> {
        Question { weight: &site.weight, residual: &self.residual, basis: &self.basis }
    }

    /// Asks for a factor of a term.
    pub fn logarithmic<'a>(&'a self, site: &'a Site) -> Question<'a> {
        Question { weight: &site.weight, residual: &site.log_residual, basis: &self.basis }
    }
}

/// The residual that a change of the term's logarithm would have to explain: exact for an outermost term.
fn log_residual(weight: &[f64], residual: &[f64]) -> Vec<f64> {
    let (mut ratios, mut logs) = (vec![0.0; weight.len()], vec![0.0; weight.len()]);
    kernels::zip(&mut ratios, residual, weight, |residual, weight| (1.0 + residual / weight).abs());
    elementary::log(&mut logs, &ratios);
    kernels::update(&mut logs, weight, |log, weight| {
        finite_or_zero(weight * log.clamp(-LARGEST_LOG_CHANGE, LARGEST_LOG_CHANGE))
    });
    logs
}
