//! What training minimises, and its gradient.
//!
//! Every kind takes the same path, and the steps in brackets are all that sets one apart:
//!
//! ```text
//! example → [noise] → encoder → [draw from the posterior] → decoder → error against the example
//!                     [contraction]   [divergence]
//! ```

use std::f64::consts::TAU;

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip, s};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::calculus::{Gradient, through};
use super::contraction::Contraction;
use super::posterior::Posterior;
use crate::fit::network::{Layer, Likelihood};
use crate::fit::{Examples, FitOptions, Kind, Loss, Noise};

/// Keeps a Gaussian decoder's likelihood finite on data that it can reconstruct exactly.
const LEAST_VARIANCE: f64 = 1e-4;
/// At its full weight from the start, the prior silences part of an image's code for good. So it
/// comes in over this share of the run.
const PRIOR_WARM_UP: f32 = 0.3;

/// The loss of one kind of autoencoder. Its layers are the encoder's, then as many of the decoder's.
pub(super) struct Objective {
    loss: Loss,
    noise: Option<Noise>,
    contraction: f32,
    variational: bool,
    is_image: bool,
    /// Taken from every input, because Adam is slow on inputs that are all of one sign.
    centre: Array1<f32>,
}

/// The parts of the loss, each summed over some examples.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    examples: f64,
    values: f64,
    error: f64,
    divergence: f64,
    jacobian: f64,
}

/// What the forward pass leaves for the backward pass.
struct Pass {
    input: Array2<f32>,
    /// One for each layer.
    outputs: Vec<Array2<f32>>,
    posterior: Option<Posterior>,
    contraction: Option<Contraction>,
}

impl Objective {
    pub fn new(options: &FitOptions, Examples { training, is_image, .. }: Examples) -> Self {
        Self {
            loss: options.loss(is_image),
            noise: options.noise(),
            contraction: options.contraction(),
            variational: options.kind == Kind::Vae,
            is_image,
            centre: training.sum_axis(Axis(0)) / training.nrows() as f32,
        }
    }

    /// Makes a trained `first` layer take inputs as they come.
    pub fn fold_centre(&self, first: &mut Layer) {
        first.bias -= &first.weights.dot(&self.centre);
    }

    /// If variational, moves the codes of `clean` onto the prior.
    pub fn standardise_code(
        &self,
        layers: &mut [Layer],
        clean: ArrayView2<f32>,
        rng: &mut ChaCha8Rng,
    ) {
        let posterior = self.forward(layers, clean, rng).posterior;
        if let (Some(posterior), ([.., head], [next, ..])) =
            (posterior, layers.split_at_mut(layers.len() / 2))
        {
            posterior.standardise(head, next);
        }
    }

    /// The parts of the loss on `clean`.
    pub fn measure(&self, layers: &[Layer], clean: ArrayView2<f32>, rng: &mut ChaCha8Rng) -> Sums {
        let pass = self.forward(layers, clean, rng);
        Sums {
            examples: clean.nrows() as f64,
            values: clean.len() as f64,
            error: error(self.loss, &pass.outputs[layers.len() - 1], clean),
            divergence: pass.posterior.map_or(0.0, |posterior| posterior.divergence()),
            jacobian: pass.contraction.map_or(0.0, |contraction| contraction.norm()),
        }
    }

    /// The loss of the mean example.
    pub fn total(&self, sums: Sums) -> f64 {
        self.unpenalised(sums) + f64::from(self.contraction) * sums.jacobian / sums.examples
    }

    /// The loss without the contraction. If variational, it is the negative ELBO in nats.
    pub fn unpenalised(&self, sums: Sums) -> f64 {
        let mut error = sums.error;
        if self.variational && self.loss == Loss::Mse {
            let variance = variance(sums.error, sums.values);
            error = 0.5 * (error / variance + sums.values * (TAU * variance).ln());
        }
        (error + sums.divergence) / sums.examples
    }

    /// If variational, the decoder's distribution that best explains the errors in `sums`.
    pub fn likelihood(&self, sums: Sums) -> Option<Likelihood> {
        self.variational.then(|| match self.loss {
            Loss::Bce => Likelihood::Bernoulli,
            Loss::Mse => {
                Likelihood::Gaussian { deviation: variance(sums.error, sums.values).sqrt() as f32 }
            }
        })
    }

    /// Adds the gradient of the loss, summed over the examples in `clean`, to `gradients`, when
    /// training has made `progress` from 0 to 1.
    pub fn backpropagate(
        &self,
        layers: &[Layer],
        clean: ArrayView2<f32>,
        progress: f32,
        rng: &mut ChaCha8Rng,
        gradients: &mut [Gradient],
    ) {
        let Pass { input, outputs, posterior, contraction } = self.forward(layers, clean, rng);
        let (depth, last) = (layers.len() / 2, layers.len() - 1);
        let bends = contraction.map_or(Vec::new(), |contraction| {
            contraction.backward(&layers[..depth], &outputs, self.contraction, gradients)
        });

        let divergence_weight =
            if self.is_image { (progress / PRIOR_WARM_UP).min(1.0) } else { 1.0 };
        let mut by_sums = self.by_last_sums(&layers[last], &outputs[last], clean);
        for index in (0..=last).rev() {
            if let Some(bend) = bends.get(index) {
                by_sums += bend;
            }
            let posterior = posterior.as_ref().filter(|_| index == depth);
            let codes = posterior.map(Posterior::codes);
            let before = if index == 0 { &input } else { &outputs[index - 1] };
            gradients[index].add_to_weights(&by_sums, codes.as_ref().unwrap_or(before));
            gradients[index].bias += &by_sums.sum_axis(Axis(0));
            if index > 0 {
                let by_input = by_sums.dot(&layers[index].weights);
                by_sums = match posterior {
                    Some(posterior) => posterior.backward(&by_input, divergence_weight),
                    None => through(layers[index - 1].activation, before, by_input),
                };
            }
        }
    }

    fn forward(&self, layers: &[Layer], clean: ArrayView2<f32>, rng: &mut ChaCha8Rng) -> Pass {
        let (encoder, decoder) = layers.split_at(layers.len() / 2);
        let mut input = clean.to_owned();
        if let Some(noise) = self.noise {
            noise.corrupt(&mut input, self.is_image, rng);
        }
        input -= &self.centre;
        let mut outputs = run(encoder, &input);
        let head = &outputs[encoder.len() - 1];
        let code = decoder[0].weights.ncols();
        let contraction = (self.contraction > 0.0).then(|| {
            // The rest of a head is no part of the code, and keeps a sign of zero.
            let mut signs = Array2::zeros(head.dim());
            let mut of_code = signs.slice_mut(s![.., ..code]);
            of_code.mapv_inplace(|_| if rng.random() { 1.0 } else { -1.0 });
            Contraction::new(encoder, &outputs, signs)
        });
        let posterior = self.variational.then(|| Posterior::draw(head.view(), code, rng));
        let codes = posterior.as_ref().map(Posterior::codes);
        outputs.extend(run(decoder, codes.as_ref().unwrap_or(head)));
        Pass { input, outputs, posterior, contraction }
    }

    /// The gradient of the error by what goes into the `last` layer's activation.
    fn by_last_sums(
        &self,
        last: &Layer,
        output: &Array2<f32>,
        clean: ArrayView2<f32>,
    ) -> Array2<f32> {
        let difference = output - &clean;
        let factor = match self.loss {
            // The sigmoid's slope cancels against the cross-entropy's.
            Loss::Bce => return difference,
            Loss::Mse if self.variational => {
                1.0 / variance(error(Loss::Mse, output, clean), clean.len() as f64) as f32
            }
            Loss::Mse => 2.0,
        };
        through(last.activation, output, difference * factor)
    }
}

impl std::ops::Add for Sums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            examples: self.examples + other.examples,
            values: self.values + other.values,
            error: self.error + other.error,
            divergence: self.divergence + other.divergence,
            jacobian: self.jacobian + other.jacobian,
        }
    }
}

/// The output of each of `layers` in turn.
fn run(layers: &[Layer], input: &Array2<f32>) -> Vec<Array2<f32>> {
    let mut outputs = Vec::new();
    for layer in layers {
        outputs.push(layer.apply(outputs.last().unwrap_or(input).view()));
    }
    outputs
}

fn error(loss: Loss, output: &Array2<f32>, clean: ArrayView2<f32>) -> f64 {
    // A saturated sigmoid rounds to exactly 1.
    let surprise = |share: f32, p: f32| if share == 0.0 { 0.0 } else { -share * p.max(1e-8).ln() };
    Zip::from(output).and(clean).fold(0.0, |sum, &y, &x| {
        sum + f64::from(match loss {
            Loss::Mse => (y - x) * (y - x),
            Loss::Bce => surprise(x, y) + surprise(1.0 - x, 1.0 - y),
        })
    })
}

/// A Gaussian decoder's variance is not a weight to tune: the likeliest is the mean squared error.
fn variance(squared_error: f64, values: f64) -> f64 {
    (squared_error / values).max(LEAST_VARIANCE)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;
    use crate::fit::descent::adam::Adam;
    use crate::fit::descent::layers::initial_layers;
    use crate::fit::tests::{examples, normal, options};

    /// Compares the gradient by every parameter with finite differences.
    fn check_gradient(flags: &str) {
        let options = options(flags);
        let rows = normal((3, 5), 0).mapv(|x| 0.5 + 0.5 * x.tanh());
        let mut layers = initial_layers(&options, examples(&rows), None).unwrap();
        // The last layer starts so small that errors in the others would hide behind it.
        layers.last_mut().unwrap().weights *= 10.0;
        // Correlations start at zero, where half of their gradient vanishes.
        let head = &mut layers[options.layers.len() - 1].weights;
        let noise = normal(head.dim(), 2);
        head.zip_mut_with(&noise, |weight, noise| {
            *weight += if *weight == 0.0 { 0.5 * noise } else { 0.0 }
        });
        let objective = Objective::new(&options, examples(&rows));
        let rng = ChaCha8Rng::seed_from_u64(1);
        let mut gradients: Vec<_> = layers.iter().map(Gradient::zero).collect();
        objective.backpropagate(&layers, rows.view(), 1.0, &mut rng.clone(), &mut gradients);

        for (index, gradient) in gradients.iter().enumerate() {
            for (at, &exact) in gradient.weights.iter().chain(&gradient.bias).enumerate() {
                let loss = |step: f32| {
                    let mut layers = layers.clone();
                    let Layer { weights, bias, .. } = &mut layers[index];
                    *weights.iter_mut().chain(bias).nth(at).unwrap() += step;
                    3.0 * objective.total(objective.measure(&layers, rows.view(), &mut rng.clone()))
                };
                // A ReLU's corner may lie within a step, on one side.
                let numeric = [(1e-3, -1e-3), (1e-3, 0.0), (0.0, -1e-3)]
                    .map(|(to, from)| (loss(to) - loss(from)) as f32 / (to - from));
                assert!(
                    numeric.iter().any(|slope| (exact - slope).abs() < 2e-3 * (1.0 + exact.abs())),
                    "{flags}: layer {index}, parameter {at}: {exact} against {numeric:?}"
                );
            }
        }
    }

    /// A decoder that is held fixed cannot turn its code to suit the posterior.
    #[test]
    fn a_full_posterior_closes_the_gap_that_a_diagonal_one_leaves() {
        let columns = normal((8, 2), 1);
        let loadings = columns.dot(&ndarray::array![[1.0, 1.0], [0.0, 0.3]]);
        let rows = normal((1000, 2), 2).dot(&loadings.t()) + normal((1000, 8), 3) * 0.3;
        let negative_elbo = |posterior| {
            let options = options(&format!("--kind vae --layers 2 --posterior {posterior}"));
            let (objective, rng) =
                (Objective::new(&options, examples(&rows)), &mut ChaCha8Rng::seed_from_u64(1));
            let mut layers = initial_layers(&options, examples(&rows), None).unwrap();
            let (mut adam, mut halves) = (
                Adam::new(&layers),
                [(); 2].map(|()| Vec::from_iter(layers.iter().map(Gradient::zero))),
            );
            for step in 0..2000 {
                layers[1].weights.assign(&loadings);
                objective.backpropagate(
                    &layers,
                    rows.slice(s![step % 10..;10, ..]),
                    1.0,
                    rng,
                    &mut halves[0],
                );
                adam.step(&mut layers, &mut halves, 0.03 * (1.0 - step as f32 / 2000.0));
            }
            objective.total(objective.measure(&layers, rows.view(), rng))
        };
        // The best diagonal posterior falls short of the true one by −½ ln(1 − correlation²).
        let precision = loadings.t().dot(&loadings) / 0.09 + Array2::<f32>::eye(2);
        let gap = -0.5 * (1.0 - precision[(0, 1)].powi(2) / precision.diag().product()).ln();
        let gain = (negative_elbo("diagonal") - negative_elbo("full")) as f32;
        assert!(gap > 1.0 && (gain - gap).abs() < 0.15, "{gain} against {gap}");
    }

    #[test]
    fn every_gradient_matches_finite_differences() {
        let kinds = [
            "ae",
            "dae",
            "dae --noise mask:0.3",
            "cae --contraction 2",
            "vae",
            "vae --posterior full",
            "vae --noise gaussian:0.1 --contraction 2",
        ];
        let ends = ["linear", "relu", "sigmoid --loss mse", "sigmoid --loss bce"];
        for kind in kinds {
            for activation in ["linear", "relu", "sigmoid", "tanh"] {
                for (end, layers) in ends.iter().flat_map(|end| [(end, "7"), (end, "4,3,2")]) {
                    check_gradient(&format!(
                        "--kind {kind} --layers {layers} --activation {activation} --output {end}"
                    ));
                }
            }
        }
    }
}
