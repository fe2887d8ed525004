//! Splits a line of a table into fields, at one character and with CSV's quoting.

use std::mem;
use std::ops::Range;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder, Terminator};
use memchr::{memchr, memchr_iter};

use crate::limits;

/// The fields of the line last split, in buffers that are used again for the next.
#[derive(Clone)]
pub struct Fields {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    csv: Box<Reader>,
    text: Vec<u8>,
    ends: Vec<usize>,
    spans: Vec<Range<usize>>,
}

impl Fields {
    pub fn new(delimiter: u8) -> Self {
        let csv =
            ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        let (text, ends, spans) = Default::default();
        Self { delimiter, csv: Box::new(csv), text, ends, spans }
    }

    pub fn split(&mut self, line: &[u8]) {
        self.spans.clear();
        self.text.clear();
        self.text.extend_from_slice(line);
        if self.delimiter == b' ' {
            self.text.iter_mut().filter(|byte| **byte == b'\t').for_each(|tab| *tab = b' ');
        }
        if memchr(b'"', line).is_some() {
            self.split_quoted()
        } else {
            self.split_bare(self.delimiter)
        }
        if self.delimiter == b' ' {
            self.spans.retain(|span| !span.is_empty());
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
}

/// A line's fields as text, up to the last that is not empty.
pub fn texts(fields: &mut Fields, line: &[u8]) -> Vec<String> {
    fields.split(line);
    let mut texts: Vec<_> =
        fields.iter().map(|field| tidy(&String::from_utf8_lossy(field))).collect();
    texts.truncate(texts.iter().rposition(|text| !text.is_empty()).map_or(0, |last| last + 1));
    texts
}

/// A name as it is shown.
pub fn tidy(name: &str) -> String {
    let name = name.replace(char::is_control, " ");
    // After a space, the quotes round a name are still there. One at the end alone means inches.
    let name = name.trim();
    if name.starts_with('"') { name.trim_matches('"') } else { name }.to_owned()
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
        let mut fields = Fields::new(b',');
        assert!(split(&mut fields, "1,\"2,3").is_empty());
        assert_eq!(split(&mut fields, "\"a,\"\"b\", 2 ,"), ["a,\"b", "2", ""]);
    }
}
