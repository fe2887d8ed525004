//! From a full window, or a gap, to a verdict.

use super::baseline::{Parts, times};
use super::lesson::Lesson;
use super::{Detector, Stage};
use crate::scale::scale_round_centres;
use crate::score::Measurement;
use crate::trend::Health;
use crate::verdict::{Cause, Score, Status, Verdict};
use crate::window::Fault;

impl Detector<'_> {
    /// The verdict on a window that is `full`, or else on the gap before the latest sample. This is
    /// the place for whatever follows the scores over time, as the alarm does.
    #[inline(never)]
    pub(super) fn judge(&mut self, full: bool, ended: &mut dyn FnMut(Stage)) -> Verdict {
        self.after_gap = false;
        (self.health.state, self.health.standstill) = (None, false);
        let (score, status) = if full {
            self.score_window(ended)
        } else {
            self.cause = Cause::NONE;
            (Score::JUST_OVER, Status::Gap)
        };
        let anomalous = score > Score::THRESHOLD;
        let alarm = self.alarm.push(self.model.contents.alarm, anomalous);
        let cause = if anomalous || alarm { self.cause } else { Cause::NONE };
        let Health { trend, warning, state, standstill } = self.health;
        Verdict { score, anomalous, alarm, status, cause, trend, warning, state, standstill }
    }

    /// Runs the stages on a full window, and notes the cause if it is anomalous.
    fn score_window(&mut self, ended: &mut dyn FnMut(Stage)) -> (Score, Status) {
        let (fault, in_range) = self.extract_and_scale();
        ended(Stage::Features);
        self.back_end.reconstruct();
        ended(Stage::Network);

        let measurement = self.measure();
        let Self { model, back_end, baseline, .. } = &*self;
        let trained = model.contents.scoring.score(measurement.total);
        let own = baseline.rescale(trained);
        let mut score = times(own, self.threshold_gain);
        // An overload is the machine's fault, but a lesson cannot learn from clipped samples.
        let is_machines = |fault: &Fault| fault.is_overload && !self.is_learning();
        if let Some(Fault { status, channel, .. }) = fault.filter(|fault| !is_machines(fault)) {
            // In a cause, the channels are numbered after the features.
            self.cause = Cause::one((back_end.scaled.len() as u16).wrapping_add(channel));
            let measured = if status == Status::Invalid { Score::default() } else { score };
            return (measured.max(Score::JUST_OVER), status);
        }
        if let Some(lesson) = Lesson::running(&self.lesson) {
            (lesson.steps.learn)(self, &measurement);
            return (Score::default(), Status::Learning);
        }
        if !(in_range || self.is_in_learned_state()) || fault.is_some() {
            score = score.max(Score::JUST_OVER);
        }
        if score > Score::THRESHOLD {
            self.cause = self.explain(&measurement);
        }
        // The warning has a level of its own, which a threshold set by firmware must not move.
        self.follow(own, &measurement);
        (score, Status::Ok)
    }

    /// Notes the window's state, and moves the trend unless the machine stands.
    #[inline(always)]
    fn follow(&mut self, mut score: Score, measurement: &Measurement) {
        if self.is_in_learned_state() {
            score = self.enter_learned_state(score);
        }
        let rule = &self.model.contents.trend;
        if let Some(matched) = &measurement.matched {
            self.health.state = Some(matched.index);
            self.health.standstill = rule.is_standstill(matched.index);
        }
        if !self.health.standstill {
            rule.follow(&mut self.health, score);
        }
    }

    /// Fills the back end's scaled features, each round its centre in the baseline. Gives any
    /// sensor fault, whether all of them stayed within 16 bits, and whether any is an envelope's.
    fn extract_and_scale(&mut self) -> (Option<Fault>, bool) {
        let Self { model, front_end, back_end, baseline, lesson, measured, .. } = self;
        let mut measured = measured.iter_mut();
        let (is_observing, lesson) = (baseline.is_observing(), Lesson::running(lesson));
        let Parts { mut centres, mut observation, .. } = baseline.parts();
        let mut scaled = &mut *back_end.scaled;
        let (mut done, mut in_range) = (0, true);
        let fault = front_end.follow(&model.steps, back_end.scratch, |features, fault| {
            let scaled = scaled.split_off_mut(..features.len()).unwrap_or_default();
            let centres = centres.split_off_mut(..features.len()).unwrap_or_default();
            features.iter().zip(&mut measured).for_each(|(&feature, slot)| *slot = feature);
            if let (Some(lesson), None) = (lesson, fault) {
                (lesson.steps.observe)(lesson, features, centres);
            }
            if is_observing {
                observation.set(done, features, centres);
            }
            let scales = (model.contents.scales, &*centres);
            in_range &= scale_round_centres((features, done), scales, scaled);
            done += features.len();
        });
        (fault, in_range)
    }
}
