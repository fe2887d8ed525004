//! What the caller may settle, that a file lacks or leaves ambiguous.

use super::time_unit::TimeUnit;

/// How to read data files. Most files need none of this.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Samples a second, for files without a time column.
    pub rate: Option<f32>,

    /// The sensor columns, by name or by number from 1.
    pub columns: Vec<String>,

    /// The column that marks rows as normal (0) or anomalous (1).
    pub label: Option<String>,

    /// The number in that column that means normal, if it is not 0. Any other is anomalous.
    pub normal_label: Option<f64>,

    /// Each line is a whole window of this many interleaved axes (NanoEdge AI Studio).
    pub axes: Option<u16>,

    /// The time column, or `none` to ignore the file's clock.
    pub time: Option<String>,

    /// What the time column counts.
    pub time_unit: Option<TimeUnit>,

    /// The files, and the stretches between pauses in a file, are successive snapshots of one machine.
    pub bursts: bool,

    /// Seconds from one file's start to the next, for bursts that have no dates.
    pub every: Option<f64>,

    /// What separates values, as an ASCII character.
    pub delimiter: Option<u8>,

    /// The decimal mark: `b'.'` or `b','`.
    pub decimal: Option<u8>,
}
