//! Adam (Kingma and Ba): steps scaled by running means of the gradient and of its square.

use ndarray::{Array, Dimension};
use rayon::prelude::*;

use super::calculus::Gradient;
use crate::fit::network::Layer;

/// The means span about 10 and 100 steps. The usual 1,000 would be a large part of a whole run.
const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.99;
/// Keeps a step finite where the gradient has been zero.
const EPSILON: f32 = 1e-8;
/// Added to every gradient, so that the means of an idle weight never decay into subnormal
/// numbers, which many processors handle a hundred times more slowly.
const TRICKLE: f32 = 1e-15;
/// The number of parameters that is worth a thread's while.
const SHARE: usize = 1 << 15;

pub(super) struct Adam {
    steps: i32,
    /// For each layer, the running means of the gradient and of its square.
    moments: Vec<[Gradient; 2]>,
}

impl Adam {
    pub fn new(layers: &[Layer]) -> Self {
        let moments = layers.iter().map(|layer| [layer; 2].map(Gradient::zero)).collect();
        Self { steps: 0, moments }
    }

    /// Moves `layers` against the sum of the two `halves` of a gradient, and clears those.
    pub fn step(&mut self, layers: &mut [Layer], halves: &mut [Vec<Gradient>; 2], rate: f32) {
        self.steps = self.steps.saturating_add(1);
        // Both means start at zero, and so are too small at first.
        let rate = rate * (1.0 - SQUARE_DECAY.powi(self.steps)).sqrt()
            / (1.0 - MEAN_DECAY.powi(self.steps));
        let [first, second] = halves;
        for (index, layer) in layers.iter_mut().enumerate() {
            let [mean, square] = &mut self.moments[index];
            let (a, b) = (&mut first[index], &mut second[index]);
            let weights = [&mut mean.weights, &mut square.weights, &mut a.weights, &mut b.weights];
            update(&mut layer.weights, weights, rate);
            let biases = [&mut mean.bias, &mut square.bias, &mut a.bias, &mut b.bias];
            update(&mut layer.bias, biases, rate);
        }
    }

    /// Whether every gradient so far had a finite square.
    pub fn is_finite(&self) -> bool {
        self.moments.iter().all(|[_, square]| square.weights.sum().is_finite())
    }
}

fn update<D: Dimension>(values: &mut Array<f32, D>, state: [&mut Array<f32, D>; 4], rate: f32) {
    let [mean, square, a, b] = state.map(shares);
    (shares(values), mean, square, a, b).into_par_iter().for_each(
        |(values, mean, square, a, b)| {
            let gradients = a.iter_mut().zip(b).map(|(a, b)| std::mem::take(a) + std::mem::take(b));
            for (((value, mean), square), gradient) in
                values.iter_mut().zip(mean).zip(square).zip(gradients)
            {
                let gradient = gradient + TRICKLE;
                *mean += (1.0 - MEAN_DECAY) * (gradient - *mean);
                *square += (1.0 - SQUARE_DECAY) * (gradient * gradient - *square);
                *value -= rate * *mean / (square.sqrt() + EPSILON);
            }
        },
    );
}

fn shares<D: Dimension>(array: &mut Array<f32, D>) -> rayon::slice::ChunksMut<'_, f32> {
    array.as_slice_mut().expect("parameters are stored row by row").par_chunks_mut(SHARE)
}
