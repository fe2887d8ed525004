//! Folding scales and shifts, batch normalization among them, into dense layers.

use anyhow::{Result, ensure};
use ndarray::{Array1, Array2, ArrayD, Axis};

use super::step::Step;
use crate::fit::network::{Activation, Autoencoder, Layer};

/// The autoencoder that computes `steps`, with its code at the narrowest layer.
pub(super) fn fold(steps: Vec<Step>) -> Result<Autoencoder> {
    let widths: Vec<usize> = steps
        .iter()
        .filter_map(
            |step| if let Step::Dense(weights) = step { Some(weights.ncols()) } else { None },
        )
        .collect();
    ensure!(
        widths.len() >= 2,
        "an autoencoder has two dense layers or more, and the network has {}; \
         export the encoder and the decoder together",
        widths.len()
    );
    let features = widths[0];
    let mut chain = Chain { layers: Vec::new(), width: features, pending: None };
    for step in steps {
        chain.push(step)?;
    }
    chain.settle();
    let Chain { layers: mut encoder, width, .. } = chain;
    ensure!(
        width == features,
        "the network turns {features} values into {width}, so it is no autoencoder; \
         export the encoder and the decoder together"
    );
    ensure!(
        encoder.iter().all(|layer| layer.weights.iter().chain(&layer.bias).all(|x| x.is_finite())),
        "a weight is not a finite number; train the network again"
    );
    let hidden = 0..encoder.len() - 1;
    let code = hidden.min_by_key(|&index| encoder[index].bias.len()).unwrap_or_default();
    let decoder = encoder.split_off(code + 1);
    Ok(Autoencoder { encoder, decoder, variational: None })
}

/// The layers so far.
struct Chain {
    layers: Vec<Layer>,
    width: usize,
    /// A scale and then a shift that wait for the next layer, because none before could take them.
    pending: Option<(Array1<f32>, Array1<f32>)>,
}

impl Chain {
    fn push(&mut self, step: Step) -> Result<()> {
        match step {
            Step::Dense(weights) => {
                ensure!(weights.ncols() == self.width, self.mismatch(weights.ncols()));
                self.dense(weights);
            }
            Step::Scale(scale) => self.affine(self.row(&scale)?, Array1::zeros(self.width)),
            Step::Shift(shift) => self.affine(Array1::ones(self.width), self.row(&shift)?),
            // With no open layer, the values come from an activation and the range is just theirs.
            Step::ClampAtZero => {
                self.open_layer().into_iter().for_each(|layer| layer.activation = Activation::Relu)
            }
            Step::Activate(Activation::Relu) if self.ends_in_relu() => {}
            Step::Activate(activation) => {
                if self.open_layer().is_none() {
                    self.dense(Array2::eye(self.width));
                }
                self.open_layer().expect("one was just made").activation = activation;
            }
        }
        Ok(())
    }

    fn dense(&mut self, mut weights: Array2<f32>) {
        let mut bias = Array1::zeros(weights.nrows());
        if let Some((scale, shift)) = self.pending.take() {
            bias = weights.dot(&shift);
            weights *= &scale;
        }
        self.width = weights.nrows();
        let weights = weights.as_standard_layout().into_owned();
        self.layers.push(Layer { weights, bias, activation: Activation::Linear });
    }

    fn affine(&mut self, scale: Array1<f32>, shift: Array1<f32>) {
        if let Some(layer) = self.open_layer() {
            layer.weights *= &scale.view().insert_axis(Axis(1));
            layer.bias = &layer.bias * scale + shift;
        } else {
            self.pending = Some(match self.pending.take() {
                Some((first, then)) => (first * &scale, then * scale + shift),
                None => (scale, shift),
            });
        }
    }

    /// Gives whatever still waits a layer of its own.
    fn settle(&mut self) {
        if self.pending.is_some() {
            self.dense(Array2::eye(self.width));
        }
    }

    /// The last layer, unless an activation has ended it.
    fn open_layer(&mut self) -> Option<&mut Layer> {
        self.layers.last_mut().filter(|layer| layer.activation == Activation::Linear)
    }

    fn ends_in_relu(&self) -> bool {
        self.pending.is_none()
            && self.layers.last().is_some_and(|layer| layer.activation == Activation::Relu)
    }

    /// Spreads a constant over a flattened example, as broadcasting does. One value a channel has
    /// the shape `[c]` if the channels come last, and is then repeated as a whole. If they come
    /// first it has the shape `[c, 1]`, and each value is repeated in place.
    fn row(&self, constant: &ArrayD<f32>) -> Result<Array1<f32>> {
        let values = Vec::from_iter(constant.iter().copied());
        let sides = Vec::from_iter(constant.shape().iter().skip_while(|&&side| side == 1));
        let has_hole = sides.array_windows().any(|[outer, inner]| **outer == 1 && **inner > 1);
        ensure!(self.width.is_multiple_of(values.len()) && !has_hole, self.mismatch(values.len()));
        let run = if sides.last() == Some(&&1) { self.width / values.len() } else { 1 };
        Ok((0..self.width).map(|index| values[index / run % values.len()]).collect())
    }

    fn mismatch(&self, width: usize) -> String {
        format!(
            "an operator on {width} values follows a layer of {}; \
             flatten each example before the first dense layer, and keep it flat",
            self.width
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dense(outputs: usize, inputs: usize) -> Step {
        Step::Dense(Array2::ones((outputs, inputs)))
    }

    #[test]
    fn the_code_is_the_narrowest_layer() {
        let network = fold(vec![dense(8, 4), dense(5, 8), dense(6, 5), dense(4, 6)]).unwrap();
        assert_eq!((network.encoder.len(), network.decoder.len()), (2, 2));
    }

    #[test]
    fn a_value_for_each_channel_is_spread_by_its_shape() {
        let spread = |shape: &[usize]| {
            let shift = Step::Shift(ArrayD::from_shape_vec(shape, vec![1.0, 2.0, 3.0]).unwrap());
            fold(vec![dense(2, 6), dense(6, 2), shift]).unwrap().decoder[0].bias.to_vec()
        };
        assert_eq!(spread(&[1, 1, 3]), [1.0, 2.0, 3.0, 1.0, 2.0, 3.0]);
        assert_eq!(spread(&[1, 3, 1]), [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
    }

    #[test]
    fn what_is_no_autoencoder_is_refused() {
        for (steps, cause) in [
            (vec![dense(4, 4)], "two dense layers"),
            (vec![dense(2, 4), dense(3, 2)], "turns 4 values into 3"),
            (vec![dense(2, 4), dense(4, 3)], "3 values follows a layer of 2"),
            (
                vec![dense(2, 4), dense(4, 2), Step::Scale(ndarray::array![f32::NAN].into_dyn())],
                "finite",
            ),
        ] {
            let message = fold(steps).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
