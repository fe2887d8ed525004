//! Verdicts on events. An event takes the place of a window, and goes through the same stages.

use super::blame::Blame;
use super::{Detector, Stage};
use crate::verdict::{Cause, Score, Status, Verdict};
use crate::window::trigger::Trigger;

impl Detector<'_> {
    /// Says that an event starts with the next sample, as when firmware switches the motor on. One
    /// that was open is dropped. It does nothing unless the model [`has_events`](crate::Model::has_events).
    pub fn start_event(&mut self) {
        if let Some(event) = self.model.steps.event() {
            self.restart();
            self.front_end.trigger(event).expect();
        }
    }

    /// Says that the event has ended with the latest sample, and gives its verdict. There is none if
    /// a push has given it already. If nothing has moved since [`Self::start_event`], that is judged.
    pub fn end_event(&mut self) -> Option<Verdict> {
        let is_due = self.with_trigger(|trigger| trigger.end());
        if is_due {
            self.judge_event(true, &mut |_| ());
        }
        self.with_trigger(|trigger| {
            trigger.rest();
            false
        });
        is_due.then(|| self.verdict())
    }

    /// Takes the row that has just come, and says whether it has judged anything.
    #[inline(always)]
    pub(super) fn take_event_row(&mut self, ended: &mut dyn FnMut(Stage)) -> bool {
        let has_ended = self.with_trigger(|trigger| trigger.take_row());
        let is_due = has_ended || self.after_gap;
        if is_due {
            self.judge_event(has_ended, ended);
        }
        is_due
    }

    /// Judges an event that `has_ended`, or else a gap.
    #[inline(always)]
    fn judge_event(&mut self, has_ended: bool, ended: &mut dyn FnMut(Stage)) {
        self.is_overdue = has_ended && self.with_trigger(|trigger| trigger.is_overdue());
        self.judge(has_ended, ended);
        if core::mem::take(&mut self.is_overdue) {
            self.raise_alarm();
        }
    }

    /// `false` for a model without events.
    #[inline(never)] // The trigger is not on the stack while an event is judged.
    fn with_trigger(&mut self, ask: fn(&mut Trigger) -> bool) -> bool {
        self.model.steps.event().is_some_and(|event| ask(&mut self.front_end.trigger(event)))
    }

    #[inline(never)]
    fn raise_alarm(&mut self) {
        // It cannot wait for further events to agree, so it casts all the votes itself.
        let rules = &self.model.contents.rules();
        (0..rules.alarm.needed).for_each(|_| self.watch.push_fault(rules));
        if self.status == Status::Ok {
            // The duration is the first feature.
            let distances = [self.search.distance(0).unwrap_or(0), 0, 0];
            self.blame = Blame { moved: Cause::one(0), distances, ..Blame::only(Cause::one(0)) };
        }
        self.score = self.score.max(Score::JUST_OVER);
    }
}
