//! Verdicts on events. An event takes the place of a window, and goes through the same stages.

use super::blame::Blame;
use super::{Detector, Stage};
use crate::verdict::{Cause, Score, Status, Verdict};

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
        let event = self.model.steps.event()?;
        let verdict = self.front_end.trigger(event).end().then(|| self.judge_event(&mut |_| ()));
        self.front_end.trigger(event).rest();
        verdict
    }

    /// Takes the row that has just come, and gives any verdict that is due.
    #[inline(never)]
    pub(super) fn take_event_row(&mut self, ended: &mut dyn FnMut(Stage)) -> Option<Verdict> {
        match self.has_row_ended_event()? {
            true => Some(self.judge_event(ended)),
            false => self.after_gap.then(|| self.judge(false, ended)),
        }
    }

    // The steps below are never inlined, so that they take turns with the stack.

    #[inline(never)]
    fn has_row_ended_event(&mut self) -> Option<bool> {
        Some(self.front_end.trigger(self.model.steps.event()?).take_row())
    }

    #[inline(never)]
    fn is_overdue(&mut self) -> bool {
        self.model.steps.event().is_some_and(|event| self.front_end.trigger(event).is_overdue())
    }

    #[inline(always)]
    fn judge_event(&mut self, ended: &mut dyn FnMut(Stage)) -> Verdict {
        match self.is_overdue() {
            true => self.judge_overdue(ended),
            false => self.judge(true, ended),
        }
    }

    #[inline(never)]
    fn judge_overdue(&mut self, ended: &mut dyn FnMut(Stage)) -> Verdict {
        // No lesson may take an event that does not end for an example.
        let lesson = self.lesson.take();
        let mut verdict = self.judge(true, ended);
        self.lesson = lesson;
        self.raise_alarm(&mut verdict);
        verdict
    }

    #[inline(never)]
    fn raise_alarm(&mut self, verdict: &mut Verdict) {
        // It cannot wait for further events to agree, so it casts all the votes itself.
        let rules = &self.model.contents.rules();
        (0..rules.alarm.needed).for_each(|_| self.watch.push_fault(rules));
        if verdict.status == Status::Ok {
            // The duration is the first feature.
            let distances = [self.search.distance(0).unwrap_or(0), 0, 0];
            self.blame = Blame { moved: Cause::one(0), distances, ..Blame::only(Cause::one(0)) };
        }
        (verdict.score, verdict.anomalous) = (verdict.score.max(Score::JUST_OVER), true);
        (verdict.alarm, verdict.cause) = (self.watch.is_alarm(rules), self.blame.cause);
    }
}
