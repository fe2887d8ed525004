//! What the numbers in a time column count.

use super::clock::Start;
use super::roles::words;

/// The unit of a numeric time column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    /// The unit that a name such as `Time (s)` or `t_ms` states.
    pub(super) fn named(name: &str) -> Option<Self> {
        words(name).iter().find_map(|word| match word.as_str() {
            "s" | "sec" | "secs" | "seconds" => Some(S),
            "ms" | "msec" | "millis" | "milliseconds" => Some(Ms),
            "us" | "µs" | "μs" | "\u{fffd}s" | "usec" | "micros" | "microseconds" => Some(Us),
            "ns" | "nsec" | "nanos" | "nanoseconds" => Some(Ns),
            "min" | "minutes" => Some(Min),
            "h" | "hours" => Some(H),
            "days" => Some(Days),
            _ => None,
        })
    }

    /// The unit in which `first` is a date between 2001 and 2096.
    pub(super) fn of_date(name: &str, first: f64) -> Option<Self> {
        let is_serial = name.to_lowercase().contains("date") && (37e3..72e3).contains(&first);
        let since_1970 = |unit: &Self| (1e9..4e9).contains(&(first * unit.seconds()));
        if is_serial { Some(Days) } else { Self::USUAL.into_iter().find(since_1970) }
    }

    /// The moment that a clock's `first` reading stands for.
    pub(super) fn start(self, first: f64) -> Start {
        match first * self.seconds() {
            _ if self == Days && (37e3..72e3).contains(&first) => {
                Start::Date((first - 25_569.0) * self.seconds())
            }
            seconds @ 3e8..4e9 => Start::Date(seconds),
            seconds => Start::Seconds(seconds),
        }
    }

    /// The unit that convention gives to a bare column with this step between rows. Edge Impulse's
    /// `timestamp` counts milliseconds, so only the `next` column can settle a fraction of one.
    pub(super) fn customary(name: &str, next: &str, step: f64) -> Option<Self> {
        match (name.eq_ignore_ascii_case("timestamp"), step) {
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
