//! What a board says about itself.

use heapless::String;
use serde::{Deserialize, Serialize};

use super::{Challenge, Settings};
use crate::{Error, LessonReport, Verdict};

/// How a board is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoardStatus {
    /// The kind of board.
    pub board: String<24>,
    /// The time since its last reset.
    pub uptime_ms: u64,
    /// The model that runs, or why none does.
    pub model: Result<Running, Refusal>,
    /// Why the sensor has stopped delivering, if it has.
    pub sensor_fault: Option<SensorFault>,
    /// Its key, if it takes only signed models and orders.
    pub lock: Option<Lock>,
    /// What has gone wrong since its last reset.
    pub counters: Counters,
}

/// What a board with a key asks of a signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lock {
    /// The public key.
    pub key: [u8; 32],
    /// A new model must have been [signed](super::split_model) later than this.
    pub signed_at_ms: u64,
    /// What the next order must be signed for.
    pub challenge: Challenge,
}

/// The model that a board runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Running {
    /// Its [`id`](crate::Model::id).
    pub id: u32,
    /// The sensor settings that it needs, if it takes the board's first sensor.
    pub settings: Option<Settings>,
    /// Whether it [knows nothing yet](crate::Detector::is_blank).
    pub is_blank: bool,
    /// Whether it is learning, or has learned.
    pub lesson: LessonState,
    /// The running lesson or the latest, if there has been one since the last reset.
    pub report: Option<LessonReport>,
    /// What relearning multiplies its scores by, with 16 fraction bits.
    pub gain: u32,
    /// The sensor's rate as it was measured during the lesson that is stored.
    pub lesson_rate_hz: Option<f32>,
}

/// How far a board is with its lessons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LessonState {
    /// It runs the model as trained.
    None,
    /// It takes the windows that are coming in as normal.
    Running,
    /// It has what it learned in flash.
    Saved,
    /// It has learned, but could not write that to flash.
    Unsaved,
    /// The host's lesson has ended, and waits for [`Order::Keep`](super::Order::Keep).
    Waiting,
}

/// A spell during which the alarm was on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alarm {
    /// Counts from 0 for each model that starts.
    pub number: u32,
    /// The board's clock when it came on.
    pub from_ms: u64,
    /// The board's clock when it went off, if it has.
    pub until_ms: Option<u64>,
    /// Of the verdicts at its highest level, the one with the highest score.
    pub worst: Verdict,
}

/// Events that should not happen. Each count stops at its maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    /// Times that samples were lost.
    pub gaps: u32,
    /// The samples lost in them, reckoned from the clock.
    pub lost_samples: u32,
    /// Failures to start or read the sensor.
    pub sensor_faults: u32,
    /// Damaged frames, runs of noise and receive errors.
    pub bad_frames: u32,
    /// Frames that the port did not take.
    pub unsent_frames: u32,
    /// Models refused at boot or in an update.
    pub refused_models: u32,
    /// Failures to erase or write flash.
    pub flash_faults: u32,
}

/// Why a sensor delivers nothing that can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SensorFault {
    /// Nothing answers at its address.
    Absent,
    /// Another chip answers at its address.
    WrongIdentity {
        /// The identity register.
        found: u8,
    },
    /// The bus is stuck or disturbed.
    Bus,
    /// It answers, but has no samples.
    Silent,
    /// By the board's clock its rate is too far from what is expected.
    WrongRate {
        /// The rate that it has, in thousandths of a hertz.
        measured_millihertz: u32,
        /// That of the lesson, or else the model's.
        expected_millihertz: u32,
    },
}

/// Why a board refused a request or a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Refusal {
    /// This board cannot do that.
    Unsupported,
    /// It has no model.
    NoModel,
    /// The piece does not continue a transfer, as after a reset. Begin again.
    OutOfStep,
    /// Flash did not take what was written.
    Flash,
    /// The file is larger than a slot.
    TooLarge {
        /// The largest that fits, in bytes.
        capacity: u32,
    },
    /// The model needs more working memory than there is.
    TooLittleRam {
        /// What there is, in bytes.
        available: u32,
    },
    /// The file is not an intact model.
    Damaged,
    /// The model has a format or a front end that this firmware lacks.
    Incompatible,
    /// The board does not compute the answer that the trainer stored in the model.
    SelfTestFailed,
    /// The board has a key, and takes this only with a signature.
    Unsigned,
    /// The signature is not of this file or order by the board's key.
    BadSignature,
    /// The sensor lacks one of the model's channels.
    Channels,
    /// The sensor cannot run at the model's rate, or the model states none.
    Rate,
    /// The sensor lacks the range that the model was recorded with.
    Range,
    /// The board cannot score the windows as fast as they come.
    TooSlow {
        /// The time that one took, in microseconds.
        needed_us: u32,
        /// The time that the board has for one.
        available_us: u32,
    },
    /// The board's model was signed later than this one.
    Superseded,
    /// The file is of a format that `misfit upgrade` must rewrite first.
    OldFormat,
    /// The firmware has given the application no flash.
    NoFlash,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::UnknownVersion { .. }
            | Error::UnknownPart { .. }
            | Error::MissingFeature { .. } => Self::Incompatible,
            Error::OldVersion => Self::OldFormat,
            Error::SelfTestFailed => Self::SelfTestFailed,
            _ => Self::Damaged,
        }
    }
}
