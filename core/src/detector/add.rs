//! The lesson that adds states to what is normal. A blank model learns everything by it.

use super::Detector;
use super::lesson::{Lesson, LessonOutcome, Steps};
use crate::error::Error;
use crate::learn::LEAST_WINDOWS;
use crate::score::Measurement;
use crate::verdict::Score;

/// A lesson's difference from what was known is a score that this many windows in a row reach. A
/// knock fills three at most.
const LASTING_WINDOWS: u32 = 4;

impl Detector<'_> {
    /// The fewest windows from which [`Self::learn`] takes anything.
    pub const LEAST_LEARNING_WINDOWS: u16 = LEAST_WINDOWS as u16;

    /// Adds what it sees in the next `windows` windows to what is normal, and keeps all that it
    /// knows. With `None` it goes on until [`Self::finish_learning`]. The machine may go through
    /// several states meanwhile; 60 windows of each are good, and [`Self::lesson`] tells how it went.
    ///
    /// It fails unless the detector was lent [`Model::learning_ram_bytes`](crate::Model::learning_ram_bytes).
    /// A lesson that was under way is given up.
    pub fn learn(&mut self, windows: Option<u16>) -> Result<(), Error> {
        self.baseline.prepare_to_learn(self.model)?;
        self.give_up_relearning();
        self.baseline.learner(self.model).into_iter().for_each(|(mut learner, _)| learner.clear());
        let steps = &Steps { observe: |_, _, _| (), learn: advance };
        self.lesson = Some(Lesson::new(steps, windows.map_or(0, |windows| windows.max(1)), None));
        self.clear_history();
        Ok(())
    }

    /// Ends a lesson that [`Self::learn`] began, and puts what it found into use.
    pub fn finish_learning(&mut self) {
        let is_adding = |lesson: &&mut Lesson| {
            lesson.outcome == LessonOutcome::Running && lesson.phase.is_none()
        };
        let Some(lesson) = self.lesson.as_mut().filter(is_adding) else { return };
        // The total that scores 1.0, which is 2^16: the two gains have 32 and 16 fraction bits.
        let trained_total = (1 << 48) / self.model.contents.scoring.gain.max(1);
        let total = trained_total.saturating_mul(1 << 16) / u64::from(self.baseline.gain()).max(1);
        let Some((mut learner, _)) = self.baseline.learner(self.model) else { return };
        if learner.progress.windows < LEAST_WINDOWS {
            lesson.outcome = LessonOutcome::TooShort;
            return;
        }
        learner.finish(total, self.model.contents.typical);
        let new_states = learner.new_states() as u8;
        lesson.outcome = match new_states {
            _ if learner.lacked_room() => LessonOutcome::NoRoom,
            0 => LessonOutcome::NothingNew,
            _ => LessonOutcome::Learned,
        };
        if new_states > 0 {
            self.baseline.added = self.baseline.added.saturating_add(new_states);
            self.baseline.seal(self.model, true);
        }
    }
}

fn advance(detector: &mut Detector, measurement: &Measurement) {
    let (model, is_blank) = (detector.model, detector.is_blank());
    let score = detector.baseline.rescale(model.contents.scoring.score(measurement.total));
    let is_clipped = !detector.is_in_learned_state() && detector.back_end.is_clipped();
    let is_new = is_clipped || score > Score::THRESHOLD;
    let (Some(lesson), Some((mut learner, window))) =
        (&detector.lesson, detector.baseline.learner(model))
    else {
        return;
    };
    let progress = &mut *learner.progress;
    let earlier = if progress.windows % LASTING_WINDOWS == 0 {
        u32::MAX
    } else {
        progress.least_recent_score
    };
    progress.least_recent_score = earlier.min(score.to_bits());
    let lasting = Score::from_bits(progress.least_recent_score);
    learner.push(&window, is_new, &model.contents, model.sizes.per_channel);

    let windows = learner.progress.windows;
    let is_over = windows == u32::from(lesson.windows);
    if windows % LASTING_WINDOWS == 0 && !is_blank && lasting > lesson.difference {
        detector.note_difference(lasting, measurement, Detector::observed);
    }
    if is_over {
        detector.finish_learning();
    }
}
