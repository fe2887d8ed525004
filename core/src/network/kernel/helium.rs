//! The kernel for Cortex-M55 and M85, whose `VMLADAVA` does sixteen 8-bit or eight 16-bit products.
//!
//! # Packing
//!
//! The inputs stay in vector registers while the weights stream past. So the matrix is cut into
//! panels, each stored row by row: as many as fit of four vectors, then of one, then of four columns.
//!
//! ```text
//!  64 columns                         16         4      for bytes
//!  32 columns                         8          4      for 16-bit inputs
//! ┌─────────────────────────────────┬──────────┬─────┐
//! │ row 0 ────────────────────────▶ │ ───────▶ │ ──▶ │
//! │ row 1 ────────────────────────▶ │ ───────▶ │ ──▶ │
//! │ …                               │          │     │
//! ```
//!
//! # Overflow
//!
//! Products are added straight to 32-bit sums, which wrap. The trainer proves that the final
//! values fit.

use core::arch::asm;

use super::{Dense, helium_split};
use crate::network::layout::Layout;

/// Gives `false`, having done nothing, if the layer is packed for another CPU or is not aligned.
///
/// # Safety
///
/// There must be an input for each column and a sum for each bias.
#[inline(always)]
pub unsafe fn accumulate(layer: &Dense, input: &[i16], _: &mut [i32], sums: &mut [i32]) -> bool {
    let biases = layer.biases().as_ptr();
    if !biases.addr().is_multiple_of(4) {
        return false;
    }
    let done = match layer.layout() {
        // SAFETY: the biases were just checked, and the caller vouches for the lengths.
        Layout::Helium if input.len() >= helium_split::RUN => unsafe {
            helium_split::accumulate(layer, input, sums)
        },
        _ => 0,
    };
    let (rows, sums) = (sums.len(), sums.as_mut_ptr());
    let earlier = if done == 0 { biases.cast() } else { sums.cast_const() };
    // `$load` fills `\x` with inputs, in lanes of `\bits` bits; `$panels` lists the panels' shapes.
    macro_rules! multiply {
        ($load:literal, $($panels:literal),+) => {
            // SAFETY: the layer has at least one group, and each row a sum. Biases are aligned.
            // Lanes beyond the last column are not loaded.
            unsafe {
                asm!(
                    unrolled!(500),
                    ".macro load x, bits, predicated", $load, r"adds r5, #256 / \bits", ".endm",

                    // Adds every panel of this width that is left. Its inputs go in `vectors`.
                    ".macro panels width, bits, vectors:vararg",
                    r"cmp r11, #\width - 4",
                    "ble 4f",
                    "2:",
                    "movs r0, #0",
                    r"vidup.u\bits q0, r0, #2",
                    r".irp x, \vectors",
                    r".ifc \x, q4",
                    // Only the last vector can reach past the last column.
                    r"sub r0, r11, #\width - 128 / \bits",
                    r"vctp.\bits r0",
                    "vpst",
                    r"load \x, \bits, t",
                    ".else",
                    r"load \x, \bits",
                    ".endif",
                    ".endr",
                    "mov r10, r9",
                    "dls lr, r12",
                    "3:",
                    "ldm r3!, {{r0, r2, r4, r8}}",
                    ".irp sum, r0, r2, r4, r8",
                    r".irp x, \vectors",
                    r"vldrb.s\bits q0, [r1], #128 / \bits",
                    r"vmladava.s\bits \sum, q0, \x",
                    ".endr",
                    ".endr",
                    "stm r10!, {{r0, r2, r4, r8}}",
                    "le lr, 3b",
                    // The next panel starts from these sums.
                    "mov r3, r9",
                    r"subs r11, #\width",
                    "ble 5f",
                    r"cmp r11, #\width - 4",
                    "bgt 2b",
                    "4:",
                    ".endm",

                    $($panels,)+
                    "5:",
                    ".purgem load",
                    ".purgem panels",
                    inout("r1") layer.weights().as_ptr().wrapping_add(done * rows) => _,
                    inout("r3") earlier => _,
                    inout("r5") input.as_ptr().wrapping_add(done) => _,
                    in("r9") sums,
                    inout("r11") input.len() - done => _,
                    in("r12") rows / 4,
                    out("r0") _, out("r2") _, out("r4") _, out("r8") _, out("r10") _,
                    clobber_abi("C"),
                    out("d8") _, out("d9") _,
                    options(nostack),
                )
            }
        };
    }
    match layer.layout() {
        // q0 holds the offsets of the inputs' low bytes.
        Layout::HeliumBytes => multiply!(
            r"vldrb\predicated\().s\bits \x, [r5, q0]",
            "panels 64, 8, q1, q2, q3, q4",
            "panels 16, 8, q4",
            "panels 4, 32, q4"
        ),
        Layout::Helium => multiply!(
            r"vldrh\predicated\().s\bits \x, [r5]",
            "panels 32, 16, q1, q2, q3, q4",
            "panels 8, 16, q4",
            "panels 4, 32, q4"
        ),
        _ => return false,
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
    if !multipliers.as_ptr().addr().is_multiple_of(2) {
        return 0;
    }
    // Saturates by moving the output's bits to the top of the word and back.
    let spare_bits: i32 = if byte { 24 } else { 16 };
    // SAFETY: all three slices have `rows` entries and are aligned. The first loop takes whole
    // eights, and the second switches off the lanes beyond the rest.
    unsafe {
        asm!(
            unrolled!(40),
            "wls lr, lr, 5f",
            "4:",
            // The even rows go in q0 and q2, and the odd ones in q1 and q3.
            "vldrh.16 q3, [r0], #16; vshllb.s16 q2, q3, #16; vshllt.s16 q3, q3, #16",
            "vld20.32 {{q0, q1}}, [{sums}]; vld21.32 {{q0, q1}}, [{sums}]!",
            "vmulh.s32 q0, q0, q2; vmulh.s32 q1, q1, q3; vqshl.s32 q0, {up}; vqshl.s32 q1, {up}",
            "vsri.32 q1, q0, #16; vshl.s16 q1, {halves_down}; vstrh.16 q1, [r1], #16",
            "le lr, 4b",
            "5:",
            "wlstp.32 lr, {rest}, 3f",
            "2:",
            "vldrh.u32 q1, [r0], #8",
            "vshl.i32 q1, q1, #16",
            "vldrw.32 q0, [{sums}], #16",
            "vmulh.s32 q0, q0, q1",
            "vqshl.s32 q0, {up}",
            "vshl.s32 q0, {down}",
            "vstrh.32 q0, [r1], #8",
            "letp lr, 2b",
            "3:",
            rest = in(reg) rows % 8,
            halves_down = in(reg) 16 - spare_bits,
            up = in(reg) spare_bits.wrapping_sub_unsigned(shift),
            down = in(reg) -spare_bits,
            sums = inout(reg) sums.as_ptr() => _,
            inout("r0") multipliers.as_ptr() => _,
            inout("r1") output.as_mut_ptr() => _,
            inout("lr") rows / 8 => _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _,
            options(nostack),
        );
    }
    rows
}
