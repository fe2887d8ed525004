//! The application's lights and buttons, as C sees them.

use misfit_core::Verdict;
use misfit_firmware::{Button, Condition};

use crate::verdict::misfit_verdict;

/// What the application is doing. `misfit monitor` gives the reason for a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum misfit_condition {
    /// There is no model or a blank one, or no window is full yet.
    MISFIT_CONDITION_IDLE = 0,
    /// It watches, and the alarm is off. The verdict has the level.
    MISFIT_CONDITION_WATCHING = 1,
    /// The alarm is on.
    MISFIT_CONDITION_ALARM = 2,
    /// It is in a lesson.
    MISFIT_CONDITION_LEARNING = 3,
    /// It is in a lesson in which new states have stopped turning up.
    MISFIT_CONDITION_SETTLED = 4,
    /// It has just refused a button's lesson, which looked like a fault.
    MISFIT_CONDITION_REFUSED = 5,
    /// A transfer from the PC keeps it from watching.
    MISFIT_CONDITION_PAUSED = 6,
    /// It cannot watch: no samples come, or at the wrong rate, or the model was refused.
    MISFIT_CONDITION_FAULT = 7,
}

/// What came of a poll.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct misfit_app_status {
    /// The latest one.
    pub verdict: misfit_verdict,
    /// For the lights.
    pub condition: misfit_condition,
    /// For the alarm output: the alarm is on, or the board cannot watch.
    pub needs_attention: bool,
    /// More work is waiting, so poll again before you sleep.
    pub is_busy: bool,
    /// Zero. Later versions may use it.
    pub reserved: [u8; 5],
}

impl misfit_app_status {
    pub(super) fn new(shown: Condition, verdict: Verdict, is_busy: bool) -> Self {
        use Condition::*;
        use misfit_condition::*;
        let condition = match shown {
            Idle => MISFIT_CONDITION_IDLE,
            Watching(_) | Changed(_) | Warning(_) | Danger(_) => MISFIT_CONDITION_WATCHING,
            Alarm => MISFIT_CONDITION_ALARM,
            Learning | LearningInAlarm => MISFIT_CONDITION_LEARNING,
            Settled => MISFIT_CONDITION_SETTLED,
            Refused => MISFIT_CONDITION_REFUSED,
            Paused => MISFIT_CONDITION_PAUSED,
            _ => MISFIT_CONDITION_FAULT,
        };
        // The application stores its lessons itself, so no verdict has `learned` set.
        let (verdict, needs_attention) =
            (misfit_verdict::new(verdict, true), shown.needs_attention());
        Self { verdict, condition, needs_attention, is_busy, reserved: [0; _] }
    }
}

/// What a user can ask for at the board: one of `MISFIT_BUTTON_*`.
pub type misfit_button = u8;

/// Silence the alarm until things get worse.
pub const MISFIT_BUTTON_ACKNOWLEDGE: misfit_button = 0;
/// Relearn after remounting. A model that began blank adds to what it knows instead.
pub const MISFIT_BUTTON_LEARN: misfit_button = 1;
/// Add the present state to what is normal.
pub const MISFIT_BUTTON_ADD: misfit_button = 2;
/// End a lesson that adds states, and keep what it found.
pub const MISFIT_BUTTON_FINISH: misfit_button = 3;
/// Give the latest lesson again, and accept it even if it looks like a fault.
pub const MISFIT_BUTTON_FORCE: misfit_button = 4;
/// Go back to the model as trained.
pub const MISFIT_BUTTON_FORGET: misfit_button = 5;

pub(super) fn button(number: misfit_button) -> Option<Button> {
    Some(match number {
        MISFIT_BUTTON_ACKNOWLEDGE => Button::Acknowledge,
        MISFIT_BUTTON_LEARN => Button::Learn,
        MISFIT_BUTTON_ADD => Button::Add,
        MISFIT_BUTTON_FINISH => Button::Finish,
        MISFIT_BUTTON_FORCE => Button::Force,
        MISFIT_BUTTON_FORGET => Button::Forget,
        _ => return None,
    })
}
