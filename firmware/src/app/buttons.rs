//! What the buttons do, which is all that a board needs to learn with no PC.

use embedded_io::{Read, ReadReady, Write};

use super::App;
use super::lessons::{Kind, Teacher};
use crate::{Board, Button, Sensor, Slot};

/// The windows that a trained model relearns from, as `misfit relearn` does by default.
const RELEARNING_WINDOWS: u16 = 40;

impl<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'_, B, P, S, F> {
    pub(super) fn obey_buttons(&mut self) {
        let (pressed, Ok(running)) = (self.device.board.pressed(), &mut self.running) else {
            return;
        };
        let now_ms = self.device.board.now_ms();
        let kind = match pressed {
            Some(Button::Learn) if !running.model.is_self_taught() => {
                Kind::Relearn(RELEARNING_WINDOWS)
            }
            // Only the user knows when a machine has been through all of its states.
            Some(Button::Learn | Button::Add) if running.detector.is_blank() => {
                Kind::Learn(Some(u16::MAX))
            }
            Some(Button::Learn | Button::Add) => Kind::Learn(None),
            Some(Button::Force) => running.latest_kind,
            Some(Button::Finish) => return running.detector.finish_learning(),
            Some(Button::Forget) => return self.forget().unwrap_or_default(),
            Some(Button::Acknowledge) => return running.acknowledge(now_ms),
            None => return,
        };
        _ = running.begin_lesson(kind, Teacher::Buttons, pressed == Some(Button::Force));
    }
}
