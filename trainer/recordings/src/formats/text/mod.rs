//! Text: tables in their many dialects, logs, and one window a line.
//!
//! The dialect and the header are worked out from the first lines. Every later line must then
//! have the same shape, or it is skipped and counted.

mod calendar;
mod cells;
mod commas;
mod date_order;
mod dialect;
mod fields;
mod head;
mod lines;
mod log;
mod scan;
mod table;

use std::collections::VecDeque;

use anyhow::{Result, bail, ensure};

pub use self::calendar::{ANY_YEAR, DAY, day_number};
use self::cells::CellReader;
pub use self::date_order::Siblings;
use self::dialect::{Dialect, SETTLING_ROWS};
use self::fields::Fields;
use self::head::{full_scale, noted_rate};
use self::lines::{Lines, Top, bare, comment, is_blank, is_control};
use self::log::{Log, Taken};
use super::{Input, Opened, Request, check_width, foreign};
use crate::count_size::CountSize;
use crate::limits;
use crate::read_log::{ReadLog, excerpt};
use crate::table::{Cell, Header, RecordReader};

struct Text {
    lines: Lines,
    /// Rows that were read while finding the dialect, with their line numbers.
    pending: VecDeque<(u64, Vec<u8>)>,
    line: Vec<u8>,
    parser: Parser,
    /// The end of the latest row that is known to have arrived, as an offset.
    ready_until: u64,
}

/// Turns lines into rows.
#[derive(Clone)]
enum Parser {
    /// With a reader for each column.
    Table(Fields, Vec<CellReader>),
    Log(Box<Log>),
}

pub fn open(input: Input, request: Request<'_>, log: &mut ReadLog) -> Result<Opened> {
    let mut lines = Lines::new(input);
    let (Top { lines: top, numbers }, dialect) = read_top(&mut lines, request)?;
    let dialect = readable(&top, dialect)?;
    let mut header = Header { is_text: true, ..Header::default() };
    let (mut parser, first_row, header_lines, marks) = match dialect {
        Dialect::Table(table, head) => {
            check_width(table.width as u64)?;
            if request.options.decimal.is_none() {
                commas::check(&top, &table, &head)?;
            }
            (header.names, header.units) = (head.names, head.units);
            let readers = (0..head.width).map(|column| table.reader(column)).collect();
            let parser = Parser::Table(Fields::new(table.delimiter), readers);
            (parser, head.first_row, head.header_lines, (table.delimiter, table.decimal))
        }
        Dialect::Log(found) => {
            (header.names, header.units) = (found.names, found.units);
            let header_lines = Vec::from_iter(found.header_line);
            (Parser::Log(Box::new(found.log)), found.first_row, header_lines, (b',', found.decimal))
        }
    };
    header.width = check_width(parser.readers().len() as u64)?;

    let (above, rows) = top.split_at(first_row);
    for (at, line) in above.iter().enumerate() {
        let is_remark = comment(line).is_some() || line.starts_with(b"sep=");
        if !(is_remark || is_blank(line) || header_lines.contains(&at)) {
            log.preamble.add(numbers[at], || excerpt(line));
        }
    }
    if let Some((range, unit)) = above.iter().find_map(|line| full_scale(line)) {
        (header.full_scale, header.units) = (Some(range), vec![unit; header.width]);
    }
    header.count_size = above.iter().find_map(|line| CountSize::stated_in(comment(line)?));
    header.noted_rate_hz = noted_rate(above, marks.0, marks.1);
    if parser.finds_instants(rows) {
        let calendar = date_order::calendar(rows, request, log);
        parser.readers().iter_mut().for_each(|reader| reader.calendar = calendar);
    }
    let pending = numbers.into_iter().zip(top).skip(first_row).collect();
    Ok((header, Box::new(Text { lines, pending, line: Vec::new(), parser, ready_until: 0 })))
}

/// Reads lines until one dialect clearly fits them.
fn read_top(lines: &mut Lines, request: Request<'_>) -> Result<(Top, Option<Dialect>)> {
    let (mut top, mut line, mut bytes) = (Top::default(), Vec::new(), 0);
    while lines.number < limits::HEAD_LINES as u64
        && bytes < limits::LINE_BYTES
        && lines.read(&mut line)?
    {
        top.push(bare(&line), lines.number);
        bytes += line.len();
        let count = top.lines.len();
        let would_wait =
            request.live && request.width().is_some() && lines.arrived().next().is_none();
        if (would_wait || (count > SETTLING_ROWS && count.is_power_of_two()))
            && let Some(dialect) = Dialect::of(&top.lines, request.options)
            && (dialect.is_settled(count) || would_wait && dialect.is_plain(request))
        {
            return Ok((top, Some(dialect)));
        }
    }
    let dialect = Dialect::of(&top.lines, request.options);
    Ok((top, dialect))
}

/// The dialect, or why the text that begins with `top` cannot be read.
fn readable(top: &[Vec<u8>], dialect: Option<Dialect>) -> Result<Dialect> {
    let garbled = top.iter().filter(|line| line.iter().any(|&byte| is_control(byte))).count();
    let rows = match &dialect {
        Some(table @ Dialect::Table(..)) => table.lines(),
        _ => 0,
    };
    ensure!(!foreign::is_universal_file(top), foreign::UNIVERSAL_FILE);
    ensure!(
        garbled <= rows || 4 * garbled < top.len(),
        "it is binary, in no format that misfit reads, or text with control characters inside its \
         lines; export it as CSV or, if it is UTF-16, give --encoding utf-16le"
    );
    match (dialect, top.iter().find(|line| !line.trim_ascii().is_empty())) {
        (Some(dialect), _) => Ok(dialect),
        _ if top.len() >= limits::HEAD_LINES => bail!(
            "its first {} lines hold no row of numbers; remove what precedes the data, or give \
             --delimiter or --decimal",
            limits::HEAD_LINES
        ),
        (_, None) => bail!("it is empty"),
        (_, Some(first)) => bail!(
            "it has no rows of numbers after {}; if there are some, give --delimiter or --decimal",
            excerpt(first)
        ),
    }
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
            let taken = self.parser.take(line, cells);
            let log_of_lines = if let Parser::Log(it) = &self.parser { Some(it) } else { None };
            if taken != Taken::Nothing && log_of_lines.is_some_and(|it| it.has_lost_values) {
                log.surplus.add(number, || excerpt(line));
            }
            let is_torn = self.lines.unfinished == Some(number) && ends_early(line, cells);
            match taken {
                Taken::Part => {}
                Taken::Row if !is_torn => {
                    // They set one sample of several lines apart from the next.
                    if !log_of_lines.is_some_and(|it| it.has_several_kinds()) {
                        blank.for_each(|number| log.blank.add(number, String::new));
                    }
                    return Ok(Some(number));
                }
                _ => log.skipped.add(number, || excerpt(line)),
            }
        }
    }

    fn spelling(&self, column: usize) -> &[u8] {
        match &self.parser {
            Parser::Table(fields, _) => fields.iter().nth(column).unwrap_or_default(),
            Parser::Log(log) => &log.words[column],
        }
    }

    fn is_ready(&mut self) -> bool {
        if self.lines.offset < self.ready_until {
            return true;
        }
        // A line that completes no row does not count, for `read` would go on to wait for another.
        let mut parser = self.parser.clone();
        let mut cells = vec![Cell::Missing; parser.readers().len()];
        let mut is_row = |line| {
            let line = bare(line);
            comment(line).is_none() && parser.take(line, &mut cells) == Taken::Row
        };
        if let Some((end, _)) = self.lines.arrived().find(|(_, line)| is_row(line)) {
            self.ready_until = end;
            return true;
        }
        self.pending.iter().any(|(_, line)| is_row(line))
    }
}

impl Parser {
    /// Takes the next line, and fills `cells` if that completes a row.
    #[inline]
    fn take(&mut self, line: &[u8], cells: &mut [Cell]) -> Taken {
        let (fields, readers) = match self {
            Self::Table(fields, readers) => (fields, readers),
            Self::Log(log) => return log.take(line, cells),
        };
        fields.split(line);
        if fields.iter().len() < cells.len()
            || !fields.iter().skip(cells.len()).all(<[u8]>::is_empty)
        {
            return Taken::Nothing;
        }
        for (cell, (field, reader)) in cells.iter_mut().zip(fields.iter().zip(readers)) {
            *cell = reader.read(field);
        }
        if table::is_row(fields, cells) { Taken::Row } else { Taken::Nothing }
    }

    fn readers(&mut self) -> &mut [CellReader] {
        match self {
            Self::Table(_, readers) => readers,
            Self::Log(log) => &mut log.readers,
        }
    }

    fn finds_instants(&self, lines: &[Vec<u8>]) -> bool {
        let mut parser = self.clone();
        let mut cells = vec![Cell::Missing; parser.readers().len()];
        lines.iter().take(SETTLING_ROWS).any(|line| {
            parser.take(line, &mut cells) == Taken::Row
                && cells.iter().any(|it| matches!(it, Cell::Instant(_)))
        })
    }
}
