//! Choosing the units of every value in a network, from the values that real data gives.

use anyhow::{Result, ensure};
use misfit_core::internals::network::{self as integer, Layers, Network, ONE};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::layer::Counts;
use super::pack::OwnedLayer;
use crate::fit::network::{Activation, Autoencoder, Layer, Likelihood};
use crate::plan::Cpu;

/// Calibration rows beyond this many are thinned out evenly.
const MAX_ROWS: usize = 1024;
/// How far beyond the calibration's range a 16-bit value can go, so that anomalies seldom clip.
const WORD_HEADROOM: f64 = 16.0;
/// The same for a byte, which has little to spare.
const BYTE_HEADROOM: f64 = 1.5;
/// Hidden values are bytes if the rounding then adds at most this share to the squared error.
const BYTE_TOLERANCE: f64 = 0.005;

/// The bytes of a [`Network`].
#[derive(Clone, Debug, PartialEq)]
pub struct OwnedNetwork {
    encoder: Vec<u8>,
    decoder: Vec<u8>,
    code_step: f32,
    variational: Option<(OwnedLayer, integer::Likelihood)>,
}

impl OwnedNetwork {
    /// Lends the network.
    pub fn network(&self) -> Network<'_> {
        Network {
            encoder: Layers::new(&self.encoder),
            decoder: Layers::new(&self.decoder),
            code_step: self.code_step,
            variational: self.variational.as_ref().map(|(head, likelihood)| integer::Variational {
                log_variance: head.layer(),
                likelihood: *likelihood,
            }),
        }
    }
}

/// Quantizes a network, given typical inputs in scaled units, one a row.
///
/// Features, codes and reconstructions have 16 bits. Hidden values have 8, which is faster, unless
/// that measurably changes the reconstructions.
pub fn quantize(float: &Autoencoder, rows: ArrayView2<f32>, cpu: Cpu) -> Result<OwnedNetwork> {
    ensure!(rows.nrows() > 0, "there is no data to calibrate the network on; give it some");
    let stride = rows.nrows().div_ceil(MAX_ROWS) as isize;
    let counts = rows.slice(s![..;stride, ..]).mapv(|x| (x * f32::from(ONE)).round() as i16);
    let features = Values {
        exact: counts.mapv(|count| f32::from(count) / f32::from(ONE)),
        counts: counts.as_standard_layout().into_owned(),
        units: Units::of_features(rows.ncols()),
    };
    let (network, output) = lower(float, &features, true, cpu)?;
    let has_hidden = float.encoder.len() + float.decoder.len() > 2;
    if has_hidden && added_error(&features, &output) > BYTE_TOLERANCE {
        return Ok(lower(float, &features, false, cpu)?.0);
    }
    Ok(network)
}

/// The squared error that rounding adds, as a share of the float network's own. Every feature
/// counts alike, since a score may weigh each by how well it is usually reconstructed.
fn added_error(features: &Values, output: &Values) -> f64 {
    let rounded = output.counts.mapv(|count| f32::from(count) / f32::from(ONE));
    let added = column_means(&(rounded - &output.exact).pow2());
    let own = column_means(&(&features.exact - &output.exact).pow2());
    // Or a feature that is reconstructed exactly would make any rounding look large.
    let floor = 0.05 * own.mean().unwrap_or(0.0) + f64::MIN_POSITIVE;
    (added / (own + floor)).mean().unwrap_or(0.0)
}

fn lower(
    float: &Autoencoder,
    features: &Values,
    bytes: bool,
    cpu: Cpu,
) -> Result<(OwnedNetwork, Values)> {
    // Gives a half's hidden layers, the values that leave them, and its last layer.
    let hidden = |half: &[Layer], mut values: Values| {
        let mut packed = Vec::new();
        for layer in &half[..half.len() - 1] {
            let units = |exact: &_| Units::of_hidden(exact, layer.activation, bytes);
            let (layer, next) = values.through(layer, units, cpu)?;
            packed.extend(layer.0);
            values = next;
        }
        anyhow::Ok((packed, values, half[half.len() - 1].clone()))
    };
    let like_features = |exact: &Array2<f32>| Units::of_features(exact.ncols());

    let (mut encoder, values, last) = hidden(&float.encoder, features.clone())?;
    let sampled = float.variational.is_some();
    let units = |exact: &_| Units::of_code(exact, last.activation, sampled);
    let (layer, code) = values.through(&last, units, cpu)?;
    encoder.extend(layer.0);
    let code_step = code.units.steps[0] as f32;

    let mut variational = None;
    if let Some(float) = &float.variational {
        let likelihood = match float.likelihood {
            Likelihood::Gaussian { deviation } => integer::Likelihood::Gaussian { deviation },
            Likelihood::Bernoulli => integer::Likelihood::Bernoulli,
        };
        variational =
            Some((values.through(&float.log_variance, like_features, cpu)?.0, likelihood));
    }

    let (mut decoder, values, last) = hidden(&float.decoder, code)?;
    let (layer, output) = values.through(&last, like_features, cpu)?;
    decoder.extend(layer.0);
    Ok((OwnedNetwork { encoder, decoder, code_step, variational }, output))
}

fn column_means<T: Copy + Into<f64>>(rows: &Array2<T>) -> Array1<f64> {
    rows.fold_axis(Axis(0), 0.0, |sum, &value| sum + value.into()) / rows.nrows() as f64
}

/// For each of a layer's outputs, `count = value / step + zero`.
#[derive(Clone)]
struct Units {
    steps: Array1<f64>,
    zeros: Array1<f64>,
    bytes: bool,
}

impl Units {
    fn uniform(len: usize, step: f64) -> Self {
        Self { steps: Array1::from_elem(len, step), zeros: Array1::zeros(len), bytes: false }
    }

    fn of_features(len: usize) -> Self {
        Self::uniform(len, 1.0 / f64::from(ONE))
    }

    /// One step for the whole code, so that distances between codes keep their meaning.
    fn of_code(exact: &Array2<f32>, activation: Activation, sampled: bool) -> Self {
        if matches!(activation, Activation::Sigmoid | Activation::Tanh) {
            return Self::of_features(exact.ncols());
        }
        // A sampled code has the prior's range, however little of it the data uses.
        let least = if sampled { 1.0 } else { 1.0 / f32::from(ONE) };
        let largest = exact.fold(least, |most, value| most.max(value.abs()));
        Self::uniform(exact.ncols(), (largest * WORD_HEADROOM as f32 / 32768.0).into())
    }

    /// Each output gets its own range, which the next layer's weights absorb.
    fn of_hidden(exact: &Array2<f32>, activation: Activation, bytes: bool) -> Self {
        if matches!(activation, Activation::Sigmoid | Activation::Tanh) {
            return Self::of_features(exact.ncols());
        }
        let high = exact.fold_axis(Axis(0), f64::MIN, |most, &value| most.max(value.into()));
        let low = match activation {
            Activation::Relu => Array1::zeros(exact.ncols()),
            _ => exact.fold_axis(Axis(0), f64::MAX, |least, &value| least.min(value.into())),
        };
        let spans = &high - &low;
        // An output that the calibration hardly moved may yet move on other data.
        let least = (spans.mean().unwrap_or(0.0) / 2.0).max(1e-6);
        let per_count = if bytes { BYTE_HEADROOM / 255.0 } else { WORD_HEADROOM / 32767.0 };
        let steps = spans.mapv(|span| span.max(least) * per_count);
        let zeros = match activation {
            Activation::Relu => Array1::from_elem(steps.len(), if bytes { -128.0 } else { 0.0 }),
            _ => -(high + low) / 2.0 / &steps,
        };
        Self { steps, zeros, bytes }
    }
}

/// The calibration rows at one place in the network, as both versions of it compute them.
#[derive(Clone)]
struct Values {
    exact: Array2<f32>,
    counts: Array2<i16>,
    units: Units,
}

impl Values {
    /// Quantizes the next layer, and passes the rows through it.
    fn through(
        &self,
        layer: &Layer,
        choose_units: impl Fn(&Array2<f32>) -> Units,
        cpu: Cpu,
    ) -> Result<(OwnedLayer, Self)> {
        let sums = self.exact.dot(&layer.weights.t()) + &layer.bias;
        let exact = sums.mapv(|sum| layer.activation.apply(sum));
        let units = choose_units(&exact);
        let output_steps = units.steps.view().insert_axis(Axis(1));
        // Matching the two means cancels the average error of this layer and all before it.
        let counts = Counts {
            weights: layer.weights.mapv(f64::from) * &self.units.steps / output_steps,
            centre: column_means(&self.counts),
            level: column_means(&sums) / &units.steps + &units.zeros,
            byte_inputs: self.units.bytes,
            activation: match layer.activation {
                _ if units.bytes => integer::Activation::Byte,
                Activation::Linear => integer::Activation::Linear,
                Activation::Relu => integer::Activation::Relu,
                Activation::Sigmoid => integer::Activation::Sigmoid,
                Activation::Tanh => integer::Activation::Tanh,
            },
        };
        let owned = counts.round()?.pack(cpu)?;

        let (inputs, outputs) = (self.counts.ncols(), exact.ncols());
        let mut counts = vec![0; exact.len()];
        let mut scratch = vec![0; owned.layer().scratch_words()];
        let rows = self.counts.as_slice().expect("counts are stored row by row").chunks(inputs);
        for (input, output) in rows.zip(counts.chunks_mut(outputs)) {
            owned.layer().apply(input, output, &mut scratch);
        }
        let counts = Array2::from_shape_vec(exact.dim(), counts)?;
        Ok((owned, Self { exact, counts, units }))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::fit::network::Variational;

    fn normal(rng: &mut ChaCha8Rng, rows: usize, columns: usize) -> Array2<f32> {
        Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal))
    }

    /// A variational 21-13-5-13-21 and rows for it.
    fn example(hidden: Activation, output: Activation) -> (Autoencoder, Array2<f32>) {
        let mut rng = ChaCha8Rng::seed_from_u64(3);
        let mut layer = |columns, rows, activation| Layer {
            weights: normal(&mut rng, rows, columns) / (columns as f32).sqrt(),
            bias: normal(&mut rng, 1, rows).row(0).to_owned() * 0.3,
            activation,
        };
        let float = Autoencoder {
            encoder: vec![layer(21, 13, hidden), layer(13, 5, Activation::Linear)],
            decoder: vec![layer(5, 13, hidden), layer(13, 21, output)],
            variational: Some(Variational {
                log_variance: layer(13, 5, Activation::Linear),
                likelihood: Likelihood::Bernoulli,
            }),
        };
        (float, normal(&mut rng, 300, 21))
    }

    /// Real codes, reconstructions and spreads, side by side.
    fn run(network: Network, rows: &Array2<f32>) -> Array2<f32> {
        let mut scratch = vec![-1; network.check().unwrap().scratch_words];
        let mut results = Vec::new();
        for row in rows.rows() {
            let input: Vec<i16> = row.iter().map(|x| (x * 1024.0).round() as i16).collect();
            let (mut code, mut output, mut spread) = ([0; 5], [0; 21], [0.0; 5]);
            network.encode(&input, &mut code, &mut scratch);
            network.decode(&code, &mut output, &mut scratch);
            network.spread(&input, &mut spread, &mut scratch).unwrap();
            results.extend(code.map(|count| f32::from(count) * network.code_step));
            results.extend(output.map(|count| f32::from(count) / 1024.0));
            results.extend(spread.map(|deviation| 2.0 * deviation.ln()));
        }
        Array2::from_shape_vec((rows.nrows(), 31), results).unwrap()
    }

    #[test]
    fn every_activation_follows_the_float_network_alike_on_every_cpu() {
        let all = [Activation::Linear, Activation::Relu, Activation::Sigmoid, Activation::Tanh];
        for (hidden, output) in
            all.into_iter().flat_map(|hidden| all.map(|output| (hidden, output)))
        {
            let (float, rows) = example(hidden, output);
            let head = &float.variational.as_ref().unwrap().log_variance;
            let logs = head.apply(float.encoder[0].apply(rows.view()).view());
            let (codes, outputs) = (float.encode(rows.view()), float.reconstruct(rows.view()));
            let expected = ndarray::concatenate![Axis(1), codes, outputs, logs];

            let [m0, m4, m55] = [Cpu::M0, Cpu::M4, Cpu::M55]
                .map(|cpu| run(quantize(&float, rows.view(), cpu).unwrap().network(), &rows));
            assert!(m0 == m4 && m4 == m55);
            let errors = m4 - expected;
            assert!(errors.pow2().mean().unwrap().sqrt() < 0.02, "{hidden:?} {output:?}");
            assert!(errors.iter().all(|error| error.abs() < 0.1), "{hidden:?} {output:?}");
        }
    }

    #[test]
    fn hidden_values_are_bytes_unless_the_fit_is_finer_than_bytes() {
        let hidden_activation = |float: &Autoencoder, rows: &Array2<f32>| {
            let owned = quantize(float, rows.view(), Cpu::M4).unwrap();
            owned.network().encoder.iter().next().unwrap().activation()
        };
        let (float, rows) = example(Activation::Relu, Activation::Linear);
        assert_eq!(hidden_activation(&float, &rows), integer::Activation::Byte);

        let identity =
            |activation| Layer { weights: Array2::eye(21), bias: Array1::zeros(21), activation };
        let encoder = vec![identity(Activation::Relu), identity(Activation::Linear)];
        let float = Autoencoder { decoder: encoder.clone(), encoder, variational: None };
        assert_eq!(hidden_activation(&float, &rows.abs()), integer::Activation::Relu);
    }

    #[test]
    fn draws_repeat_and_follow_their_distributions() {
        let (float, rows) = example(Activation::Relu, Activation::Sigmoid);
        let owned = quantize(&float, rows.view(), Cpu::M4).unwrap();
        let mut network = owned.network();
        let deviation = |counts: &[i16], mean: f32| {
            (counts.iter().map(|&x| (f32::from(x) - mean).powi(2)).sum::<f32>() / 1e4).sqrt()
        };
        let [mut code, mut again] = [[0; 10_000]; 2];
        network.draw_code(&mut integer::Random::new(1), &mut code).unwrap();
        network.draw_code(&mut integer::Random::new(1), &mut again).unwrap();
        assert_eq!(code, again);
        assert!((deviation(&code, 0.0) * network.code_step - 1.0).abs() < 0.03);

        let mut random = integer::Random::new(2);
        let mut pixels = [ONE / 4; 10_000];
        network.draw_example(&mut random, &mut pixels).unwrap();
        assert!(pixels.iter().all(|pixel| [0, ONE].contains(pixel)));
        assert!(pixels.iter().filter(|&&pixel| pixel == ONE).count().abs_diff(2500) < 150);

        let gaussian = integer::Likelihood::Gaussian { deviation: 0.5 };
        network.variational.as_mut().unwrap().likelihood = gaussian;
        let mut features = [100; 10_000];
        network.draw_example(&mut random, &mut features).unwrap();
        assert!((deviation(&features, 100.0) - 512.0).abs() < 15.0);

        network.variational = None;
        let refusal = network.draw_code(&mut random, &mut code);
        assert_eq!(refusal, Err(misfit_core::Error::NotVariational));
    }
}
