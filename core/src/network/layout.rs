//! The orders in which weights are stored. Each kernel's file draws its own.

/// A count of rows or columns as it is stored: rounded up to four, with weights of zero.
pub const fn padded(count: usize) -> usize {
    (count + 3) & !3
}

/// How a layer's weights are packed. All layouts take the same room.
///
/// The `Bytes` layouts are faster, and read only the low byte of each input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Groups of four rows, column by column. Every weight is stored plus 128.
    Thumb1 = 0,
    /// Groups of four rows in tiles of 4 × 4, row by row. Even columns are stored plus 128.
    Dsp = 1,
    /// As `Dsp`, but odd inputs count from 127 and every product is 256 times as large.
    DspBytes = 2,
    /// Panels of 32 columns, then of 8, then of 4, each row by row.
    Helium = 3,
    /// As `Helium`, in panels of 64, 16 and 4 columns.
    HeliumBytes = 4,
}

/// Where a column's weights lie. A group is four rows.
pub struct Column {
    start: usize,
    group_step: usize,
    row_step: usize,
}

impl Column {
    /// The index of a row's weight.
    pub fn row(&self, row: usize) -> usize {
        self.start + row / 4 * self.group_step + row % 4 * self.row_step
    }
}

impl Layout {
    pub(super) fn from_tag(tag: u8) -> Option<Self> {
        match tag {
            0 => Some(Self::Thumb1),
            1 => Some(Self::Dsp),
            2 => Some(Self::DspBytes),
            3 => Some(Self::Helium),
            4 => Some(Self::HeliumBytes),
            _ => None,
        }
    }

    /// Where a column lies among the weights of a layer of this many rows and columns.
    pub fn column(self, (rows, columns): (usize, usize), column: usize) -> Column {
        let (rows, columns) = (padded(rows), padded(columns));
        let (mut width, panels) = match self {
            Self::Thumb1 => (1, false),
            Self::Dsp | Self::DspBytes => (4, false),
            Self::Helium => (32, true),
            Self::HeliumBytes => (64, true),
        };
        while width > 4 && column | (width - 1) >= columns {
            width = (width / 4).max(4);
        }
        // Every layout is made of blocks, stored row by row, that are as tall as a group or as all.
        let (height, group_step) = if panels { (rows, 4 * width) } else { (4, 4 * columns) };
        let within = column & (width - 1);
        Column { start: (column - within) * height + within, group_step, row_step: width }
    }

    /// What a weight of this column is XORed with in storage: 0x80 adds 128.
    pub fn flip(self, column: usize) -> u8 {
        match self {
            Self::Thumb1 => 0x80,
            Self::Dsp | Self::DspBytes if column.is_multiple_of(2) => 0x80,
            _ => 0,
        }
    }

    /// The number that this column's weights are multiplied by, given its input.
    pub fn factor(self, column: usize, input: i16) -> i32 {
        let byte = i32::from(input as i8);
        match self {
            Self::DspBytes => 256 * (byte - 127 * (column % 2) as i32),
            Self::HeliumBytes => byte,
            _ => input.into(),
        }
    }
}
