//! Covariance matrices and their eigenvectors.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

/// The mean and covariance of rows that are seen once, a block at a time.
///
/// Each block is centred on its own mean before it is merged (Chan, Golub and LeVeque), so a large
/// offset costs no precision.
#[derive(Clone, Debug)]
pub struct Covariance {
    count: usize,
    mean: Array1<f64>,
    /// The sum of the outer products of the centred rows.
    scatter: Array2<f64>,
}

impl Covariance {
    /// Of no rows yet.
    pub fn new(features: usize) -> Self {
        let scatter = Array2::zeros((features, features));
        Self { count: 0, mean: Array1::zeros(features), scatter }
    }

    /// Of all of `rows`.
    pub fn of(rows: ArrayView2<f32>) -> Self {
        let mut covariance = Self::new(rows.ncols());
        covariance.add(rows);
        covariance
    }

    /// Takes in more rows.
    pub fn add(&mut self, rows: ArrayView2<f32>) {
        for block in rows.axis_chunks_iter(Axis(0), 1024) {
            let block = block.mapv(f64::from);
            let count = block.nrows();
            let mean = block.sum_axis(Axis(0)) / count as f64;
            let centred = block - &mean;
            self.merge(&Self { count, mean, scatter: centred.t().dot(&centred) });
        }
    }

    /// Takes in the rows that `other` has seen.
    pub fn merge(&mut self, other: &Self) {
        let share = other.count as f64 / (self.count + other.count).max(1) as f64;
        let shift = &other.mean - &self.mean;
        self.scatter += &other.scatter;
        self.scatter.scaled_add(self.count as f64 * share, &outer_square(shift.view()));
        self.mean.scaled_add(share, &shift);
        self.count += other.count;
    }

    /// The mean row.
    pub fn mean(&self) -> &Array1<f64> {
        &self.mean
    }

    /// The unbiased estimate of the covariance.
    pub fn matrix(&self) -> Array2<f64> {
        &self.scatter / (self.count.max(2) - 1) as f64
    }

    /// The mean outer product of the uncentred rows.
    pub(super) fn second_moment(&self) -> Array2<f64> {
        &self.scatter / self.count.max(1) as f64 + outer_square(self.mean.view())
    }
}

fn outer_square(vector: ArrayView1<f64>) -> Array2<f64> {
    &vector.insert_axis(Axis(1)) * &vector
}

/// The eigendecomposition of a symmetric matrix.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// Largest first.
    pub values: Array1<f64>,
    /// One unit vector a row, in the order of `values`, with its largest entry positive.
    pub vectors: Array2<f64>,
}

/// Decomposes a symmetric matrix of finite numbers.
pub fn eigen(symmetric: ArrayView2<f64>) -> Eigen {
    let size = symmetric.nrows();
    let found = nalgebra::DMatrix::from_fn(size, size, |i, j| symmetric[[i, j]]).symmetric_eigen();
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by(|&a, &b| found.eigenvalues[b].total_cmp(&found.eigenvalues[a]));
    let mut vectors =
        Array2::from_shape_fn((size, size), |(row, i)| found.eigenvectors[(i, order[row])]);
    for mut vector in vectors.rows_mut() {
        let largest = vector.fold(0.0_f64, |a, &b| if b.abs() > a.abs() { b } else { a });
        vector *= largest.signum();
    }
    Eigen { values: order.iter().map(|&i| found.eigenvalues[i]).collect(), vectors }
}

/// The largest magnitude among a symmetric matrix's eigenvalues, by power iteration.
pub(super) fn spectral_norm(symmetric: ArrayView2<f64>) -> f64 {
    // Any start will do that has no pattern in common with the data.
    let mut vector = Array1::from_shape_fn(symmetric.nrows(), |i| (1.0 + i as f64).sin());
    let mut norm = 1.0;
    for _ in 0..100 {
        vector = symmetric.dot(&(vector / f64::max(norm, f64::MIN_POSITIVE)));
        norm = vector.dot(&vector).sqrt();
    }
    norm
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::super::tests::normal;
    use super::*;

    fn largest(matrix: Array2<f64>) -> f64 {
        assert!(matrix.iter().all(|x| x.is_finite()));
        matrix.fold(0.0, |a, b| b.abs().max(a))
    }

    #[test]
    fn one_pass_equals_two_despite_a_large_offset() {
        let rows = normal((2500, 5), 0) + 1e6;
        let wide = rows.mapv(f64::from);
        let centred = &wide - wide.mean_axis(Axis(0)).unwrap();
        let expected = centred.t().dot(&centred) / 2499.0;
        assert!(largest(Covariance::of(rows.view()).matrix() - expected) < 1e-9);
    }

    #[test]
    fn eigenvectors_rebuild_the_matrix_even_if_it_is_singular() {
        for (seed, shape) in [(50, 1), (50, 2), (50, 12), (5, 40), (3, 150)].into_iter().enumerate()
        {
            let mut rows = normal(shape, seed as u64);
            rows.slice_mut(ndarray::s![.., ..;3]).fill(1.0);
            let matrix = Covariance::of(rows.view()).matrix();
            let Eigen { values, vectors } = eigen(matrix.view());
            assert!(values.iter().is_sorted_by(|a, b| a >= b));
            assert!(largest(vectors.dot(&vectors.t()) - Array2::<f64>::eye(shape.1)) < 1e-9);
            assert!(largest((&vectors.t() * &values).dot(&vectors) - matrix) < 1e-9, "{shape:?}");
        }
    }

    #[test]
    fn the_spectral_norm_counts_negative_eigenvalues() {
        assert!((spectral_norm(array![[-1.0, 2.0], [2.0, -1.0]].view()) - 3.0).abs() < 1e-9);
        assert_eq!(spectral_norm(Array2::zeros((3, 3)).view()), 0.0);
    }
}
