//! `loops.rs` for Arm's DSP extension, with the same results bit for bit.

#![allow(unsafe_code)]

use core::arch::asm;

use super::point::Point;
pub use super::totals::{sum_and_moment, sums_from};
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

#[inline(always)]
pub fn spread(samples: &[i16], spread: Spread, merge_halves: bool, buffers: &mut Buffers) {
    let (half, from) = (2 * buffers.points, buffers.from.as_mut_ptr());
    if samples.len() != half {
        return;
    }
    // SAFETY: half of the samples, and half of the points, are `half` bytes, a multiple of 16. The loop
    // reads the first and writes the second, by LDR and STR, which take any address.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(260),
            ".macro two_pairs merged",
            "ldr r2, [r4, #4]; ldr r3, [r5, #4]; ldr r0, [r4], #8; ldr r1, [r5], #8",
            // Neither half of a word carries into the other, so one shift doubles both.
            ".irp x, r0, r1, r2, r3", r"usub16 \x, \x, r10; lsl \x, r11; uhsub16 \x, \x, r12", ".endr",
            // Half of a difference is half of the sum, less the second.
            r".if \merged",
            "shadd16 r0, r0, r1; ssub16 r1, r0, r1; shadd16 r2, r2, r3; ssub16 r3, r2, r3",
            ".endif",
            "str r2, [r8, #4]; str r3, [r9, #4]; str r0, [r8], #8; str r1, [r9], #8",
            ".endm",
            "mov lr, r9; cbnz r0, 3f",
            "2:", "two_pairs 0", "cmp r8, lr; bne 2b; b 4f",
            "3:", "two_pairs 1", "two_pairs 1", "cmp r8, lr; bne 3b",
            "4:",
            ".purgem two_pairs",
            inout("r0") u32::from(merge_halves) => _,
            inout("r4") samples.as_ptr() => _,
            inout("r5") samples.as_ptr().wrapping_byte_add(half) => _,
            inout("r8") from => _,
            inout("r9") from.wrapping_byte_add(half) => _,
            in("r10") u32::from(spread.least as u16) * 0x1_0001,
            in("r11") spread.doublings,
            in("r12") 0x8000_8000u32,
            out("r1") _, out("r2") _, out("r3") _, out("lr") _,
            options(nostack),
        );
    }
}

#[inline(always)]
pub fn merge_fours(buffers: &mut Buffers) {
    let interleaved = buffers.interleaved;
    // SAFETY: `4 · interleaved` divides the points, which both buffers have. The loop takes
    // `points / 4 / interleaved` steps through the rotations, which is once through the table. r6 and r7
    // are restored.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(1200),
            // Merges the turned points in r7 to r10. The results go to r1 and to lr, which move on, and to
            // twice r3 bytes beyond each. For bin 0 there are registers enough to point at those too.
            ".macro butterfly third=\"[r1, r3, lsl #1]\", fourth=\"[lr, r3, lsl #1]\"",
            "shadd16 r11, r7, r9; shsub16 r7, r7, r9; shadd16 r9, r8, r10; shsub16 r8, r8, r10",
            r"shasx r10, r7, r8; str r10, \fourth; shsax r10, r7, r8; str r10, [lr], #4",
            r"shsub16 r10, r11, r9; str r10, \third; shadd16 r10, r11, r9; str r10, [r1], #4",
            ".endm",
            ".macro turn_three",
            turn!(r8 by r4 with r11), turn!(r9 by r5 with r11), turn!(r10 by r6 with r11),
            ".endm",
            // On the stack: the rotations, their step and the end of the first quarter.
            "add lr, r1, r3; push {{r6, r7}}; push {{r4, r5, lr}}; cmp r2, #4; beq 5f",
            // Bin 0 of every transform. Its rotation is by 32,767, which takes one off what is above zero.
            "add r12, r1, r2; add r4, r2, r2, lsl #1; add r5, lr, r3; add r6, r5, r3",
            "2:",
            ".rept 2",
            "ldr r8, [r0, r2]; ldr r9, [r0, r2, lsl #1]; ldr r10, [r0, r4]; ldr r7, [r0], #4",
            ".irp x, r8, r9, r10", r"usat16 r11, #1, \x; ssub16 \x, \x, r11", ".endr",
            r##"butterfly "[r5], #4", "[r6], #4""##,
            ".endr",
            "cmp r1, r12; bne 2b",
            // Each other bin. Its run is a multiple of four points, which all take the same rotations.
            "3:",
            "ldm sp, {{r7-r9}}; add r7, r8; cmp r1, r9; beq 6f",
            "str r7, [sp]; ldm r7, {{r4-r6}}; add r0, r2; add r0, r0, r2, lsl #1; add r12, r2",
            "4:",
            ".rept 4",
            "add r10, r0, r2",
            "ldr r9, [r0, r2, lsl #1]; ldr r8, [r10]; ldr r10, [r10, r2, lsl #1]; ldr r7, [r0], #4",
            "turn_three; butterfly",
            ".endr",
            "cmp r1, r12; bne 4b",
            "b 3b",
            // In the last pass the four points are neighbours, and have rotations of their own.
            "5:",
            "mov r2, r4; mov r12, lr",
            "7:",
            ".rept 4",
            "ldr r11, [sp, #4]; ldr r4, [r2]; ldr r5, [r2, #4]; ldr r6, [r2, #8]",
            "ldr r8, [r0, #4]; ldr r9, [r0, #8]; ldr r10, [r0, #12]; ldr r7, [r0], #16; add r2, r11",
            "turn_three; butterfly",
            ".endr",
            "cmp r1, r12; bne 7b",
            "6:",
            "add sp, #12; pop {{r6, r7}}",
            ".purgem butterfly", ".purgem turn_three",
            inout("r0") buffers.from.as_ptr() => _,
            inout("r1") buffers.to.as_mut_ptr() => _,
            // A run, and a quarter of the points, in bytes.
            inout("r2") size_of::<Point>() * interleaved => _,
            in("r3") buffers.points,
            inout("r4") buffers.rotations.multiples().as_ptr() => _,
            inout("r5") size_of::<[Point; 3]>() * interleaved * buffers.spacing => _,
            out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _, out("lr") _,
        );
    }
}

#[inline(always)]
pub fn separate(buffers: &mut Buffers) {
    let (bins, points) = (buffers.from.as_mut_ptr(), buffers.points);
    let step = buffers.spacing;
    // SAFETY: `low` rises from bin 1 and `high` falls from bin `points − 1`, until they have met.
    // That is `points / 2` steps through the table, from its second entry to its last, in whole fours.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(210),
            ".macro pair low, high, twiddle",
            r"ror \high, \high, #16; shsax r2, \low, \high; shasx r3, \low, \high", // even, odd
            r"smusd \low, r3, \twiddle; smuadx r3, r3, \twiddle; lsls r3, #1; pkhtb r3, r3, \low, asr #15",
            r"sadd16 \low, r2, r3; str \low, [{low}], #4",
            r"ssub16 \low, r2, r3; ssub16 r3, r3, r2; pkhbt r3, \low, r3; str r3, [{high}], #-4",
            ".endm",
            "2:",
            ".rept 2",
            "ldr r0, [{low}]; ldr r4, [{low}, #4]; ldr r1, [{high}]; ldr r5, [{high}, #-4]",
            "ldr r8, [{twiddle}]; ldr r9, [{twiddle}, {step}]; add {twiddle}, {twiddle}, {step}, lsl #1",
            "pair r0, r1, r8; pair r4, r5, r9",
            ".endr",
            ".purgem pair",
            "cmp {low}, {high}",
            "bls 2b",
            low = inout(reg) bins.wrapping_add(1) => _,
            high = inout(reg) bins.wrapping_add(points - 1) => _,
            twiddle = inout(reg) buffers.rotations.separating().as_ptr().wrapping_add(step) => _,
            step = in(reg) size_of::<Point>() * step,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _,
            out("r4") _, out("r5") _, out("r8") _, out("r9") _,
            options(nostack),
        );
    }
}

#[inline(always)]
pub fn taper(buffers: &mut Buffers) {
    // SAFETY: the loop reads all of `from` and writes all of `to`: two words, then eights.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            ".macro bin before, bin, after",
            r"shadd16 \before, \before, \after; ssub16 \before, \bin, \before",
            r"smlad r8, \before, \before, r8; str r8, [r10], #4",
            ".endm",
            "ldm r9!, {{r0, r1}}; mov r8, #0; strd r8, r8, [r10], #8",
            "2:",
            "ldm r9!, {{r2-r5}}; bin r0, r1, r2; bin r1, r2, r3; bin r2, r3, r4; bin r3, r4, r5",
            "ldr r3, [r9, #4]; ldr r0, [r9, #8]; ldr r1, [r9, #12]; ldr r2, [r9], #16",
            "bin r4, r5, r2; bin r5, r2, r3; bin r2, r3, r0; bin r3, r0, r1",
            "subs r11, #8",
            "bne 2b",
            ".purgem bin",
            unrolled!(128),
            inout("r9") buffers.from.as_ptr() => _,
            inout("r10") buffers.to.as_mut_ptr() => _,
            inout("r11") buffers.points => _,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _, out("r4") _, out("r5") _, out("r8") _,
            options(nostack),
        );
    }
}
