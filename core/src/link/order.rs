//! The requests that change what a board reports. A board with a key obeys only signed ones.

use heapless::Vec;
use serde::{Deserialize, Serialize};

use super::Topic;

/// The two halves of an Ed25519 signature.
pub type Signature = [[u8; 32]; 2];

/// What makes a signature good for one order to one board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Challenge {
    /// The chip's unique number, or 0 if it has none.
    pub chip: u64,
    /// Rises with each signed order, and outlasts a reset.
    pub orders: u64,
}

/// A request that changes what a board reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Order {
    /// Starts a lesson that [adds states](crate::Detector::learn). It lasts only while the host
    /// listens to [`Topic::Lesson`], and changes nothing unless `Keep` follows.
    Learn {
        /// Its length. Without one it ends once it has settled.
        windows: Option<u16>,
        /// Whether it is accepted [even if it looks like a fault](crate::Detector::force_lesson).
        force: bool,
    },
    /// The same for a lesson that [moves all that is known](crate::Detector::relearn).
    Relearn {
        /// Its length.
        windows: u16,
        /// As for `Learn`.
        force: bool,
    },
    /// Ends the lesson if it is still running, and stores what it found.
    Keep,
    /// Goes back to the model as trained.
    Forget,
    /// [`Request::Listen`](super::Request::Listen), for a recording that pauses the model.
    Listen(Topic),
    /// [Silences the alarm](crate::Detector::acknowledge) until things get worse.
    Acknowledge,
}

impl Order {
    /// The bytes to sign. They start with words that no model file does.
    pub fn to_sign(self, challenge: Challenge) -> Vec<u8, 48> {
        let mut buffer = [0; 48];
        let bytes = postcard::to_slice(&("misfit order", challenge, self), &mut buffer);
        // The words take 13 bytes, the challenge at most 20, and an order at most 7.
        bytes.ok().and_then(|bytes| Vec::from_slice(bytes).ok()).unwrap_or_default()
    }
}
