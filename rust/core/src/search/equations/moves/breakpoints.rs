//! A step or a hinge at a fitted place. A step has no slope to follow, so every place is scanned.

use super::sites::{Linearisation, Site};
use crate::expression::{Constant, Factor, Function, Sum, Term};
use crate::kernels::dot;
use crate::search::equations::refine::{Candidate, Context};

/// One row beyond a break is a gross error, and no regime.
const FEWEST_ROWS: usize = 2;
/// A break is tried if it explains this share of the residual. A smaller one is a patch, which is growth's job.
const LEAST_SHARE: f64 = 0.1;
/// Running sums resolve a piece's own part only down to this share of its square.
const RESOLUTION: f64 = 1e-9;

/// The best step and the best hinge of any column, each alone or times one of the parent's terms.
pub fn steps_and_hinges(context: &Context) -> Vec<Candidate> {
    let Context { problem, parent, samples, .. } = *context;
    let linearised = Linearisation::new(context, parent.clone(), &samples.all);
    let residual = linearised.unexplained();
    let vectors: Vec<&[f64]> =
        [&residual].into_iter().chain(&linearised.basis.columns).map(Vec::as_slice).collect();
    let mut best = [Function::Step, Function::Hinge]
        .map(|function| (function, LEAST_SHARE * dot(&residual, &residual), None));
    for column in (0..problem.width()).filter(|&column| !problem.summaries[column].binary) {
        let mut rows: Vec<(f64, usize)> = samples.all.table.column(column).iter().copied().zip(0..).collect();
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for sign in [-1.0, 1.0] {
            for (site, carrier) in linearised.carriers().filter(|(site, _)| site.sum == 0) {
                for (best, (gain, place)) in best.iter_mut().zip(scan(&rows, site, &vectors)) {
                    if gain > best.1 {
                        let offset =
                            [Factor::column(column, 1.0).into(), Term::constant(Constant::free(-place))];
                        let piece = Term::call(best.0, Sum::new(offset).scaled(Constant::fixed(sign)), 1.0);
                        *best = (best.0, gain, Some(piece.times(&carrier).scaled(Constant::free(1.0))));
                    }
                }
            }
            rows.reverse();
        }
    }
    let with = |term| Sum::new([&parent.terms[..], &[term, Term::constant(Constant::free(1.0))]].concat());
    best.into_iter().filter_map(|(.., term)| term).map(with).map(Candidate::forced).collect()
}

/// The gain and the place of the best step and the best hinge that cover the first of the sorted `rows`.
///
/// The `vectors` are the residual and then the basis. Their products with each piece are running sums.
fn scan(rows: &[(f64, usize)], site: &Site, vectors: &[&[f64]]) -> [(f64, f64); 2] {
    let (mut steps, mut hinges) = (vec![0.0; vectors.len()], vec![0.0; vectors.len()]);
    // The weighted moments of the distance from the covered rows to the place.
    let (mut zeroth, mut first, mut second) = (0.0, 0.0, 0.0);
    let mut best = [(0.0, 0.0); 2];
    for (covered, pair) in (1..=rows.len().saturating_sub(FEWEST_ROWS)).zip(rows.windows(2)) {
        let ((value, row), next) = (pair[0], pair[1].0);
        let (weight, gap) = (site.weight[row], (next - value).abs());
        for ((step, hinge), vector) in steps.iter_mut().zip(&mut hinges).zip(vectors) {
            *step += weight * vector[row];
            *hinge += gap * *step;
        }
        zeroth += weight * weight;
        (second, first) = (second + gap * (2.0 * first + gap * zeroth), first + gap * zeroth);
        let pieces = [(&steps, zeroth, value.midpoint(next)), (&hinges, second, next)];
        for (best, (products, square, place)) in best.iter_mut().zip(pieces) {
            let own = square - products[1..].iter().map(|product| product * product).sum::<f64>();
            let gain = products[0] * products[0] / own.max(RESOLUTION * square);
            if gain > best.0 && gap > 0.0 && covered >= FEWEST_ROWS {
                *best = (gain, place);
            }
        }
    }
    best
}
