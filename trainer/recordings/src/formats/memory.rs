//! Rows that the caller already has in memory. Their columns and clock are judged like a file's.

use std::sync::Arc;

use anyhow::{Result, ensure};
use ndarray::Array2;

use super::{Opened, check_width};
use crate::read_log::ReadLog;
use crate::table::{Cell, Header, RecordReader};

/// A table of numbers.
#[derive(Debug, PartialEq)]
pub struct MemoryTable {
    /// One name a column, or none at all.
    pub names: Vec<String>,
    /// One row a sample, with NaN for what is missing. A clock needs the 64 bits.
    pub values: Array2<f64>,
}

pub fn open(table: &Arc<MemoryTable>) -> Result<Opened> {
    let (width, names) = (check_width(table.values.ncols() as u64)?, table.names.clone());
    ensure!(
        [0, width].contains(&names.len()),
        "it has {width} columns and {} names; name every column or none",
        names.len()
    );
    let reader = MemoryReader { table: table.clone(), rows_read: 0 };
    Ok((Header { width, names, ..Header::default() }, Box::new(reader)))
}

struct MemoryReader {
    table: Arc<MemoryTable>,
    rows_read: usize,
}

impl RecordReader for MemoryReader {
    fn read(&mut self, cells: &mut [Cell], _: &mut ReadLog) -> Result<Option<u64>> {
        if self.rows_read == self.table.values.nrows() {
            return Ok(None);
        }
        for (cell, &value) in cells.iter_mut().zip(self.table.values.row(self.rows_read)) {
            *cell = Cell::number(value);
        }
        self.rows_read += 1;
        Ok(Some(self.rows_read as u64))
    }
}
