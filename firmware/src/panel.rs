//! A 5 × 5 LED matrix, an alarm pin and two buttons.

use embedded_hal::digital::{InputPin, OutputPin};
use misfit_core::Score;

use crate::{Button, Condition};

/// A knock must not teach the board that a fault is normal, so a button has to be held.
const HOLD_MS: u64 = 1000;
/// The time that a board takes to stop shaking after a finger has left it.
const SETTLE_MS: u64 = 1000;

/// A 5 × 5 LED matrix, an alarm pin and two buttons.
pub struct Panel<O, I> {
    rows: [O; 5],
    columns: [O; 5],
    alarm: O,
    buttons: [(I, Press); 2],
    /// The row that [`Self::scan`] lit last.
    row: usize,
}

#[derive(Clone, Copy)]
enum Press {
    Up,
    Down { since_ms: u64 },
    Reported,
    Settling { since_ms: u64 },
    Stuck,
}

impl<O: OutputPin, I: InputPin> Panel<O, I> {
    /// An LED lights when its row is high and its column low. The buttons are low when pressed.
    pub fn new(rows: [O; 5], columns: [O; 5], alarm: O, learn: I, forget: I) -> Self {
        // A button that is down from the start may be stuck, so it first has to come up.
        let buttons = [(learn, Press::Stuck), (forget, Press::Stuck)];
        Self { rows, columns, alarm, buttons, row: 0 }
    }

    /// Sets the lights and the alarm pin. The picture stays with no further call, but its LEDs
    /// share their pins' current, so the more it has the dimmer each is.
    pub fn show(&mut self, condition: Condition) {
        self.light(condition, 0b11111);
    }

    /// Like [`Self::show`], but lights one row, the next at each call. Called every 3 ms, it makes
    /// a steady picture in which every row has the same time.
    pub fn scan(&mut self, condition: Condition) {
        self.row = (self.row + 1) % self.rows.len();
        self.light(condition, 1 << self.row);
    }

    fn light(&mut self, condition: Condition, lit_rows: u8) {
        // Each picture is whole rows crossed with whole columns, so that it can be shown at once.
        let (rows, columns) = match condition {
            Condition::Idle => (0b00100, 0b00100),
            Condition::Watching(score) => (0b10000, (1 << level(score)) - 1),
            Condition::Learning => (0b11111, 0b00100),
            Condition::Warning(_) => (0b01110, 0b01110),
            Condition::Alarm => (0b11111, 0b11111),
            Condition::Fault => (0b10001, 0b10001),
        };
        let rows = rows & lit_rows;
        // A pin that fails leaves no other way to say so. The old row goes dark before the next.
        self.rows.iter_mut().for_each(|row| _ = row.set_low());
        for (index, (row, column)) in self.rows.iter_mut().zip(&mut self.columns).enumerate() {
            _ = row.set_state((rows >> index & 1 == 1).into());
            _ = column.set_state((columns >> index & 1 == 0).into());
        }
        _ = self.alarm.set_state(condition.needs_attention().into());
    }

    /// The button that has now been held for a second. Learning is asked for again a second after
    /// the release, so that the lights answer at once and yet the finger is not learned.
    pub fn pressed(&mut self, now_ms: u64) -> Option<Button> {
        let mut pressed = None;
        for ((pin, press), button) in self.buttons.iter_mut().zip([Button::Learn, Button::Forget]) {
            *press = match (*press, pin.is_low().unwrap_or(false)) {
                (Press::Up, true) => Press::Down { since_ms: now_ms },
                (Press::Down { since_ms }, true) if now_ms - since_ms >= HOLD_MS => {
                    pressed = Some(button);
                    Press::Reported
                }
                (Press::Reported, false) if button == Button::Learn => {
                    Press::Settling { since_ms: now_ms }
                }
                (Press::Settling { .. }, true) => Press::Reported,
                (Press::Settling { since_ms }, false) if now_ms - since_ms >= SETTLE_MS => {
                    pressed = Some(button);
                    Press::Up
                }
                (unchanged @ Press::Settling { .. }, _) | (unchanged, true) => unchanged,
                (_, false) => Press::Up,
            };
        }
        pressed
    }
}

/// One to five LEDs: one more for each 3 dB of score, and the fifth at the threshold.
fn level(score: Score) -> u32 {
    ((5.0 + score.to_decibels() / 3.0) as u32).clamp(1, 5)
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, convert::Infallible};

    use embedded_hal::digital::ErrorType;

    use super::*;

    struct Pin<'a>(&'a Cell<bool>);

    impl ErrorType for Pin<'_> {
        type Error = Infallible;
    }

    impl OutputPin for Pin<'_> {
        fn set_low(&mut self) -> Result<(), Infallible> {
            self.0.set(false);
            Ok(())
        }

        fn set_high(&mut self) -> Result<(), Infallible> {
            self.0.set(true);
            Ok(())
        }
    }

    impl InputPin for Pin<'_> {
        fn is_high(&mut self) -> Result<bool, Infallible> {
            Ok(self.0.get())
        }

        fn is_low(&mut self) -> Result<bool, Infallible> {
            Ok(!self.0.get())
        }
    }

    #[derive(Default)]
    struct Wires {
        rows: [Cell<bool>; 5],
        columns: [Cell<bool>; 5],
        alarm: Cell<bool>,
        buttons: [Cell<bool>; 2],
    }

    impl Wires {
        fn panel(&self) -> Panel<Pin<'_>, Pin<'_>> {
            let [learn, forget] = self.buttons.each_ref().map(Pin);
            let (rows, columns) = (self.rows.each_ref().map(Pin), self.columns.each_ref().map(Pin));
            Panel::new(rows, columns, Pin(&self.alarm), learn, forget)
        }

        fn shown(&self, condition: Condition) -> (String, bool) {
            self.panel().show(condition);
            let line = |row: &Cell<bool>| -> String {
                self.columns.iter().map(|c| if row.get() && !c.get() { '#' } else { '.' }).collect()
            };
            (self.rows.each_ref().map(line).join(" "), self.alarm.get())
        }
    }

    #[test]
    fn each_condition_has_its_picture() {
        let watching = |score: f32| Condition::Watching(Score::from_bits((score * 65536.0) as u32));
        for (condition, picture, alarm) in [
            (Condition::Idle, "..... ..... ..#.. ..... .....", false),
            (watching(0.0), "..... ..... ..... ..... #....", false),
            (watching(0.3), "..... ..... ..... ..... ###..", false),
            (watching(0.99), "..... ..... ..... ..... ####.", false),
            (watching(1.01), "..... ..... ..... ..... #####", false),
            (watching(60000.0), "..... ..... ..... ..... #####", false),
            (Condition::Learning, "..#.. ..#.. ..#.. ..#.. ..#..", false),
            (Condition::Warning(Score::THRESHOLD), "..... .###. .###. .###. .....", false),
            (Condition::Alarm, "##### ##### ##### ##### #####", true),
            (Condition::Fault, "#...# ..... ..... ..... #...#", true),
        ] {
            assert_eq!(Wires::default().shown(condition), (picture.into(), alarm));
        }
    }

    #[test]
    fn only_a_held_button_counts_and_a_lesson_starts_over_without_the_finger() {
        let wires = Wires::default();
        let mut panel = wires.panel();
        let mut now_ms = 0;
        let mut hold = |down: [bool; 2], ms: u64| -> Vec<Button> {
            wires.buttons.iter().zip(down).for_each(|(wire, down)| wire.set(!down));
            now_ms += ms;
            (now_ms - ms..now_ms).filter_map(|now_ms| panel.pressed(now_ms)).collect()
        };
        assert_eq!(hold([true, true], 5000), []);
        assert_eq!(hold([false, false], 10), []);
        assert_eq!(hold([true, false], 900), []);
        assert_eq!(hold([false, true], 5000), [Button::Forget]);
        assert_eq!(hold([true, false], 5000), [Button::Learn]);
        assert_eq!(hold([false, false], 900), []);
        assert_eq!(hold([false, false], 5000), [Button::Learn]);
    }
}
