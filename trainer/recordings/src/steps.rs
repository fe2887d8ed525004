//! What the steps from row to row say about a column: whether it ticks, and how fast.

use crate::preview::CONVINCING_STEPS;

/// A step longer than this many median steps is a gap.
const GAP_STEPS: f64 = 2.5;
/// From this many median steps up to a gap, a step has skipped one sample.
const DOUBLE_STEPS: f64 = 1.75;
/// More rows than this in quick succession are a recording of their own, and not one packet.
const BUNCH_ROWS: usize = 128;
/// Fewer waits than this are more likely gaps, which taking them for bunches would hide.
const FEWEST_WAITS: usize = 5;

/// The lower median.
pub fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len().checked_sub(1)? / 2).copied()
}

pub fn count(steps: &[f64], test: impl Fn(f64) -> bool) -> usize {
    steps.iter().filter(|&&step| test(step)).count()
}

/// Whether there are steps, and all but one in twenty pass the `test`.
pub fn nearly_all(steps: &[f64], test: impl Fn(f64) -> bool) -> bool {
    !steps.is_empty() && steps.len() - count(steps, test) <= steps.len() / 20
}

/// Whether a column goes forward, give or take a restart.
pub fn rises(steps: &[f64]) -> bool {
    count(steps, |step| step > 0.0) > 4 * count(steps, |step| step < 0.0)
}

/// Whether a column rises as only a counter or a clock does: at least `fewest` times, at even
/// intervals, by steps that differ by at most the share `jitter`. It may wrap round now and then.
pub fn ticks(steps: &[f64], fewest: usize, jitter: f64) -> bool {
    if count(steps, |step| step < 0.0) > steps.len() / 59 {
        return false;
    }
    let (rows, rises): (Vec<f64>, Vec<f64>) =
        (0..).map(f64::from).zip(steps.iter().copied()).filter(|(_, step)| *step > 0.0).unzip();
    let intervals = Vec::from_iter(rows.array_windows().map(|[before, after]| after - before));
    let are_even = |values: &[f64], slack: &dyn Fn(f64) -> f64| {
        median(values.iter().copied())
            .is_none_or(|usual| nearly_all(values, |value| (value - usual).abs() <= slack(usual)))
    };
    // A reading that climbs and then settles has a long stretch without a rise at one end.
    let longest = median(intervals.iter().copied()).unwrap_or(1.0) + 1.0;
    rises.len() >= fewest
        && rises.len() as f64 * longest > steps.len() as f64
        && are_even(&rises, &|usual| jitter * usual)
        && are_even(&intervals, &|_| 1.0)
}

/// Whether a column goes up at least `fewest` times, however unevenly, and down only at a rare restart.
pub fn only_rises(steps: &[f64], fewest: usize) -> bool {
    count(steps, |step| step > 0.0) >= fewest
        && count(steps, |step| step < 0.0) <= steps.len() / 1_000
}

/// How many of the steps are within a quarter of the usual rise.
pub fn even_steps(steps: &[f64]) -> usize {
    let usual = median(steps.iter().copied().filter(|&step| step > 0.0)).unwrap_or(f64::NAN);
    count(steps, |step| (step - usual).abs() <= 0.25 * usual)
}

/// How a clock advances, in its own unit.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The usual step from one stamp to the next that is later, or from bunch to bunch.
    pub interval: f64,
    /// The usual step that the stamps have, or would have if they were not bunched.
    pub step: f64,
    /// The time from one sample to the next.
    pub period: f64,
    /// Whether most steps are alike.
    pub is_even: bool,
    /// Whether the steps are so even that a double one is a lost sample.
    is_steady: bool,
}

impl Pace {
    /// Takes each stamp for the time of its sample. There is none unless a step goes forward.
    ///
    /// Median and period differ when the clock is coarse: milliseconds at 400 Hz step by 2, 3, 2,
    /// 3, and whole seconds at 10 Hz mostly by 0. So the period is a mean, over the steps that
    /// lost no sample.
    pub fn of(steps: &[f64]) -> Option<Self> {
        let median = median(steps.iter().copied().filter(|&step| step > 0.0))?;
        // A few double steps are lost samples; many are the clock's rounding.
        let doubles = count(steps, |step| step > DOUBLE_STEPS * median);
        let are_few = doubles * 5 < count(steps, |step| step > 0.0);
        let longest = median * if are_few { DOUBLE_STEPS } else { GAP_STEPS };
        // Rows before the first tick and after the last cover an unknown time.
        let start = steps.iter().position(|&step| step > 0.0).filter(|_| steps.contains(&0.0));
        let end = steps.iter().rposition(|&step| step > 0.0)?;
        let period = mean_up_to(&steps[start.map_or(0, |at| at + 1)..=end], longest);

        // A clock that steps by its last digit may be rounding: a loop of 1.05 s that is stamped in
        // whole seconds makes a double step in every twenty.
        let may_round = (median.log10() - median.log10().round()).abs() < 1e-3;
        let steps_per_loss = if may_round { 40 } else { 10 };
        // A stamp that is merely late makes a long step too, but a short one follows it.
        let is_steady = steps.len() >= CONVINCING_STEPS
            && count(steps, |step| (0.0..0.7 * median).contains(&step)) == 0
            && count(steps, |step| step > 1.3 * median) * steps_per_loss <= steps.len();
        let (period, is_even) =
            (period.unwrap_or(median), 5 * even_steps(steps) >= 4 * steps.len());
        Some(Self { interval: median, step: median, period, is_even, is_steady })
    }

    /// Takes the stamps for times of arrival, if they come in bunches with much of the time
    /// between them. A sensor's FIFO, Bluetooth and USB all deliver so. The period is then a mean
    /// over whole bunches.
    pub fn of_bunches(steps: &[f64]) -> Option<Self> {
        let within = median(steps.iter().copied().filter(|&step| step > 0.0))?;
        let is_wait = |step: f64| step > GAP_STEPS * within;
        let wait = median(steps.iter().copied().filter(|&step| is_wait(step)))?;
        let first = steps.iter().position(|&step| is_wait(step))?;
        let last = steps.iter().rposition(|&step| is_wait(step))?;
        let period = mean_up_to(&steps[first + 1..=last], GAP_STEPS * wait)?;
        let waits = count(steps, is_wait);
        let recur = waits >= FEWEST_WAITS && (waits + 1) * BUNCH_ROWS >= steps.len();
        let is_slower = period > 1.5 * Self::of(steps)?.period;
        (recur && is_slower).then_some(Self {
            interval: wait,
            step: period,
            period,
            is_even: false,
            is_steady: false,
        })
    }

    pub fn is_gap(&self, step: f64) -> bool {
        !(0.0..=GAP_STEPS * self.interval * (1.0 + 1e-6)).contains(&step)
    }

    /// Whether a step that is no gap shows a lost sample.
    pub fn skips_a_sample(&self, step: f64) -> bool {
        self.is_steady && step > DOUBLE_STEPS * self.interval
    }
}

/// The mean of the steps from 0 to `longest`, unless they take no time.
fn mean_up_to(steps: &[f64], longest: f64) -> Option<f64> {
    let kept = steps.iter().filter(|step| (0.0..=longest).contains(*step));
    let (count, sum) = kept.fold((0.0, 0.0), |(count, sum), step| (count + 1.0, sum + step));
    (sum > 0.0).then_some(sum / count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps_of(time: impl Fn(f64) -> f64) -> Vec<f64> {
        (3..500).map(f64::from).map(|i| time(i + 1.0) - time(i)).collect()
    }

    fn period_of(time: impl Fn(f64) -> f64) -> f64 {
        Pace::of(&steps_of(time)).unwrap().period
    }

    #[test]
    fn a_coarse_clock_still_gives_the_period() {
        for period in [2.5, 1.5, 0.744, 0.1, 3.333] {
            let measured = period_of(|i| (i * period).floor());
            assert!((measured / period - 1.0).abs() < 0.005, "{measured} for {period}");
        }
    }

    #[test]
    fn lost_samples_and_pauses_leave_the_period_alone() {
        assert_eq!(period_of(|i| i + (i / 15.0).floor()), 1.0);
        assert_eq!(period_of(|i| i + 900.0 * (i / 100.0).floor()), 1.0);
        assert_eq!(period_of(|i| i % 200.0), 1.0);
    }

    #[test]
    fn counters_tick_and_rising_readings_do_not() {
        let ticks = |value: fn(f64) -> f64| ticks(&steps_of(value), CONVINCING_STEPS, 0.1);
        assert!(ticks(|i| 2.0 * i) && ticks(|i| i % 256.0) && ticks(|i| (i / 4.0).floor()));
        assert!(!ticks(|i| i % 7.0), "a sawtooth");
        assert!(!ticks(|i| 1.0 - (-i / 200.0).exp()), "a warm-up");
        assert!(!ticks(|i| i.min(60.0)), "a ramp to a set point");
        assert!(!ticks(|i| i + 0.4 * (i * i).sin()), "a drift with noise");
    }
}
