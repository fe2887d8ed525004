//! The sample rate and the gaps that a time column shows.

use anyhow::{Result, bail, ensure};

use crate::options::ReadOptions;
use crate::preview::Preview;
use crate::read_log::ReadLog;
use crate::steps::{Pace, rises};
use crate::table::{Cell, Header};
use crate::time_unit::{Start, TimeUnit};

/// A rate that is further than this share from the expected one is another setting altogether.
const RATE_TOLERANCE: f64 = 0.25;
/// A rate that is further off than this share moves the spectrum into other bands.
const TRUSTED_RATE: f64 = 0.05;
/// No buffer holds samples back for longer than this many seconds. A longer wait is a pause.
const LONGEST_DELIVERY: f64 = 2.0;

/// Whether `rate_hz` can be what a clock or a sensor makes of a nominal `expected_hz`.
pub fn agrees(rate_hz: f64, expected_hz: f64) -> bool {
    (rate_hz / expected_hz - 1.0).abs() <= RATE_TOLERANCE + 1e-6
}

/// A remark if samples at `rate_hz` are a poor stand-in for samples at `expected_hz`.
pub fn rate_problem(rate_hz: f64, expected_hz: f64) -> Option<String> {
    let is_trusted = (rate_hz / expected_hz - 1.0).abs() <= TRUSTED_RATE + 1e-6;
    let (rate_hz, expected_hz) = (rounded(rate_hz), rounded(expected_hz));
    (!is_trusted).then(|| {
        format!(
            "it was sampled at {rate_hz} Hz, more than 5 % from the expected {expected_hz} Hz, so \
         healthy windows may look anomalous; record at {expected_hz} Hz"
        )
    })
}

/// A figure to four significant digits, for messages.
pub fn rounded(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

/// What the clock says of the step to a row. Each length is in seconds, if the unit is known.
pub enum Step {
    OnTime,
    LostSample(f64),
    Gap(f64),
}

/// Follows a time column. Its fields are in the column's own unit.
pub struct Clock {
    pub column: usize,
    unit: Option<TimeUnit>,
    pace: Pace,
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
        let Some(sampled) = Pace::of(&steps).filter(|_| rises(&steps)) else {
            let reversed: Vec<f64> = steps.iter().map(|step| -step).collect();
            ensure!(
                !(unit_matters && steps.len() > 2 && rises(&reversed)),
                "{name} runs backwards; sort the rows oldest first, or give --time none"
            );
            if unit_matters && steps.len() > 2 {
                log.remarks.push(format!("{name} does not advance, so it gives no rate"));
            }
            return Ok(None);
        };
        let first = preview.quantities(column).next();
        let stated = match preview.column(column).find(|cell| cell.quantity().is_some()) {
            Some(Cell::Number(_)) => options.time_unit.or_else(|| TimeUnit::stated(header, column)),
            _ => Some(TimeUnit::S),
        };
        let fits = |pace: Pace, unit: TimeUnit| {
            expected_hz.is_some_and(|hz| agrees(1.0 / (pace.period * unit.seconds()), hz))
        };
        let unit_at = |pace: Pace| {
            stated
                .or_else(|| TimeUnit::USUAL.into_iter().find(|&unit| fits(pace, unit)))
                .or_else(|| TimeUnit::of_date(name, first?, pace))
                .or_else(|| TimeUnit::customary(name, header.name(column + 1), first?, pace.step))
        };
        let is_fit = |pace: Pace| unit_at(pace).is_some_and(|unit| fits(pace, unit));
        let are_deliveries = |&bunches: &Pace| {
            let unit = unit_at(bunches).or_else(|| TimeUnit::likely(bunches.step));
            let is_brief =
                unit.is_some_and(|it| bunches.interval * it.seconds() <= LONGEST_DELIVERY);
            !is_fit(sampled) && (is_fit(bunches) || (is_brief && !options.bursts))
        };
        let bunches = Pace::of_bunches(&steps).filter(are_deliveries);
        let pace = bunches.unwrap_or(sampled);

        let mut unit = unit_at(pace);
        if unit.is_none() && unit_matters {
            unit = Some(assume_unit(name, pace, expected_hz, log)?);
        }
        let clock = Self { column, unit, pace, first, last: None, steps: 0, elapsed: 0.0 };
        if let Some(rate_hz) = clock.rate_hz().filter(|_| bunches.is_some() && !is_fit(pace)) {
            log.remarks.push(format!(
                "its time stamps come in bunches, taken for the arrival of steady samples at {} Hz; \
                 if the sensor really pauses, give --bursts",
                rounded(rate_hz)
            ));
        }
        Ok(Some(clock))
    }

    /// The rate at the start of the file.
    pub fn rate_hz(&self) -> Option<f64> {
        Some(1.0 / (self.pace.period * self.unit?.seconds()))
    }

    /// What the clock reads at the first row.
    pub fn first_reading(&self) -> Option<Start> {
        Some(self.unit?.start(self.first?))
    }

    /// Moves on to the next row. A row without a time is taken to be on time.
    pub fn advance(&mut self, time: Option<f64>) -> Step {
        let previous = self.last;
        self.last = time.or(previous.map(|last| last + self.pace.period));
        let Some((now, before)) = self.last.zip(previous) else { return Step::OnTime };
        let step = now - before;
        let seconds = step * self.unit.map_or(1.0, TimeUnit::seconds);
        if self.pace.is_gap(step) {
            return Step::Gap(seconds);
        }
        self.steps += 1;
        self.elapsed += step;
        if self.pace.skips_a_sample(step) { Step::LostSample(seconds) } else { Step::OnTime }
    }

    /// Seconds from the first row to the current one.
    pub fn seconds(&self) -> Option<f64> {
        Some((self.last? - self.first?) * self.unit?.seconds())
    }

    /// A remark if the file as a whole did not keep the rate that it started with.
    pub fn drift(&self) -> Option<String> {
        let (start, overall) = (self.rate_hz()?, self.steps as f64 / self.elapsed);
        let overall = overall / self.unit?.seconds();
        (self.steps > 100 && !agrees(overall, start)).then(|| {
            let (start, overall) = (rounded(start), rounded(overall));
            format!("it starts at {start} Hz but averages {overall} Hz; record at a steady rate")
        })
    }
}

/// Settles for the likely unit and says so, or asks for the flag.
fn assume_unit(
    name: &str,
    pace: Pace,
    expected_hz: Option<f64>,
    log: &mut ReadLog,
) -> Result<TimeUnit> {
    let step = rounded(pace.period);
    let Some(unit) = TimeUnit::likely(pace.step) else {
        let expected = expected_hz.map(|hz| format!(", and none gives {} Hz", rounded(hz)));
        bail!(
            "{name} advances by {step} a row in no stated unit{}; give --time-unit s, ms, us or ns",
            expected.unwrap_or_default()
        );
    };
    let rate_hz = rounded(1.0 / (pace.period * unit.seconds()));
    log.remarks.push(format!(
        "{name} advances by {step} a row in no stated unit, taken to mean {rate_hz} Hz; if that is \
         wrong, give --time-unit"
    ));
    Ok(unit)
}

/// The recording's rate, once the file, the flag and the model are seen to agree.
pub fn settle_rate(
    own: Option<f64>,
    flag: Option<f64>,
    wanted: Option<f64>,
) -> Result<Option<f32>> {
    if let (Some(own), Some(flag)) = (own, flag) {
        ensure!(
            agrees(own, flag),
            "it was sampled at {} Hz but --rate says {} Hz; drop --rate, or give --time none if \
             its time column is wrong",
            rounded(own),
            rounded(flag)
        );
    }
    let Some(rate) = flag.or(own) else { return Ok(None) };
    ensure!((rate as f32).is_normal(), "its sample rate of {rate:e} Hz is impossible");
    if let Some(wanted) = wanted {
        ensure!(
            agrees(rate, wanted),
            "it was sampled at {} Hz where {} Hz is expected; record at the rate of the \
             training data, or give --time none if its time column is wrong or coarse",
            rounded(rate),
            rounded(wanted)
        );
    }
    Ok(Some(rate as f32))
}
