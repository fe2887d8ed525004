//! Finds states that are too rare to be trusted as normal.
//!
//! A faint new tone changes one feature in sixty, which hardly isolates its windows. But they are
//! alike, so grouping makes a state of them, and a few recordings of a fault would be learned.

use super::Design;
use super::grouping::members;
use crate::plan::ScaledWindows;

impl Design {
    /// Those of the `windows` whose state neither lasts nor recurs, ascending.
    pub fn in_rare_states(&self, windows: &ScaledWindows) -> Vec<usize> {
        let labels = Vec::from_iter((0..windows.count()).map(|window| self.label(window)));
        windows.too_rare(members(&labels))
    }
}
