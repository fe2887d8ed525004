//! Counts what was wrong with a file, to be reported once at its end.

use crate::problem::{Detail, Irregularity, Occurrence, ReadProblem};

/// How often one irregularity occurred, and where first.
#[derive(Default)]
pub struct Count {
    pub times: u64,
    pub first: Option<Occurrence>,
}

impl Count {
    pub fn add(&mut self, place: u64, detail: impl FnOnce() -> Detail) {
        self.first.get_or_insert_with(|| Occurrence { place, detail: detail() });
        self.times += 1;
    }
}

/// Everything that was passed over or assumed.
#[derive(Default)]
pub struct ReadLog {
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
    /// Steps that are too short for a gap, but skip a sample.
    pub lost: Count,
    /// What concerns the file as a whole.
    pub remarks: Vec<ReadProblem>,
}

impl ReadLog {
    /// The remarks, and then one problem for each kind of irregularity that occurred.
    pub fn problems(&self, is_text: bool) -> impl Iterator<Item = ReadProblem> {
        let counts = [
            (Irregularity::Preamble, &self.preamble),
            (Irregularity::Blank, &self.blank),
            (Irregularity::Torn, &self.skipped),
            (Irregularity::Missing, &self.missing),
            (Irregularity::Unreadable, &self.unreadable),
            (Irregularity::Untimed, &self.untimed),
            (Irregularity::Unlabelled, &self.unlabelled),
            (Irregularity::Gap, &self.gaps),
            (Irregularity::LostSample, &self.lost),
        ];
        let counted = counts.into_iter().filter_map(move |(kind, count)| {
            let first = count.first.clone()?;
            Some(ReadProblem::Irregular { kind, times: count.times, first, is_text })
        });
        self.remarks.iter().cloned().chain(counted)
    }
}

/// The start of a line, quoted and safe to print on a terminal.
pub fn excerpt(line: &[u8]) -> String {
    const SHOWN: usize = 48;
    let start = String::from_utf8_lossy(&line[..line.len().min(SHOWN)]);
    format!("{start:?}{}", if line.len() > SHOWN { "…" } else { "" })
}
