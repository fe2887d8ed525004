//! The channels and the rate of a recording.

use crate::columns::{LeftOut, Wanted};
use crate::time_unit::Start;
use crate::unit::FileScale;

/// What a recording holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// The channels' names, or none if the file has no names.
    pub names: Vec<String>,
    /// Each channel's unit as the file spells it, such as `m/s^2`. It is empty if none is stated.
    pub units: Vec<String>,
    /// What the clock reads at the first row, from which a row's time counts.
    pub start: Option<Start>,
    /// Values in a row.
    pub count: usize,
    /// The sample rate, from `--rate`, the file's header or its time column.
    pub rate_hz: Option<f32>,
    /// The columns that are not channels.
    pub left_out: Vec<LeftOut>,
    /// Height and width, if each row is an image.
    pub image: Option<(usize, usize)>,
    /// Rows in each example, if the file holds one window a line.
    pub example_len: Option<usize>,
    /// The sensor's range, from a comment such as `# full scale: 4 g`.
    pub full_scale: Option<f32>,
    /// What the file's numbers were multiplied by.
    pub scale: Option<FileScale>,
    /// Whether the file stores integers that no scale has turned into readings.
    pub is_counts: bool,
}

impl Layout {
    /// What further files must hold to go with this one.
    pub fn wanted(&self) -> Wanted {
        let Self { count, rate_hz, example_len: window, scale, .. } = *self;
        Wanted { names: self.names.clone(), count, rate_hz, window, scale, has_unit: false }
    }
}
