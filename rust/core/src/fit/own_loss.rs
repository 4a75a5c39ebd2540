//! A loss that the user wrote as a formula, differentiated by the evaluator.

use crate::eval::{Evaluator, Program};
use crate::expression::{Base, Constant, Function, Sum, Term};
use crate::{Table, kernels};

/// A row's loss, over the observed value in column 0 and the predicted one in column 1.
#[derive(Debug)]
pub struct OwnLoss {
    /// Its only parameter is added to the prediction, so that its derivative is the prediction's.
    program: Program,
}

impl OwnLoss {
    pub fn new(mut loss: Sum) -> Self {
        loss.each_constant_mut(&mut |constant| *constant = Constant::fixed(constant.value));
        let mut moved = Sum::column(1);
        moved.terms.push(Term::constant(Constant { value: 0.0, free: true, parameter: Some(0) }));
        loss.substitute(&|column| match column {
            0 => Base::Column(0),
            _ => Base::Call(Function::Group, moved.clone()),
        });
        Self { program: Program::new(&loss) }
    }

    /// As [`Likelihood::linearise`](super::Likelihood::linearise), given the root weights in `seed` and the plain
    /// residuals, none of which counts as less than `least`. A perfect prediction has no loss.
    pub fn linearise(
        &self,
        values: &[f64],
        target: &[f64],
        least: f64,
        seed: &mut [f64],
        residual: &mut [f64],
    ) -> f64 {
        let (mut evaluator, mut slopes) = (Evaluator::default(), Vec::new());
        let perfect = Table::new(target.len(), [target.to_vec(), target.to_vec()]);
        let mut losses = evaluator.forward(&self.program, &perfect).to_vec();
        let table = perfect.with_column(1, values.to_vec());
        kernels::update(&mut losses, evaluator.forward(&self.program, &table), |perfect, loss| {
            loss - kernels::finite_or_zero(perfect)
        });
        let weights: Vec<f64> = seed.iter().map(|root| root * root).collect();
        evaluator.backward(&self.program, &weights);
        evaluator.jacobian(&self.program, &table, &mut slopes);
        for ((seed, residual), slope) in seed.iter_mut().zip(residual).zip(slopes) {
            *seed = kernels::finite_or_zero(0.5 * slope.abs() / residual.abs().max(least)).sqrt();
            *residual = kernels::finite_or_zero(-0.5 * slope / *seed);
        }
        kernels::total(&losses, &weights, |loss, weight| if weight == 0.0 { 0.0 } else { loss * weight })
    }
}
