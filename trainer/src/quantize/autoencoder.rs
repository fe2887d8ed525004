//! A whole network in integers: in bytes where that does no harm, or else in words.

use anyhow::{Result, ensure};
use misfit_core::internals::network::{self as integer, Layers, Network, ONE};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::operators::are_dense;
use super::pack::OwnedLayer;
use super::units::Role;
use super::values::{Setting, Values, column_means};
use crate::fit::network::{Autoencoder, Likelihood, Step};
use crate::fit::operator::Operator;
use crate::plan::Cpu;

/// Calibration rows beyond this many are thinned out evenly.
const MAX_ROWS: usize = 1024;
/// Or beyond this many values of one layer. Every place of a convolution is an example for it.
const MAX_VALUES: usize = 1 << 22;
/// Hidden values are bytes if the rounding then adds at most this share to the squared error.
const BYTE_TOLERANCE: f64 = 0.005;
/// In a convolutional network, whose layers are many and narrow, it must also move the output by at
/// most this share of its deviation.
const BYTE_DIFFERENCE: f64 = 0.025;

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
pub fn quantize(
    float: &Autoencoder<impl Step>,
    rows: ArrayView2<f32>,
    cpu: Cpu,
) -> Result<OwnedNetwork> {
    ensure!(rows.nrows() > 0, "there is no data to calibrate the network on; give it some");
    let operators = Vec::from_iter(float.encoder.iter().chain(&float.decoder).map(Step::operator));
    let widest = operators.iter().map(Operator::outputs).max().unwrap_or(1);
    let stride = rows.nrows().div_ceil(MAX_ROWS.min(MAX_VALUES.div_ceil(widest))) as isize;
    let features = Values::of_features(rows.slice(s![..;stride, ..]));
    let (network, output) = lower(float, &operators, &features, true, cpu)?;
    let rounded = output.counts.mapv(|count| f32::from(count) / f32::from(ONE));
    let [inputs, exact, rounded] =
        [&features.exact, &output.exact, &rounded].map(|it| operators[0].compared(it.view()));
    let added = column_means(&(rounded - &exact).pow2());
    let difference = (added.sum() / f64::from(exact.var_axis(Axis(0), 0.0).sum())).sqrt();
    let is_harmed = share_of_error(added, &inputs, &exact) > BYTE_TOLERANCE
        || (!are_dense(&operators) && difference > BYTE_DIFFERENCE);
    if operators.len() > 2 && is_harmed {
        return Ok(lower(float, &operators, &features, false, cpu)?.0);
    }
    Ok(network)
}

/// The squared error that rounding has `added`, as a share of the float network's own. Every feature
/// counts alike, since a score may weigh each by how well it is usually reconstructed.
fn share_of_error(added: Array1<f64>, inputs: &Array2<f32>, outputs: &Array2<f32>) -> f64 {
    let own = column_means(&(inputs - outputs).pow2());
    // Or a feature that is reconstructed exactly would make any rounding look large.
    let floor = 0.05 * own.mean().unwrap_or(0.0) + f64::MIN_POSITIVE;
    (added / (own + floor)).mean().unwrap_or(0.0)
}

/// `operators` are those of the `float` network's two halves.
fn lower(
    float: &Autoencoder<impl Step>,
    operators: &[Operator],
    features: &Values,
    bytes: bool,
    cpu: Cpu,
) -> Result<(OwnedNetwork, Values)> {
    let (split, sampled) = (float.encoder.len(), float.variational.is_some());
    let (mut values, mut halves, mut variational, mut code_step) =
        (features.clone(), [Vec::new(), Vec::new()], None, 1.0);
    for (index, operator) in operators.iter().enumerate() {
        let (half, last_role) = if index < split {
            (0..split, Role::Code { sampled })
        } else {
            (split..operators.len(), Role::Features)
        };
        let is_last_layer =
            operators[index + 1..half.end].iter().all(|it| it.convolution().is_none());
        let role = if is_last_layer { last_role } else { Role::Hidden { bytes } };
        let setting = Setting {
            role,
            following: &operators[index + 1..],
            is_dense: are_dense(&operators[half]),
            cpu,
        };

        if let Some(float) = float.variational.as_ref().filter(|_| index + 1 == split) {
            let likelihood = match float.likelihood {
                Likelihood::Gaussian { deviation } => integer::Likelihood::Gaussian { deviation },
                Likelihood::Bernoulli => integer::Likelihood::Bernoulli,
            };
            let setting = Setting { role: Role::Features, ..setting };
            variational = Some((
                OwnedLayer(values.through(&float.log_variance.operator(), setting)?.0),
                likelihood,
            ));
        }
        if index == split {
            code_step = values.units.steps[0] as f32;
        }
        let (packed, next) = values.through(operator, setting)?;
        halves[usize::from(index >= split)].extend(packed);
        values = next;
    }
    let [encoder, decoder] = halves;
    Ok((OwnedNetwork { encoder, decoder, code_step, variational }, values))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::fit::network::{Activation, Layer, Variational};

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
