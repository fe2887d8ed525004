//! The messages between a board and the host, and their frames on a serial line.
//!
//! The host sends [`Request`]s. The board sends [`Message`]s: a reply to each request, and
//! verdicts or samples while the host listens. Either side may lose any frame, so the host
//! repeats a request until it is answered. `docs/link.md` gives the bytes.
//!
//! ```
//! use misfit_core::link::{Decoder, Encoder, Request};
//!
//! let mut encoder = Encoder::new(7);
//! let bytes = encoder.encode(&Request::Status)?;
//!
//! let mut decoder = Decoder::new();
//! let frame = bytes.iter().find_map(|&byte| decoder.push::<Request>(byte)).unwrap()?;
//! assert_eq!((frame.sequence, frame.body), (7, Request::Status));
//! # Ok::<(), misfit_core::link::FrameError>(())
//! ```

mod frame;
mod message;
mod offer;
mod order;
mod rate;
mod status;
mod stored;
#[cfg(test)]
mod tests;

pub use frame::{Decoder, Encoder, Frame, FrameError, VERSION};
pub use message::{
    AlarmPiece, BATCH_COUNTS, CHUNK_BYTES, Cost, FEED_VALUES, LEASE_MS, Mark, Message, Reply,
    Request, Samples, Seam, Topic,
};
pub use offer::{MAX_CHANNELS, Offer, Range, Settings, Wiring};
pub use order::{Challenge, Order, Signature};
pub use rate::{is_near_nominal, rates_agree, true_rate};
pub use status::{Alarm, BoardStatus, Counters, LessonState, Lock, Refusal, Running, SensorFault};
pub use stored::{AlarmRecord, AlarmTail, Preface, split_model};
