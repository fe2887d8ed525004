//! A lesson's place in the detector, and its report.

use serde::{Deserialize, Serialize};

use super::Detector;
use crate::level::Rise;
use crate::verdict::{Cause, Score};

/// A score this high is more than three times as far out as the threshold, which no slow drift is.
const GROSS_DIFFERENCE: Score = Score::from_bits(10 << 16);
/// A lesson has not settled before this many windows have brought no new state.
const SETTLED_WINDOWS: u32 = 64;

/// How the running lesson is going, or how the latest ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct LessonReport {
    /// Whether it is over, and what came of it.
    pub outcome: LessonOutcome,
    /// The windows so far.
    pub windows: u32,
    /// Those that fitted no state, such as a knock's.
    pub left_out: u32,
    /// The windows since a new state last turned up.
    pub since_new_state: u32,
    /// The learned states, with those of earlier lessons.
    pub states: u8,
    /// The most that there can be.
    pub room: u8,
    /// What its least familiar state scored before it. Zero until the end, or if nothing was known.
    pub difference: Score,
    /// The features that made it score so.
    pub cause: Cause,
    /// How far the first of those has risen or fallen, if it is measured in decibels; or else 0.
    pub decibels: i8,
    /// How much harder the machine as a whole shook than in the known state that it is most like.
    pub louder: Rise,
    /// The trained score that relearning has made the threshold, or would have.
    pub threshold: Score,
}

/// What came of a lesson.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum LessonOutcome {
    /// It still wants windows.
    Running,
    /// What it saw is now normal.
    Learned,
    /// It found no lasting state that was not normal already, and changed nothing.
    NothingNew,
    /// It had too few windows, and changed nothing.
    TooShort,
    /// A state turned up that there was no room for, and stays anomalous. Any before it were learned.
    NoRoom,
    /// It looks like a fault, and changed nothing: the machine shook twice as hard as it should, or
    /// the threshold would rise more than threefold. [`Detector::force_lesson`] overrides that.
    Refused,
}

impl LessonReport {
    /// A lesson with this much of [`Self::louder`] is refused: twice the amplitude.
    pub const TOO_LOUD: Rise = Rise::from_bits(6 * 4);
    /// So is one with more than this [`Self::threshold`].
    pub const HIGHEST_THRESHOLD: Score = Score::from_bits(3 << 16);

    pub(super) fn looks_like_a_fault(&self) -> bool {
        self.louder >= Self::TOO_LOUD || self.threshold > Self::HIGHEST_THRESHOLD
    }

    /// Whether new states have stopped turning up: none in the last quarter of the lesson, and none in
    /// its last 64 windows. Only the user knows if the machine has been through all of its states.
    pub fn is_settled(&self) -> bool {
        self.since_new_state >= SETTLED_WINDOWS.max(self.windows / 4)
    }

    /// Whether the lesson was far from all that was known. A new mounting or speed can be, and so
    /// can a fault, which is then taken for normal: have someone check the machine.
    pub fn differs_grossly(&self) -> bool {
        self.difference >= GROSS_DIFFERENCE
    }
}

/// What becomes of the states that a lesson finds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// They are added to what is known.
    Add,
    /// All that is known is shifted onto them.
    Shift,
}

/// The running lesson, or the latest.
pub struct Lesson {
    /// Takes the latest window. Only the calls that start a lesson name this code, so firmware that
    /// never learns does not link it.
    pub take: fn(&mut Detector),
    pub purpose: Purpose,
    /// The windows after which it ends, or 0 if it goes on until it is told to.
    pub length: u16,
    pub is_forced: bool,
    /// Whether a shift has found anything to correct.
    pub has_moved: bool,
    pub report: LessonReport,
}

impl Lesson {
    /// The lesson in `slot`, unless it is over.
    pub fn running(slot: &Option<Self>) -> Option<&Self> {
        slot.as_ref().filter(|lesson| lesson.report.outcome == LessonOutcome::Running)
    }
}

impl Detector<'_> {
    /// The lesson that wants the window which is being judged.
    pub(super) fn eager_lesson(&self) -> Option<&Lesson> {
        Lesson::running(&self.lesson).filter(|_| !self.is_overdue)
    }

    /// Whether a lesson still wants windows.
    pub fn is_learning(&self) -> bool {
        Lesson::running(&self.lesson).is_some()
    }

    /// The running lesson or the latest, unless it was cancelled, or [`Self::restore`] or
    /// [`Self::forget`] came after it.
    pub fn lesson(&self) -> Option<LessonReport> {
        self.lesson.as_ref().map(|lesson| lesson.report)
    }

    /// Has the running lesson accepted even if it looks like a fault. Call it only for someone who
    /// has checked the machine.
    pub fn force_lesson(&mut self) {
        self.lesson.iter_mut().for_each(|lesson| lesson.is_forced = true);
    }

    /// Gives up the running lesson. All that was known and seen before it stays.
    pub fn cancel_lesson(&mut self) {
        if self.is_learning() {
            self.lesson = None;
        }
    }
}
