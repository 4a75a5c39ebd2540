//! Products of powers of columns, simplest first.

use super::Named;
use crate::expression::{Constant, Factor, Term};
use crate::score::Costs;
use crate::search::equations::problem::Problem;

/// Enough for the ninth degree in three columns, and the third in ten.
const POLYNOMIAL_TERMS: usize = 500;

const POSITIVE_POWERS: [f64; 12] = [1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 3.0, -3.0, 4.0, -4.0, 1.5, -1.5];
const SIGNED_POWERS: [f64; 8] = [1.0, 2.0, 3.0, 4.0, -1.0, -2.0, 5.0, 6.0];
const WHOLE_POWERS: [f64; 9] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];

/// The order in which pieces are listed. A column is cheap here, so that wide products come early.
fn rank(term: &Term) -> f64 {
    Costs::new(3).term(term)
}

/// The `most` simplest products of powers of `columns`, simplest first.
pub fn monomials(problem: &Problem, columns: &[usize], most: usize) -> Vec<Term> {
    products(columns, most, |column| match problem.summaries[column] {
        summary if summary.binary => &WHOLE_POWERS[..1],
        summary if summary.never_negative => &POSITIVE_POWERS,
        _ => &SIGNED_POWERS,
    })
}

pub fn polynomials(problem: &Problem, columns: &[usize]) -> Vec<Term> {
    products(columns, POLYNOMIAL_TERMS, |column| {
        &WHOLE_POWERS[..if problem.summaries[column].binary { 1 } else { 9 }]
    })
}

fn products(columns: &[usize], most: usize, powers: impl Fn(usize) -> &'static [f64]) -> Vec<Term> {
    // A product is its last factor and the place of the product before it.
    let mut links: Vec<(Option<Factor>, usize)> = vec![(None, 0)];
    let mut kept: Vec<(f64, usize)> = vec![(0.0, 0)];
    let mut bound = f64::INFINITY;
    for &column in columns {
        let known = kept.len();
        for &power in powers(column) {
            let factor = Factor::column(column, power);
            let price = Costs::new(3).factor(&factor);
            for index in 0..kept[..known].partition_point(|other| other.0 + price <= bound) {
                links.push((Some(factor.clone()), kept[index].1));
                kept.push((kept[index].0 + price, links.len() - 1));
            }
        }
        kept.sort_by(|a, b| a.0.total_cmp(&b.0));
        kept.truncate(most + 1);
        if kept.len() > most {
            bound = kept[most].0;
        }
    }
    let spell = |&(_, last): &(f64, usize)| {
        let chain = std::iter::successors(Some(&links[last]), |link| Some(&links[link.1]));
        Term::product(chain.map_while(|link| link.0.clone()).collect::<Vec<_>>())
    };
    kept[1..].iter().map(spell).collect()
}

/// The `most` simplest pieces that are an atom, alone or times a monomial. The monomials are in order.
pub fn cheapest_products(atoms: &[Named], monomials: &[Term], most: usize) -> Vec<Named> {
    let one = Term::constant(Constant::ONE);
    let monomials: Vec<(f64, &Term)> =
        std::iter::once(&one).chain(monomials.iter().take(most / 8)).map(|term| (rank(term), term)).collect();
    let atoms: Vec<(f64, &Named)> = atoms.iter().map(|atom| (rank(&atom.1), atom)).collect();
    let within = |bound: f64, atom: f64| monomials.partition_point(|monomial| atom + monomial.0 <= bound);
    let mut bounds = (0..160).map(|step| 0.25 * f64::from(step));
    let bound = bounds.find(|&bound| atoms.iter().map(|atom| within(bound, atom.0)).sum::<usize>() >= most);
    let mut chosen: Vec<(f64, &Term, &Named)> = Vec::new();
    for &(price, atom) in &atoms {
        let partners = &monomials[..within(bound.unwrap_or(f64::INFINITY), price)];
        chosen.extend(partners.iter().map(|&(other, monomial)| (price + other, monomial, atom)));
    }
    chosen.sort_by(|a, b| a.0.total_cmp(&b.0));
    chosen.into_iter().take(most).map(|(_, monomial, (name, atom))| (*name, monomial.times(atom))).collect()
}
