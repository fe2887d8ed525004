//! Dates and times of day, as seconds.
//!
//! Only the steps between rows matter, which settles `01/02/2024`: of its two readings, the one
//! that makes the shorter step from the row before is used.

use jiff::civil::Date;

const DAY: f64 = 86_400.0;
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Reads the instants of one column, in order.
#[derive(Clone, Default)]
pub struct Calendar {
    /// The previous date as written, and as a day number with the day first and the month first.
    written: String,
    readings: [Option<i64>; 2],
    /// Days since 1970, or since the column's first date if that can be read in two ways.
    days: i64,
    time_of_day: f64,
}

impl Calendar {
    /// The instant in `field`: a date, a time of day, or both.
    pub fn seconds(&mut self, field: &[u8]) -> Option<f64> {
        let text = str::from_utf8(field).ok()?;
        let (date, time) = match text.find(':') {
            Some(colon) => {
                let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
                (date.trim_end_matches([' ', 'T', '_', ',']), time_of_day(&text[date.len()..])?)
            }
            None if text.len() >= 8 => (text, 0.0),
            None => return None,
        };
        if date.is_empty() {
            let past_midnight = self.written.is_empty() && time < self.time_of_day - DAY / 2.0;
            self.days += i64::from(past_midnight);
        } else if date != self.written {
            let readings = readings(date).filter(|readings| readings != &[None; 2])?;
            let steps = readings.iter().zip(self.readings).filter_map(|(&a, b)| Some(a? - b?));
            self.days += steps.min_by_key(|step| step.abs()).unwrap_or(match readings {
                [Some(one), Some(other)] if one != other => 0,
                [one, other] if self.written.is_empty() => one.or(other)?,
                _ => 0,
            });
            (self.written, self.readings) = (date.to_owned(), readings);
        }
        self.time_of_day = time;
        Some(self.days as f64 * DAY + time)
    }
}

/// A date's day number if the day comes before the month, and if it comes after.
fn readings(date: &str) -> Option<[Option<i64>; 2]> {
    let separator = date.chars().find(|c| ['-', '/', '.', ' '].contains(c))?;
    let mut parts = date.split([separator, ',']).filter(|part| !part.is_empty());
    let (a, b, c) = (parts.next()?, parts.next()?, parts.next()?);
    let day_number = |year: &str, month: &str, day: &str| {
        let named =
            MONTHS.iter().zip(1..).find(|(name, _)| month.to_lowercase().starts_with(*name));
        let month = named.map(|(_, number)| number).or(month.parse().ok())?;
        let century = match year.len() {
            2 => 2000,
            4 => 0,
            _ => return None,
        };
        let date = Date::new(year.parse::<i16>().ok()? + century, month, day.parse().ok()?).ok()?;
        Some(date.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24)
    };
    parts.next().is_none().then(|| match a.len() {
        4 if a.parse::<u16>().is_ok() => [day_number(a, b, c); 2],
        _ => [day_number(c, b, a), day_number(c, a, b)],
    })
}

/// Seconds since midnight UTC of `13:30`, `1:30:47 PM` or `13:30:47.25+01:00`.
fn time_of_day(text: &str) -> Option<f64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len());
    let mut parts = text[..end].splitn(3, ':');
    let hour: u8 = parts.next()?.parse().ok()?;
    let minute: u8 = parts.next()?.parse().ok().filter(|&minute| minute < 60)?;
    let second: f64 = match parts.next() {
        Some(second) if second.contains(',') => second.replace(',', ".").parse().ok()?,
        Some(second) => second.parse().ok()?,
        None => 0.0,
    };
    let (hour, offset) = match text[end..].trim_start() {
        "" | "Z" | "UTC" | "GMT" => (hour, 0),
        "AM" | "am" => (hour % 12, 0),
        "PM" | "pm" => (hour % 12 + 12, 0),
        zone => (hour, offset_minutes(zone)?),
    };
    let minutes = i32::from(hour) * 60 + i32::from(minute) - offset;
    (second < 61.0).then_some(f64::from(minutes) * 60.0 + second)
}

fn offset_minutes(zone: &str) -> Option<i32> {
    let digits = zone.strip_prefix(['+', '-'])?.replace(':', "");
    let number = i32::from(digits.parse::<u16>().ok()?);
    let minutes = if digits.len() <= 2 { number * 60 } else { number / 100 * 60 + number % 100 };
    Some(if zone.starts_with('-') { -minutes } else { minutes })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_steps_over_midnight_by_a_second() {
        for pair in [
            ["2024-02-29 23:59:59", "2024-03-01 00:00:00"],
            ["2023/12/31T23:59:59.5Z", "2024/01/01T00:00:00.5Z"],
            ["2024-03-31T01:59:59+01:00", "2024-03-31T03:00:00+0200"],
            ["01/02/2024 23:59:59", "02/02/2024 00:00:00"],
            ["1/2/2024 11:59:59 PM", "1/3/2024 12:00:00 AM"],
            ["12.01.24 23:59:59,25", "13.01.24 00:00:00,25"],
            ["31-Jan-2024 23:59:59", "01-Feb-2024 00:00"],
            ["Jan 31, 2024 23:59:59", "Feb 1, 2024"],
            ["23:59:59", "0:00:00"],
        ] {
            let mut calendar = Calendar::default();
            let [before, after] = pair.map(|text| calendar.seconds(text.as_bytes()).expect(text));
            assert_eq!(after - before, 1.0, "{pair:?}");
        }
    }

    #[test]
    fn other_text_is_no_instant() {
        for text in ["2024-02-30", "x:0.12", "12:75", "1.234.567", "rst:0x1", "10 11 12 13"] {
            assert_eq!(Calendar::default().seconds(text.as_bytes()), None, "{text}");
        }
    }
}
