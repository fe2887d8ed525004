//! From a full window, or a gap, to a verdict.
//!
//! The steps are never inlined, so that they take turns with the stack.

use super::lesson::Lesson;
use super::{Detector, Stage};
use crate::level::Level;
use crate::rise::Worst;
use crate::verdict::{Cause, Score, Status, Verdict};
use crate::watch::Window;
use crate::window::Fault;

impl Detector<'_> {
    /// The verdict on a window that is `full`, or else on the gap before the latest sample.
    #[inline(never)]
    pub(super) fn judge(&mut self, full: bool, ended: &mut dyn FnMut(Stage)) -> Verdict {
        (self.after_gap, self.state) = (false, (None, false));
        let (score, status) = if full {
            self.score_window(ended)
        } else {
            self.note_fault(Cause::NONE);
            (Score::JUST_OVER, Status::Gap)
        };
        self.verdict(score, status)
    }

    #[inline(never)]
    fn verdict(&self, score: Score, status: Status) -> Verdict {
        let anomalous = score > Score::THRESHOLD;
        let alarm = self.watch.is_alarm(&self.model.contents.rules());
        let has_cause = anomalous || alarm || status == Status::UnknownContext;
        let cause = if has_cause { self.blame.cause } else { Cause::NONE };
        let window = Verdict { score, anomalous, alarm, status, cause, ..Verdict::default() };
        window.with_health(self.health())
    }

    #[inline(never)]
    fn note_fault(&mut self, cause: Cause) {
        self.blame.cause = cause;
        self.watch.push_fault(&self.model.contents.rules());
    }

    fn score_window(&mut self, ended: &mut dyn FnMut(Stage)) -> (Score, Status) {
        let lesson = Lesson::running(&self.lesson).map(|lesson| lesson.take);
        let mut fault = self.take_window();
        if self.model.kernels.detector.context.is_some_and(|explain| explain(self, &mut fault)) {
            return (Score::default(), Status::UnknownContext);
        }
        ended(Stage::Features);
        if let (Some(take), None) = (lesson, fault) {
            take(self);
            return (Score::default(), Status::Learning);
        }
        self.search.measure(|| ended(Stage::Network));
        self.search_and_watch(fault)
    }

    #[inline(never)]
    fn take_window(&mut self) -> Option<Fault> {
        let observes_all =
            self.is_learning() || self.model.has_learned_states(self.baseline.added());
        let (front_end, centres) = (&mut self.front_end, self.baseline.centres());
        self.search.take_window(front_end, centres, self.measured, observes_all)
    }

    #[inline(never)]
    fn search_and_watch(&mut self, fault: Option<Fault>) -> (Score, Status) {
        let is_learning = self.is_learning();
        let Self { model, search, baseline, watch, blame, measured, .. } = self;
        let mut found = search.find(baseline.added());
        let own_score = model.contents.scoring.score(found.total).times(baseline.gain());
        let mut score = own_score.times(self.threshold_gain);
        if found.is_beyond_scale || fault.is_some() {
            score = score.max(Score::JUST_OVER);
        }
        // An overload is the machine's doing, but a lesson cannot learn from clipped samples.
        if let Some(fault) = fault.filter(|fault| !fault.is_overload || is_learning) {
            // In a cause, the channels are numbered after the features.
            self.note_fault(Cause::one(
                (self.model.sizes.features as u16).wrapping_add(fault.channel),
            ));
            let is_scored = fault.status != Status::Invalid;
            return (if is_scored { score } else { Score::JUST_OVER }, fault.status);
        }
        self.state = (found.state, found.standstill);

        let (anomalous, level) = (score > Score::THRESHOLD, watch.level());
        let (mut worst, rules) = (Worst::new(level), &model.contents.rules());
        if let Some(add_bounds) = model.kernels.rise.bounds {
            // The search has the features less what the context explains.
            let measured = if model.kernels.detector.context.is_some() { &**measured } else { &[] };
            add_bounds(&mut worst, &found, baseline.centres(), measured);
        }
        // The level keeps to the model's own threshold, whatever firmware has set. One band of many
        // may grow for long before most windows pass it.
        let may_rise =
            own_score > Score::THRESHOLD || found.is_beyond_scale || level > Level::Normal;
        let mut stands = found.standstill && !worst.is_bound_passed;
        if anomalous || may_rise || worst.is_bound_passed {
            let cause = &found.cause();
            if let Some(add_anomaly) = model.kernels.rise.anomaly.filter(|_| may_rise) {
                add_anomaly(&mut worst, &found, own_score, cause);
            }
            stands &= !worst.is_gross();
            let shows_fault = anomalous || worst.is_bound_passed;
            // Other windows leave the blame for an alarm or a warning as it is. One that stands says
            // nothing of how the machine ran, and a normal one can only explain a change.
            let may_blame = match stands {
                true => shows_fault && level < Level::Warning,
                false => {
                    level == Level::Changed
                        || (level > Level::Changed && !blame.names_a_feature(model))
                }
            };
            if (shows_fault && !stands) || (may_blame && !watch.is_alarm(rules)) {
                blame.set(&found, cause, worst.risen());
            }
        }
        if stands {
            watch.push_standstill(rules, !blame.names_a_feature(model));
        } else {
            let share = if found.standstill { 1 << 16 } else { found.trend_share };
            let (own_score, gain) = (own_score.times(share), self.threshold_gain);
            let (finding, is_quieter) = (worst.finding(), anomalous && blame.is_quieter);
            watch.push(rules, &Window { score, own_score, gain, finding, is_quieter });
        }
        (score, Status::Ok)
    }
}
