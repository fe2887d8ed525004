//! A time that is written as several numbers, such as year, month, day and hour, or packed into one.

use std::cmp::Reverse;

use crate::formats::{ANY_YEAR, DAY, day_number};
use crate::names::{plain, words};
use crate::options::DateOrder;
use crate::preview::{Preview, steps};
use crate::steps::{count, even_steps, only_rises, ticks};
use crate::table::{Cell, Header};

/// What one column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    /// Written out, as `05.03.2024` and `13:30:00` are.
    Date,
    TimeOfDay,
    /// Whole seconds since some moment, or a date with its time.
    Seconds,
    Year,
    ShortYear,
    Month,
    Day,
    DayOfYear,
    Hour,
    Minute,
    Second,
    /// So many of these make a second.
    Fraction(u32),
    /// Two digits for each part, as in `20240305`, `1330`, `133000` and `20240305133000`.
    Yyyymmdd,
    Hhmm,
    Hhmmss,
    DateAndHhmm,
    DateAndHhmmss,
    /// What follows from the date, such as the day of the week.
    Implied,
}

use Part::*;

/// The ways in which loggers write a date, with the order that each has.
const DATES: [(&[Part], Option<DateOrder>); 11] = [
    (&[Year, Month, Day], None),
    (&[Day, Month, Year], Some(DateOrder::Dmy)),
    (&[Month, Day, Year], Some(DateOrder::Mdy)),
    (&[ShortYear, Month, Day], Some(DateOrder::Ymd)),
    (&[Day, Month, ShortYear], Some(DateOrder::Dmy)),
    (&[Month, Day, ShortYear], Some(DateOrder::Mdy)),
    (&[Year, DayOfYear], None),
    (&[Year, Month, Day, DayOfYear], None),
    (&[Yyyymmdd], None),
    (&[Date], None),
    (&[], None),
];
/// The same for the time after it, which may stop at any of its parts.
const TIMES: [&[Part]; 12] = [
    &[Hour, Minute, Second, Fraction(1_000)],
    &[Hour, Minute, Second, Fraction(1_000_000)],
    &[Hour, Minute, Second, Fraction(1_000_000_000)],
    &[Hour, Minute, Second, Fraction(100)],
    &[Hhmm, Second],
    &[Hhmmss, Fraction(1_000)],
    &[DateAndHhmm],
    &[DateAndHhmmss],
    &[Seconds, Fraction(1_000)],
    &[Seconds, Fraction(1_000_000)],
    &[Seconds, Fraction(1_000_000_000)],
    &[TimeOfDay, Fraction(1_000)],
];
/// A wider table is searched only for a time that begins in so many first columns.
const SEARCHED_COLUMNS: usize = 32;

impl Part {
    /// Abbreviations count only `beside_hour`, since `min` is also a minimum.
    fn named(name: &str, beside_hour: bool) -> Option<Self> {
        Some(match (plain(name).as_str(), beside_hour) {
            ("year" | "yyyy", _) | ("yr" | "yy", true) => Year,
            ("month", _) | ("mon" | "mo", true) => Month,
            ("day" | "dayofmonth", _) | ("dd", true) => Day,
            ("doy" | "dayofyear" | "jday" | "julianday", _) => DayOfYear,
            ("hour" | "hh" | "hourofday", _) | ("hours" | "hr", true) => Hour,
            ("minute", _) | ("minutes" | "min" | "mn" | "mm", true) => Minute,
            ("second", _) | ("seconds" | "sec" | "ss", true) => Second,
            ("millisecond", _) | ("milliseconds" | "msec" | "ms", true) => Fraction(1_000),
            ("microsecond", _) | ("microseconds" | "usec" | "us", true) => Fraction(1_000_000),
            ("hhmm" | "hourminute", _) => Hhmm,
            ("weekday" | "dayofweek" | "dow" | "week" | "weekofyear" | "quarter", _) => Implied,
            _ if words(name).last().is_some_and(|it| it == "nsecs" || it == "nanosec") => Implied,
            _ => return None,
        })
    }

    fn fits(self, preview: &Preview, column: usize) -> bool {
        let fits = |cell: Cell| match (self, cell) {
            (Date, Cell::Instant(at)) => at > 1e8 && at % DAY == 0.0,
            (TimeOfDay, Cell::Instant(at)) => at < 1e7,
            (Seconds, Cell::Instant(at) | Cell::Number(at)) => at >= 0.0 && at.fract() == 0.0,
            (_, Cell::Number(value)) => self.holds(value),
            _ => false,
        };
        let mut cells = preview.column(column).filter(|cell| cell.quantity().is_some()).peekable();
        cells.peek().is_some() && cells.all(fits)
    }

    fn holds(self, value: f64) -> bool {
        let range = match self {
            Date | TimeOfDay | Seconds => return false,
            Year => 1970.0..2100.0,
            ShortYear => 10.0..70.0,
            Month => 1.0..13.0,
            Day => 1.0..32.0,
            DayOfYear => 1.0..367.0,
            Hour => 0.0..25.0,
            Minute => 0.0..60.0,
            Second => 0.0..61.0,
            Fraction(count) => 0.0..f64::from(count) + 1.0,
            Implied => 0.0..1e9,
            Yyyymmdd => 1970e4..2100e4,
            Hhmm => 0.0..2401.0,
            Hhmmss => 0.0..240_001.0,
            DateAndHhmm => 1970e8..2100e8,
            DateAndHhmmss => 1970e10..2100e10,
        };
        let ends_in_sixty =
            !matches!(self, Hhmm | Hhmmss | DateAndHhmm | DateAndHhmmss) || value % 100.0 < 60.0;
        let may_have_decimals = matches!(self, Second | Fraction(_) | Hhmmss | DateAndHhmmss);
        range.contains(&value) && ends_in_sixty && (may_have_decimals || value.fract() == 0.0)
    }

    fn is_of_date(self) -> bool {
        matches!(
            self,
            Date | Year
                | ShortYear
                | Month
                | Day
                | DayOfYear
                | Yyyymmdd
                | DateAndHhmm
                | DateAndHhmmss
        )
    }
}

/// The columns that together tell the time.
#[derive(Clone, Debug)]
pub struct SplitClock {
    parts: Vec<(usize, Part)>,
    /// The latest time, by which one without a date is carried over midnight.
    latest: f64,
}

impl SplitClock {
    fn new(parts: Vec<(usize, Part)>) -> Self {
        Self { parts, latest: 0.0 }
    }

    /// The parts that their names or their spelling give away, and neighbouring ones that tick together
    /// for at least `fewest` steps. Either may be missing.
    pub fn find(
        header: &Header,
        preview: &Preview,
        may_be_part: &dyn Fn(usize) -> bool,
        order: Option<DateOrder>,
        fewest: usize,
    ) -> Vec<Self> {
        let starts = (0..preview.width.min(SEARCHED_COLUMNS)).filter(|&start| may_be_part(start));
        let neighbours = starts.flat_map(|start| Self::from(start, preview, order));
        let judged = neighbours.filter_map(|clock| Some((clock.merit(preview, fewest)?, clock)));
        let best = judged.rev().max_by_key(|(merit, _)| *merit).map(|(_, clock)| clock);
        best.into_iter().chain(Self::named(header, preview)).collect()
    }

    fn named(header: &Header, preview: &Preview) -> Option<Self> {
        let is_among = |names: &[&str]| header.names.iter().any(|it| names.contains(&&*plain(it)));
        let beside_hour = is_among(&["hour", "hh"])
            || (is_among(&["hours", "hr"]) && is_among(&["minutes", "minute", "min", "mn"]));
        let mut parts = Vec::new();
        for column in 0..header.width {
            let named = Part::named(header.name(column), beside_hour);
            let other_form = named.and_then(|it| {
                [(Year, ShortYear), (Day, DayOfYear), (Hour, Hhmm)]
                    .into_iter()
                    .find(|pair| pair.0 == it)
            });
            let mut forms =
                [Date, TimeOfDay].into_iter().chain(named).chain(other_form.map(|pair| pair.1));
            let is_new =
                |part: &Part| *part == Implied || parts.iter().all(|(_, earlier)| earlier != part);
            parts.extend(
                forms
                    .find(|part| part.fits(preview, column))
                    .filter(is_new)
                    .map(|part| (column, part)),
            );
        }
        let is_one_instant = matches!(parts[..], [] | [(_, Date | TimeOfDay)]);
        (!is_one_instant).then(|| Self::new(parts))
    }

    /// Every date and time whose parts fit the columns from `start` on.
    fn from(start: usize, preview: &Preview, order: Option<DateOrder>) -> Vec<Self> {
        let fits =
            |&(column, part): &(usize, Part)| column < preview.width && part.fits(preview, column);
        let mut clocks = Vec::<Self>::new();
        for (date, _) in
            DATES.iter().filter(|(_, its)| its.is_none() || order.is_none() || *its == order)
        {
            let date = Vec::from_iter((start..).zip(date.iter().copied()));
            for time in if date.iter().all(fits) { &TIMES[..] } else { &[] } {
                let time = (start + date.len()..).zip(time.iter().copied()).take_while(fits);
                let parts = Vec::from_iter(date.iter().copied().chain(time));
                for parts in (date.len().max(1)..=parts.len()).map(|length| &parts[..length]) {
                    if clocks.iter().all(|clock| clock.parts != parts) {
                        clocks.push(Self::new(parts.to_vec()));
                    }
                }
            }
        }
        clocks
    }

    /// How good a clock it is, if it is one.
    fn merit(&self, preview: &Preview, fewest: usize) -> Option<impl Ord + Copy + use<>> {
        let (length, has_date) = (self.parts.len(), self.parts.iter().any(|it| it.1.is_of_date()));
        let ((first, first_part), (last, last_part)) = (self.parts[0], self.parts[length - 1]);
        let is_one_part = length == 1 && matches!(first_part, Date | TimeOfDay | Seconds | Hour);
        if is_one_part || (has_date && self.parts.iter().any(|it| it.1 == Seconds)) {
            return None;
        }
        let (steps, moves) = (self.steps(preview), |steps: &[f64]| count(steps, |step| step > 0.0));
        let varies = |&column: &usize| preview.steps(column).iter().any(|&step| step != 0.0);
        let carries = || has_date || self.columns().filter(varies).count() > 1;
        let is_clock = ticks(&steps, fewest, 0.5) || (only_rises(&steps, fewest) && carries());
        // Any counter could be the minutes or the milliseconds, until it carries over as they do.
        let is_proven =
            || has_date || length >= 3 || even_steps(&steps) > even_steps(&preview.steps(last));
        // A sensor after the time may fit the next part's range. So a part counts only if it makes
        // the clock finer, or is the zero of a log on the minute.
        let is_zero = matches!(last_part, Hour | Minute | Second | Hhmm | Hhmmss)
            && preview.quantities(last).all(|value| value == 0.0);
        let is_finer = || {
            let coarser = Self::new(self.parts[..length - 1].to_vec());
            length == 1 || 10 * moves(&steps) > 11 * moves(&coarser.steps(preview))
        };
        (is_clock && is_proven() && (is_zero || is_finer()))
            .then(|| (moves(&steps), even_steps(&steps), Reverse(first), length))
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().map(|(column, _)| *column)
    }

    /// The column that [`Self::join`] writes to.
    pub fn column(&self) -> usize {
        self.parts[0].0
    }

    /// The steps of the joined time.
    pub fn steps(&self, preview: &Preview) -> Vec<f64> {
        let mut clock = self.clone();
        steps(preview.records().filter_map(|record| clock.seconds(record)))
    }

    /// Replaces the first part of the next record with the whole time.
    pub fn join(&mut self, record: &mut [Cell]) {
        // A spreadsheet's totals stay text, and are skipped.
        if record[self.column()] != Cell::Text {
            record[self.column()] = self.seconds(record).map_or(Cell::Missing, Cell::Instant);
        }
    }

    fn seconds(&mut self, record: &[Cell]) -> Option<f64> {
        let hhmmss = |value: f64| {
            (value / 1e4).floor() * 3_600.0 + (value / 1e2).floor() % 100.0 * 60.0 + value % 100.0
        };
        let yyyymmdd = |value: f64| [value / 1e4, value / 1e2 % 100.0, value % 100.0];
        let (mut date, mut seconds, mut fraction) = ([f64::from(ANY_YEAR), 1.0, 1.0], 0.0, 0.0);
        // What is written out overrules the parts that repeat it.
        let (mut midnight, mut time, mut day_of_year) = (None, None, None);
        for &(column, part) in &self.parts {
            let value = record[column].quantity()?;
            match part {
                Date => midnight = Some(value),
                TimeOfDay => time = Some(value.rem_euclid(DAY)),
                Year => date[0] = value,
                ShortYear => date[0] = value + 2000.0,
                Month => date[1] = value,
                Day => date[2] = value,
                DayOfYear => day_of_year = Some(value),
                Hour => seconds += value * 3_600.0,
                Minute => seconds += value * 60.0,
                Second | Seconds => seconds += value,
                Fraction(count) => fraction = value / f64::from(count),
                Yyyymmdd => date = yyyymmdd(value),
                Hhmm => seconds += hhmmss(value * 100.0),
                Hhmmss => seconds += hhmmss(value),
                DateAndHhmm => {
                    (date, seconds) = (yyyymmdd(value / 1e4), hhmmss(value % 1e4 * 100.0))
                }
                DateAndHhmmss => (date, seconds) = (yyyymmdd(value / 1e6), hhmmss(value % 1e6)),
                Implied => {}
            }
        }
        let mut seconds = time.unwrap_or(seconds) + fraction;
        if self.parts.iter().any(|(_, part)| part.is_of_date()) {
            let [year, month, day] = if day_of_year.is_some() { [date[0], 1.0, 1.0] } else { date };
            let days = f64::from(day_number(year as i16, month as i8, day as i8)?)
                + day_of_year.unwrap_or(1.0)
                - 1.0;
            seconds += midnight.unwrap_or(days * DAY);
        } else if self.parts[0].1 != Seconds {
            seconds += ((self.latest - seconds) / DAY).round().max(0.0) * DAY;
        }
        self.latest = seconds;
        Some(seconds)
    }
}
