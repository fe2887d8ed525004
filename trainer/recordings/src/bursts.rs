//! Where rows lie in time, across files and pauses.

use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::clock::agrees;
use crate::layout::Layout;
use crate::options::ReadOptions;
use crate::time_unit::Start;

/// Pauses are regular if there are at least this many,
const FEWEST_PAUSES: usize = 3;
/// and this share of the bursts come on time.
const ON_TIME: f64 = 0.75;

/// When a row was sampled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    /// Since 1970 if it is a date, or else since whatever its clock counts from.
    pub seconds: f64,
    /// Whether the day is known.
    pub is_date: bool,
    /// The number in the time column, if that holds numbers.
    pub written: Option<f64>,
    /// Whether its date is from the file's name, and so may be rounded to the minute.
    pub is_rough: bool,
}

impl Stamp {
    /// The date as the file has it, or in UTC if that states a time zone.
    pub fn date(self) -> Option<DateTime> {
        let micros = (self.seconds * 1e6).round() as i64;
        let instant = jiff::Timestamp::from_microsecond(micros).ok().filter(|_| self.is_date)?;
        Some(Offset::UTC.to_datetime(instant))
    }
}

/// Tells whether each source goes on from the one before, or turns the calendar back, as the first
/// of another machine does.
#[derive(Default)]
pub struct Succession {
    /// The first and the latest date in the current source.
    span: Option<[f64; 2]>,
}

impl Succession {
    /// Takes note of the next row, and tells whether it begins a source that goes back in time.
    pub fn goes_back(&mut self, is_first_row: bool, stamp: Option<Stamp>) -> bool {
        let slack = if stamp.is_some_and(|it| it.is_rough) { 60.0 } else { 1.0 };
        let (before, now) = (self.span, stamp.filter(|it| it.is_date).map(|it| it.seconds));
        let start = before.filter(|_| !is_first_row).map(|[start, _]| start);
        self.span = now.map(|now| [start.unwrap_or(now), now]);
        // The middle, since files that follow on may overlap a little by their nominal rate.
        let is_early = |([start, end], now): ([f64; 2], f64)| now < start.midpoint(end) - slack;
        is_first_row && before.zip(now).is_some_and(is_early)
    }
}

/// Stamps the rows of one recording.
pub struct Stamper {
    start: Start,
    is_rough: bool,
    /// The time from one source to the next, if that is what places this one.
    every: Option<f64>,
    rate_hz: Option<f64>,
}

impl Stamper {
    /// For the source with this `name`. A burst that has no date of its own takes one from its name,
    /// or else a time from its place among the sources. One that has no rate takes the model's.
    pub fn new(name: &str, layout: &Layout, options: &ReadOptions, model_hz: Option<f64>) -> Self {
        let own = layout.start.filter(|start| matches!(start, Start::Date(_)));
        let date = own.or_else(|| Some(Start::Date(options.bursts.then(|| date_in(name))??)));
        let every = options.every.filter(|_| date.is_none());
        let start =
            date.or(layout.start.filter(|_| every.is_none())).unwrap_or(Start::Seconds(0.0));
        let is_rough = own.is_none() && date.is_some();
        Self { start, is_rough, every, rate_hz: layout.rate_hz.map(f64::from).or(model_hz) }
    }

    /// Takes note that so many `sources` come before.
    pub fn move_on(&mut self, sources: usize) {
        self.start = self.every.map_or(self.start, |every| Start::Seconds(every * sources as f64));
    }

    /// The stamp of the row with this `index`, if it has a `time` since the first or there is a rate.
    pub fn stamp(&self, index: u64, time: Option<f64>, written: Option<f64>) -> Option<Stamp> {
        let (Start::Date(start) | Start::Seconds(start)) = self.start;
        let seconds = start + time.or_else(|| Some(index as f64 / self.rate_hz?))?;
        let written = written.filter(|_| self.every.is_none());
        Some(Stamp {
            seconds,
            is_date: matches!(self.start, Start::Date(_)),
            written,
            is_rough: self.is_rough,
        })
    }
}

/// Seconds since 1970 of a file such as `2004.02.12.10.32.39` or `pump7_20240301T0810.wav`.
pub fn date_in(path: &str) -> Option<f64> {
    let name = year_first(path.rsplit(['/', '\\']).next()?);
    let groups = Vec::from_iter(name.split(|c: char| !c.is_ascii_digit()));
    (0..groups.len()).filter(|&first| groups[first].len() >= 4).find_map(|first| {
        let digits = groups[first..].concat();
        let full = DateTime::strptime("%Y%m%d%H%M%S", digits.get(..14).unwrap_or_default());
        let date = full.or_else(|_| DateTime::strptime("%Y%m%d%H%M", &digits)).ok();
        let date = date.filter(|date| (1990..2100).contains(&date.year()))?;
        Some(Offset::UTC.to_timestamp(date).ok()?.as_second() as f64)
    })
}

/// A name in which a date such as `05.03.2024` is turned round to `2024.03.05`.
pub fn year_first(name: &str) -> String {
    let shape =
        Vec::from_iter(name.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }));
    let is_date =
        |&at: &usize| shape[at..].starts_with(b"00.00.0000") && !shape[..at].ends_with(b"0");
    let Some(at) = (0..shape.len()).find(is_date) else { return name.to_owned() };
    let (before, date, after) = (&name[..at], &name[at..at + 10], &name[at + 10..]);
    format!("{before}{}.{}.{}{after}", &date[6..], &date[3..5], &date[..2])
}

/// The usual time from one burst's start to the next, if most of the bursts keep to it and pause
/// for at least as long as they last. Each burst is its first and its last time.
pub fn regular_period(bursts: &[[f64; 2]]) -> Option<f64> {
    let steps = Vec::from_iter(bursts.array_windows().map(|[a, b]| (b[0] - a[0], a[1] - a[0])));
    let mut periods = Vec::from_iter(steps.iter().map(|step| step.0));
    periods.sort_by(f64::total_cmp);
    let usual = *periods.get(periods.len() / 2)?;
    let on_time =
        |&&(period, length): &&(f64, f64)| agrees(period, usual) && period >= 2.0 * length;
    let count = steps.iter().filter(on_time).count();
    (count >= FEWEST_PAUSES && count as f64 >= ON_TIME * steps.len() as f64).then_some(usual)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_a_date_only_if_it_has_a_day_and_a_time() {
        let names = [
            "a/2004.02.12.10.32.00",
            "pump7_20040212T1032.wav",
            "2004-02-12_10-32-00_2.csv",
            "12.02.2004 10-32",
        ];
        assert_eq!(names.map(date_in), [Some(1_076_581_920.0); 4]);
        let others = ["0533.wav", "20040212.csv", "20040212T1032/1.wav", "run_12345678901234.csv"];
        assert_eq!(others.map(date_in), [None; 4]);
    }

    #[test]
    fn pauses_are_regular_despite_a_missed_burst_and_lost_samples_are_not() {
        let period = |starts: &[f64], length: f64| {
            regular_period(&Vec::from_iter(starts.iter().map(|&start| [start, start + length])))
        };
        assert_eq!(period(&[0.0, 600.0, 1201.0, 2400.0, 3000.0, 3600.0], 1.0), Some(600.0));
        assert_eq!(period(&[0.0, 10.0, 20.0, 30.0, 40.0], 9.9), None);
        assert_eq!(period(&[0.0, 5.0, 100.0, 130.0, 900.0], 1.0), None);
        assert_eq!(period(&[0.0; 9], 1.0), None);
    }
}
