//! Tables, whose lines divide at a delimiter. Each delimiter and decimal mark is tried on the first
//! lines, and the pair that reads the most of them as values wins.

use std::collections::BTreeMap;

use super::cells::{CellReader, EITHER_MARK, hexadecimal_columns};
use super::fields::Fields;
use super::lines::comment;
use crate::options::ReadOptions;
use crate::table::Cell;

/// In order of preference, where two read a file equally well.
const DELIMITERS: [u8; 5] = *b",\t;| ";

/// One way to read the first lines.
pub struct Table {
    pub delimiter: u8,
    pub decimal: u8,
    /// The usual number of fields in a row.
    pub width: usize,
    /// The lines of that width, by position, with their cells.
    pub rows: Vec<(usize, Vec<Cell>)>,
    is_hexadecimal: Vec<bool>,
    /// How many bytes of those lines are values.
    merit: usize,
}

impl Table {
    /// The best reading of `lines`, unless none finds a row in them.
    pub fn best(lines: &[Vec<u8>], options: &ReadOptions) -> Option<Self> {
        let occurs = |byte: u8| lines.iter().any(|line| line.contains(&byte));
        // Semicolons also stand for a lone column, with either decimal mark.
        let plausible = DELIMITERS.into_iter().filter(|&it| it == b';' || occurs(it));
        let mut tables = Vec::new();
        for delimiter in options.delimiter.map_or_else(|| plausible.collect(), |it| vec![it]) {
            let mut fields = Fields::new(delimiter);
            let is_hexadecimal = hexadecimal(lines, &mut fields);
            for decimal in [b'.', b','] {
                if options.decimal.map_or(decimal == b'.' || occurs(b','), |mark| mark == decimal) {
                    tables.extend(Self::read(lines, &mut fields, decimal, &is_hexadecimal));
                }
            }
        }
        // Told that commas are decimal marks, do not split at them unless that reads more.
        let splits_numbers = |table: &Self| options.decimal == Some(table.delimiter);
        // `512 300` is two numbers, unless one name heads it.
        let joins_numbers = |table: &Self| {
            let (first, cells) = &table.rows[0];
            let is_spaced = |at: usize| lines[at].trim_ascii().contains(&b' ');
            let has_one_name =
                first.checked_sub(1).is_some_and(|at| !lines[at].is_empty() && !is_spaced(at));
            matches!(cells[..], [Cell::Number(_)]) && is_spaced(*first) && !has_one_name
        };
        let merit = |table: &Self| (table.merit, !joins_numbers(table), !splits_numbers(table));
        let mut best = tables.into_iter().rev().max_by_key(merit)?;
        let shows_mark = best.rows.iter().any(|(at, _)| lines[*at].contains(&best.decimal));
        if !shows_mark && options.decimal.is_none() && best.delimiter != b',' {
            best.decimal = EITHER_MARK;
        }
        Some(best)
    }

    fn read(
        lines: &[Vec<u8>],
        fields: &mut Fields,
        decimal: u8,
        hexadecimal: &[bool],
    ) -> Option<Self> {
        let mut widths = BTreeMap::new();
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| comment(line).is_none()) {
            fields.split(line);
            let (delimiter, width) = (fields.delimiter, fields.iter().len());
            let table = widths.entry(width).or_insert_with(|| {
                let is_hexadecimal =
                    if hexadecimal.len() == width { hexadecimal.to_vec() } else { Vec::new() };
                Self { delimiter, decimal, width, rows: Vec::new(), is_hexadecimal, merit: 0 }
            });
            let cells =
                fields.iter().enumerate().map(|(column, field)| table.reader(column).read(field));
            let cells = Vec::from_iter(cells);
            if is_row(fields, &cells) {
                let values = fields.iter().zip(&cells).filter(|(_, cell)| **cell != Cell::Text);
                table.merit += values.map(|(field, _)| field.len() + 1).sum::<usize>();
                table.rows.push((at, cells));
            }
        }
        let tables = widths.into_values().filter(|table| !table.rows.is_empty());
        tables.max_by_key(|table| (table.rows.len(), table.merit))
    }

    pub fn reader(&self, column: usize) -> CellReader {
        CellReader::new(self.decimal, self.is_hexadecimal.get(column) == Some(&true))
    }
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
    let needed = if fields.delimiter == b' ' { text } else { 1 };
    count(|cell| cell.quantity().is_some()) >= needed
}

/// Which columns are hexadecimal, going by the later half of the `lines`.
fn hexadecimal(lines: &[Vec<u8>], fields: &mut Fields) -> Vec<bool> {
    let later = &lines[lines.len() / 2..];
    if !later.iter().flatten().any(|byte| b"abcdfxABCDF".contains(byte)) {
        return Vec::new();
    }
    let mut widths = BTreeMap::<usize, Vec<Vec<Vec<u8>>>>::new();
    for line in later {
        fields.split(line);
        widths.entry(fields.iter().len()).or_default().push(fields.iter().map(Vec::from).collect());
    }
    let rows = widths.into_values().max_by_key(Vec::len).unwrap_or_default();
    hexadecimal_columns(&Vec::from_iter(
        rows.iter().map(|row| row.iter().map(Vec::as_slice).collect()),
    ))
}
