//! A lesson, from its start to its place in flash.
//!
//! ```text
//! at the buttons:  Running ───────────────────────→ stored
//! from the host:   Running → Waiting ─ Order::Keep → stored
//!                     └─────────┴─ the host has gone → as before the lesson
//! either:          Running ─ it looks like a fault → as before the lesson
//! ```

use core::mem;

use embedded_io::{Read, ReadReady, Write};
use misfit_core::LessonOutcome;
use misfit_core::link::{LessonState, Refusal, Topic, is_near_nominal};

use super::{App, running_model::RunningModel};
use crate::{Board, Sensor, Slot};

/// A board is blind during a lesson, so one that never settles ends after this many windows.
const MOST_WINDOWS: u16 = 2000;
/// How long a finished lesson waits for the host to keep it: time for several repeats of the order.
const WAITING_MS: u64 = 10_000;
/// How long a first lesson at the buttons goes on once it has settled. Its teacher needs time to
/// take the machine to its next state, but may also have walked away.
const PATIENCE_MS: u64 = 5 * 60_000;

/// Which of the detector's lessons, and how many windows it takes.
#[derive(Clone, Copy)]
pub enum Kind {
    /// Without a number it ends once it has settled.
    Learn(Option<u16>),
    Relearn(u16),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Teacher {
    Host,
    Buttons,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Over,
    Running { teacher: Teacher, ends_once_settled: bool, settled_at_ms: Option<u64> },
    Waiting { until_ms: u64 },
}

impl<F: Slot> RunningModel<'_, F> {
    /// Starts a lesson, in place of any that has not been kept.
    pub fn begin_lesson(
        &mut self,
        kind: Kind,
        teacher: Teacher,
        force: bool,
    ) -> Result<(), Refusal> {
        self.give_up_lesson();
        log!("a lesson begins");
        match kind {
            Kind::Learn(windows) => (self.detector.learn(windows.or(Some(MOST_WINDOWS))))
                .map_err(|_| Refusal::TooLittleRam { available: self.memory_bytes })?,
            Kind::Relearn(windows) => self.detector.relearn(windows),
        }
        if force {
            self.detector.force_lesson();
        }
        // The samples so far may hold the shake of the hand that pressed the button.
        self.detector.restart();
        (self.latest_kind, self.history_before) = (kind, self.detector.history());
        let ends_once_settled = matches!(kind, Kind::Learn(None));
        self.phase = Phase::Running { teacher, ends_once_settled, settled_at_ms: None };
        Ok(())
    }

    /// Goes back to how it was before a lesson that has not been kept.
    fn give_up_lesson(&mut self) {
        if mem::replace(&mut self.phase, Phase::Over) == Phase::Over {
            return;
        }
        log!("the lesson is given up");
        self.detector.cancel_lesson();
        if self.has_learned() {
            self.detector.forget();
            // This fails only for an empty baseline, and then the model is as trained.
            _ = self.detector.restore(self.baselines.stored());
            _ = self.detector.resume(&self.history_before);
            self.is_unsaved = false;
        }
        self.detector.restart();
    }

    pub fn lesson_state(&self) -> LessonState {
        match self.phase {
            Phase::Running { .. } => LessonState::Running,
            Phase::Waiting { .. } => LessonState::Waiting,
            Phase::Over if self.is_unsaved => LessonState::Unsaved,
            Phase::Over if self.detector.baseline().is_some() => LessonState::Saved,
            Phase::Over => LessonState::None,
        }
    }

    /// Whether a lesson is running in which new states have stopped turning up.
    pub fn is_settled(&mut self) -> bool {
        self.detector.is_learning() && self.detector.lesson().is_some_and(|it| it.is_settled())
    }

    /// Whether the latest lesson has changed what is normal.
    fn has_learned(&mut self) -> bool {
        let outcome = self.detector.lesson().map(|lesson| lesson.outcome);
        matches!(outcome, Some(LessonOutcome::Learned | LessonOutcome::NoRoom))
    }
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'_, B, P, S, F> {
    /// Takes a lesson to its next phase when that is due.
    #[inline(never)] // See `App::poll`.
    pub(super) fn tend_lesson(&mut self) {
        let Ok(running) = &mut self.running else { return };
        let now_ms = self.device.board.now_ms();
        let has_host = self.device.link.topic(now_ms) == Topic::Lesson;
        match running.phase {
            Phase::Over => {}
            Phase::Waiting { until_ms } if has_host && now_ms < until_ms => {}
            Phase::Waiting { .. } => running.give_up_lesson(),
            Phase::Running { teacher: Teacher::Host, .. } if !has_host => running.give_up_lesson(),
            Phase::Running { teacher, ends_once_settled, settled_at_ms } => {
                let settled_at_ms = running.is_settled().then(|| settled_at_ms.unwrap_or(now_ms));
                running.phase = Phase::Running { teacher, ends_once_settled, settled_at_ms };
                let is_left = |at_ms| teacher == Teacher::Buttons && now_ms - at_ms >= PATIENCE_MS;
                if settled_at_ms.is_some_and(|at_ms| ends_once_settled || is_left(at_ms)) {
                    running.detector.finish_learning();
                }
                if running.detector.is_learning() {
                    return;
                }
                let outcome = running.detector.lesson().map(|lesson| lesson.outcome);
                if teacher == Teacher::Buttons && outcome == Some(LessonOutcome::Refused) {
                    running.refused_at_ms = Some(now_ms);
                }
                if teacher == Teacher::Host && running.has_learned() {
                    running.phase = Phase::Waiting { until_ms: now_ms + WAITING_MS };
                } else {
                    _ = self.keep_lesson();
                }
            }
        }
    }

    /// Ends the lesson, and stores what it has found.
    pub(super) fn keep_lesson(&mut self) -> Result<(), Refusal> {
        let running = self.running.as_mut().map_err(|why| *why)?;
        running.detector.finish_learning();
        if running.phase == Phase::Over || running.detector.is_learning() {
            return Ok(());
        }
        running.phase = Phase::Over;
        running.detector.restart();
        if !running.has_learned() {
            return Ok(());
        }
        (running.last, running.refused_at_ms) = (None, None);
        let rate_hz = (self.device.sampler.as_ref())
            .filter(|sampler| running.input() == Some(sampler.input()))
            .and_then(|sampler| sampler.measured_hz())
            .filter(|&hz| running.source.is_some_and(|it| is_near_nominal(hz, it.rate_hz)));
        let saved =
            running.baselines.save(running.detector.baseline().unwrap_or_default(), rate_hz);
        running.is_unsaved = saved.is_err();
        log!("the lesson is kept");
        self.device.after_flash_use(saved)
    }

    /// Goes back to the model as trained, now and after a reset.
    pub(super) fn forget(&mut self) -> Result<(), Refusal> {
        let running = self.running.as_mut().map_err(|why| *why)?;
        if !running.baselines.stored().is_empty() {
            self.device.after_flash_use(running.baselines.save(&[], None))?;
        }
        running.detector.forget();
        (running.phase, running.is_unsaved) = (Phase::Over, false);
        running.last = running.last.filter(|_| !running.detector.is_blank());
        Ok(())
    }
}
