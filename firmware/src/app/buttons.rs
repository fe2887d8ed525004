//! What the buttons do, which is all that a board needs to learn with no PC.

use embedded_io::{Read, ReadReady, Write};

use super::App;
use crate::{Board, Button, Sensor, Slot};

/// The windows that a trained model relearns from, as `misfit learn` does by default.
const RELEARNING_WINDOWS: u16 = 40;
/// A board is blind while it adds a state, so that ends after this many windows at the latest.
const MOST_ADDING_WINDOWS: u16 = 2000;

impl<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'_, '_, B, P, S, F> {
    pub(super) fn obey_buttons(&mut self) {
        let (pressed, Ok(running)) = (self.device.board.pressed(), &mut self.running) else {
            return;
        };
        match pressed {
            Some(Button::Learn) if !running.model.is_self_taught() => {
                running.learn(RELEARNING_WINDOWS);
            }
            // Only the user knows when a machine has been through all of its states.
            Some(Button::Learn | Button::Add) if running.detector.is_blank() => {
                _ = running.add(Some(u16::MAX));
            }
            Some(Button::Learn | Button::Add) => {
                _ = running.add_until_settled(MOST_ADDING_WINDOWS);
            }
            Some(Button::Finish) => running.detector.finish_learning(),
            Some(Button::Forget) => _ = self.device.after_flash_use(running.forget()),
            None => {}
        }
    }
}
