//! Reads one field: a number, an instant, a yes or no, or nothing.

use super::calendar::Calendar;
use crate::data::table::Cell;

/// `ovf` is what Arduino prints for a float beyond 32 bits.
const MISSING: [&str; 8] = ["ovf", "-ovf", "na", "n/a", "null", "none", "-", "?"];
const NO: [&str; 6] = ["false", "no", "normal", "ok", "good", "healthy"];
const YES: [&str; 8] =
    ["true", "yes", "anomaly", "anomalous", "abnormal", "fault", "faulty", "attack"];

/// Reads a field whose decimal mark is `decimal`.
#[inline]
pub fn parse(field: &[u8], decimal: u8, calendar: &mut Calendar) -> Cell {
    match number(field, decimal) {
        Some(value) => Cell::number(value),
        None => other(field, decimal, calendar),
    }
}

fn number(field: &[u8], decimal: u8) -> Option<f64> {
    if decimal == b'.' {
        return fast_float2::parse(field).ok();
    }
    let mut buffer = [0; 64];
    let pointed = buffer.get_mut(..field.len())?;
    for (to, &from) in pointed.iter_mut().zip(field) {
        *to = match from {
            b',' => b'.',
            // Beside decimal commas a point groups thousands, or is a mistake.
            b'.' => return None,
            _ => from,
        };
    }
    fast_float2::parse(pointed).ok().filter(|_| !field.ends_with(b","))
}

fn other(field: &[u8], decimal: u8, calendar: &mut Calendar) -> Cell {
    let is_in = |words: &[&str]| words.iter().any(|w| w.as_bytes().eq_ignore_ascii_case(field));
    let negated = || number(field.strip_prefix("−".as_bytes())?, decimal);
    if let Some(seconds) = calendar.seconds(field) {
        Cell::Instant(seconds)
    } else if let Some(value) = negated() {
        Cell::number(-value)
    } else if field.is_empty() || field.starts_with(b"#") || is_in(&MISSING) {
        Cell::Missing
    } else if is_in(&NO) || is_in(&YES) {
        Cell::Flag(is_in(&YES))
    } else {
        Cell::Text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_unreadable_becomes_a_number() {
        let read =
            |field: &str, decimal| parse(field.as_bytes(), decimal, &mut Calendar::default());
        assert_eq!(read("1,234500000E-1", b','), Cell::Number(0.12345));
        assert_eq!(read("−2.5", b'.'), Cell::Number(-2.5));
        for field in ["", "NaN", "-inf", "ovf", "#DIV/0!", "1e999"] {
            assert_eq!(read(field, b'.'), Cell::Missing, "{field}");
        }
        for field in ["1.2.3", "0.12-0.3", "1,234.5", "12 V", "0x1f"] {
            assert_eq!([read(field, b'.'), read(field, b',')], [Cell::Text; 2], "{field}");
        }
    }
}
