//! Curves of one index, each over a grid of scales that is set by the data.
//!
//! A grid sees a strong nonlinearity that a first-order score would misjudge or miss.

use super::Shelf;
use super::pieces::call;
use crate::eval::Evaluator;
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::fit::quantile;
use crate::search::equations::problem::Problem;

/// How close `1 - c*u` comes to zero at the edge of the data.
const NEAR_POLE: [f64; 5] = [0.3, 0.6, 0.85, 0.96, 0.995];
/// Rates of `exp(c*u)`, as its change over the range of the data.
const RATES: [f64; 6] = [0.7, 1.5, 3.0, 6.0, 12.0, 25.0];
/// Where a bend lies, as a share of the rows below it.
const BENDS: [f64; 5] = [0.03, 0.2, 0.5, 0.8, 0.97];
/// Waves are tried up to this angle at the edge of the data, in steps small enough that a fit closes the gap.
const LARGEST_ANGLE: f64 = 40.0;
const ANGLE_STEP: f64 = 0.8;

/// The same for waves across two columns: the step at the edge, and how many along a column and of the twist.
const PLANE_STEP: f64 = 1.5;
const PLANE_STEPS: i32 = 4;
const TWIST_STEPS: i32 = 7;

/// An index and the spread of its values.
struct Index<'a> {
    term: &'a Term,
    low: f64,
    high: f64,
    /// Values at the `BENDS`, and magnitudes there with one beyond each end.
    bends: [f64; 5],
    magnitudes: Vec<f64>,
}

impl Index<'_> {
    fn times(&self, scale: f64) -> Term {
        self.term.clone().scaled(Constant::free(scale))
    }

    /// `scale * (u - centre)`
    fn about(&self, centre: f64, scale: f64) -> Sum {
        Sum::new([self.times(scale), Term::constant(Constant::free(-scale * centre))])
    }

    /// Whether the values lie so far from zero, as dates do, that curves must be placed about their middle.
    fn is_remote(&self) -> bool {
        self.reach() > 4.0 * (self.high - self.low)
    }

    fn reach(&self) -> f64 {
        self.high.max(-self.low)
    }
}

/// The shapes of each of `indexes`, beside the `plain` addends.
pub fn shelf(problem: &Problem, indexes: &[Term], plain: Vec<Term>) -> Shelf {
    let (mut addends, mut factors) = (plain, Vec::new());
    for index in indexes {
        add_shapes(problem, index, &mut addends, &mut factors);
    }
    let Shelf { addends, factors } = Shelf::new(problem, addends, factors, &problem.quick.table);
    Shelf { addends: addends.coarse(), factors: factors.coarse() }
}

fn add_shapes(problem: &Problem, term: &Term, addends: &mut Vec<Term>, factors: &mut Vec<Term>) {
    let table = &problem.quick.table;
    let mut values = Evaluator::default().evaluate(&term.clone().into(), table).to_vec();
    let (low, high) = (quantile(&mut values, 0.0), quantile(&mut values, 1.0));
    let bends = BENDS.map(|share| quantile(&mut values, share));
    for value in &mut values {
        *value = value.abs();
    }
    let mut magnitudes = BENDS.map(|share| quantile(&mut values, share)).to_vec();
    magnitudes.extend([0.3 * magnitudes[0], 3.0 * magnitudes[4]]);
    let index = Index { term, low, high, bends, magnitudes };
    if (high - low).is_normal() {
        for family in [brackets, exponentials, bells, saturations, waves] {
            family(&index, addends, factors);
        }
    }
}

/// `(1 + c*u)^p` and `log(1 + c*u)`.
fn brackets(index: &Index, addends: &mut Vec<Term>, factors: &mut Vec<Term>) {
    let mut scales: Vec<f64> = Vec::new();
    for edge in [index.low.min(0.0), index.high.max(0.0)].into_iter().filter(|&edge| edge != 0.0) {
        scales.extend(NEAR_POLE.map(|share| -share / edge));
    }
    if index.low >= 0.0 {
        scales.extend(index.magnitudes.iter().map(|bend| bend.recip()));
    }
    let mut sums: Vec<Sum> = scales.into_iter().map(|scale| Sum::one_plus(index.times(scale))).collect();
    if index.low > 0.0 {
        let above = |share: f64| {
            Sum::new([Term::constant(Constant::fixed(-1.0)), index.times(1.0 / (share * index.low))])
        };
        sums.extend(NEAR_POLE.map(above));
    }
    for sum in sums {
        factors.extend([call(Function::Group, sum.clone()), call(Function::Log, sum.clone())]);
        addends.extend([-1.0, 0.5].map(|exponent| Term::call(Function::Group, sum.clone(), exponent)));
        addends.push(call(Function::Log, sum));
    }
    for bend in index.bends.into_iter().filter(|&bend| bend > 0.0 && index.low > 0.0) {
        factors.push(call(Function::Log, index.times(bend.recip())));
    }
    for beyond in [0.1, 0.5, 0.01].into_iter().filter(|_| index.low > 0.0) {
        factors.push(call(Function::Log, index.times(beyond / index.high)));
        factors.push(call(Function::Log, index.times(1.0 / (beyond * index.low))));
    }
}

/// `exp(c*u)`, alone and beside a constant.
fn exponentials(index: &Index, addends: &mut Vec<Term>, factors: &mut Vec<Term>) {
    let span = index.high - index.low;
    factors.push(call(Function::Exp, index.times(0.1 / index.reach())));
    for rate in RATES.into_iter().flat_map(|rate| [rate / span, -rate / span]) {
        let rising =
            |from: f64| if index.is_remote() { index.about(from, rate) } else { index.times(rate).into() };
        addends.push(call(Function::Exp, rising(index.bends[2])));
        for bend in
            [index.bends[1], index.bends[2], index.bends[3]].into_iter().filter(|_| rate * span < -2.0)
        {
            let step = Sum::one_plus(call(Function::Exp, index.about(bend, rate)));
            factors.push(call(Function::Group, step.clone()));
            addends.push(Term::call(Function::Group, step, -1.0));
            let crossing =
                Sum::one_plus(call(Function::Exp, index.about(bend, rate)).scaled(Constant::fixed(-1.0)));
            addends.push(Term::call(Function::Group, crossing, 2.0));
        }
    }
    for rate in
        index.magnitudes.iter().flat_map(|bend| [0.4, -0.4, 1.0, -1.0, 2.5, -2.5].map(|rate| rate / bend))
    {
        for sign in [Constant::fixed(-1.0), Constant::ONE] {
            factors.push(call(
                Function::Group,
                Sum::one_plus(call(Function::Exp, index.times(rate)).scaled(sign)),
            ));
        }
        if rate < 0.0 && index.low >= 0.0 && -rate * span > RATES[5] {
            addends.push(call(Function::Exp, index.times(rate)));
        }
    }
}

/// Peaks and kinks at a fitted place.
fn bells(index: &Index, addends: &mut Vec<Term>, factors: &mut Vec<Term>) {
    if index.term.factors.iter().any(|factor| factor.exponent.value != 1.0) {
        return;
    }
    let span = index.high - index.low;
    for centre in (1..12).map(|step| index.low + span * f64::from(step) / 12.0) {
        let offset = Sum::new([index.term.clone(), Term::constant(Constant::free(-centre))]);
        factors.push(call(Function::Group, offset.clone()));
        addends.extend([Function::Abs, Function::Sign].map(|function| call(function, offset.clone())));
        for width in [0.05 * span, 0.12 * span, 0.3 * span] {
            let square =
                |scale: f64| Term::call(Function::Group, offset.clone(), 2.0).scaled(Constant::free(scale));
            addends.push(call(Function::Exp, square(-1.0 / (width * width))));
            addends.push(call(Function::Tanh, index.about(centre, width.recip())));
            factors.push(call(Function::Group, Sum::one_plus(square(1.0 / (width * width)))));
            addends.push(Term::call(Function::Group, Sum::one_plus(square(1.0 / (width * width))), -1.0));
        }
    }
}

/// Functions that level off, or steepen towards the edge of their domain.
fn saturations(index: &Index, addends: &mut Vec<Term>, factors: &mut Vec<Term>) {
    let mut curves = Vec::new();
    for bend in &index.magnitudes {
        let functions = [Function::Tanh, Function::Atan, Function::Cosh, Function::Sinh];
        curves.extend(functions.map(|function| call(function, index.times(bend.recip()))));
    }
    for share in &NEAR_POLE[1..] {
        curves.extend([Function::Asin, Function::Acos].map(|f| call(f, index.times(share / index.reach()))));
    }
    addends.extend(curves.iter().cloned());
    factors.extend(curves);
}

fn waves(index: &Index, addends: &mut Vec<Term>, factors: &mut Vec<Term>) {
    let angles = (1..).map(|step| ANGLE_STEP * f64::from(step)).take_while(|&angle| angle < LARGEST_ANGLE);
    for angle in angles {
        let argument = if index.is_remote() {
            index.about(index.bends[2], angle / (index.high - index.low))
        } else {
            index.times(angle / index.reach()).into()
        };
        let waves = [Function::Sin, Function::Cos].map(|wave| call(wave, argument.clone()));
        // The zeros of a faster wave would have to be placed more finely than this grid can.
        if angle < 0.25 * LARGEST_ANGLE {
            factors.extend(waves.clone());
        }
        addends.extend(waves);
    }
}

/// Waves across two columns, straight or twisted, on a grid about the middle of the data.
pub fn plane_waves(problem: &Problem, columns: [usize; 2]) -> Vec<Term> {
    let [x, y] = columns.map(|column| {
        let mut values = problem.quick.table.column(column).to_vec();
        let (low, high) = (quantile(&mut values, 0.0), quantile(&mut values, 1.0));
        let slope = 2.0 / (high - low);
        // From -1 to 1 over the data.
        [
            Term::new(Constant::free(slope), [Factor::column(column, 1.0)]),
            Term::constant(Constant::free(-slope * low.midpoint(high))),
        ]
    });
    let twist: Vec<Term> = x.iter().flat_map(|a| y.iter().map(|b| a.times(b))).collect();
    let steps = |parts: &[Term], count: i32| {
        Sum::new(parts).scaled(Constant::fixed(PLANE_STEP * f64::from(count))).terms
    };
    let mut waves = Vec::new();
    for twisted in 0..=TWIST_STEPS {
        for (i, j) in
            (-PLANE_STEPS..=PLANE_STEPS).flat_map(|i| (-PLANE_STEPS..=PLANE_STEPS).map(move |j| (i, j)))
        {
            // A straight wave is the same as its opposite, and one along a column is a shape already.
            if twisted > 0 || (i > 0 && j != 0) {
                let angle =
                    problem.tidy(Sum::new([steps(&twist, twisted), steps(&x, i), steps(&y, j)].concat()));
                waves.extend([Function::Sin, Function::Cos].map(|wave| call(wave, angle.clone())));
            }
        }
    }
    waves
}
