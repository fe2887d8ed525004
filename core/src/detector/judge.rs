//! From a full window, or a gap, to a verdict.
//!
//! The steps are never inlined, so that they take turns with the stack.

use super::{Detector, Stage};
use crate::level::Level;
use crate::rise::Worst;
use crate::verdict::{Cause, Score, Status, Verdict};
use crate::watch::Window;
use crate::window::Fault;

/// What the steps so far have made of a sound window.
struct Evidence {
    /// The score by the model's own threshold, whatever firmware has set.
    own_score: Score,
    worst: Worst,
    /// Whether any rise counts. One band of many may grow for long before most windows are anomalous.
    may_rise: bool,
}

impl Detector<'_> {
    /// Judges a window that is `full`, or else the gap before the latest sample.
    #[inline(never)]
    pub(super) fn judge(&mut self, full: bool, ended: &mut dyn FnMut(Stage)) {
        (self.after_gap, self.state, self.score) = (false, (None, false), Score::default());
        if !full {
            return self.note_fault(Status::Gap, Cause::UNUSED);
        }
        let mut fault = self.take_window();
        if self.model.kernels.detector.context.is_some_and(|explain| explain(self, &mut fault)) {
            self.status = Status::UnknownContext;
            return;
        }
        ended(Stage::Features);
        if let (Some(take), None) = (self.eager_lesson().map(|lesson| lesson.take), fault) {
            self.status = Status::Learning;
            return take(self);
        }
        self.search.measure(|| ended(Stage::Network));
        self.judge_measured(fault);
    }

    /// The verdict on the window or gap that was judged last.
    #[doc(hidden)]
    #[inline(never)]
    pub fn verdict(&self) -> Verdict {
        let Self { score, status, .. } = *self;
        let anomalous = score > Score::THRESHOLD;
        let alarm = self.watch.is_alarm(&self.model.contents.rules());
        let has_cause = anomalous || alarm || status == Status::UnknownContext;
        let cause = if has_cause { self.blame.cause } else { Cause::NONE };
        let window = Verdict { score, anomalous, alarm, status, cause, ..Verdict::default() };
        window.with_health(self.health())
    }

    #[inline(never)]
    fn judge_measured(&mut self, fault: Option<Fault>) {
        let own_score = self.find_score(fault.is_some());
        // An overload is the machine's doing, but a lesson cannot learn from clipped samples.
        if let Some(fault) = fault.filter(|it| !it.is_overload || self.eager_lesson().is_some()) {
            // In a cause, the channels are numbered after the features.
            let cause = (self.model.sizes.features as u16).wrapping_add(fault.channel);
            return self.note_fault(fault.status, cause);
        }
        self.status = Status::Ok;
        let evidence = &mut self.weigh(own_score);
        if self.shows_fault(evidence) || evidence.may_rise {
            let cause = &self.search.matched(self.baseline.added()).cause();
            self.lay_blame(evidence, cause);
        }
        self.follow(evidence);
    }

    /// Gives the search the window's features, and gives any sensor fault.
    #[inline(never)]
    fn take_window(&mut self) -> Option<Fault> {
        let (fault, mut part, mut first) = (self.front_end.window.inspect(), 0, 0);
        let observes_all = self.is_learning() || self.has_learned_states();
        self.search.is_clipped = false;
        while first < self.search.back_end.scaled.len()
            && let Some(count) = self.measure_part(part)
        {
            self.take_features(first, count, observes_all);
            (part, first) = (part + 1, first + count);
        }
        self.front_end.move_on(fault);
        fault
    }

    #[inline(never)]
    pub(super) fn measure_part(&mut self, part: usize) -> Option<usize> {
        let steps = (&self.model.steps, &self.model.kernels.features);
        self.front_end.measure(part, steps, self.search.back_end.scratch)
    }

    #[inline(never)]
    fn take_features(&mut self, first: usize, count: usize, observes_all: bool) {
        let centres = self.baseline.centres();
        self.search.take_features((first, count), centres, self.measured, observes_all);
    }

    /// Sets the score, which is anomalous if the window `has_fault`. Gives the model's own.
    #[inline(always)]
    fn find_score(&mut self, has_fault: bool) -> Score {
        let found = self.search.find(self.baseline.added());
        let own_score = self.model.contents.scoring.score(found.total).times(self.baseline.gain());
        self.score = own_score.times(self.threshold_gain);
        if found.is_beyond_scale || has_fault {
            self.score = self.score.max(Score::JUST_OVER);
        }
        own_score
    }

    #[inline(never)]
    fn note_fault(&mut self, status: Status, cause: u16) {
        // Samples that are lost or no numbers leave nothing to score.
        if matches!(status, Status::Gap | Status::Invalid) {
            self.score = Score::JUST_OVER;
        }
        (self.status, self.blame.cause) = (status, Cause::one(cause));
        self.watch.push_fault(&self.model.contents.rules());
    }

    #[inline(always)]
    fn weigh(&mut self, own_score: Score) -> Evidence {
        let (found, level) = (self.search.found(), self.watch.level());
        self.state = (found.state, found.standstill);
        let may_rise =
            own_score > Score::THRESHOLD || found.is_beyond_scale || level > Level::Normal;
        let mut evidence = Evidence { own_score, worst: Worst::new(level), may_rise };
        if let Some(add_bounds) = self.model.kernels.detector.bounds {
            add_bounds(self, &mut evidence.worst);
        }
        evidence
    }

    /// Takes in the model's absolute limits.
    pub(super) fn add_bounds(&mut self, worst: &mut Worst) {
        // The search has the features less what the context explains.
        let measured = if self.model.contents.context.is_present() { &*self.measured } else { &[] };
        for bound in self.model.contents.bounds.iter() {
            let index = usize::from(bound.feature);
            let searched = || {
                let centre = self.baseline.centres().get(index)?;
                Some(centre.saturating_add(self.search.distance(index)?))
            };
            if let Some(value) = measured.get(index).copied().or_else(searched) {
                worst.add_bound(bound.feature, bound.level(value));
            }
        }
    }

    fn shows_fault(&self, evidence: &Evidence) -> bool {
        self.score > Score::THRESHOLD || evidence.worst.is_bound_passed
    }

    /// Whether the machine stands still, with nothing grossly wrong.
    fn stands(&self, Evidence { worst, .. }: &Evidence) -> bool {
        self.state.1 && !worst.is_bound_passed && !worst.is_gross()
    }

    /// Finds what has risen in a window with this `cause`, and keeps that if it says anything new.
    #[inline(never)]
    fn lay_blame(&mut self, evidence: &mut Evidence, cause: &Cause) {
        let model = self.model;
        if let Some(add_anomaly) = model.kernels.rise.anomaly.filter(|_| evidence.may_rise) {
            let found = &self.search.matched(self.baseline.added());
            add_anomaly(&mut evidence.worst, found, evidence.own_score, cause);
        }
        let (shows_fault, stands, level) =
            (self.shows_fault(evidence), self.stands(evidence), self.watch.level());
        // Other windows leave the blame for an alarm or a warning as it is. One that stands says
        // nothing of how the machine ran, and a normal one can only explain a change.
        let may_blame = match stands {
            true => shows_fault && level < Level::Warning,
            false => {
                level == Level::Changed
                    || (level > Level::Changed && !self.blame.names_a_feature(model))
            }
        };
        if (shows_fault && !stands) || (may_blame && !self.watch.is_alarm(&model.contents.rules()))
        {
            let found = &self.search.matched(self.baseline.added());
            self.blame.set(found, cause, evidence.worst.risen());
        }
    }

    /// Adds the window to the alarm, the trend and the level.
    #[inline(never)]
    fn follow(&mut self, evidence: &Evidence) {
        let (rules, found) = (&self.model.contents.rules(), self.search.found());
        if self.stands(evidence) {
            return self.watch.push_standstill(rules, !self.blame.names_a_feature(self.model));
        }
        // A standstill has no share in the trend, but this one has something grossly wrong.
        let trend_share = if found.standstill { 1 << 16 } else { found.trend_share };
        let window = Window {
            score: self.score,
            own_score: evidence.own_score.times(trend_share),
            gain: self.threshold_gain,
            finding: evidence.worst.finding(),
            is_quieter: self.score > Score::THRESHOLD && self.blame.is_quieter,
        };
        self.watch.push(rules, &window);
    }
}
