//! The Cortex-M0's loop for filling a window.

#![allow(unsafe_code)]

use super::count_scale::{Count, CountScale, TieMargin};

/// As [`CountScale::convert`], but it also stops at a count of more than 16 bits.
///
/// # Safety
///
/// There must be a sample, and a count at every `stride` from `counts` for each.
#[inline(always)]
pub unsafe fn convert_counts<C: Count, const TIES: bool>(
    &CountScale { whole, fraction, zero }: &CountScale,
    margin: TieMargin,
    (counts, stride): (*const C, usize),
    samples: &mut [i16],
) -> usize {
    if whole > i16::MAX.into() {
        return 0;
    }
    let (slots, margin) = (samples.as_mut_ptr_range(), if TIES { margin.0.into() } else { 0 });
    let (start, halves) = (slots.start as usize, [fraction & 0xffff, fraction >> 16]);
    // SAFETY: the loop reads one count for each sample that it writes, at the count's own size.
    let [_, slot, ..] = unsafe {
        thumb1!(
            low: [counts as usize, start, halves[0] as usize, halves[1] as usize, whole as usize],
            high: [size_of::<C>() * stride, 0x8000 + margin, 2 * margin, zero as usize, slots.end as usize, 0],
            "2:",
            ".if {size} == 2",
            "ldrh r5, [r0]; sxth r5, r5; movs r6, r5",
            ".else",
            "ldr r5, [r0]; sxth r6, r5; cmp r6, r5; bne 3f",
            ".endif",
            // As in `sample`. Adding the margin too changes the rounding only within it.
            "muls r6, r2; asrs r6, #16; movs r7, r5; muls r7, r3; adds r6, r7; add r6, r9",
            "uxth r7, r6; cmp r7, r10; blo 3f",
            "asrs r6, #16; muls r5, r4; adds r5, r6; add r5, r11",
            "sxth r6, r5; cmp r6, r5; bne 3f",
            "strh r5, [r1]; adds r1, #2; add r0, r8",
            "cmp r1, r12",
            "bne 2b",
            "3:",
            ; size = size_of::<C>()
        )
    };
    (slot - start) / 2
}
