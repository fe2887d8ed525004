//! What a board has learned, and how its lesson is going.

use anyhow::{Result, bail};
use misfit_core::LessonReport;
use misfit_core::link::{CHUNK_BYTES, Refusal, Reply, Request};

use super::board::MISMATCH;
use super::{Board, Refused};

/// A board's answer to [`Request::Lesson`].
#[derive(Clone, Copy, Debug)]
pub struct Learning {
    /// Whether it knows nothing yet.
    pub is_blank: bool,
    /// The running lesson or the latest.
    pub report: Option<LessonReport>,
}

impl Board {
    /// How learning is going, or none if its firmware is from before it could add states.
    pub fn learning(&mut self) -> Result<Option<Learning>> {
        match self.request(&Request::Lesson) {
            Ok(Reply::Lesson { is_blank, report }) => Ok(Some(Learning { is_blank, report })),
            Ok(_) => bail!(MISMATCH),
            Err(error) if matches!(error.downcast_ref(), Some(Refused(Refusal::Unsupported))) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// All the pieces that a `request` for each offset gives.
    pub fn read(&mut self, request: fn(u32) -> Request) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            let Reply::Piece(piece) = self.request(&request(bytes.len() as u32))? else {
                bail!(MISMATCH)
            };
            bytes.extend_from_slice(&piece);
            if piece.len() < CHUNK_BYTES {
                return Ok(bytes);
            }
        }
    }
}
