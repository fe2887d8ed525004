//! Which way a feature has moved, and how far.

use core::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

use crate::features::Feature;
use crate::rounded::Rounded;
use crate::verdict::Cause;

/// A [`Change`] for each feature of a cause.
pub type Changes = [Option<Change>; Cause::MAX_FEATURES];

/// How one feature differs from what is usual. It prints as `up 9 dB` or `down 0.35`, to follow
/// [`Model::feature_name`](crate::Model::feature_name).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Change {
    /// The feature's index.
    pub feature: u16,
    /// Above zero for a rise.
    pub amount: f32,
    /// Whether the amount is in decibels. That of a sample or a level is in the sensor's units.
    pub in_decibels: bool,
}

impl Feature {
    /// A change by `amount` of this feature, which has this `index`.
    pub fn change(self, index: u16, amount: f32) -> Change {
        Change { feature: index, amount, in_decibels: self.is_logarithm() }
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (way, value) = (if self.amount < 0.0 { "down" } else { "up" }, self.amount.abs());
        // Whole decibels from 3 on, and two digits or so of anything else.
        let (tolerance, unit) =
            if self.in_decibels { (value.max(0.5), " dB") } else { (value / 4.0, "") };
        write!(f, "{way} {}{unit}", Rounded { value, tolerance })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_says_which_way_and_how_far() {
        let text = |amount, in_decibels| Change { feature: 0, amount, in_decibels }.to_string();
        assert_eq!(text(9.2, true), "up 9 dB");
        assert_eq!(text(-1.26, true), "down 1.3 dB");
        assert_eq!(text(-0.3471, false), "down 0.35");
    }
}
