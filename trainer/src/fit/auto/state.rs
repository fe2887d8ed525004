//! What one state's windows say: centres that stand for them, and each feature's scatter.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::metric::Metric;
use crate::numeric::{for_each_distances, kmeans, least};

/// A centre is the mean of at least this many windows, so that one stray window cannot make its
/// surroundings normal.
const WINDOWS_PER_CENTRE: usize = 5;
/// This share of their scatter round it counts as distance. With all of it, the total would be the
/// mean squared distance from those windows, which blurs narrow gaps; with none, a centre between
/// far-flung windows would vouch for the empty space there. Needed by `tab-pima` and `tab-spambase`.
const RADIUS_SHARE: f64 = 0.5;
/// A centre's spread is its squared distance from the furthest of so many nearest windows, and its
/// weight is the spread to this power. At −1 sparse places would score as dense ones do, and hide
/// faults; at 0 they would raise all the false alarms. Needed by `tab-wilt`, `tab-cover` and `dcase-toycar-01`.
const SPREAD_POWER: f64 = -0.25;
/// Added to each spread, as a share of the mean one, since equal windows have none.
const LEAST_SPREAD: f64 = 0.01;

/// One state, in scaled features.
#[derive(Clone, Debug)]
pub struct State {
    /// Its number, which is the same whichever windows were fitted.
    pub label: usize,
    /// One row a centre.
    pub centres: Array2<f32>,
    /// Each centre's squared radius, in the code's units.
    pub squared_radii: Vec<f64>,
    /// Each centre's weight.
    pub weights: Vec<f64>,
    /// Each feature's mean.
    pub mean: Array1<f32>,
    /// Each feature's deviation.
    pub deviations: Array1<f32>,
}

/// Fits each state, given its label and its rows, with `centres` to share among them.
pub fn fit_all(
    rows: &[(usize, Array2<f32>)],
    metric: &Metric,
    centres: usize,
    seed: u64,
) -> Vec<State> {
    let sizes = Vec::from_iter(rows.iter().map(|(_, rows)| rows.nrows()));
    let each = rows.iter().zip(share_out(centres, &sizes));
    let (mut states, spreads): (Vec<State>, Vec<Vec<f64>>) =
        each.map(|((label, rows), count)| fit(*label, rows.view(), metric, count, seed)).unzip();

    let all = Array1::from_iter(spreads.iter().flatten().copied());
    let mean = all.mean().unwrap_or(0.0).max(f64::MIN_POSITIVE);
    for (state, spreads) in states.iter_mut().zip(spreads) {
        let weight = |spread: f64| (spread / mean + LEAST_SPREAD).powf(SPREAD_POWER);
        state.weights = spreads.into_iter().map(weight).collect();
    }
    states
}

/// Each state's centres: at least one and at most one a window. They go by the square root of its
/// size, so that a long night with the machine off does not starve the day.
fn share_out(centres: usize, sizes: &[usize]) -> Vec<usize> {
    let mut counts = vec![1; sizes.len()];
    for _ in sizes.len()..centres {
        let claim = |state: usize| (sizes[state] as f64).sqrt() / counts[state] as f64;
        let wanting = (0..sizes.len()).filter(|&state| counts[state] < sizes[state]);
        let Some(state) = wanting.max_by(|&a, &b| claim(a).total_cmp(&claim(b))) else { break };
        counts[state] += 1;
    }
    counts
}

/// A state without what depends on the others, and its centres' spreads.
fn fit(
    label: usize,
    rows: ArrayView2<f32>,
    metric: &Metric,
    count: usize,
    seed: u64,
) -> (State, Vec<f64>) {
    let (codes, residuals) = metric.encode(rows);
    let seeds = kmeans::centres(codes.view(), count, seed);
    let mut members = vec![Vec::new(); seeds.nrows()];
    for (window, centre) in kmeans::nearest(codes.view(), seeds.view()).into_iter().enumerate() {
        members[centre].push(window);
    }

    // Centres are kept as features, so that quantizing can put them through the integer encoder.
    let mut centres = Array2::zeros((seeds.nrows(), rows.ncols()));
    let (mut squared_radii, mut spreads) = (Vec::new(), Vec::new());
    for_each_distances(seeds.view(), codes.view(), |centre, distances| {
        let nearest = &least(distances, WINDOWS_PER_CENTRE);
        let own = if members[centre].len() > nearest.len() { &members[centre] } else { nearest };
        centres.row_mut(centre).assign(&mean_of(rows, own));
        let scatter = (codes.select(Axis(0), nearest) - mean_of(codes.view(), own)).pow2().sum();
        squared_radii.push(RADIUS_SHARE * f64::from(scatter) / nearest.len() as f64);
        let residual =
            nearest.iter().map(|&window| residuals[window]).sum::<f64>() / nearest.len() as f64;
        spreads.push(distances[nearest[nearest.len() - 1]].max(0.0) + residual);
    });

    let mean = mean_of(rows, &Vec::from_iter(0..rows.nrows()));
    let (deviations, weights) = (rows.std_axis(Axis(0), 0.0), Vec::new());
    (State { label, centres, squared_radii, weights, mean, deviations }, spreads)
}

fn mean_of(rows: ArrayView2<f32>, indices: &[usize]) -> Array1<f32> {
    rows.select(Axis(0), indices).mean_axis(Axis(0)).expect("there is a row")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_state_leaves_centres_for_the_small() {
        assert_eq!(share_out(112, &[10_000, 100, 2]), [100, 10, 2]);
        assert_eq!(share_out(1, &[5, 5]), [1, 1]);
        assert_eq!(share_out(99, &[5, 3]), [5, 3]);
    }
}
