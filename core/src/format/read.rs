//! Reads a file, field by field in the order of `schema`.
//!
//! The body's reader is inlined, so that each field goes straight to its place in the caller's model.

use super::contents::Contents;
use super::envelope::{self, VERSION};
use crate::context::Context;
use crate::encoding::{Cursor, Item, List, Records};
use crate::error::Error;
use crate::features::{
    BandShape, Block, Envelope, Event, Fft, Frames, Recipe, Spectrum, Statistics, Velocity,
};
use crate::network::{Layer, Layers, Likelihood, Network, Variational};
use crate::score::{Centres, Codebook, Learned, Paths, States};
use crate::verdict::Score;
use crate::watch::{AlarmRule, Bounds, TrendRule};
use crate::window::Sampling;

/// The tag of the part that holds [`Contents::lesson_key`].
pub const LESSON_KEY_TAG: u32 = 4;

/// Reads a whole file into `contents`, unchecked. It gives the layer counts of [`body`], and the checksum.
#[inline(never)]
pub fn read<'a>(bytes: &'a [u8], contents: &mut Contents<'a>) -> Result<([usize; 2], u32), Error> {
    let (VERSION, body, crc) = envelope::open(bytes)? else { return Err(Error::OldVersion) };
    let mut cursor = Cursor::new(body);
    let layer_counts = self::body(&mut cursor, contents);
    if contents.scoring.is_self_taught() {
        contents.network = Network::NONE;
    }
    cursor.finish().map(|()| (layer_counts, crc))
}

/// Fills empty `contents`, unchecked, and gives the layers that the encoder and the decoder are stated
/// to have. Each part goes straight to its place, since a stack may have no room for a copy.
#[inline(always)]
pub(super) fn body<'a>(cursor: &mut Cursor<'a>, contents: &mut Contents<'a>) -> [usize; 2] {
    contents.sampling = sampling(cursor);
    contents.recipe = Recipe { blocks: List::take(cursor) };
    contents.scales = Records::new(cursor.bytes());

    let (encoder_count, encoder) = (cursor.usize(), Layers::new(aligned(cursor)));
    let (decoder_count, decoder) = (cursor.usize(), Layers::new(aligned(cursor)));
    contents.network = Network {
        encoder,
        decoder,
        code_step: cursor.f32(),
        variational: if cursor.is_some() { Some(variational(cursor)) } else { None },
    };

    let mut count = cursor.usize();
    while count > 0 && !cursor.has_failed() {
        part(cursor, contents);
        count -= 1;
    }
    contents.scoring.gain = cursor.u64();
    contents.typical = Score::from_bits(cursor.u32());
    contents.alarm = AlarmRule { needed: cursor.u8(), span: cursor.u8() };
    contents.trend = trend(cursor);
    (contents.known_answer, contents.notes) = (cursor.u32(), cursor.bytes());
    [encoder_count, decoder_count]
}

/// One of the parts that a model may or may not have.
#[inline(always)]
fn part<'a>(cursor: &mut Cursor<'a>, contents: &mut Contents<'a>) {
    let scoring = &mut contents.scoring;
    match cursor.u32() {
        0 => scoring.residual_weight = cursor.u64(),
        1 => {
            let codebook = Codebook { steps: cursor.bytes(), centres: cursor.bytes() };
            scoring.centres = Centres::Codebook(codebook);
        }
        2 => {
            let states = States { limit_total: cursor.u64(), records: cursor.bytes() };
            scoring.centres = Centres::States(states);
        }
        3 => scoring.learned = Some(Learned { room: cursor.u8(), records: cursor.bytes() }),
        LESSON_KEY_TAG => contents.lesson_key = Some(cursor.u32()),
        5 => contents.burst_windows = cursor.u8(),
        6 => contents.bounds = Bounds(cursor.bytes()),
        7 => scoring.extrapolates = true,
        8 => contents.context = Context { shifts: cursor.bytes(), terms: cursor.bytes() },
        9 => scoring.paths = Paths { gain: cursor.u64(), ends: cursor.bytes() },
        tag => cursor.refuse_tag("part", tag),
    }
}

#[inline(always)]
pub fn sampling<'a>(cursor: &mut Cursor<'a>) -> Sampling<'a> {
    Sampling {
        channel_count: cursor.u16(),
        names: cursor.bytes(),
        channels: Records::new(cursor.bytes()),
        rate_hz: cursor.is_some().then(|| cursor.f32()),
        full_scale: cursor.is_some().then(|| cursor.f32()),
        window: cursor.u16(),
        hop: cursor.u32(),
    }
}

impl<'a> Item<'a> for Block<'a> {
    #[inline(never)]
    fn read(cursor: &mut Cursor<'a>) -> Option<Self> {
        let block = match cursor.u32() {
            0 => Some(Self::Samples),
            1 => Some(Self::Statistics(Statistics::from_bits(cursor.u8()))),
            2 => Some(Self::Spectrum(spectrum(cursor))),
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
            6 => Some(Self::Event(Event(cursor.bytes()))),
            tag => {
                cursor.refuse_tag("feature block", tag);
                None
            }
        };
        block.filter(|_| !cursor.has_failed())
    }
}

#[inline(always)]
fn spectrum<'a>(cursor: &mut Cursor<'a>) -> Spectrum<'a> {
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
        fft: if cursor.tag("FFT", 1) == 0 { Fft::Bits32 } else { Fft::Bits16 },
        kept_frames: cursor.u16(),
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
