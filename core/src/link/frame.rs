//! Frames: `0, COBS(version, sequence, postcard body, CRC-32), 0`.
//!
//! A zero never occurs inside a frame, so the next one always ends whatever came before it. The
//! leading zero keeps noise between frames from spoiling the frame that follows.

use cobs::{DecodeResult, DecoderState};
use crc::{CRC_32_ISO_HDLC, Crc, NoTable};
use heapless::Vec;
use serde::{Serialize, de::DeserializeOwned};

/// The version of the messages. The envelope round them never changes, so any two builds can
/// tell each other their versions.
pub const VERSION: u8 = 2;

/// The longest frame before COBS.
const PLAIN_BYTES: usize = 320;
const WIRE_BYTES: usize = cobs::max_encoding_length(PLAIN_BYTES) + 2;

const CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

/// A message that arrived intact.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame<M> {
    /// One more than that of the sender's previous frame, wrapping.
    pub sequence: u16,
    /// What was sent.
    pub body: M,
}

/// Why bytes are not a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum FrameError {
    /// Bytes were lost, added or changed.
    Damaged,
    /// It is longer than any message.
    TooLong,
    /// It is intact, but from a build with other messages.
    UnknownVersion {
        /// The sender's version.
        found: u8,
    },
    /// It is intact, but does not hold a message of the expected type.
    UnknownMessage {
        /// Its sequence number, for a refusal to name.
        sequence: u16,
    },
}

/// Numbers messages and turns them into bytes.
pub struct Encoder {
    version: u8,
    sequence: u16,
    wire: [u8; WIRE_BYTES],
}

impl Encoder {
    /// An encoder whose first frame has this sequence number.
    pub const fn new(sequence: u16) -> Self {
        Self { version: VERSION, sequence, wire: [0; WIRE_BYTES] }
    }

    /// The same for the messages of another version.
    pub const fn of_version(self, version: u8) -> Self {
        Self { version, ..self }
    }

    /// The sequence number of the next frame.
    pub const fn sequence(&self) -> u16 {
        self.sequence
    }

    /// The bytes to send. Every message of this module fits.
    pub fn encode<M: Serialize>(&mut self, body: &M) -> Result<&[u8], FrameError> {
        let mut plain = [0; PLAIN_BYTES];
        let contents = (self.version, self.sequence.to_le_bytes(), body);
        let len = postcard::to_slice(&contents, &mut plain).map_err(|_| FrameError::TooLong)?.len();
        self.sequence = self.sequence.wrapping_add(1);
        self.wrap(&mut plain, len).ok_or(FrameError::TooLong)
    }

    fn wrap(&mut self, plain: &mut [u8], len: usize) -> Option<&[u8]> {
        let (contents, rest) = plain.split_at_mut_checked(len)?;
        *rest.first_chunk_mut()? = CRC.checksum(contents).to_le_bytes();
        let [_, stuffed @ ..] = &mut self.wire;
        let len = cobs::try_encode(plain.get(..len + 4)?, stuffed).ok()?;
        *stuffed.get_mut(len)? = 0;
        self.wire.get(..len + 2)
    }
}

/// Finds frames in a stream of bytes, whatever else it holds.
pub struct Decoder {
    version: u8,
    cobs: DecoderState,
    plain: Vec<u8, PLAIN_BYTES>,
    overflowed: bool,
}

impl Default for Decoder {
    fn default() -> Self {
        Self::new()
    }
}

impl Decoder {
    /// A decoder between frames.
    pub const fn new() -> Self {
        Self { version: VERSION, cobs: DecoderState::Idle, plain: Vec::new(), overflowed: false }
    }

    /// The same for the messages of another version.
    pub fn of_version(self, version: u8) -> Self {
        Self { version, ..self }
    }

    /// Takes the next byte, and answers if it ends a frame or a run of noise.
    pub fn push<M: DeserializeOwned>(&mut self, byte: u8) -> Option<Result<Frame<M>, FrameError>> {
        match self.cobs.feed(byte) {
            Ok(DecodeResult::NoData) => None,
            Ok(DecodeResult::DataStart) => {
                self.plain.clear();
                self.overflowed = false;
                None
            }
            Ok(DecodeResult::DataContinue(byte)) => {
                self.overflowed |= self.plain.push(byte).is_err();
                None
            }
            Ok(DecodeResult::DataComplete) if self.overflowed => Some(Err(FrameError::TooLong)),
            Ok(DecodeResult::DataComplete) => Some(unwrap_frame(&self.plain, self.version)),
            Err(_) => Some(Err(FrameError::Damaged)),
        }
    }
}

fn unwrap_frame<M: DeserializeOwned>(plain: &[u8], expected: u8) -> Result<Frame<M>, FrameError> {
    let (contents, crc) = plain.split_last_chunk().ok_or(FrameError::Damaged)?;
    let (&[version, low, high], body) = contents.split_first_chunk().ok_or(FrameError::Damaged)?;
    if CRC.checksum(contents) != u32::from_le_bytes(*crc) {
        return Err(FrameError::Damaged);
    }
    if version != expected {
        return Err(FrameError::UnknownVersion { found: version });
    }
    let sequence = u16::from_le_bytes([low, high]);
    match postcard::take_from_bytes(body) {
        Ok((body, [])) => Ok(Frame { sequence, body }),
        _ => Err(FrameError::UnknownMessage { sequence }),
    }
}

impl core::fmt::Display for FrameError {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::Damaged => f.write_str("a damaged frame"),
            Self::TooLong => f.write_str("a frame longer than any message"),
            Self::UnknownVersion { found } => write!(f, "a frame of link version {found}"),
            Self::UnknownMessage { .. } => f.write_str("a frame with an unknown message"),
        }
    }
}

impl core::error::Error for FrameError {}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::link::*;

    fn decode<M: DeserializeOwned>(bytes: &[u8]) -> Vec<Result<Frame<M>, FrameError>> {
        let mut decoder = Decoder::new();
        bytes.iter().filter_map(|&byte| decoder.push(byte)).collect()
    }

    /// A frame with a correct CRC round any contents.
    fn forge(contents: &[u8]) -> Vec<u8> {
        let mut plain = [contents, &[0; 4]].concat();
        Encoder::new(0).wrap(&mut plain, contents.len()).unwrap().to_vec()
    }

    fn write(offset: u32) -> Request {
        Request::Write { offset, bytes: (0..offset % 257).map(|i| (i * offset) as u8).collect() }
    }

    #[test]
    fn the_documented_frame_has_these_bytes() {
        let mut encoder = Encoder::new(0x0102);
        let bytes = encoder.encode(&Request::FeatureName(40)).unwrap();
        assert_eq!(bytes, [0x00, 0x0a, 0x02, 0x02, 0x01, 0x03, 0x28, 0xf8, 0xfd, 0xb1, 0x09, 0x00]);
    }

    #[test]
    fn the_longest_messages_fit() {
        fn round_trip<M: Serialize + DeserializeOwned + PartialEq + core::fmt::Debug>(body: M) {
            let frames = decode(Encoder::new(9).encode(&body).unwrap());
            assert_eq!(frames, [Ok(Frame { sequence: 9, body })]);
        }
        round_trip(Request::Write { offset: u32::MAX, bytes: [0xff; CHUNK_BYTES].into() });
        round_trip(Request::Feed([0.1; FEED_VALUES].into()));
        round_trip(Message::Samples(Samples {
            first: u64::MAX,
            at_ms: u64::MAX,
            seam: Seam::Loss,
            counts: [i32::MIN; BATCH_COUNTS].into(),
        }));
        let mut offer = Offer::default();
        while offer.channels.push("c".repeat(20).as_str().try_into().unwrap()).is_ok() {}
        while offer.unit.push('u').is_ok() {}
        while offer.rates_hz.push(0.1).is_ok() {}
        while offer.ranges.push(Range { full_scale: Some(0.1), micros_per_count: 0.1 }).is_ok() {}
        assert_eq!(offer.channels[0].capacity(), 20);
        round_trip(Message::Offer { sensor: u8::MAX, offer });
    }

    #[test]
    fn every_flipped_bit_is_refused() {
        let bytes = Encoder::new(3).encode(&write(40)).unwrap().to_vec();
        for bit in 0..bytes.len() * 8 {
            let mut bytes = bytes.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            assert!(decode::<Request>(&bytes).iter().all(Result::is_err), "bit {bit}");
        }
    }

    #[test]
    fn damage_costs_only_the_frames_that_it_touches() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut encoder = Encoder::new(u16::MAX - 100);
        let (mut line, mut intact) = (Vec::new(), Vec::new());
        for offset in 0..2000 {
            let frame = Frame { sequence: encoder.sequence(), body: write(offset) };
            let mut bytes = encoder.encode(&frame.body).unwrap().to_vec();
            let inside = rng.random_range(2..bytes.len() - 2);
            match rng.random_range(0..6) {
                0 => drop(bytes.remove(inside)),
                1 => bytes.insert(inside, rng.random()),
                2 => bytes.truncate(inside),
                _ => intact.push(frame),
            }
            line.extend(bytes);
            if rng.random_bool(0.3) {
                line.extend((0..rng.random_range(0..700)).map(|_| rng.random::<u8>()));
            }
        }
        assert_eq!(decode(&line).into_iter().flatten().collect::<Vec<_>>(), intact);
    }

    #[test]
    fn each_kind_of_bad_frame_is_named() {
        let error = |bytes: &[u8]| decode::<Request>(bytes).remove(0).unwrap_err();
        assert_eq!(error(&forge(&[1, 0, 0, 0])), FrameError::UnknownVersion { found: 1 });
        assert_eq!(error(&forge(&[VERSION, 7, 0, 99])), FrameError::UnknownMessage { sequence: 7 });
        assert_eq!(
            error(&forge(&[VERSION, 0, 0, 0, 0])),
            FrameError::UnknownMessage { sequence: 0 }
        );
        assert_eq!(error(&forge(&[])), FrameError::Damaged);
        assert_eq!(error(&[&[1; 400][..], &[0]].concat()), FrameError::TooLong);
    }
}
