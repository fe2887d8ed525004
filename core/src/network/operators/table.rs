//! Any function of one value, as straight segments of one width.

use super::{Sizes, take_u16, take_u32};

/// A segment gives `value + (x − its start) · slope / 2^shift`, rounded to nearest and saturated.
/// The first and the last go on without end.
///
/// | bytes | holds |
/// | --- | --- |
/// | 4 | the number of values |
/// | 2 | where the first segment starts |
/// | 1, 1 | the logarithm of a segment's width, below 16; the shift, below 32 |
/// | 2, 2 a segment | value and slope |
pub struct Table<'a> {
    start: i32,
    width_log2: u8,
    shift: u8,
    segments: &'a [[u8; 4]],
}

impl<'a> Table<'a> {
    #[inline(always)]
    pub(super) fn parse(mut body: &'a [u8]) -> Option<(Self, Sizes)> {
        let (len, start) = (take_u32(&mut body)?, (take_u16(&mut body)? as i16).into());
        let (&[width_log2, shift], segments) = body.split_first_chunk()?;
        let table = Self { start, width_log2, shift, segments: segments.as_chunks().0 };
        let is_whole = width_log2 < 16 && shift < 32 && !table.segments.is_empty();
        is_whole.then_some((table, Sizes { inputs: len, outputs: len, work_words: 0 }))
    }

    #[inline(never)]
    pub(super) fn apply(&self, values: &mut [i16], lead: usize) -> Option<()> {
        let (last, half) = (self.segments.len().checked_sub(1)?, (1u32 << self.shift >> 1) as i32);
        for target in 0..values.len().checked_sub(lead)? {
            let x = i32::from(*values.get(target + lead)?) - self.start;
            let index = ((x >> self.width_log2).max(0) as usize).min(last);
            let &[a, b, c, d] = self.segments.get(index)?;
            let (value, slope) = (i16::from_le_bytes([a, b]), i16::from_le_bytes([c, d]));
            let rise = (x - ((index as i32) << self.width_log2)) * i32::from(slope);
            let y = (rise.wrapping_add(half) >> self.shift).wrapping_add(value.into());
            *values.get_mut(target)? = y.max(i16::MIN.into()).min(i16::MAX.into()) as i16;
        }
        Some(())
    }
}
