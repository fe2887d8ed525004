//! Finds the few training windows that are unlike the rest and do not recur: a knock, some bad
//! seconds, a recording of a fault. Learned as normal, they would hide the faults that resemble them.
//!
//! Time is cut into slots. A window's *isolation* is how far one must go from it to meet windows of
//! several other slots, so one long event cannot vouch for itself, while a start-up that recurs
//! does. It is compared with the isolation of those neighbours, as in the local outlier factor, so
//! a state that merely scatters more than the others is safe.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::neighbours::{for_each_distances, least, quantile, spread_evenly};

/// With fewer windows there is no telling what is usual.
const FEWEST_WINDOWS: usize = 40;
/// A window needs neighbours in this many other slots. So what happens six times is kept,
const SUPPORTING_SLOTS: usize = 5;
/// and so is what happens once but lasts for 6 slots of these, about 4 % of the data.
const SLOTS: usize = 160;
/// Every window is compared with this many, and a suspect with this many other suspects too.
const REFERENCES: usize = 2000;
/// An outlier is at least this many times as isolated as its neighbours,
const LEAST_FACTOR: f64 = 2.0;
/// and this many deviations from them, which the tail of a normal distribution never is.
const LEAST_DEVIATIONS: f64 = 6.0;
/// More than this share is not a little bad data, but the way that the machine is.
const MOST_SET_ASIDE: f64 = 0.05;
/// A feature that hardly moves from one window to the next is still credited with this share of its
/// whole deviation, or a slow drift would look like a jump.
const LEAST_NOISE: f64 = 0.05;

/// The indices of the outliers among standardised `rows`, ascending. In a signal, windows this many
/// `apart` share no samples; the rows of a table have no such number.
pub fn find(rows: ArrayView2<f32>, apart: Option<usize>, least_noise: &[f32]) -> Vec<usize> {
    let count = rows.nrows();
    if count < FEWEST_WINDOWS {
        return Vec::new();
    }
    let rows = match apart {
        Some(apart) => &rows / &noise(rows, apart, least_noise),
        None => rows.to_owned(),
    };
    let (all, apart) = (Vec::from_iter(0..count), apart.unwrap_or(1));
    let mut references = spread_evenly(&all, REFERENCES);
    let mut isolations = isolate(&rows, &all, &references, apart);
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
        references.extend(spread_evenly(&outliers, REFERENCES));
        for (&at, isolation) in outliers.iter().zip(isolate(&rows, &outliers, &references, apart)) {
            isolations[at] = isolation;
        }
        outliers = beyond_fence(&isolations, &outliers);
    }
    outliers.sort_by(|&a, &b| factor(&isolations, b).total_cmp(&factor(&isolations, a)));
    outliers.truncate((MOST_SET_ASIDE * count as f64) as usize);
    outliers.sort_unstable();
    outliers
}

/// The windows of those `groups` that neither last nor recur, ascending. There are `count` windows
/// in all, and `already` more have been set aside.
pub fn too_rare(
    mut groups: Vec<Vec<usize>>,
    count: usize,
    already: usize,
    apart: usize,
) -> Vec<usize> {
    let slot_len = slot_len(count, apart);
    groups
        .retain(|it| it.chunk_by(|a, b| a / slot_len == b / slot_len).count() <= SUPPORTING_SLOTS);
    let mut rare = groups.concat();
    rare.sort_unstable();
    let is_little = (rare.len() + already) as f64 <= MOST_SET_ASIDE * (count + already) as f64;
    if is_little { rare } else { Vec::new() }
}

/// A slot is at least a window long, or one knock would fill several.
fn slot_len(count: usize, apart: usize) -> usize {
    count.div_ceil(SLOTS).max(apart)
}

/// Each feature's deviation within a state. Changes of state are too few to move the median change.
fn noise(rows: ArrayView2<f32>, apart: usize, least_noise: &[f32]) -> Array1<f32> {
    let apart = apart.min(rows.nrows() / 2);
    let deviation = |(column, &least): (ndarray::ArrayView1<f32>, &f32)| {
        let changes =
            column.iter().zip(column.slice(s![apart..])).map(|(a, b)| (a - b).abs().into());
        // For normal noise the median change is 0.95 deviations.
        (quantile(changes, 0.5).max(LEAST_NOISE) as f32).max(least)
    };
    rows.columns().into_iter().zip(least_noise).map(deviation).collect()
}

struct Isolation {
    /// To the furthest of the neighbours.
    distance: f64,
    /// The nearest window of each of the nearest slots.
    neighbours: Vec<usize>,
}

fn isolate(
    rows: &Array2<f32>,
    windows: &[usize],
    references: &[usize],
    apart: usize,
) -> Vec<Isolation> {
    let slot_len = slot_len(rows.nrows(), apart);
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
        let supporting = least(&by_slot, SUPPORTING_SLOTS);
        isolations.push(Isolation {
            distance: supporting.last().map_or(0.0, |&slot| by_slot[slot].max(0.0).sqrt()),
            neighbours: supporting.iter().map(|&slot| nearest[slot]).collect(),
        });
    });
    isolations
}

#[cfg(test)]
mod tests {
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
        let rows = &rows / &rows.std_axis(Axis(0), 0.0);
        find(rows.view(), Some(1), &vec![0.0; shape.1])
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
