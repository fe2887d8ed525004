//! The one lesson. A learner sorts its windows into states, which are then put to one of two uses.
//!
//! [`Detector::learn`] adds them to what is known. [`Detector::relearn`] matches each with a known
//! state halfway through, and shifts all that is known by their mean difference. Its second half
//! scores windows with that shift, to set the threshold.
//!
//! Its steps are never inlined, so that they take turns with the stack.

use core::num::NonZero;

use super::Detector;
use super::baseline::{Parts, UNIT_GAIN};
use super::lesson::{Lesson, LessonOutcome, LessonReport, Purpose};
use crate::error::Error;
use crate::learn::{Distances, LEAST_THRESHOLD, LEAST_WINDOWS, offset_tolerance};
use crate::level::Rise;
use crate::verdict::{Cause, Score};

/// A short lesson sees only a part of the scatter that is new. One of this many windows doubles a
/// rise of the threshold, and one ten times as long adds a tenth.
const SHORT_LESSON: u32 = 10;

impl Detector<'_> {
    /// The fewest windows from which [`Self::learn`] takes anything.
    pub const LEAST_LEARNING_WINDOWS: u16 = LEAST_WINDOWS as u16;

    /// Adds what it sees in the next `windows` windows to what is normal, and keeps all that it
    /// knows. With `None` it goes on until [`Self::finish_learning`]. The machine may go through
    /// several states meanwhile; 60 windows of each are good, and [`Self::lesson`] tells how it went.
    ///
    /// It fails unless the detector was lent [`Model::learning_ram_bytes`](crate::Model::learning_ram_bytes).
    /// A lesson that was under way is given up. Nothing changes until a lesson has ended well, and
    /// the alarm and the level hold meanwhile.
    pub fn learn(&mut self, windows: Option<u16>) -> Result<(), Error> {
        self.baseline.check_room(self.model)?;
        self.begin(Purpose::Add, windows.map_or(0, |windows| windows.max(1)));
        Ok(())
    }

    /// Takes the next `windows` windows (an even number; 40 is good) as the new normal, as after
    /// remounting the sensor. The states that they do not show move with those that they do. It
    /// tells one from another if it was lent [`Model::learning_ram_bytes`](crate::Model::learning_ram_bytes),
    /// and otherwise goes by the first. With that memory it also notices a sensor that was turned too
    /// far for that, and then adds what it sees as [`Self::learn`] does. A detector that [`is_blank`](Self::is_blank) learns from
    /// nothing instead.
    ///
    /// Windows with a sensor fault are reported and do not count, so with a lasting one the lesson
    /// never ends. The detector never does this unasked, or it would learn a growing fault.
    pub fn relearn(&mut self, windows: u16) {
        match self.is_blank() {
            true => self.begin(Purpose::Add, windows.max(1)),
            false => self.begin(Purpose::Shift, (windows & !1).max(2)),
        }
    }

    fn begin(&mut self, purpose: Purpose, length: u16) {
        let report = LessonReport {
            outcome: LessonOutcome::Running,
            windows: 0,
            left_out: 0,
            since_new_state: 0,
            states: self.learned_states(),
            room: self.model.learned().room,
            difference: Score::default(),
            cause: Cause::NONE,
            decibels: 0,
            louder: Rise::default(),
            threshold: Score::THRESHOLD,
        };
        self.baseline.parts().into_iter().for_each(|mut parts| parts.learner.clear());
        let take = |detector: &mut Detector| _ = detector.take_into_lesson();
        self.lesson =
            Some(Lesson { take, purpose, length, is_forced: false, has_moved: false, report });
    }

    fn learned_states(&self) -> u8 {
        (self.model.learned().count(self.model.sizes.features) as u8)
            .wrapping_add(self.baseline.added)
    }

    fn take_into_lesson(&mut self) -> Option<()> {
        let Lesson { purpose, length, report, .. } = self.lesson.as_mut()?;
        report.windows = report.windows.saturating_add(1);
        let (purpose, windows, length) = (*purpose, report.windows, u32::from(*length));
        if purpose == Purpose::Shift && windows > length / 2 {
            self.score_with_shift()?;
        } else {
            self.search.measure(|| ());
            let is_new = self.is_new();
            self.sort_into_states(is_new)?;
        }
        match purpose {
            Purpose::Add if windows == length => self.add_states(),
            Purpose::Shift if windows == length / 2 => self.find_shift(),
            Purpose::Shift if windows == length => self.apply_shift(),
            _ => None,
        }
    }

    /// Whether the window is anomalous to all that is known.
    #[inline(never)]
    fn is_new(&mut self) -> bool {
        let found = self.search.find(self.baseline.added());
        let score = self.model.contents.scoring.score(found.total).times(self.baseline.gain());
        found.is_beyond_scale || score > Score::THRESHOLD
    }

    #[inline(never)]
    fn sort_into_states(&mut self, is_new: bool) -> Option<()> {
        let known = self.learned_states();
        let Self { model, search, baseline, lesson: Some(lesson), .. } = self else { return None };
        let Parts { centres, mut learner, .. } = baseline.parts()?;
        let (window, per_channel) = (&search.observation, NonZero::new(model.sizes.per_channel)?);
        let feature = |index: usize| {
            let parts = centres.get(index).zip(window.distance(index));
            parts.map_or(0, |(centre, distance)| centre.saturating_add(distance))
        };
        let tolerance = |index: usize| {
            let level = |channel: usize| feature(channel * per_channel.get() + index % per_channel);
            offset_tolerance(
                &model.contents.sampling,
                index / per_channel,
                &level,
                feature(index + 1),
            )
        };
        learner.push(window, is_new, lesson.purpose == Purpose::Shift, &tolerance);

        let (report, progress) = (&mut lesson.report, &*learner.progress);
        report.left_out = progress.left_out;
        if lesson.purpose == Purpose::Add {
            report.since_new_state = progress.windows.saturating_sub(progress.latest_state);
            report.states = known.saturating_add(learner.new_states() as u8).min(report.room);
        }
        Some(())
    }

    /// Ends a lesson that [`Self::learn`] began, and puts what it found into use.
    pub fn finish_learning(&mut self) {
        if Lesson::running(&self.lesson).is_some_and(|lesson| lesson.purpose == Purpose::Add) {
            self.add_states();
        }
    }

    #[inline(always)]
    fn add_states(&mut self) -> Option<()> {
        let lacks_room = self.keep_new_states()?;
        let standstill = self.compare_with_known();
        self.adopt_states(lacks_room, standstill)
    }

    /// Drops the states that are not new or have no room, and tells whether any lacked room.
    #[inline(never)]
    fn keep_new_states(&mut self) -> Option<bool> {
        let known = self.learned_states();
        let Self { baseline, lesson: Some(lesson), .. } = self else { return None };
        let (mut parts, report) = (baseline.parts()?, &mut lesson.report);
        report.states = known;
        if report.windows < LEAST_WINDOWS {
            report.outcome = LessonOutcome::TooShort;
            return None;
        }
        let room = usize::from(report.room.saturating_sub(known));
        let lacks_room = parts.learner.lacked_a_place() || parts.learner.new_states() > room;
        parts.learner.keep_new_states(room);
        Some(lacks_room)
    }

    #[inline(never)]
    fn adopt_states(&mut self, lacks_room: bool, standstill: Option<usize>) -> Option<()> {
        let (known, gain) = (self.learned_states(), self.baseline.gain());
        let Self { model, search, baseline, lesson: Some(lesson), .. } = self else { return None };
        let (mut parts, report) = (baseline.parts()?, &mut lesson.report);
        if report.looks_like_a_fault() && !lesson.is_forced {
            report.outcome = LessonOutcome::Refused;
            return None;
        }

        // The total that scores 1.0, which is 2^16: the two gains have 32 and 16 fraction bits.
        let trained_total = (1 << 48) / model.contents.scoring.gain.max(1);
        let total = trained_total.saturating_mul(1 << 16) / u64::from(gain).max(1);
        parts.learner.finish(total, model.contents.typical, standstill);
        let new_states = parts.learner.new_states() as u8;
        report.states = known.saturating_add(new_states);
        report.outcome = match new_states {
            _ if lacks_room => LessonOutcome::NoRoom,
            0 => LessonOutcome::NothingNew,
            _ => LessonOutcome::Learned,
        };
        search.expect_added_states();
        baseline.added = baseline.added.saturating_add(new_states);
        (new_states > 0).then(|| self.keep_lesson())
    }

    #[inline(always)]
    fn find_shift(&mut self) -> Option<()> {
        if self.could_add() && self.is_turned() {
            self.lesson.as_mut()?.purpose = Purpose::Add;
            return None;
        }
        self.compare_with_known();
        self.average_shift()
    }

    #[inline(never)]
    fn could_add(&mut self) -> bool {
        self.baseline.check_room(self.model).is_ok()
            && self.baseline.parts().is_some_and(|it| it.learner.progress.windows >= LEAST_WINDOWS)
    }

    #[inline(never)]
    fn average_shift(&mut self) -> Option<()> {
        let (mut learner, lesson) = (self.baseline.parts()?.learner, self.lesson.as_mut()?);
        learner.average_departures();
        lesson.has_moved = learner.progress.new > by_chance(learner.progress.windows);
        if !lesson.has_moved {
            learner.set_departures(0, &mut |_, _| 0);
        }
        learner.progress.distances = bytemuck::Zeroable::zeroed();
        Some(())
    }

    #[inline(always)]
    fn score_with_shift(&mut self) -> Option<()> {
        self.shift_window()?;
        self.search.measure(|| ());
        self.count_shifted()
    }

    #[inline(never)]
    fn shift_window(&mut self) -> Option<()> {
        let learner = self.baseline.parts()?.learner;
        let mut shift = learner.shift();
        self.search.change_window(&mut |_, value| value.saturating_sub(shift.next().unwrap_or(0)));
        Some(())
    }

    #[inline(never)]
    fn count_shifted(&mut self) -> Option<()> {
        let score =
            self.model.contents.scoring.score(self.search.find(self.baseline.added()).total);
        let learner = self.baseline.parts()?.learner;
        // The trained threshold stands for the least one, so a lesson never lowers it. It knows
        // nothing of the floor that training put under it.
        learner.progress.distances.add(score.times(LEAST_THRESHOLD).to_bits());
        Some(())
    }

    #[inline(never)]
    fn apply_shift(&mut self) -> Option<()> {
        let Self { search, baseline, lesson: Some(lesson), .. } = self else { return None };
        let (Parts { centres, learner, .. }, report) = (baseline.parts()?, &mut lesson.report);
        let threshold = shifted_threshold(&learner.progress.distances, report.windows);
        report.threshold = Score::from_bits((threshold << 12) / LEAST_THRESHOLD * 16);
        if report.looks_like_a_fault() && !lesson.is_forced {
            report.outcome = LessonOutcome::Refused;
            return None;
        }
        for (index, (centre, shift)) in centres.iter_mut().zip(learner.shift()).enumerate() {
            *centre = centre.saturating_add(search.observation.unscaled(index, shift.into())?);
        }
        if lesson.has_moved {
            baseline.set_gain((UNIT_GAIN * LEAST_THRESHOLD / threshold.max(1)).max(1));
        } else {
            // A needless lesson must not raise the threshold by its margin.
            report.threshold = Score::from_bits((UNIT_GAIN << 12) / baseline.gain().max(1) * 16);
        }
        report.outcome = LessonOutcome::Learned;
        self.keep_lesson();
        Some(())
    }

    #[inline(never)]
    fn keep_lesson(&mut self) {
        self.baseline.seal(self.model);
        self.clear_history();
    }
}

/// The threshold after a lesson of so many `windows`, where [`LEAST_THRESHOLD`] stands for the trained one.
fn shifted_threshold(distances: &Distances, windows: u32) -> u32 {
    const HIGHEST: u32 = (LessonReport::HIGHEST_THRESHOLD.to_bits() >> 16) * LEAST_THRESHOLD;
    let rise = distances.threshold().saturating_sub(LEAST_THRESHOLD);
    let with_margin = LEAST_THRESHOLD + rise + rise * SHORT_LESSON / windows.max(1);
    // The margin is a guess at windows that nobody saw. It must neither blind the detector, nor have a
    // healthy machine taken for a faulty one.
    if distances.needed() <= HIGHEST { with_margin.min(HIGHEST) } else { with_margin }
}

/// How many of so many `windows` may be anomalous though nothing has moved: a knock's, and one or two in a
/// hundred. A shift would then only drag the model to the part of a state that the lesson happened to see.
fn by_chance(windows: u32) -> u32 {
    (4 + windows / 64).min(windows / 5)
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;

    /// The threshold after a lesson of 20 windows, whose second half has these scores.
    fn threshold(scores: [f32; 10]) -> f32 {
        let mut distances = Distances::zeroed();
        scores.iter().for_each(|score| distances.add((score * LEAST_THRESHOLD as f32) as u32));
        shifted_threshold(&distances, 20) as f32 / LEAST_THRESHOLD as f32
    }

    #[test]
    fn only_what_a_lesson_has_seen_can_take_the_threshold_beyond_the_highest() {
        assert_eq!(threshold([0.5; 10]), 1.0);
        assert_eq!(threshold([0.6, 1.7, 2.5, 2.6, 0.7, 1.0, 0.8, 1.4, 0.8, 0.5]), 3.0);
        assert!(threshold([1.6, 2.7, 3.5, 3.6, 1.7, 2.0, 1.8, 2.4, 1.8, 1.5]) > 3.0);
    }
}
