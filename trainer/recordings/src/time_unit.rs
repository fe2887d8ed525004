//! What the numbers in a time column count.

use std::ops::Range;

use crate::names::words;
use crate::steps::Pace;
use crate::table::Header;

/// A spreadsheet's numbers for the days of 2001 to 2096.
const DAY_NUMBERS: Range<f64> = 37e3..72e3;
const DAY_NUMBER_OF_1970: f64 = 25_569.0;

/// What a recording's clock reads at its first row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// Seconds since 1970. A date without a time zone is taken for UTC, so it prints as written.
    Date(f64),
    /// Seconds since some other moment: power-up, midnight, or the start of the recording.
    Seconds(f64),
}

/// The unit of a numeric time column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TimeUnit {
    /// Seconds.
    S,
    /// Milliseconds.
    Ms,
    /// Microseconds.
    Us,
    /// Nanoseconds.
    Ns,
    /// Minutes.
    Min,
    /// Hours.
    H,
    /// Days, as in a spreadsheet's date numbers.
    Days,
}

use TimeUnit::{Days, H, Min, Ms, Ns, S, Us};

impl TimeUnit {
    /// The units that loggers use without saying so.
    pub(super) const USUAL: [Self; 4] = [S, Ms, Us, Ns];

    pub(super) fn seconds(self) -> f64 {
        match self {
            S => 1.0,
            Ms => 1e-3,
            Us => 1e-6,
            Ns => 1e-9,
            Min => 60.0,
            H => 3_600.0,
            Days => 86_400.0,
        }
    }

    /// The unit that this word stands for.
    pub(super) fn spelled(word: &str) -> Option<Self> {
        match word.to_lowercase().as_str() {
            "s" | "sec" | "secs" | "second" | "seconds" => Some(S),
            "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => Some(Ms),
            "us" | "µs" | "μs" | "\u{fffd}s" | "usec" | "micros" | "microseconds" => Some(Us),
            "ns" | "nsec" | "nanos" | "nanoseconds" => Some(Ns),
            "min" | "minutes" => Some(Min),
            "h" | "hours" => Some(H),
            "days" => Some(Days),
            _ => None,
        }
    }

    /// The unit in a column's name, such as `Time (s)` or `t_ms`, or in the row of units.
    pub(super) fn stated(header: &Header, column: usize) -> Option<Self> {
        let in_name = words(header.name(column)).iter().find_map(|word| Self::spelled(word));
        in_name.or_else(|| Self::spelled(header.unit(column)))
    }

    /// The unit in which a clock that starts at `first` tells a date between 2001 and 2096.
    ///
    /// Such numbers could also count from midnight or from power-up. The name can settle that, or a
    /// pace that loggers keep: 0.000694 days are a minute, while 10,000 are microseconds and no seconds.
    pub(super) fn of_date(name: &str, first: f64, pace: Pace) -> Option<Self> {
        let since_1970 = |unit: &Self| (1e9..4e9).contains(&(first * unit.seconds()));
        let unit = match DAY_NUMBERS.contains(&first) {
            true => Days,
            false => Self::USUAL.into_iter().find(since_1970)?,
        };
        let is_round = |step: f64| {
            let seconds = step * unit.seconds();
            let is_about = |usual: f64| (seconds - usual).abs() < (0.004 * usual).min(30.0);
            let grid = if seconds > 3_600.0 { 900.0 } else { 60.0 };
            let on_grid = (seconds / grid).round() * grid;
            (3_600.0 % seconds.round() == 0.0 && is_about(seconds.round()))
                || (is_about(on_grid)
                    && on_grid % 1e3 != 0.0
                    && (unit != Days || on_grid <= 7_200.0))
        };
        let any_pace_up_to = if unit == Days {
            2.0
        } else if pace.is_even {
            100.0
        } else {
            1e3
        };
        let is_named_so =
            ["date", "epoch", "unix"].iter().any(|it| name.to_lowercase().contains(it));
        let is_usual = pace.period * unit.seconds() < any_pace_up_to
            || is_round(pace.period)
            || (unit != Days && is_round(pace.step));
        (is_named_so || is_usual).then_some(unit)
    }

    /// The moment that a clock's `first` reading stands for.
    pub(super) fn start(self, first: f64) -> Start {
        match first * self.seconds() {
            _ if self == Days && DAY_NUMBERS.contains(&first) => {
                Start::Date((first - DAY_NUMBER_OF_1970) * self.seconds())
            }
            seconds @ 3e8..4e9 => Start::Date(seconds),
            seconds => Start::Seconds(seconds),
        }
    }

    /// The unit that convention gives to a bare column with this step between rows. Edge Impulse's
    /// `timestamp` counts milliseconds, so only the `next` column can settle a fraction of one.
    pub(super) fn customary(name: &str, next: &str, first: f64, step: f64) -> Option<Self> {
        match (name.eq_ignore_ascii_case("timestamp"), step) {
            (_, ..=1.0) if DAY_NUMBERS.contains(&first) => None,
            (false, ..1.0) | (true, ..=0.05) => Some(S),
            (true, 1.0..=1e3) => Some(Ms),
            (true, ..1.0) => (step > 0.1 && next == "accX").then_some(Ms),
            _ => None,
        }
    }

    /// The one unit, if any, that makes `step` a usual sensor rate.
    pub(super) fn likely(step: f64) -> Option<Self> {
        let whole_minutes = step % 60.0 == 0.0 && step % 1e3 != 0.0;
        match step {
            _ if whole_minutes => None,
            ..=1.0 => Some(S),
            ..=100.0 => Some(Ms),
            ..=1e3 => None,
            ..=1e5 => Some(Us),
            1e6..=1e8 => Some(Ns),
            _ => None,
        }
    }
}
