//! The kernel for Cortex-M4, M7 and M33, whose `SMLAD` does two 16-bit products.
//!
//! # Packing
//!
//! Four rows make a band, stored as tiles from left to right. A word is four columns of one row,
//! with the even weights stored as `u = w + 128`:
//!
//! ```text
//!  tile 0                                                   tile 1
//! │ u0 w1 u2 w3 │ u0 w1 u2 w3 │ u0 w1 u2 w3 │ u0 w1 u2 w3 │ u4 w5 u6 w7 │ …
//!   row 0         row 1         row 2         row 3         row 0
//! ```
//!
//! For 16-bit inputs, two unpacking steps give `(u0, u2)` and `(w1, w3)`. For bytes one is enough.
//! A halfword, as loaded, is `h = 256·w1 + u0`, and
//!
//! ```text
//! h·x1 + u0·(256·x0 − x1) = 256·(w1·x1 + u0·x0)
//! ```
//!
//! Either way the offset adds 128 times the even factors to every row, so that is taken off first.
//!
//! # Overflow
//!
//! Odd bytes count from 127, which makes `x1` lie in −255..=0 and `256·x0 − x1` in
//! −32768..=32767. Sums wrap at 32 bits, so only the final value has to fit. With bytes it is 256
//! times too large: the trainer proves that 24 bits suffice, or else packs for 16-bit inputs.

use core::arch::asm;

use super::Dense;
use crate::network::layout::{Layout, padded};

/// Writes two words for each tile: what multiplies the odd weights, then the even ones.
/// Gives what the weights' offset will add to every sum.
#[inline(always)]
fn prepare(input: &[i16], bytes: bool, prepared: &mut [i32]) -> i32 {
    let ((tiles, rest), prepared) = (input.as_chunks(), prepared.as_chunks_mut().0);
    let mut excess = prepare_tiles(tiles, bytes, prepared);
    if !rest.is_empty() {
        excess = excess.wrapping_add(prepare_last_tile(rest, bytes, prepared));
    }
    excess
}

#[inline(never)]
fn prepare_last_tile(rest: &[i16], bytes: bool, prepared: &mut [[i32; 2]]) -> i32 {
    let at = |column| rest.get(column).copied().unwrap_or(0);
    let tile = [at(0), at(1), at(2), 0];
    prepared.last_chunk_mut::<1>().map_or(0, |last| prepare_tiles(&[tile], bytes, last))
}

#[inline(always)]
fn prepare_tiles(tiles: &[[i16; 4]], bytes: bool, prepared: &mut [[i32; 2]]) -> i32 {
    let mut excess = 0;
    macro_rules! each_tile {
        ($($step:literal),+) => {
            // SAFETY: both slices have r1 entries. LDR takes any address.
            unsafe {
                asm!(
                    "cbz r1, 3f",
                    "2:",
                    "ldr r4, [r0, #4]",
                    "ldr r3, [r0], #8",
                    "pkhbt r5, r3, r4, lsl #16",
                    "pkhtb r3, r4, r3, asr #16",
                    $($step,)+
                    "str r5, [r2, #4]",
                    "str r3, [r2], #8",
                    "subs r1, #1",
                    "bne 2b",
                    "3:",
                    inout("r0") tiles.as_ptr() => _,
                    inout("r1") tiles.len().min(prepared.len()) => _,
                    inout("r2") prepared.as_mut_ptr() => _,
                    out("r3") _, out("r4") _, out("r5") _,
                    inout("r8") excess,
                    in("r9") 0x0080_0080,
                    in("r10") 0xff00_ff00u32,
                    in("r11") 0xff81_ff81u32,
                    options(nostack),
                )
            }
        };
    }
    if bytes {
        // r5 holds the even inputs, which are multiplied by 256, and r3 the odd, which lose 127.
        each_tile!(
            "and r5, r10, r5, lsl #8",
            "sxtab16 r3, r11, r3",
            "smlad r8, r5, r9, r8",
            "ssub16 r5, r5, r3"
        );
    } else {
        each_tile!("smlad r8, r5, r9, r8");
    }
    excess
}

/// Gives `false`, having done nothing, if the layer is packed for another CPU.
///
/// # Safety
///
/// There must be an input for each column and a sum for each bias.
#[inline(always)]
pub unsafe fn accumulate(layer: Dense, input: &[i16], spare: &mut [i32], sums: &mut [i32]) -> bool {
    let Some(prepared) = spare.get_mut(..padded(input.len()) / 2) else { return false };
    // The loop over bands, unrolled to `$tiles` tiles and entered part-way for a band's first
    // round. `$row` adds the products of word `\w` with r2 (odd) and r3 (even) to `\sum`.
    macro_rules! bands {
        ($excess:expr, $tiles:literal, $($row:literal),+) => {{
            let (excess, sums) = ($excess, sums.as_mut_ptr_range());
            // SAFETY: the layer has at least one band of at least one tile. Each tile has two
            // prepared words and each row a sum. Weights and biases are read by LDR, which takes any
            // address. r6 and r7 are restored.
            unsafe {
                asm!(
                    unrolled!(600),
                    ".macro row w, sum", $($row,)+ ".endm",
                    "push {{r6, r7}}",
                    "movw r6, :lower16:((4f - 3f) / {tiles})",
                    "mul r6, r6, r12",
                    "push {{r1-r6}}",
                    "2:",
                    "add r2, r3",
                    "str r3, [sp, #8]",
                    "ldr r8, [r2]",
                    "ldr r9, [r2, #4]",
                    "ldr r10, [r2, #8]",
                    "ldr r11, [r2, #12]",
                    ".irp sum, r8, r9, r10, r11", r"sub \sum, r4", ".endr",
                    "add pc, r6",
                    "nop",
                    "3:",
                    ".rept {tiles}",
                    // Loads in a row take one cycle each, if none moves the next one's pointer.
                    "ldr r5, [r0, #4]",
                    "ldr r6, [r0, #8]",
                    "ldr r7, [r0, #12]",
                    "ldr r4, [r0], #16",
                    "ldr r3, [r1, #4]",
                    "ldr r2, [r1], #8",
                    "row r4, r8", "row r5, r9", "row r6, r10", "row r7, r11",
                    ".endr",
                    "4:",
                    "cmp r1, lr",
                    "bne 3b",
                    "ldm sp, {{r1-r6}}",
                    "stm r3!, {{r8-r11}}",
                    "cmp r3, r5",
                    "bne 2b",
                    "add sp, #24",
                    "pop {{r6, r7}}",
                    ".purgem row",
                    tiles = const $tiles,
                    inout("r0") layer.weights().as_ptr() => _,
                    inout("r1") prepared.as_ptr() => _,
                    inout("r2") (layer.biases().as_ptr() as usize).wrapping_sub(sums.start as usize) => _,
                    inout("r3") sums.start => _,
                    inout("r4") excess => _,
                    inout("r5") sums.end => _,
                    inout("r12") (prepared.len() / 2).wrapping_neg() % $tiles => _,
                    in("lr") prepared.as_ptr_range().end,
                    out("r8") _, out("r9") _, out("r10") _, out("r11") _,
                )
            }
        }};
    }
    match layer.layout() {
        Layout::DspBytes => bands!(
            prepare(input, true, prepared),
            8,
            r"smlad \sum, \w, r2, \sum",
            r"uxtb16 \w, \w",
            r"smlad \sum, \w, r3, \sum"
        ),
        Layout::Dsp => bands!(
            prepare(input, false, prepared),
            4,
            r"sxtb16 r12, \w, ror #8",
            r"smlad \sum, r12, r2, \sum",
            r"uxtb16 \w, \w",
            r"smlad \sum, \w, r3, \sum"
        ),
        _ => return false,
    }
    true
}

/// Rescales whole bands, and gives the number of rows in them.
#[inline(always)]
pub fn rescale(
    sums: &[i32],
    multipliers: &[[u8; 2]],
    shift: u32,
    byte: bool,
    output: &mut [i16],
) -> usize {
    let rows = output.len().min(sums.len()).min(multipliers.len()) & !3;
    macro_rules! saturating_to {
        ($bits:literal) => {
            // SAFETY: all three slices have `rows` entries, a multiple of four and not zero.
            unsafe {
                asm!(
                    unrolled!(48),
                    "2:",
                    "ldm {sums}!, {{r2-r5}}",
                    "ldr r1, [{multipliers}, #4]",
                    "ldr r0, [{multipliers}], #8",
                    "smulwb r2, r2, r0",
                    "smulwt r3, r3, r0",
                    "smulwb r4, r4, r1",
                    "smulwt r5, r5, r1",
                    ".irp sum, r2, r3, r4, r5",
                    r"asr \sum, \sum, {shift}",
                    r"ssat \sum, #{bits}, \sum",
                    r"strh \sum, [{output}], #2",
                    ".endr",
                    "subs {rows}, #4",
                    "bne 2b",
                    bits = const $bits,
                    sums = inout(reg) sums.as_ptr() => _,
                    multipliers = inout(reg) multipliers.as_ptr() => _,
                    output = inout(reg) output.as_mut_ptr() => _,
                    rows = inout(reg) rows => _,
                    shift = in(reg) shift,
                    out("r0") _, out("r1") _, out("r2") _, out("r3") _, out("r4") _, out("r5") _,
                    options(nostack),
                )
            }
        };
    }
    match (rows, byte) {
        (0, _) => {}
        (_, true) => saturating_to!(8),
        (_, false) => saturating_to!(16),
    }
    rows
}
