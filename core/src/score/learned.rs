//! The term that carries what a device has learned. `crate::learn` makes and reads its states.

use serde::{Deserialize, Serialize};

/// States that were learned from the stream. A window's total is the lowest that any of them, or
/// the other terms together, give it. The detector applies them, since they read unscaled features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Learned<'a> {
    /// The most states that there may be, these included.
    pub room: u8,
    /// The states, back to back.
    pub records: &'a [u8],
}

impl Learned<'_> {
    /// What a model that lacks this term may learn: enough for a few more speeds.
    pub const NONE: Self = Self { room: 8, records: &[] };
    /// The bytes of a state before its features.
    pub const HEADER_LEN: usize = 12;

    /// The bytes of a state.
    pub const fn state_len(features: usize) -> usize {
        Self::HEADER_LEN + 4 * features
    }

    /// How many states it has.
    pub fn count(&self, features: usize) -> usize {
        self.records.len().checked_div(Self::state_len(features)).unwrap_or(0)
    }

    pub(super) fn fits(&self, features: usize) -> bool {
        // A build without the feature has refused the term already, and so links no division.
        let count = if cfg!(feature = "learn") { self.count(features) } else { return false };
        count * Self::state_len(features) == self.records.len() && count <= self.room.into()
    }
}
