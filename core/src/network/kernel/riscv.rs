//! The kernel for RISC-V, which reads the packing of the Cortex-M4.
//!
//! A load takes no longer than a shift, so each weight is loaded as a byte of its own, and a product
//! is three instructions. Even weights are read as stored, 128 too high. What that adds to every row is
//! taken off first.
//!
//! # Overflow
//!
//! Sums wrap at 32 bits, and the trainer proves that the final values fit.

use core::arch::asm;

use super::{Dense, portable};
use crate::network::layout::Layout;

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
    let (bytes, biases) = (layer.layout() == Layout::DspBytes, layer.biases().as_ptr());
    if !(bytes || layer.layout() == Layout::Dsp) || !biases.addr().is_multiple_of(4) {
        return false;
    }
    let Some((factors, excess)) = portable::prepare_tiles(bytes, input, spare) else {
        return false;
    };
    let (all, sums) = (factors.as_ptr_range(), sums.as_mut_ptr_range());
    // SAFETY: the layer has at least one group of at least one tile. Each tile has four factors, and
    // each row an aligned bias and a sum.
    unsafe {
        asm!(
            unrolled!(1100),
            ".macro row sum, at",
            r"lbu a5, \at(a0); mul a5, a5, t0; add \sum, \sum, a5",
            r"lb a5, \at + 1(a0); mul a5, a5, t1; add \sum, \sum, a5",
            r"lbu a5, \at + 2(a0); mul a5, a5, t2; add \sum, \sum, a5",
            r"lb a5, \at + 3(a0); mul a5, a5, t3; add \sum, \sum, a5",
            ".endm",
            ".macro tile n",
            r"lh t0, 8 * \n(t4); lh t1, 8 * \n + 2(t4); lh t2, 8 * \n + 4(t4); lh t3, 8 * \n + 6(t4)",
            r"row a1, 16*\n; row a2, 16*\n+4; row a3, 16*\n+8; row a4, 16*\n+12",
            ".endm",
            ".macro store sum, at",
            r"lw a5, \at({biases}); sll \sum, \sum, {shift}; add \sum, \sum, a5; sw \sum, \at({sums})",
            ".endm",
            "2:",
            "mv t4, {first}; neg a1, {excess}; mv a2, a1; mv a3, a1; mv a4, a1",
            "beq t4, {fours_end}, 4f",
            "3:",
            "tile 0; tile 1; tile 2; tile 3; addi a0, a0, 64; addi t4, t4, 32; bne t4, {fours_end}, 3b",
            "beq t4, {end}, 5f",
            "4:",
            "tile 0; addi a0, a0, 16; addi t4, t4, 8; bne t4, {end}, 4b",
            "5:",
            "store a1, 0; store a2, 4; store a3, 8; store a4, 12",
            "addi {biases}, {biases}, 16; addi {sums}, {sums}, 16; bne {sums}, {sums_end}, 2b",
            ".purgem row", ".purgem tile", ".purgem store",
            first = in(reg) all.start,
            fours_end = in(reg) all.start.wrapping_add(factors.len() & !3),
            end = in(reg) all.end,
            excess = in(reg) excess,
            shift = in(reg) if bytes { 8 } else { 0 },
            biases = inout(reg) biases => _,
            sums = inout(reg) sums.start => _,
            sums_end = in(reg) sums.end,
            inout("a0") layer.weights().as_ptr() => _,
            out("a1") _, out("a2") _, out("a3") _, out("a4") _, out("a5") _,
            out("t0") _, out("t1") _, out("t2") _, out("t3") _, out("t4") _,
            options(nostack),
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
    // SAFETY: all three slices have `rows` entries, not zero, and are aligned.
    unsafe {
        asm!(
            unrolled!(48),
            "2:",
            "lw a0, 0({sums}); lh a1, 0({multipliers}); slli a1, a1, 16; mulh a0, a0, a1",
            "sra a0, a0, {shift}; bgt a0, {most}, 4f; bge a0, {least}, 3f; mv a0, {least}",
            "3:",
            "sh a0, 0({output}); addi {sums}, {sums}, 4; addi {multipliers}, {multipliers}, 2",
            "addi {output}, {output}, 2; bne {output}, {end}, 2b; j 5f",
            "4:", "mv a0, {most}; j 3b",
            "5:",
            sums = inout(reg) sums.as_ptr() => _,
            multipliers = inout(reg) multipliers.as_ptr() => _,
            end = in(reg) output.as_ptr().wrapping_add(rows),
            output = inout(reg) output.as_mut_ptr() => _,
            shift = in(reg) shift,
            most = in(reg) most,
            least = in(reg) !most,
            out("a0") _, out("a1") _,
            options(nostack),
        );
    }
    rows
}
