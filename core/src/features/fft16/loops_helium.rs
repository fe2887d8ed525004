//! `loops.rs` for Helium, four points at a time, with the same results bit for bit.

#![allow(unsafe_code)]

use core::arch::asm;
use core::ops::Range;

use super::point::Point;
use super::{Buffers, Spread};

/// `$out` is `$x` turned by `$twiddle`. The first instruction sets the real parts, the second the
/// imaginary ones.
macro_rules! turn {
    ($x:ident by $twiddle:ident => $out:ident) => {
        lines!([vqdmlsdh.s16 $out, $x, $twiddle] [vqdmladhx.s16 $out, $x, $twiddle])
    };
}

/// The second half of a butterfly, from the even points' sum and difference and the odd points'.
/// The results go to r4 to r7, which move on.
macro_rules! store_butterfly {
    ($even_sum:ident $even_difference:ident $odd_sum:ident $odd_difference:ident) => {
        lines!(
            [vhadd.s16 q2, $even_sum, $odd_sum] [vstrw.32 q2, [r4], #16]
            [vhcadd.s16 q2, $even_difference, $odd_difference, #270] [vstrw.32 q2, [r5], #16]
            [vhsub.s16 q2, $even_sum, $odd_sum] [vstrw.32 q2, [r6], #16]
            [vhcadd.s16 q2, $even_difference, $odd_difference, #90] [vstrw.32 q2, [r7], #16]
        )
    };
}

#[inline(always)]
pub fn spread(samples: &[i16], spread: Spread, merge_halves: bool, buffers: &mut Buffers) {
    let (points, from) = (buffers.points, buffers.from.as_mut_ptr());
    if samples.len() != 2 * points {
        return;
    }
    // SAFETY: each turn reads eight samples from either half, and writes four points to either.
    unsafe {
        asm!(
            ".macro load",
            "vldrh.16 q0, [{early}], #16; vshl.s16 q0, {shift}; vsub.i16 q0, q0, {offset}",
            "vldrh.16 q1, [{late}], #16; vshl.s16 q1, {shift}; vsub.i16 q1, q1, {offset}",
            ".endm",
            "cbz r0, 3f",
            "2:",
            "load",
            "vhadd.s16 q2, q0, q1; vstrw.32 q2, [{front}], #16",
            "vhsub.s16 q2, q0, q1; vstrw.32 q2, [{back}], #16",
            "le lr, 2b",
            "b 4f",
            "3:",
            "load",
            "vstrw.32 q0, [{front}], #16; vstrw.32 q1, [{back}], #16",
            "le lr, 3b",
            "4:",
            ".purgem load",
            unrolled!(48),
            early = inout(reg) samples.as_ptr() => _,
            late = inout(reg) samples.as_ptr().wrapping_add(points) => _,
            front = inout(reg) from => _,
            back = inout(reg) from.wrapping_add(points / 2) => _,
            // The samples are shifted first. That may wrap, but the difference fits. A shift by −1
            // halves, which the even `least` survives.
            shift = in(reg) spread.doublings as i32 - 1,
            offset = in(reg) ((i32::from(spread.least) << spread.doublings) >> 1) + 16384,
            in("r0") u32::from(merge_halves),
            inout("lr") points / 8 => _,
            out("q0") _, out("q1") _, out("q2") _,
            options(nostack),
        );
    }
}

#[inline(always)]
pub fn merge_fours(buffers: &mut Buffers) {
    let interleaved = buffers.interleaved;
    let points = buffers.points;
    let step = size_of::<[Point; 3]>() * interleaved * buffers.spacing;
    // SAFETY: `4 · interleaved` divides the points, which both buffers have, and either it or the
    // count of bins is whole vectors. The loop takes `points / 4 / interleaved` steps through the
    // rotations, which is once through the table. r6 and r7 are restored.
    unsafe {
        asm!(
            unrolled!(240),
            "push {{r6, r7}}",
            "add r5, r4, r12; add r6, r5, r12; add r7, r6, r12",
            "cmp r10, #1",
            "beq 4f",
            "push {{r5}}",
            "add r1, r0, r10, lsl #2; add r2, r0, r10, lsl #3; add r3, r1, r10, lsl #3",
            "lsr r11, r10, #2; add r10, r10, r10, lsl #1",
            // One bin of every transform, which all take the same rotations.
            "2:",
            "ldrd r12, lr, [r8]; vdup.32 q5, r12; vdup.32 q6, lr",
            "ldr r12, [r8, #8]; vdup.32 q7, r12; add r8, r9",
            "dls lr, r11",
            "3:",
            "vldrw.32 q0, [r1], #16", turn!(q0 by q5 => q1),
            "vldrw.32 q0, [r3], #16", turn!(q0 by q7 => q2),
            "vhadd.s16 q3, q1, q2; vhsub.s16 q1, q1, q2",
            "vldrw.32 q0, [r2], #16", turn!(q0 by q6 => q2),
            "vldrw.32 q0, [r0], #16",
            "vhadd.s16 q4, q0, q2; vhsub.s16 q0, q0, q2",
            store_butterfly!(q4 q0 q3 q1),
            "le lr, 3b",
            "add r0, r0, r10, lsl #2; add r1, r1, r10, lsl #2",
            "add r2, r2, r10, lsl #2; add r3, r3, r10, lsl #2",
            "ldr r12, [sp]",
            "cmp r4, r12",
            "bne 2b",
            "add sp, #4",
            "b 6f",
            // In the last pass the four points are neighbours. q7 points at each lane's rotations.
            "4:",
            "movs r2, #0; vidup.u32 q7, r2, #1; vmul.i32 q7, q7, r9; vadd.i32 q7, q7, r8",
            "lsl r9, r9, #2; lsr lr, r12, #4",
            "5:",
            "vld40.32 {{q0-q3}}, [r0]; vld41.32 {{q0-q3}}, [r0]",
            "vld42.32 {{q0-q3}}, [r0]; vld43.32 {{q0-q3}}, [r0]!",
            "vldrw.32 q6, [q7]", turn!(q1 by q6 => q4),
            "vldrw.32 q6, [q7, #8]", turn!(q3 by q6 => q5),
            "vhadd.s16 q3, q4, q5; vhsub.s16 q1, q4, q5",
            "vldrw.32 q6, [q7, #4]", turn!(q2 by q6 => q5),
            "vadd.i32 q7, q7, r9",
            "vhadd.s16 q4, q0, q5; vhsub.s16 q0, q0, q5",
            store_butterfly!(q4 q0 q3 q1),
            "le lr, 5b",
            "6:",
            "pop {{r6, r7}}",
            inout("r0") buffers.from.as_ptr() => _,
            inout("r4") buffers.to.as_mut_ptr() => _,
            inout("r8") buffers.rotations.multiples().as_ptr() => _,
            inout("r9") step => _,
            inout("r10") interleaved => _,
            // A quarter of the points, in bytes.
            inout("r12") points => _,
            out("r1") _, out("r2") _, out("r3") _, out("r5") _, out("r11") _, out("lr") _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _,
            out("q4") _, out("q5") _, out("q6") _, out("q7") _,
        );
    }
}

#[inline(always)]
pub fn separate(buffers: &mut Buffers) {
    let (bins, points) = (buffers.from.as_mut_ptr(), buffers.points);
    let step = size_of::<Point>() * buffers.spacing;
    // SAFETY: the lanes of `low` cover bins 1 to `points / 2`, those of q5 their mirror images, and
    // those of q6 as many steps through the table, from its second entry to its last.
    unsafe {
        asm!(
            unrolled!(64),
            "movs r0, #1; vidup.u32 q6, r0, #1",
            "vshl.i32 q5, q6, #2; vneg.s32 q5, q5; vadd.i32 q5, q5, {high}",
            "vmul.i32 q6, q6, {step}; vadd.i32 q6, q6, {table}; lsl {step}, {step}, #2",
            "vdup.32 q4, {conjugating}",
            "2:",
            "vldrw.32 q1, [q5, #-16]!; vmul.i16 q1, q1, q4",
            "vldrw.32 q0, [{low}]; vhsub.s16 q2, q0, q1; vhadd.s16 q0, q0, q1",
            "vldrw.32 q3, [q6]; vadd.i32 q6, q6, {step}",
            turn!(q2 by q3 => q1),
            "vadd.i16 q2, q0, q1; vstrw.32 q2, [{low}], #16",
            "vsub.i16 q2, q0, q1; vmul.i16 q2, q2, q4; vstrw.32 q2, [q5]",
            "le lr, 2b",
            low = inout(reg) bins.wrapping_add(1) => _,
            high = in(reg) bins.wrapping_add(points + 4),
            table = in(reg) buffers.rotations.separating().as_ptr(),
            step = inout(reg) step => _,
            conjugating = in(reg) super::point::pack([1, -1]),
            inout("lr") points / 8 => _,
            out("r0") _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _, out("q4") _, out("q5") _, out("q6") _,
            options(nostack),
        );
    }
}

/// Vectors taper, square and add at once, so the bins go to `to` as they are.
#[inline(always)]
pub fn taper(buffers: &mut Buffers) {
    core::mem::swap(&mut buffers.from, &mut buffers.to);
}

/// Assembly that tapers the next four bins into q0. `bins` points at the one before them.
macro_rules! next_bins {
    () => {
        "vldrw.32 q1, [{bins}, #8]; vldrw.32 q0, [{bins}, #4]; vldrw.32 q2, [{bins}], #16
         vhadd.s16 q1, q1, q2; vsub.i16 q0, q0, q1"
    };
}

#[inline(always)]
pub fn sums_from(all: &[Point], first: usize) -> Option<impl FnMut(usize) -> Option<u32>> {
    let mut low = first.checked_sub(1)? + 1;
    Some(move |edge: usize| {
        let bins = core::mem::replace(&mut low, edge)..edge;
        // SAFETY: each has a neighbour on either side, since they are beyond bin 0 and before the last.
        (bins.start < edge && edge < all.len()).then(|| unsafe { sum(all, bins) })
    })
}

/// # Safety
///
/// There must be bins, and each must have both of its neighbours.
#[inline(always)]
unsafe fn sum(all: &[Point], bins: Range<usize>) -> u32 {
    let (before, count, mut sum) =
        (all.as_ptr().wrapping_add(bins.start - 1), bins.end - bins.start, 0);
    // SAFETY: the loop switches off the lanes beyond the bins.
    unsafe {
        asm!(
            "wlstp.32 lr, {count}, 3f",
            "2:",
            next_bins!(),
            "vmladava.s16 r0, q0, q0",
            "letp lr, 2b",
            "3:",
            unrolled!(16),
            count = in(reg) count,
            bins = inout(reg) before => _,
            inout("r0") sum,
            out("lr") _, out("q0") _, out("q1") _, out("q2") _,
            options(nostack, readonly, preserves_flags),
        );
    }
    sum
}

#[inline(always)]
pub fn sum_and_moment(all: &[Point], bins: Range<usize>) -> Option<(u32, u64)> {
    // Bin 0 has no power.
    let first = bins.start.max(1);
    let count = bins.end.checked_sub(first).filter(|_| bins.end < all.len())?;
    let before = all.as_ptr().wrapping_add(first - 1);
    let (mut sum, mut low, mut high) = (0, 0u32, 0u32);
    // SAFETY: each bin has both of its neighbours, and the loop switches off the lanes beyond them.
    unsafe {
        asm!(
            "wlstp.32 lr, {count}, 3f",
            "2:",
            next_bins!(),
            "vmullb.s16 q1, q0, q0; vmullt.s16 q2, q0, q0",
            "vadd.i32 q1, q1, q2; vaddva.u32 r2, q1",
            "vidup.u32 q0, r4, #1; vmlaldava.u32 r0, r1, q1, q0",
            "letp lr, 2b",
            "3:",
            unrolled!(32),
            count = in(reg) count,
            bins = inout(reg) before => _,
            inout("r0") low, inout("r1") high, inout("r2") sum, inout("r4") first - bins.start => _,
            out("lr") _, out("q0") _, out("q1") _, out("q2") _,
            options(nostack, readonly, preserves_flags),
        );
    }
    Some((sum, u64::from(high) << 32 | u64::from(low)))
}
