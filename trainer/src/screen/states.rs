//! Groups windows into states: clumps that have a gap between them, such as a machine's speeds.
//!
//! k-means cuts the data into many small clusters, with no regard for gaps. Then the two least
//! separated are merged, again and again, until every pair is clearly apart.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::numeric::{FITTED_WINDOWS, SAMPLE_SIZE, kmeans, members, quantile, spread_evenly};

/// Fewer windows than this have no scatter to judge by, and so are no state.
pub const FEWEST_WINDOWS: usize = 5;
/// The clusters to start from, if each then has twice as many windows on average.
const CLUSTERS: usize = 40;
/// The most states, beside that of the passages.
const MOST_STATES: usize = 16;
/// Two states' means are more than this many of their summed deviations apart. The halves of one
/// normal cloud are 1.3 apart, and those of a uniform one 1.7.
pub const SEPARATION: f32 = 2.5;
/// Bursts span days, through which a machine drifts in steps of about that size, so that one file
/// more or fewer made three states or one of `femto-1-1`. Each step is taken for a state. The same
/// value in other data splits the wearers of `wrist-imu`, whose AUC then falls from 1.00 to 0.79.
pub const SEPARATION_IN_BURSTS: f32 = 2.0;
/// A window is in passage between states if a feature is this many deviations from its state's
/// median. The logarithm of a band's noise has a long tail, but not one so long.
const PASSAGE_DEVIATIONS: f32 = 10.0;

/// The state that each window is in. It depends on the data alone, and not on a budget or a seed.
pub struct States {
    /// For each window. States are numbered as they first appear, and that of the passages last.
    pub labels: Vec<usize>,
    /// Whether the last state is that of the passages between the others.
    pub has_passages: bool,
    /// `merged[n - 1][label]` is the state that it belongs to if there is room for only `n`.
    merged: Vec<Vec<usize>>,
}

impl States {
    /// For this many `windows` that are all alike.
    pub fn one(windows: usize) -> Self {
        Self { labels: vec![0; windows], has_passages: false, merged: vec![vec![0]] }
    }

    /// The windows that are in any of the `groups`, ascending, and their states.
    pub(super) fn of(
        rows: ArrayView2<f32>,
        mut groups: Vec<Vec<usize>>,
        passages: Option<Vec<usize>>,
        least_deviations: &Array1<f32>,
    ) -> (Vec<usize>, Self) {
        let has_passages = passages.is_some();
        groups.extend(passages);
        let mut labelled = Vec::new();
        for (label, windows) in groups.iter().enumerate() {
            labelled.extend(windows.iter().map(|&window| (window, label)));
        }
        labelled.sort_unstable();
        let (windows, labels) = labelled.into_iter().unzip();

        let firsts = Vec::from_iter(groups.iter().map(|windows| windows[0]));
        let mut merged = vec![Vec::from_iter(0..groups.len())];
        let mut clusters = Clusters::new(rows, groups, least_deviations);
        while let Some((_, pair)) = clusters.least_separated() {
            clusters.merge(pair);
            let groups = clusters.groups();
            let holder = |first| groups.iter().position(|it| it.binary_search(first).is_ok());
            merged.insert(0, firsts.iter().filter_map(holder).collect());
        }
        (windows, Self { labels, has_passages, merged })
    }

    pub fn count(&self) -> usize {
        self.merged.len()
    }

    /// A window's state, once the least separated have been merged until there are `count`.
    pub fn label_among(&self, count: usize, window: usize) -> usize {
        self.merged[count - 1][self.labels[window]]
    }
}

/// The ascending `windows` of each state. No feature is taken to scatter by less than its least
/// deviation, so a flag that is 0 or 1 makes no state.
pub(super) fn group(
    rows: ArrayView2<f32>,
    windows: &[usize],
    least_deviations: &Array1<f32>,
    least_separation: f32,
) -> Vec<Vec<usize>> {
    let sample = rows.select(Axis(0), &spread_evenly(windows, FITTED_WINDOWS));
    let count = CLUSTERS.min(sample.nrows() / (2 * FEWEST_WINDOWS)).max(1);
    let nearest = kmeans::nearest(rows, kmeans::centres(sample.view(), count, 0).view());
    let mut groups = members(&Vec::from_iter(windows.iter().map(|&window| nearest[window])));
    groups.iter_mut().flatten().for_each(|member| *member = windows[*member]);

    let mut clusters = Clusters::new(rows, groups, least_deviations);
    while let Some((separation, pair)) = clusters.least_separated()
        && (separation < least_separation || clusters.all.len() > MOST_STATES)
    {
        clusters.merge(pair);
    }
    clusters.groups()
}

/// Takes out the windows that are far outside their state, if they are enough for a state of their
/// own. In a signal they are the passages from one state to another, and would otherwise widen the
/// limits of both. Needed by the trap `stopping_and_starting_cost_no_sensitivity`.
pub(super) fn take_passages(
    rows: ArrayView2<f32>,
    states: &mut [Vec<usize>],
    least_deviations: &Array1<f32>,
) -> Option<Vec<usize>> {
    let mut passages = Vec::new();
    for windows in &*states {
        let mut is_far = vec![false; windows.len()];
        for (column, &least) in
            rows.select(Axis(0), windows).columns().into_iter().zip(least_deviations)
        {
            let values = || column.iter().map(|&value| f64::from(value));
            let [low, median, high] = [0.1, 0.5, 0.9].map(|share| quantile(values(), share) as f32);
            // The first and the last decile of a normal distribution are 2.56 deviations apart.
            let reach = PASSAGE_DEVIATIONS * ((high - low) / 2.56).max(least);
            is_far.iter_mut().zip(column).for_each(|(far, x)| *far |= (x - median).abs() > reach);
        }
        let far = Vec::from_iter(windows.iter().zip(is_far).filter(|it| it.1).map(|it| *it.0));
        // If most are far out in some feature, that is what the state is like.
        if 2 * far.len() < windows.len() {
            passages.extend(far);
        }
    }
    (passages.len() >= FEWEST_WINDOWS).then(|| {
        passages.sort_unstable();
        states.iter_mut().for_each(|it| it.retain(|at| passages.binary_search(at).is_err()));
        passages
    })
}

/// Clusters that can be merged, two at a time.
struct Clusters<'a> {
    rows: ArrayView2<'a, f32>,
    least_variance: Array1<f32>,
    all: Vec<Cluster>,
    /// `separations[a][b]`, for b < a.
    separations: Vec<Vec<f32>>,
}

impl<'a> Clusters<'a> {
    fn new(
        rows: ArrayView2<'a, f32>,
        groups: Vec<Vec<usize>>,
        least_deviations: &Array1<f32>,
    ) -> Self {
        let least_variance = least_deviations.pow2();
        let mut clusters = Self { rows, least_variance, all: Vec::new(), separations: Vec::new() };
        groups.into_iter().for_each(|windows| clusters.push(windows));
        clusters
    }

    fn push(&mut self, windows: Vec<usize>) {
        let new = Cluster::new(self.rows, windows, &self.least_variance);
        self.separations.push(self.all.iter().map(|other| new.separation(other)).collect());
        self.all.push(new);
    }

    /// The least separation, and the two clusters that have it, the later first.
    fn least_separated(&self) -> Option<(f32, [usize; 2])> {
        (self.separations.iter().enumerate())
            .flat_map(|(a, row)| row.iter().enumerate().map(move |(b, &value)| (value, [a, b])))
            .min_by(|x, y| x.0.total_cmp(&y.0))
    }

    fn merge(&mut self, pair: [usize; 2]) {
        let mut windows = Vec::new();
        for gone in pair {
            windows.extend(self.all.remove(gone).windows);
            self.separations.remove(gone);
            self.separations[gone..].iter_mut().for_each(|row| _ = row.remove(gone));
        }
        windows.sort_unstable();
        self.push(windows);
    }

    /// Each one's windows, in the order of first appearance.
    fn groups(&self) -> Vec<Vec<usize>> {
        let mut groups = Vec::from_iter(self.all.iter().map(|cluster| cluster.windows.clone()));
        groups.sort_by_key(|windows| windows[0]);
        groups
    }
}

struct Cluster {
    windows: Vec<usize>,
    sample: Array2<f32>,
    mean: Array1<f32>,
    variance: Array1<f32>,
}

impl Cluster {
    fn new(rows: ArrayView2<f32>, windows: Vec<usize>, least_variance: &Array1<f32>) -> Self {
        let sample = rows.select(Axis(0), &spread_evenly(&windows, SAMPLE_SIZE));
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
    use super::*;
    use crate::fit::tests::normal;

    fn states(rows: &Array2<f32>) -> States {
        let (all, least) = (Vec::from_iter(0..rows.nrows()), Array1::from_elem(rows.ncols(), 0.01));
        States::of(rows.view(), group(rows.view(), &all, &least, SEPARATION), None, &least).1
    }

    #[test]
    fn one_cloud_is_one_state() {
        for shape in [(30, 2), (2000, 1), (2000, 3), (600, 60), (100, 120)] {
            assert_eq!(states(&normal(shape, 1)).count(), 1, "{shape:?}");
        }
    }

    #[test]
    fn clumps_are_states_in_order_of_appearance_and_the_nearest_merge_first() {
        let expected = Vec::from_iter((0..1000).map(|row| [0, 1, 0, 2, 2][row / 200]));
        let mut rows = normal((1000, 6), 2);
        for (mut row, &label) in rows.rows_mut().into_iter().zip(&expected) {
            row[0] += [50.0, 0.0, 12.0][label];
        }
        let states = states(&rows);
        assert_eq!(states.labels, expected);
        assert_eq!(states.merged, [[0, 0, 0], [0, 1, 1], [0, 1, 2]]);
    }

    #[test]
    fn passages_get_a_state_of_their_own() {
        let mut rows = normal((500, 4), 3);
        (0..8).for_each(|passage| rows[[60 * passage, passage % 4]] = 20.0 + passage as f32);
        let mut states = [Vec::from_iter(0..500)];
        let passages = take_passages(rows.view(), &mut states, &Array1::zeros(4));
        assert_eq!(passages, Some(Vec::from_iter((0..8).map(|passage| 60 * passage))));
        assert_eq!(states[0].len(), 492);
    }
}
