//! Version 1 of the link, as far as it takes to read a board back before it gets new firmware.
//!
//! Nothing else knows that version. The types that are not repeated here have kept their bytes.

use anyhow::{Result, bail};
use misfit_core::link::{
    self, AlarmPiece, BoardStatus, CHUNK_BYTES, Challenge, Counters, LessonState, Lock, Refusal,
    Request, SensorFault, Settings,
};
use serde::{Deserialize, Serialize};

use super::REFLASH;

pub const VERSION: u8 = 1;
/// Such a board tells only whether it has a key.
pub const UNKNOWN_KEY: [u8; 32] = [0; 32];

/// A request's tag, and its fields.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Body {
    Bare(u8),
    Offset(u8, u32),
    NumberAndOffset(u8, u32, u32),
}

pub fn request(request: &Request) -> Result<Body> {
    Ok(match *request {
        Request::Status => Body::Bare(0),
        Request::ReadAlarm { number, offset } => Body::NumberAndOffset(16, number, offset),
        Request::ReadModel(offset) => Body::Offset(20, offset),
        Request::ReadBaseline(offset) => Body::Offset(21, offset),
        _ => bail!(
            "this board has older firmware, on which only `misfit learn --save` and `misfit alarms` \
             work; {REFLASH}"
        ),
    })
}

/// Its verdicts and samples are left out, and so count as noise.
#[derive(Deserialize)]
#[allow(clippy::large_enum_variant, reason = "it is converted at once")]
pub enum Message {
    Hello,
    Reply { to: u16, result: Result<Reply, Refusal> },
}

/// The variants without fields only hold their places.
#[derive(Deserialize)]
pub enum Reply {
    Done,
    Status(Status),
    Offer,
    Alarm,
    Name,
    Cost,
    AlarmPiece(Option<AlarmPiece>),
    Lesson,
    Piece(heapless::Vec<u8, CHUNK_BYTES>),
}

#[derive(Deserialize)]
pub struct Status {
    board: heapless::String<24>,
    uptime_ms: u64,
    model: Result<Running, Refusal>,
    sensor_fault: Option<SensorFault>,
    has_key: bool,
    counters: Counters,
}

#[derive(Deserialize)]
struct Running {
    id: u32,
    settings: Option<Settings>,
    lesson: LessonState,
    gain: u32,
}

impl From<Message> for link::Message {
    fn from(message: Message) -> Self {
        let Message::Reply { to, result } = message else { return Self::Hello };
        let result = result.map(|reply| match reply {
            Reply::Status(status) => link::Reply::Status(status.into()),
            Reply::AlarmPiece(piece) => link::Reply::AlarmPiece(piece),
            Reply::Piece(piece) => link::Reply::Piece(piece),
            _ => link::Reply::Done,
        });
        Self::Reply { to, result }
    }
}

impl From<Status> for BoardStatus {
    fn from(Status { board, uptime_ms, model, sensor_fault, has_key, counters }: Status) -> Self {
        let model = model.map(|Running { id, settings, lesson, gain }| {
            let (is_blank, report, lesson_rate_hz) = (false, None, None);
            link::Running { id, settings, is_blank, lesson, report, gain, lesson_rate_hz }
        });
        let challenge = Challenge { chip: 0, orders: 0 };
        let lock = has_key.then_some(Lock { key: UNKNOWN_KEY, signed_at_ms: 0, challenge });
        Self { board, uptime_ms, model, sensor_fault, lock, counters }
    }
}
