//! What the host asks and what the board sends.

// There is no allocator to box the large variants with.
#![allow(clippy::large_enum_variant)]

use heapless::{String, Vec};
use serde::{Deserialize, Serialize};

use super::{Alarm, BoardStatus, Offer, Order, Refusal, Settings, Signature};
use crate::{Changes, Verdict};

/// The bytes of a model in each [`Request::Write`] but the last.
pub const CHUNK_BYTES: usize = 256;
/// The most values in a [`Request::Feed`].
pub const FEED_VALUES: usize = 64;
/// The most counts in one [`Samples`].
pub const BATCH_COUNTS: usize = 48;
/// How long a [`Request::Listen`] lasts, so that a board whose host has gone carries on alone.
pub const LEASE_MS: u64 = 3000;

/// From the host. Except for `Feed`, `FeedCounts` and `Mark`, a request does no harm if it
/// arrives twice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Request {
    /// Asks for [`Reply::Status`].
    Status,
    /// Asks for a [`Message::Offer`] of each sensor, and then [`Reply::Sensors`].
    Offer,
    /// Asks for [`Reply::Alarm`]: the oldest one in RAM whose number is at least this.
    Alarm(u32),
    /// Asks for [`Reply::Name`] of this feature of the running model.
    FeatureName(u16),
    /// Chooses what the board sends unasked for the next [`LEASE_MS`].
    Listen(Topic),
    /// Starts the transfer of a model.
    Begin {
        /// The size of the file, and of its [time of signing](super::split_model) if it has one.
        len: u32,
    },
    /// The next piece of the model.
    Write {
        /// Its place in the file.
        offset: u32,
        /// The piece.
        bytes: Vec<u8, CHUNK_BYTES>,
    },
    /// Has the board check the transferred model and change over to it.
    Commit {
        /// The model's [`id`](crate::Model::id).
        id: u32,
        /// Of all that was transferred.
        signature: Option<Signature>,
    },
    /// Changes what the board reports.
    Order {
        /// What to do.
        order: Order,
        /// Of [`Order::to_sign`].
        signature: Option<Signature>,
    },
    /// Samples for a board that has no sensor, channels interleaved. A sample may span requests.
    Feed(Vec<f32, FEED_VALUES>),
    /// A break in the samples that are fed.
    Mark(Mark),
    /// Asks for [`Reply::Cost`] since the last such request. The first one starts the timing.
    Profile,
    /// Like `Feed`, but whole samples as integers, which take the path that a sensor's take. A
    /// count is one step of the model's channel. It is unsupported for a model with more than
    /// [`MAX_CHANNELS`](super::MAX_CHANNELS).
    FeedCounts(Vec<i32, BATCH_COUNTS>),
    /// Asks for [`Reply::AlarmPiece`].
    ReadAlarm {
        /// With an offset of 0, the oldest alarm in flash whose number is at least this.
        /// Otherwise that very one.
        number: u32,
        /// The place of the piece.
        offset: u32,
    },
    /// Asks for [`Reply::Piece`] of the running model's file, from this offset. A board that takes
    /// only signed models does not give it out.
    ReadModel(u32),
    /// The same of its [`baseline`](crate::Detector::baseline), which is empty if it has none.
    ReadBaseline(u32),
}

/// What a board sends unasked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Topic {
    /// Only replies.
    Nothing,
    /// Every verdict.
    Verdicts,
    /// Every sample. The model pauses if it needs other settings.
    Samples(Settings),
    /// For a sensor that is faster than the line: as many samples as the board's memory holds,
    /// and then the next such burst. Each begins with [`Seam::Restart`].
    Bursts {
        /// As in [`Message::Offer`].
        sensor: u8,
        /// A choice from its offer.
        settings: Settings,
    },
    /// Every verdict, for the host that gives a lesson. Any other topic gives that lesson up.
    Lesson,
}

/// The method of [`Detector`](crate::Detector) to call between two samples that are fed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mark {
    /// Samples were lost.
    Gap,
    /// A deliberate pause.
    Restart,
    /// A new recording.
    Reset,
    /// An event ends at the latest sample.
    EndEvent,
}

/// From the board.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Message {
    /// Sent after a reset, and in answer to a frame of another version.
    Hello,
    /// The answer to a request.
    Reply {
        /// The sequence number of the request.
        to: u16,
        /// What came of it.
        result: Result<Reply, Refusal>,
    },
    /// The judgement of a window.
    Verdict {
        /// The index of the window's last sample among all that the board has had.
        sample: u64,
        /// The board's clock.
        at_ms: u64,
        /// The judgement.
        verdict: Verdict,
        /// Which way and how far its cause has moved.
        changes: Changes,
        /// The highest [velocity](crate::Detector::velocity) of any channel.
        velocity: Option<f32>,
    },
    /// Readings of the sensor.
    Samples(Samples),
    /// What a sensor can supply.
    Offer {
        /// Which of the board's, counting from 0.
        sensor: u8,
        /// Its channels, rates and ranges.
        offer: Offer,
    },
}

/// The answer to a request that was not refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Reply {
    /// It was carried out.
    Done,
    /// How the board is.
    Status(BoardStatus),
    /// How many offers it has just sent.
    Sensors(u8),
    /// An alarm that it kept, or none if there are no more.
    Alarm(Option<Alarm>),
    /// The name of a feature, cut short if it is longer.
    Name(String<64>),
    /// The time that the samples fed took.
    Cost(Cost),
    /// Part of an alarm in flash, or none if there is no such alarm.
    AlarmPiece(Option<AlarmPiece>),
    /// Bytes that were asked for. Fewer than [`CHUNK_BYTES`] are the last.
    Piece(Vec<u8, CHUNK_BYTES>),
}

/// Part of an alarm in flash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AlarmPiece {
    /// Counts from 0 since the board's flash was last erased.
    pub number: u32,
    /// Whether it came after the board's last reset, so that its time is on the present clock.
    pub since_reset: bool,
    /// The size of the whole: an [`AlarmRecord`](super::AlarmRecord) and counts.
    pub len: u32,
    /// The bytes from the offset that was asked for.
    pub bytes: Vec<u8, CHUNK_BYTES>,
}

/// Consecutive readings of the sensor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    /// The index of the first. It skips the samples that the board reckons it lost.
    pub first: u64,
    /// The board's clock when it read them.
    pub at_ms: u64,
    /// How they join the ones before.
    pub seam: Seam,
    /// Whole samples, channels interleaved. [`Range::value`](super::Range::value) converts them.
    pub counts: Vec<i32, BATCH_COUNTS>,
}

/// How samples join the ones before them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Seam {
    /// They follow on.
    None,
    /// The signal starts afresh, and nothing went wrong.
    Restart,
    /// Samples were lost in between.
    Loss,
}

/// The time that a detector took, less that of reading the timer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    /// The windows that went through every stage.
    pub windows: u64,
    /// Timer ticks in all, for the window, the features, the network and the score.
    pub ticks: [u64; 4],
}
