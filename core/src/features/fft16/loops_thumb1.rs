//! `loops.rs` for the Cortex-M0, with the same results bit for bit.

#![allow(unsafe_code)]

use super::point::Point;
pub use super::totals::{sum_and_moment, sums_from};
use super::{Buffers, Spread};

/// Turns the point whose parts are r5 and `$im` into `$re` and `$im`, by the rotation that is `$at`
/// bytes beyond r11. It overwrites r5 to r7.
macro_rules! turn {
    ($re:ident $im:ident by $at:literal) => {
        lines!(
            [mov r7, r11] [ldr r7, [r7, #$at]] [sxth r6, r7] [asrs r7, #16]
            [movs $re, r5] [muls $re, r6] [muls r5, r7] [muls r7, $im] [muls $im, r6]
            [subs $re, r7] [adds $im, r5] [asrs $re, #15] [asrs $im, #15]
        )
    };
}

/// Sets `$difference` to half of `$a − $b`, and `$a` to half of their sum.
macro_rules! halve {
    ($a:ident $b:ident => $difference:ident) => {
        lines!([subs $difference, $a, $b] [adds $a, $b] [asrs $difference, #1] [asrs $a, #1])
    };
}

#[inline(never)]
pub fn spread(samples: &[i16], spread: Spread, merge_halves: bool, buffers: &mut Buffers) {
    let half = 2 * buffers.points;
    if samples.len() != half {
        return;
    }
    let (early, front) = (samples.as_ptr() as usize, buffers.from.as_mut_ptr() as usize);
    // The samples are shifted first, which the even `least` survives.
    let offset = -(((i32::from(spread.least) << spread.doublings) >> 1) + 16384);
    if merge_halves && spread.doublings >= 2 {
        // SAFETY: as below.
        let _ = unsafe {
            thumb1!(
                low: [early, early + half, front, front + half, half - 2],
                high: [1 << (spread.doublings - 2), offset as usize, 0, 0, 0, 0],
                // Neither halving drops a bit, so they cancel two of the doublings.
                "2:",
                ".rept 2",
                "ldrsh r5, [r0, r4]; ldrsh r6, [r1, r4]; subs r7, r5, r6; adds r5, r6; mov r6, r8",
                "muls r5, r6; add r5, r9; muls r7, r6; strh r5, [r2, r4]; strh r7, [r3, r4]",
                "subs r4, #2",
                ".endr",
                "bpl 2b",
            )
        };
        return;
    }
    // SAFETY: half of the samples, and half of the points, are `half` bytes, a multiple of four. r4
    // runs down through them, a part at a time.
    let _ = unsafe {
        thumb1!(
            low: [early, early + half, front, front + half, half - 2],
            high: [spread.doublings as usize, offset as usize, merge_halves.into(), 0, 0, 0],
            "2:",
            "ldrsh r5, [r0, r4]; ldrsh r6, [r1, r4]; mov r7, r8",
            "lsls r5, r7; asrs r5, #1; add r5, r9; lsls r6, r7; asrs r6, #1; add r6, r9",
            "cmp r10, r11",
            "beq 3f",
            "subs r7, r5, r6; adds r5, r6; asrs r6, r7, #1; asrs r5, #1",
            "3:",
            "strh r5, [r2, r4]; strh r6, [r3, r4]",
            "subs r4, #2",
            "bpl 2b",
        )
    };
}

#[inline(never)]
pub fn merge_fours(buffers: &mut Buffers) {
    let interleaved = buffers.interleaved;
    let (from, to) = (buffers.from.as_ptr() as usize, buffers.to.as_mut_ptr() as usize);
    let (points, run) = (buffers.points, size_of::<Point>() * interleaved);
    let step = size_of::<[Point; 3]>() * interleaved * buffers.spacing;
    // SAFETY: `4 · interleaved` divides the points, which both buffers have. The loop takes
    // `points / 4 / interleaved` steps through the rotations, which is once through the table.
    let _ = unsafe {
        thumb1!(
            low: [from, from + run, step, from + size_of::<Point>() * points, 0],
            // A quarter of the points is `points` bytes.
            high: [run, points, to, buffers.rotations.multiples().as_ptr() as usize, 0, 0],
            // On the stack: the end of this run, the step and the end of the points.
            "push {{r1-r3}}",
            "2:",
            // The odd points: their sum in r1 and r2, and their difference in r12 and lr.
            "mov r3, r8; ldr r2, [r0, r3]; lsls r4, r3, #1; adds r4, r3; ldr r4, [r0, r4]",
            "sxth r5, r2; asrs r2, #16", turn!(r1 r2 by 0),
            "sxth r5, r4; asrs r4, #16", turn!(r3 r4 by 8),
            halve!(r1 r3 => r5), halve!(r2 r4 => r6), "mov r12, r5; mov lr, r6",
            // The even ones: their sum in r5 and r6, and their difference in r7 and r3.
            "mov r4, r8; lsls r4, #1; ldr r4, [r0, r4]",
            "sxth r5, r4; asrs r4, #16", turn!(r3 r4 by 4),
            "ldm r0!, {{r6}}; sxth r5, r6; asrs r6, #16",
            halve!(r5 r3 => r7), halve!(r6 r4 => r3),
            // Results 0 and 2, and then 3 and 1.
            halve!(r5 r1 => r4), halve!(r6 r2 => r1),
            "mov r2, r10; strh r5, [r2]; strh r6, [r2, #2]",
            "add r2, r9; movs r6, r2; add r2, r9; strh r4, [r2]; strh r1, [r2, #2]",
            "mov r1, lr", halve!(r7 r1 => r4), "mov r1, r12", halve!(r3 r1 => r5),
            "add r2, r9; strh r4, [r2]; strh r3, [r2, #2]; strh r7, [r6]; strh r5, [r6, #2]",
            "movs r1, #4; add r10, r1",
            "ldr r1, [sp]",
            "cmp r0, r1",
            "beq 3f",
            "b 2b",
            // On to the next bin of every transform, and its rotations.
            "3:",
            "mov r1, r8; adds r0, r1; adds r0, r1; adds r0, r1; adds r1, r0; str r1, [sp]",
            "ldr r1, [sp, #4]; add r11, r1; ldr r1, [sp, #8]",
            "cmp r0, r1",
            "beq 4f",
            "b 2b",
            "4:",
            "add sp, #12",
        )
    };
}

#[inline(never)]
pub fn separate(buffers: &mut Buffers) {
    let (bins, points) = (buffers.from.as_mut_ptr() as usize, buffers.points);
    let step = size_of::<Point>() * buffers.spacing;
    let rotations = buffers.rotations.separating().as_ptr() as usize;
    // SAFETY: r0 rises from bin 1 and r10 falls from bin `points − 1`, until they have met. That is
    // `points / 2` steps through the table, from its second entry to its last.
    let _ = unsafe {
        thumb1!(
            low: [bins + 4, 0, 0, 0, 0],
            high: [step, 0, bins + 4 * (points - 1), rotations, 0, 0],
            "2:",
            "ldr r4, [r0]; sxth r1, r4; asrs r4, #16",
            "mov r6, r10; ldr r6, [r6]; sxth r3, r6; asrs r6, #16",
            // The even bin in r1 and r2, and the odd one in r5 and r4.
            halve!(r1 r3 => r5), halve!(r4 r6 => r2),
            "add r11, r8", turn!(r3 r4 by 0),
            "adds r5, r1, r3; strh r5, [r0]; adds r5, r2, r4; strh r5, [r0, #2]; adds r0, #4",
            "mov r6, r10; subs r1, r3; strh r1, [r6]; subs r4, r2; strh r4, [r6, #2]",
            "subs r6, #4; mov r10, r6",
            "cmp r0, r6",
            "bls 2b",
        )
    };
}

#[inline(never)]
pub fn taper(buffers: &mut Buffers) {
    let (from, to) = (buffers.from.as_ptr_range(), buffers.to.as_mut_ptr());
    // SAFETY: the loop reads all of `from` and writes all of `to`: two words, then one at a time.
    let _ = unsafe {
        thumb1!(
            low: [from.start as usize, to as usize, 0, 0, 0],
            high: [from.end as usize, 0, 0, 0, 0, 0],
            // The parts of the bin before are r2 and r3, and its own r4 and r5. r9 is the total.
            "stm r1!, {{r2, r3}}; ldm r0!, {{r3, r5}}",
            "sxth r2, r3; asrs r3, #16; sxth r4, r5; asrs r5, #16",
            "2:",
            "ldm r0!, {{r7}}; sxth r6, r7; asrs r7, #16",
            "adds r2, r6; asrs r2, #1; subs r2, r4, r2; sxth r2, r2; muls r2, r2",
            "adds r3, r7; asrs r3, #1; subs r3, r5, r3; sxth r3, r3; muls r3, r3",
            "adds r2, r3; add r2, r9; mov r9, r2; stm r1!, {{r2}}",
            "movs r2, r4; movs r3, r5; movs r4, r6; movs r5, r7",
            "cmp r0, r8",
            "bne 2b",
        )
    };
}
