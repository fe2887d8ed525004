//! Rounding one float layer to int8 weights with a scale for each row.

use anyhow::{Result, ensure};
use misfit_core::internals::network::Activation;
use ndarray::{Array1, Array2, Axis};

use super::pack::IntegerLayer;
use super::rounding::Feedback;

/// The largest shift that every layout can hold.
const MAX_SHIFT: u8 = 39;

/// A float layer restated in counts: `output = weights · (input − centre) + level`.
///
/// Rounding the weights adds no error at the centre. With the mean input there, errors average out.
pub(super) struct Counts {
    pub weights: Array2<f64>,
    /// For each weight, the centre of its input.
    pub centres: Array2<f64>,
    pub level: Array1<f64>,
    /// Without it, each weight is rounded to nearest.
    pub feedback: Option<Feedback>,
    pub byte_inputs: bool,
    pub activation: Activation,
}

impl Counts {
    /// The finest rounding whose sums cannot overflow.
    pub fn round(&self) -> Result<IntegerLayer> {
        ensure!(
            self.weights.iter().chain(&self.level).all(|value| value.is_finite()),
            "the network holds a value that is not a finite number; train it again"
        );
        let mut gains = self.finest_gains();
        loop {
            let layer = self.round_with(&gains)?;
            if layer.fits(32) {
                return Ok(layer);
            }
            // Small steps, since each costs the weights a third of a bit.
            gains *= 1.25;
        }
    }

    fn at_centre(&self, weights: &Array2<f64>) -> Array1<f64> {
        (weights * &self.centres).sum_axis(Axis(1))
    }

    /// For each row, the least output that one count of its sum can stand for.
    fn finest_gains(&self) -> Array1<f64> {
        // Leaves the products most of the accumulator.
        let bias_room = f64::from(if self.byte_inputs { 1 << 22 } else { 1 << 29 });
        let offsets = &self.level - self.at_centre(&self.weights);
        let largest = self.weights.fold_axis(Axis(1), 0.0, |most: &f64, w| most.max(w.abs()));
        let gains = largest.iter().zip(offsets);
        gains
            .map(|(weight, offset)| (weight / 127.0).max((offset.abs() + 1.0) / bias_room))
            .collect()
    }

    /// Rounds the gains up first and the weights to suit, so that a short multiplier is exact.
    fn round_with(&self, gains: &Array1<f64>) -> Result<IntegerLayer> {
        let largest = gains.fold(0.0, |most: f64, &gain| most.max(gain));
        let shift = (f64::from(i16::MAX) / largest).log2().floor().min(MAX_SHIFT.into());
        ensure!(shift >= 0.0, "the network's weights are too large for integers; train it again");
        let multipliers = gains.mapv(|gain| (gain * shift.exp2()).ceil() as i16);
        let gains = multipliers.mapv(|multiplier| f64::from(multiplier) / shift.exp2());

        let weights = &self.weights / &gains.view().insert_axis(Axis(1));
        let weights = match &self.feedback {
            Some(feedback) => feedback.round(weights),
            None => weights.round(),
        };
        // The half makes the device's rounding down a rounding to nearest.
        let biases = (&self.level + 0.5) / &gains - self.at_centre(&weights);
        Ok(IntegerLayer {
            weights: weights.mapv(|weight| weight as i8),
            biases: biases.iter().map(|bias| bias.round() as i64).collect(),
            multipliers: multipliers.to_vec(),
            shift: shift as u8,
            byte_inputs: self.byte_inputs,
            activation: self.activation,
        })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;
    use crate::quantize::Cpu;

    fn round(weights: Array2<f64>, level: Array1<f64>) -> Result<IntegerLayer> {
        let centres = Array2::zeros(weights.dim());
        Counts {
            weights,
            centres,
            level,
            feedback: None,
            byte_inputs: false,
            activation: Activation::Linear,
        }
        .round()
    }

    fn apply(weights: Array2<f64>, bias: Array1<f64>, input: &[i16]) -> Vec<i16> {
        let owned = round(weights, bias.clone()).unwrap().pack(Cpu::M4).unwrap();
        let mut output = vec![0; bias.len()];
        owned.layer().apply(input, &mut output, &mut vec![0; owned.layer().scratch_words()]);
        output
    }

    #[test]
    fn small_large_and_zero_gains_are_all_kept() {
        assert_eq!(apply(array![[0.001], [0.0]], array![0.0, -7.0], &[30_000]), [30, -7]);
        let large = apply(array![[1000.0], [-1000.0]], array![0.0, 0.0], &[3]);
        assert!(large[0].abs_diff(3000) <= 1 && large[1].abs_diff(-3000) <= 1);
    }

    #[test]
    fn the_worst_input_saturates_a_wide_layer() {
        let output = |input| apply(Array2::ones((1, 3000)), array![0.0], &[input; 3000])[0];
        assert_eq!([output(i16::MIN), output(i16::MAX)], [i16::MIN, i16::MAX]);
        assert!((output(1) - 3000).abs() < 75);
    }

    #[test]
    fn weights_that_are_no_numbers_or_huge_are_refused() {
        for weight in [f64::NAN, f64::INFINITY, 1e30] {
            assert!(round(array![[weight]], array![0.0]).is_err());
        }
    }
}
