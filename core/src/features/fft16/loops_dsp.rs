//! `loops.rs` for Arm's DSP extension, with the same results bit for bit.

// Each naked loop states an architecture, since it does not inherit `-Ctarget-cpu`.
#![allow(unsafe_code)]

use core::arch::{asm, naked_asm};

use super::point::Point;
pub use super::totals::{sum, sum_and_moment};
use super::{Buffers, Spread};

/// Turns `$x` by `$twiddle`. Both sums have 15 bits too many.
macro_rules! turn {
    ($x:ident by $twiddle:ident with $spare:ident) => {
        lines!(
            [smusd $spare, $x, $twiddle] [smuadx $x, $x, $twiddle]
            [lsls $x, $x, #1] [pkhtb $x, $x, $spare, asr #15]
        )
    };
}

/// Merges the points in r7 to r10, with the rotations in r4 to r6. It stores the four results at
/// r1 and at each r3 bytes further, and moves r1 on.
macro_rules! butterfly {
    () => {
        concat!(
            turn!(r8 by r4 with r11), ";", turn!(r9 by r5 with r11), ";", turn!(r10 by r6 with r11),
            "; add lr, r1, r3",
            "; shadd16 r11, r7, r9; shsub16 r7, r7, r9; shadd16 r9, r8, r10; shsub16 r8, r8, r10",
            "; shsax r10, r7, r8; str r10, [lr]; shasx r10, r7, r8; str r10, [lr, r3, lsl #1]",
            "; shsub16 r10, r11, r9; str r10, [r1, r3, lsl #1]; shadd16 r10, r11, r9; str r10, [r1], #4",
        )
    };
}

#[inline(always)]
pub fn spread(samples: &[i16], spread: Spread, merge_halves: bool, buffers: &mut Buffers) {
    let (half, from) = (2 * buffers.points, buffers.from.as_mut_ptr());
    if samples.len() != half {
        return;
    }
    // SAFETY: half of the samples, and half of the points, are `half` bytes. The loop reads the
    // first and writes the second, by LDR and STR, which take any address. Its steps are even in number.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(128),
            ".macro load",
            "ldr r1, [{samples}, {half}]; ldr r0, [{samples}], #4",
            // Neither half of a word carries into the other, so one shift doubles both.
            "usub16 r0, r0, {least}; lsl r0, r0, {doublings}; uhsub16 r0, r0, {middle}",
            "usub16 r1, r1, {least}; lsl r1, r1, {doublings}; uhsub16 r1, r1, {middle}",
            ".endm",
            ".macro store back",
            r"str \back, [{points}, {half}]; str r0, [{points}], #4",
            ".endm",
            "cbz r3, 3f",
            "2:",
            ".rept 2", "load; shsub16 r2, r0, r1; shadd16 r0, r0, r1; store r2", ".endr",
            "cmp {points}, {end}; bne 2b",
            "b 4f",
            "3:",
            "load; store r1",
            "cmp {points}, {end}; bne 3b",
            "4:",
            ".purgem load", ".purgem store",
            samples = inout(reg) samples.as_ptr() => _,
            points = inout(reg) from => _,
            end = in(reg) from.wrapping_byte_add(half),
            half = in(reg) half,
            least = in(reg) u32::from(spread.least as u16) * 0x1_0001,
            doublings = in(reg) spread.doublings,
            middle = in(reg) 0x8000_8000u32,
            in("r3") u32::from(merge_halves),
            out("r0") _, out("r1") _, out("r2") _,
            options(nostack),
        );
    }
}

#[inline(always)]
pub fn merge_fours(buffers: &mut Buffers, interleaved: usize) {
    let (from, to, points) = (buffers.from.as_ptr(), buffers.to.as_mut_ptr(), buffers.points);
    let step = size_of::<[Point; 3]>() * interleaved * buffers.spacing;
    let rotations = buffers.rotations.multiples().as_ptr();
    if interleaved.is_power_of_two() && interleaved <= points / 4 {
        // SAFETY: `4 · interleaved` divides the points, which both buffers have. The loop takes
        // `points / 4 / interleaved` steps through the rotations, which is once through the table.
        unsafe { merge_loop(from, to, 4 * interleaved, points, rotations, step) }
    }
}

/// `run` and `quarter` are in bytes.
#[unsafe(naked)]
unsafe extern "C" fn merge_loop(
    from: *const Point,
    to: *mut Point,
    run: usize,
    quarter: usize,
    rotations: *const [Point; 3],
    step: usize,
) {
    naked_asm!(
        ".arch armv7e-m",
        "push {{r4-r11, lr}}",
        "add r12, r1, r3",
        "cmp r2, #4",
        "beq 4f",
        "push {{r12}}",
        // One bin of every transform, which all take the same rotations.
        "2:",
        "ldr r7, [sp, #40]; ldr r8, [sp, #44]; ldm r7!, {{r4-r6}}; add r7, r8; subs r7, #12",
        "str r7, [sp, #40]; add r12, r1, r2",
        // A run that is more than one point is a multiple of four.
        "3:",
        ".rept 2",
        "add lr, r0, r2",
        "ldr r9, [r0, r2, lsl #1]; ldr r8, [lr]; ldr r10, [lr, r2, lsl #1]; ldr r7, [r0], #4",
        butterfly!(),
        ".endr",
        "cmp r1, r12",
        "bne 3b",
        "ldr r12, [sp]; add r0, r2; add r0, r0, r2, lsl #1",
        "cmp r1, r12",
        "bne 2b",
        "pop {{r3-r11, pc}}",
        // In the last pass the four points are neighbours, and have rotations of their own.
        "4:",
        "ldr r2, [sp, #36]",
        "5:",
        "ldr r11, [sp, #40]; ldr r4, [r2]; ldr r5, [r2, #4]; ldr r6, [r2, #8]",
        "ldr r8, [r0, #4]; ldr r9, [r0, #8]; ldr r10, [r0, #12]; ldr r7, [r0], #16; add r2, r11",
        butterfly!(),
        "cmp r1, r12",
        "bne 5b",
        "pop {{r4-r11, pc}}",
    )
}

#[inline(always)]
pub fn separate(buffers: &mut Buffers) {
    let (bins, points) = (buffers.from.as_mut_ptr(), buffers.points);
    let step = buffers.spacing;
    // SAFETY: `low` rises from bin 1 and `high` falls from bin `points − 1`, until they have met.
    // That is `points / 2` steps through the table, from its second entry to its last, and is even.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(104),
            "2:",
            ".rept 2",
            "ldr r0, [{low}]; ldr r1, [{high}]; ldr r3, [{twiddle}]; add {twiddle}, {step}",
            "ror r1, r1, #16; shsax r2, r0, r1; shasx r1, r0, r1", // even, odd
            turn!(r1 by r3 with r0),
            "sadd16 r0, r2, r1; str r0, [{low}], #4",
            "ssub16 r0, r2, r1; ssub16 r1, r1, r2; pkhbt r0, r0, r1; str r0, [{high}], #-4",
            ".endr",
            "cmp {low}, {high}",
            "bls 2b",
            low = inout(reg) bins.wrapping_add(1) => _,
            high = inout(reg) bins.wrapping_add(points - 1) => _,
            twiddle = inout(reg) buffers.rotations.separating().as_ptr().wrapping_add(step) => _,
            step = in(reg) size_of::<Point>() * step,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _,
            options(nostack),
        );
    }
}

#[inline(always)]
pub fn taper(buffers: &mut Buffers) {
    // SAFETY: the loop reads all of `from` and writes all of `to`: two words, then fours.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            ".macro bin before, bin, after",
            r"shadd16 \before, \before, \after; ssub16 \before, \bin, \before",
            r"smlad r8, \before, \before, r8; str r8, [r10], #4",
            ".endm",
            "ldm r9!, {{r0, r1}}; mov r8, #0; strd r8, r8, [r10], #8",
            "2:",
            "ldm r9!, {{r2, r3}}; bin r0, r1, r2; bin r1, r2, r3",
            "ldm r9!, {{r0, r1}}; bin r2, r3, r0; bin r3, r0, r1",
            "subs r4, #4",
            "bne 2b",
            ".purgem bin",
            unrolled!(48),
            inout("r9") buffers.from.as_ptr() => _,
            inout("r10") buffers.to.as_mut_ptr() => _,
            inout("r4") buffers.points => _,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _, out("r8") _,
            options(nostack),
        );
    }
}
