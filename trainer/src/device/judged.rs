//! A board's verdict, in whichever message it came.

use misfit_core::link::Message;
use misfit_core::{Changes, Verdict};

/// What a board made of one window.
pub struct Judged {
    /// The index of the window's last sample.
    pub sample: u64,
    /// The board's clock.
    pub at_ms: u64,
    /// With its health, if the board sent details.
    pub verdict: Verdict,
    /// None unless it did.
    pub changes: Changes,
}

impl Judged {
    /// The verdict in `message`, if it has one.
    pub fn in_message(message: Message) -> Option<Self> {
        match message {
            Message::Verdict { sample, at_ms, verdict } => {
                Some(Self { sample, at_ms, verdict, changes: Changes::default() })
            }
            Message::Details { sample, at_ms, verdict, health, changes } => {
                Some(Self { sample, at_ms, verdict: verdict.with_health(health), changes })
            }
            _ => None,
        }
    }
}
