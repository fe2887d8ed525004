//! The board's end of the link.

use core::ops::Range;

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{
    Counters, Decoder, Encoder, Frame, FrameError, LEASE_MS, Message, Refusal, Request, Topic,
};

use super::count;

/// The most bytes decoded in one pass of the main loop: 11 ms of the line, or about one sleep.
const INBOX_BYTES: usize = 128;

pub struct Link<P> {
    port: P,
    decoder: Decoder,
    encoder: Encoder,
    inbox: [u8; INBOX_BYTES],
    unread: Range<usize>,
    closed: bool,
    /// Whether a zero has come since the reset, which may have fallen inside a frame.
    is_in_step: bool,
    topic: Topic,
    topic_ends_ms: u64,
}

impl<P: Read + ReadReady + Write> Link<P> {
    pub fn new(port: P) -> Self {
        Self {
            port,
            decoder: Decoder::new(),
            encoder: Encoder::new(0),
            inbox: [0; _],
            unread: 0..0,
            closed: false,
            is_in_step: false,
            topic: Topic::Nothing,
            topic_ends_ms: 0,
        }
    }

    pub fn closed(&self) -> bool {
        self.closed
    }

    /// What the host is listening to.
    pub fn topic(&self, now_ms: u64) -> Topic {
        if now_ms < self.topic_ends_ms { self.topic } else { Topic::Nothing }
    }

    /// Makes up for time in which the board was too busy to hear the host renew its `topic`.
    pub fn renew(&mut self, asked_at_ms: u64, now_ms: u64) {
        self.listen(self.topic(asked_at_ms), now_ms);
    }

    pub fn listen(&mut self, topic: Topic, now_ms: u64) {
        (self.topic, self.topic_ends_ms) = (topic, now_ms + LEASE_MS);
    }

    /// Tells whether there are bytes to decode. It reads the port at most once, so that a flood
    /// cannot starve the sensor.
    pub fn fill(&mut self, counters: &mut Counters) -> bool {
        if self.unread.is_empty() {
            let ready = self.port.read_ready();
            match ready.and_then(|ready| ready.then(|| self.port.read(&mut self.inbox)).transpose())
            {
                Ok(None) => {}
                Ok(Some(0)) => self.closed = true,
                Ok(Some(len)) => self.unread = 0..len,
                Err(_) => count(&mut counters.bad_frames),
            }
        }
        !self.unread.is_empty()
    }

    /// The next request among the bytes at hand.
    #[inline(never)] // See `App::poll`.
    pub fn receive(&mut self, counters: &mut Counters) -> Option<Frame<Request>> {
        loop {
            let byte = *self.inbox.get(self.unread.next()?)?;
            self.is_in_step |= byte == 0;
            if !self.is_in_step {
                continue;
            }
            match self.decoder.push(byte) {
                None => {}
                Some(Ok(frame)) => return Some(frame),
                Some(Err(error)) => {
                    // A later host may ask for what this firmware lacks, and that is no fault.
                    if !matches!(error, FrameError::UnknownMessage { .. }) {
                        count(&mut counters.bad_frames);
                    }
                    match error {
                        FrameError::UnknownVersion { .. } => self.send(&Message::Hello, counters),
                        FrameError::UnknownMessage { sequence: to } => {
                            let result = Err(Refusal::Unsupported);
                            self.send(&Message::Reply { to, result }, counters);
                        }
                        _ => {}
                    }
                }
            }
        }
    }

    pub fn send(&mut self, message: &Message, counters: &mut Counters) {
        let sent = self.encoder.encode(message).map(|bytes| self.port.write_all(bytes));
        if !matches!(sent, Ok(Ok(()))) {
            count(&mut counters.unsent_frames);
        }
    }
}
