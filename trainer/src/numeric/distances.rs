//! Distances between rows, and the search for the nearest.

use ndarray::{ArrayView2, Axis};

/// The distances from this many queries are computed at once, and still fit the cache.
const QUERIES_PER_BLOCK: usize = 128;

/// Gives `each` query's index, and its squared distance from every one of `points`.
pub fn for_each_distances(
    queries: ArrayView2<f32>,
    points: ArrayView2<f32>,
    mut each: impl FnMut(usize, &[f64]),
) {
    // |q − p|² = |q|² + |p|² − 2 q·p is one matrix product, if each row gets two more columns. It
    // subtracts large numbers, so `f32` would lose tight states that lie far from the mean.
    let width = points.ncols();
    let extend = |rows: ArrayView2<f32>, factor: f64, square_at: usize| {
        let mut extended = ndarray::Array2::ones((rows.nrows(), width + 2));
        for (row, mut out) in rows.rows().into_iter().zip(extended.rows_mut()) {
            out[square_at] = row.iter().map(|&value| f64::from(value).powi(2)).sum();
            out.iter_mut().zip(row).for_each(|(out, &value)| *out = factor * f64::from(value));
        }
        extended
    };
    let points = extend(points, -2.0, width).reversed_axes();
    for (block, queries) in queries.axis_chunks_iter(Axis(0), QUERIES_PER_BLOCK).enumerate() {
        let distances = extend(queries, 1.0, width + 1).dot(&points);
        for (within, row) in distances.as_standard_layout().rows().into_iter().enumerate() {
            each(block * QUERIES_PER_BLOCK + within, row.as_slice().expect("rows are contiguous"));
        }
    }
}

/// The indices of the `count` least of `distances`, the least first.
pub fn least(distances: &[f64], count: usize) -> Vec<usize> {
    let (mut found, mut bound) = (Vec::<usize>::with_capacity(count + 1), f64::INFINITY);
    for (index, &distance) in distances.iter().enumerate() {
        if distance < bound {
            found.insert(found.partition_point(|&other| distances[other] <= distance), index);
            found.truncate(count);
            if found.len() == count {
                bound = found.last().map_or(f64::NEG_INFINITY, |&last| distances[last]);
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn tight_points_far_from_zero_keep_their_distances() {
        let points = array![[30.0, 0.0], [30.0, 1.0 / 1024.0], [-30.0, 0.0]];
        let mut rows = Vec::new();
        for_each_distances(points.view(), points.view(), |_, row| rows.push(row.to_vec()));
        assert_eq!(rows[0], [0.0, 1024f64.powi(-2), 3600.0]);
        assert_eq!(least(&rows[1], 2), [1, 0]);
        assert_eq!(least(&rows[2], 9), [2, 0, 1]);
    }
}
