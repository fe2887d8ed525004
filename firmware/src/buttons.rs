//! Turns the levels of two buttons into what the user asks for.

use crate::Button;

/// A knock must not teach the board that a fault is normal, so a button has to be held.
const HOLD_MS: u64 = 1000;
/// The time that a board takes to stop shaking after a finger has left it.
const SETTLE_MS: u64 = 1000;

/// The bits of a set of buttons.
pub const A: u8 = 1;
pub const B: u8 = 2;

pub struct Buttons {
    /// Those that have been down from the start. They count only once they have come up.
    stuck: u8,
    down: u8,
    /// When `down` last changed.
    since_ms: u64,
    /// The present press has had its effect, and has no other until every button is up.
    is_spent: bool,
    /// A lesson to ask for again when the board is still.
    again: Option<Button>,
}

impl Buttons {
    pub const fn new() -> Self {
        Self { stuck: A | B, down: 0, since_ms: 0, is_spent: false, again: None }
    }

    /// Takes the set of buttons that are `down`.
    pub fn update(&mut self, down: u8, is_learning: bool, now_ms: u64) -> Option<Button> {
        self.stuck &= down;
        let down = down & !self.stuck;
        if down != self.down {
            (self.down, self.since_ms) = (down, now_ms);
        }
        let steady_ms = now_ms - self.since_ms;
        let asked = match down {
            0 => {
                self.is_spent = false;
                return self.again.take_if(|_| steady_ms >= SETTLE_MS);
            }
            _ if self.is_spent => return None,
            // At once, so that the lesson ends before the finger has shaken a window.
            A if is_learning && self.again.is_none() => Button::Finish,
            _ if steady_ms < HOLD_MS => return None,
            A => Button::Learn,
            B => Button::Forget,
            _ => Button::Add,
        };
        self.is_spent = true;
        self.again = matches!(asked, Button::Learn | Button::Add).then_some(asked);
        Some(asked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What comes of holding each set of buttons for its time.
    fn asked(is_learning: bool, presses: &[(u8, usize)]) -> Vec<Button> {
        let mut buttons = Buttons::new();
        let levels = presses.iter().flat_map(|&(down, ms)| std::iter::repeat_n(down, ms));
        levels.zip(0..).filter_map(|(down, ms)| buttons.update(down, is_learning, ms)).collect()
    }

    #[test]
    fn only_a_held_button_counts_and_a_lesson_starts_over_without_the_finger() {
        assert_eq!(asked(false, &[(0, 1), (A, 900), (0, 1), (B, 900), (0, 5000)]), []);
        assert_eq!(asked(false, &[(0, 1), (B, 5000), (0, 5000)]), [Button::Forget]);
        assert_eq!(asked(false, &[(0, 1), (A, 5000), (0, 900)]), [Button::Learn]);
        assert_eq!(asked(false, &[(0, 1), (A, 5000), (0, 5000)]), [Button::Learn; 2]);
    }

    #[test]
    fn both_buttons_add_however_unevenly_they_are_pressed_and_let_go() {
        let presses = [(0, 1), (B, 500), (A | B, 1100), (B, 3000), (0, 5000)];
        assert_eq!(asked(false, &presses), [Button::Add; 2]);
    }

    #[test]
    fn a_press_of_any_length_ends_a_lesson_and_does_nothing_else() {
        for presses in [[(0, 1), (A, 20), (0, 5000)], [(0, 1), (A, 5000), (A | B, 5000)]] {
            assert_eq!(asked(true, &presses), [Button::Finish]);
        }
    }

    #[test]
    fn a_stuck_button_asks_for_nothing_and_leaves_the_other_working() {
        assert_eq!(asked(false, &[(A | B, 5000), (B, 1), (A | B, 2000)]), [Button::Learn]);
    }
}
