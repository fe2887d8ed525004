//! Two products an instruction, with Arm's DSP extension. Each loop says how many values it took.

use core::arch::asm;

use bytemuck::cast;

use crate::features::multiply::{add_long_dot, add_squares_of_halves};

/// A difference may need 17 bits, so this takes `Σa² + Σb² − 2·Σa·b`.
#[inline(always)]
pub fn energy(a: &[i16], b: &[i16]) -> (usize, u64) {
    let fours = a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0);
    let (done, mut squares, mut products) = (4 * fours.len(), 0, 0);
    for (&a, &b) in fours {
        let ([a, c], [b, d]): ([i32; 2], [i32; 2]) = (cast(a), cast(b));
        squares = add_squares_of_halves(add_squares_of_halves(squares, a), b);
        squares = add_squares_of_halves(add_squares_of_halves(squares, c), d);
        products = add_long_dot(add_long_dot(products, a, b), c, d);
    }
    (done, (squares - 2 * products) as u64)
}

#[inline(always)]
pub fn count_within(a: &[i16], b: &[i16], most: u16) -> usize {
    // A difference saturates, which must not bring it within the limit.
    let len = if most < i16::MAX as u16 { a.len().min(b.len()) & !1 } else { 0 };
    let mut next = a.as_ptr();
    if len > 0 {
        // SAFETY: both slices have `len` values, which the loop reads in pairs. LDR takes any address.
        unsafe {
            asm!(
                env!("MISFIT_ALLOW_DSP"),
                unrolled!(24),
                "2:",
                "ldr r1, [{a}, {gap}]; ldr r0, [{a}], #4",
                // Raised by the limit, a difference within it is from zero to twice the limit.
                "qsub16 r0, r0, r1; sadd16 r0, r0, {most}; uqsub16 r0, r0, {twice}",
                "cbnz r0, 3f",
                "cmp {a}, {end}",
                "bne 2b",
                "b 4f",
                "3:",
                "subs {a}, #4",
                "4:",
                a = inout(reg) next,
                gap = in(reg) (b.as_ptr() as usize).wrapping_sub(next as usize),
                end = in(reg) a.as_ptr().wrapping_add(len),
                most = in(reg) u32::from(most) * 0x1_0001,
                twice = in(reg) u32::from(most) * 0x2_0002,
                out("r0") _, out("r1") _,
                options(nostack, readonly),
            );
        }
    }
    (next.addr() - a.as_ptr().addr()) / 2
}

/// A word of counts unpacks into its first and third, and its second and fourth.
#[inline(always)]
pub fn arrange(values: &mut [i16]) {
    for eight in values.as_chunks_mut::<8>().0 {
        eight.swap(1, 2);
        eight.swap(5, 6);
    }
}

#[inline(always)]
pub fn dot_and_norm(values: &[i16], counts: &[u8]) -> (usize, (i32, i32)) {
    let done = values.len().min(counts.len()) & !7;
    let (mut dot, mut norm) = (0, 0);
    if done > 0 {
        // SAFETY: both slices have `done` entries, which the loop reads eight at a time. LDR takes
        // any address.
        unsafe {
            asm!(
                env!("MISFIT_ALLOW_DSP"),
                unrolled!(48),
                ".macro four",
                "ldr r2, [{values}, #4]; ldr r1, [{values}], #8; ldr r0, [{counts}], #4",
                "sxtb16 r3, r0; smlad {dot}, r3, r1, {dot}; smlad {norm}, r3, r3, {norm}",
                "sxtb16 r3, r0, ror #8; smlad {dot}, r3, r2, {dot}; smlad {norm}, r3, r3, {norm}",
                ".endm",
                "2:",
                "four; four",
                "cmp {counts}, {end}",
                "bne 2b",
                ".purgem four",
                values = inout(reg) values.as_ptr() => _,
                counts = inout(reg) counts.as_ptr() => _,
                end = in(reg) counts.as_ptr().wrapping_add(done),
                dot = inout(reg) dot,
                norm = inout(reg) norm,
                out("r0") _, out("r1") _, out("r2") _, out("r3") _,
                options(nostack, readonly),
            );
        }
    }
    (done, (dot, norm))
}
