//! Covariance matrices and their eigenvectors.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, azip, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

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
    pub fn second_moment(&self) -> Array2<f64> {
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
    // With entries of at most 1, no sum of squares can overflow.
    let scale = symmetric.fold(f64::MIN_POSITIVE, |largest, x| largest.max(x.abs()));
    let mut form = Tridiagonal::new(symmetric.as_standard_layout().into_owned() / scale);
    form.diagonalise();
    let Tridiagonal { diagonal, basis, .. } = form;

    let mut order: Vec<usize> = (0..diagonal.len()).collect();
    order.sort_by(|&a, &b| diagonal[b].total_cmp(&diagonal[a]));
    let mut vectors = Array2::from_shape_fn(basis.dim(), |(row, i)| basis[[order[row], i]]);
    for mut vector in vectors.rows_mut() {
        let largest = vector.fold(0.0_f64, |a, &b| if b.abs() > a.abs() { b } else { a });
        vector *= largest.signum();
    }
    Eigen { values: order.iter().map(|&i| diagonal[i] * scale).collect(), vectors }
}

/// The `count` directions in which the `centred` rows vary most, as orthonormal rows.
///
/// With many features, the whole covariance would cost their square and its eigenvectors their cube.
/// Multiplying a few directions by it again and again turns them towards the leading ones instead
/// (subspace iteration, as in Halko, Martinsson and Tropp).
pub fn leading_directions(centred: ArrayView2<f64>, count: usize) -> Array2<f64> {
    const ROUNDS: usize = 4;
    let leading = |rows: ArrayView2<f64>| {
        eigen(rows.t().dot(&rows).view()).vectors.slice_move(s![..count, ..])
    };
    // Spare directions speed up the wanted ones.
    let (tried, features) = (2 * count, centred.ncols());
    if features <= ROUNDS * tried {
        return leading(centred);
    }
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut basis =
        Array2::from_shape_simple_fn((tried, features), || random.random_range(-1.0..1.0));
    for _ in 0..ROUNDS {
        // A trace of the old directions keeps them apart where the rows span fewer.
        let turned = basis.dot(&centred.t()).dot(&centred);
        let trace = 1e-9 * turned.fold(1.0, |largest: f64, x| largest.max(x.abs()));
        basis = orthonormal(turned + trace * basis);
    }
    leading(centred.dot(&basis.t()).view()).dot(&basis)
}

/// Makes independent rows orthonormal, by Gram and Schmidt's method.
fn orthonormal(mut rows: Array2<f64>) -> Array2<f64> {
    for index in 0..rows.nrows() {
        let (done, mut rest) = rows.view_mut().split_at(Axis(0), index);
        let mut row = rest.row_mut(0);
        // The second pass takes off what rounding left in the first.
        for earlier in done.rows().into_iter().chain(done.rows()) {
            let along = row.dot(&earlier);
            row.scaled_add(-along, &earlier);
        }
        row /= row.dot(&row).sqrt();
    }
    rows
}

/// A symmetric matrix as `basisᵀ · T · basis`, where `T` is tridiagonal. Both steps follow Golub
/// and Van Loan, "Matrix Computations", section 8.3.
struct Tridiagonal {
    diagonal: Vec<f64>,
    /// Entry `i` couples rows `i` and `i + 1` of `T`.
    off_diagonal: Vec<f64>,
    /// Orthonormal rows.
    basis: Array2<f64>,
}

impl Tridiagonal {
    /// Clears one row and column at a time with a Householder reflection, `I - 2 v vᵀ`.
    fn new(mut matrix: Array2<f64>) -> Self {
        let size = matrix.nrows();
        let (mut off_diagonal, mut normals) = (Vec::new(), Vec::new());
        for next in 1..size {
            let (normal, coupling) = reflection(matrix.slice(s![next - 1, next..]));
            // Reflecting both sides of the remaining block subtracts `v wᵀ + w vᵀ` from it.
            let mut rest = matrix.slice_mut(s![next.., next..]);
            let mut w = rest.dot(&normal) * 2.0;
            let along = w.dot(&normal);
            w.scaled_add(-along, &normal);
            for (i, mut row) in rest.rows_mut().into_iter().enumerate() {
                row.scaled_add(-normal[i], &w);
                row.scaled_add(-w[i], &normal);
            }
            off_diagonal.push(coupling);
            normals.push(normal);
        }
        // Multiplied together from the last, each reflection touches only its own block.
        let mut basis = Array2::eye(size);
        for normal in normals.iter().rev() {
            let first = size - normal.len();
            for mut row in basis.slice_mut(s![first.., first..]).rows_mut() {
                let along = row.dot(normal);
                row.scaled_add(-2.0 * along, normal);
            }
        }
        Self { diagonal: matrix.diag().to_vec(), off_diagonal, basis }
    }

    /// Takes QR steps until `T` is diagonal, so that `basis` holds the eigenvectors.
    fn diagonalise(&mut self) {
        // A coupling this small is rounding error, since the matrix was scaled to 1. NaN counts as
        // none too, so that the loop ends on any input.
        let is_coupled = |coupling: f64| coupling.abs() > f64::EPSILON;
        for last in (1..self.diagonal.len()).rev() {
            while is_coupled(self.off_diagonal[last - 1]) {
                let split = self.off_diagonal[..last].iter().rposition(|&x| !is_coupled(x));
                self.qr_step(split.map_or(0, |split| split + 1), last);
            }
        }
    }

    /// One implicit QR step on the rows `first..=last`, which shrinks their last coupling.
    fn qr_step(&mut self, first: usize, last: usize) {
        let Self { diagonal, off_diagonal, basis } = self;
        // Wilkinson's shift, with which the steps always converge: the eigenvalue of the last
        // 2 × 2 block that is nearer to its corner.
        let half_gap = (diagonal[last - 1] - diagonal[last]) / 2.0;
        let coupling = off_diagonal[last - 1];
        let root = half_gap.hypot(coupling).copysign(half_gap);
        let shift = diagonal[last] - coupling * coupling / (half_gap + root);

        // The first rotation leaves an entry outside the three diagonals, the bulge. Each later one
        // moves that down a row, until it drops off the end.
        let (mut pivot, mut bulge) = (diagonal[first] - shift, off_diagonal[first]);
        for i in first..last {
            let length = pivot.hypot(bulge);
            let (cos, sin) =
                if length > 0.0 { (pivot / length, bulge / length) } else { (1.0, 0.0) };
            if i > first {
                off_diagonal[i - 1] = length;
            }
            let mixed = sin * (diagonal[i + 1] - diagonal[i]) + 2.0 * cos * off_diagonal[i];
            diagonal[i] += sin * mixed;
            diagonal[i + 1] -= sin * mixed;
            off_diagonal[i] = cos * mixed - off_diagonal[i];
            if i + 1 < last {
                (pivot, bulge) = (off_diagonal[i], sin * off_diagonal[i + 1]);
                off_diagonal[i + 1] *= cos;
            }
            let (upper, lower) = basis.multi_slice_mut((s![i, ..], s![i + 1, ..]));
            azip!((a in upper, b in lower) (*a, *b) = (cos * *a + sin * *b, cos * *b - sin * *a));
        }
    }
}

/// The unit normal of the mirror that turns `vector` onto the first axis, and where it lands there.
/// The normal is zero, which reflects nothing, if `vector` is too short to have a direction.
fn reflection(vector: ArrayView1<f64>) -> (Array1<f64>, f64) {
    let length = vector.dot(&vector).sqrt();
    if length < f64::EPSILON * f64::EPSILON {
        return (Array1::zeros(vector.len()), 0.0);
    }
    // Landing on the far side keeps the subtraction from cancelling.
    let landing = -length.copysign(vector[0]);
    let mut normal = vector.to_owned();
    normal[0] -= landing;
    normal /= normal.dot(&normal).sqrt();
    (normal, landing)
}

/// The largest magnitude among a symmetric matrix's eigenvalues, by power iteration. The matrix
/// has this `size`, and is known by what it makes of a vector that it `multiplies`.
pub(super) fn spectral_norm(size: usize, multiplies: impl Fn(&Array1<f64>) -> Array1<f64>) -> f64 {
    // Any start will do that has no pattern in common with the data.
    let mut vector = Array1::from_shape_fn(size, |i| (1.0 + i as f64).sin());
    let mut norm = 1.0;
    for _ in 0..100 {
        vector = multiplies(&(vector / f64::max(norm, f64::MIN_POSITIVE)));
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
            rows.slice_mut(s![.., ..;3]).fill(1.0);
            let matrix = Covariance::of(rows.view()).matrix();
            let Eigen { values, vectors } = eigen(matrix.view());
            assert!(values.iter().is_sorted_by(|a, b| a >= b));
            assert!(largest(vectors.dot(&vectors.t()) - Array2::<f64>::eye(shape.1)) < 1e-9);
            assert!(largest((&vectors.t() * &values).dot(&vectors) - matrix) < 1e-9, "{shape:?}");
        }
    }

    #[test]
    fn known_eigenvalues_are_found_at_any_scale() {
        // The second difference of n points has the eigenvalues 2 + 2 cos(k π / (n + 1)).
        let entry = |(i, j): (usize, usize)| [2.0, -1.0, 0.0][i.abs_diff(j).min(2)];
        let expected = (1..=30).map(|k| 2.0 + 2.0 * (k as f64 * std::f64::consts::PI / 31.0).cos());
        for scale in [1e-200, 1.0, 1e200] {
            let values = eigen((Array2::from_shape_fn((30, 30), entry) * scale).view()).values;
            assert!(expected.clone().zip(values).all(|(a, b)| (a - b / scale).abs() < 1e-13));
        }
        let swap = eigen(array![[0.0, 1.0], [1.0, 0.0]].view()).values;
        assert!((swap[0] - 1.0).abs() < 1e-15 && (swap[1] + 1.0).abs() < 1e-15);
        assert_eq!(eigen(Array2::zeros((3, 3)).view()).vectors, Array2::<f64>::eye(3));
        assert!(eigen(Array2::zeros((0, 0)).view()).values.is_empty());
    }

    #[test]
    fn leading_directions_keep_nearly_all_that_the_best_do() {
        for (count, size) in [(300, 1.0), (3, 1.0), (3, 0.0)] {
            let spreads =
                Array1::from_shape_fn(100, |feature| size / (1.0 + feature as f64).sqrt());
            let rows = normal((count, 100), 4).mapv(f64::from) * spreads;
            let basis = leading_directions(rows.view(), 5);
            assert!(largest(basis.dot(&basis.t()) - Array2::<f64>::eye(5)) < 1e-9);
            let best = eigen(rows.t().dot(&rows).view()).values.slice(s![..5]).sum();
            assert!(rows.dot(&basis.t()).pow2().sum() >= 0.995 * best, "{count} rows");
        }
    }

    #[test]
    fn the_spectral_norm_counts_negative_eigenvalues() {
        assert!(
            (spectral_norm(2, |vector| array![[-1.0, 2.0], [2.0, -1.0]].dot(vector)) - 3.0).abs()
                < 1e-9
        );
        assert_eq!(spectral_norm(3, |vector| vector * 0.0), 0.0);
    }
}
