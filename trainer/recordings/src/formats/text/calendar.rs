//! Dates and times of day, as seconds.

use jiff::civil::Date;

use crate::options::DateOrder;

pub const DAY: f64 = 86_400.0;
const HOUR: f64 = 3_600.0;
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/// Stands in for a year that is not written, since it has every day that any year has.
pub const ANY_YEAR: i16 = 1972;

/// A date's days since 1970 in each [`DateOrder`] that makes it a date.
pub type Days = [Option<i32>; 3];

/// A date, a time of day or both, as it is written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Written {
    pub days: Option<Days>,
    /// The order that its punctuation is customary for: `05.03.2024` or `3/5/2024 1:30 PM`.
    pub custom: Option<DateOrder>,
    /// Since midnight UTC. A duration may be longer than a day.
    seconds: f64,
    /// Whether it is minutes and seconds alone, as in `59:58.1`.
    lacks_hours: bool,
}

impl Written {
    /// The instant that `text` begins with, and its length.
    pub fn at_start(text: &[u8]) -> Option<(Self, usize)> {
        let mut rest = Cursor(text);
        let written = rest.attempt(Cursor::dated).or_else(|| rest.attempt(Cursor::undated))?;
        let goes_on = matches!(rest.0, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]);
        (!goes_on).then_some((written, text.len() - rest.0.len()))
    }
}

/// The days from 1970 to a date, if there is such a date.
pub fn day_number(year: i16, month: i8, day: i8) -> Option<i32> {
    let since = Date::new(year, month, day).ok()?.duration_since(Date::constant(1970, 1, 1));
    Some((since.as_hours() / 24) as i32)
}

/// Reads the instants of one column, in order.
#[derive(Clone, Copy, Default)]
pub struct Calendar {
    order: DateOrder,
    /// Unless the order is sure, each new date is read in the one that makes the shortest step.
    is_sure: bool,
    previous: Option<Days>,
    /// The seconds before the current day, and within it.
    midnight: f64,
    time_of_day: f64,
}

impl Calendar {
    pub fn new(order: DateOrder, is_sure: bool) -> Self {
        Self { order, is_sure, ..Self::default() }
    }

    /// The instant that fills `field`.
    pub fn seconds(&mut self, field: &[u8]) -> Option<f64> {
        let (written, _) = Written::at_start(field).filter(|&(_, length)| length == field.len())?;
        match (written.days, self.previous.filter(|_| !self.is_sure)) {
            (Some(days), None) => {
                let any = days.into_iter().flatten().next().filter(|_| !self.is_sure);
                self.midnight = f64::from(days[self.order as usize].or(any)?) * DAY;
            }
            (Some(days), Some(previous)) => {
                let steps = days.iter().zip(previous).filter_map(|(&now, then)| Some(now? - then?));
                self.midnight += f64::from(steps.min_by_key(|step| step.abs())?) * DAY;
            }
            (None, _) => {
                let turn = if written.lacks_hours { HOUR } else { DAY };
                if self.previous.is_none() && written.seconds < self.time_of_day - turn / 2.0 {
                    self.midnight += turn;
                }
            }
        }
        (self.previous, self.time_of_day) = (written.days.or(self.previous), written.seconds);
        Some(self.midnight + written.seconds)
    }
}

/// What is left of a text. Each method takes its part off the front, or fails.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

/// A number and how many digits it was written with.
type Digits = (i32, usize);

impl Cursor<'_> {
    /// Takes nothing unless all of `part` is there.
    fn attempt<T>(&mut self, part: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut copy = *self;
        part(&mut copy).inspect(|_| *self = copy)
    }

    fn mark(&mut self, marks: &[u8]) -> Option<u8> {
        let (&mark, rest) = self.0.split_first().filter(|(mark, _)| marks.contains(mark))?;
        self.0 = rest;
        Some(mark)
    }

    fn marks(&mut self, marks: &[u8]) {
        while self.mark(marks).is_some() {}
    }

    fn digits(&mut self) -> Option<Digits> {
        let length = self.0.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let digits = self.0.split_off(..length).filter(|_| (1..=9).contains(&length))?;
        Some((digits.iter().fold(0, |sum, digit| 10 * sum + i32::from(digit - b'0')), length))
    }

    fn below_sixty(&mut self) -> Option<f64> {
        self.digits().filter(|&(value, length)| value < 60 && length <= 2).map(|it| it.0.into())
    }

    fn word(&mut self) -> &[u8] {
        let length = self.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        self.0.split_off(..length).unwrap_or_default()
    }

    /// The place, from 1, of a word that begins with one of `names`.
    fn named(&mut self, names: &[&str]) -> Option<i32> {
        self.attempt(|rest| {
            let start = rest.word().get(..3)?;
            Some(
                names.iter().position(|name| start.eq_ignore_ascii_case(name.as_bytes()))? as i32
                    + 1,
            )
        })
    }

    /// A date, and the time after it if there is one.
    fn dated(&mut self) -> Option<Written> {
        if self.named(&WEEKDAYS).is_some() {
            self.marks(b", ");
        }
        if let Some(month) = self.named(&MONTHS) {
            return self.after_month(month);
        }
        let (start, first) = (self.0.len(), self.digits()?);
        if first.1 == 8 {
            // `20240301T081000`
            let (time, _) = self.mark(b"T_").and_then(|_| self.digits()).filter(|it| it.1 == 6)?;
            let date = day((first.0 / 10_000, 4), first.0 / 100 % 100, first.0 % 100)?;
            let seconds = f64::from(time / 10_000 * 3_600 + time / 100 % 100 * 60 + time % 100);
            let seconds = seconds + self.fraction() - self.zone();
            return Some(Written { days: Some([Some(date); 3]), seconds, ..Written::default() });
        }
        let mark = self.mark(b"-/. ")?;
        let month = self.named(&MONTHS);
        let second = month.or_else(|| Some(self.digits().filter(|it| it.1 <= 2)?.0))?;
        let third = self.mark(&[mark]).and_then(|_| self.digits())?;
        let days = match (first.1, third.1) {
            (4, 1..=2) => [day(first, second, third.0); 3],
            (1..=2, _) if month.is_some() => [day(third, second, first.0); 3],
            (1..=2, _) => [
                day(third, second, first.0),
                day(third, first.0, second),
                day(first, second, third.0),
            ],
            _ => return None,
        };
        let (length, time) = (start - self.0.len(), self.time_after_date());
        // Without a time, `10 11 12` is three numbers and `1.2.10` a version.
        let is_date = match (mark, month) {
            (b' ', None) => first.1 == 4 && time.is_some(),
            _ => time.is_some() || length >= 8 || mark == b'/',
        };
        let time = time.unwrap_or_default();
        let custom = if mark == b'.' { Some(DateOrder::Dmy) } else { time.custom };
        (is_date && days != [None; 3]).then_some(Written { days: Some(days), custom, ..time })
    }

    /// The rest of `Jan 31, 2024 23:59`, `Jan 31 23:59:59 2024` or `Jan 31 23:59:59`.
    fn after_month(&mut self, month: i32) -> Option<Written> {
        let year = |rest: &mut Self| {
            rest.marks(b", ");
            rest.digits().filter(|year| (1970..2100).contains(&year.0))
        };
        self.marks(b" .-");
        let (day_of_month, _) = self.digits()?;
        let (early, time) = (self.attempt(year), self.time_after_date());
        let year = early.or_else(|| self.attempt(year)).or(time.and(Some((ANY_YEAR.into(), 4))))?;
        let days = Some([Some(day(year, month, day_of_month)?); 3]);
        Some(Written { days, ..time.unwrap_or_default() })
    }

    fn time_after_date(&mut self) -> Option<Written> {
        self.attempt(|rest| {
            rest.mark(b" T_,-")?;
            rest.marks(b" ");
            rest.time(b":-.")
        })
    }

    /// A time of day or a duration, such as `13:30`, `59:58.1` or `2 days 00:00:01`.
    fn undated(&mut self) -> Option<Written> {
        let days = self.attempt(|rest| {
            let (days, _) = rest.digits()?;
            rest.mark(b" ").filter(|_| rest.word().starts_with(b"day"))?;
            rest.marks(b", ");
            Some(f64::from(days))
        });
        let time = self.time(b":")?;
        Some(Written { seconds: time.seconds + days.unwrap_or(0.0) * DAY, ..time })
    }

    /// Hours, minutes and perhaps seconds, with one of the `marks` between them.
    fn time(&mut self, marks: &[u8]) -> Option<Written> {
        let mut hours = f64::from(self.digits()?.0);
        let (mark, minutes) = (self.mark(marks)?, self.below_sixty()?);
        let leap_second = |rest: &mut Self| rest.digits().filter(|it| it.0 <= 60 && it.1 <= 2);
        let seconds = self.attempt(|rest| rest.mark(&[mark]).and_then(|_| leap_second(rest)));
        let (before, fraction) = (self.0.len(), self.fraction());
        if seconds.is_none() && (mark != b':' || self.0.len() < before) {
            let seconds = hours * 60.0 + minutes + fraction;
            return (mark == b':').then_some(Written {
                seconds,
                lacks_hours: true,
                ..Written::default()
            });
        }
        let is_afternoon = self.attempt(|rest| {
            rest.marks(b" ");
            let word = rest.word();
            [b"am", b"pm"].iter().position(|half| word.eq_ignore_ascii_case(*half))
        });
        hours = is_afternoon.map_or(hours, |half| hours % 12.0 + 12.0 * half as f64);
        let seconds = seconds.map_or(0.0, |it| f64::from(it.0)) + fraction;
        let seconds = hours * HOUR + minutes * 60.0 - self.zone() + seconds;
        Some(Written {
            seconds,
            custom: is_afternoon.and(Some(DateOrder::Mdy)),
            ..Written::default()
        })
    }

    /// The decimals of a second: `.25`, `,250`, `:250`, or Zephyr's `.250,000]`.
    fn fraction(&mut self) -> f64 {
        let share = |(value, length): Digits| f64::from(value) / 10_f64.powi(length as i32);
        let decimals = self.attempt(|rest| {
            let (mark, digits) = (rest.mark(b".,:")?, rest.digits()?);
            // A comma may also begin the first reading.
            let is_last = matches!(rest.0, [] | [b'Z' | b'+' | b']', ..]);
            (mark != b',' || is_last || (digits.1 == 3 && rest.0[0] == b' ')).then_some(digits)
        });
        let micros = self.attempt(|rest| {
            let digits = decimals.and(rest.mark(b",")).and_then(|_| rest.digits())?;
            rest.mark(b"]").and(Some(share(digits) / 1e3))
        });
        decimals.map_or(0.0, share) + micros.unwrap_or(0.0)
    }

    /// The seconds by which `+01:00` is ahead of UTC. A name such as `CET` is passed over.
    fn zone(&mut self) -> f64 {
        self.attempt(|rest| {
            rest.marks(b" ");
            let name = rest.word();
            let is_zone =
                matches!(name, b"Z" | b"UTC" | [b'A'..=b'Z', _, b'T'] | [_, _, b'S', b'T']);
            (is_zone && !rest.0.starts_with(b":") && !rest.0.starts_with(b"=")).then_some(())
        });
        let offset = self.attempt(|rest| {
            let is_apart = rest.mark(b" ").is_some();
            let (sign, (number, length)) = (rest.mark(b"+-")?, rest.digits()?);
            let minutes = rest.attempt(|rest| rest.mark(b":").and_then(|_| rest.below_sixty()));
            // After a space, `-12` and `-1200` are more likely readings.
            let is_plain = minutes.is_some() || (length == 4 && (sign == b'+' || number < 1_000));
            let seconds = match length {
                1..=2 => f64::from(number) * HOUR + minutes.unwrap_or(0.0) * 60.0,
                _ => f64::from(number / 100 * 3_600 + number % 100 * 60),
            };
            (is_plain || !is_apart).then_some(if sign == b'-' { -seconds } else { seconds })
        });
        offset.unwrap_or(0.0)
    }
}

fn day(year: Digits, month: i32, day: i32) -> Option<i32> {
    let year = match year {
        (year @ ..70, 2) => year + 2000,
        (year, 2) => year + 1900,
        (year, 4) => year,
        _ => return None,
    };
    day_number(year as i16, month.try_into().ok()?, day.try_into().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_steps_over_midnight_by_a_second() {
        for pair in [
            ["2024-02-29 23:59:59", "2024-03-01 00:00:00"],
            ["2023/12/31T23:59:59.5Z", "2024/01/01T00:00:00.5Z"],
            ["2024-03-31T01:59:59+01:00", "2024-03-31 03:00:00 +0200"],
            ["01/02/2024 23:59:59", "02/02/2024 00:00:00"],
            ["1/2/2024 11:59:59 PM", "1/3/2024 12:00:00 AM"],
            ["12.01.24 23:59:59,25", "13.01.24 00:00:00,25"],
            ["23/05/18 23:59:59", "23/05/19 00:00:00"],
            ["31-Jan-2024 23:59:59", "01-Feb-2024 00:00"],
            ["Jan 31, 2024 23:59:59", "Feb 1, 2024"],
            ["Wed Jan 31 23:59:59 2024", "Thu, 1 Feb 2024 00:00:00 GMT"],
            ["Jan 31 23:59:59", "Feb  1 00:00:00"],
            ["20240131T235959", "2024-02-01_00-00-00"],
            ["23:59:59", "0:00:00"],
            ["299:59:59", "12 days 12:00:00"],
            ["59:59.5", "00:00.5"],
        ] {
            let mut calendar = Calendar::default();
            let [before, after] = pair.map(|text| calendar.seconds(text.as_bytes()).expect(text));
            assert_eq!(after - before, 1.0, "{pair:?}");
        }
    }

    #[test]
    fn other_text_is_no_instant() {
        for text in
            ["2024-02-30", "x:0.12", "12:75", "1.234.567", "10.11.12.13", "10 11 12", "Mark 2"]
        {
            assert!(Written::at_start(text.as_bytes()).is_none(), "{text}");
        }
    }
}
