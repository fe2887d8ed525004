//! Absolute limits, as a plant takes them from a standard or a data sheet.

use serde::{Deserialize, Serialize};

use crate::level::Level;

/// Where one unscaled feature is a warning and a danger, whatever was trained. If `danger` is the
/// lower of the two, they are lower bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    /// The feature's index.
    pub feature: u16,
    /// It is a warning from here on.
    pub warning: i32,
    /// And a danger from here on.
    pub danger: i32,
}

/// Bounds of ten bytes each, back to back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds<'a>(pub &'a [u8]);

impl Bound {
    /// What one takes in [`Bounds`].
    #[cfg(feature = "internals")]
    pub const BYTES: usize = 10;

    /// The level of a feature that has this `value`.
    pub fn level(self, value: i32) -> Level {
        let passes =
            |bound| if self.danger < self.warning { value <= bound } else { value >= bound };
        match (passes(self.warning), passes(self.danger)) {
            (_, true) => Level::Danger,
            (true, _) => Level::Warning,
            _ => Level::Normal,
        }
    }

    /// The bytes that [`Bounds`] holds.
    #[cfg(feature = "internals")]
    pub fn emit(self) -> impl Iterator<Item = u8> {
        let values = [self.warning, self.danger].into_iter().flat_map(i32::to_le_bytes);
        self.feature.to_le_bytes().into_iter().chain(values)
    }
}

impl Bounds<'_> {
    /// Each whole bound in turn.
    pub fn iter(self) -> impl Iterator<Item = Bound> {
        self.0.as_chunks().0.iter().map(|&[low, high, a, b, c, d, e, f, g, h]| Bound {
            feature: u16::from_le_bytes([low, high]),
            warning: i32::from_le_bytes([a, b, c, d]),
            danger: i32::from_le_bytes([e, f, g, h]),
        })
    }
}
