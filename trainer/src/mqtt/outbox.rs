//! The messages that the broker has not confirmed yet. It does no I/O.
//!
//! While the broker is away or behind, only the latest state and each change of level wait for it.

use std::collections::{BTreeMap, VecDeque};

/// The most messages that are sent before the first of them is confirmed.
pub const IN_FLIGHT: usize = 64;
/// With this many waiting, the broker is behind.
const BEHIND: usize = 1_000;
/// Beyond this many, which take a few megabytes, the oldest change is lost.
const MOST_WAITING: usize = 10_000;

pub struct Message {
    pub topic: String,
    pub payload: String,
    /// Whether it only repeats the level and the alarm of the state before.
    pub is_routine: bool,
}

#[derive(Default)]
pub struct Outbox {
    waiting: VecDeque<Message>,
    /// How many of those have been sent.
    sent: usize,
    is_connected: bool,
    /// What the broker has confirmed last for each topic. It may forget that when it restarts.
    retained: BTreeMap<String, String>,
}

impl Outbox {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    pub fn is_behind(&self) -> bool {
        self.is_connected && self.len() >= BEHIND
    }

    pub fn add(&mut self, message: Message) {
        if (!self.is_connected || self.is_behind()) && self.len() > self.sent {
            self.waiting.pop_back_if(|last| last.is_routine && last.topic == message.topic);
        }
        if self.len() >= MOST_WAITING {
            // That of the same topic, so that every topic still gets its latest.
            let oldest =
                (self.sent..self.len()).find(|&at| self.waiting[at].topic == message.topic);
            oldest.map(|at| self.waiting.remove(at));
        }
        self.waiting.push_back(message);
    }

    pub fn next_to_send(&mut self) -> Option<&Message> {
        let next =
            self.waiting.get(self.sent).filter(|_| self.is_connected && self.sent < IN_FLIGHT)?;
        self.sent += 1;
        Some(next)
    }

    /// A broker confirms messages in the order in which they came.
    pub fn confirm(&mut self) {
        if let Some(Message { topic, payload, .. }) = self.waiting.pop_front_if(|_| self.sent > 0) {
            self.retained.insert(topic, payload);
            self.sent -= 1;
        }
    }

    pub fn connect(&mut self) {
        self.is_connected = true;
        for (topic, payload) in std::mem::take(&mut self.retained).into_iter().rev() {
            if self.waiting.iter().all(|message| message.topic != topic) {
                self.waiting.push_front(Message { topic, payload, is_routine: false });
            }
        }
    }

    pub fn disconnect(&mut self) {
        (self.is_connected, self.sent) = (false, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds a state for each letter, of which the capitals are changes.
    fn add(outbox: &mut Outbox, topic: &str, letters: &str) {
        for letter in letters.chars() {
            let is_routine = letter.is_lowercase();
            outbox.add(Message { topic: topic.into(), payload: letter.into(), is_routine });
        }
    }

    fn send(outbox: &mut Outbox) -> String {
        std::iter::from_fn(|| Some(outbox.next_to_send()?.payload.clone())).collect()
    }

    #[test]
    fn an_outage_loses_no_change_and_nothing_that_was_retained_or_unconfirmed() {
        let mut outbox = Outbox::default();
        outbox.connect();
        add(&mut outbox, "config", "X");
        add(&mut outbox, "state", "AaB");
        assert_eq!(send(&mut outbox), "XAaB");
        (0..3).for_each(|_| outbox.confirm());
        outbox.disconnect();
        add(&mut outbox, "state", "bbbCccDde");
        assert_eq!(send(&mut outbox), "");
        outbox.connect();
        assert_eq!(send(&mut outbox), "XBCDe");
    }

    #[test]
    fn a_long_outage_takes_bounded_memory() {
        let mut outbox = Outbox::default();
        add(&mut outbox, "config", "X");
        add(&mut outbox, "state", &"AB".repeat(MOST_WAITING));
        outbox.connect();
        assert!(outbox.len() == MOST_WAITING && send(&mut outbox).starts_with('X'));
    }
}
