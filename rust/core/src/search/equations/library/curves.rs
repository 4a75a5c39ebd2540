//! Curves of one index, each over a grid of scales that is set by the data.
//!
//! A grid sees a strong nonlinearity that a first-order score would misjudge or miss.

use super::pieces::{bracket, call, each, min_and_max, named, one, raised, sum_and_difference, times};
use super::{Dictionaries, Named, Use};
use crate::eval::Evaluator;
use crate::expression::Function::{Abs, Acos, Asin, Atan, Cos, Cosh, Exp, Log, Sin, Sinh, Tanh};
use crate::expression::{Constant, Sum, Term};
use crate::fit::quantile;
use crate::search::equations::problem::Problem;

/// How close `1 - c*u` comes to zero at the edge of the data.
const NEAR_POLE: [f64; 5] = [0.3, 0.6, 0.85, 0.96, 0.995];
/// Rates of `exp(c*u)`, as its change over the range of the data.
const RATES: [f64; 6] = [0.7, 1.5, 3.0, 6.0, 12.0, 25.0];
/// Where a bend lies, as a share of the rows below it.
const BENDS: [f64; 5] = [0.03, 0.2, 0.5, 0.8, 0.97];
/// Places for a peak, and its widths as shares of the range. The narrowest still overlaps the next place.
const CENTRES: i32 = 11;
const WIDTHS: [f64; 3] = [0.05, 0.12, 0.3];
/// Waves are tried up to this angle at the edge of the data, in steps small enough that a fit closes the gap.
const LARGEST_ANGLE: f64 = 40.0;
const ANGLE_STEP: f64 = 0.8;

type Family = (&'static str, &'static [Use], fn(&Index) -> Vec<Term>);

#[rustfmt::skip]
const FAMILIES: &[Family] = {
    const ADDEND: &[Use] = &[Use::Addend];
    const FACTOR: &[Use] = &[Use::Factor];
    const BOTH: &[Use] = &[Use::Addend, Use::Factor];
    &[
        ("(1 + c*u)^p", FACTOR, |u| u.brackets()),
        ("(1 + c*u)^p", ADDEND, |u| each(&u.brackets(), |sum| [raised(sum, -1.0), raised(sum, 0.5)])),
        ("log(1 + c*u)", BOTH, |u| each(&u.brackets(), |sum| [call(Log, inside(sum))])),
        ("root among the data", FACTOR, |u| u.offsets()),
        ("root among the data", FACTOR, |u| each(&u.bends, |root| [call(Log, u.times(root.recip()))])),
        ("exp(c*u)", FACTOR, |u| vec![call(Exp, u.times(0.1 / u.reach()))]),
        ("exp(c*u)", ADDEND, |u| u.exponentials()),
        ("1 + exp(c*u)", FACTOR, |u| {
            let rates = each(&u.magnitudes, |bend| [0.4, -0.4, 1.0, -1.0, 2.5, -2.5].map(|rate| rate / bend));
            each(&rates, |&rate| sum_and_difference(&(one(), call(Exp, u.times(rate)))))
        }),
        ("logistic", FACTOR, |u| one_plus(&u.decays(), 1.0)),
        ("logistic", ADDEND, |u| one_plus(&u.decays(), -1.0)),
        ("Gaussian peak", ADDEND, |u| each(&u.squares(), |square| [call(Exp, times(square, -1.0))])),
        ("Lorentzian peak", FACTOR, |u| one_plus(&u.squares(), 1.0)),
        ("Lorentzian peak", ADDEND, |u| one_plus(&u.squares(), -1.0)),
        ("abs(u - c)", ADDEND, |u| each(&u.offsets(), |offset| [call(Abs, inside(offset))])),
        ("min and max of 1 and c*u", FACTOR, |u| {
            each(&u.bends[1..4], |bend| min_and_max(&one(), &u.times(bend.recip())))
        }),
        ("tanh, atan, cosh and sinh", BOTH, |u| {
            each(&u.magnitudes, |bend| [Tanh, Atan, Cosh, Sinh].map(|f| call(f, u.times(bend.recip()))))
        }),
        ("asin and acos", BOTH, |u| {
            each(&NEAR_POLE[1..], |share| [Asin, Acos].map(|f| call(f, u.times(share / u.reach()))))
        }),
        ("sin(c*u)", ADDEND, |u| u.waves(LARGEST_ANGLE)),
        // The zeros of a faster wave would have to be placed more finely than this grid can.
        ("sin(c*u)", FACTOR, |u| u.waves(0.25 * LARGEST_ANGLE)),
    ]
};

pub fn names() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().map(|family| family.0)
}

/// The curves of each of `indexes`, beside the given `addends`.
pub fn dictionaries(problem: &Problem, indexes: &[Term], mut addends: Vec<Named>) -> Dictionaries {
    let mut factors = Vec::new();
    for index in indexes.iter().filter_map(|term| Index::new(problem, term)) {
        for (name, uses, curves) in FAMILIES.iter().filter(|family| problem.uses(family.0)) {
            for usage in *uses {
                if *usage == Use::Addend { &mut addends } else { &mut factors }
                    .extend(named(name, curves(&index)));
            }
        }
    }
    let Dictionaries { addends, factors } =
        Dictionaries::new(problem, addends, factors, &problem.quick.table);
    Dictionaries { addends: addends.coarse(), factors: factors.coarse() }
}

fn one_plus(terms: &[Term], power: f64) -> Vec<Term> {
    each(terms, |term| [raised(&bracket(&one(), 1.0, term), power)])
}

fn inside(bracket: &Term) -> Sum {
    bracket.factors[0].argument().cloned().unwrap_or_default()
}

/// What a curve is a function of, and the spread of its values.
struct Index<'a> {
    term: &'a Term,
    low: f64,
    high: f64,
    /// Values at the `BENDS`, and magnitudes there with one beyond each end.
    bends: [f64; 5],
    magnitudes: Vec<f64>,
}

impl<'a> Index<'a> {
    fn new(problem: &Problem, term: &'a Term) -> Option<Self> {
        let mut values = Evaluator::default().evaluate(&term.clone().into(), &problem.quick.table).to_vec();
        let (low, high) = (quantile(&mut values, 0.0), quantile(&mut values, 1.0));
        let bends = BENDS.map(|share| quantile(&mut values, share));
        let mut sizes: Vec<f64> = values.into_iter().map(f64::abs).collect();
        let mut magnitudes = BENDS.map(|share| quantile(&mut sizes, share)).to_vec();
        magnitudes.extend([0.3 * magnitudes[0], 3.0 * magnitudes[4]]);
        (high - low).is_normal().then_some(Self { term, low, high, bends, magnitudes })
    }

    fn times(&self, scale: f64) -> Term {
        self.term.clone().scaled(Constant::free(scale))
    }

    /// `scale * (u - centre)`
    fn about(&self, centre: f64, scale: f64) -> Sum {
        Sum::new([self.times(scale), Term::constant(Constant::free(-scale * centre))])
    }

    fn span(&self) -> f64 {
        self.high - self.low
    }

    fn reach(&self) -> f64 {
        self.high.max(-self.low)
    }

    /// Whether the values lie so far from zero, as dates do, that curves must be placed about their middle.
    fn is_remote(&self) -> bool {
        self.reach() > 4.0 * self.span()
    }

    /// `1 + c*u` with its bend among the data or its root just beyond them, and `c*u - 1` with its root below.
    fn brackets(&self) -> Vec<Term> {
        let edges = [self.low.min(0.0), self.high.max(0.0)].into_iter().filter(|&edge| edge != 0.0);
        let mut scales: Vec<f64> = edges.flat_map(|edge| NEAR_POLE.map(|share| -share / edge)).collect();
        scales.extend(self.magnitudes.iter().filter(|_| self.low >= 0.0).map(|bend| bend.recip()));
        let above = |share: &f64| bracket(&self.times(1.0 / (share * self.low)), -1.0, &one());
        let above = NEAR_POLE.iter().filter(|_| self.low > 0.0).map(above);
        scales.into_iter().map(|scale| bracket(&one(), 1.0, &self.times(scale))).chain(above).collect()
    }

    fn exponentials(&self) -> Vec<Term> {
        let rates = each(&RATES, |rate| [rate / self.span(), -rate / self.span()]);
        let argument =
            |rate| if self.is_remote() { self.about(self.bends[2], rate) } else { self.times(rate).into() };
        // Where the rows crowd near zero, a decay may be over within a sliver of their range.
        let fast = each(&self.magnitudes, |bend| [-0.4, -1.0, -2.5].map(|rate| rate / bend));
        let fast = fast.into_iter().filter(|rate| self.low >= 0.0 && -rate * self.span() > RATES[5]);
        rates
            .into_iter()
            .map(argument)
            .chain(fast.map(|rate| self.times(rate).into()))
            .map(|sum| call(Exp, sum))
            .collect()
    }

    /// Steep decays that pass through one among the data.
    fn decays(&self) -> Vec<Term> {
        each(&RATES[2..], |rate| {
            each(&self.bends[1..4], |&bend| [call(Exp, self.about(bend, -rate / self.span()))])
        })
    }

    /// `u - c` at even places. Only a plain product has them, since any power could be an index.
    fn offsets(&self) -> Vec<Term> {
        let is_plain = self.term.factors.iter().all(|factor| factor.exponent.value == 1.0);
        let centre = |step| Constant::free(self.low + self.span() * f64::from(step) / f64::from(CENTRES + 1));
        let offset = |step| bracket(self.term, -1.0, &Term::constant(centre(step)));
        (1..=CENTRES).filter(|_| is_plain).map(offset).collect()
    }

    /// `((u - centre)/width)^2`
    fn squares(&self) -> Vec<Term> {
        let scales = WIDTHS.map(|width| Constant::free((width * self.span()).powi(-2)));
        each(&self.offsets(), |offset| scales.map(|scale| raised(offset, 2.0).scaled(scale)))
    }

    fn waves(&self, largest: f64) -> Vec<Term> {
        let near = |angle: f64| self.times(angle / self.reach()).into();
        let argument = |angle| {
            if self.is_remote() { self.about(self.bends[2], angle / self.span()) } else { near(angle) }
        };
        let angles = (1..).map(|step| ANGLE_STEP * f64::from(step)).take_while(|&angle| angle < largest);
        angles.flat_map(|angle| [Sin, Cos].map(|wave| call(wave, argument(angle)))).collect()
    }
}
