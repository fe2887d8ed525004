//! Excel and OpenDocument workbooks. A sheet is written out as text, since titles, names and units
//! lie in it just as they do in a CSV file.

use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use calamine::{Data, Reader, Sheets, Xls, XlsOptions, XlsxError};

use super::{Input, Opened, Request, buffered, held, text};
use crate::limits;
use crate::options::ReadOptions;
use crate::read_log::ReadLog;

/// A column with fewer cells than one in this many rows holds notes.
const NOTES_RARITY: usize = 100;

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;
/// The cells that hold something, by row and column. A note in a far corner costs no more than another.
type Cells = Vec<((u32, u32), String)>;

/// Reads the sheet that has the most numbers, or the first of several.
pub fn open(input: Input, request: Request<'_>, log: &mut ReadLog) -> Result<Opened> {
    let bytes = held(input)?;
    let mut workbook = workbook(&bytes).context(
        "it is a ZIP archive, or a workbook that is damaged, too large or has a password; unpack \
         it, or save it as CSV",
    )?;
    let (mut largest, mut others) = (None::<(usize, String, Cells)>, Vec::new());
    for name in workbook.sheet_names() {
        let cells = cells(&mut workbook, &name)
            .with_context(|| format!("its sheet {name:?} cannot be read; save it as CSV"))?;
        let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        let numbers = cells.iter().filter(|(_, text)| is_number(text)).count();
        let sheet = (numbers, format!("sheet {name:?}"), cells);
        let is_larger = largest.as_ref().is_none_or(|it| numbers > it.0);
        let other = if is_larger { largest.replace(sheet) } else { Some(sheet) };
        others.extend(other.filter(|it| it.0 > 0).map(|it| it.1));
    }
    let (_, name, cells) = largest.context("it has no sheets")?;
    let (text, notes) = as_text(cells);
    others.extend(notes);
    log.other_tables(&[name], &others);
    let options = &ReadOptions { delimiter: Some(b'\t'), ..request.options.clone() };
    let lines = buffered(Box::new(Cursor::new(text)));
    text::open(lines, Request { options, live: false, siblings: None, ..request }, log)
}

fn workbook(bytes: &[u8]) -> Option<Workbook<'_>> {
    if bytes.starts_with(b"PK") {
        return calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).ok();
    }
    let mut options = XlsOptions::default();
    options.max_cells = limits::HELD_BYTES as usize / size_of::<Data>();
    Xls::new_with_options(Cursor::new(bytes), options).ok().map(Sheets::Xls)
}

fn cells(workbook: &mut Workbook, sheet: &str) -> Result<Cells> {
    let (mut cells, mut bytes) = (Cells::new(), 0);
    let mut add = |place, data: &Data| {
        let text = field(data);
        bytes += (size_of::<((u32, u32), String)>() + text.len()) as u64;
        ensure!(bytes <= limits::HELD_BYTES, "it expands past {} MiB", limits::HELD_BYTES >> 20);
        cells.extend((!text.is_empty()).then_some((place, text)));
        Ok(())
    };
    match workbook {
        Sheets::Xlsx(book) => match book.worksheet_cells_reader(sheet) {
            // A chart.
            Err(XlsxError::NotAWorksheet(_)) => {}
            reader => {
                let mut reader = reader?;
                while let Some(cell) = reader.next_cell()? {
                    add(cell.get_position(), &cell.get_value().clone().into())?;
                }
            }
        },
        Sheets::Xlsb(book) => {
            let mut reader = book.worksheet_cells_reader(sheet)?;
            while let Some(cell) = reader.next_cell()? {
                add(cell.get_position(), &cell.get_value().clone().into())?;
            }
        }
        // `calamine` has these only as whole rectangles.
        _ => {
            let range = workbook.worksheet_range(sheet)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                add((top + row as u32, left + column as u32), data)?;
            }
        }
    }
    Ok(cells)
}

/// Tab-separated lines, whose numbers are those of the sheet's rows, and the notes that were left out.
fn as_text(mut cells: Cells) -> (String, Vec<String>) {
    /// A sheet has no more rows, whatever a damaged one says.
    const ROWS: u32 = 1 << 20;
    cells.retain(|((row, _), _)| *row < ROWS);
    cells.sort_by_key(|(place, _)| *place);
    let mut counts = BTreeMap::<u32, usize>::new();
    cells.iter().for_each(|((_, column), _)| *counts.entry(*column).or_default() += 1);
    let longest = counts.values().copied().max().unwrap_or(0);
    // Settings and their values may stand in the first two columns, beside the data.
    let is_kept = |(column, count): (&u32, &usize)| {
        (count * NOTES_RARITY >= longest || *column < 2).then_some(*column)
    };
    let columns = Vec::from_iter(counts.iter().filter_map(is_kept));

    let (mut text, mut notes, mut lines) = (String::new(), Vec::new(), 0);
    for row in cells.chunk_by(|a, b| a.0.0 == b.0.0) {
        text.extend(std::iter::repeat_n('\n', (row[0].0.0 - lines) as usize));
        lines = row[0].0.0;
        let mut fields = vec![""; columns.len()];
        for ((row, column), field) in row {
            match columns.binary_search(column) {
                Ok(at) => fields[at] = field,
                Err(_) => notes.push(format!(
                    "the cell in row {}, column {}",
                    row + 1,
                    column.saturating_add(1)
                )),
            }
        }
        text += &fields.join("\t");
    }
    (text + "\n", notes)
}

fn field(cell: &Data) -> String {
    match cell {
        // A time of day that has run past midnight is no date in 1900.
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 366.0 => {
            let micros = (time.as_f64() * 86_400e6).round() as u64;
            let (hours, minutes) = (micros / 3_600_000_000, micros / 60_000_000 % 60);
            format!("{hours}:{minutes:02}:{:09.6}", (micros % 60_000_000) as f64 / 1e6)
        }
        Data::DateTime(date) => {
            let (year, month, day, hour, minute, second, milli) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        other => other.to_string().replace(['\t', '\r', '\n', '"'], " "),
    }
}
