//! Finds the few training windows that are unlike the rest and do not recur: a knock, some bad
//! seconds, a recording of a fault.
//!
//! Time is cut into slots. A window's *isolation* is how far one must go from it to meet windows of
//! several other slots, so one long event cannot vouch for itself, while a start-up that recurs
//! does. It is compared with the isolation of those neighbours, as in the local outlier factor, so
//! a state that merely scatters more than the others is safe.

use ndarray::{ArrayView2, Axis};

use super::{FEWEST_TO_JUDGE, RECURRENCES};
use crate::numeric::{SAMPLE_SIZE, for_each_distances, least, quantile, spread_evenly};

/// Time is cut into this many slots, so what lasts for about 4 % of the data is kept.
const SLOTS: usize = 160;
/// An outlier is at least this many times as isolated as its neighbours,
const LEAST_FACTOR: f64 = 2.0;
/// and this many deviations from them, which the tail of a normal distribution never is.
const LEAST_DEVIATIONS: f64 = 6.0;

/// Equal spans of time, counted in windows.
#[derive(Clone, Copy)]
pub struct Slots {
    pub len: usize,
    /// Windows this many apart share no samples.
    apart: usize,
}

impl Slots {
    pub fn new(windows: usize, apart: usize) -> Self {
        // A slot is at least a window long, or one knock would fill several.
        Self { len: windows.div_ceil(SLOTS).max(apart), apart }
    }

    /// How many hold one of the ascending `windows`.
    pub fn touched_by(self, windows: &[usize]) -> usize {
        windows.chunk_by(|a, b| a / self.len == b / self.len).count()
    }
}

/// The indices of the `most` worst outliers at most, ascending. The `rows` are in deviations.
pub fn find(rows: ArrayView2<f32>, slots: Slots, most: usize) -> Vec<usize> {
    let count = rows.nrows();
    if count < FEWEST_TO_JUDGE || most == 0 {
        return Vec::new();
    }
    let all = Vec::from_iter(0..count);
    let mut references = spread_evenly(&all, SAMPLE_SIZE);
    let mut isolations = isolate(rows, &all, &references, slots);
    let usual = quantile(isolations.iter().map(|it| it.distance), 0.5).max(f64::MIN_POSITIVE);
    let factor = |isolations: &[Isolation], window: usize| {
        let Isolation { distance, neighbours } = &isolations[window];
        let theirs = neighbours.iter().map(|&neighbour| isolations[neighbour].distance);
        // The least, since some of the neighbours may belong to the same event.
        distance / theirs.reduce(f64::min).unwrap_or(usual).max(usual)
    };

    // Where the factors have a heavy tail by nature, the fence moves out with it: it lies three
    // more of the steps that lead from the median to the ninth decile.
    let [median, decile] = [0.5, 0.9]
        .map(|share| quantile(all.iter().map(|&at| factor(&isolations, at)), share).max(1.0));
    let fence = (decile * (decile / median).powi(3)).max(LEAST_FACTOR);
    let beyond_fence = |isolations: &[Isolation], windows: &[usize]| {
        let far = windows.iter().filter(|&&at| isolations[at].distance > LEAST_DEVIATIONS);
        Vec::from_iter(far.copied().filter(|&at| factor(isolations, at) > fence))
    };
    let mut outliers = beyond_fence(&isolations, &all);

    // In long data, something rare may recur and yet be missing from the references.
    if references.len() < count {
        references.extend(spread_evenly(&outliers, SAMPLE_SIZE));
        for (&at, isolation) in outliers.iter().zip(isolate(rows, &outliers, &references, slots)) {
            isolations[at] = isolation;
        }
        outliers = beyond_fence(&isolations, &outliers);
    }
    outliers.sort_by(|&a, &b| factor(&isolations, b).total_cmp(&factor(&isolations, a)));
    outliers.truncate(most);
    outliers.sort_unstable();
    outliers
}

struct Isolation {
    /// To the furthest of the neighbours.
    distance: f64,
    /// The nearest window of each of the nearest slots.
    neighbours: Vec<usize>,
}

fn isolate(
    rows: ArrayView2<f32>,
    windows: &[usize],
    references: &[usize],
    Slots { len: slot_len, apart }: Slots,
) -> Vec<Isolation> {
    let slots = Vec::from_iter(references.iter().map(|window| window / slot_len));
    let (queries, points) = (rows.select(Axis(0), windows), rows.select(Axis(0), references));
    let mut isolations = Vec::with_capacity(windows.len());
    for_each_distances(queries.view(), points.view(), |query, distances| {
        let window = windows[query];
        let (mut by_slot, mut nearest) = ([f64::INFINITY; SLOTS], [0; SLOTS]);
        for ((&distance, &slot), &other) in distances.iter().zip(&slots).zip(references) {
            if distance < by_slot[slot] && other.abs_diff(window) >= apart {
                (by_slot[slot], nearest[slot]) = (distance, other);
            }
        }
        by_slot[window / slot_len] = f64::INFINITY;
        let supporting = least(&by_slot, RECURRENCES - 1);
        isolations.push(Isolation {
            distance: supporting.last().map_or(0.0, |&slot| by_slot[slot].max(0.0).sqrt()),
            neighbours: supporting.iter().map(|&slot| nearest[slot]).collect(),
        });
    });
    isolations
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;

    /// The outliers among normal noise, each row of which `change` may shift and stretch.
    fn outliers(shape: (usize, usize), change: impl Fn(usize) -> (f32, f32)) -> Vec<usize> {
        let mut random = ChaCha8Rng::seed_from_u64(shape.1 as u64);
        let rows = Array2::from_shape_fn(shape, |(row, _)| {
            let (shift, stretch) = change(row);
            shift + stretch * random.sample::<f32, _>(StandardNormal)
        });
        find(rows.view(), Slots::new(shape.0, 1), shape.0 / 20)
    }

    #[test]
    fn plain_noise_has_none() {
        for shape in [(50, 2), (3000, 1), (3000, 3), (1000, 12), (300, 60)] {
            assert_eq!(outliers(shape, |_| (0.0, 1.0)), [0; 0], "{shape:?}");
        }
    }

    #[test]
    fn one_event_is_found_though_its_windows_are_alike() {
        let event = 500..520;
        let found = outliers((1000, 8), |row| (if event.contains(&row) { 9.0 } else { 0.0 }, 1.0));
        assert_eq!(found, Vec::from_iter(event));
    }

    #[test]
    fn what_recurs_or_lasts_is_kept_however_it_scatters() {
        let rare = |is_rare: bool| if is_rare { (50.0, 8.0) } else { (0.0, 1.0) };
        assert_eq!(outliers((1000, 8), |row| rare(row % 100 < 2)), [0; 0]);
        assert_eq!(outliers((1000, 8), |row| rare(row < 80)), [0; 0]);
        assert_eq!(outliers((9000, 8), |row| rare(row % 900 == 1)), [0; 0]);
    }
}
