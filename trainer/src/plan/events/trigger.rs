//! Finds the channel, the threshold and the hold that cut a recording into events.
//!
//! Where a machine stands, acts and stands again, it hardly matters where the threshold lies or how
//! long a pause must be: the same events come out. So the onsets are counted for every threshold and
//! every hold, and the widest plateau of that count is taken.

use std::ops::Range;

use super::Readings;
use crate::numeric::{quantile, spread_evenly};

/// Thresholds are half a doubling apart, from the greatest activity down.
const THRESHOLDS: usize = 40;
/// Holds are a doubling apart, from one sample up.
const HOLDS: usize = 24;
/// Counts on a plateau differ by at most the first factor or, if there is no such plateau, the second.
const FLATNESS: [f64; 2] = [1.15, 1.5];
/// A plateau is as good as any from this many thresholds (24 dB), holds and events.
const WIDE: usize = 8;
const LONG: usize = 3;
const MANY: usize = 32;
/// Fewer onsets are no habit of the machine.
pub const FEWEST_EVENTS: usize = 4;
/// Activity is tried as it is, and as a running mean over 8 and 64 samples, which shows it in noise.
const SMOOTHINGS_LOG2: [u8; 3] = [0, 3, 6];
/// The threshold stays within this many steps (18 dB) of the activity, so that a rest level may creep.
const DEEPEST: usize = 6;

/// How activity is measured, in the channel's own units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Activity {
    pub channel: usize,
    /// It is the distance from this reading or, without one, from the reading before.
    pub rest: Option<f32>,
    pub smoothing_log2: u8,
}

/// What cuts the data into events, and the events.
#[derive(Clone, Debug)]
pub struct Trigger {
    pub activity: Activity,
    pub threshold: f32,
    pub hold: usize,
    /// The rows of each event whose start and end were both recorded.
    pub events: Vec<Range<usize>>,
    /// Whether the threshold could be four times higher or lower and find as many.
    pub is_plain: bool,
    merit: f64,
}

/// The best trigger on any of the `channels`.
pub fn find(readings: &Readings, channels: &[usize]) -> Option<Trigger> {
    let mut surveys = Vec::new();
    for &channel in channels {
        let column = &readings.columns[channel];
        let rest = rest_level(column);
        // Steps need no rest level, which a sensor that shakes loses when it is remounted. But they
        // miss an action that holds still halfway.
        let for_level = if swings_both_ways(column, rest) { 0.5 } else { 1.25 };
        for (rest, preference) in [(Some(rest), for_level), (None, 1.0)] {
            for (smoothing_log2, sharpness) in SMOOTHINGS_LOG2.into_iter().zip([1.0, 0.8, 0.64]) {
                let activity = Activity { channel, rest, smoothing_log2 };
                surveys.push((Survey::of(readings, activity), preference * sharpness));
            }
        }
    }
    FLATNESS.into_iter().find_map(|flatness| {
        let triggers = surveys.iter().filter_map(|(survey, preference)| {
            let trigger = survey.trigger(readings, flatness)?;
            Some(Trigger { merit: trigger.merit * preference, ..trigger })
        });
        triggers.reduce(|best, next| if next.merit > best.merit { next } else { best })
    })
}

/// Where the readings are steadiest. Of levels that are about equally steady, it is the one nearest
/// to zero: a compressor may well run for longer than it stands.
fn rest_level(column: &[f32]) -> f32 {
    let mut sorted = spread_evenly(column, 4000);
    sorted.sort_unstable_by(f32::total_cmp);
    let tenths = || sorted.windows(sorted.len().div_ceil(10)).map(|it| (it[0], it[it.len() - 1]));
    let narrowest = tenths().map(|(low, high)| high - low).fold(f32::MAX, f32::min);
    let steady = tenths().filter(|(low, high)| high - low <= 3.0 * narrowest);
    let level =
        steady.map(|(low, high)| low.midpoint(high)).min_by(|a, b| a.abs().total_cmp(&b.abs()));
    // That may be the edge of the noise. The narrowest tenth of noise is a quarter of a deviation or more.
    let level = level.unwrap_or(0.0);
    let near = sorted.iter().filter(|&&reading| (reading - level).abs() <= 16.0 * narrowest);
    quantile(near.map(|&reading| reading.into()).chain([level.into()]), 0.5) as f32
}

/// Whether a fifth or more of the energy lies on each side of the `rest` level.
fn swings_both_ways(column: &[f32], rest: f32) -> bool {
    let mut energies = [0.0; 2];
    for &reading in column {
        energies[usize::from(reading > rest)] += f64::from(reading - rest).powi(2);
    }
    4.0 * energies[0].min(energies[1]) > energies[0].max(energies[1])
}

impl Activity {
    /// Of each of the `rows`, as a device follows it.
    fn of(self, readings: &Readings, rows: Range<usize>) -> impl Iterator<Item = f32> {
        let column = &readings.columns[self.channel][rows];
        let (mut activity, mut previous) = (0.0, column[0]);
        let gain = 0.5f32.powi(self.smoothing_log2.into());
        column.iter().map(move |&reading| {
            let latest = (reading - self.rest.unwrap_or(previous)).abs();
            // Far below any threshold, and it keeps the sum clear of subnormals, which are slow.
            (activity, previous) = ((activity + gain * (latest - activity)).max(1e-30), reading);
            activity
        })
    }

    fn events(self, readings: &Readings, threshold: f32, hold: usize) -> Vec<Range<usize>> {
        let mut events = Vec::new();
        for rows in &readings.stretches {
            let mut found: Vec<Range<usize>> = Vec::new();
            let activity = rows.clone().zip(self.of(readings, rows.clone()));
            for (row, _) in activity.filter(|&(_, activity)| activity >= threshold) {
                match found.last_mut() {
                    Some(event) if row < event.end + hold => event.end = row + 1,
                    _ => found.push(row..row + 1),
                }
            }
            found.retain(|event| rows.start + hold <= event.start && event.end + hold <= rows.end);
            events.extend(found);
        }
        events
    }
}

/// The step of the ladder that an `activity` has reached: its exponent and its mantissa's first bit.
fn step_of(activity: f32) -> usize {
    (activity.to_bits() >> 22) as usize
}

/// For each threshold and hold, the pauses that are at least so long.
struct Survey {
    activity: Activity,
    /// The step of the lowest threshold.
    lowest: usize,
    /// Those that end in an onset.
    onsets: Vec<[usize; HOLDS]>,
    /// The rows that are in none.
    busy_rows: Vec<[usize; HOLDS]>,
}

impl Survey {
    fn of(readings: &Readings, activity: Activity) -> Self {
        let stretches =
            || readings.stretches.iter().map(|rows| activity.of(readings, rows.clone()));
        let highest = stretches().flatten().map(step_of).max().unwrap_or(0);
        // Below the sensor's count all thresholds are alike, and a flicker passes each. But a switch
        // has nothing but that one count.
        let changes =
            readings.columns[activity.channel].array_windows().map(|[a, b]| (a - b).abs());
        let count = changes.filter(|&change| change > 0.0).fold(f32::MAX, f32::min);
        let above_flicker = (step_of(count) + 1).min(highest.saturating_sub(WIDE));
        let lowest = (highest + 1).saturating_sub(THRESHOLDS).max(above_flicker);
        let mut onsets = vec![[0; HOLDS]; THRESHOLDS];
        let mut quiet_rows = onsets.clone();
        for (rows, activity) in readings.stretches.iter().zip(stretches()) {
            let mut note_pause = |threshold: usize, length: usize, onset: usize| {
                let Some(hold) = length.checked_ilog2() else { return };
                let hold = (hold as usize).min(HOLDS - 1);
                onsets[threshold][hold] += onset;
                quiet_rows[threshold][hold] += length;
            };
            // Only the thresholds that a row crosses need any work.
            let (mut passed, mut quiet_since) = (0, [0; THRESHOLDS]);
            for (row, activity) in activity.enumerate() {
                let now = (step_of(activity) + 1).saturating_sub(lowest);
                (passed..now).for_each(|at| note_pause(at, row - quiet_since[at], 1));
                (now..passed).for_each(|at| quiet_since[at] = row);
                passed = now;
            }
            (passed..THRESHOLDS).for_each(|at| note_pause(at, rows.len() - quiet_since[at], 0));
        }
        for by_hold in onsets.iter_mut().chain(&mut quiet_rows) {
            (1..HOLDS).rev().for_each(|hold| by_hold[hold - 1] += by_hold[hold]);
        }
        let busy = |quiet: [usize; HOLDS]| quiet.map(|quiet| readings.row_count() - quiet);
        Self { activity, lowest, onsets, busy_rows: quiet_rows.into_iter().map(busy).collect() }
    }

    /// Whether the counts at these thresholds and holds differ by no more than `flatness`.
    fn is_flat(&self, thresholds: Range<usize>, holds: Range<usize>, flatness: f64) -> bool {
        let Some(rows) = self.onsets.get(thresholds).filter(|_| holds.end <= HOLDS) else {
            return false;
        };
        // A longer hold never finds more.
        let most = rows.iter().map(|row| row[holds.start]).max().unwrap_or(0);
        let fewest = rows.iter().map(|row| row[holds.end - 1]).min().unwrap_or(0);
        fewest >= FEWEST_EVENTS && most as f64 <= flatness * fewest as f64
    }

    /// The merit, the thresholds and the least hold of the best plateau.
    fn plateau(&self, flatness: f64) -> Option<(f64, Range<usize>, usize)> {
        let mut best = None;
        for (hold, longer) in (0..HOLDS).flat_map(|hold| (1..=LONG).map(move |it| (hold, it))) {
            for first in 0..THRESHOLDS {
                let is_flat =
                    |&end: &usize| self.is_flat(first..end, hold..hold + longer + 1, flatness);
                let Some(end) = (first + 2..).take_while(is_flat).last() else { continue };
                let events = self.onsets[first][hold].min(MANY) as f64;
                let merit = ((end - first - 1).min(WIDE) * longer) as f64 * events.log2();
                if best.as_ref().is_none_or(|(best, _, _)| merit > *best) {
                    best = Some((merit, first..end, hold));
                }
            }
        }
        best
    }

    fn trigger(&self, readings: &Readings, flatness: f64) -> Option<Trigger> {
        let (merit, thresholds, shortest) = self.plateau(flatness)?;
        // Higher up, only the peaks of the events would be found.
        let busy = |threshold: usize| self.busy_rows[threshold][shortest];
        let top = thresholds.clone().rfind(|&at| 2 * busy(at) >= busy(thresholds.start))?;
        let chosen = thresholds.start.midpoint(top).max(top.saturating_sub(DEEPEST));
        let is_flat =
            |&hold: &usize| self.is_flat(chosen..chosen + 1, shortest..hold + 1, flatness);
        let longest = (shortest..).take_while(is_flat).last()?;

        // A long hold bridges a dip in an event, and a short one keeps two events apart.
        let usual = busy(chosen) / self.onsets[chosen][shortest];
        let hold = (usual / 4).min(1 << longest.saturating_sub(1)).max(2 << shortest);
        // A running mean starts from nothing, and takes this long to show an event that is under way.
        let hold = hold.max(1 << self.activity.smoothing_log2);
        let threshold = f32::from_bits(((self.lowest + chosen) << 22) as u32);
        let events = self.activity.events(readings, threshold, hold);
        // Anything briefer is one odd reading, drawn out by the running mean.
        let lasts = |event: &&Range<usize>| event.len() >= 3 << self.activity.smoothing_log2;
        let is_plain = flatness == FLATNESS[0] && thresholds.len() > WIDE / 2;
        (events.len() >= FEWEST_EVENTS && 2 * events.iter().filter(lasts).count() > events.len())
            .then_some(Trigger {
                activity: self.activity,
                threshold,
                hold,
                events,
                is_plain,
                merit,
            })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// The trigger for 40 events of 100 rows with pauses of up to `pause`, beside a channel of noise.
    fn trigger(rest: f32, pause: usize, action: fn(f32) -> f32) -> Option<Trigger> {
        let (mut random, mut column) = (ChaCha8Rng::seed_from_u64(1), vec![0.0; pause]);
        for _ in 0..40 {
            column.extend((0..100u8).map(|row| action(row.into())));
            column.extend(vec![0.0; random.random_range(pause / 2..pause)]);
        }
        let mut noisy = |it: &f32| rest + it + random.random_range(-0.01..0.01);
        let columns =
            [vec![0.0; column.len()], column].map(|it| it.iter().map(&mut noisy).collect());
        let stretches = Vec::from_iter(std::iter::once(0..Vec::len(&columns[0])));
        find(&Readings { columns: columns.into(), stretches }, &[0, 1])
    }

    fn lengths(trigger: &Trigger) -> Vec<usize> {
        assert_eq!((trigger.activity.channel, trigger.is_plain), (1, true));
        trigger.events.iter().map(Range::len).collect()
    }

    #[test]
    fn the_whole_action_is_found_however_rare_and_whatever_its_inrush() {
        for pause in [60, 5000] {
            let found = trigger(0.0, pause, |row| if row < 3.0 { 30.0 } else { 1.0 }).unwrap();
            assert_eq!(lengths(&found), [100; 40], "{found:?}");
        }
    }

    #[test]
    fn a_pressure_that_dips_rests_at_its_top() {
        let found = trigger(6.0, 900, |row| -1.0 - row / 50.0).unwrap();
        assert!((found.activity.rest.unwrap() - 6.0).abs() < 0.01);
        assert_eq!(lengths(&found), [100; 40]);
    }

    #[test]
    fn a_flicker_of_the_last_digit_is_no_activity_but_a_switch_is() {
        for (flicker, on) in [(1.0, 200.0), (0.0, 1.0)] {
            let reading = |row: usize| match row % 400 {
                200..250 => on,
                phase if phase > 150 && row.is_multiple_of(3) => flicker,
                _ => 0.0,
            };
            let (columns, stretches) =
                (vec![(0..16_000).map(reading).collect()], vec![0..8000, 8000..16_000]);
            let found = find(&Readings { columns, stretches }, &[0]).unwrap();
            assert_eq!(Vec::from_iter(found.events.iter().map(Range::len)), [50; 40]);
        }
    }

    #[test]
    fn shaking_is_found_by_its_steps_and_noise_is_no_event() {
        let found = trigger(1.0, 900, |row| (0.9 * row + 1.0).sin()).unwrap();
        assert_eq!((found.activity.rest, lengths(&found).len()), (None, 40));
        assert!(trigger(1.0, 900, |_| 0.0).is_none_or(|found| !found.is_plain));
    }
}
