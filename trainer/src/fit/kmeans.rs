//! Groups rows round centres: k-means with the seeding of Arthur and Vassilvitskii.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand_chacha::ChaCha8Rng;

/// Well-spread seeds have all but settled by then, and every fold pays for each round.
const MAX_ROUNDS: usize = 12;

/// Up to `count` centres for `rows`, fewer if fewer rows differ.
pub fn centres(rows: ArrayView2<f32>, count: usize, seed: u64) -> Array2<f32> {
    let mut centres = spread_out(rows, count, seed);
    let mut groups = Vec::new();
    for _ in 0..MAX_ROUNDS {
        let previous = std::mem::replace(&mut groups, nearest(rows, centres.view()));
        if previous == groups {
            break;
        }
        let mut sums = Array2::<f32>::zeros(centres.raw_dim());
        let mut sizes = vec![0.0; centres.nrows()];
        for (row, &group) in rows.rows().into_iter().zip(&groups) {
            sums.row_mut(group).scaled_add(1.0, &row);
            sizes[group] += 1.0;
        }
        for (group, &size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0.0) {
            centres.row_mut(group).assign(&(&sums.row(group) / size));
        }
    }
    centres
}

/// The index of each row's nearest centre.
pub fn nearest(rows: ArrayView2<f32>, centres: ArrayView2<f32>) -> Vec<usize> {
    // |x − c|² = |x|² − 2 x·c + |c|², and the first term is the same for every centre.
    let costs = centres.pow2().sum_axis(Axis(1)) - 2.0 * rows.dot(&centres.t());
    let least = |costs: ndarray::ArrayView1<f32>| {
        costs.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(index, _)| index)
    };
    costs.rows().into_iter().map(least).collect()
}

/// Each row less its nearest centre.
pub fn deviations(rows: ArrayView2<f32>, centres: ArrayView2<f32>) -> Array2<f32> {
    &rows - centres.select(Axis(0), &nearest(rows, centres))
}

/// Picks rows one by one, each with a chance in proportion to its squared distance from the rest.
fn spread_out(rows: ArrayView2<f32>, count: usize, seed: u64) -> Array2<f32> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut distances = Array1::from_elem(rows.nrows(), 1e30f64);
    let mut chosen = Vec::new();
    while chosen.len() < count
        && let Ok(choice) = WeightedIndex::new(distances.iter())
    {
        chosen.push(choice.sample(&mut random));
        let new = (&rows - &rows.row(chosen[chosen.len() - 1])).pow2().sum_axis(Axis(1));
        distances.zip_mut_with(&new, |least, &new| *least = least.min(new.into()));
    }
    rows.select(Axis(0), &chosen)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn separate_groups_get_their_means_whatever_the_seed() {
        let rows = array![[0.0], [2.0], [100.0], [102.0], [500.0]];
        for seed in 0..20 {
            let mut found = centres(rows.view(), 3, seed).into_raw_vec_and_offset().0;
            found.sort_by(f32::total_cmp);
            assert_eq!(found, [1.0, 101.0, 500.0]);
        }
    }

    #[test]
    fn equal_rows_get_one_centre() {
        assert_eq!(centres(Array2::ones((5, 2)).view(), 3, 0), array![[1.0, 1.0]]);
    }
}
