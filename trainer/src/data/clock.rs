//! The sample rate and the gaps that a time column shows.

use anyhow::{Result, bail, ensure};

use super::options::ReadOptions;
use super::read_log::ReadLog;
use super::roles::rises;
use super::table::{Cell, Header, Preview};
use super::time_unit::TimeUnit;
use crate::findings::ReadProblem;

/// A step longer than this many median steps is a gap.
const GAP_STEPS: f64 = 2.5;
/// A rate that is further than this share from the expected one is another setting altogether.
const RATE_TOLERANCE: f64 = 0.25;

/// Whether `rate_hz` can be what a clock or a sensor makes of a nominal `expected_hz`.
pub fn agrees(rate_hz: f64, expected_hz: f64) -> bool {
    (rate_hz / expected_hz - 1.0).abs() <= RATE_TOLERANCE + 1e-6
}

/// A remark if a board would not trust samples at `rate_hz` in place of `expected_hz`.
pub fn rate_problem(rate_hz: f64, expected_hz: f64) -> Option<ReadProblem> {
    let is_trusted = misfit_core::link::rates_agree(rate_hz as f32, expected_hz as f32);
    let (rate_hz, expected_hz) = (rounded(rate_hz), rounded(expected_hz));
    (!is_trusted).then_some(ReadProblem::WrongRate { rate_hz, expected_hz })
}

/// A figure to four significant digits, for messages.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// What a recording's clock reads at its first row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// Seconds since 1970. A date without a time zone is taken for UTC, so it prints as written.
    Date(f64),
    /// Seconds since some other moment: power-up, midnight, or the start of the recording.
    Seconds(f64),
}

/// Follows a time column. Its fields are in the column's own unit.
pub struct Clock {
    pub column: usize,
    unit: Option<TimeUnit>,
    median: f64,
    period: f64,
    first: Option<f64>,
    last: Option<f64>,
    /// Steps that were no gap, and their sum.
    steps: u64,
    elapsed: f64,
}

impl Clock {
    /// Measures the column's first values. A column in no order, as in a shuffled table, is no
    /// clock. With `unit_matters`, a unit that cannot be told is an error.
    pub fn start(
        column: usize,
        header: &Header,
        preview: &Preview,
        options: &ReadOptions,
        expected_hz: Option<f64>,
        unit_matters: bool,
        log: &mut ReadLog,
    ) -> Result<Option<Self>> {
        let (name, steps) = (&header.title(column), preview.steps(column));
        if !rises(&steps) {
            let reversed: Vec<f64> = steps.iter().map(|step| -step).collect();
            ensure!(
                !(unit_matters && steps.len() > 2 && rises(&reversed)),
                "{name} runs backwards; sort the rows oldest first, or give --time none"
            );
            if unit_matters && steps.len() > 2 {
                log.remarks.push(ReadProblem::ClockStandsStill(name.clone()));
            }
            return Ok(None);
        }
        let (median, period) = measure(&steps);
        let first = preview.column(column).find(|cell| cell.quantity().is_some());
        let stated = match first {
            Some(Cell::Number(_)) => options.time_unit.or_else(|| TimeUnit::named(name)),
            _ => Some(TimeUnit::S),
        };
        let fits = |unit: &TimeUnit| {
            expected_hz.is_some_and(|hz| agrees(1.0 / (period * unit.seconds()), hz))
        };
        let mut unit = stated
            .or_else(|| TimeUnit::USUAL.into_iter().find(fits))
            .or_else(|| TimeUnit::of_date(name, first?.quantity()?))
            .or_else(|| TimeUnit::customary(name, header.name(column + 1), median));
        if unit.is_none() && unit_matters {
            unit = Some(assume_unit(name, median, period, expected_hz, log)?);
        }
        Ok(Some(Self {
            column,
            unit,
            median,
            period,
            first: first.and_then(Cell::quantity),
            last: None,
            steps: 0,
            elapsed: 0.0,
        }))
    }

    /// The rate at the start of the file.
    pub fn rate_hz(&self) -> Option<f64> {
        Some(1.0 / (self.period * self.unit?.seconds()))
    }

    /// What the clock reads at the first row.
    pub fn first_reading(&self) -> Option<Start> {
        Some(self.unit?.start(self.first?))
    }

    /// Moves on to the next row, and returns the step to it if that is a gap. A row without a
    /// time is taken to be on time.
    pub fn advance(&mut self, time: Option<f64>) -> Option<f64> {
        let previous = self.last;
        self.last = time.or(previous.map(|last| last + self.period));
        let step = self.last? - previous?;
        if !(0.0..=GAP_STEPS * self.median * (1.0 + 1e-6)).contains(&step) {
            return Some(step * self.unit.map_or(1.0, TimeUnit::seconds));
        }
        self.steps += 1;
        self.elapsed += step;
        None
    }

    /// Seconds from the first row to the current one.
    pub fn seconds(&self) -> Option<f64> {
        Some((self.last? - self.first?) * self.unit?.seconds())
    }

    /// A remark if the file as a whole did not keep the rate that it started with.
    pub fn drift(&self) -> Option<ReadProblem> {
        let (start, overall) = (self.rate_hz()?, self.steps as f64 / self.elapsed);
        let overall = overall / self.unit?.seconds();
        (self.steps > 100 && !agrees(overall, start)).then(|| ReadProblem::UnsteadyRate {
            start_hz: rounded(start),
            overall_hz: rounded(overall),
        })
    }
}

/// The median step, and the time from one sample to the next.
///
/// The two differ when the clock is coarse: milliseconds at 400 Hz step by 2, 3, 2, 3, and whole
/// seconds at 10 Hz mostly by 0. So the period is a mean, over the steps that lost no sample.
fn measure(steps: &[f64]) -> (f64, f64) {
    let mut forward: Vec<f64> = steps.iter().copied().filter(|&step| step > 0.0).collect();
    forward.sort_by(f64::total_cmp);
    let median = forward[(forward.len() - 1) / 2];

    // A few double steps are lost samples; many are the clock's rounding.
    let doubles = forward.iter().filter(|&&step| step > 1.75 * median).count();
    let longest = median * if doubles * 5 < forward.len() { 1.75 } else { GAP_STEPS };
    // Rows before the first tick and after the last cover an unknown time.
    let start = steps.iter().position(|&step| step > 0.0).filter(|_| steps.contains(&0.0));
    let end = steps.iter().rposition(|&step| step > 0.0);
    let ticked = &steps[start.map_or(0, |i| i + 1)..end.map_or(0, |i| i + 1)];
    let kept = ticked.iter().filter(|step| (0.0..=longest).contains(*step));
    let (count, sum) = kept.fold((0.0, 0.0), |(count, sum), step| (count + 1.0, sum + step));
    (median, if sum > 0.0 { sum / count } else { median })
}

/// Settles for the likely unit and says so, or asks for the flag.
fn assume_unit(
    name: &str,
    median: f64,
    period: f64,
    expected_hz: Option<f64>,
    log: &mut ReadLog,
) -> Result<TimeUnit> {
    let step = rounded(period);
    let Some(unit) = TimeUnit::likely(median) else {
        let expected = expected_hz.map(|hz| format!(", and none gives {} Hz", rounded(hz)));
        bail!(
            "{name} advances by {step} a row in no stated unit{}; give --time-unit s, ms, us or ns",
            expected.unwrap_or_default()
        );
    };
    let rate_hz = rounded(1.0 / (period * unit.seconds()));
    log.remarks.push(ReadProblem::TimeUnitAssumed { column: name.into(), step, rate_hz });
    Ok(unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn period_of(time: impl Fn(f64) -> f64) -> f64 {
        let steps: Vec<f64> = (3..500).map(f64::from).map(|i| time(i + 1.0) - time(i)).collect();
        measure(&steps).1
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
}
