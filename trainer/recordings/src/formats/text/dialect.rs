//! Finds how a file is written: every dialect is tried on its first lines, and the one that reads
//! the most of them as values wins.

use std::collections::BTreeMap;

use super::calendar::Calendar;
use super::cells;
use super::fields::{Fields, Syntax};
use super::lines::comment;
use crate::options::ReadOptions;
use crate::table::Cell;

/// In order of preference, where two read a file equally well.
const SYNTAXES: [Syntax; 6] = [
    Syntax::Delimited(b','),
    Syntax::Delimited(b'\t'),
    Syntax::Delimited(b';'),
    Syntax::Delimited(b'|'),
    Syntax::Delimited(b' '),
    Syntax::Keyed,
];

/// One way to read the first lines.
pub struct Reading {
    pub syntax: Syntax,
    pub decimal: u8,
    /// The usual number of fields in a row, and its keys if it has any.
    pub width: usize,
    pub keys: Vec<u8>,
    /// The lines of that shape, by position, with their cells.
    pub rows: Vec<(usize, Vec<Cell>)>,
    /// How many bytes of those lines are values.
    merit: usize,
}

/// The best reading of `lines`, unless none finds a row in them.
pub fn best(lines: &[Vec<u8>], options: &ReadOptions) -> Option<Reading> {
    let occurs = |byte: u8| lines.iter().any(|line| line.contains(&byte));
    let plausible = |syntax: &Syntax| match *syntax {
        // Semicolons also stand for a lone column, with either decimal mark.
        Syntax::Delimited(delimiter) => delimiter == b';' || occurs(delimiter),
        Syntax::Keyed => occurs(b':') || occurs(b'='),
    };
    let syntaxes = match options.delimiter {
        Some(delimiter) => vec![Syntax::Delimited(delimiter)],
        None => SYNTAXES.into_iter().filter(plausible).collect(),
    };
    let mut readings = Vec::new();
    for syntax in syntaxes {
        let mut fields = Fields::new(syntax);
        for decimal in [b'.', b','] {
            if options.decimal.map_or(decimal == b'.' || occurs(b','), |mark| mark == decimal) {
                readings.extend(read(lines, &mut fields, decimal));
            }
        }
    }
    // Told that commas are decimal marks, do not split at them unless that reads more.
    let splits_numbers =
        |r: &Reading| options.decimal.is_some_and(|m| r.syntax == Syntax::Delimited(m));
    // `512 300` is two numbers, unless one name heads it.
    let joins_numbers = |reading: &Reading| {
        let (first, cells) = &reading.rows[0];
        let is_spaced = |at: usize| lines[at].trim_ascii().contains(&b' ');
        let has_one_name =
            first.checked_sub(1).is_some_and(|at| !lines[at].is_empty() && !is_spaced(at));
        matches!(cells[..], [Cell::Number(_)]) && is_spaced(*first) && !has_one_name
    };
    let merit =
        |reading: &Reading| (reading.merit, !joins_numbers(reading), !splits_numbers(reading));
    let mut best = readings.into_iter().rev().max_by_key(merit)?;
    let shows_mark = best.rows.iter().any(|(at, _)| lines[*at].contains(&best.decimal));
    if !shows_mark && options.decimal.is_none() && best.syntax != Syntax::Delimited(b',') {
        best.decimal = cells::EITHER_MARK;
    }
    Some(best)
}

/// Whether the cells of a line make a row, rather than a message or a header.
pub fn is_row(fields: &Fields, cells: &[Cell]) -> bool {
    let count = |test: fn(&Cell) -> bool| cells.iter().filter(|cell| test(cell)).count();
    let text = count(|cell| matches!(cell, Cell::Text | Cell::Flag(_)));
    if text == 0 {
        // Dashes alone rule a table or stand for its units.
        return fields.iter().any(|field| !matches!(field, b"" | b"-"));
    }
    // Any sentence splits at spaces, so there a number or two prove nothing.
    let needed = if fields.syntax == Syntax::Delimited(b' ') { text } else { 1 };
    count(|cell| cell.quantity().is_some()) >= needed
}

fn read(lines: &[Vec<u8>], fields: &mut Fields, decimal: u8) -> Option<Reading> {
    let mut shapes: BTreeMap<(usize, Vec<u8>), Reading> = BTreeMap::new();
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| comment(line).is_none()) {
        fields.split(line);
        let parse = |field| cells::parse(field, decimal, &mut Calendar::default());
        let cells: Vec<Cell> = fields.iter().map(parse).collect();
        if !is_row(fields, &cells) {
            continue;
        }
        let (syntax, width, keys) = (fields.syntax, cells.len(), fields.keys.clone());
        let fresh = || Reading { syntax, decimal, width, keys, rows: Vec::new(), merit: 0 };
        let reading = shapes.entry((width, fields.keys.clone())).or_insert_with(fresh);
        let values = fields.iter().zip(&cells).filter(|(_, cell)| **cell != Cell::Text);
        reading.merit +=
            values.map(|(field, _)| field.len() + 1).sum::<usize>() + fields.keys.len();
        reading.rows.push((at, cells));
    }
    shapes.into_values().max_by_key(|reading| (reading.rows.len(), reading.merit))
}
