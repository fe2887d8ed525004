//! Logs, whose lines hold values among words rather than in columns.
//!
//! Lines of one shape are a *kind*. Each kind that keeps recurring has columns of its own, so a
//! sample may span several lines.

use std::collections::BTreeMap;

use super::cells::{CellReader, hexadecimal_columns};
use super::fields::{Fields, texts, tidy};
use super::lines::comment;
use super::scan::{Form, Scanner, Value};
use crate::limits::{HELD_STEPS, LOG_VALUES};
use crate::table::Cell;

/// A kind that comes once in more samples than this is a message, and no part of them.
const RAREST: usize = 16;
/// More different tags than this count the lines, rather than name sensors.
const MOST_TAGS: usize = 16;

/// What a line adds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Taken {
    Nothing,
    /// Values of a row that is not complete yet.
    Part,
    Row,
}

/// Puts the lines of a log together as rows.
#[derive(Clone)]
pub struct Log {
    scanner: Scanner,
    kinds: Vec<Kind>,
    /// The kind whose line completes a row.
    closing: usize,
    pub readers: Vec<CellReader>,
    /// The latest value of each column, and how it was spelled if it is a word.
    cells: Vec<Cell>,
    pub words: Vec<Vec<u8>>,
    /// Whether the latest line had values that no column takes, or replaced ones that no row had taken.
    pub has_lost_values: bool,
}

#[derive(Clone)]
struct Kind {
    shape: Vec<u8>,
    /// What its lines must be tagged with, where the shape does not tell enough.
    tags: Option<Vec<u8>>,
    slots: Vec<Slot>,
    /// The rows that its values stand for after their own, and that they have stood for.
    patience: usize,
    age: usize,
}

/// The place of one value in a kind of line.
#[derive(Clone)]
struct Slot {
    key_word: Vec<u8>,
    ordinal: usize,
    unit: Vec<u8>,
    /// The number in a name has none.
    column: Option<usize>,
}

/// A log, with what its first lines show.
pub struct Found {
    pub log: Log,
    pub names: Vec<String>,
    pub units: Vec<String>,
    pub header_line: Option<usize>,
    pub first_row: usize,
    /// How many of those lines it takes, and the rows that they make.
    pub lines: usize,
    pub rows: usize,
    pub decimal: u8,
    /// Whether any of their numbers has that mark.
    pub has_fractions: bool,
}

/// One of the first lines.
struct Scanned<'a> {
    at: usize,
    line: &'a [u8],
    values: Vec<Value>,
    shape: Vec<u8>,
    tags: Vec<u8>,
}

/// The first lines of one kind.
struct Group<'a> {
    lines: Vec<Scanned<'a>>,
    is_tagged: bool,
}

/// Reads the `top` of a file as a log.
pub fn find(top: &[Vec<u8>], decimal: u8) -> Option<Found> {
    let groups = recurring(groups(top, decimal))?;
    let rows = groups.iter().map(|group| group.lines.len()).max()?;
    let (first_row, lines) = (groups[0].lines[0].at, groups.iter().map(|it| it.lines.len()).sum());
    let header = first_row.checked_sub(1).and_then(|at| Some((at, header(&top[at], &groups)?)));

    let (mut kinds, mut columns, mut readers) = (Vec::new(), Vec::new(), Vec::new());
    for group in &groups {
        let (sample, count) = (group.sample(), group.lines.len());
        let spellings = Vec::from_iter(group.lines.iter().map(Scanned::spellings));
        let is_hex = hexadecimal_columns(&spellings);
        // A number that never changes is part of a name, or of what precedes the keys, such as a process's.
        let first_key = sample.values.iter().position(|value| !value.key.is_empty()).unwrap_or(0);
        let is_name = |at: usize| {
            let is_prefix = at < first_key
                && sample.values[at].form == Form::Number
                && spellings[0][at].iter().all(u8::is_ascii_digit);
            (sample.values[at].form == Form::Numbering || is_prefix)
                && spellings.iter().all(|it| it[at] == spellings[0][at])
        };
        let counts = (0..sample.values.len())
            .any(|at| sample.values[at].form == Form::Numbering && !is_name(at));
        let mut slots = Vec::new();
        for (at, value) in sample.values.iter().enumerate() {
            let unit =
                if is_hex[at] { Vec::new() } else { sample.line[value.unit.clone()].to_vec() };
            let column = (!is_name(at)).then_some(columns.len());
            if column.is_some() {
                let heading = header.as_ref().map(|(_, names)| names[value.field].as_str());
                columns.push(Column::new(sample, at, heading, counts, groups.len() > 1, &unit));
                readers.push(CellReader::new(decimal, is_hex[at]));
            }
            let key_word = sample.line[value.key_word.clone()].to_vec();
            slots.push(Slot { key_word, ordinal: value.ordinal, unit, column });
        }
        // A sentence with one number in it has the same shape as many others.
        let needs_tags = group.is_tagged || slots.len() == 1;
        let patience = if is_in_every_row(count, rows) { 0 } else { HELD_STEPS * rows / count };
        let (shape, tags) = (sample.shape.clone(), needs_tags.then(|| sample.tags.clone()));
        kinds.push(Kind { shape, tags, slots, patience, age: usize::MAX });
    }
    let closing = kinds.iter().rposition(|kind| kind.patience == 0)?;
    let (cells, words) = (vec![Cell::Missing; columns.len()], vec![Vec::new(); columns.len()]);
    let mut scanner = Scanner::new(decimal);
    // The line above may be a heading that tags the first.
    top[..first_row].iter().for_each(|line| scanner.scan(line));
    let log = Log { scanner, kinds, closing, readers, cells, words, has_lost_values: false };
    let (names, header_line) = (Column::names(&columns), header.map(|it| it.0));
    let units = columns.into_iter().map(|column| column.unit).collect();
    let has_fractions =
        groups.iter().flat_map(|group| &group.lines).any(|Scanned { line, values, .. }| {
            values
                .iter()
                .any(|it| it.form == Form::Number && line[it.text.clone()].contains(&decimal))
        });
    (!log.cells.is_empty()).then_some(Found {
        log,
        names,
        units,
        header_line,
        first_row,
        lines,
        rows,
        decimal,
        has_fractions,
    })
}

fn is_in_every_row(lines: usize, rows: usize) -> bool {
    4 * (lines + 1) > 3 * rows
}

/// The lines with a number or an instant in them, by their shape, and by their tags where those alternate.
fn groups(top: &[Vec<u8>], decimal: u8) -> Vec<Group<'_>> {
    let (mut scanner, mut shapes) = (Scanner::new(decimal), BTreeMap::<_, Vec<_>>::new());
    for (at, line) in top.iter().enumerate().filter(|(_, line)| comment(line).is_none()) {
        scanner.scan(line);
        let Scanner { values, shape, tags, .. } = scanner.clone();
        let is_quantity = |value: &Value| matches!(value.form, Form::Number | Form::Instant);
        if values.len() <= LOG_VALUES && values.iter().any(is_quantity) {
            shapes.entry(shape.clone()).or_default().push(Scanned {
                at,
                line,
                values,
                shape,
                tags,
            });
        }
    }
    let mut groups = Vec::new();
    for lines in shapes.into_values() {
        let changes = lines.array_windows().filter(|[a, b]| a.tags != b.tags).count();
        let mut tagged = BTreeMap::<_, usize>::new();
        lines.iter().for_each(|line| *tagged.entry(line.tags.clone()).or_default() += 1);
        tagged.retain(|_, count| *count > 1);
        let alternate = (2..=MOST_TAGS).contains(&tagged.len())
            && changes >= (lines.len() / RAREST).max(3)
            && 4 * tagged.values().sum::<usize>() >= 3 * lines.len();
        let mut parts = BTreeMap::<_, Vec<_>>::new();
        for line in lines {
            parts.entry(alternate.then(|| line.tags.clone())).or_default().push(line);
        }
        groups.extend(parts.into_values().map(|lines| Group { lines, is_tagged: alternate }));
    }
    groups
}

/// The commonest group and those that keep coming between its lines, in the order of their first lines.
fn recurring(mut groups: Vec<Group<'_>>) -> Option<Vec<Group<'_>>> {
    groups.sort_by_key(|it| (it.lines.len(), it.lines[0].values.len(), it.lines[0].at));
    let main = groups.pop().filter(|main| main.lines.len() >= 3 || !main.keys().is_empty())?;
    let (count, middle) = (main.lines.len(), main.lines[main.lines.len() / 2].at);
    let mut kept = vec![main];
    for group in groups.into_iter().rev() {
        let (first, last) = (group.lines[0].at, group.lines[group.lines.len() - 1].at);
        let recurs = first < middle && middle <= last + 1 && group.lines.len() * RAREST >= count;
        // A line with a key more, or with an empty cell, is still the same kind of line.
        let is_like = |other: &Group| {
            let (keys, own) = (other.keys(), group.keys());
            let is_within =
                |a: &[&[u8]], b: &[&[u8]]| !a.is_empty() && a.iter().all(|key| b.contains(key));
            other.sample().tags == group.sample().tags
                && (keys == own || is_within(&keys, &own) || is_within(&own, &keys))
                && other.sample().groups().eq(group.sample().groups())
        };
        if recurs && group.lines.len() > 1 && !kept.iter().any(is_like) {
            kept.push(group);
        }
    }
    kept.sort_by_key(|group| group.lines[0].at);
    Some(kept)
}

/// The names in a line above the only kind, if it has one for each of that kind's fields.
fn header(line: &[u8], groups: &[Group]) -> Option<Vec<String>> {
    let [group] = groups else { return None };
    let fields = group.sample().values.last()?.field + 1;
    // A terminal stamps the header like any other line.
    let stamp = line.iter().position(|&byte| byte == b']').filter(|_| line.starts_with(b"["));
    let line = comment(line).unwrap_or(&line[stamp.map_or(0, |end| end + 1)..]);
    let split = b",;\t|".map(|delimiter| texts(&mut Fields::new(delimiter), line));
    let is_name = |name: &String| name.contains(char::is_alphabetic) && !name.contains([':', '=']);
    split.into_iter().find(|names| fields > 1 && names.len() == fields && names.iter().all(is_name))
}

impl<'a> Group<'a> {
    /// A line from the middle, where no boot message is.
    fn sample(&self) -> &Scanned<'a> {
        &self.lines[self.lines.len() / 2]
    }

    fn keys(&self) -> Vec<&[u8]> {
        let Scanned { line, values, .. } = self.sample();
        values
            .iter()
            .map(|value| &line[value.key_word.clone()])
            .filter(|key| !key.is_empty())
            .collect()
    }
}

impl<'a> Scanned<'a> {
    fn spellings(&self) -> Vec<&'a [u8]> {
        self.values.iter().map(|value| &self.line[value.text.clone()]).collect()
    }

    fn groups(&self) -> impl Iterator<Item = &[u8]> {
        self.values.last().map(|value| &self.line[value.group.clone()]).into_iter()
    }
}

/// What a column could be called.
struct Column {
    name: String,
    /// What goes before the name if another column has that too.
    prefix: String,
    unit: String,
}

impl Column {
    /// For the value `at` a place in a line. If the line `counts`, no name ends in a number.
    fn new(
        line: &Scanned,
        at: usize,
        heading: Option<&str>,
        counts: bool,
        is_one_of_kinds: bool,
        unit: &[u8],
    ) -> Self {
        let text = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            tidy(text.trim_end_matches(|c: char| {
                c == ' ' || (counts && (c.is_ascii_digit() || "[]()".contains(c)))
            }))
        };
        let (value, tags) = (&line.values[at], text(&line.tags));
        let is_reading =
            |it: &Value| it.key.is_empty() && matches!(it.form, Form::Number | Form::Word);
        // The name, and which other values share it.
        let (name, shares): (_, &dyn Fn(&Value) -> bool) = match heading {
            _ if !value.key.is_empty() => {
                (text(&line.line[value.key.clone()]), &|it| it.key == value.key)
            }
            Some(heading) if is_reading(value) => {
                (heading.into(), &|it| is_reading(it) && it.field == value.field)
            }
            None if is_one_of_kinds && is_reading(value) && value.follows_word => {
                (tags.clone(), &|it| is_reading(it) && it.follows_word)
            }
            _ => (String::new(), &|_| false),
        };
        let count = |values: &[Value]| values.iter().filter(|it| shares(it)).count();
        let name = match count(&line.values) {
            2.. => format!("{name} {}", count(&line.values[..=at])),
            _ => name,
        };
        let prefix =
            if value.group.is_empty() { tags } else { text(&line.line[value.group.clone()]) };
        Self { name, prefix, unit: tidy(&String::from_utf8_lossy(unit)) }
    }

    /// One name a column, or none at all.
    fn names(columns: &[Self]) -> Vec<String> {
        let mut counts = BTreeMap::<_, usize>::new();
        columns.iter().for_each(|column| *counts.entry(&column.name).or_default() += 1);
        let name = |(Self { name, prefix, .. }, number): (&Self, usize)| match counts[name] {
            _ if name.is_empty() => format!("column {number}"),
            2.. if !prefix.is_empty() => format!("{prefix} {name}"),
            _ => name.clone(),
        };
        let has_names = columns.iter().any(|column| !column.name.is_empty());
        columns.iter().zip(1..).filter(|_| has_names).map(name).collect()
    }
}

impl Log {
    pub fn has_several_kinds(&self) -> bool {
        self.kinds.len() > 1
    }

    /// Takes the next line, and fills `row` if that completes one.
    pub fn take(&mut self, line: &[u8], row: &mut [Cell]) -> Taken {
        self.has_lost_values = false;
        self.scanner.scan(line);
        let Scanner { values, shape, tags, .. } = &self.scanner;
        let is_tagged_so = |kind: &Kind| kind.tags.as_ref().is_none_or(|own| own == tags);
        let exact = self.kinds.iter().position(|kind| kind.shape == *shape && is_tagged_so(kind));
        // Its keys may come in another order, or with a further one that only a fault brings.
        let find = |slot: &Slot| {
            let mut alike = values.iter().filter(|it| line[it.key_word.clone()] == slot.key_word);
            alike
                .nth(slot.ordinal)
                .filter(|_| alike.all(|it| it.ordinal > 0 && !slot.key_word.is_empty()))
        };
        let has_keys = |kind: &Kind| {
            kind.slots.iter().filter(|slot| !slot.key_word.is_empty()).count() > 1
                && kind.slots.iter().all(|slot| find(slot).is_some())
        };
        let by_keys = || {
            let mut fitting = (0..self.kinds.len())
                .filter(|&it| is_tagged_so(&self.kinds[it]) && has_keys(&self.kinds[it]));
            fitting.next().filter(|_| fitting.next().is_none())
        };
        let Some(index) = exact.or_else(by_keys) else {
            // Headings and rules may lie between the lines of a sample.
            let has_numbers = values.iter().any(|value| value.form == Form::Number);
            return if self.has_several_kinds() && !has_numbers {
                Taken::Part
            } else {
                Taken::Nothing
            };
        };

        let kind = &mut self.kinds[index];
        let is_number = |value: &&Value| value.form == Form::Number;
        self.has_lost_values =
            kind.age == 0 || values.iter().filter(is_number).count() > kind.slots.len();
        kind.age = 0;
        for (at, slot) in kind.slots.iter().enumerate() {
            let value = if exact.is_some() { values.get(at) } else { find(slot) };
            let (Some(column), Some(Value { text, unit, .. })) = (slot.column, value) else {
                continue;
            };
            let reader = &mut self.readers[column];
            let is_attached =
                text.contains(&unit.start) && !unit.is_empty() && !reader.is_hexadecimal;
            let number = &line[text.start..if is_attached { unit.start } else { text.end }];
            // A meter that goes from `999 mV` to `1.0 V` must not seem to fall.
            let is_other_unit =
                !unit.is_empty() && !slot.unit.is_empty() && line[unit.clone()] != slot.unit;
            self.cells[column] = if is_other_unit { Cell::Text } else { reader.read(number) };
            if matches!(self.cells[column], Cell::Text | Cell::Flag(_)) {
                line[text.clone()].clone_into(&mut self.words[column]);
            }
        }
        if index != self.closing {
            return Taken::Part;
        }
        for kind in &mut self.kinds {
            for column in kind.slots.iter().filter_map(|slot| slot.column) {
                row[column] =
                    if kind.age <= kind.patience { self.cells[column] } else { Cell::Missing };
            }
            kind.age = kind.age.saturating_add(1);
        }
        Taken::Row
    }
}
