//! Finds the values in a line that has no columns, with the words that name them:
//!
//! ```text
//! [10:00:00.120] imu: acc=(0.01, -0.2, 0.98) temp: 21.5 °C
//!  └─ instant ┘  group key  └── numbers ──┘   key number unit
//! ```
//!
//! That serves `x:1,y:2`, JSON Lines and most logging libraries alike.

use std::mem;
use std::ops::Range;

use super::calendar::Written;
use super::cells::{is_hexadecimal, is_missing};
use crate::limits::LOG_VALUES;
use crate::names::is_unit;

/// A log's levels change from line to line, and say nothing of what the values are.
const LEVELS: [&str; 12] = [
    "trace", "debug", "info", "warn", "warning", "error", "critical", "notice", "dbg", "inf",
    "wrn", "err",
];

type Span = Range<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Number,
    Instant,
    /// A word where a number could be, as in `state: RUN`, or nothing there.
    Word,
    /// A whole number that may be part of a name, as in `Port 0:`, or a count, as in `Sample 17:`.
    Numbering,
}

/// One value, as places in its line. A part that it lacks is empty.
#[derive(Clone, Debug)]
pub struct Value {
    pub form: Form,
    /// With a unit that is attached to it.
    pub text: Span,
    pub unit: Span,
    pub key: Span,
    /// The key's last word. The words before it may differ between lines of one shape.
    pub key_word: Span,
    /// How many values before it have the same key.
    pub ordinal: usize,
    /// The latest key that had no value of its own.
    pub group: Span,
    /// The delimiters before it, outside brackets and quotes.
    pub field: usize,
    /// Whether any word comes before it.
    pub follows_word: bool,
}

/// Holds what it found in the line last scanned.
#[derive(Clone, Default)]
pub struct Scanner {
    pub values: Vec<Value>,
    /// The line up to its last value, with a mark for each value and for each run of other words.
    pub shape: Vec<u8>,
    /// Those other words, each with a space after it. They tell `ACC 1 2 3` from `GYR 4 5 6`.
    pub tags: Vec<u8>,
    decimal: u8,
    /// The latest line such as `Gyroscope:`, which tags the lines below it.
    heading: Vec<u8>,
    so_far: SoFar,
}

/// Where the scan of a line has got to.
#[derive(Clone, Default)]
struct SoFar {
    /// The words since the latest value or mark, and the last of them.
    words: Span,
    last_word: Span,
    key: Span,
    key_word: Span,
    group: Span,
    awaits_value: bool,
    may_be_unit: bool,
    has_words: bool,
    field: usize,
    is_field_empty: bool,
    depth: usize,
    is_quoted: bool,
    /// The lengths of the shape and the tags at the latest value.
    kept: (usize, usize),
}

impl Scanner {
    pub fn new(decimal: u8) -> Self {
        Self { decimal, ..Self::default() }
    }

    pub fn scan(&mut self, line: &[u8]) {
        self.values.clear();
        self.shape.clear();
        self.tags.clone_from(&self.heading);
        self.so_far = SoFar::default();
        let mut at = 0;
        while at < line.len() && self.values.len() <= LOG_VALUES {
            at = self.step(line, at);
        }
        self.end_field(line, false);
        if self.values.iter().all(|value| value.form == Form::Instant) {
            let key = if self.so_far.awaits_value { &line[self.so_far.key.clone()] } else { b"" };
            self.heading = if key.is_empty() { Vec::new() } else { [key, b" "].concat() };
        }
        self.shape.truncate(self.so_far.kept.0);
        self.tags.truncate(self.so_far.kept.1);
    }

    /// Takes what begins `at` a place, and gives the place after it.
    fn step(&mut self, line: &[u8], at: usize) -> usize {
        match line[at] {
            b' ' => {}
            b'\t' if self.so_far.awaits_value => {}
            mark @ (b',' | b';' | b'|' | b'\t') => {
                self.end_field(line, mark != b'\t');
                self.shape.extend((mark != b'\t').then_some(mark));
                self.so_far.field += usize::from(self.so_far.depth == 0 && !self.so_far.is_quoted);
                (self.so_far.is_field_empty, self.so_far.may_be_unit) = (true, false);
            }
            b':' | b'=' => self.take_key(line),
            b'"' | b'\'' => return self.take_quoted(line, at),
            b'(' | b'[' | b'{' | b'<' => return self.take_bracket(line, at),
            b')' | b']' | b'}' | b'>' => {
                self.take_tag(line);
                self.so_far.depth = self.so_far.depth.saturating_sub(1);
            }
            // NMEA's checksum.
            b'*' if line.len() == at + 3 && line[at + 1..].iter().all(u8::is_ascii_hexdigit) => {
                return line.len();
            }
            byte if is_in_token(byte) && byte != b'/' => return self.take_token(line, at),
            _ => {}
        }
        at + 1
    }

    fn take_token(&mut self, line: &[u8], at: usize) -> usize {
        if let Some((_, length)) = Written::at_start(&line[at..]) {
            self.so_far.depth =
                self.so_far.depth.saturating_sub(usize::from(line[at + length - 1] == b']'));
            return self.push(line, Form::Instant, at..at + length, 0..0);
        }
        let number_end = at + number_length(&line[at..], self.decimal);
        let end = number_end + line[number_end..].iter().take_while(|&&it| is_in_token(it)).count();
        let (token, suffix) = (&line[at..end], &line[number_end..end]);
        let is_key = is_key_end(line, end);

        if number_end > at {
            let is_whole = token.iter().all(u8::is_ascii_digit);
            let ends_tag = !self.so_far.words.is_empty() && line.get(end) == Some(&b']');
            if is_whole && (is_key || ends_tag) {
                return self.take_numbering(line, at..end);
            } else if suffix.starts_with(b"/") && number_length(&suffix[1..], self.decimal) > 0 {
                return self.push(line, Form::Number, at..number_end, 0..0);
            } else if is_unit_like(suffix) {
                return self.push(line, Form::Number, at..end, number_end..end);
            }
        }
        let letter_then_number = token.len() > 2
            && token[0].is_ascii_alphabetic()
            && number_length(&token[1..], self.decimal) == token.len() - 1;
        let is_hex = is_hexadecimal(token) && (number_end > at || token.len() >= 4);
        if is_key {
            self.add_word(at..end);
        } else if is_hex || (is_missing(token) && token.len() > 1 && self.so_far.depth == 0) {
            self.push(line, Form::Number, at..end, 0..0);
        } else if self.so_far.awaits_value && self.so_far.words.is_empty() {
            self.push(line, Form::Word, at..end, 0..0);
        } else if letter_then_number {
            // `X0.12 Y-3`
            self.take_tag(line);
            self.add_word(at..at + 1);
            self.take_key(line);
            self.push(line, Form::Number, at + 1..end, 0..0);
        } else if mem::take(&mut self.so_far.may_be_unit)
            && str::from_utf8(token).is_ok_and(is_unit)
        {
            self.values.last_mut().into_iter().for_each(|value| value.unit = at..end);
        } else if is_level(token, &line[end..]) || !token.iter().any(u8::is_ascii_alphanumeric) {
            self.take_tag(line);
        } else {
            self.add_word(at..end);
        }
        end
    }

    /// The unit in `Temp (°C): 21` and the number in `a[0]=1` belong to the key.
    fn take_bracket(&mut self, line: &[u8], at: usize) -> usize {
        let length = line[at + 1..].iter().take(12).position(|byte| b")]".contains(byte));
        let inside = length.map(|length| at + 1..at + 1 + length);
        match inside.filter(|it| !self.so_far.words.is_empty() && is_key_end(line, it.end + 1)) {
            Some(inside)
                if !line[at + 1].is_ascii_digit()
                    || line[inside.clone()].iter().all(u8::is_ascii_digit) =>
            {
                if line[at + 1].is_ascii_digit() {
                    self.take_numbering(line, inside.clone());
                }
                self.so_far.words.end = inside.end + 1;
                inside.end + 1
            }
            _ => {
                self.take_tag(line);
                self.so_far.depth += 1;
                at + 1
            }
        }
    }

    /// A key or a value in quotes is taken whole. Other quotes only keep a field together.
    fn take_quoted(&mut self, line: &[u8], at: usize) -> usize {
        let end = memchr::memchr(line[at], &line[at + 1..]).map(|length| at + 1 + length);
        match end.filter(|_| !self.so_far.is_quoted) {
            Some(end) if is_key_end(line, end + 1) => {
                self.take_tag(line);
                self.add_word(at + 1..end);
                end + 1
            }
            Some(end) if self.so_far.awaits_value => {
                let text = &line[at + 1..end];
                let form = match Written::at_start(text) {
                    Some((_, length)) if length == text.len() => Form::Instant,
                    _ if number_length(text, self.decimal) == text.len().max(1) => Form::Number,
                    _ => Form::Word,
                };
                self.push(line, form, at + 1..end, 0..0) + 1
            }
            _ => {
                self.so_far.is_quoted ^= line[at] == b'"';
                at + 1
            }
        }
    }

    fn take_numbering(&mut self, line: &[u8], number: Span) -> usize {
        let (words, last_word) = (mem::take(&mut self.so_far.words), self.so_far.last_word.clone());
        let is_name = !self.so_far.awaits_value || !words.is_empty();
        if is_name {
            // It is not the value that an earlier key waits for.
            if mem::take(&mut self.so_far.awaits_value) {
                self.so_far.group = self.so_far.key.clone();
            }
            self.so_far.key = 0..0;
        }
        if number.len() <= 2 {
            self.tags.extend(line[number.clone()].iter().chain(b" "));
        }
        self.push(line, Form::Numbering, number.clone(), 0..0);
        if !words.is_empty() {
            (self.so_far.words, self.so_far.last_word) = (words.start..number.end, last_word);
        }
        number.end
    }

    fn add_word(&mut self, word: Span) {
        let SoFar { words, last_word, has_words, may_be_unit, .. } = &mut self.so_far;
        *words = if Range::is_empty(words) { word.start } else { words.start }..word.end;
        (*last_word, *has_words, *may_be_unit) = (word, true, false);
    }

    /// The words so far were followed by `:` or `=`.
    fn take_key(&mut self, line: &[u8]) {
        let so_far = &mut self.so_far;
        if so_far.words.is_empty() {
            return;
        }
        if mem::replace(&mut so_far.awaits_value, true) {
            so_far.group = so_far.key.clone();
        }
        (so_far.key, so_far.key_word) = (mem::take(&mut so_far.words), so_far.last_word.clone());
        self.tags.extend(&line[so_far.key.start..so_far.key_word.start]);
        self.shape.extend(line[so_far.key_word.clone()].iter().chain(b":"));
    }

    /// The words so far were followed by something else.
    fn take_tag(&mut self, line: &[u8]) {
        let words = mem::take(&mut self.so_far.words);
        if !words.is_empty() {
            self.tags.extend(line[words].iter().chain(b" "));
            self.shape.push(b'~');
            self.so_far.key = 0..0;
        }
    }

    /// A field of words alone is a cell of text, and one `between_marks` that is empty is a cell too.
    fn end_field(&mut self, line: &[u8], between_marks: bool) {
        let SoFar { ref words, awaits_value, is_field_empty, .. } = self.so_far;
        let is_cell = match words.is_empty() {
            true => between_marks && (awaits_value || is_field_empty),
            false => is_field_empty,
        };
        if is_cell {
            let words = mem::take(&mut self.so_far.words);
            self.push(line, Form::Word, words, 0..0);
        }
        self.take_tag(line);
    }

    /// Adds a value, and gives the place after it.
    fn push(&mut self, line: &[u8], form: Form, text: Span, unit: Span) -> usize {
        self.take_tag(line);
        let (so_far, end) = (&mut self.so_far, text.end);
        let is_first = mem::take(&mut so_far.awaits_value);
        // A key reaches over a row of numbers, and no further.
        let previous = self.values.last().filter(|it| it.key == so_far.key && !is_first);
        if previous.is_some_and(|it| it.form != Form::Number && !it.text.is_empty())
            || (!is_first && form == Form::Word && !text.is_empty())
        {
            so_far.key = 0..0;
        }
        let has_key = !so_far.key.is_empty();
        self.shape.push(0);
        (so_far.is_field_empty, so_far.kept) = (false, (self.shape.len(), self.tags.len()));
        so_far.may_be_unit = form == Form::Number && unit.is_empty();
        self.values.push(Value {
            form,
            text,
            unit,
            key: so_far.key.clone(),
            key_word: if has_key { so_far.key_word.clone() } else { 0..0 },
            ordinal: previous.filter(|_| has_key).map_or(0, |it| it.ordinal + 1),
            group: so_far.group.clone(),
            field: so_far.field,
            follows_word: so_far.has_words,
        });
        end
    }
}

fn is_in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-+/%^".contains(&byte)
}

fn is_key_end(line: &[u8], at: usize) -> bool {
    matches!(line[at..].trim_ascii_start(), [b':' | b'=', ..])
}

/// ESP-IDF writes its level as a letter before the time: `I (300)`.
fn is_level(token: &[u8], rest: &[u8]) -> bool {
    LEVELS.iter().any(|level| token.eq_ignore_ascii_case(level.as_bytes()))
        || (token.len() == 1 && rest.starts_with(b" ("))
}

/// Whether what is attached to a number is nothing, or could be a unit such as `ms` or `m/s^2`.
fn is_unit_like(suffix: &[u8]) -> bool {
    let stem =
        if let [stem @ .., b's' | b'm' | b'^', b'2' | b'3'] = suffix { stem } else { suffix };
    !stem.iter().any(|byte| byte.is_ascii_digit() || b".-+_".contains(byte))
}

/// The length of the number that `text` begins with, or 0.
fn number_length(text: &[u8], decimal: u8) -> usize {
    let digits =
        |from: usize| from + text[from..].iter().take_while(|it| it.is_ascii_digit()).count();
    let sign =
        ["-", "+", "−"].iter().find(|it| text.starts_with(it.as_bytes())).map_or(0, |it| it.len());
    let mut end = digits(sign);
    if matches!(text[end..], [mark, b'0'..=b'9', ..] if mark == decimal) {
        end = digits(end + 1);
    }
    match text[end..] {
        _ if end == sign => 0,
        [b'e' | b'E', b'0'..=b'9', ..] => digits(end + 1),
        [b'e' | b'E', b'-' | b'+', b'0'..=b'9', ..] => digits(end + 2),
        [b'.'] | [b'.', b' ' | b',' | b']' | b')', ..] => end + 1,
        _ => end,
    }
}
