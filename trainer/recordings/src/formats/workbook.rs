//! Excel and OpenDocument workbooks. A sheet is written out as text, since titles, names and units
//! lie in it just as they do in a CSV file.

use std::io::Cursor;

use anyhow::{Context, Result};
use calamine::{Data, Range, Reader};

use super::{Input, Opened, Request, buffered, held, text};
use crate::options::ReadOptions;
use crate::problem::ReadProblem;
use crate::read_log::ReadLog;

/// Reads the sheet that has the most numbers, or the first of several.
pub fn open(input: Input, request: Request<'_>, log: &mut ReadLog) -> Result<Opened> {
    let bytes = held(input)?;
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..])).ok().context(
        "it is a ZIP archive, or a workbook that is damaged or has a password; unpack it, or save \
         it as CSV",
    )?;
    let mut sheets = Vec::new();
    for name in workbook.sheet_names() {
        let cells = workbook
            .worksheet_range(&name)
            .with_context(|| format!("its sheet {name:?} cannot be read; save it as CSV"))?;
        let has_digits = |cell: &&Data| !matches!(cell, Data::String(text) if !text.starts_with(|c: char| c.is_ascii_digit() || c == '-'));
        let numbers = cells.used_cells().map(|(.., cell)| cell).filter(has_digits).count();
        sheets.push((numbers, format!("sheet {name:?}"), cells));
    }
    sheets.sort_by_key(|(numbers, ..)| std::cmp::Reverse(*numbers));
    let ((_, name, cells), others) = sheets.split_first().context("it has no sheets")?;
    let others = Vec::from_iter(others.iter().filter(|it| it.0 > 0).map(|it| it.1.clone()));
    if !others.is_empty() {
        log.remarks.push(ReadProblem::OtherTables { read: vec![name.clone()], others });
    }
    let options = &ReadOptions { delimiter: Some(b'\t'), ..request.options.clone() };
    let lines = buffered(Box::new(Cursor::new(as_text(cells))));
    text::open(lines, Request { options, live: false, ..request }, log)
}

/// Tab-separated lines, whose numbers are those of the sheet's rows.
fn as_text(cells: &Range<Data>) -> String {
    let mut text = "\n".repeat(cells.start().map_or(0, |(row, _)| row as usize));
    for row in cells.rows() {
        text += &Vec::from_iter(row.iter().map(field)).join("\t");
        text.push('\n');
    }
    text
}

fn field(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let millis = (time.as_f64() * 86_400e3).round() as u64;
            let (hour, minute) = (millis / 3_600_000 % 24, millis / 60_000 % 60);
            format!("{hour}:{minute:02}:{:06.3}", (millis % 60_000) as f64 / 1e3)
        }
        Data::DateTime(date) => {
            let (year, month, day, hour, minute, second, milli) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        other => other.to_string().replace(['\t', '\r', '\n', '"'], " "),
    }
}
