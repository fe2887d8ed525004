//! The host's end of the link, on any stream of bytes.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};

use anyhow::{Context, Result, bail};
use misfit_core::link::{Decoder, Encoder, FrameError, Message, Request, VERSION};

use super::REFLASH;

/// Frames on a port whose reads give up after a short time.
pub struct Connection<P> {
    pub port: P,
    encoder: Encoder,
    decoder: Decoder,
    arrived: VecDeque<Message>,
    next_sequence: Option<u16>,
    /// The gaps in the board's sequence numbers.
    pub lost_frames: u64,
}

impl<P: Read + Write> Connection<P> {
    pub fn new(port: P) -> Self {
        // A reply to an earlier command may still be on its way, and must not pass for ours.
        let encoder = Encoder::new(rand::random());
        let (decoder, arrived) = (Decoder::new(), VecDeque::new());
        Self { port, encoder, decoder, arrived, next_sequence: None, lost_frames: 0 }
    }

    /// Returns the sequence number that the reply will name.
    pub fn send(&mut self, request: &Request) -> Result<u16> {
        let sequence = self.encoder.sequence();
        self.port.write_all(self.encoder.encode(request)?).ok().context(CLOSED)?;
        Ok(sequence)
    }

    /// The next message, or none if one read of the port did not bring any.
    pub fn receive(&mut self) -> Result<Option<Message>> {
        if self.arrived.is_empty() {
            let mut buffer = [0; 4096];
            match self.port.read(&mut buffer) {
                Ok(0) => bail!(CLOSED),
                Ok(len) => buffer[..len].iter().try_for_each(|&byte| self.decode(byte))?,
                Err(e) if matches!(e.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
                // Not the `io::Error` itself: a broken pipe would pass for a closed output.
                Err(_) => bail!(CLOSED),
            }
        }
        Ok(self.arrived.pop_front())
    }

    fn decode(&mut self, byte: u8) -> Result<()> {
        match self.decoder.push(byte) {
            Some(Ok(frame)) => {
                let expected = self.next_sequence.replace(frame.sequence.wrapping_add(1));
                // Numbers that run backwards mean a reset.
                let skipped = frame.sequence.wrapping_sub(expected.unwrap_or(frame.sequence));
                if frame.body != Message::Hello && skipped < u16::MAX / 2 {
                    self.lost_frames += u64::from(skipped);
                }
                self.arrived.push_back(frame.body);
            }
            Some(Err(FrameError::UnknownVersion { found })) => bail!(
                "the firmware speaks version {found} of the link and this misfit version \
                 {VERSION}; {}",
                if found > VERSION { "update misfit" } else { REFLASH }
            ),
            Some(Err(FrameError::UnknownMessage { .. })) => {
                bail!("the firmware sent a message that is newer than this misfit; update misfit")
            }
            Some(Err(_)) | None => {}
        }
        Ok(())
    }
}

const CLOSED: &str = "the connection to the board was lost";
