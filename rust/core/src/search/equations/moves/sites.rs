//! The places in an equation where a piece could go, and how the output responds at each.

use crate::eval::Program;
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::fit::{Fitter, Sample};
use crate::kernels::{self, elementary, finite_or_zero};
use crate::search::equations::library::{Basis, ScoreTest, Use};
use crate::search::equations::refine::{Context, relax};

/// A term is asked to change by at most this many nats on any row.
const LARGEST_LOG_CHANGE: f64 = 4.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edit {
    /// The sum gains a term.
    Sum,
    /// The term at this position of the sum gains a factor.
    Term(usize),
}

pub struct Site {
    pub sum: usize,
    pub edit: Edit,
    /// The first-order change of the weighted output for a unit change here.
    pub weight: Vec<f64>,
    /// For a term, its values, and the residual as a change of its logarithm.
    pub values: Vec<f64>,
    pub log_residual: Vec<f64>,
    /// Whether it is a sum or an outermost term, where most of what is missing belongs.
    pub is_main: bool,
}

pub struct Linearisation {
    pub expression: Sum,
    pub sites: Vec<Site>,
    pub residual: Vec<f64>,
    /// What the equation could explain by moving its constants and exponents.
    pub basis: Basis,
}

impl Linearisation {
    /// Linearises `expression` as it stands. It need not be tidy.
    pub fn new(context: &Context, expression: Sum, sample: &Sample) -> Self {
        let mut fitter = Fitter::default();
        let loose = relax(context.problem, expression.clone(), context.active, &mut fitter.evaluator);
        fitter.linearise(&Program::new(&loose), sample);
        let basis = Basis::of(fitter.jacobian.chunks_exact(sample.rows()).take(sample.rows() / 2));
        let program = Program::new(&expression);
        fitter.linearise(&program, sample);
        let (Fitter { evaluator, residual, .. }, mut sites) = (fitter, Vec::new());
        for (sum, flat) in program.sums.iter().enumerate() {
            let (edit, weight) = (Edit::Sum, evaluator.sensitivity(sum).to_vec());
            sites.push(Site { sum, edit, weight, values: vec![], log_residual: vec![], is_main: true });
            for (position, term) in flat.terms.clone().enumerate() {
                let (coefficient, mut weight) = (program.coefficient(term), vec![0.0; sample.rows()]);
                evaluator.response(&program, term, coefficient, &mut weight);
                let values = evaluator.product(term).iter().map(|value| value * coefficient).collect();
                let (edit, log_residual) = (Edit::Term(position), log_residual(&weight, &residual));
                sites.push(Site { sum, edit, weight, values, log_residual, is_main: sum == 0 });
            }
        }
        Self { expression, sites, residual, basis }
    }

    /// Linearises an equation of several terms inside one bracket, so that the whole can gain a factor.
    pub fn of_whole(context: &Context, expression: &Sum, sample: &Sample) -> Self {
        if expression.terms.len() < 2 {
            return Self::new(context, expression.clone(), sample);
        }
        let whole = Term::new(Constant::ONE, [Factor::call(Function::Group, expression.clone(), 1.0)]);
        let mut linearised = Self::new(context, whole.into(), sample);
        linearised.sites.retain(|site| site.sum > 0 || matches!(site.edit, Edit::Term(_)));
        for site in linearised.sites.iter_mut().filter(|site| site.sum == 1 && expression.terms.len() <= 3) {
            site.is_main |= matches!(site.edit, Edit::Term(term) if !expression.terms[term].is_constant());
        }
        linearised
    }

    /// What moving the constants would leave of the residual.
    pub fn unexplained(&self) -> Vec<f64> {
        let mut residual = self.residual.clone();
        self.basis.remove_from(&mut residual);
        residual
    }

    /// Each sum and each outermost term that varies, with what multiplies a piece that is added for it.
    pub fn carriers(&self) -> impl Iterator<Item = (&Site, Term)> {
        self.sites.iter().filter(|site| site.is_main).filter_map(|site| match site.edit {
            Edit::Term(term) => {
                Some((site, self.expression.terms[term].clone())).filter(|one| !one.1.is_constant())
            }
            Edit::Sum => Some((site, Term::constant(Constant::ONE))),
        })
    }

    /// The test of a piece that enters the site linearly, or as a factor of its term.
    pub fn test<'a>(&'a self, site: &'a Site, usage: Use) -> ScoreTest<'a> {
        let residual = if usage == Use::Addend { &self.residual } else { &site.log_residual };
        ScoreTest { weight: &site.weight, residual, basis: &self.basis }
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
