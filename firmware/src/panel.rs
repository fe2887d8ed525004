//! A 5 × 5 LED matrix, an alarm pin and two buttons.

use embedded_hal::digital::{InputPin, OutputPin};
use misfit_core::{Rise, Score};

use crate::buttons::{A, B, Buttons};
use crate::{Button, Condition};

/// A 5 × 5 LED matrix, an alarm pin and two buttons.
pub struct Panel<O, I> {
    rows: [O; 5],
    columns: [O; 5],
    alarm: O,
    button_pins: [I; 2],
    buttons: Buttons,
    shown: Condition,
    /// The row that [`Self::scan`] lit last.
    row: usize,
}

impl<O: OutputPin, I: InputPin> Panel<O, I> {
    /// An LED lights when its row is high and its column low. The buttons are low when pressed.
    pub fn new(rows: [O; 5], columns: [O; 5], alarm: O, learn: I, forget: I) -> Self {
        let (button_pins, buttons) = ([learn, forget], Buttons::new());
        Self { rows, columns, alarm, button_pins, buttons, shown: Condition::Idle, row: 0 }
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
        self.shown = condition;
        // Each picture is whole rows crossed with whole columns, so that it can be shown at once.
        let (rows, columns) = match condition {
            Condition::Idle => (0b00100, 0b00100),
            Condition::Watching(score) => (0b10000, score_bar(score)),
            Condition::Changed(rise) => (0b11000, rise_bar(rise)),
            Condition::Warning(rise) => (0b11100, rise_bar(rise)),
            Condition::Danger(rise) => (0b11110, rise_bar(rise)),
            Condition::Learning => (0b11111, 0b00100),
            Condition::Settled => (0b11111, 0b01010),
            Condition::LearningInAlarm => (0b11111, 0b11011),
            Condition::Refused => (0b10101, 0b11111),
            Condition::Alarm => (0b11111, 0b11111),
            Condition::Paused => (0b00100, 0b11111),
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

    /// What the buttons ask for: `docs/first-board.md` has the table. A lesson is asked for again
    /// a second after the release, so that the lights answer at once and yet the finger is not learned.
    pub fn pressed(&mut self, now_ms: u64) -> Option<Button> {
        let [a, b] = self.button_pins.each_mut().map(|pin| pin.is_low().unwrap_or(false));
        self.buttons.update((A * u8::from(a)) | (B * u8::from(b)), self.shown, now_ms)
    }
}

/// One to five LEDs: one more for each 3 dB of score, and the fifth at the threshold.
fn score_bar(score: Score) -> u8 {
    (1 << ((5.0 + score.to_decibels() / 3.0) as u32).clamp(1, 5)) - 1
}

/// One to five LEDs: one more for each 4 dB of rise.
fn rise_bar(rise: Rise) -> u8 {
    (2 << (rise.to_bits() / 16).min(4)) - 1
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
        let decibels = |whole: u8| Rise::from_bits(4 * whole);
        for (condition, picture, alarm) in [
            (Condition::Idle, "..... ..... ..#.. ..... .....", false),
            (watching(0.0), "..... ..... ..... ..... #....", false),
            (watching(0.3), "..... ..... ..... ..... ###..", false),
            (watching(0.99), "..... ..... ..... ..... ####.", false),
            (watching(1.01), "..... ..... ..... ..... #####", false),
            (watching(60000.0), "..... ..... ..... ..... #####", false),
            (Condition::Learning, "..#.. ..#.. ..#.. ..#.. ..#..", false),
            (Condition::Changed(decibels(3)), "..... ..... ..... #.... #....", false),
            (Condition::Warning(decibels(8)), "..... ..... ###.. ###.. ###..", false),
            (Condition::Danger(decibels(63)), "..... ##### ##### ##### #####", false),
            (Condition::LearningInAlarm, "##.## ##.## ##.## ##.## ##.##", true),
            (Condition::Refused, "##### ..... ##### ..... #####", true),
            (Condition::Settled, ".#.#. .#.#. .#.#. .#.#. .#.#.", false),
            (Condition::Alarm, "##### ##### ##### ##### #####", true),
            (Condition::Paused, "..... ..... ##### ..... .....", true),
            (Condition::Fault, "#...# ..... ..... ..... #...#", true),
        ] {
            assert_eq!(Wires::default().shown(condition), (picture.into(), alarm));
        }
    }

    #[test]
    fn the_first_button_starts_a_lesson_or_ends_the_one_that_is_shown() {
        for (shown, asked) in
            [(Condition::Idle, Button::Learn), (Condition::Settled, Button::Finish)]
        {
            let wires = Wires::default();
            let mut panel = wires.panel();
            panel.show(shown);
            wires.buttons.iter().for_each(|wire| wire.set(true));
            assert_eq!(panel.pressed(0), None);
            wires.buttons[0].set(false);
            assert_eq!(Vec::from_iter((1..2000).filter_map(|ms| panel.pressed(ms))), [asked]);
        }
    }
}
