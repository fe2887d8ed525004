//! Rounding weights so that their errors cancel.
//!
//! Neighbouring samples of a signal are much alike, so one weight can make up for the rounding of the
//! next. With the inputs' covariance `L · Lᵀ`, errors `e` add `|Lᵀ · e|²` to an output's variance.
//! `L` is triangular, so from the last weight to the first, each can all but cancel one of those terms.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

/// Each input is taken to have this share more variance of its own, so that the errors stay small
/// on data that is unlike the calibration's.
const DAMPING: f64 = 0.05;

/// For each weight of a row, how much it takes on of each later one's error.
pub struct Feedback(Array2<f64>);

impl Feedback {
    /// That of these `inputs`, one example a row.
    pub fn of(inputs: ArrayView2<f64>) -> Option<Self> {
        let centred = &inputs - &inputs.mean_axis(Axis(0))?;
        let mut factor = centred.t().dot(&centred) / inputs.nrows() as f64;
        // An input that never moved still counts as moving by one count.
        factor.diag_mut().mapv_inplace(|variance| variance * (1.0 + DAMPING) + 1.0);
        // Cholesky's elimination, which leaves `Lᵀ` with its rows scaled to a diagonal of 1.
        for pivot in 0..factor.nrows() {
            let (row, mut below) =
                factor.multi_slice_mut((s![pivot, pivot..], s![pivot + 1.., pivot..]));
            let row = row.to_owned() / row[0];
            for mut other in below.rows_mut() {
                let share = other[0];
                other.scaled_add(-share, &row);
            }
            factor.slice_mut(s![pivot, pivot..]).assign(&row);
        }
        Some(Self(factor))
    }

    /// Whole numbers within ±127 near the `weights`, which have a row for each output.
    pub fn round(&self, mut weights: Array2<f64>) -> Array2<f64> {
        for mut row in weights.rows_mut() {
            let mut errors = Array1::zeros(row.len());
            for column in (0..row.len()).rev() {
                let rounded =
                    (row[column] + self.0.row(column).dot(&errors)).round().clamp(-127.0, 127.0);
                (errors[column], row[column]) = (row[column] - rounded, rounded);
            }
        }
        weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::tests::normal;

    #[test]
    fn errors_shrink_on_a_smooth_signal_and_stay_small_on_any_other() {
        let noise = normal((500, 16), 1).mapv(|x| 100.0 * f64::from(x));
        let smooth = &noise * 0.1 + noise.slice(s![.., ..1]);
        let weights = normal((50, 16), 2).mapv(|x| 30.0 * f64::from(x));
        let ratio = |calibration: &Array2<f64>, inputs: &Array2<f64>| {
            let error = |rounded: Array2<f64>| inputs.dot(&(rounded - &weights).t()).std(0.0);
            error(Feedback::of(calibration.view()).unwrap().round(weights.clone()))
                / error(weights.round())
        };
        assert!(ratio(&smooth, &smooth) < 0.4);
        assert!(ratio(&smooth, &noise) < 1.3 && ratio(&noise, &noise) < 1.05);
    }
}
