//! Splits a line into fields.

use std::mem;
use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder, Terminator};
use memchr::{memchr, memchr_iter};

use crate::limits;

/// How a line is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// By one character, with CSV's quoting. A space stands for any run of spaces and tabs.
    Delimited(u8),
    /// As `x:0.12,y:0.98`, the form that the Arduino serial plotter reads.
    Keyed,
}

/// The fields of the line last split, in buffers that are used again for the next.
pub struct Fields {
    pub syntax: Syntax,
    csv: Box<Reader>,
    text: Vec<u8>,
    ends: Vec<usize>,
    spans: Vec<Range<usize>>,
    /// The keys of a keyed line, each followed by a colon.
    pub keys: Vec<u8>,
}

impl Fields {
    pub fn new(syntax: Syntax) -> Self {
        let delimiter = if let Syntax::Delimited(delimiter) = syntax { delimiter } else { b',' };
        let csv =
            ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        let (text, ends, spans, keys) = Default::default();
        Self { syntax, csv: Box::new(csv), text, ends, spans, keys }
    }

    pub fn split(&mut self, line: &[u8]) {
        self.spans.clear();
        match self.syntax {
            Syntax::Keyed => self.split_keyed(line),
            Syntax::Delimited(delimiter) => {
                self.text.clear();
                self.text.extend_from_slice(line);
                if delimiter == b' ' {
                    self.text
                        .iter_mut()
                        .for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
                }
                if memchr(b'"', line).is_some() {
                    self.split_quoted()
                } else {
                    self.split_bare(delimiter)
                }
                if delimiter == b' ' {
                    self.spans.retain(|span| !span.is_empty());
                }
            }
        }
    }

    /// The fields, without the spaces around them.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.spans.iter().map(|span| self.text[span.clone()].trim_ascii())
    }

    /// Most lines have no quotes, and then the CSV parser would only cost time. One field past
    /// the limit is enough to refuse a line, so no more are stored.
    fn split_bare(&mut self, delimiter: u8) {
        let mut start = 0;
        for end in memchr_iter(delimiter, &self.text).chain([self.text.len()]) {
            if self.spans.len() <= limits::COLUMNS && (start < end || delimiter != b' ') {
                self.spans.push(start..end);
            }
            start = end + 1;
        }
    }

    /// Each line is a record of its own, so that a stray quote cannot swallow the rest of the file.
    fn split_quoted(&mut self) {
        let line = mem::take(&mut self.text);
        self.text.resize(line.len() + 2, 0);
        self.ends.resize(line.len() + 2, 0);
        let (_, _, written, ended) = self.csv.read_record(&line, &mut self.text, &mut self.ends);
        let (result, _, _, last) =
            self.csv.read_record(b"\n", &mut self.text[written..], &mut self.ends[ended..]);
        if result != ReadRecordResult::Record {
            return self.csv.reset();
        }
        let mut start = 0;
        for &end in &self.ends[..ended + last] {
            self.spans.push(start..end);
            start = end;
        }
    }

    fn split_keyed(&mut self, line: &[u8]) {
        let separates = |byte: &u8| matches!(byte, b',' | b';' | b'\t' | b' ' | b'|');
        let find = |from: usize, test: &dyn Fn(&u8) -> bool| {
            line[from..].iter().position(test).map_or(line.len(), |offset| from + offset)
        };
        self.text.clear();
        self.text.extend(line);
        self.keys.clear();
        let mut end = 0;
        loop {
            let key = find(end, &|byte| !separates(byte));
            let colon = find(key, &|byte| matches!(byte, b':' | b'='));
            if colon == line.len() {
                return;
            }
            // What precedes the last separator is the unit of the value before.
            let name = line[key..colon].rsplit(|byte| b",;\t".contains(byte)).next();
            let name = name.unwrap_or_default().trim_ascii();
            if !line[key].is_ascii_alphabetic()
                || !name.first().is_some_and(u8::is_ascii_alphabetic)
            {
                return self.spans.clear();
            }
            let start = find(colon + 1, &|&byte| byte != b' ' && byte != b'\t');
            end = find(start, &separates);
            self.keys.extend(name.iter().chain(b":"));
            self.spans.push(start..end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(fields: &mut Fields, line: &str) -> Vec<String> {
        fields.split(line.as_bytes());
        fields.iter().map(|field| String::from_utf8_lossy(field).into()).collect()
    }

    #[test]
    fn an_open_quote_spoils_only_its_own_line() {
        let mut fields = Fields::new(Syntax::Delimited(b','));
        assert!(split(&mut fields, "1,\"2,3").is_empty());
        assert_eq!(split(&mut fields, "\"a,\"\"b\", 2 ,"), ["a,\"b", "2", ""]);
    }

    #[test]
    fn keys_may_be_spaced_and_values_may_have_units() {
        let mut fields = Fields::new(Syntax::Keyed);
        for line in ["x:1,y:-2", "x: 1 y: -2 m/s^2", "x = 1 g,\ty = -2 g"] {
            assert_eq!(split(&mut fields, line), ["1", "-2"], "{line}");
            assert_eq!(fields.keys, b"x:y:");
        }
    }
}
