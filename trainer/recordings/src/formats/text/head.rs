//! The top of a text file: its title, comments, names and units, and where its rows begin.

use std::collections::BTreeSet;

use super::cells::CellReader;
use super::fields::{Fields, texts};
use super::lines::comment;
use super::table::Table;
use crate::formats::noted_rate;
use crate::names::{is_among, is_unit, plain, words};
use crate::table::Cell;

/// Common in a row that tells the type of each column, or how it was averaged.
const TYPES: &str = "float double int integer long string analog digital avg smp";
/// What a line of names may start with, as in `Columns: time, x, y`.
const INTRODUCTIONS: [&str; 6] = ["header", "headers", "columns", "fields", "names", "format"];
/// A last name whose column the rows may leave out.
const OPTIONAL: [&str; 6] = ["comment", "comments", "note", "notes", "event", "marker"];
/// Words that give a boot message away, where its spaces make it look like a header.
const CHATTER: &str =
    "ok ready found test start starting started init initialized booting connected done";

/// Where things are among the first lines, by position.
pub struct Head {
    pub width: usize,
    pub names: Vec<String>,
    pub units: Vec<String>,
    /// The lines that hold names or units.
    pub header_lines: Vec<usize>,
    pub first_row: usize,
}

/// A line above the rows that has a field for each column.
struct Heading {
    at: usize,
    is_comment: bool,
    fields: Vec<String>,
    /// Whether it has a word over most columns of numbers.
    is_wordy: bool,
}

impl Head {
    pub fn find(lines: &[Vec<u8>], table: &Table) -> Self {
        let rows = &table.rows;
        let usually = |column: usize| {
            2 * rows.iter().filter(|(_, cells)| cells[column].quantity().is_some()).count()
                >= rows.len()
        };
        let numeric: Vec<usize> = (0..table.width).filter(|&column| usually(column)).collect();
        let is_clean = |cells: &[Cell]| numeric.iter().all(|&column| cells[column] != Cell::Text);
        // A row that a blank line and then words follow holds the values of some settings.
        let is_setting = |at: usize| {
            let is_followed =
                matches!(&lines[at + 1..], [next, _, ..] if next.trim_ascii().is_empty());
            is_followed
                && rows.iter().any(|row| row.0 > at)
                && !rows.iter().any(|row| row.0 == at + 2)
                && lines[at + 2].iter().any(u8::is_ascii_alphabetic)
        };
        let mut clean = rows.iter().filter(|(at, cells)| is_clean(cells) && !is_setting(*at));
        let first_clean = clean.next().unwrap_or(&rows[0]).0;
        // A delimiter that ends each line makes no column.
        let mut fields = Fields::new(table.delimiter);
        let data = rows.iter().filter(|(at, _)| *at >= first_clean);
        let filled = data.map(|(at, _)| texts(&mut fields, &lines[*at]).len()).max();
        let width = filled.unwrap_or(table.width);

        let (names, units, header_lines) = Default::default();
        let mut head = Self { width, names, units, header_lines, first_row: 0 };
        if let Some(at) = numbered_columns(table) {
            head.header_lines.push(at);
        } else {
            head.choose_names(headings(&lines[..first_clean], table, &numeric, width));
        }
        head.width = head.width.max(head.names.len());
        let below = |at: &usize| head.header_lines.iter().all(|header| header < at);
        head.first_row = rows.iter().map(|row| row.0).find(below).unwrap_or(lines.len());
        head
    }

    /// Starts at the last wordy heading, and goes up for as long as a line could not be names and
    /// has another heading just above it. If none could, the likeliest is taken. Comments count only if
    /// there is nothing else.
    fn choose_names(&mut self, mut headings: Vec<Heading>) {
        let all_comments = headings.iter().all(|it| it.is_comment || !it.is_wordy);
        headings.retain(|heading| heading.is_comment == all_comments);
        let Some(last) = headings.iter().rposition(|heading| heading.is_wordy) else { return };
        let mut first = last;
        while first > 0
            && headings[first - 1].at + 1 == headings[first].at
            && !headings[first].could_be_names()
        {
            first -= 1;
        }
        self.header_lines = headings[first..=last].iter().map(|heading| heading.at).collect();
        if !headings[first].could_be_names() {
            first = (first..=last).rev().max_by_key(|&at| headings[at].variety()).unwrap_or(first);
        }
        let block = &headings[first..=last];
        self.names = block[0].fields.clone();
        // Some instruments put the units among their settings, as `Y_Unit_Label, N, g`.
        let is_labelled = |heading: &&Heading| {
            words(&heading.fields[0]).iter().any(|it| it == "unit" || it == "units")
        };
        let labelled = headings[..first].iter().rfind(is_labelled);
        let below = block[1..].iter().rev().max_by_key(|heading| heading.count(is_unit));
        if let Some(units) = below.filter(|heading| heading.count(is_type) == 0).or(labelled) {
            let bare = |unit: &String| unit.trim_matches(['(', ')', '[', ']']).to_owned();
            self.units = units.fields.iter().map(bare).collect();
        }
    }
}

impl Heading {
    fn count(&self, test: fn(&str) -> bool) -> usize {
        self.fields.iter().filter(|field| test(field)).count()
    }

    /// Names differ from their neighbours, and are mostly neither units nor types.
    fn could_be_names(&self) -> bool {
        let repeats = self.fields.array_windows().any(|[left, right]| left == right);
        !repeats && 2 * self.count(is_name) > self.fields.len()
    }

    /// How many of its fields differ: of those that could be names, and then of all.
    fn variety(&self) -> (usize, usize) {
        let different = BTreeSet::from_iter(self.fields.iter().filter(|field| !field.is_empty()));
        (different.iter().filter(|field| is_name(field)).count(), different.len())
    }
}

fn is_name(field: &str) -> bool {
    !(field.is_empty() || is_unit(field) || is_type(field))
}

fn is_type(field: &str) -> bool {
    is_among(TYPES, &plain(field))
}

/// The lines `above` the rows that could head `width` columns, of which some are `numeric`.
fn headings(above: &[Vec<u8>], table: &Table, numeric: &[usize], width: usize) -> Vec<Heading> {
    let mut splitter = Fields::new(table.delimiter);
    let is_word = |name: &String| {
        let cell = CellReader::new(table.decimal, false).read(name.as_bytes());
        !name.is_empty() && cell.quantity().is_none()
    };
    let is_loose = table.delimiter == b' ' || table.width == 1;
    let lengths = Vec::from_iter(above.iter().map(|line| texts(&mut splitter, line).len()));
    let heading = |(at, line): (usize, &Vec<u8>)| {
        // NumPy writes its header as a comment, but `#` or nothing may head an index column.
        let heads_index = |text: &[u8]| {
            table.delimiter != b' '
                && [line.first(), text.first()].contains(&Some(&table.delimiter))
        };
        let text = comment(line).filter(|text| !heads_index(text));
        let (is_comment, line) =
            (text.is_some(), introduced(text.unwrap_or(line).trim_ascii_end()));
        let mut fields = texts(&mut splitter, line);
        let is_prose = ((is_loose || is_comment) && line.contains(&b':'))
            || (is_loose
                && (line.ends_with(b"..") || line.ends_with(b"!") || line.contains(&b'=')))
            || (is_comment && table.width == 1 && line.trim_ascii().contains(&b' '))
            || (is_loose
                && fields.iter().flat_map(|it| words(it)).any(|it| is_among(CHATTER, &it)));

        // Further fields may be settings, named in one of the last two lines and given in the other.
        let has_settings = !is_loose
            && matches!(lengths[at.min(lengths.len().saturating_sub(2))..], [a, b] if a == b);
        let ends_optional =
            fields.len() == width + 1 && OPTIONAL.contains(&plain(&fields[width]).as_str());
        if fields.len() > table.width && (has_settings || ends_optional) {
            fields.truncate(width);
        }
        let words = numeric.iter().filter(|&&c| fields.get(c).is_some_and(is_word)).count();
        let fits = (width.max(1)..=table.width).contains(&fields.len());
        let is_wordy = 2 * words >= numeric.len().max(1);
        // An oscilloscope's channels may be called 1 and 2.
        let is_numbered = words > 0 && fields.iter().all(|it| is_word(it) || it.len() == 1);
        (fits && !is_prose && (is_wordy || is_numbered)).then_some(Heading {
            at,
            is_comment,
            fields,
            is_wordy,
        })
    };
    above.iter().enumerate().filter_map(heading).collect()
}

/// A line without a first word such as `Columns:`.
fn introduced(line: &[u8]) -> &[u8] {
    let end = line.iter().position(|byte| b":,".contains(byte));
    let introduces = |&end: &usize| {
        INTRODUCTIONS.contains(&plain(&String::from_utf8_lossy(&line[..end])).as_str())
    };
    end.filter(introduces).map_or(line, |end| &line[end + 1..])
}

/// The rate that the lines `above` the rows state, with its value after its name or under it.
pub fn noted_rate(above: &[Vec<u8>], delimiter: u8, decimal: u8) -> Option<f64> {
    let mut splitter = Fields::new(delimiter);
    let lines = Vec::from_iter(above.iter().map(|line| texts(&mut splitter, line)));
    let after = lines.iter().map(|fields| fields.join(" "));
    let under = lines.array_windows().flat_map(|[upper, lower]| {
        upper
            .iter()
            .zip(lower)
            .filter(|(_, value)| value.starts_with(|c: char| c.is_ascii_digit()))
            .map(|(name, value)| format!("{name} {value}"))
    });
    after.chain(under).find_map(|note| noted_rate::find(&note, decimal))
}

/// The sensor's range in a comment such as `# full scale: 4 g`.
pub fn full_scale(line: &[u8]) -> Option<(f32, String)> {
    let text = str::from_utf8(comment(line)?).ok()?.trim().strip_prefix("full scale:")?;
    let (range, unit) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let range = range.parse().ok().filter(|range: &f32| range.is_normal() && *range > 0.0)?;
    Some((range, unit.into()))
}

/// The line `0,1,2` that pandas writes above fractions in columns that have no names.
fn numbered_columns(table: &Table) -> Option<usize> {
    let ((at, first), rest) = table.rows.split_first()?;
    let numbers = first.strip_prefix(&[Cell::Missing]).unwrap_or(first);
    let counts = numbers.iter().zip(0..).all(|(&cell, n)| cell == Cell::Number(f64::from(n)));
    let is_fraction = |cell: &Cell| cell.quantity().is_some_and(|value| value.fract() != 0.0);
    let stands_out = numbers.len() < first.len()
        || (numbers.len() > 2 && rest.first()?.1.iter().all(is_fraction));
    (counts && stands_out && numbers.len() > 1).then_some(*at)
}
