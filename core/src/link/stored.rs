//! The records in a board's flash, which the host reads back and writes into new firmware.
//!
//! Boards in the field hold these bytes, so no field here ever changes, nor one of the types that
//! they use. `docs/link.md` and `docs/alarms.md` lay them out.

use heapless::{String, Vec};
use serde::{Deserialize, Serialize};

use super::Offer;
use crate::{Cause, Level, Model, Rise, Score, Status};

/// The start of a kept alarm, in postcard. The counts of its window follow: whole samples, channels
/// interleaved. It outlasts its model, so it holds all that is needed to read them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlarmRecord {
    /// The [`id`](crate::Model::id) of the model that raised it.
    pub model: u32,
    /// The board's clock at the end of the window.
    pub at_ms: u64,
    /// The window's score. This field and the next four are those of its verdict.
    pub score: Score,
    /// Whether the score was over the threshold.
    pub anomalous: bool,
    /// Whether the alarm was on.
    pub alarm: bool,
    /// Whether the samples could be trusted.
    pub status: Status,
    /// The features that made it anomalous.
    pub cause: Cause,
    /// Their names.
    pub cause_names: Vec<String<64>, 3>,
    /// The alarms before it that were not kept, to spare the flash.
    pub skipped: u32,
    /// The sensor, with only the rate and the range that were in use.
    pub sensor: Offer,
    /// The rest.
    pub tail: AlarmTail,
}

/// The end of an [`AlarmRecord`]. The record grows by a new variant here, so older ones still open.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AlarmTail {
    /// Each count is a little-endian `i32`.
    Counts32,
    /// Each count is a little-endian `i16`.
    Counts16,
    /// With how bad the machine was.
    Graded {
        /// Whether the counts are as for `Counts16`, rather than `Counts32`.
        is_16_bit: bool,
        /// That of the verdict.
        level: Level,
        /// That of the verdict.
        rise: Rise,
    },
}

impl AlarmTail {
    /// Whether a count takes two bytes rather than four.
    pub fn is_16_bit(self) -> bool {
        matches!(self, Self::Counts16 | Self::Graded { is_16_bit: true, .. })
    }

    /// The level and the rise, unless the firmware that kept the alarm had none.
    pub fn grade(self) -> Option<(Level, Rise)> {
        let Self::Graded { level, rise, .. } = self else { return None };
        Some((level, rise))
    }
}

/// What a board stores in front of its [`baseline`](crate::Detector::baseline).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Preface {
    /// The sensor's rate as it was measured during the lesson.
    pub rate_hz: Option<f32>,
    /// As in [`Challenge`](super::Challenge).
    pub orders: u64,
}

impl Preface {
    /// The second word. A baseline that was stored bare has a gain there, which is far smaller.
    const MARK: [u8; 4] = *b"note";

    /// The rate or 0, the mark, and the count of orders; little-endian.
    pub fn emit(self) -> [u8; 16] {
        let rate = self.rate_hz.unwrap_or(0.0).to_le_bytes();
        bytemuck::cast([bytemuck::cast([rate, Self::MARK]), self.orders.to_le_bytes()])
    }

    /// The preface of a stored record, or the default if it has none, and its baseline.
    pub fn split(record: &[u8]) -> (Self, &[u8]) {
        let marked = record.split_first_chunk::<16>().and_then(|(&preface, baseline)| {
            let [first, orders]: [[u8; 8]; 2] = bytemuck::cast(preface);
            let [rate, mark]: [[u8; 4]; 2] = bytemuck::cast(first);
            let rate_hz = Some(f32::from_le_bytes(rate)).filter(|&rate_hz| rate_hz > 0.0);
            (mark == Self::MARK)
                .then_some((Self { rate_hz, orders: u64::from_le_bytes(orders) }, baseline))
        });
        marked.unwrap_or((Self::default(), record))
    }
}

/// A model as it is sent and stored: the file, and the time at which it was signed, or 0. That time
/// follows the file as a little-endian `u64` of milliseconds since 1970, and is signed with it.
pub fn split_model(record: &[u8]) -> (&[u8], u64) {
    match record.split_last_chunk() {
        Some((file, &time)) if Model::stated_len(file) == Ok(file.len()) => {
            (file, u64::from_le_bytes(time))
        }
        _ => (record, 0),
    }
}
