//! `loops.rs` for Arm's DSP extension, with the same results bit for bit.
//!
//! A radix-4 butterfly needs all 14 registers, so the loops over a batch keep their count and their
//! stride through the rotations in one:
//!
//! ```text
//! r3:  │ bins still to do, less one │ bytes to the next bin's rotations │
//!       31                        16 15                                0
//! ```

// Each loop states an architecture, since a naked function does not inherit `-Ctarget-cpu`.
#![allow(unsafe_code)]

use core::arch::naked_asm;

use super::complex::Complex;
use super::taper::Taper;
use super::twiddle::{Batch, Multiples, ROOT_EIGHTH};

/// Tapers each four samples into two points, at their indices with the bits reversed.
pub fn scatter(fours: &[[i16; 4]], taper: &mut Taper, points: &mut [Complex]) {
    let half = points.len() / 2;
    if !fours.is_empty() && half.is_power_of_two() && half > 1 {
        // SAFETY: the loop reads `fours`, of which there is at least one. It writes at an index
        // of log₂ `half` bits, and `half` further on.
        unsafe { scatter_loop(fours.as_ptr(), fours.len(), points.as_mut_ptr(), half, taper) }
    }
}

/// Transforms each eight points, given in bit-reversed order, and halves them.
pub fn transform_eights(eights: &mut [[Complex; 8]]) {
    if !eights.is_empty() {
        // SAFETY: the loop touches as many eights as it is told to, which must be at least one.
        unsafe { eights_loop(eights.as_mut_ptr(), eights.len()) }
    }
}

/// Merges the four transforms that lie one after another in `block`, at the bins of `batch`.
pub fn merge_four(block: &mut [Complex], batch: &Batch) {
    let length = block.len() / 4;
    let Some(control) = control(batch, length) else { return };
    // SAFETY: `control` found the batch's bins within `length`, and its rotations within its table.
    unsafe {
        let first = block.as_mut_ptr().add(batch.first);
        merge_four_loop(first, length, batch.multiples.as_ptr(), control);
    }
}

/// Separates each bin of `batch` from its mirror image at the other end of `bins`.
pub fn separate(bins: &mut [Complex], batch: &Batch) {
    let Some(control) = control(batch, bins.len() / 2) else { return };
    let ends = bins.as_mut_ptr_range();
    // SAFETY: `control` found the batch's bins within the first half, and its rotations within its
    // table. Their mirror images then lie within the second half.
    unsafe {
        let (low, high) = (ends.start.add(batch.first), ends.end.sub(batch.first + 1));
        separate_loop(low, high, batch.multiples.as_ptr(), control);
    }
}

/// The value for `r3`, if the batch has bins, all are below `limit`, and each has its rotations.
fn control(batch: &Batch, limit: usize) -> Option<usize> {
    let last = batch.count.wrapping_sub(1);
    let fits = last < 0x8000 && batch.spread < 8 && last < limit.saturating_sub(batch.first);
    (fits && last << batch.spread < batch.multiples.len())
        .then(|| last << 16 | size_of::<Multiples>() << batch.spread)
}

/// Rotates a quarter of (`re`, `im`) by `twiddle`, and leaves it in (`re`, `out`).
macro_rules! turn {
    ($re:ident, $im:ident, $twiddle:ident => $out:ident) => {
        concat!(
            stringify!(smulwb $out, $im, $twiddle; smlawt $out, $re, $twiddle, $out;),
            stringify!(smulwb $re, $re, $twiddle; smulwt $im, $im, $twiddle;),
            stringify!(sub $re, $re, $im),
        )
    };
}

/// Replaces `a` by `a + b`, and `b` by `a − b`.
macro_rules! sum_and_difference {
    ($($a:ident $b:ident),+) => {
        concat!($(stringify!(add $a, $b; sub $b, $a, $b, lsl #1;)),+)
    };
}

/// Transforms the points in r2 to r9. They come out as (r2, r3), (r4, r8), (r6, r7), (r9, r5).
macro_rules! four_point {
    () => {
        sum_and_difference!(r2 r4, r3 r5, r6 r8, r7 r9, r2 r6, r3 r7, r4 r9, r5 r8)
    };
}

/// `Taper::apply` on each register, with the taper's fields in r4 to r7.
macro_rules! taper {
    ($($x:ident)+) => {
        concat!($(
            stringify!(rsb $x, r7, $x, lsl #13; smulwt lr, $x, r4; rsb $x, lr, $x, asr #2;),
            "smlawb r5, r4, r6, r5; smlawt r4, r5, r6, r4;",
        )+)
    };
}

#[unsafe(naked)]
unsafe extern "C" fn scatter_loop(
    fours: *const [i16; 4],
    count: usize,
    points: *mut Complex,
    half: usize,
    taper: &mut Taper,
) {
    naked_asm!(
        ".arch armv7e-m",
        "push {{r4-r11, lr}}",
        "ldr r4, [sp, #36]; ldm r4, {{r4-r7}}",
        // The index r8 is counted by r9 in the top bits of a word, so that reversing it is enough.
        "mov r8, #0; rbit r9, r3; lsl r9, r9, #1",
        "2:",
        "rbit r12, r8; add r12, r2, r12, lsl #3; add r8, r9",
        "ldrsh r11, [r0, #2]; ldrsh r10, [r0], #4",
        taper!(r10 r11),
        "str r10, [r12]; str r11, [r12, #4]",
        "ldrsh r11, [r0, #2]; ldrsh r10, [r0], #4",
        "add r12, r12, r3, lsl #3",
        taper!(r10 r11),
        "str r10, [r12]; str r11, [r12, #4]",
        "subs r1, #1",
        "bne 2b",
        "ldr r0, [sp, #36]; stm r0!, {{r4, r5}}",
        "pop {{r4-r11, pc}}",
    )
}

#[unsafe(naked)]
unsafe extern "C" fn eights_loop(eights: *mut [Complex; 8], count: usize) {
    naked_asm!(
        ".arch armv7e-m",
        "push {{r4-r11, lr}}",
        "2:",
        // The points are a to h. Of the later four, e and g wait in memory, f and h in registers.
        "add r2, r0, #32; movw lr, #{root_eighth}",
        "ldm r2, {{r2-r9}}",
        four_point!(),
        "str r2, [r0, #32]; str r3, [r0, #36]; str r6, [r0, #48]; str r7, [r0, #52]",
        "adds r2, r4, r8; subs r3, r8, r4; smulwb r10, r2, lr; smulwb r11, r3, lr",
        "adds r2, r5, r9; subs r3, r5, r9; smulwb r12, r2, lr; smulwb lr, r3, lr",
        "ldm r0, {{r2-r9}}",
        four_point!(),
        // b/2 ± f
        "add r4, r10, r4, asr #1; sub r10, r4, r10, lsl #1; str r4, [r0, #8]; str r10, [r0, #40]",
        "add r8, r11, r8, asr #1; sub r11, r8, r11, lsl #1; str r8, [r0, #12]; str r11, [r0, #44]",
        // d/2 ∓ i·h
        "add r9, lr, r9, asr #1; sub lr, r9, lr, lsl #1; str r9, [r0, #24]; str lr, [r0, #56]",
        "add r5, r12, r5, asr #1; sub r12, r5, r12, lsl #1; str r5, [r0, #60]; str r12, [r0, #28]",
        // (a ± e)/2 and (c ∓ i·g)/2
        "ldr r4, [r0, #32]; ldr r5, [r0, #36]; ldr r8, [r0, #48]; ldr r9, [r0, #52]",
        "add r2, r4; asrs r2, #1; subs r4, r2, r4; str r4, [r0, #32]",
        "add r3, r5; asrs r3, #1; subs r5, r3, r5; str r3, [r0, #4]; str r5, [r0, #36]",
        "add r6, r9; asrs r6, #1; sub r9, r6, r9; str r6, [r0, #16]; str r9, [r0, #48]",
        "sub r7, r8; asrs r7, #1; add r8, r7; str r7, [r0, #20]; str r8, [r0, #52]",
        "str r2, [r0], #64",
        "subs r1, #1",
        "bne 2b",
        "pop {{r4-r11, pc}}",
        root_eighth = const ROOT_EIGHTH,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn merge_four_loop(
    a: *mut Complex,
    length: usize,
    multiples: *const Multiples,
    control: usize,
) {
    naked_asm!(
        ".arch armv7e-m",
        "push {{r4-r11, lr}}",
        // r0, r1, r12 and lr point at a, b, c and d.
        "add r12, r0, r1, lsl #4",
        "add lr, r12, r1, lsl #3",
        "add r1, r0, r1, lsl #3",
        "2:",
        // Single loads in a row take one cycle each, which beats ldrd.
        "ldr r4, [r12]; ldr r5, [r12, #4]; ldr r6, [r2]",
        "ldr r7, [lr]; ldr r8, [lr, #4]; ldr r9, [r2, #8]",
        "ldr r10, [r1]",
        turn!(r4, r5, r6 => r11),
        turn!(r7, r8, r9 => r5),
        "add r6, r4, r7; add r8, r11, r5",   // c + d
        "subs r4, r4, r7; sub r11, r11, r5", // c − d
        "ldr r5, [r1, #4]; ldr r7, [r2, #4]",
        turn!(r10, r5, r7 => r9),
        "ldr r5, [r0]; ldr r7, [r0, #4]",
        "add r5, r10, r5, asr #2; add r7, r9, r7, asr #2", // a + b
        "sub r10, r5, r10, lsl #1; sub r9, r7, r9, lsl #1", // a − b
        "uxtah r2, r2, r3",
        sum_and_difference!(r5 r6, r7 r8, r10 r11, r9 r4),
        "str r7, [r0, #4]; str r4, [r1, #4]; str r8, [r12, #4]; str r9, [lr, #4]",
        "str r5, [r0], #8; str r10, [r1], #8; str r6, [r12], #8; str r11, [lr], #8",
        "subs r3, #0x10000",
        "bpl 2b",
        "pop {{r4-r11, pc}}",
    )
}

#[unsafe(naked)]
unsafe extern "C" fn separate_loop(
    low: *mut Complex,
    high: *mut Complex,
    multiples: *const Multiples,
    control: usize,
) {
    naked_asm!(
        ".arch armv7e-m",
        "push {{r4-r7, lr}}",
        "2:",
        "ldr r4, [r0]; ldr r5, [r0, #4]; ldr r6, [r1]; ldr r7, [r1, #4]; ldr r12, [r2]",
        "add r4, r6; rsb r6, r4, r6, lsl #1", // even.re, and −i·odd's im
        "subs r5, r7; add r7, r5, r7, lsl #1", // even.im, and −i·odd's re
        turn!(r7, r6, r12 => lr),
        "uxtah r2, r2, r3",
        "add r6, r7, r4, asr #2; rsb r4, r7, r4, asr #2",
        "add r7, lr, r5, asr #2; sub r5, lr, r5, asr #2",
        "str r7, [r0, #4]; str r5, [r1, #4]; str r6, [r0], #8; str r4, [r1], #-8",
        "subs r3, #0x10000",
        "bpl 2b",
        "pop {{r4-r7, pc}}",
    )
}
