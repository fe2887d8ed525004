//! The principal directions of some rows, at a cost that the shorter side of their table sets.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::linalg::{Covariance, Eigen, eigen, spectral_norm};

/// Neighbouring rows are seldom independent, so halves of the data take alternate stretches.
const STRETCHES: usize = 32;

/// The eigenvalues and eigenvectors of the rows' covariance or second moment.
pub(super) struct Spectrum {
    /// One a feature, largest first, and none below zero.
    pub values: Array1<f64>,
    /// What the rows vary round.
    pub centre: Array1<f64>,
    vectors: Array2<f64>,
    /// With fewer rows than features, `vectors` weigh these centred rows rather than the features.
    rows: Option<Array2<f64>>,
}

impl Spectrum {
    /// Of the covariance. Also gives how far that may be from the truth, in the spectral norm: two
    /// halves of the data each have √2 times the whole's error, so they differ by twice it.
    pub fn centred(rows: ArrayView2<f32>) -> (Self, f64) {
        let (count, features) = rows.dim();
        let stretch = count.div_ceil(STRETCHES);
        if count < features {
            let halves = [0, 1].map(|half| {
                let members = Vec::from_iter((0..count).filter(|row| row / stretch % 2 == half));
                let (centred, _) = centre(rows.select(Axis(0), &members).view());
                centred / ((members.len().max(2) - 1) as f64).sqrt()
            });
            let times_covariance =
                |half: &Array2<f64>, vector: &Array1<f64>| weighted_sum(half, &half.dot(vector));
            let difference = spectral_norm(features, |vector| {
                times_covariance(&halves[0], vector) - times_covariance(&halves[1], vector)
            });
            let (centred, mean) = centre(rows);
            return (Self::of_few(centred, mean, count - 1), difference / 2.0);
        }
        let mut halves = [Covariance::new(features), Covariance::new(features)];
        for (index, stretch) in rows.axis_chunks_iter(Axis(0), stretch).enumerate() {
            halves[index % 2].add(stretch);
        }
        let [mut whole, other] = halves;
        let difference = whole.matrix() - other.matrix();
        whole.merge(&other);
        let error = spectral_norm(features, |vector| difference.dot(vector)) / 2.0;
        (Self::of_matrix(&whole.matrix(), whole.mean().clone()), error)
    }

    /// Of the mean outer product of the rows as they are.
    pub fn uncentred(rows: ArrayView2<f32>) -> Self {
        let origin = Array1::zeros(rows.ncols());
        match rows.nrows() < rows.ncols() {
            true => Self::of_few(rows.mapv(f64::from), origin, rows.nrows()),
            false => Self::of_matrix(&Covariance::of(rows).second_moment(), origin),
        }
    }

    fn of_matrix(matrix: &Array2<f64>, centre: Array1<f64>) -> Self {
        let Eigen { values, vectors } = eigen(matrix.view());
        Self { values: values.mapv(|value| value.max(0.0)), centre, vectors, rows: None }
    }

    /// XXᵀ, the Gram matrix of the rows, is smaller than XᵀX and has the same eigenvalues but for
    /// zeros. If `u` is an eigenvector of the first, Xᵀu is one of the second.
    fn of_few(rows: Array2<f64>, centre: Array1<f64>, divisor: usize) -> Self {
        let small = Self::of_matrix(&(rows.dot(&rows.t()) / divisor as f64), centre);
        let mut values = Array1::zeros(rows.ncols());
        values.slice_mut(s![..rows.nrows()]).assign(&small.values);
        Self { values, rows: Some(rows), ..small }
    }

    /// The first `rank` unit eigenvectors, one a row. One that the rows do not span may be zero.
    pub fn basis(&self, rank: usize) -> Array2<f64> {
        let vectors = self.vectors.slice(s![..rank, ..]);
        let Some(rows) = &self.rows else { return vectors.to_owned() };
        let mut basis = vectors.dot(rows);
        for (mut vector, &value) in basis.rows_mut().into_iter().zip(&self.values) {
            // A direction without variance is rounding error, and not square to the others.
            let is_spanned = value > 1e-12 * self.values[0];
            let largest = vector.fold(0.0_f64, |a, &b| if b.abs() > a.abs() { b } else { a });
            let scale = largest.signum() / vector.dot(&vector).sqrt();
            vector *= if is_spanned { scale } else { 0.0 };
        }
        basis
    }
}

/// The rows less their mean, and that mean.
fn centre(rows: ArrayView2<f32>) -> (Array2<f64>, Array1<f64>) {
    let rows = rows.mapv(f64::from);
    let mean = rows.sum_axis(Axis(0)) / rows.nrows() as f64;
    (rows - &mean, mean)
}

/// `weights · rows`, a row at a time, which is the order that they lie in memory.
fn weighted_sum(rows: &Array2<f64>, weights: &Array1<f64>) -> Array1<f64> {
    let mut sum = Array1::zeros(rows.ncols());
    rows.rows().into_iter().zip(weights).for_each(|(row, &weight)| sum.scaled_add(weight, &row));
    sum
}

#[cfg(test)]
mod tests {
    use super::super::tests::normal;
    use super::*;

    #[test]
    fn the_gram_matrix_gives_what_the_covariance_does() {
        let rows = normal((12, 40), 0) + 2.0;
        let covariance = Covariance::of(rows.view());
        for (few, matrix) in [
            (Spectrum::centred(rows.view()).0, covariance.matrix()),
            (Spectrum::uncentred(rows.view()), covariance.second_moment()),
        ] {
            let whole = Spectrum::of_matrix(&matrix, few.centre.clone());
            assert!((&few.values - &whole.values).iter().all(|error| error.abs() < 1e-9));
            assert!((few.basis(11) - whole.basis(11)).iter().all(|error| error.abs() < 1e-9));
        }
    }

    #[test]
    fn the_error_is_the_same_by_either_way() {
        let rows = normal((40, 40), 1);
        let padded = ndarray::concatenate![Axis(1), rows, Array2::zeros((40, 1))];
        let [square, wide] = [rows, padded].map(|rows| Spectrum::centred(rows.view()).1);
        assert!((square / wide - 1.0).abs() < 1e-9, "{square} {wide}");
    }
}
