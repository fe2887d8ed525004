//! What earlier releases stored, brought up to date. No other code knows their layouts.
//!
//! [`Upgrade`] rewrites a model file. A stored lesson or history needs no call: the new file keeps the
//! [`lesson_key`](crate::Model::lesson_key) of the old, and
//! the detector asks this module about one that it does not know.

mod model;

pub use model::Upgrade;

use crate::watch::History;

/// Whether a stored lesson is of the first release. Its `check` word is the model's key alone, with
/// no checksum, and it has no `added` states.
pub(crate) fn is_unchecked_lesson(check: u32, added: usize, lesson_key: u32) -> bool {
    check == lesson_key && added == 0
}

/// A history of the second release. It began with 64 votes of the alarm, knew no levels, and had the
/// inverse of today's check. Its warning was today's `changed`.
pub(crate) fn history(stored: History, lesson_key: u32) -> Option<History> {
    let mut history = History::default();
    (history.alarm_votes, history.trend, history.cause) =
        (stored.alarm_votes, stored.trend, stored.cause);
    (stored.check == !stored.check_for(lesson_key)).then_some(history)
}
