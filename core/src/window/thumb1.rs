//! The Cortex-M0's loop for filling a window.

#![allow(unsafe_code)]

use super::count_scale::{Count, CountScale};
pub(super) use super::counts::convert_channels;

/// Fills `len` slots by a [usual](CountScale::is_usual) scale, and says whether all counts and
/// samples fit 16 bits.
///
/// # Safety
///
/// `len` must not be zero. There must be that many slots, and a count at every `stride` from
/// `counts` for each.
#[inline(always)]
pub unsafe fn convert<C: Count>(
    &CountScale { multiplier, doublings, zero }: &CountScale,
    (counts, stride): (*const C, usize),
    slots: *mut i16,
    len: usize,
) -> bool {
    // A product has `shift` fraction bits and is under 2³⁰. It is added to the zero, to the half
    // that rounds it, and to a bias under which a sample that fits has no bit above the 16th.
    let (shift, biased_zero) = ((15 - doublings) & 31, zero.wrapping_add(0x8000));
    let start = biased_zero << shift | 1 << shift >> 1;
    if start >> shift != biased_zero {
        return false;
    }
    let (low, high) = (multiplier as usize & 0xffff, multiplier as usize >> 16);
    let (fours_end, end) = (slots.wrapping_add(len & !3), slots.wrapping_add(len));
    // SAFETY: the loops read one count for each sample that they write, at the count's own size.
    let [_, _, seen, ..] = unsafe {
        thumb1!(
            low: [counts as usize, slots as usize, low, high, shift as usize],
            high: [size_of::<C>() * stride, start as usize, 0x8000, fours_end as usize, end as usize, 0],
            ".macro convert at",
            ".if {size} == 2",
            "ldrh r5, [r0]; sxth r5, r5; movs r6, r5",
            ".else",
            "ldr r5, [r0]; sxth r6, r5; cmp r6, r5; bne 6f",
            ".endif",
            // As in `usual_sample`. A sum that wraps has a high bit set.
            "muls r6, r2; asrs r6, #16; muls r5, r3; adds r5, r6; add r5, r9; asrs r5, r4",
            r"orrs r7, r5; add r5, r10; strh r5, [r1, #\at]; add r0, r8",
            ".endm",
            "movs r7, #0; b 3f",
            "2:", "convert 0; convert 2; convert 4; convert 6; adds r1, #8",
            "3:", "cmp r1, r11; bne 2b; b 5f",
            "4:", "convert 0; adds r1, #2",
            "5:", "cmp r1, r12; bne 4b; b 7f",
            "6:", "movs r7, #0; subs r7, #1",
            "7:", "movs r2, r7",
            ".purgem convert",
            ; size = size_of::<C>()
        )
    };
    seen >> 16 == 0
}
