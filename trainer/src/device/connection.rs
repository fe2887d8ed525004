//! The host's end of the link, on any stream of bytes.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};

use anyhow::{Context, Result, bail};
use misfit_core::link::{Decoder, Encoder, Frame, FrameError, Message, Request, VERSION};

use super::link_v1;

/// Frames on a port whose reads give up after a short time.
pub struct Connection<P> {
    pub port: P,
    encoder: Encoder,
    decoder: Decoder,
    arrived: VecDeque<Message>,
    next_sequence: Option<u16>,
    /// The gaps in the board's sequence numbers.
    pub lost_frames: u64,
    /// The board has answered in version 1 of the link.
    pub is_version_1: bool,
}

impl<P: Read + Write> Connection<P> {
    pub fn new(port: P) -> Self {
        // A reply to an earlier command may still be on its way, and must not pass for ours.
        let encoder = Encoder::new(rand::random());
        let (decoder, arrived) = (Decoder::new(), VecDeque::new());
        Self {
            port,
            encoder,
            decoder,
            arrived,
            next_sequence: None,
            lost_frames: 0,
            is_version_1: false,
        }
    }

    /// Returns the sequence number that the reply will name.
    pub fn send(&mut self, request: &Request) -> Result<u16> {
        let sequence = self.encoder.sequence();
        let bytes = match self.is_version_1 {
            true => self.encoder.encode(&link_v1::request(request)?)?,
            false => self.encoder.encode(request)?,
        };
        self.port.write_all(bytes).ok().context(CLOSED)?;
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
        let translate = |Frame { sequence, body }: Frame<link_v1::Message>| Frame {
            sequence,
            body: body.into(),
        };
        let decoded = match self.is_version_1 {
            true => self.decoder.push(byte).map(|frame| frame.map(translate)),
            false => self.decoder.push(byte),
        };
        match decoded {
            Some(Ok(frame)) => {
                let expected = self.next_sequence.replace(frame.sequence.wrapping_add(1));
                // Numbers that run backwards mean a reset.
                let skipped = frame.sequence.wrapping_sub(expected.unwrap_or(frame.sequence));
                if frame.body != Message::Hello && skipped < u16::MAX / 2 {
                    self.lost_frames += u64::from(skipped);
                }
                self.arrived.push_back(frame.body);
            }
            Some(Err(FrameError::UnknownVersion { found: link_v1::VERSION })) => {
                self.encoder = Encoder::new(self.encoder.sequence()).of_version(link_v1::VERSION);
                (self.decoder, self.is_version_1) =
                    (Decoder::new().of_version(link_v1::VERSION), true);
            }
            Some(Err(FrameError::UnknownVersion { found })) => bail!(
                "the firmware speaks version {found} of the link and this misfit version \
                 {VERSION}; update misfit"
            ),
            Some(Err(FrameError::UnknownMessage { .. })) if !self.is_version_1 => {
                bail!("the firmware sent a message that is newer than this misfit; update misfit")
            }
            Some(Err(_)) | None => {}
        }
        Ok(())
    }
}

const CLOSED: &str = "the connection to the board was lost";
