//! The loop for filling a window on a CPU that has none of its own.

#![allow(unsafe_code)]

use super::count_scale::{Count, CountScale};
pub(super) use super::counts::convert_channels;

/// Adding it makes a value that fits 16 signed bits fit 16 unsigned ones.
const BIAS: i32 = 0x8000;

/// Fills `len` slots by a [usual](CountScale::is_usual) scale, and says whether all counts and
/// samples fit 16 bits.
///
/// # Safety
///
/// There must be `len` slots, and a count at every `stride` from `counts` for each.
#[inline(always)]
pub unsafe fn convert<C: Count>(
    scale: &CountScale,
    (mut counts, stride): (*const C, usize),
    slots: *mut i16,
    len: usize,
) -> bool {
    // In half steps, where adding one rounds halves up.
    let start = scale.zero.wrapping_add(BIAS).wrapping_mul(2) | 1;
    let (multiplier, shift) = (i64::from(scale.multiplier), scale.doublings as u32 + 2);
    // Every bit that a biased count or sample has had.
    let mut seen = 0;
    macro_rules! convert {
        ($($slot:ident)+) => {{$(
            // SAFETY: it reads one count for each slot.
            let count: i32 = unsafe { *counts }.into();
            counts = counts.wrapping_add(stride);
            let half_steps = (i64::from(count.wrapping_shl(shift)) * multiplier) >> 32;
            let biased = start.wrapping_add(half_steps as i32) >> 1;
            seen |= biased | if size_of::<C>() > 2 { count.wrapping_add(BIAS) } else { 0 };
            *$slot = (biased ^ BIAS) as i16;
        )+}};
    }
    // SAFETY: the caller vouches for the slots.
    let (eights, ones) = unsafe { core::slice::from_raw_parts_mut(slots, len) }.as_chunks_mut();
    for [a, b, c, d, e, f, g, h] in eights {
        convert!(a b c d e f g h);
    }
    for slot in ones {
        convert!(slot);
    }
    seen >> 16 == 0
}
