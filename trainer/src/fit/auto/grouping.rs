//! Groups windows into states: clumps that have a gap between them, such as a machine's speeds.
//!
//! k-means cuts the data into many small clusters, with no regard for gaps. Then the two least
//! separated are merged, again and again, until every pair is clearly apart.

use ndarray::{Array1, ArrayView2, Axis};

use crate::fit::kmeans;
use crate::plan::neighbours::{quantile, spread_evenly};

/// The clusters to start from, if each then has this many windows on average.
const CLUSTERS: usize = 40;
const WINDOWS_PER_CLUSTER: usize = 10;
/// Fewer windows than this have no scatter to judge by, and join the nearest cluster.
const FEWEST_WINDOWS: usize = 5;
/// Two states' means are more than this many of their summed deviations apart. The halves of one
/// normal cloud are 1.3 apart, and those of a uniform one 1.7.
const SEPARATION: f32 = 2.5;
/// A cluster's mean and scatter are known well enough from this many of its windows.
const SAMPLED_WINDOWS: usize = 200;
/// Keeps a feature that is constant in both clusters from dividing by zero.
const LEAST_DEVIATION: f32 = 0.01;
/// A window is in passage between states if a feature is this many deviations from its state's
/// median. The logarithm of a band's noise has a long tail, but not one so long.
const PASSAGE_DEVIATIONS: f32 = 10.0;

/// Each row's state, numbered in the order of first appearance. There are at most `most`. No
/// feature is taken to scatter less than its resolution, so a flag that is 0 or 1 makes no state.
pub fn states(
    rows: ArrayView2<f32>,
    codes: ArrayView2<f32>,
    resolutions: &[f32],
    most: usize,
    seed: u64,
) -> Vec<usize> {
    let count = CLUSTERS.min(rows.nrows() / WINDOWS_PER_CLUSTER).max(1);
    let nearest = kmeans::nearest(codes, kmeans::centres(codes, count, seed).view());
    let least_variance =
        Array1::from_iter(resolutions.iter().map(|it| it.max(LEAST_DEVIATION).powi(2)));
    let cluster = |windows: Vec<usize>| Cluster::new(rows, windows, &least_variance);
    let mut clusters = Vec::from_iter(members(&nearest).into_iter().map(cluster));

    // `separations[a][b]`, for b < a.
    let with_earlier = |clusters: &[Cluster], at: usize| {
        Vec::from_iter(clusters[..at].iter().map(|other| clusters[at].separation(other)))
    };
    let mut separations = Vec::from_iter((0..clusters.len()).map(|at| with_earlier(&clusters, at)));
    while let Some((separation, a, b)) = (separations.iter().enumerate())
        .flat_map(|(a, row)| row.iter().enumerate().map(move |(b, &value)| (value, a, b)))
        .min_by(|x, y| x.0.total_cmp(&y.0))
        && (separation < SEPARATION || clusters.len() > most)
    {
        let mut windows = Vec::new();
        for gone in [a, b] {
            windows.extend(clusters.remove(gone).windows);
            separations.remove(gone);
            separations[gone..].iter_mut().for_each(|row| _ = row.remove(gone));
        }
        windows.sort_unstable();
        clusters.push(cluster(windows));
        separations.push(with_earlier(&clusters, clusters.len() - 1));
    }

    clusters.sort_by_key(|cluster| cluster.windows[0]);
    let mut labels = vec![0; rows.nrows()];
    for (label, cluster) in clusters.iter().enumerate() {
        cluster.windows.iter().for_each(|&window| labels[window] = label);
    }
    labels
}

/// Gives the windows that are far outside their state one more state, the last. In a signal they are
/// the passages from one state to another, and would otherwise widen the limits of both.
pub fn set_passages_apart(rows: ArrayView2<f32>, resolutions: &[f32], labels: &mut [usize]) {
    let states = members(labels);
    let mut passages = Vec::new();
    for windows in &states {
        let mut is_far = vec![false; windows.len()];
        for (column, &resolution) in
            rows.select(Axis(0), windows).columns().into_iter().zip(resolutions)
        {
            let values = || column.iter().map(|&value| f64::from(value));
            let [low, median, high] = [0.1, 0.5, 0.9].map(|share| quantile(values(), share) as f32);
            // The first and the last decile of a normal distribution are 2.56 deviations apart.
            let reach =
                PASSAGE_DEVIATIONS * ((high - low) / 2.56).max(resolution).max(LEAST_DEVIATION);
            is_far.iter_mut().zip(column).for_each(|(far, x)| *far |= (x - median).abs() > reach);
        }
        let far = Vec::from_iter(windows.iter().zip(is_far).filter(|it| it.1).map(|it| *it.0));
        // If most are far out in some feature, that is what the state is like.
        if 2 * far.len() < windows.len() {
            passages.extend(far);
        }
    }
    if passages.len() >= FEWEST_WINDOWS {
        passages.into_iter().for_each(|window| labels[window] = states.len());
    }
}

/// The indices that have each label, leaving out the labels that none has.
pub fn members(labels: &[usize]) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); labels.iter().max().map_or(0, |last| last + 1)];
    labels.iter().enumerate().for_each(|(index, &label)| members[label].push(index));
    members.retain(|indices| !indices.is_empty());
    members
}

struct Cluster {
    windows: Vec<usize>,
    sample: ndarray::Array2<f32>,
    mean: Array1<f32>,
    variance: Array1<f32>,
}

impl Cluster {
    fn new(rows: ArrayView2<f32>, windows: Vec<usize>, least_variance: &Array1<f32>) -> Self {
        let sample = rows.select(Axis(0), &spread_evenly(&windows, SAMPLED_WINDOWS));
        let mean = sample.mean_axis(Axis(0)).expect("a cluster has a window");
        Self { variance: sample.var_axis(Axis(0), 0.0) + least_variance, windows, sample, mean }
    }

    /// The distance between the means over the sum of the deviations, both taken along the line
    /// that tells the two apart best if features are independent (Fisher's discriminant).
    fn separation(&self, other: &Self) -> f32 {
        let difference = &self.mean - &other.mean;
        let fewest = self.windows.len().min(other.windows.len());
        if fewest < FEWEST_WINDOWS {
            // Below every real separation, and least for the nearest.
            return -1.0 / difference.dot(&difference).max(f32::MIN_POSITIVE);
        }
        let variance = &self.variance + &other.variance;
        let line = &difference / &variance;
        // With many features and few windows, chance alone sets two means apart by this much. It is
        // taken off twice, since k-means has chosen the windows to exploit it.
        let uncertainty = |it: &Self| &it.variance / it.sample.nrows() as f32;
        let chance = ((uncertainty(self) + uncertainty(other)) / &variance).sum();
        let distance = (difference.dot(&line) - 2.0 * chance).max(0.0);
        // No less than independent features would give, which counts their resolution.
        let deviation = |it: &Self| {
            it.sample.dot(&line).var(0.0).max(0.5 * line.pow2().dot(&it.variance)).sqrt()
        };
        let separation = distance / (deviation(self) + deviation(other)).max(f32::MIN_POSITIVE);
        // The scatter of a few windows often looks too small.
        separation / (1.0 + FEWEST_WINDOWS as f32 / fewest as f32)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::fit::tests::normal;

    fn labels(rows: &Array2<f32>, most: usize) -> Vec<usize> {
        states(rows.view(), rows.view(), &vec![0.0; rows.ncols()], most, 0)
    }

    #[test]
    fn one_cloud_is_one_state() {
        for shape in [(30, 2), (2000, 1), (2000, 3), (600, 60), (100, 120)] {
            assert!(labels(&normal(shape, 1), 16).iter().all(|&label| label == 0), "{shape:?}");
        }
    }

    #[test]
    fn clumps_are_states_in_order_of_appearance_until_there_are_too_many() {
        let expected = Vec::from_iter((0..1000).map(|row| [0, 1, 0, 2, 2][row / 200]));
        let mut rows = normal((1000, 6), 2);
        for (mut row, &label) in rows.rows_mut().into_iter().zip(&expected) {
            row[0] += [50.0, 0.0, 12.0][label];
        }
        assert_eq!(labels(&rows, 16), expected);
        assert_eq!(labels(&rows, 2), Vec::from_iter(expected.iter().map(|&label| label.min(1))));
    }

    #[test]
    fn passages_get_a_state_of_their_own() {
        let (mut rows, mut labels) = (normal((500, 4), 3), vec![0; 500]);
        (0..8).for_each(|passage| rows[[60 * passage, passage % 4]] = 20.0 + passage as f32);
        set_passages_apart(rows.view(), &[0.0; 4], &mut labels);
        assert_eq!(members(&labels)[1], Vec::from_iter((0..8).map(|passage| 60 * passage)));
    }
}
