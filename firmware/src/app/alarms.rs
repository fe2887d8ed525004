//! The recent alarms, kept for a host that was not listening.

use heapless::Deque;
use misfit_core::{Verdict, link::Alarm};

/// A screenful for `misfit monitor`, in under 1 KB of RAM.
const KEPT: usize = 16;

#[derive(Default)]
pub struct Alarms {
    recent: Deque<Alarm, KEPT>,
}

impl Alarms {
    /// Starts, extends or ends an alarm.
    pub fn record(&mut self, verdict: Verdict, now_ms: u64) {
        match self.recent.back_mut().filter(|alarm| alarm.until_ms.is_none()) {
            Some(open) if !verdict.alarm => {
                log!("alarm off");
                open.until_ms = Some(now_ms);
            }
            Some(open) if (verdict.level, verdict.score) > (open.worst.level, open.worst.score) => {
                open.worst = verdict;
            }
            None if verdict.alarm => {
                log!("alarm on: {}", verdict);
                let number = self.recent.back().map_or(0, |last| last.number.saturating_add(1));
                if self.recent.is_full() {
                    self.recent.pop_front();
                }
                let alarm = Alarm { number, from_ms: now_ms, until_ms: None, worst: verdict };
                _ = self.recent.push_back(alarm);
            }
            _ => {}
        }
    }

    /// The oldest one whose number is at least this.
    pub fn since(&self, number: u32) -> Option<Alarm> {
        self.recent.iter().find(|alarm| alarm.number >= number).copied()
    }
}
