//! Reads one field: a number, an instant, a yes or no, or nothing.

use super::calendar::Calendar;
use crate::table::Cell;

/// `ovf` is what Arduino prints for a float beyond 32 bits.
const MISSING: [&str; 8] = ["ovf", "-ovf", "na", "n/a", "null", "none", "-", "?"];
const NO: [&str; 6] = ["false", "no", "normal", "ok", "good", "healthy"];
const YES: [&str; 8] =
    ["true", "yes", "anomaly", "anomalous", "abnormal", "fault", "faulty", "attack"];

/// The decimal mark of a file whose first rows hold only whole numbers.
pub const EITHER_MARK: u8 = 0;

/// Reads a field whose decimal mark is `decimal`.
#[inline]
pub fn parse(field: &[u8], decimal: u8, calendar: &mut Calendar) -> Cell {
    match number(field, decimal) {
        Some(value) => Cell::number(value),
        None => other(field, decimal, calendar),
    }
}

/// Whether `whole` could be digits in groups of three, as in `1,234`.
pub fn is_grouped(whole: &[u8], separator: u8) -> bool {
    let mut groups = whole.strip_prefix(b"-").unwrap_or(whole).split(|&byte| byte == separator);
    matches!(groups.next(), Some(first @ [b'1'..=b'9', ..]) if first.len() <= 3)
        && groups.all(|group| group.len() == 3 && group.iter().all(u8::is_ascii_digit))
}

#[inline]
fn number(field: &[u8], decimal: u8) -> Option<f64> {
    match decimal {
        b'.' => fast_float2::parse(field).ok(),
        b',' => with_comma(field),
        _ => fast_float2::parse(field).ok().or_else(|| with_comma(field)),
    }
}

fn with_comma(field: &[u8]) -> Option<f64> {
    let mut buffer = [0; 64];
    let pointed = buffer.get_mut(..field.len())?;
    for (to, &from) in pointed.iter_mut().zip(field) {
        *to = match from {
            b',' => b'.',
            b'.' => return None,
            _ => from,
        };
    }
    fast_float2::parse(pointed).ok().filter(|_| !field.ends_with(b","))
}

/// A number as a spreadsheet displays it: `−2.5`, `1,234.5`, `1.234,5`, `1 234,5` or `1'234`.
fn typeset(field: &[u8], decimal: u8) -> Option<f64> {
    // Alone, the byte 0xa0 is the no-break space of Windows' own encodings.
    let text = str::from_utf8(field)
        .map_or_else(|_| field.iter().copied().map(char::from).collect(), String::from);
    let mut text = text
        .replace('−', "-")
        .replace(['\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'], " ")
        .into_bytes();
    let is_mark = |byte: &u8| *byte == decimal || (decimal == EITHER_MARK && b".,".contains(byte));
    let (whole, fraction) = text.split_at(text.iter().rposition(is_mark).unwrap_or(text.len()));
    // Without decimals after it, a comma or a point could itself be the decimal mark.
    let separators = if fraction.is_empty() { &b" "[..] } else { b" ,." };
    let groups = |&separator: &u8| {
        separator != decimal
            && whole.contains(&separator)
            && is_grouped(whole, separator)
            && !fraction.contains(&separator)
    };
    if let Some(separator) = separators.iter().copied().find(groups) {
        text.retain(|&byte| byte != separator);
    }
    number(&text, decimal)
}

fn other(field: &[u8], decimal: u8, calendar: &mut Calendar) -> Cell {
    let is_in = |words: &[&str]| words.iter().any(|w| w.as_bytes().eq_ignore_ascii_case(field));
    if field.is_empty() || field.starts_with(b"#") || is_in(&MISSING) {
        Cell::Missing
    } else if is_in(&NO) || is_in(&YES) {
        Cell::Flag(is_in(&YES))
    } else if let Some(seconds) = calendar.seconds(field) {
        Cell::Instant(seconds)
    } else {
        typeset(field, decimal).map_or(Cell::Text, Cell::number)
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
        assert_eq!([read("-1,234.5", b'.'), read("-1.234,5", b',')], [Cell::Number(-1234.5); 2]);
        for field in ["", "NaN", "-inf", "ovf", "#DIV/0!", "1e999"] {
            assert_eq!(read(field, b'.'), Cell::Missing, "{field}");
        }
        for field in ["1.2.3", "0.12-0.3", "1,23.5", "1.2,3.4", "12 V", "0x1f"] {
            assert_eq!([read(field, b'.'), read(field, b',')], [Cell::Text; 2], "{field}");
        }
    }
}
