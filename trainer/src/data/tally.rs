//! Counts what was wrong with a file, to be reported once at its end.

/// How often one fault occurred, and where first.
#[derive(Default)]
pub struct Count {
    pub times: u64,
    first: u64,
    detail: String,
}

impl Count {
    pub fn add(&mut self, place: u64, detail: impl FnOnce() -> String) {
        if self.times == 0 {
            (self.first, self.detail) = (place, detail());
        }
        self.times += 1;
    }

    /// For instance `line 7 (ax)`.
    pub fn first(&self, place: &str) -> String {
        match self.detail.as_str() {
            "" => format!("{place} {}", self.first),
            detail => format!("{place} {} ({detail})", self.first),
        }
    }
}

/// Everything that was passed over or assumed.
#[derive(Default)]
pub struct Tally {
    /// Lines above the data that are neither header nor comment.
    pub preamble: Count,
    /// Blank lines between rows.
    pub blank: Count,
    /// Torn lines and messages between rows.
    pub skipped: Count,
    /// Rows with an empty or NaN sensor value.
    pub missing: Count,
    /// Rows with text in place of a sensor value.
    pub unreadable: Count,
    pub untimed: Count,
    pub unlabelled: Count,
    pub gaps: Count,
    /// Whole sentences about the file.
    pub remarks: Vec<String>,
}

impl Tally {
    /// One sentence for each kind of fault; `place` is `line` or `row`.
    pub fn sentences(&self, place: &str) -> Vec<String> {
        let kinds = [
            (&self.preamble, "line", "above the data skipped"),
            (&self.blank, "blank line", "skipped"),
            (&self.skipped, "torn or unreadable line", "skipped"),
            (&self.missing, "row", "with an empty or NaN value"),
            (&self.unreadable, "row", "with text in place of a number"),
            (&self.untimed, "row", "without a time"),
            (&self.unlabelled, "row", "without a label"),
            (&self.gaps, "gap", "in time"),
        ];
        let counted = kinds.iter().filter(|(count, ..)| count.times > 0);
        let sentences = counted.map(|(count, noun, what)| match count.times {
            1 => format!("1 {noun} {what}, at {}", count.first(place)),
            n => format!("{n} {noun}s {what}, the first at {}", count.first(place)),
        });
        self.remarks.iter().cloned().chain(sentences).collect()
    }
}

/// The start of a line, quoted and safe to print on a terminal.
pub fn excerpt(line: &[u8]) -> String {
    const SHOWN: usize = 48;
    let start = String::from_utf8_lossy(&line[..line.len().min(SHOWN)]);
    format!("{start:?}{}", if line.len() > SHOWN { "…" } else { "" })
}
