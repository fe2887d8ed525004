//! The top of a text file: its title, comments and column names, and where its rows begin.

use super::calendar::Calendar;
use super::cells;
use super::dialect::Reading;
use super::fields::{Fields, Syntax};
use super::lines::comment;
use crate::data::roles::{plain, words};
use crate::data::table::Cell;

/// Common in a row of units, rare as column names.
const UNITS: [&str; 16] = [
    "s", "ms", "sec", "g", "mg", "ms2", "rads", "degs", "dps", "hz", "rpm", "bar", "kpa", "degc",
    "mv", "kg",
];

/// Words that give a boot message away, where its spaces make it look like a header.
const CHATTER: [&str; 12] = [
    "ok",
    "ready",
    "found",
    "test",
    "start",
    "starting",
    "started",
    "init",
    "initialized",
    "booting",
    "connected",
    "done",
];

/// Where things are among the first lines, by position.
pub struct Head {
    pub width: usize,
    pub names: Vec<String>,
    /// The lines that hold names or units.
    pub header_lines: Vec<usize>,
    pub first_row: usize,
}

impl Head {
    pub fn find(lines: &[Vec<u8>], reading: &Reading) -> Self {
        let rows = &reading.rows;
        let usually = |column: usize| {
            2 * rows.iter().filter(|(_, cells)| cells[column].quantity().is_some()).count()
                >= rows.len()
        };
        let numeric: Vec<usize> = (0..reading.width).filter(|&column| usually(column)).collect();
        let is_clean = |cells: &[Cell]| numeric.iter().all(|&column| cells[column] != Cell::Text);
        let first_clean = rows.iter().find(|(_, cells)| is_clean(cells)).unwrap_or(&rows[0]).0;
        // A delimiter that ends each line makes no column.
        let mut fields = Fields::new(reading.syntax);
        let filled = rows.iter().map(|(at, _)| texts(&mut fields, &lines[*at]).len()).max();
        let width = filled.unwrap_or(reading.width);

        let mut head = Self { width, names: Vec::new(), header_lines: Vec::new(), first_row: 0 };
        if reading.syntax == Syntax::Keyed {
            let keys = String::from_utf8_lossy(&reading.keys);
            head.names = keys.split_terminator(':').map(tidy).collect();
        } else if let Some(at) = numbered_columns(reading) {
            head.header_lines.push(at);
        } else {
            head.find_names(&lines[..first_clean], reading, &numeric);
        }
        head.width = head.width.max(head.names.len());
        let below = |at: &usize| head.header_lines.iter().all(|header| header < at);
        head.first_row = rows.iter().map(|row| row.0).find(below).unwrap_or(lines.len());
        head
    }

    /// The names are the last line above the rows with a word over most columns of numbers.
    fn find_names(&mut self, above: &[Vec<u8>], reading: &Reading, numeric: &[usize]) {
        let mut fields = Fields::new(reading.syntax);
        let is_word = |name: &String| {
            let cell = cells::parse(name.as_bytes(), reading.decimal, &mut Calendar::default());
            !name.is_empty() && cell.quantity().is_none()
        };
        let is_loose = reading.syntax == Syntax::Delimited(b' ') || reading.width == 1;
        let mut candidates = Vec::new();
        for (at, line) in above.iter().enumerate() {
            // NumPy writes its header as a comment, and `#` may head an index column.
            let is_comment = comment(line).is_some_and(|text| {
                !matches!(reading.syntax, Syntax::Delimited(d) if d != b' ' && text.first() == Some(&d))
            });
            let line = comment(line).filter(|_| is_comment).unwrap_or(line).trim_ascii_end();
            let names = texts(&mut fields, line);
            let is_prose = ((is_loose || is_comment) && line.contains(&b':'))
                || (is_loose
                    && (line.ends_with(b"..") || line.ends_with(b"!") || line.contains(&b'=')))
                || (is_comment && reading.width == 1 && line.trim_ascii().contains(&b' '));
            let is_chatter = is_loose
                && names
                    .iter()
                    .flat_map(|name| words(name))
                    .any(|word| CHATTER.contains(&word.as_str()));
            let words = numeric.iter().filter(|&&c| names.get(c).is_some_and(is_word)).count();
            let fits = (self.width..=reading.width).contains(&names.len());
            if fits && !is_prose && !is_chatter && 2 * words >= numeric.len().max(1) {
                candidates.push((!is_comment, at, names));
            }
        }
        candidates.sort();
        let Some((_, at, names)) = candidates.pop() else { return };
        self.header_lines.push(at);
        self.names = match candidates.pop() {
            Some((true, upper, upper_names)) if upper + 1 == at && are_units(&names) => {
                self.header_lines.push(upper);
                upper_names
            }
            _ => names,
        };
    }
}

/// The sensor's range in a comment such as `# full scale: 4 g`.
pub fn full_scale(line: &[u8]) -> Option<(f32, String)> {
    let text = str::from_utf8(comment(line)?).ok()?.trim().strip_prefix("full scale:")?;
    let (range, unit) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let range = range.parse().ok().filter(|range: &f32| range.is_normal() && *range > 0.0)?;
    Some((range, unit.into()))
}

/// A line's fields as text, up to the last that is not empty.
pub fn texts(fields: &mut Fields, line: &[u8]) -> Vec<String> {
    fields.split(line);
    let mut texts: Vec<_> =
        fields.iter().map(|field| tidy(&String::from_utf8_lossy(field))).collect();
    texts.truncate(texts.iter().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1));
    texts
}

fn tidy(name: &str) -> String {
    name.replace(char::is_control, " ").trim().trim_matches('"').to_owned()
}

fn are_units(names: &[String]) -> bool {
    let is_unit = |name: &&String| {
        name.is_empty()
            || name.starts_with(['(', '[', '°', '%'])
            || UNITS.contains(&plain(name).replace('²', "2").as_str())
    };
    let repeats = names.windows(2).any(|pair| pair[0] == pair[1]);
    repeats || 2 * names.iter().filter(is_unit).count() >= names.len()
}

/// The line `0,1,2` that pandas writes above fractions in columns that have no names.
fn numbered_columns(reading: &Reading) -> Option<usize> {
    let ((at, first), rest) = reading.rows.split_first()?;
    let numbers = first.strip_prefix(&[Cell::Missing]).unwrap_or(first);
    let counts = numbers.iter().zip(0..).all(|(&cell, n)| cell == Cell::Number(f64::from(n)));
    let is_fraction = |cell: &Cell| cell.quantity().is_some_and(|value| value.fract() != 0.0);
    let stands_out = numbers.len() < first.len()
        || (numbers.len() > 2 && rest.first()?.1.iter().all(is_fraction));
    (counts && stands_out && numbers.len() > 1).then_some(*at)
}
