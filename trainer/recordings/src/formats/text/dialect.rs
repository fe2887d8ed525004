//! Decides from its first lines whether a text is a table or a log.

use std::collections::BTreeSet;

use super::fields::Fields;
use super::head::Head;
use super::lines::{comment, is_blank};
use super::log::{self, Found};
use super::scan::{Form, Scanner};
use super::table::Table;
use crate::formats::Request;
use crate::names::plain;
use crate::options::ReadOptions;
use crate::table::Cell;

/// Rows of one shape that settle the dialect of a file, and of a live stream without a header.
pub const SETTLING_ROWS: usize = 24;
const SETTLING_LIVE_ROWS: usize = 3;
/// No instrument lists more settings than this above its data.
const SETTINGS_LINES: usize = 256;

pub enum Dialect {
    Table(Table, Head),
    Log(Box<Found>),
}

impl Dialect {
    /// A table, unless that would pass over numbers that a log accounts for.
    pub fn of(lines: &[Vec<u8>], options: &ReadOptions) -> Option<Self> {
        let log = || best_log(lines, options.decimal).map(Box::new);
        let Some(table) = Table::best(lines, options) else { return log().map(Self::Log) };
        let head = Head::find(lines, &table);
        let (rows, all) =
            (table.rows.len(), lines.iter().filter(|it| !is_blank(it) && comment(it).is_none()));
        let hides = (0..table.width).any(|column| hides_values(lines, &table, &head, column));
        // What the log must take, in lines: nearly as many, or else clearly more.
        let needed = if hides { rows - rows / 10 } else { rows + rows / 4 + 1 };
        let could_win = options.delimiter.is_none() && all.count() >= needed;
        let log = could_win.then(log).flatten().filter(|log| log.lines >= needed);
        Some(log.map_or(Self::Table(table, head), Self::Log))
    }

    /// How many of the lines it takes.
    pub fn lines(&self) -> usize {
        match self {
            Self::Table(table, _) => table.rows.len(),
            Self::Log(log) => log.lines,
        }
    }

    /// Whether enough rows were seen in so many `lines`. Rows that start with a word may yet be a
    /// long list of settings, and a log may have kinds of line that are rare.
    pub fn is_settled(&self, lines: usize) -> bool {
        let is_long = lines >= SETTINGS_LINES;
        match self {
            Self::Table(table, _) => {
                let is_data = |(_, cells): &&(_, Vec<Cell>)| is_long || cells[0] != Cell::Text;
                table.rows.iter().filter(is_data).count() >= SETTLING_ROWS
            }
            Self::Log(log) => {
                log.rows >= if is_long { SETTLING_ROWS / 2 } else { 2 * SETTLING_ROWS }
            }
        }
    }

    /// Whether the few rows so far leave too little doubt to keep a live stream waiting.
    pub fn is_plain(&self, request: Request<'_>) -> bool {
        match self {
            Self::Table(table, head) => {
                let is_expected = request.width() == Some(head.width);
                let has_names = !head.header_lines.is_empty();
                let is_clean = table.rows.iter().any(|(_, cells)| !cells.contains(&Cell::Text));
                let has_rows = table.rows.len() >= SETTLING_LIVE_ROWS;
                request.width() <= Some(head.width)
                    && (has_rows || has_names || (is_expected && is_clean))
            }
            Self::Log(log) => match request.wanted.map(|wanted| &wanted.names[..]) {
                Some(names @ [_, ..])
                    if !log.names.is_empty() && request.options.columns.is_empty() =>
                {
                    names.iter().all(|name| log.names.iter().any(|own| plain(own) == plain(name)))
                }
                _ => request.width() <= Some(log.units.len()) && log.rows >= SETTLING_LIVE_ROWS,
            },
        }
    }
}

/// Commas in a log part its values, unless they come where only a decimal mark can: `-0,5` or `1,05`.
fn best_log(lines: &[Vec<u8>], decimal: Option<u8>) -> Option<Found> {
    let has = |test: fn(&[u8; 4]) -> bool| lines.iter().any(|line| line.array_windows().any(test));
    let marks_decimals = has(|it| {
        matches!(it, [b'-', b'0', b',', b'0'..=b'9'] | [b'0'..=b'9', b',', b'0', b'0'..=b'9'])
    });
    let found = log::find(lines, decimal.unwrap_or(b'.'))?;
    let with_commas =
        (decimal.is_none() && marks_decimals).then(|| log::find(lines, b',')).flatten();
    Some(
        with_commas
            .filter(|it| !found.has_fractions && it.has_fractions && it.lines >= found.lines)
            .unwrap_or(found),
    )
}

/// Whether a column of text has values inside it, as `[10:00:00] 0.12`, `x=3` and `21.5 V` have.
/// The number in `pump 2` is part of a name, and so may any be that never changes under a header.
fn hides_values(lines: &[Vec<u8>], table: &Table, head: &Head, column: usize) -> bool {
    let is_most = |count: usize| 4 * count >= 3 * table.rows.len();
    let texts = || table.rows.iter().filter(|(_, cells)| cells[column] == Cell::Text);
    if !is_most(texts().count()) {
        return false;
    }
    let (mut fields, mut scanner) = (Fields::new(table.delimiter), Scanner::new(b'.'));
    let (mut spellings, mut with_value, mut with_number) = (BTreeSet::new(), 0, 0);
    for (at, _) in texts() {
        fields.split(&lines[*at]);
        let field = fields.iter().nth(column).unwrap_or_default();
        scanner.scan(field);
        let numbers =
            || scanner.values.iter().filter(|it| matches!(it.form, Form::Number | Form::Instant));
        let is_value = numbers().any(|it| {
            let text = &field[it.text.clone()];
            let is_keyed = !it.key.is_empty() && it.key.end < it.text.start;
            let is_quantity = !it.follows_word && (!it.unit.is_empty() || text.len() < field.len());
            it.form == Form::Instant || is_keyed || is_quantity || text.contains(&b'.')
        });
        // With spaces for a delimiter, a key is a field of its own.
        with_value += usize::from(is_value || field.ends_with(b":") || field.ends_with(b"="));
        with_number += usize::from(numbers().any(|it| field[..it.text.start].ends_with(b" ")));
        spellings.insert(field.to_vec());
    }
    (is_most(with_value) && (spellings.len() > 1 || head.names.is_empty()))
        || (is_most(with_number) && head.names.is_empty() && 2 * spellings.len() > table.rows.len())
}
