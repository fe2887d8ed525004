//! Text: CSV in its many dialects, serial logs, and one window a line.
//!
//! The dialect and the header are worked out from the first lines. Every later line must then
//! have the same shape, or it is skipped and counted.

mod calendar;
mod cells;
mod commas;
mod dialect;
mod fields;
mod head;
mod lines;

use std::collections::VecDeque;

use anyhow::{Result, bail, ensure};

use self::calendar::Calendar;
use self::dialect::{Reading, is_row};
use self::fields::Fields;
use self::head::{Head, full_scale, noted_rate};
use self::lines::{Lines, bare, comment, is_control};
use super::{Input, Opened, Request, check_width};
use crate::count_size::CountSize;
use crate::limits;
use crate::problem::Detail;
use crate::read_log::{ReadLog, excerpt};
use crate::table::{Cell, Header, RecordReader};

/// Rows of one shape that settle the dialect of a file, and of a live stream without a header.
const SETTLING_ROWS: usize = 24;
const SETTLING_LIVE_ROWS: usize = 3;
/// No instrument lists more settings than this above its data.
const SETTINGS_LINES: usize = 256;

struct Text {
    lines: Lines,
    /// Rows that were read while finding the dialect, with their line numbers.
    pending: VecDeque<(u64, Vec<u8>)>,
    line: Vec<u8>,
    shape: Shape,
    /// One a column.
    calendars: Vec<Calendar>,
    /// The end of the latest row that is known to have arrived, as an offset.
    ready_until: u64,
}

/// What a line must look like to be a row.
struct Shape {
    fields: Fields,
    keys: Vec<u8>,
    decimal: u8,
}

pub fn open(input: Input, request: Request<'_>, log: &mut ReadLog) -> Result<Opened> {
    let mut lines = Lines::new(input);
    let (top, reading) = summary(&mut lines, request)?;
    let garbled = top.iter().filter(|line| line.iter().any(|&byte| is_control(byte))).count();
    ensure!(
        garbled <= reading.as_ref().map_or(0, |reading| reading.rows.len())
            || 4 * garbled < top.len(),
        "it is binary, in no format that misfit reads, or text with control characters inside its \
         lines; export it as CSV"
    );
    let Some(reading) = reading else {
        let first = top.iter().find(|line| !line.trim_ascii().is_empty());
        ensure!(
            top.len() < limits::HEAD_LINES,
            "its first {} lines hold no row of numbers; remove what precedes the data, or give \
             --delimiter or --decimal",
            limits::HEAD_LINES
        );
        let Some(first) = first else { bail!("it is empty") };
        bail!(
            "it has no rows of numbers after {}; if there are some, give --delimiter or --decimal",
            excerpt(first)
        );
    };
    check_width(reading.width as u64)?;
    let head = Head::find(&top, &reading);
    if request.options.decimal.is_none() {
        commas::check(&top, &reading, &head)?;
    }

    let above = &top[..head.first_row];
    for (at, line) in above.iter().enumerate() {
        let is_remark = comment(line).is_some() || line.starts_with(b"sep=");
        if !(is_remark || is_blank(line) || head.header_lines.contains(&at)) {
            log.preamble.add(at as u64 + 1, || Detail::Excerpt(excerpt(line)));
        }
    }
    let (full_scale, unit) = above.iter().find_map(|line| full_scale(line)).unzip();
    let header = Header {
        width: check_width(head.width as u64)?,
        names: head.names,
        units: unit.map_or(head.units, |unit| vec![unit; head.width]),
        noted_rate_hz: noted_rate(above, &reading),
        full_scale,
        count_size: above.iter().find_map(|line| CountSize::stated_in(comment(line)?)),
        is_text: true,
        ..Header::default()
    };
    let text = Text {
        lines,
        pending: (1..).zip(top).skip(head.first_row).collect(),
        line: Vec::new(),
        shape: Shape {
            fields: Fields::new(reading.syntax),
            keys: reading.keys,
            decimal: reading.decimal,
        },
        calendars: vec![Calendar::default(); header.width],
        ready_until: 0,
    };
    Ok((header, Box::new(text)))
}

/// Reads lines until one dialect clearly fits them.
fn summary(lines: &mut Lines, request: Request<'_>) -> Result<(Vec<Vec<u8>>, Option<Reading>)> {
    let (mut top, mut line, mut bytes) = (Vec::new(), Vec::new(), 0);
    while top.len() < limits::HEAD_LINES && bytes < limits::LINE_BYTES && lines.read(&mut line)? {
        top.push(bare(&line).to_vec());
        bytes += line.len();
        let would_wait =
            request.live && request.width().is_some() && lines.arrived().next().is_none();
        if (would_wait || (top.len() > SETTLING_ROWS && top.len().is_power_of_two()))
            && let Some(reading) = dialect::best(&top, request.options)
            && (is_settled(&top, &reading) || would_wait && is_plain(&top, &reading, request))
        {
            return Ok((top, Some(reading)));
        }
    }
    let reading = dialect::best(&top, request.options);
    Ok((top, reading))
}

/// Whether enough rows have been seen. Rows that start with a word may yet be a long list of settings.
fn is_settled(top: &[Vec<u8>], reading: &Reading) -> bool {
    let is_data = |cells: &[Cell]| cells[0] != Cell::Text || top.len() >= SETTINGS_LINES;
    reading.rows.iter().filter(|(_, cells)| is_data(cells)).count() >= SETTLING_ROWS
}

/// Whether the few rows so far leave too little doubt to keep a live stream waiting.
fn is_plain(top: &[Vec<u8>], reading: &Reading, request: Request<'_>) -> bool {
    let head = Head::find(top, reading);
    let is_expected = request.width() == Some(head.width);
    let has_names = !head.header_lines.is_empty();
    let is_clean = reading.rows.iter().any(|(_, cells)| !cells.contains(&Cell::Text));
    let has_rows = reading.rows.len() >= SETTLING_LIVE_ROWS;
    request.width() <= Some(head.width) && (has_rows || has_names || (is_expected && is_clean))
}

/// Whether a line is empty, or an empty row of a spreadsheet.
fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| b" \t,;\"".contains(byte))
}

/// Whether a last line stops before its last value, as `0.5,0.2,` and `0.5,0.2,-` do.
fn ends_early(line: &[u8], cells: &[Cell]) -> bool {
    cells.last().is_some_and(|cell| cell.quantity().is_none())
        && line.last().is_some_and(|byte| b",;\t:-.".contains(byte))
}

impl RecordReader for Text {
    fn read(&mut self, cells: &mut [Cell], log: &mut ReadLog) -> Result<Option<u64>> {
        // Blank lines count only once a row follows: those at the end lose nothing.
        let mut blank = 0..0;
        loop {
            let number = if let Some((number, line)) = self.pending.pop_front() {
                self.line = line;
                number
            } else if self.lines.read(&mut self.line)? {
                self.lines.number
            } else {
                return Ok(None);
            };
            let line = bare(&self.line);
            if is_blank(line) {
                blank =
                    if blank.is_empty() { number..number + 1 } else { blank.start..blank.end + 1 };
                continue;
            }
            if comment(line).is_some() {
                continue;
            }
            if self.shape.parse(line, cells, &mut self.calendars)
                && !(self.lines.unfinished == Some(number) && ends_early(line, cells))
            {
                blank.for_each(|number| log.blank.add(number, || Detail::Nothing));
                return Ok(Some(number));
            }
            log.skipped.add(number, || Detail::Excerpt(excerpt(line)));
        }
    }

    fn spelling(&self, column: usize) -> &[u8] {
        self.shape.fields.iter().nth(column).unwrap_or_default()
    }

    fn is_ready(&mut self) -> bool {
        if self.lines.offset < self.ready_until {
            return true;
        }
        // A line that is no row does not count, for `read` would go on to wait for another.
        let mut cells = vec![Cell::Missing; self.calendars.len()];
        let mut is_row = |line| {
            let line = bare(line);
            comment(line).is_none()
                && self.shape.parse(line, &mut cells, &mut self.calendars.clone())
        };
        if let Some((end, _)) = self.lines.arrived().find(|(_, line)| is_row(line)) {
            self.ready_until = end;
            return true;
        }
        self.pending.iter().any(|(_, line)| is_row(line))
    }
}

impl Shape {
    /// Fills `cells` from a line, and tells whether it is a row.
    #[inline]
    fn parse(&mut self, line: &[u8], cells: &mut [Cell], calendars: &mut [Calendar]) -> bool {
        self.fields.split(line);
        let fits = self.fields.iter().len() >= cells.len()
            && self.fields.iter().skip(cells.len()).all(<[u8]>::is_empty)
            // Comparing two empty vectors through `memcmp` doubles the time on some CPUs.
            && (self.keys.is_empty() || self.fields.keys == self.keys);
        if !fits {
            return false;
        }
        for (cell, (field, calendar)) in cells.iter_mut().zip(self.fields.iter().zip(calendars)) {
            *cell = cells::parse(field, self.decimal, calendar);
        }
        is_row(&self.fields, cells)
    }
}
