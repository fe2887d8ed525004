//! The kernel for Cortex-M0 and M0+, where a load takes twice as long as a multiplication.
//!
//! # Packing
//!
//! Four rows make a group, stored column by column, so one load fetches four weights. All are
//! stored as `u = w + 128`:
//!
//! ```text
//! │ u0 u1 u2 u3 │ u0 u1 u2 u3 │ …      u0 belongs to row 0, u1 to row 1, and so on
//!   column 0      column 1
//! ```
//!
//! The word `W` is never masked. The loop sums `W·x`, `(W >> 8)·x`, `(W >> 16)·x` and `(W >> 24)·x`.
//! Each of these is one row's sum plus 256 times the next of them, so three subtractions at the end
//! of the group part the rows. The offset adds 128 times the inputs' total to each, which is taken off.
//!
//! # Overflow
//!
//! The four running sums overflow freely. Every step is an addition or a multiplication, so each
//! row's result is exact modulo 2³², and the trainer proves that its true value fits.

use core::arch::asm;

use super::Dense;
use crate::network::layout::{Layout, padded};

/// Steps of four columns in one round of the loop.
const STEPS: usize = 8;

/// Widens the inputs to words, so that one instruction loads two.
/// Gives what the weights' offset will add to every sum.
#[inline(never)]
fn prepare(input: &[i16], prepared: &mut [i32]) -> i32 {
    // Padding multiplies zeros.
    if let Some(last) = prepared.last_chunk_mut::<4>() {
        *last = [0; 4];
    }
    let mut total = 0i32;
    for (word, &input) in prepared.iter_mut().zip(input) {
        *word = input.into();
        total = total.wrapping_add(*word);
    }
    total << 7
}

/// Gives `false`, having done nothing, if the layer is packed for another CPU or is not aligned.
///
/// # Safety
///
/// There must be an input for each column and a sum for each bias.
#[inline(always)]
pub unsafe fn accumulate(
    layer: &Dense,
    input: &[i16],
    spare: &mut [i32],
    sums: &mut [i32],
) -> bool {
    let (weights, biases) = (layer.weights().as_ptr(), layer.biases().as_ptr());
    if layer.layout() != Layout::Thumb1 || !(weights.addr() | biases.addr()).is_multiple_of(4) {
        return false;
    }
    let Some(prepared) = spare.get_mut(..padded(input.len()) + 1) else { return false };
    let excess = prepare(input, prepared);
    let (inputs, sums) = (prepared.as_ptr_range(), sums.as_mut_ptr_range());
    // SAFETY: the layer has at least one group. Each padded column has a prepared word, one more
    // follows, and each row has a sum. All are aligned. r6 and r7 are restored.
    unsafe {
        asm!(
            unrolled!(800),
            ".macro column w, x",
            r"lsrs r7, \w, #8", r"muls r7, \x", "add r9, r7",
            r"lsrs r7, \w, #16", r"muls r7, \x", "add r10, r7",
            r"lsrs r7, \w, #24", r"muls r7, \x", "add r11, r7",
            r"muls \w, \x", r"add r8, \w",
            ".endm",
            "push {{r6, r7}}",
            // A group's first round is entered part-way, by the skipped steps' size in code.
            "movs r6, :lower0_7:((4f - 3f) / {steps})",
            "muls r5, r6",
            "mov r12, r5",
            "ldm r1!, {{r5-r7}}",
            "mov lr, r7",
            // On the stack: next biases, next sums, end of sums, excess, start of inputs.
            "push {{r2-r6}}",
            "2:",
            "ldr r1, [sp, #16]",
            "ldm r1!, {{r3}}",
            "movs r7, #0", "mov r8, r7", "mov r9, r7", "mov r10, r7", "mov r11, r7",
            "add pc, r12",
            "nop",
            "3:",
            // Inputs are loaded one ahead, which leaves room for four words of weights at once.
            ".rept {steps}",
            "ldm r0!, {{r2, r4-r6}}", "column r2, r3",
            "ldm r1!, {{r2, r3}}", "column r4, r2", "column r5, r3",
            "ldm r1!, {{r2, r3}}", "column r6, r2",
            ".endr",
            "4:",
            "cmp r1, lr",
            "beq 5f",
            "b 3b",
            "5:",
            // Parts the rows into r3 to r6.
            "mov r3, r8", "mov r4, r9", "mov r5, r10", "mov r6, r11",
            "lsls r2, r4, #8", "subs r3, r2",
            "lsls r2, r5, #8", "subs r4, r2",
            "lsls r2, r6, #8", "subs r5, r2",
            "ldr r2, [sp, #12]",
            "subs r3, r2", "subs r4, r2", "subs r5, r2", "subs r6, r2",
            "pop {{r1}}",
            "ldm r1!, {{r2, r7}}", "adds r3, r2", "adds r4, r7",
            "ldm r1!, {{r2, r7}}", "adds r5, r2", "adds r6, r7",
            "pop {{r2, r7}}",
            "stm r2!, {{r3-r6}}",
            "push {{r1, r2, r7}}",
            "cmp r2, r7",
            "beq 6f",
            "b 2b",
            "6:",
            "add sp, #20",
            "pop {{r6, r7}}",
            ".purgem column",
            steps = const STEPS,
            inout("r0") weights => _,
            inout("r1") &[excess as usize, inputs.start as usize, inputs.end as usize] => _,
            inout("r2") biases => _,
            inout("r3") sums.start => _,
            inout("r4") sums.end => _,
            inout("r5") (prepared.len() / 4).wrapping_neg() % STEPS => _,
            out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _, out("lr") _,
        );
    }
    true
}

/// Rescales every row if the multipliers are aligned, and gives the number done.
#[inline(always)]
pub fn rescale(
    sums: &[i32],
    multipliers: &[[u8; 2]],
    shift: u32,
    byte: bool,
    output: &mut [i16],
) -> usize {
    let rows = output.len().min(sums.len()).min(multipliers.len());
    if rows == 0 || !multipliers.as_ptr().addr().is_multiple_of(2) {
        return 0;
    }
    let most = if byte { i8::MAX.into() } else { i32::from(i16::MAX) };
    // SAFETY: all three slices have `rows` entries, not zero, and are aligned. r3 runs from
    // −2·rows up to zero, from the ends of the 16-bit slices. r6 and r7 are restored.
    unsafe {
        asm!(
            "push {{r6, r7}}",
            "mov r12, r5",
            "mvns r5, r5",
            "mov lr, r5",
            "2:",
            // The top 32 bits of the 48-bit product, from two of 16 × 16 bits.
            "ldm r0!, {{r5}}",
            "ldrsh r6, [r1, r3]",
            "uxth r7, r5", "muls r7, r6", "asrs r7, #16",
            "asrs r5, #16", "muls r5, r6", "adds r5, r7",
            "asrs r5, r4",
            "cmp r5, r12", "bgt 4f",
            "cmp r5, lr", "blt 5f",
            "3:",
            "strh r5, [r2, r3]",
            "adds r3, #2",
            "bne 2b",
            "b 6f",
            "4:", "mov r5, r12", "b 3b",
            "5:", "mov r5, lr", "b 3b",
            "6:",
            "pop {{r6, r7}}",
            inout("r0") sums.as_ptr() => _,
            in("r1") multipliers.as_ptr().wrapping_add(rows),
            in("r2") output.as_mut_ptr().wrapping_add(rows),
            inout("r3") (2 * rows).wrapping_neg() => _,
            in("r4") shift,
            inout("r5") most => _,
            out("r12") _, out("lr") _,
        );
    }
    rows
}
