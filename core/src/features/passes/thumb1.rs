//! The same passes for the Cortex-M0, whose few registers the compiler's loops do not fit.

#![allow(unsafe_code)]

use super::{Distance, Sums};

#[inline(always)]
pub fn sums(samples: &[i16]) -> Sums {
    let (least, greatest) = (i16::MAX as usize, i16::MIN as usize);
    // SAFETY: r1 runs down through the samples' bytes.
    let [extremes, _, sum, low, high] = unsafe {
        thumb1!(
            low: [samples.as_ptr() as usize, size_of_val(samples), 0, 0, 0],
            high: [least, greatest, 0, 0, 0, 0],
            "movs r6, #0",
            "b 5f",
            // A new extreme is rare, so it is out of the loop's way.
            "2:", "mov r8, r5", "b 4f",
            "6:", "mov r9, r5", "b 7f",
            "3:",
            "ldrsh r5, [r0, r1]; adds r2, r5",
            "cmp r5, r8", "blt 2b",
            "4:",
            "cmp r5, r9", "bgt 6b",
            "7:",
            "muls r5, r5; adds r3, r5; adcs r4, r6",
            "5:",
            "subs r1, #2",
            "bpl 3b",
            "mov r0, r8; uxth r0, r0; mov r1, r9; lsls r1, #16; orrs r0, r1",
        )
    };
    let squares = (high as i64) << 32 | low as i64;
    Sums { sum: sum as i32, squares, extremes: [extremes as i16, (extremes >> 16) as i16] }
}

/// With no long product, each square is cut in halves. Two of the three sums fit 32 bits, since the
/// high halves add up to about 2¹⁴, and the third carries into that of the high halves.
#[inline(never)]
pub fn fourth_powers(samples: &[i16], distance: Distance, _greatest_square: i32) -> u64 {
    // SAFETY: r1 runs down through the samples' bytes.
    let [mixed, _, _, lows, highs] = unsafe {
        thumb1!(
            low: [samples.as_ptr() as usize, size_of_val(samples), distance.shift as usize, 0, 0],
            high: [distance.start as usize, 0, 0, 0, 0, 0],
            "b 3f",
            "2:",
            "ldrsh r5, [r0, r1]; lsls r5, #15; asrs r5, r2; add r5, r8; muls r5, r5",
            "uxth r6, r5; lsrs r5, #16; movs r7, r6; muls r7, r5; add r9, r7",
            "muls r5, r5; muls r6, r6; adds r3, r6; adcs r4, r5",
            "3:",
            "subs r1, #2",
            "bpl 2b",
            "mov r0, r9",
        )
    };
    ((highs as u64) << 32 | lows as u64) + ((mixed as u64) << 17)
}
