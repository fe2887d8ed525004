//! A time that is written as several numbers: year, month, day, hour and so on.

use jiff::civil::Date;

use crate::names::plain;
use crate::preview::{Preview, steps};
use crate::steps::ticks;
use crate::table::{Cell, Header};

/// What one column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    /// A date or a time that is written out, to which the other parts are added.
    Instant,
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
    /// So many of these make a second.
    Fraction(u32),
}

use Part::{Day, Fraction, Hour, Instant, Minute, Month, Second, Year};

impl Part {
    /// Abbreviations count only `beside_hour`, since `min` is also a minimum.
    fn named(name: &str, beside_hour: bool) -> Option<Self> {
        Some(match (plain(name).as_str(), beside_hour) {
            ("year" | "yyyy", _) | ("yr" | "yy", true) => Year,
            ("month", _) | ("mon" | "mo", true) => Month,
            ("day", _) | ("dd", true) => Day,
            ("hour" | "hh", _) | ("hours" | "hr", true) => Hour,
            ("minute", _) | ("minutes" | "min" | "mn" | "mm", true) => Minute,
            ("second", _) | ("seconds" | "sec" | "ss", true) => Second,
            ("millisecond", _) | ("milliseconds" | "msec" | "ms", true) => Fraction(1_000),
            ("microsecond", _) | ("microseconds" | "usec" | "us", true) => Fraction(1_000_000),
            _ => return None,
        })
    }

    fn fits(self, preview: &Preview, column: usize) -> bool {
        let range = match self {
            Instant => f64::MIN..f64::MAX,
            Year => 1970.0..2100.0,
            Month => 1.0..13.0,
            Day => 1.0..32.0,
            Hour => 0.0..25.0,
            Minute => 0.0..60.0,
            Second => 0.0..61.0,
            Fraction(count) => 0.0..f64::from(count) + 1.0,
        };
        let may_have_decimals = matches!(self, Instant | Second | Fraction(_));
        let fits =
            |value: f64| range.contains(&value) && (may_have_decimals || value.fract() == 0.0);
        preview.quantities(column).next().is_some() && preview.quantities(column).all(fits)
    }
}

/// The columns that together tell the time.
#[derive(Clone, Debug)]
pub struct SplitClock(Vec<(usize, Part)>);

impl SplitClock {
    /// Finds the parts by their names or, in a table that has none, by how they tick together
    /// for at least `fewest` steps.
    pub fn find(header: &Header, preview: &Preview, fewest: usize) -> Option<Self> {
        match header.names.is_empty() {
            true => Self::leading(preview, fewest),
            false => Self::named(header, preview),
        }
    }

    fn named(header: &Header, preview: &Preview) -> Option<Self> {
        let is_among = |names: &[&str]| header.names.iter().any(|it| names.contains(&&*plain(it)));
        let beside_hour = is_among(&["hour", "hh"])
            || (is_among(&["hours", "hr"]) && is_among(&["minutes", "minute", "min", "mn"]));
        let parts = header.names.iter().enumerate().filter_map(|(column, name)| {
            let part = Part::named(name, beside_hour)?;
            part.fits(preview, column).then_some((column, part))
        });
        let mut clock = Self(parts.collect());
        let is_instant = |&column: &usize| matches!(preview.record(0)[column], Cell::Instant(_));
        let instant = (0..header.width).rfind(is_instant);
        if clock.0.is_empty() {
            return None;
        }
        if !clock.0.iter().any(|(_, part)| *part == Day) {
            clock.0.splice(0..0, instant.map(|column| (column, Instant)));
        }
        Some(clock)
    }

    /// Loggers write the date, if any, and then the time down to some part, at the start of a line.
    fn leading(preview: &Preview, fewest: usize) -> Option<Self> {
        let dates: [&[Part]; 4] =
            [&[Year, Month, Day], &[Day, Month, Year], &[Month, Day, Year], &[]];
        dates.into_iter().find_map(|date| {
            let fractions = [1_000, 1_000_000, 1_000_000_000].map(Fraction);
            // The last column at least is a sensor.
            let fits = |&(column, part): &(usize, Part)| {
                column + 1 < preview.width && part.fits(preview, column)
            };
            let whole = date.iter().copied().chain([Hour, Minute, Second]).enumerate();
            let mut parts = Vec::from_iter(whole.take_while(fits));
            if parts.len() == date.len() + 3 {
                parts.extend(fractions.into_iter().map(|part| (date.len() + 3, part)).find(fits));
            }
            // A sensor that follows the last part may fit the next one's range. So a part counts
            // only if it makes the clock finer, or is the zero of a log on the full minute.
            let candidates = (3..=parts.len()).rev().map(|count| Self(parts[..count].to_vec()));
            let ticking = candidates.filter(|clock| ticks(&clock.steps(preview), fewest, 0.5));
            ticking.max_by_key(|clock| {
                let (last, part) = clock.0[clock.0.len() - 1];
                let is_zero = matches!(part, Hour | Minute | Second)
                    && preview.quantities(last).all(|value| value == 0.0);
                (clock.moves(preview), if is_zero { clock.0.len() } else { 0 })
            })
        })
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|(column, _)| *column)
    }

    /// The column that [`Self::join`] writes to.
    pub fn column(&self) -> usize {
        self.0[0].0
    }

    /// The steps of the joined time.
    pub fn steps(&self, preview: &Preview) -> Vec<f64> {
        steps(preview.records().filter_map(|record| self.seconds(record)))
    }

    fn moves(&self, preview: &Preview) -> usize {
        self.steps(preview).into_iter().filter(|&step| step > 0.0).count()
    }

    /// Replaces the first part of a record with the whole time.
    pub fn join(&self, record: &mut [Cell]) {
        record[self.column()] = self.seconds(record).map_or(Cell::Missing, Cell::Instant);
    }

    fn seconds(&self, record: &[Cell]) -> Option<f64> {
        // 1972 has every day that any year has.
        let (mut year, mut month, mut day, mut seconds) = (1972, 1, 1, 0.0);
        let mut has_date = false;
        for &(column, part) in &self.0 {
            let value = record[column].quantity()?;
            has_date |= matches!(part, Year | Month | Day);
            match part {
                Year => year = value as i16,
                Month => month = value as i8,
                Day => day = value as i8,
                Hour => seconds += value * 3_600.0,
                Minute => seconds += value * 60.0,
                Second | Instant => seconds += value,
                Fraction(count) => seconds += value / f64::from(count),
            }
        }
        let days = Date::new(year, month, day).ok()?.duration_since(Date::constant(1970, 1, 1));
        Some(seconds + if has_date { days.as_secs_f64() } else { 0.0 })
    }
}
