//! An alarm as a board keeps it in flash.

use heapless::{String, Vec};
use serde::{Deserialize, Serialize};

use super::{CHUNK_BYTES, Offer};
use crate::Verdict;

/// The start of a kept alarm, in postcard. The counts of its window follow: whole samples, channels
/// interleaved. It outlasts its model, so it holds all that is needed to read them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The [`id`](crate::Model::id) of the model that raised it.
    pub model: u32,
    /// The board's clock at the end of the window.
    pub at_ms: u64,
    /// The judgement of the window.
    #[serde(with = "super::first_fields")]
    pub verdict: Verdict,
    /// The names of the verdict's cause.
    pub cause: Vec<String<64>, 3>,
    /// The alarms before it that were not kept, to spare the flash.
    pub skipped: u32,
    /// The sensor, with only the rate and the range that were in use.
    pub sensor: Offer,
    /// Whether each count is a little-endian `i16`, rather than an `i32`.
    pub is_16_bit: bool,
}

/// Part of a kept alarm.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EvidencePiece {
    /// Counts from 0 since the firmware was installed.
    pub number: u32,
    /// Whether it came after the board's last reset, so that its time is on the present clock.
    pub since_reset: bool,
    /// The size of the whole: [`Evidence`] and counts.
    pub len: u32,
    /// The bytes from the offset that was asked for.
    pub bytes: Vec<u8, CHUNK_BYTES>,
}
