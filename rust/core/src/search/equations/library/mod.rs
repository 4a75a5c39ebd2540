//! The pieces that moves insert, evaluated once and scored by matrix products.

mod basis;
mod curves;
mod dictionary;
mod grammar;
mod monomials;
mod pairs;
mod pieces;

pub use basis::Basis;
pub use curves::dictionaries as curves_of;
pub use dictionary::{Dictionary, Piece, ScoreTest, Use, log_magnitudes};
pub use monomials::monomials;
use pieces::named;

use super::problem::Problem;
use crate::expression::{Factor, Sum, Term};
use crate::{Table, work};

/// Over this many columns or fewer, there is room for all small formulas, and for curves of reciprocals.
const FEW_COLUMNS: usize = 3;

/// A piece, after the name of its family. Monomials, which no search can do without, have an empty name.
pub type Named = (&'static str, Term);

/// The families of pieces and of curves.
pub fn names() -> impl Iterator<Item = &'static str> {
    pieces::names().chain([grammar::NAME]).chain(curves::names())
}

/// Pieces to add, and pieces to multiply by.
pub struct Dictionaries {
    pub addends: Dictionary,
    pub factors: Dictionary,
}

/// The large dictionaries, over the columns that matter.
pub struct LargeLibrary {
    pub columns: Vec<usize>,
    pub pieces: Dictionaries,
    pub polynomials: Dictionary,
    /// The curves of every column, and the simplest monomials.
    pub curves: Dictionaries,
    pub curves_of_each: Vec<Dictionaries>,
}

pub struct Library {
    /// Pieces of one or two columns, and the feature beam's, on many rows.
    pub small: Dictionaries,
    /// Its factors, on the rows of the sparse regressions.
    pub first_factors: Dictionary,
    pub large: Option<LargeLibrary>,
}

/// The powers of a column whose curves are tried, in a search over `width` columns.
pub fn indexes_of(problem: &Problem, column: usize, width: usize) -> Vec<Term> {
    let powers: &[f64] = match problem.summaries[column] {
        summary if summary.binary => &[],
        summary if summary.positive && width <= FEW_COLUMNS => &[1.0, -1.0],
        _ => &[1.0],
    };
    powers.iter().map(|&power| Factor::column(column, power).into()).collect()
}

impl Dictionaries {
    fn new(problem: &Problem, addends: Vec<Named>, factors: Vec<Named>, table: &Table) -> Self {
        let (addends, factors) = work::join(
            || Dictionary::new(problem, addends, table, Use::Addend),
            || Dictionary::new(problem, factors, table, Use::Factor),
        );
        Self { addends, factors }
    }
}

impl Library {
    pub fn new(problem: &Problem, features: &[Sum]) -> Self {
        let (addends, factors) = pieces::small(problem, features);
        let first_factors = Dictionary::new(problem, factors.clone(), &problem.quick.table, Use::Factor);
        let small = Dictionaries::new(problem, addends, factors, &problem.broad.table);
        Self { small, first_factors, large: None }
    }

    /// Builds the large dictionaries over `columns`.
    pub fn enlarge(&mut self, problem: &Problem, columns: Vec<usize>) {
        let table = &problem.quick.table;
        let large = || {
            let formulas = || named(grammar::NAME, grammar::formulas(problem, &columns));
            let ((mut addends, mut factors), formulas) =
                work::join(|| pieces::large(problem, &columns), formulas);
            factors.extend(formulas.iter().filter(|(_, term)| grammar::is_one_call(term)).cloned());
            addends.extend(formulas.into_iter().filter(|(_, term)| !grammar::is_bracket(term)));
            Dictionaries::new(problem, addends, factors, table)
        };
        let small = || {
            let indexes: Vec<Term> =
                columns.iter().flat_map(|&column| indexes_of(problem, column, columns.len())).collect();
            let plain = named("", monomials(problem, &columns, 8 * columns.len()));
            let curves = curves::dictionaries(problem, &indexes, plain);
            let polynomials = named("", monomials::polynomials(problem, &columns));
            let of_each = work::map(indexes.chunks(1), |index| curves::dictionaries(problem, index, vec![]));
            (Dictionary::new(problem, polynomials, table, Use::Addend), curves, of_each)
        };
        let (pieces, (polynomials, curves, curves_of_each)) = work::join(large, small);
        self.large = Some(LargeLibrary { columns, pieces, polynomials, curves, curves_of_each });
    }
}
