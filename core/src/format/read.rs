//! Reads a file of any version, field by field in the order of `schema`.
//!
//! The body's reader is inlined, so that each field goes straight to its place in the caller's model.

use super::contents::{Contents, Sizes};
use super::{envelope, version1};
use crate::alarm::AlarmRule;
use crate::encoding::{Cursor, Item, List, Records};
use crate::error::Error;
use crate::features::{
    BandShape, Block, Envelope, Fft, Frames, Recipe, Spectrum, Statistics, Velocity,
};
use crate::network::{Layer, Layers, Likelihood, Network, Variational};
use crate::score::{Codebook, Learned, Scoring, States, Term};
use crate::trend::TrendRule;
use crate::verdict::Score;
use crate::window::Sampling;

/// A file that has passed every check.
pub struct File<'a> {
    /// What it holds.
    pub contents: Contents<'a>,
    /// The lengths that follow from that.
    pub sizes: Sizes,
    /// Its format version.
    pub version: u16,
    /// Its checksum.
    pub crc: u32,
}

/// Reads and checks a whole file.
#[inline(always)]
pub fn read(bytes: &[u8]) -> Result<File<'_>, Error> {
    let (version, body, crc) = envelope::open(bytes)?;
    let mut cursor = Cursor::new(body);
    let (contents, layer_counts) = self::body(&mut cursor, version);
    let checked = match cursor.finish() {
        Ok(()) => contents.check(layer_counts),
        Err(error) => Err(error),
    };
    match checked {
        Ok(sizes) => Ok(File { contents, sizes, version, crc }),
        // Nothing will be added to version 1, so no other build knows the tag either.
        Err(Error::UnknownPart { .. }) if version == 1 => Err(Error::Malformed),
        Err(error) => Err(error),
    }
}

/// The unchecked contents, and how many layers the encoder and the decoder are stated to have.
#[inline(always)]
pub(super) fn body<'a>(
    cursor: &mut Cursor<'a>,
    version: u16,
) -> (Contents<'a>, Option<[usize; 2]>) {
    let counted = version != 1;
    let sampling = Sampling {
        channel_count: cursor.u16(),
        names: cursor.bytes(),
        channels: Records::new(cursor.bytes()),
        rate_hz: cursor.is_some().then(|| cursor.f32()),
        full_scale: cursor.is_some().then(|| cursor.f32()),
        window: cursor.u16(),
        hop: cursor.u32(),
    };
    let block_count = if counted { cursor.usize() } else { version1::block_entries(cursor) };
    let recipe = Recipe { blocks: List::take(cursor, version, block_count) };
    let scales = Records::new(cursor.bytes());

    let encoder_count = if counted { cursor.usize() } else { 0 };
    let encoder = Layers::new(aligned(cursor));
    let decoder_count = if counted { cursor.usize() } else { 0 };
    let network = Network {
        encoder,
        decoder: Layers::new(aligned(cursor)),
        code_step: cursor.f32(),
        variational: if cursor.is_some() { Some(variational(cursor)) } else { None },
    };

    let term_count = if counted { cursor.usize() } else { version1::TERM_ENTRIES };
    let scoring = Scoring { terms: List::take(cursor, version, term_count), gain: cursor.u64() };
    let typical = Score::from_bits(cursor.u32());
    let contents = Contents {
        sampling,
        recipe,
        scales,
        network,
        scoring,
        typical,
        alarm: AlarmRule { needed: cursor.u8(), span: cursor.u8() },
        trend: if counted { trend(cursor) } else { TrendRule::implied(typical) },
        known_answer: cursor.u32(),
        notes: cursor.bytes(),
    };
    (contents, counted.then_some([encoder_count, decoder_count]))
}

impl<'a> Item<'a> for Block<'a> {
    #[inline(never)]
    fn read(cursor: &mut Cursor<'a>, version: u16, index: usize) -> Option<Self> {
        let tag = if version == 1 { version1::block_tag(cursor, index)? } else { cursor.u32() };
        match tag {
            0 => Some(Self::Samples),
            1 => match Statistics::from_bits(cursor.u8()) {
                Statistics::NONE if version == 1 => None,
                chosen => Some(Self::Statistics(chosen)),
            },
            2 => Some(Self::Spectrum(spectrum(cursor, version))),
            3 => Some(Self::Velocity(Velocity {
                frame: cursor.u16(),
                band: [cursor.u16(), cursor.u16()],
                log_gain: cursor.u32(),
            })),
            4 => Some(Self::Envelope(Envelope {
                run_log2: cursor.u8(),
                frame: cursor.u16(),
                edges: cursor.bytes(),
            })),
            5 => Some(Self::Segments(cursor.u16())),
            _ => {
                cursor.refuse_tag("feature block", tag);
                None
            }
        }
    }
}

impl<'a> Item<'a> for Term<'a> {
    #[inline(never)]
    fn read(cursor: &mut Cursor<'a>, version: u16, _index: usize) -> Option<Self> {
        match if version == 1 { version1::term_tag(cursor)? } else { cursor.u32() } {
            0 => Some(Self::Residual { weight: cursor.u64() }),
            1 => Some(Self::Centre(Codebook { steps: cursor.bytes(), centres: cursor.bytes() })),
            2 => Some(Self::States(States { limit_total: cursor.u64(), records: cursor.bytes() })),
            3 => Some(Self::Learned(Learned { room: cursor.u8(), records: cursor.bytes() })),
            tag => {
                cursor.refuse_tag("score term", tag);
                None
            }
        }
    }
}

#[inline(always)]
fn spectrum<'a>(cursor: &mut Cursor<'a>, version: u16) -> Spectrum<'a> {
    Spectrum {
        frame: cursor.u16(),
        stride: cursor.u16(),
        frames: match cursor.tag("frame rule", 1) {
            0 => Frames::Averaged,
            _ => Frames::Stacked,
        },
        shape: match cursor.tag("band shape", 1) {
            0 => BandShape::Rectangular,
            _ => BandShape::Triangular,
        },
        edges: cursor.bytes(),
        fft: if version == 1 || cursor.tag("FFT", 1) == 0 { Fft::Bits32 } else { Fft::Bits16 },
        kept_frames: if version == 1 { 0 } else { cursor.u16() },
    }
}

#[inline(always)]
fn trend(cursor: &mut Cursor) -> TrendRule {
    let level = Score::from_bits(cursor.u32());
    TrendRule { level, span_log2: cursor.u8(), standstill: cursor.u16() }
}

#[inline(always)]
fn variational<'a>(cursor: &mut Cursor<'a>) -> Variational<'a> {
    Variational {
        log_variance: Layer::new(aligned(cursor)),
        likelihood: match cursor.tag("likelihood", 1) {
            0 => Likelihood::Gaussian { deviation: cursor.f32() },
            _ => Likelihood::Bernoulli,
        },
    }
}

fn aligned<'a>(cursor: &mut Cursor<'a>) -> &'a [u8] {
    let _padding = cursor.bytes();
    cursor.bytes()
}
