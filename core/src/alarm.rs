//! Debouncing: one odd window is no alarm.

use serde::{Deserialize, Serialize};

use crate::error::{Error, require};

/// The alarm is on while at least `needed` of the last `span` windows are anomalous.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AlarmRule {
    /// From 1 to `span`.
    pub needed: u8,
    /// Up to [`Self::MAX_SPAN`].
    pub span: u8,
}

impl AlarmRule {
    /// The windows that an [`Alarm`] remembers.
    pub const MAX_SPAN: u8 = 64;

    /// Checks the fields' ranges.
    pub fn check(self) -> Result<(), Error> {
        require(1 <= self.needed && self.needed <= self.span && self.span <= Self::MAX_SPAN)
    }
}

/// One bit a recent window. Nothing is counted, so nothing can wrap however long it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alarm {
    pub history: u64,
}

impl Alarm {
    /// Adds a window and tells whether the alarm is now on.
    pub fn push(&mut self, rule: AlarmRule, anomalous: bool) -> bool {
        self.history = self.history << 1 | u64::from(anomalous);
        let (mut history, mut count) = (self.history, 0);
        for _ in 0..rule.span {
            (history, count) = (history >> 1, count + (history & 1) as u8);
        }
        count >= rule.needed
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn the_alarm_is_on_when_enough_recent_windows_are_anomalous() {
        let mut random = ChaCha8Rng::seed_from_u64(2);
        for span in 1..=AlarmRule::MAX_SPAN {
            let rule = AlarmRule { needed: random.random_range(1..=span), span };
            let share = f64::from(rule.needed) / f64::from(span + 1);
            let (mut alarm, mut windows) = (Alarm::default(), Vec::new());
            for _ in 0..300 {
                windows.push(random.random_bool(share));
                let recent = windows.iter().rev().take(span.into()).filter(|&&over| over).count();
                let on = alarm.push(rule, *windows.last().unwrap());
                assert_eq!(on, recent >= rule.needed.into());
            }
        }
    }

    #[test]
    fn the_state_depends_on_the_last_windows_alone() {
        let rule = AlarmRule { needed: 2, span: 3 };
        let mut alarm = Alarm { history: u64::MAX };
        let on = [false; 3].map(|anomalous| alarm.push(rule, anomalous));
        assert_eq!(on, [true, false, false]);
        assert_eq!([true; 2].map(|anomalous| alarm.push(rule, anomalous)), [false, true]);
    }
}
