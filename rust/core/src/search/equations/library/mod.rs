//! The pieces that moves insert, evaluated once and scored by matrix products.

mod basis;
mod dictionary;
mod grammar;
mod pairs;
mod pieces;
mod shapes;

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

pub use basis::Basis;
pub use dictionary::{Dictionary, Hit, Piece, Question, Use, log_magnitudes};
pub use pieces::monomials;

use super::problem::Problem;
use crate::expression::{Factor, Sum, Term};
use crate::{Table, work};

/// Shapes are kept for this many indexes, which bounds their memory at about 40 MB.
const MOST_SHAPES: usize = 96;

/// Over this many columns or fewer, all small formulas are pieces, up to this count.
const GRAMMAR_COLUMNS: usize = 3;
const FORMULAS: usize = 4500;

/// Pieces to add, and pieces to multiply by.
pub struct Shelf {
    pub addends: Dictionary,
    pub factors: Dictionary,
}

/// The large dictionaries, over the columns that matter.
pub struct Deep {
    pub columns: Vec<usize>,
    pub shelf: Shelf,
    pub polynomials: Dictionary,
    /// The shapes of every column, and the simplest monomials.
    pub curves: Shelf,
}

pub struct Library {
    /// Pieces of one or two columns, and the feature beam's, on many rows.
    pub broad: Shelf,
    /// Its factors, on the rows of the sparse regressions.
    pub first_factors: Dictionary,
    pub deep: Option<Deep>,
    shapes: Mutex<FxHashMap<u64, Arc<Shelf>>>,
}

/// The powers of a column whose shapes are tried, in a search over `width` columns.
pub fn indexes_of(problem: &Problem, column: usize, width: usize) -> Vec<Term> {
    let powers: &[f64] = match problem.profiles[column] {
        profile if profile.binary => &[],
        profile if profile.positive && width <= GRAMMAR_COLUMNS => &[1.0, -1.0],
        _ => &[1.0],
    };
    powers.iter().map(|&power| Factor::column(column, power).into()).collect()
}

impl Shelf {
    fn new(problem: &Problem, addends: Vec<Term>, factors: Vec<Term>, table: &Table) -> Self {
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
        let broad = Shelf::new(problem, addends, factors, &problem.broad.table);
        Self { broad, first_factors, deep: None, shapes: Mutex::default() }
    }

    /// Builds the large dictionaries over `columns`.
    pub fn deepen(&mut self, problem: &Problem, columns: Vec<usize>) {
        let table = &problem.quick.table;
        let large = || {
            let is_natural = |&column: &usize| (0.05..20.0).contains(&problem.profiles[column].typical);
            let has_room = columns.len() <= GRAMMAR_COLUMNS && columns.iter().all(is_natural);
            let formulas = || if has_room { grammar::formulas(problem, &columns, FORMULAS) } else { vec![] };
            let ((mut addends, mut factors), formulas) =
                work::join(|| pieces::large(problem, &columns), formulas);
            factors.extend(formulas.iter().filter(|term| pieces::is_plain_factor(term)).cloned());
            addends.extend(formulas.into_iter().filter(|term| !grammar::is_bracket(term)));
            Shelf::new(problem, addends, factors, table)
        };
        let small = || {
            let indexes: Vec<Term> =
                columns.iter().flat_map(|&column| indexes_of(problem, column, columns.len())).collect();
            let mut plain = monomials(problem, &columns, 8 * columns.len());
            if let Ok(pair) = columns[..].try_into() {
                plain.extend(shapes::plane_waves(problem, pair));
            }
            let curves = shapes::shelf(problem, &indexes, plain);
            (Dictionary::new(problem, pieces::polynomials(problem, &columns), table, Use::Addend), curves)
        };
        let (shelf, (polynomials, curves)) = work::join(large, small);
        self.deep = Some(Deep { columns, shelf, polynomials, curves });
    }

    /// Curves of one `index`, each over a grid of scales.
    pub fn shapes(&self, problem: &Problem, index: &Term) -> Arc<Shelf> {
        let key = index.fingerprint(&f64::to_bits);
        let cache = || self.shapes.lock().expect("no panic while the cache is held");
        if let Some(shelf) = cache().get(&key) {
            return shelf.clone();
        }
        let shelf = Arc::new(shapes::shelf(problem, std::slice::from_ref(index), Vec::new()));
        let mut cache = cache();
        if cache.len() >= MOST_SHAPES {
            cache.clear();
        }
        cache.insert(key, shelf.clone());
        shelf
    }
}
