//! Wide layers of 16-bit inputs, with Helium's products of bytes.
//!
//! An input is `256·high + low`, where both bytes are signed. Sixteen weights then take one load
//! and two `VMLADAVA`, where widening them takes two of each. The vector registers hold 48 inputs
//! like that, so two passes cover three of the layout's panels.

use core::arch::asm;

use super::Dense;

/// The columns of a panel, of a vector of bytes, and of a pass.
const PANEL: usize = 32;
const VECTOR: usize = 16;
const PASS: usize = 3 * VECTOR;
/// The fewest columns that are both whole passes and whole panels.
pub const RUN: usize = 2 * PASS;
/// The greatest input that two signed bytes make.
const GREATEST: i32 = 256 * 127 + 127;

/// Sets the sums to their biases plus the products of the first columns, and gives how many
/// columns that is. With none, it leaves the sums alone.
///
/// # Safety
///
/// The layer must be packed for 16-bit inputs with Helium, and its biases aligned. There must be an
/// input for each column and a sum for each bias.
#[inline(never)]
pub unsafe fn accumulate(layer: &Dense, input: &[i16], sums: &mut [i32]) -> usize {
    let input = input.as_chunks::<RUN>().0.as_flattened();
    if greatest(input.as_chunks().0) > GREATEST {
        return 0;
    }
    let (weights, rows, sums) = (layer.weights().as_ptr(), sums.len(), sums.as_mut_ptr());
    let mut earlier = layer.biases().as_ptr().cast::<i32>();
    for (pass, inputs) in input.as_chunks::<PASS>().0.iter().enumerate() {
        // A panel's row is two vectors of weights.
        let first_row = |vector: usize| {
            let vector = 3 * pass + vector;
            weights.wrapping_add(vector / 2 * PANEL * rows + vector % 2 * VECTOR)
        };
        // SAFETY: these columns lie in whole panels, and the loop reads a vector in each row of them.
        // The layer has at least one group of four rows, each with an earlier sum and a sum.
        unsafe {
            asm!(
                unrolled!(200),
                // A low byte that reads as negative has borrowed from the high one.
                ".macro split low, high",
                r"vld20.8 {{\low, \high}}, [r10]; vld21.8 {{\low, \high}}, [r10]!",
                r"vshr.u8 q0, \low, #7; vadd.i8 \high, \high, q0",
                ".endm",
                ".macro sixteen sum, weights, low, high, product",
                r"vldrb.s8 q0, [\weights], #{panel}",
                r"vmladava.s8 \sum, q0, \low; \product r10, q0, \high",
                ".endm",
                "split q1, q2; split q3, q4; split q5, q6",
                "dls lr, lr",
                "2:",
                "ldm r3!, {{r0, r2, r4, r8}}",
                ".irp sum, r0, r2, r4, r8",
                r"sixteen \sum, r1, q1, q2, vmladav.s8",
                r"sixteen \sum, r5, q3, q4, vmladava.s8",
                r"sixteen \sum, r9, q5, q6, vmladava.s8",
                r"add \sum, \sum, r10, lsl #8",
                ".endr",
                "stm r11!, {{r0, r2, r4, r8}}",
                "le lr, 2b",
                ".purgem split", ".purgem sixteen",
                panel = const PANEL,
                inout("r1") first_row(0) => _,
                inout("r5") first_row(1) => _,
                inout("r9") first_row(2) => _,
                inout("r10") inputs.as_ptr() => _,
                inout("r3") earlier => _,
                inout("r11") sums => _,
                inout("lr") rows / 4 => _,
                out("r0") _, out("r2") _, out("r4") _, out("r8") _,
                out("q0") _, out("q1") _, out("q2") _, out("q3") _,
                out("q4") _, out("q5") _, out("q6") _,
                options(nostack),
            );
        }
        earlier = sums;
    }
    input.len()
}

/// The greatest of the values, or zero if that is more.
#[inline(always)]
fn greatest(values: &[[i16; PANEL]]) -> i32 {
    let mut greatest = 0;
    // SAFETY: the loop reads each panel's four vectors once.
    unsafe {
        asm!(
            unrolled!(32),
            "wls lr, lr, 3f",
            "2:",
            ".rept 4", "vldrh.16 q0, [{values}], #16; vmaxv.s16 {greatest}, q0", ".endr",
            "le lr, 2b",
            "3:",
            values = inout(reg) values.as_ptr() => _,
            greatest = inout(reg) greatest,
            inout("lr") values.len() => _,
            out("q0") _,
            options(nostack, readonly),
        );
    }
    greatest
}
