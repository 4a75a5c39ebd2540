//! The exact share of hereditary models that contain a submodel.
//!
//! Once the effects that are parents have been chosen, the others are a free choice among those
//! allowed. Parents that play the same part, as the factors of a response surface do, form a class,
//! and only the number taken from each class matters.

use super::space::binomial;
use super::{Heredity, Space};

/// Choices of parents beyond which sampling is quicker. A response surface has at most a few thousand.
const CHOICES: f64 = 70_000.0;

/// For each hereditary submodel, its share of the models of `size` effects. `None` if too irregular to count.
pub fn shares(space: &Space, size: usize, submodels: &[Vec<usize>]) -> Option<Vec<f64>> {
    let is_parent = |e: usize| space.heredity != Heredity::None && !space.children[e].is_empty();
    let (parents, leaves): (Vec<usize>, Vec<usize>) = (0..space.effects()).partition(|&e| is_parent(e));
    let classes = classes(space, &parents)?;
    let held = |model: &[usize]| -> (Vec<usize>, usize) {
        let of_class = classes.iter().map(|class| class.iter().filter(|e| model.contains(e)).count());
        (of_class.collect(), model.iter().filter(|&&effect| !is_parent(effect)).count())
    };
    let wanted: Vec<_> = submodels.iter().map(|model| held(model)).chain([held(&[])]).collect();

    let mut counts = vec![0.0; wanted.len()];
    let mut taken = vec![0; classes.len()];
    loop {
        let chosen: Vec<usize> = classes.iter().zip(&taken).flat_map(|(c, &n)| &c[..n]).copied().collect();
        let present = space.flags(&chosen);
        if chosen.len() <= size && chosen.iter().all(|&effect| space.allows(effect, &present)) {
            let allowed = leaves.iter().filter(|&&leaf| space.allows(leaf, &present)).count();
            for (count, (held, held_leaves)) in counts.iter_mut().zip(&wanted) {
                let of_class = classes.iter().zip(&taken).zip(held);
                let parents: f64 = of_class.map(|((class, &n), &held)| ways(class.len(), n, held)).product();
                *count += parents * ways(allowed, size - chosen.len(), *held_leaves);
            }
        }
        let Some(class) = (0..classes.len()).find(|&class| taken[class] < classes[class].len()) else {
            break;
        };
        taken[..class].fill(0);
        taken[class] += 1;
    }
    let total = counts.pop()?;
    Some(counts.into_iter().map(|count| count / total).collect())
}

/// The ways to take `k` of `n` things that include `held` given ones.
fn ways(n: usize, k: usize, held: usize) -> f64 {
    if held > k.min(n) { 0.0 } else { binomial(n - held, k - held) }
}

fn classes(space: &Space, parents: &[usize]) -> Option<Vec<Vec<usize>>> {
    let mut classes: Vec<Vec<usize>> = Vec::new();
    for &parent in parents {
        match classes.iter_mut().find(|class| interchangeable(space, class[0], parent)) {
            Some(class) => class.push(parent),
            None => classes.push(vec![parent]),
        }
        if classes.iter().map(|class| (class.len() + 1) as f64).product::<f64>() > CHOICES {
            return None;
        }
    }
    Some(classes)
}

/// Whether exchanging two main effects, and their children with them, leaves the space as it is.
fn interchangeable(space: &Space, a: usize, b: usize) -> bool {
    let is_simple = |e: usize| {
        space.parents[e].is_empty() && space.children[e].iter().all(|&child| space.children[child].is_empty())
    };
    let partners = |own: usize, other: usize| {
        let families = space.children[own].iter().map(|&child| &space.parents[child]);
        let mut partners: Vec<Vec<usize>> = families
            .filter(|family| !family.contains(&other))
            .map(|family| family.iter().copied().filter(|&parent| parent != own).collect())
            .collect();
        partners.sort_unstable();
        partners
    };
    is_simple(a) && is_simple(b) && partners(a, b) == partners(b, a)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64Mcg;

    use super::super::testing::second_order;
    use super::*;

    fn agrees_with_enumeration(space: &Space, size: usize) {
        let list = |size| space.enumerate(size, 99_999).unwrap().chunks(size).map(<[_]>::to_vec).collect();
        let models: Vec<Vec<usize>> = list(size);
        let submodels = [list(1), list(2), list(3)].concat();
        for (submodel, share) in submodels.iter().zip(shares(space, size, &submodels).unwrap()) {
            let count = models.iter().filter(|model| submodel.iter().all(|e| model.contains(e))).count();
            assert!((share - count as f64 / models.len() as f64).abs() < 1e-12, "{submodel:?} in {space:?}");
        }
    }

    #[test]
    fn response_surfaces_and_random_hierarchies_agree_with_enumeration() {
        let mut random = Pcg64Mcg::seed_from_u64(0);
        for heredity in [Heredity::None, Heredity::Weak, Heredity::Strong] {
            agrees_with_enumeration(&second_order(5, 2, heredity), 5);
            for _ in 0..20 {
                let parents = (0..10).map(|e| (0..e).filter(|_| random.random_bool(0.2)).collect()).collect();
                agrees_with_enumeration(&Space::new(parents, heredity).unwrap(), 4);
            }
        }
    }

    #[test]
    fn sixty_factors_are_counted() {
        let shares = shares(&second_order(60, 30, Heredity::Weak), 20, &[vec![0], vec![59]]).unwrap();
        assert!(0.0 < shares[1] && shares[1] < shares[0] && shares[0] < 1.0);
    }
}
