//! Groups rows round centres: k-means with the seeding of Arthur and Vassilvitskii.

use ndarray::{Array2, ArrayView2, Axis};
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand_chacha::ChaCha8Rng;

use super::for_each_distances;

/// The centres hardly move after this many rounds,
const MAX_ROUNDS: usize = 12;
/// or after this many if there are so many that each has few rows, and a round costs much.
const FEW_ROUNDS: usize = 3;
const MANY_CENTRES: usize = 64;
/// Seeding adds this share of the centres so far in one step. So few seldom fall close together.
const SEEDING_GROWTH: usize = 8;

/// Up to `count` centres for `rows`, fewer if fewer rows differ.
pub fn centres(rows: ArrayView2<f32>, count: usize, seed: u64) -> Array2<f32> {
    let mut centres = spread_out(rows, count, seed);
    let mut groups = Vec::new();
    for _ in 0..if count > MANY_CENTRES { FEW_ROUNDS } else { MAX_ROUNDS } {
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
    let mut groups = Vec::with_capacity(rows.nrows());
    for_each_distances(rows, centres, |_, distances| groups.push(closest(distances).0));
    groups
}

/// The index of the least distance, and that distance.
fn closest(distances: &[f64]) -> (usize, f64) {
    let mut closest = (0, f64::INFINITY);
    for (index, &distance) in distances.iter().enumerate() {
        if distance < closest.1 {
            closest = (index, distance);
        }
    }
    closest
}

/// Each row less its nearest centre.
pub fn deviations(rows: ArrayView2<f32>, centres: ArrayView2<f32>) -> Array2<f32> {
    &rows - centres.select(Axis(0), &nearest(rows, centres))
}

/// Picks rows, each with a chance in proportion to its squared distance from those picked before.
fn spread_out(rows: ArrayView2<f32>, count: usize, seed: u64) -> Array2<f32> {
    // Less than this is the rounding of a distance between equal rows.
    const EQUAL: f64 = 1e-9;
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (mut gaps, mut chosen) = (vec![1e30; rows.nrows()], Vec::new());
    while chosen.len() < count
        && let Ok(choice) = WeightedIndex::new(&gaps)
    {
        let step = (chosen.len() / SEEDING_GROWTH).clamp(1, count - chosen.len());
        let mut picked = Vec::from_iter((0..step).map(|_| choice.sample(&mut random)));
        picked.sort_unstable();
        picked.dedup();
        for_each_distances(rows, rows.select(Axis(0), &picked).view(), |row, distances| {
            let gap = closest(distances).1;
            gaps[row] = if gap < EQUAL { 0.0 } else { gap.min(gaps[row]) };
        });
        chosen.extend(picked);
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
