//! Turns the levels of two buttons into what the user asks for.

use crate::{Button, Condition};

/// A knock must not teach the board that a fault is normal, so a button has to be held.
const HOLD_MS: u64 = 1000;
/// Holding the button again is what anyone would try after a refusal, so that must not force.
const FORCE_MS: u64 = 10_000;
/// How long after a refusal the lesson can be forced: time to look at the machine.
const FORCING_MS: u64 = 10 * 60_000;
/// A shorter press is a contact's bounce.
const PRESS_MS: u64 = 30;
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
    /// What to ask for once the board is still, since the detector must not take in the finger.
    when_still: Option<Button>,
    /// Set only while no button is down, so that no single press is both refused and forced.
    may_force_until_ms: u64,
}

impl Buttons {
    pub const fn new() -> Self {
        Self {
            stuck: A | B,
            down: 0,
            since_ms: 0,
            is_spent: false,
            when_still: None,
            may_force_until_ms: 0,
        }
    }

    /// Takes the set of buttons that are `down`, and what the lights show.
    pub fn update(&mut self, down: u8, shown: Condition, now_ms: u64) -> Option<Button> {
        use Condition::{Learning, LearningInAlarm, Settled};
        let is_learning = matches!(shown, Learning | LearningInAlarm | Settled);
        self.stuck &= down;
        let down = down & !self.stuck;
        if down != self.down {
            (self.down, self.since_ms) = (down, now_ms);
        }
        let steady_ms = now_ms - self.since_ms;
        let asked = match down {
            0 => {
                self.is_spent = false;
                if shown == Condition::Refused {
                    self.may_force_until_ms = now_ms + FORCING_MS;
                }
                return self.when_still.take_if(|_| steady_ms >= SETTLE_MS);
            }
            _ if self.is_spent => {
                if steady_ms >= FORCE_MS && now_ms < self.may_force_until_ms {
                    self.when_still = self.when_still.and(Some(Button::Force));
                }
                return None;
            }
            // At once, so that the lesson ends before the finger has shaken a window.
            A if is_learning && self.when_still.is_none() => Button::Finish,
            _ if steady_ms < HOLD_MS => {
                if down == B && steady_ms >= PRESS_MS {
                    self.when_still.get_or_insert(Button::Acknowledge);
                }
                return None;
            }
            A => Button::Learn,
            B => Button::Forget,
            _ => Button::Add,
        };
        self.is_spent = true;
        self.when_still = matches!(asked, Button::Learn | Button::Add).then_some(asked);
        Some(asked)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Condition::{Alarm, Learning, Refused};

    /// What comes of holding each set of buttons for its time.
    fn asked(shown: Condition, presses: &[(u8, usize)]) -> Vec<Button> {
        let mut buttons = Buttons::new();
        let levels = presses.iter().flat_map(|&(down, ms)| std::iter::repeat_n(down, ms));
        levels.zip(0..).filter_map(|(down, ms)| buttons.update(down, shown, ms)).collect()
    }

    #[test]
    fn only_a_held_button_counts_and_a_lesson_starts_over_without_the_finger() {
        assert_eq!(asked(Alarm, &[(0, 1), (A, 900), (0, 1), (B, 20), (0, 5000)]), []);
        assert_eq!(asked(Alarm, &[(0, 1), (B, 5000), (0, 5000)]), [Button::Forget]);
        assert_eq!(asked(Alarm, &[(0, 1), (A, 5000), (0, 900)]), [Button::Learn]);
        assert_eq!(asked(Alarm, &[(0, 1), (A, 5000), (0, 5000)]), [Button::Learn; 2]);
    }

    #[test]
    fn a_short_press_acknowledges_once_the_finger_has_gone() {
        assert_eq!(asked(Alarm, &[(0, 1), (B, 200), (0, 900)]), []);
        assert_eq!(asked(Alarm, &[(0, 1), (B, 200), (0, 5000)]), [Button::Acknowledge]);
    }

    #[test]
    fn only_a_very_long_hold_after_a_refusal_forces() {
        assert_eq!(asked(Alarm, &[(0, 1), (A, 11_000), (0, 5000)]), [Button::Learn; 2]);
        let held = |down, ms| asked(Refused, &[(0, 1), (down, ms), (0, 5000)]);
        assert_eq!(held(A, 9000), [Button::Learn; 2]);
        assert_eq!(held(A, 11_000), [Button::Learn, Button::Force]);
        assert_eq!(held(A | B, 11_000), [Button::Add, Button::Force]);
        assert_eq!(held(B, 11_000), [Button::Forget]);
    }

    #[test]
    fn both_buttons_add_however_unevenly_they_are_pressed_and_let_go() {
        let presses = [(0, 1), (B, 500), (A | B, 1100), (B, 3000), (0, 5000)];
        assert_eq!(asked(Alarm, &presses), [Button::Add; 2]);
    }

    #[test]
    fn a_press_of_any_length_ends_a_lesson_and_does_nothing_else() {
        for presses in [[(0, 1), (A, 20), (0, 5000)], [(0, 1), (A, 5000), (A | B, 5000)]] {
            assert_eq!(asked(Learning, &presses), [Button::Finish]);
        }
    }

    #[test]
    fn a_stuck_button_asks_for_nothing_and_leaves_the_other_working() {
        assert_eq!(asked(Alarm, &[(A | B, 5000), (B, 1), (A | B, 2000)]), [Button::Learn]);
    }
}
