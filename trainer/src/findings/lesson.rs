//! Reasons to doubt what a lesson taught, on the PC or on a board.

use anyhow::Result;
use misfit_core::{LessonOutcome, LessonReport};

/// Why a lesson was refused. It looks like a fault.
#[derive(Clone, Debug, PartialEq)]
pub enum RefusedLesson {
    /// The machine shook much harder than in the state that it is most like.
    Louder {
        /// By how much.
        decibels: f32,
        /// The features that have moved most.
        cause: Vec<String>,
    },
    /// It would have raised the threshold this many times.
    RaisedThreshold(f64),
}

impl RefusedLesson {
    /// The reason, for a `lesson` whose outcome is [`LessonOutcome::Refused`].
    pub fn of(
        lesson: &LessonReport,
        feature_name: impl FnMut(u16) -> Result<String>,
    ) -> Result<Self> {
        if lesson.louder < LessonReport::TOO_LOUD {
            return Ok(Self::RaisedThreshold(lesson.threshold.to_f32().into()));
        }
        let cause = lesson.cause.features().map(feature_name).collect::<Result<_>>()?;
        Ok(Self::Louder { decibels: lesson.louder.to_f32(), cause })
    }
}

/// A reason to doubt a lesson.
#[derive(Clone, Debug, PartialEq)]
pub enum LessonDoubt {
    /// It was far from all that was known.
    GrossDifference {
        /// What it scored before.
        score: f64,
        /// The features that made it score so, the largest first.
        cause: Vec<String>,
        /// How far the first has risen, or 0 if it is not measured in decibels.
        decibels: i8,
    },
    /// It was forced, and raised the threshold this many times.
    RaisedThreshold(f64),
    /// A state turned up that there was no room for beside this many.
    NoRoom(u8),
    /// A lesson from nothing ended this many windows after its latest new state.
    Unsettled(u32),
}

impl LessonDoubt {
    /// The doubts about a finished `lesson`, given whether the detector `was_blank` before it, and
    /// the multiple of the old threshold that it was `moved_to`.
    pub fn of(
        lesson: &LessonReport,
        was_blank: bool,
        moved_to: f64,
        feature_name: impl FnMut(u16) -> Result<String>,
    ) -> Result<Vec<Self>> {
        let mut doubts = Vec::new();
        if lesson.differs_grossly() && lesson.outcome != LessonOutcome::NothingNew {
            doubts.push(Self::GrossDifference {
                score: lesson.difference.to_f32().into(),
                cause: lesson.cause.features().map(feature_name).collect::<Result<_>>()?,
                decibels: lesson.decibels,
            });
        }
        if moved_to > LessonReport::HIGHEST_THRESHOLD.to_f32().into() {
            doubts.push(Self::RaisedThreshold(moved_to));
        }
        if lesson.outcome == LessonOutcome::NoRoom {
            doubts.push(Self::NoRoom(lesson.room));
        } else if was_blank && !lesson.is_settled() {
            doubts.push(Self::Unsettled(lesson.since_new_state));
        }
        Ok(doubts)
    }
}
