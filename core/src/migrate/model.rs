//! Model files of format version 1.
//!
//! Most fields have the same bytes in version 2, and are copied. These differ:
//!
//! | field | in version 1 |
//! | --- | --- |
//! | feature blocks | 0 for the samples; or 1, the statistics' bits, and an optional spectrum that lacks its last two fields |
//! | encoder, decoder | no count of layers |
//! | parts | two optional ones, each a residual weight or a codebook |
//! | trend | none |

use crate::encoding::{Cursor, extend_crc32};
use crate::error::{Error, require};
use crate::format::envelope::{self, CRC_LEN};
use crate::format::{ALIGNMENT, LESSON_KEY_TAG, sampling};
use crate::network::Layers;
use crate::verdict::Score;
use crate::watch::TrendRule;

/// An old model file, to be written out in the format that [`Model::parse`](crate::Model::parse)
/// reads. The result gives the same scores. It needs no memory, so a board can upgrade its own flash.
#[derive(Clone, Copy, Debug)]
pub struct Upgrade<'a> {
    body: &'a [u8],
    crc: u32,
    len: usize,
}

#[allow(clippy::len_without_is_empty, reason = "no file is empty")]
impl<'a> Upgrade<'a> {
    /// Checks a file for which `Model::parse` gave [`Error::OldVersion`]. Any other is refused.
    pub fn of(bytes: &'a [u8]) -> Result<Self, Error> {
        let (version, body, crc) = envelope::open(bytes)?;
        require(version == 1)?;
        let len = Self { body, crc, len: 0 }.transcribe(&mut |_| ())?;
        Ok(Self { body, crc, len })
    }

    /// The length of the new file.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Gives `sink` the new file, piece by piece.
    pub fn write(&self, sink: &mut dyn FnMut(&[u8])) {
        // It has succeeded once on the same bytes.
        _ = self.transcribe(sink);
    }

    fn transcribe(&self, sink: &mut dyn FnMut(&[u8])) -> Result<usize, Error> {
        let (old, new) = (&mut Cursor::new(self.body), &mut Writer { sink, len: 0, crc: 0 });
        new.put(&envelope::emit_header(self.len));
        new.put(old.span(|old| _ = sampling(old)));
        blocks(old, new);
        let scales = old.span(|old| _ = old.bytes());
        new.put(scales);
        for _ in ["encoder", "decoder"] {
            let layers = aligned(old);
            new.varint(Layers::new(layers).iter().count() as u32);
            new.aligned(layers);
        }
        let code_step = old.span(|old| _ = old.f32());
        new.put(code_step);
        let is_variational = old.is_some();
        new.put(&[is_variational.into()]);
        if is_variational {
            new.aligned(aligned(old));
            let likelihood = old.span(|old| _ = (old.tag("", 1) == 0).then(|| old.f32()));
            new.put(likelihood);
        }
        parts(old, new, self.crc);

        let mut typical = Score::default();
        let gain_to_alarm = old.span(|old| {
            (_, typical, _, _) = (old.u64(), Score::from_bits(old.u32()), old.u8(), old.u8());
        });
        new.put(gain_to_alarm);
        let TrendRule { level, span_log2, standstill } = TrendRule::implied(typical);
        for field in [level.to_bits(), span_log2.into(), standstill.into()] {
            new.varint(field);
        }
        let answer_and_notes = old.span(|old| _ = (old.u32(), old.bytes()));
        new.put(answer_and_notes);
        // Nothing will be added to version 1, so an unknown tag is no sign of a later build.
        old.finish().map_err(|_| Error::Malformed)?;
        (new.sink)(&new.crc.to_le_bytes());
        Ok(new.len + CRC_LEN)
    }
}

fn blocks(old: &mut Cursor, new: &mut Writer) {
    if old.tag("", 1) == 0 {
        // One block, of tag 0.
        return new.put(&[1, 0]);
    }
    let (statistics, has_spectrum) = (old.u8(), old.is_some());
    new.put(&[u8::from(statistics != 0) + u8::from(has_spectrum)]);
    if statistics != 0 {
        new.put(&[1, statistics]);
    }
    if has_spectrum {
        new.put(&[2]);
        new.put(old.span(|old| _ = (old.u16(), old.u16(), old.u32(), old.u32(), old.bytes())));
        // The 32-bit FFT, and no kept frames.
        new.put(&[0, 0]);
    }
}

fn parts(old: &mut Cursor, new: &mut Writer, lesson_key: u32) {
    let part = |old: &mut Cursor| match old.tag("", 1) {
        0 => _ = old.u64(),
        _ => _ = (old.bytes(), old.bytes()),
    };
    let parts = [(); 2].map(|()| old.is_some().then(|| old.span(part)));
    new.varint(parts.iter().flatten().count() as u32 + 1);
    parts.iter().flatten().for_each(|part| new.put(part));
    new.varint(LESSON_KEY_TAG);
    new.varint(lesson_key);
}

fn aligned<'a>(old: &mut Cursor<'a>) -> &'a [u8] {
    let _padding = old.bytes();
    old.bytes()
}

/// Passes bytes on, and keeps their length and checksum.
struct Writer<'s> {
    sink: &'s mut dyn FnMut(&[u8]),
    len: usize,
    crc: u32,
}

impl Writer<'_> {
    #[inline(never)]
    fn put(&mut self, bytes: &[u8]) {
        (self.len, self.crc) = (self.len + bytes.len(), extend_crc32(self.crc, bytes));
        (self.sink)(bytes);
    }

    #[inline(never)]
    fn varint(&mut self, mut number: u32) {
        while number >= 0x80 {
            self.put(&[number as u8 | 0x80]);
            number >>= 7;
        }
        self.put(&[number as u8]);
    }

    fn aligned(&mut self, layers: &[u8]) {
        // Before the layers come the padding's length, the padding, and their own length.
        let start = self.len + 1 + (layers.len() | 1).ilog2() as usize / 7 + 1;
        let padding = start.wrapping_neg() % ALIGNMENT;
        self.varint(padding as u32);
        (0..padding).for_each(|_| self.put(&[0]));
        self.varint(layers.len() as u32);
        self.put(layers);
    }
}
