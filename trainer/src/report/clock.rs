//! Where windows go on an axis of time, and what to call their moments.

use jiff::ToSpan;
use jiff::civil::DateTime;

use super::plot::Axis;
use crate::data::Stamp;
use crate::evaluate::Evaluation;

/// An axis has at most about this many ticks.
const TICKS: f64 = 10.0;
const DAY: i64 = 86_400;
/// The seconds between ticks that a calendar makes round.
const STEPS: [i64; 14] =
    [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600, DAY, 2 * DAY, 7 * DAY, 14 * DAY];

/// The axis of an evaluation, and each window's place on it.
pub struct Clock {
    pub axis: Axis,
    pub places: Vec<f64>,
    /// Whether the files have no common clock, and so simply follow one another.
    pub is_end_to_end: bool,
}

impl Clock {
    /// Real time if the windows have a common clock. Or else bursts are counted, and other files laid
    /// end to end.
    pub fn of(evaluation: &Evaluation) -> Self {
        if let Some(stamps) = evaluation.common_clock() {
            let (first, last) = (stamps[0], stamps[stamps.len() - 1]);
            let (axis, unit) = match first.date().and(last.date()) {
                Some(_) => (calendar_axis(first, last), 1.0),
                None => duration_axis(first.seconds, last.seconds),
            };
            let places = stamps.iter().map(|stamp| stamp.seconds / unit).collect();
            return Self { axis, places, is_end_to_end: false };
        }
        let (count, tracks) = (evaluation.outcomes().count(), &evaluation.tracks);
        if evaluation.is_bursts {
            let places = tracks.iter().zip(1..).flat_map(|(track, number)| {
                let windows = track.outcomes.len();
                (0..windows).map(move |at| f64::from(number) + at as f64 / windows as f64)
            });
            let axis = Axis::counting(1.0, tracks.len() as f64 + 1.0, "file");
            return Self { axis, places: places.collect(), is_end_to_end: true };
        }
        let axis = match evaluation.seconds() {
            Some(seconds) => duration_axis(0.0, seconds).0,
            None => Axis::counting(0.0, count as f64, "window"),
        };
        let places = (0..count).map(|at| (at as f64 + 0.5) * axis.high / count as f64).collect();
        Self { axis, places, is_end_to_end: true }
    }
}

/// An axis in the unit that suits its length, and that unit in seconds.
fn duration_axis(from: f64, to: f64) -> (Axis, f64) {
    let units = [(86_400.0, "days"), (3_600.0, "hours"), (60.0, "minutes")];
    let (unit, name) =
        units.into_iter().find(|(size, _)| to - from > 3.0 * size).unwrap_or((1.0, "seconds"));
    (Axis::linear(from / unit, to / unit, TICKS, name), unit)
}

/// An axis in seconds since 1970, between two stamps that are dates.
fn calendar_axis(first: Stamp, last: Stamp) -> Axis {
    let (low, high) = (first.seconds, last.seconds.max(first.seconds + 1.0));
    let date = |seconds: i64| Stamp { seconds: seconds as f64, ..first }.date().unwrap_or_default();
    let least = ((high - low) / TICKS).ceil() as i64;
    let ticks: Vec<(f64, String)> = match STEPS.into_iter().find(|&step| step >= least) {
        Some(step) => {
            let form = |at: i64| match step {
                _ if at % DAY == 0 => "%-d %b",
                ..60 => "%H:%M:%S",
                _ => "%H:%M",
            };
            let all = (low as i64 / step..=high as i64 / step).map(|count| count * step);
            all.map(|at| (at as f64, date(at).strftime(form(at)).to_string())).collect()
        }
        None => {
            let start = date(low as i64).first_of_month().start_of_day();
            let since_1970 = |month: DateTime| month.duration_since(date(0)).as_secs_f64();
            let months = start.series((least / (30 * DAY) + 1).months());
            let ticks =
                months.map(|month| (since_1970(month), month.strftime("%b %Y").to_string()));
            ticks.take_while(|(at, _)| *at <= high).collect()
        }
    };
    let ticks = ticks.into_iter().filter(|(at, _)| *at >= low).collect();
    let mut days = [low, high].map(|at| date(at as i64).strftime("%-d %b %Y").to_string()).to_vec();
    days.dedup();
    Axis { low, high, ticks, title: days.join(" to ") }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The labels of an axis that begins on 12 February 2004 at 10:32.
    fn labels(hours: f64) -> String {
        let stamp = |hours: f64| Stamp {
            seconds: 1_076_581_920.0 + hours * 3600.0,
            is_date: true,
            written: None,
            is_rough: false,
        };
        let ticks = calendar_axis(stamp(0.0), stamp(hours)).ticks;
        Vec::from_iter(ticks.into_iter().map(|(_, label)| label)).join(", ")
    }

    #[test]
    fn ticks_fall_on_round_times_days_and_months() {
        assert_eq!(labels(17.0), "12:00, 15:00, 18:00, 21:00, 13 Feb, 03:00");
        assert_eq!(labels(140.0), "13 Feb, 14 Feb, 15 Feb, 16 Feb, 17 Feb, 18 Feb");
        assert_eq!(labels(3600.0), "Mar 2004, Apr 2004, May 2004, Jun 2004, Jul 2004");
    }
}
