//! The orders in which weights are stored. Each kernel's file draws its own.

/// A count of rows or columns as it is stored: rounded up to four, with weights of zero.
pub const fn padded(count: usize) -> usize {
    (count + 3) & !3
}

/// How a matrix is packed. All layouts take the same room.
///
/// The `Bytes` layouts are faster, and read only the low byte of each input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Bands of four rows, column by column. Every weight is stored plus 128.
    Thumb1 = 0,
    /// Bands of four rows in tiles of 4 × 4, row by row. Even columns are stored plus 128.
    Dsp = 1,
    /// As `Dsp`, but odd inputs count from 127 and every product is 256 times as large.
    DspBytes = 2,
    /// Panels of 32 columns, then of 8, then of 4, each row by row.
    Helium = 3,
    /// As `Helium`, in panels of 64, 16 and 4 columns.
    HeliumBytes = 4,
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

    /// The width of the panel that holds `column`, in a Helium layout of `columns` columns.
    pub(super) fn panel(self, columns: usize, column: usize) -> usize {
        let mut width = if self == Self::HeliumBytes { 64 } else { 32 };
        while width > 4 && column | (width - 1) >= padded(columns) {
            width = (width / 4).max(4);
        }
        width
    }

    /// The index of a weight among those of a matrix of `rows` × `columns`.
    pub fn position(self, (rows, columns): (usize, usize), row: usize, column: usize) -> usize {
        let band = (row & !3) * padded(columns);
        match self {
            Self::Thumb1 => band + 4 * column + row % 4,
            Self::Dsp | Self::DspBytes => band + 4 * (column & !3) + 4 * (row % 4) + column % 4,
            Self::Helium | Self::HeliumBytes => {
                let width = self.panel(columns, column);
                let first = column & !(width - 1);
                first * padded(rows) + row * width + (column - first)
            }
        }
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
