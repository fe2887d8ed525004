//! The clock from C, and lights and buttons that are only variables.

use core::cell::Cell;

use misfit_core::Verdict;
use misfit_firmware::{AlarmLog, Board, Button, Condition};

use super::{Shared, status::misfit_app_status};

/// What a pass shows to C, and what C has pressed.
pub struct Panel {
    pub pressed: Cell<Option<Button>>,
    /// Whether the latest pass judged a window.
    pub has_verdict: Cell<bool>,
    is_busy: Cell<bool>,
    condition: Cell<Condition>,
    verdict: Cell<Verdict>,
}

impl Panel {
    pub fn new() -> Self {
        let (pressed, has_verdict, is_busy, verdict) = Default::default();
        Self { pressed, has_verdict, is_busy, condition: Cell::new(Condition::Idle), verdict }
    }

    pub fn begin_pass(&self) {
        self.has_verdict.set(false);
        self.is_busy.set(true);
    }

    pub fn status(&self) -> misfit_app_status {
        misfit_app_status::new(self.condition.get(), self.verdict.get(), self.is_busy.get())
    }
}

/// What a board with a key has.
#[derive(Clone, Copy)]
pub struct Lock {
    pub key: [u8; 32],
    pub chip_id: u64,
    /// A pointer, so that only a program which sets a key links this code.
    pub is_signed: fn(&[u8], [u8; 32], [u8; 64]) -> bool,
}

pub struct CallbackBoard<L> {
    shared: &'static Shared,
    model: &'static [u8],
    alarms: Option<L>,
    /// C's clock at the last look, with its wraps counted.
    now_us: u64,
}

impl<L> CallbackBoard<L> {
    pub(super) fn new(shared: &'static Shared, model: &'static [u8], alarms: Option<L>) -> Self {
        Self { shared, model, alarms, now_us: 0 }
    }

    fn read_clock(&mut self) -> u64 {
        let config = &self.shared.config;
        // SAFETY: the header's contract.
        let micros = config.micros.map_or(0, |micros| unsafe { micros(config.context) });
        // A clock that is read across its own tick can step back a little, which is no wrap.
        let step = micros.wrapping_sub(self.now_us as u32);
        if self.now_us == 0 || step.wrapping_neg() > MOST_STEP_BACK_US {
            self.now_us += u64::from(step);
        }
        self.now_us
    }
}

/// Ten of the usual ticks.
const MOST_STEP_BACK_US: u32 = 10_000;

impl<L: AlarmLog> Board for CallbackBoard<L> {
    const NAME: &'static str = "board";

    fn now_ms(&mut self) -> u64 {
        self.read_clock() / 1000
    }

    fn now_us(&mut self) -> Option<u64> {
        Some(self.read_clock())
    }

    fn sleep(&mut self) {
        self.shared.panel.is_busy.set(false);
    }

    fn show(&mut self, condition: Condition) {
        self.shared.panel.condition.set(condition);
    }

    fn note(&mut self, verdict: Verdict) {
        self.shared.panel.verdict.set(verdict);
        self.shared.panel.has_verdict.set(true);
    }

    fn pressed(&mut self) -> Option<Button> {
        self.shared.panel.pressed.take()
    }

    fn key(&self) -> Option<[u8; 32]> {
        Some(self.shared.lock.get()?.key)
    }

    fn is_signed(&self, bytes: &[u8], key: [u8; 32], signature: [u8; 64]) -> bool {
        self.shared.lock.get().is_some_and(|lock| (lock.is_signed)(bytes, key, signature))
    }

    fn built_in_model(&self) -> Option<&'static [u8]> {
        Some(self.model).filter(|model| !model.is_empty())
    }

    fn chip_id(&self) -> u64 {
        self.shared.lock.get().map_or(0, |lock| lock.chip_id)
    }

    fn alarms(&mut self) -> Option<&mut dyn AlarmLog> {
        Some(self.alarms.as_mut()?)
    }
}
