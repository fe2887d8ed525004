//! What both kinds of lesson share: their place in the detector, and their report.

use serde::{Deserialize, Serialize};

use super::Detector;
use super::relearn::Phase;
use crate::features::LOG_ONE;
use crate::score::{Learned, Measurement};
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
    /// What the lesson's windows scored before it. Zero if nothing was known.
    pub difference: Score,
    /// The features that made them score so.
    pub cause: Cause,
    /// How far the first of those has risen or fallen, if it is measured in decibels; or else 0.
    pub decibels: i8,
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
}

impl LessonReport {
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

/// The running lesson, or the latest.
pub struct Lesson {
    pub steps: &'static Steps,
    pub outcome: LessonOutcome,
    /// The windows after which it ends, or 0 if it goes on until it is told to.
    pub windows: u16,
    /// Of relearning. A lesson that adds states keeps its notes in lent memory.
    pub phase: Option<Phase>,
    pub difference: Score,
    pub cause: Cause,
    pub decibels: i8,
}

/// The detector reaches a lesson's code only through these pointers, which only the calls that
/// start one name. So firmware that never learns does not link that code.
pub struct Steps {
    /// Sees one channel's features, and may move their centres, before they are scaled.
    pub observe: fn(&Lesson, &[i32], &mut [i32]),
    /// Takes the whole window, once it has been measured.
    pub learn: fn(&mut Detector, &Measurement),
}

impl Lesson {
    pub fn new(steps: &'static Steps, windows: u16, phase: Option<Phase>) -> Self {
        let (outcome, difference) = (LessonOutcome::Running, Score::default());
        Self { steps, outcome, windows, phase, difference, cause: Cause::NONE, decibels: 0 }
    }

    /// The lesson in `slot`, unless it is over.
    pub fn running(slot: &Option<Self>) -> Option<&Self> {
        slot.as_ref().filter(|lesson| lesson.outcome == LessonOutcome::Running)
    }
}

impl Detector<'_> {
    /// Whether a lesson still wants windows.
    pub fn is_learning(&self) -> bool {
        Lesson::running(&self.lesson).is_some()
    }

    /// The running lesson or the latest, unless [`Self::restore`] or [`Self::forget`] came after it.
    pub fn lesson(&mut self) -> Option<LessonReport> {
        let Lesson { outcome, windows, phase, difference, cause, decibels, .. } =
            *self.lesson.as_ref()?;
        let learned = self.model.learned().unwrap_or(Learned::NONE);
        let mut states =
            learned.count(self.model.sizes.features) + usize::from(self.baseline.added);
        let (windows, left_out, since_new_state) = match phase {
            Some(phase) => (phase.seen(windows).into(), 0, 0),
            None => {
                let (learner, _) = self.baseline.learner(self.model)?;
                states += if outcome == LessonOutcome::Running { learner.new_states() } else { 0 };
                let progress = learner.progress;
                (
                    progress.windows,
                    progress.left_out,
                    progress.windows.saturating_sub(progress.latest_state),
                )
            }
        };
        let (states, room) = (states as u8, learned.room);
        Some(LessonReport {
            outcome,
            windows,
            left_out,
            since_new_state,
            states,
            room,
            difference,
            cause,
            decibels,
        })
    }

    /// Notes the window just measured as the lesson's difference from what was known. `distance`
    /// gives how far a feature of it is from its centre, which scaling may have clipped.
    pub(super) fn note_difference(
        &mut self,
        score: Score,
        measurement: &Measurement,
        distance: fn(&mut Self, usize) -> Option<i32>,
    ) {
        let (cause, contents) = (self.explain(measurement), &self.model.contents);
        self.back_end.write_nearest_state(measurement);
        let decibels = cause.features().next().map(usize::from).and_then(|index| {
            let place = index.checked_rem(self.model.sizes.per_channel)?;
            let rise = distance(self, index)?.saturating_sub(self.usual(index)?);
            // A doubling is 6 dB.
            let decibels =
                rise.saturating_add(LOG_ONE / 12).div_euclid(LOG_ONE / 6).clamp(-127, 127);
            contents
                .recipe
                .describe(contents.sampling.window, place)
                .is_logarithm()
                .then_some(decibels as i8)
        });
        if let Some(lesson) = &mut self.lesson {
            (lesson.difference, lesson.cause, lesson.decibels) =
                (score, cause, decibels.unwrap_or(0));
        }
    }
}
