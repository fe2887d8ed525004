//! The first records of a table, from which its columns and its clock are judged.

use std::collections::HashMap;

use anyhow::Result;

use crate::read_log::ReadLog;
use crate::table::{Cell, RecordReader};

/// The most records that are judged,
const RECORDS: usize = 1_024;
/// which is fewer in a table so wide that they would be more cells than this.
const CELLS: usize = 1 << 17;
/// Steps that a column must keep a pattern for before that is more than chance.
pub const CONVINCING_STEPS: usize = 30;

/// Records that were read ahead.
#[derive(Default)]
pub struct Preview {
    pub width: usize,
    pub cells: Vec<Cell>,
    /// The line or row number of each record.
    pub places: Vec<u64>,
    /// Whether they are all that the table has.
    pub is_whole: bool,
    /// For each cell the number of its word, from 1, or 0 if it is no word.
    spellings: Vec<u32>,
    words: Vec<String>,
    numbers: HashMap<Vec<u8>, u32>,
}

impl Preview {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// A whole table that was made in memory.
    pub fn of(width: usize, cells: Vec<Cell>, places: Vec<u64>) -> Self {
        Self { width, cells, places, is_whole: true, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether it holds as many records as are judged.
    pub fn is_full(&self) -> bool {
        self.len() >= (CELLS / self.width).clamp(CONVINCING_STEPS + 1, RECORDS)
    }

    /// Reads one more record, and tells whether there was one.
    pub fn extend(&mut self, table: &mut dyn RecordReader, log: &mut ReadLog) -> Result<bool> {
        let start = self.cells.len();
        self.cells.resize(start + self.width, Cell::Missing);
        let Some(place) = table.read(&mut self.cells[start..], log)? else {
            self.cells.truncate(start);
            self.is_whole = true;
            return Ok(false);
        };
        self.places.push(place);
        for column in 0..self.width {
            let is_word = matches!(self.cells[start + column], Cell::Text | Cell::Flag(_));
            let number = if is_word { self.number_of(table.spelling(column)) } else { 0 };
            self.spellings.push(number);
        }
        Ok(true)
    }

    fn number_of(&mut self, word: &[u8]) -> u32 {
        if let Some(&number) = self.numbers.get(word) {
            return number;
        }
        self.words.push(String::from_utf8_lossy(word).replace(char::is_control, " "));
        self.numbers.insert(word.to_vec(), self.words.len() as u32);
        self.words.len() as u32
    }

    pub fn record(&self, index: usize) -> &[Cell] {
        &self.cells[index * self.width..][..self.width]
    }

    /// The text of a cell that holds a word.
    pub fn word(&self, index: usize, column: usize) -> Option<&str> {
        let number = self.spellings.get(index * self.width + column)?.checked_sub(1)?;
        Some(&self.words[number as usize])
    }

    /// A column's cells in the records that are judged.
    pub fn column(&self, column: usize) -> impl Iterator<Item = Cell> {
        self.cells.iter().skip(column).step_by(self.width).take(RECORDS).copied()
    }

    /// Those of them that are numbers or instants.
    pub fn quantities(&self, column: usize) -> impl Iterator<Item = f64> {
        self.column(column).filter_map(Cell::quantity)
    }

    /// The differences between a column's consecutive quantities.
    pub fn steps(&self, column: usize) -> Vec<f64> {
        steps(self.quantities(column))
    }

    /// The same over all the records that were read ahead, which may be more.
    pub fn all_steps(&self, column: usize) -> Vec<f64> {
        steps(self.cells.iter().skip(column).step_by(self.width).filter_map(|cell| cell.quantity()))
    }

    /// The records that are judged.
    pub fn records(&self) -> impl Iterator<Item = &[Cell]> {
        self.cells.chunks_exact(self.width).take(RECORDS)
    }
}

/// The differences between consecutive values.
pub fn steps(values: impl Iterator<Item = f64>) -> Vec<f64> {
    Vec::from_iter(values).array_windows().map(|[before, after]| after - before).collect()
}
