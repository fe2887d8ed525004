//! Reads one field: a number, an instant, a yes or no, or nothing.

use super::calendar::Calendar;
use crate::table::Cell;

/// `ovf` is what Arduino prints for a float beyond 32 bits.
const MISSING: [&str; 11] =
    ["nan", "inf", "-inf", "ovf", "-ovf", "na", "n/a", "null", "none", "-", "?"];
const NO: [&str; 6] = ["false", "no", "normal", "ok", "good", "healthy"];
const YES: [&str; 8] =
    ["true", "yes", "anomaly", "anomalous", "abnormal", "fault", "faulty", "attack"];

/// The decimal mark of a file whose first rows hold only whole numbers.
pub const EITHER_MARK: u8 = 0;

/// Reads the fields of one column, in order.
#[derive(Clone, Copy)]
pub struct CellReader {
    decimal: u8,
    pub is_hexadecimal: bool,
    pub calendar: Calendar,
}

impl CellReader {
    pub fn new(decimal: u8, is_hexadecimal: bool) -> Self {
        Self { decimal, is_hexadecimal, calendar: Calendar::default() }
    }

    #[inline]
    pub fn read(&mut self, field: &[u8]) -> Cell {
        let number =
            if self.is_hexadecimal { hexadecimal(field) } else { number(field, self.decimal) };
        number.map_or_else(|| self.other(field), Cell::number)
    }

    fn other(&mut self, field: &[u8]) -> Cell {
        if field.is_empty() || field.starts_with(b"#") || is_missing(field) {
            Cell::Missing
        } else if is_in(&NO, field) || is_in(&YES, field) {
            Cell::Flag(is_in(&YES, field))
        } else if let Some(seconds) = self.calendar.seconds(field) {
            Cell::Instant(seconds)
        } else {
            typeset(field, self.decimal)
                .filter(|_| !self.is_hexadecimal)
                .map_or(Cell::Text, Cell::number)
        }
    }
}

pub fn is_missing(field: &[u8]) -> bool {
    is_in(&MISSING, field)
}

fn is_in(words: &[&str], field: &[u8]) -> bool {
    words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(field))
}

/// C prints a negative number as eight digits, such as `FFFFFFF6`.
fn hexadecimal(field: &[u8]) -> Option<f64> {
    let digits = field.strip_prefix(b"0x").or(field.strip_prefix(b"0X")).unwrap_or(field);
    let bits = u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    Some(bits.cast_signed().into())
}

/// Whether a field is a hexadecimal number, and no word such as `face`.
pub fn is_hexadecimal(field: &[u8]) -> bool {
    hexadecimal(field).is_some()
        && (field.iter().any(u8::is_ascii_digit)
            || field.get(..2).is_some_and(|it| is_in(&["ff"], it)))
}

/// Which columns of these `rows` are hexadecimal. Identifiers and checksums look so too, but are
/// outnumbered by decimal readings. The first column is often a decimal clock.
pub fn hexadecimal_columns(rows: &[Vec<&[u8]>]) -> Vec<bool> {
    let width = rows.first().map_or(0, Vec::len);
    let share = |column: usize, test: fn(&[u8]) -> bool| {
        rows.iter().filter(|row| test(row[column])).count() as f64 / rows.len() as f64
    };
    let could_be = |column| share(column, |it| hexadecimal(it).is_some()) >= 0.75;
    let has_prefix = |column| share(column, |it| is_in(&["0x"], &it[..it.len().min(2)])) >= 0.75;
    let has_letters = |column| {
        let is_lettered = |it: &[u8]| is_hexadecimal(it) && number(it, b'.').is_none();
        let begins_with_digit = |it: &[u8]| it.first().is_some_and(u8::is_ascii_digit);
        could_be(column)
            && share(column, is_lettered) >= 0.125
            && share(column, begins_with_digit) >= 0.125
    };
    let is_padded =
        |column| could_be(column) && share(column, |it| matches!(it, [b'0', _, ..])) > 0.0;
    if !(0..width).any(has_letters) {
        return vec![false; width];
    }
    let shows = Vec::from_iter((0..width).map(|column| has_letters(column) || is_padded(column)));
    let is_decimal =
        |&column: &usize| !shows[column] && share(column, |it| number(it, b'.').is_some()) >= 0.75;
    let prevails = shows.iter().filter(|&&it| it).count() > (1..width).filter(is_decimal).count();
    let are_prefixed = (0..width).any(has_prefix);
    let is_hexadecimal = |column| match are_prefixed {
        true => has_prefix(column),
        false => shows[column] || (column > 0 && could_be(column)),
    };
    (0..width).map(|column| prevails && is_hexadecimal(column)).collect()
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

/// A number as a spreadsheet displays it: `−2.5`, `2.5-`, `1,234.5`, `1.234,5`, `1 234,5` or `1'234`.
fn typeset(field: &[u8], decimal: u8) -> Option<f64> {
    // Alone, the byte 0xa0 is the no-break space of Windows' own encodings.
    let text = str::from_utf8(field)
        .map_or_else(|_| field.iter().copied().map(char::from).collect(), String::from);
    let mut text = text
        .replace('−', "-")
        .replace(['\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'], " ")
        .into_bytes();
    if text.ends_with(b"-") {
        text.rotate_right(1);
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_unreadable_becomes_a_number() {
        let read = |field: &str, decimal| CellReader::new(decimal, false).read(field.as_bytes());
        assert_eq!(read("1,234500000E-1", b','), Cell::Number(0.12345));
        assert_eq!([read("−2.5", b'.'), read("2.5-", b'.')], [Cell::Number(-2.5); 2]);
        assert_eq!([read("-1,234.5", b'.'), read("-1.234,5", b',')], [Cell::Number(-1234.5); 2]);
        for field in ["", "NaN", "-inf", "ovf", "#DIV/0!", "1e999"] {
            assert_eq!(read(field, b'.'), Cell::Missing, "{field}");
        }
        for field in ["1.2.3", "0.12-0.3", "1,23.5", "1.2,3.4", "12 V", "0x1f"] {
            assert_eq!([read(field, b'.'), read(field, b',')], [Cell::Text; 2], "{field}");
        }
    }
}
