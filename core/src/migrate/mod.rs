//! What earlier releases stored, brought up to date. No other code knows their layouts.
//!
//! [`Upgrade`] rewrites a model file. A stored lesson needs no call: the new file keeps the
//! [`lesson_key`](crate::Model::lesson_key) of the old, and
//! [`Detector::restore`](crate::Detector::restore) asks this module about one that it does not know.

mod model;

pub use model::Upgrade;

/// Whether a stored lesson is of the first release. Its `check` word is the model's key alone, with
/// no checksum, and it has no `added` states.
pub(crate) fn is_unchecked_lesson(check: u32, added: usize, lesson_key: u32) -> bool {
    check == lesson_key && added == 0
}
