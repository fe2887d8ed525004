//! Lines of text with any line end, in bounded memory.

use std::io::{BufRead, ErrorKind};

use anyhow::{Result, ensure};
use memchr::{memchr_iter, memchr2, memchr2_iter, memrchr, memrchr2};

use crate::formats::Input;
use crate::limits;

pub struct Lines {
    input: Input,
    /// The number of the line last read, from 1.
    pub number: u64,
    /// The bytes read so far.
    pub offset: u64,
    /// Once the input has ended, the number of the line that it stopped in.
    pub unfinished: Option<u64>,
    /// A line feed that comes next belongs to the line before. Waiting to see would stall a stream.
    after_return: bool,
}

impl Lines {
    pub fn new(input: Input) -> Self {
        Self { input, number: 0, offset: 0, unfinished: None, after_return: false }
    }

    /// Replaces `line` with the next line, without its end. Returns whether there was one.
    pub fn read(&mut self, line: &mut Vec<u8>) -> Result<bool> {
        line.clear();
        // A terminal signals its end only once.
        if self.unfinished.is_some() {
            return Ok(false);
        }
        self.number += 1;
        loop {
            let buffer = match self.input.fill_buf() {
                Ok([]) => {
                    self.unfinished = Some(self.number);
                    return Ok(!line.is_empty());
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                other => other?,
            };
            let start = usize::from(self.after_return && buffer[0] == b'\n');
            let end = memchr2(b'\n', b'\r', &buffer[start..]).map(|length| start + length);
            line.extend_from_slice(&buffer[start..end.unwrap_or(buffer.len())]);
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.input.consume(used);
            self.offset += used as u64;
            ensure!(
                line.len() <= limits::LINE_BYTES,
                "line {} is longer than {} MiB; write one sample or one window a line",
                self.number,
                limits::LINE_BYTES >> 20
            );
            if end.is_some() {
                return Ok(true);
            }
        }
    }

    /// The unread lines that have wholly arrived, latest first, each with the `offset` of its end.
    pub fn arrived(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let buffer = self.input.buffer();
        memchr2_iter(b'\n', b'\r', buffer).rev().filter_map(move |end| {
            let start = memrchr2(b'\n', b'\r', &buffer[..end]).map_or(0, |before| before + 1);
            (start < end).then(|| (self.offset + end as u64, &buffer[start..end]))
        })
    }
}

/// The first lines of a file, with their numbers.
#[derive(Default)]
pub struct Top {
    pub lines: Vec<Vec<u8>>,
    pub numbers: Vec<u64>,
}

impl Top {
    /// A line that closes the quotes of a cell in an earlier one is joined to that, since a
    /// spreadsheet's header cell may hold line breaks.
    pub fn push(&mut self, line: &[u8], number: u64) {
        const MOST_BREAKS: usize = 4;
        let quotes = |line: &[u8]| memchr_iter(b'"', line).count();
        let is_open = |line: &Vec<u8>| {
            let starts_cell = |quote: usize| quote == 0 || b",;\t|".contains(&line[quote - 1]);
            let has_letters = |quote: usize| line[quote..].iter().any(u8::is_ascii_alphabetic);
            quotes(line) % 2 == 1
                && memrchr(b'"', line).is_some_and(|it| starts_cell(it) && has_letters(it))
        };
        let back = self
            .lines
            .iter()
            .rev()
            .take(MOST_BREAKS)
            .position(is_open)
            .filter(|_| quotes(line) > 0);
        self.lines.push(line.to_vec());
        self.numbers.push(number);
        if let Some(first) = back.map(|back| self.lines.len() - 2 - back) {
            let joined = self.lines.split_off(first).join(&b' ');
            self.lines.push(joined);
            self.numbers.truncate(first + 1);
        }
    }
}

/// Whether a line is empty, or an empty row of a spreadsheet.
pub fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| b" \t,;\"".contains(byte))
}

/// A line without what a terminal or a serial link puts round it: control characters, colour codes,
/// and the `23:24:46.397 -> ` of the Arduino serial monitor. That is when the PC saw the line, in
/// bursts, and says nothing of when the sample was taken.
pub fn bare(line: &[u8]) -> &[u8] {
    let line = without_controls(line);
    match &line[usize::from(line.get(2) == Some(&b':'))..] {
        [_, b':', _, _, b':', _, _, b'.' | b':', _, _, _, b' ', b'-', b'>', rest @ ..] => {
            without_controls(rest.strip_prefix(b" ").unwrap_or(rest))
        }
        _ => line,
    }
}

fn without_controls(mut line: &[u8]) -> &[u8] {
    let is_parameter = |byte: &u8| byte.is_ascii_digit() || *byte == b';';
    loop {
        line = match line {
            [0x1b, b'[', rest @ ..] => {
                &rest[rest
                    .iter()
                    .position(|byte| !is_parameter(byte))
                    .map_or(rest.len(), |end| end + 1)..]
            }
            [control, rest @ ..] | [rest @ .., control] if is_control(*control) => rest,
            [rest @ .., b'm' | b'K'] => match rest.iter().rposition(|byte| !is_parameter(byte)) {
                Some(end) if rest[..=end].ends_with(b"\x1b[") => &rest[..end - 1],
                _ => return line,
            },
            _ => return line,
        };
    }
}

pub fn is_control(byte: u8) -> bool {
    byte.is_ascii_control() && byte != b'\t'
}

/// The text of a comment line.
pub fn comment(line: &[u8]) -> Option<&[u8]> {
    match line {
        // A spreadsheet's `#N/A` or `#DIV/0!` is a cell.
        [b'#', b'N', b'/', b'A', ..] | [b'#', b'D', b'I', b'V', b'/', ..] => None,
        [b'#' | b'%', text @ ..] | [b'/', b'/', text @ ..] => Some(text),
        // With more semicolons, or before a number, it follows an empty first field.
        [b';', text @ ..] if !text.contains(&b';') => {
            text.trim_ascii_start().first().is_some_and(u8::is_ascii_alphabetic).then_some(text)
        }
        _ => None,
    }
}
