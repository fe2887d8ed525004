//! What the application needs of a board besides its port, sensor and slots.

use ed25519_compact::{PublicKey, Signature};
use misfit_core::{Rise, Score, Verdict};

use crate::AlarmLog;

/// A board's clock, sleep, lights and buttons.
pub trait Board {
    /// The name that the host is told, in at most 24 bytes.
    const NAME: &'static str;

    /// The time since reset.
    fn now_ms(&mut self) -> u64;

    /// The same in microseconds, on a board whose processor and sensor keep real time, as an
    /// emulator's do not. With it, the board refuses a model that it cannot keep up with, and
    /// checks its sensor's rate.
    fn now_us(&mut self) -> Option<u64> {
        None
    }

    /// Called on every pass of the main loop. The longest pass checks a model's signature.
    fn feed_watchdog(&mut self) {}

    /// Sleeps, and wakes before the sensor's or the port's buffer can fill.
    fn sleep(&mut self) {}

    /// Called on every pass, to drive the lights and the alarm output.
    fn show(&mut self, _condition: Condition) {}

    /// Called with each verdict on the sensor's samples, as for a radio.
    fn note(&mut self, _verdict: Verdict) {}

    /// The button that was pressed since the last call.
    fn pressed(&mut self) -> Option<Button> {
        None
    }

    /// The Ed25519 key that must have signed any new model, and any order from the host.
    fn key(&self) -> Option<[u8; 32]> {
        None
    }

    /// Checks an Ed25519 signature. A board that never has a key saves 15 KB by answering `false`.
    fn is_signed(&self, bytes: &[u8], key: [u8; 32], signature: [u8; 64]) -> bool {
        is_signed(bytes, key, signature)
    }

    /// The model to run while flash holds none.
    fn built_in_model(&self) -> Option<&'static [u8]> {
        None
    }

    /// The chip's unique number. With it, an order that was signed for another board is no good here.
    fn chip_id(&self) -> u64 {
        0
    }

    /// Where to keep the latest alarms for `misfit alarms`: an [`AlarmRing`](crate::AlarmRing).
    fn alarms(&mut self) -> Option<&mut dyn AlarmLog> {
        None
    }

    /// The ticks of a fast timer since the last call, for `misfit emulate --profile`.
    fn lap(&mut self) -> u32 {
        0
    }
}

/// The default of [`Board::is_signed`].
pub fn is_signed(bytes: &[u8], key: [u8; 32], signature: [u8; 64]) -> bool {
    PublicKey::new(key).verify(bytes, &Signature::new(signature)).is_ok()
}

/// What a board shows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Condition {
    /// There is no model or a blank one, or no window is full yet.
    Idle,
    /// The alarm is off, the level is normal, and the last window had this score.
    Watching(Score),
    /// It is in a lesson.
    Learning,
    /// The alarm is on.
    Alarm,
    /// It cannot watch: the sensor has failed or the stored model was refused.
    Fault,
    /// The alarm is off, and the level is `changed`.
    Changed(Rise),
    /// The alarm is off, and the level is `warning`.
    Warning(Rise),
    /// The level is `danger`, and the alarm has been acknowledged.
    Danger(Rise),
    /// As `Learning`, but new states have stopped turning up, so the lesson may be ended.
    Settled,
    /// The host keeps it from watching, with a recording at other settings or a long transfer.
    Paused,
    /// It is in a lesson that began during an alarm, which holds until the lesson is kept.
    LearningInAlarm,
    /// It has just refused a lesson at the buttons, which looked like a fault.
    Refused,
}

impl Condition {
    /// Whether the alarm output is on. A board that cannot watch must not look healthy.
    pub fn needs_attention(self) -> bool {
        use Condition::*;
        matches!(self, Alarm | LearningInAlarm | Refused | Fault | Paused)
    }
}

/// What a user can ask for at the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Button {
    /// Take the next windows as normal. A model that began blank adds them to what it knows.
    Learn,
    /// Go back to the model as trained.
    Forget,
    /// Add the present state to what is normal, and keep the rest.
    Add,
    /// End a lesson that adds states, and keep what it found.
    Finish,
    /// Silence the alarm until things get worse.
    Acknowledge,
    /// Give the latest lesson again, and accept it even if it looks like a fault.
    Force,
}
