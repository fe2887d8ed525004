//! The kernel for Cortex-M4, M7 and M33, whose `SMLAD` does two 16-bit products.
//!
//! # Packing
//!
//! Four rows make a group, stored as tiles from left to right. A word is four columns of one row,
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
use crate::network::layout::Layout;

/// Tiles in one round of either loop.
const TILES: usize = 8;
/// The bytes of code for one tile of 16-bit inputs, and for one of bytes.
const TILE_CODE: [usize; 2] = [80, 64];

/// Writes two words for each tile: what multiplies the odd weights, then the even ones.
/// Gives what the weights' offset will add to every sum.
///
/// # Safety
///
/// `prepared` must have two words for each four inputs or part of four.
#[inline(always)]
unsafe fn prepare<const BYTES: bool>(input: &[i16], prepared: &mut [i32]) -> i32 {
    // A part of a tile is padded where its two words will go, and read from there.
    let (tiles, rest) = input.as_chunks::<4>();
    if let (&[first, ..], Some(last)) = (rest, prepared.last_chunk_mut::<2>()) {
        let at = |column| rest.get(column).copied().unwrap_or(0);
        *last = bytemuck::cast([first, at(1), at(2), 0]);
    }
    let (prepared, mut excess) = (prepared.as_mut_ptr_range(), 0);
    // SAFETY: the loop reads the whole tiles, and writes all of `prepared`. LDR takes any address.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(40),
            "cbz r1, 4f",
            "2:",
            "ldr r4, [r0, #4]",
            "ldr r3, [r0], #8",
            "pkhbt r5, r3, r4, lsl #16",
            "pkhtb r3, r4, r3, asr #16",
            // For bytes, the even inputs are multiplied by 256 and the odd ones lose 127.
            ".if {bytes}",
            "and r5, {high_bytes}, r5, lsl #8",
            "sxtab16 r3, {minus_127}, r3",
            ".endif",
            "smlad {excess}, r5, {offsets}, {excess}",
            ".if {bytes}", "ssub16 r5, r5, r3", ".endif",
            "str r5, [r2, #4]",
            "str r3, [r2], #8",
            "subs r1, #1",
            "bgt 2b",
            "4:",
            "mov r0, r2",
            "cmp r2, {end}",
            "bne 2b",
            bytes = const BYTES as u8,
            inout("r0") tiles.as_ptr() => _,
            inout("r1") tiles.len() => _,
            inout("r2") prepared.start => _,
            out("r3") _,
            out("r4") _, out("r5") _,
            end = in(reg) prepared.end,
            excess = inout(reg) excess,
            offsets = in(reg) 0x0080_0080,
            high_bytes = in(reg) 0xff00_ff00u32,
            minus_127 = in(reg) 0xff81_ff81u32,
            options(nostack),
        );
    }
    excess
}

/// Gives `false`, having done nothing, unless the layer is packed for this CPU and 16-bit inputs.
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
    // SAFETY: the conditions are the same.
    unsafe { accumulate_as::<false>(layer, input, spare, sums) }
}

/// [`accumulate`], whose conditions for safety it has, for either size of input.
#[inline(never)]
pub unsafe fn accumulate_as<const BYTES: bool>(
    layer: &Dense,
    input: &[i16],
    spare: &mut [i32],
    sums: &mut [i32],
) -> bool {
    let (layout, tiles) =
        (if BYTES { Layout::DspBytes } else { Layout::Dsp }, input.len().div_ceil(4));
    let Some(prepared) = spare.get_mut(..2 * tiles).filter(|_| layer.layout() == layout) else {
        return false;
    };
    // SAFETY: `prepared` was just cut to length.
    let excess = unsafe { prepare::<BYTES>(input, prepared) };
    // A group's first round is entered part-way.
    let entry = tiles.wrapping_neg() % TILES * TILE_CODE[usize::from(BYTES)];
    let (inputs, sums) = (prepared.as_ptr_range(), sums.as_mut_ptr_range());
    // SAFETY: the layer has at least one group of at least one tile. Each tile has two prepared
    // words and each row a sum. Weights and biases are read by LDR, which takes any address. The
    // assembler checks the sizes that `entry` relies on. r6 and r7 are restored.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(620),
            // Loads in a row take one cycle each, if none moves the next one's pointer.
            ".macro load_tile",
            "ldr r5, [r0, #4]", "ldr r6, [r0, #8]", "ldr r7, [r0, #12]", "ldr r4, [r0], #16",
            "ldr r3, [r1, #4]", "ldr r2, [r1], #8",
            ".endm",
            ".macro row w, sum",
            ".if {bytes}", r"smlad \sum, \w, r2, \sum",
            ".else", r"sxtb16 r12, \w, ror #8", r"smlad \sum, r12, r2, \sum",
            ".endif",
            r"uxtb16 \w, \w", r"smlad \sum, \w, r3, \sum",
            ".endm",

            "push {{r6, r7}}",
            "mov r6, r12",
            "push {{r1-r6}}",
            "2:",
            "add r2, r3",
            "str r3, [sp, #8]",
            "ldr r8, [r2]", "ldr r9, [r2, #4]", "ldr r10, [r2, #8]", "ldr r11, [r2, #12]",
            "sub r8, r4", "sub r9, r4", "sub r10, r4", "sub r11, r4",
            "add pc, r6",
            "nop",
            "3:",
            ".rept {tiles}",
            "load_tile", "row r4, r8", "row r5, r9", "row r6, r10", "row r7, r11",
            ".endr",
            "4:",
            ".if 4b - 3b != {tiles} * {tile_code}", ".error \"the tiles have changed size\"", ".endif",
            "cmp r1, lr",
            "bne.w 3b",
            "ldm sp, {{r1-r6}}",
            "stm r3!, {{r8-r11}}",
            "cmp r3, r5",
            "bne 2b",
            "add sp, #24",
            "pop {{r6, r7}}",
            ".purgem load_tile", ".purgem row",
            tiles = const TILES,
            tile_code = const TILE_CODE[BYTES as usize],
            bytes = const BYTES as u8,
            inout("r0") layer.weights().as_ptr() => _,
            inout("r1") inputs.start => _,
            // The distance from a sum to its bias, which saves a pointer.
            inout("r2") (layer.biases().as_ptr() as usize).wrapping_sub(sums.start as usize) => _,
            inout("r3") sums.start => _,
            inout("r4") excess => _,
            inout("r5") sums.end => _,
            inout("r12") entry => _,
            in("lr") inputs.end,
            out("r8") _, out("r9") _, out("r10") _, out("r11") _,
        );
    }
    true
}

/// Rescales whole groups, and gives the number of rows in them.
#[inline(always)]
pub fn rescale(
    sums: &[i32],
    multipliers: &[[u8; 2]],
    shift: u32,
    byte: bool,
    output: &mut [i16],
) -> usize {
    let rows = output.len().min(sums.len()).min(multipliers.len()) & !3;
    if rows == 0 {
        return 0;
    }
    // SAFETY: all three slices have `rows` entries, a multiple of four. LDR and STR take any address.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(80),
            ".macro groups bits",
            "2:",
            "ldm r8!, {{r2-r5}}",
            "ldr r1, [r9, #4]", "ldr r0, [r9], #8",
            "smulwb r2, r2, r0", "smulwt r3, r3, r0", "smulwb r4, r4, r1", "smulwt r5, r5, r1",
            "asr r2, r11", "asr r3, r11", "asr r4, r11", "asr r5, r11",
            ".irp x, r2, r3, r4, r5", r"ssat \x, #\bits, \x", ".endr",
            "pkhbt r2, r2, r3, lsl #16", "pkhbt r4, r4, r5, lsl #16",
            "str r4, [r10, #4]", "str r2, [r10], #8",
            "subs r12, #4",
            "bne 2b",
            ".endm",
            "cbz r0, 3f", "groups 8", "b 4f",
            "3:", "groups 16",
            "4:",
            ".purgem groups",
            inout("r8") sums.as_ptr() => _,
            inout("r9") multipliers.as_ptr() => _,
            inout("r10") output.as_mut_ptr() => _,
            in("r11") shift,
            inout("r12") rows => _,
            inout("r0") u32::from(byte) => _,
            out("r1") _, out("r2") _, out("r3") _, out("r4") _, out("r5") _,
            options(nostack),
        );
    }
    rows
}
