//! What the host asks and what the board sends.

// There is no allocator to box the large variants with.
#![allow(clippy::large_enum_variant)]

use heapless::{String, Vec};
use serde::{Deserialize, Serialize};

use super::{Alarm, BoardStatus, EvidencePiece, Offer, Refusal, Settings};
use crate::{Changes, Health, LessonReport, Verdict};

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
    /// Asks for [`Reply::Status`], [as the first release knew it](BoardStatus::as_released).
    Status,
    /// Asks for [`Reply::Offer`] of the first sensor.
    Offer,
    /// Asks for [`Reply::Alarm`]: the oldest one kept whose number is at least this.
    Alarm(u32),
    /// Asks for [`Reply::Name`] of this feature of the running model.
    FeatureName(u16),
    /// Chooses what the board sends unasked for the next [`LEASE_MS`].
    Listen(Topic),
    /// Starts the transfer of a model.
    Begin {
        /// The size of the file.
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
        /// The two halves of an Ed25519 signature of the file.
        signature: Option<[[u8; 32]; 2]>,
    },
    /// Has the board take the next windows as normal.
    Learn {
        /// How many.
        windows: u16,
    },
    /// Has the board go back to the model as trained.
    Forget,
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
    /// Asks for [`Reply::Status`] with every cause as it is.
    ExactStatus,
    /// Asks for [`Reply::Offer`] of this sensor, counting from 0. It is unsupported past the last.
    OfferOf(u8),
    /// Asks for [`Reply::Evidence`].
    Evidence {
        /// With an offset of 0, the oldest alarm in flash whose number is at least this.
        /// Otherwise that very one.
        number: u32,
        /// The place of the piece.
        offset: u32,
    },
    /// Has the board add the states in its next windows to what is normal.
    Add {
        /// How many, unless `Finish` comes first.
        windows: u16,
    },
    /// Ends a lesson that adds states, and keeps what it found.
    Finish,
    /// Asks for [`Reply::Lesson`].
    Lesson,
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
        /// As in [`Request::OfferOf`].
        sensor: u8,
        /// A choice from its offer.
        settings: Settings,
    },
    /// Every verdict, as [`Message::Details`]. For samples that are fed, the choice outlasts the lease.
    Details,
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
        #[serde(with = "super::first_fields")]
        verdict: Verdict,
    },
    /// Readings of the sensor.
    Samples(Samples),
    /// A `Verdict` with what its own bytes leave out.
    Details {
        /// As in `Verdict`.
        sample: u64,
        /// The board's clock.
        at_ms: u64,
        /// The judgement.
        #[serde(with = "super::first_fields")]
        verdict: Verdict,
        /// For [`Verdict::with_health`].
        health: Health,
        /// Which way and how far its cause has moved.
        changes: Changes,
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
    /// What its sensor can supply.
    Offer(Offer),
    /// An alarm that it kept, or none if there are no more.
    Alarm(Option<Alarm>),
    /// The name of a feature, cut short if it is longer.
    Name(String<64>),
    /// The time that the samples fed took.
    Cost(Cost),
    /// Part of an alarm in flash, or none if there is no such alarm.
    Evidence(Option<EvidencePiece>),
    /// How learning is going.
    Lesson {
        /// Whether the board [knows nothing yet](crate::Detector::is_blank).
        is_blank: bool,
        /// The running lesson or the latest, if there has been one since the last reset.
        report: Option<LessonReport>,
    },
    /// Bytes that were asked for. Fewer than [`CHUNK_BYTES`] are the last.
    Piece(Vec<u8, CHUNK_BYTES>),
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
