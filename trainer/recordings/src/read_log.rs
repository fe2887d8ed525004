//! Counts what was wrong with a file, to be reported once at its end.

use crate::wording::list;

/// How often one irregularity occurred, and where first.
#[derive(Default)]
pub struct Count {
    pub times: u64,
    /// The line or row of the first, counted from 1.
    place: u64,
    /// What is there: the start of the line, or the column at fault.
    pub detail: String,
}

impl Count {
    pub fn add(&mut self, place: u64, detail: impl FnOnce() -> String) {
        if self.times == 0 {
            (self.place, self.detail) = (place, detail());
        }
        self.times += 1;
    }

    /// For instance `7 (ax)`.
    pub fn first(&self) -> String {
        let Self { place, detail, .. } = self;
        if detail.is_empty() { place.to_string() } else { format!("{place} ({detail})") }
    }
}

/// Everything that was passed over or assumed.
#[derive(Default)]
pub struct ReadLog {
    /// Lines above the data that are neither header nor comment.
    pub preamble: Count,
    pub blank: Count,
    /// Torn lines and messages between rows.
    pub skipped: Count,
    /// Lines of a log with a value that went into no row.
    pub surplus: Count,
    pub missing: Count,
    pub unreadable: Count,
    pub untimed: Count,
    pub unlabelled: Count,
    pub gaps: Count,
    /// Steps that are too short for a gap, but skip a sample.
    pub lost: Count,
    /// Sentences about the file as a whole: what is doubtful, and then the next step.
    pub remarks: Vec<String>,
}

impl ReadLog {
    /// The remarks, and then a sentence for each irregularity. A `place` is a line or a row.
    pub fn problems(&self, place: &str) -> impl Iterator<Item = String> {
        let counts = [
            (&self.preamble, "line", "above the data skipped"),
            (&self.blank, "blank line", "skipped"),
            (&self.skipped, "torn or unreadable line", "skipped"),
            (&self.surplus, "line", "with a value that fits no row"),
            (&self.missing, "row", "with an empty or NaN value"),
            (&self.unreadable, "row", "with text in place of a number"),
            (&self.untimed, "row", "without a time"),
            (&self.unlabelled, "row", "without a label"),
            (&self.gaps, "gap", "in time"),
            (&self.lost, "lost sample", "in a steady clock"),
        ];
        let counted = counts.into_iter().filter_map(move |(count, noun, what)| match count.times {
            0 => None,
            1 => Some(format!("1 {noun} {what}, at {place} {}", count.first())),
            times => {
                Some(format!("{times} {noun}s {what}, the first at {place} {}", count.first()))
            }
        });
        self.remarks.iter().cloned().chain(counted)
    }

    /// Remarks on the sheets or arrays, if any, that a file holds beside those that were `read`.
    pub fn other_tables(&mut self, read: &[impl AsRef<str>], others: &[String]) {
        if !others.is_empty() {
            let (read, others) = (list(read), list(others));
            self.remarks.push(format!(
                "read {read} but not {others}; to use that, save it as a file of its own"
            ));
        }
    }
}

/// The start of a line, quoted and safe to print on a terminal.
pub fn excerpt(line: &[u8]) -> String {
    const SHOWN: usize = 48;
    let start = String::from_utf8_lossy(&line[..line.len().min(SHOWN)]);
    format!("{start:?}{}", if line.len() > SHOWN { "…" } else { "" })
}
