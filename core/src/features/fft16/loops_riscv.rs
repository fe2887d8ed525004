//! `loops.rs` for RISC-V, with the same results bit for bit.
//!
//! A point is loaded and stored as two halves, which spares all packing.

#![allow(unsafe_code)]

use core::arch::asm;

use bytemuck::{try_cast_slice, try_cast_slice_mut};

use super::point::Point;
pub use super::totals::{sum_and_moment, sums_from};
use super::{Buffers, Spread};

/// Assembly that may use these macros, which overwrite t0 to t5, a0, a1 and s2 to s7.
macro_rules! with_butterfly {
    ($($line:expr),+; $($operands:tt)+) => {
        asm!(
            ".macro turn re, im, cos, sin",
            r"mul a0, \re, \sin; mul \re, \re, \cos; mul a1, \im, \sin; mul \im, \im, \cos",
            r"sub \re, \re, a1; add \im, \im, a0; srai \re, \re, 15; srai \im, \im, 15",
            ".endm",
            // The rotation of bin 0 is by 32,767, which takes one off what is above zero.
            ".macro keep re, im, cos, sin",
            r"sgtz a0, \re; sub \re, \re, a0; sgtz a0, \im; sub \im, \im, a0",
            ".endm",
            ".macro put operation, even, odd, at, to",
            r"\operation t4, \even, \odd; srai t4, t4, 2; sh t4, \at(\to)",
            ".endm",
            // Its points lie `from` bytes beyond a2, `b`, `c` and `d`, and `apart` more for each. Their
            // rotations are in s2 to s7, and the results go `to` bytes beyond s8 to s11.
            ".macro butterfly from, apart, b, c, d, to, how=turn",
            r"lh t0, \from + \apart(\b); lh t1, \from + \apart + 2(\b); \how t0, t1, s2, s3",
            r"lh t2, \from + 3 * \apart(\d); lh t3, \from + 3 * \apart + 2(\d); \how t2, t3, s6, s7",
            // Halving twice is one shift by two, if the odd points' results have lost their last bit.
            "sub a0, t0, t2; add t0, t0, t2; andi t2, a0, -2; andi t0, t0, -2",
            "sub a0, t1, t3; add t1, t1, t3; andi t3, a0, -2; andi t1, t1, -2",
            r"lh t4, \from + 2 * \apart(\c); lh t5, \from + 2 * \apart + 2(\c); \how t4, t5, s4, s5",
            r"lh a0, \from(a2); sub a1, a0, t4; add a0, a0, t4",
            r"put add, a0, t0, \to, s8; put add, a1, t3, \to, s9",
            r"put sub, a0, t0, \to, s10; put sub, a1, t3, \to, s11",
            r"lh a0, \from + 2(a2); sub a1, a0, t5; add a0, a0, t5",
            r"put add, a0, t1, \to+2, s8; put sub, a1, t2, \to+2, s9",
            r"put sub, a0, t1, \to+2, s10; put add, a1, t2, \to+2, s11",
            ".endm",
            ".macro rotations",
            "lh s2, 0(a6); lh s3, 2(a6); lh s4, 4(a6); lh s5, 6(a6); lh s6, 8(a6); lh s7, 10(a6)",
            "add a6, a6, a7",
            ".endm",
            $($line,)+
            ".purgem turn", ".purgem keep", ".purgem put", ".purgem butterfly", ".purgem rotations",
            $($operands)+
            out("t0") _, out("t1") _, out("t2") _, out("t3") _, out("t4") _, out("t5") _,
            out("a0") _, out("a1") _,
            out("s2") _, out("s3") _, out("s4") _, out("s5") _, out("s6") _, out("s7") _,
            options(nostack),
        )
    };
}

#[inline(never)]
pub fn spread(samples: &[i16], spread: Spread, merge_halves: bool, buffers: &mut Buffers) {
    let parts: &mut [i16] = try_cast_slice_mut(buffers.from).unwrap_or_default();
    let (Some((early, late)), Some((front, back))) =
        (samples.split_at_checked(buffers.points), parts.split_at_mut_checked(buffers.points))
    else {
        return;
    };
    let Spread { least, doublings } = spread;
    // The samples are shifted first, which the even `least` survives.
    let offset = -((i32::from(least) << doublings) >> 1) - 16384;
    if merge_halves && doublings >= 2 {
        // Neither halving drops a bit, so they cancel two of the doublings.
        let merge = |a: i16, b: i16| {
            let (a, b, shift) = (i32::from(a), i32::from(b), doublings - 2);
            ((((a + b) << shift) + offset) as i16, ((a - b) << shift) as i16)
        };
        let inputs = early.as_chunks::<8>().0.iter().zip(late.as_chunks::<8>().0);
        let outputs = front.as_chunks_mut::<8>().0.iter_mut().zip(back.as_chunks_mut::<8>().0);
        for ((early, late), (front, back)) in inputs.zip(outputs) {
            macro_rules! merge {
                ($($at:literal)+) => { $((front[$at], back[$at]) = merge(early[$at], late[$at]);)+ };
            }
            merge!(0 1 2 3 4 5 6 7);
        }
        return;
    }
    let part = |x: i16| ((i32::from(x) << doublings) >> 1) + offset;
    for ((&a, &b), (front, back)) in early.iter().zip(late).zip(front.iter_mut().zip(back)) {
        let (a, b) = (part(a), part(b));
        let (a, b) = if merge_halves { ((a + b) >> 1, (a - b) >> 1) } else { (a, b) };
        (*front, *back) = (a as i16, b as i16);
    }
}

#[inline(never)]
pub fn merge_fours(buffers: &mut Buffers) {
    let interleaved = buffers.interleaved;
    let (from, to, quarter) = (buffers.from.as_ptr(), buffers.to.as_mut_ptr(), buffers.points / 4);
    // SAFETY: `4 · interleaved` divides the points, which both buffers have, and either it or a quarter
    // of them is whole fours. The loops take `quarter / interleaved` steps through the rotations, which
    // is once through the table.
    unsafe {
        with_butterfly!(
            "li a0, 4; beq ra, a0, 4f",
            ".macro run how",
            "add a3, a2, ra; add a4, a3, ra; add a5, a4, ra",
            "3:",
            ".irp at, 0, 4, 8, 12", r"butterfly \at, 0, a3, a4, a5, \at, \how", ".endr",
            ".irp pointer, a2, a3, a4, a5, s8, s9, s10, s11", r"addi \pointer, \pointer, 16", ".endr",
            "sub a0, t6, s8; addi a1, ra, -1; and a1, a1, a0; bnez a1, 3b",
            "mv a2, a5",
            ".endm",
            // One bin of every transform, which all take the same rotations. a5 ends at the next bin.
            "run keep; add a6, a6, a7; beqz a0, 5f",
            "2:",
            "rotations; run turn; bnez a0, 2b",
            "j 5f",
            ".purgem run",
            // In the last pass the four points are neighbours, and have rotations of their own.
            "4:",
            ".irp at, 0, 4, 8, 12", r"rotations; butterfly 4*\at, 4, a2, a2, a2, \at", ".endr",
            ".irp pointer, s8, s9, s10, s11", r"addi \pointer, \pointer, 16", ".endr",
            "addi a2, a2, 64; bne s8, t6, 4b",
            "5:",
            unrolled!(3200);
            inout("a2") from => _,
            inout("a6") buffers.rotations.multiples().as_ptr() => _,
            in("a7") size_of::<[Point; 3]>() * interleaved * buffers.spacing,
            in("ra") size_of::<Point>() * interleaved,
            inout("s8") to => _,
            inout("s9") to.wrapping_add(quarter) => _,
            inout("s10") to.wrapping_add(2 * quarter) => _,
            inout("s11") to.wrapping_add(3 * quarter) => _,
            in("t6") to.wrapping_add(quarter),
            out("a3") _, out("a4") _, out("a5") _,
        );
    }
}

#[inline(never)]
pub fn separate(buffers: &mut Buffers) {
    let (bins, points) = (buffers.from.as_mut_ptr(), buffers.points);
    // SAFETY: a2 rises from bin 1 and a3 falls from bin `points − 1`, until they have met. That is
    // `points / 2` steps through the table, from its second entry to its last, and is whole fours.
    unsafe {
        with_butterfly!(
            unrolled!(480),
            "2:",
            ".irp at, 0, 4, 8, 12",
            r"lh t0, \at(a2); lh t1, \at + 2(a2); lh t4, -\at(a3); lh t5, 2 - \at(a3)",
            // The odd bin in t2 and t3, and the even one in t0 and t1.
            "sub t2, t0, t4; add t3, t1, t5; add t0, t0, t4; sub t1, t1, t5",
            "srai t0, t0, 1; srai t1, t1, 1; srai t2, t2, 1; srai t3, t3, 1",
            "add a6, a6, a7; lh t4, 0(a6); lh t5, 2(a6); turn t2, t3, t4, t5",
            r"add a0, t0, t2; sh a0, \at(a2); add a0, t1, t3; sh a0, \at + 2(a2)",
            r"sub a0, t0, t2; sh a0, -\at(a3); sub a0, t3, t1; sh a0, 2 - \at(a3)",
            ".endr",
            "addi a2, a2, 16; addi a3, a3, -16; bleu a2, a3, 2b";
            inout("a2") bins.wrapping_add(1) => _,
            inout("a3") bins.wrapping_add(points - 1) => _,
            inout("a6") buffers.rotations.separating().as_ptr() => _,
            in("a7") size_of::<Point>() * buffers.spacing,
        );
    }
}

#[inline(never)]
pub fn taper(buffers: &mut Buffers) {
    let ([first, second, later @ ..], [zeroth, one, totals @ ..]) =
        (try_cast_slice(buffers.from).unwrap_or_default(), &mut *buffers.to)
    else {
        return;
    };
    let widen = |point: &[i16; 2]| [i32::from(point[0]), i32::from(point[1])];
    let (mut before, mut bin, mut total) = (widen(first), widen(second), 0i32);
    (*zeroth, *one) = (0, 0);
    for ([w, x, y, z], [a, b, c, d]) in totals.as_chunks_mut().0.iter_mut().zip(later.as_chunks().0)
    {
        let [a, b, c, d] = [widen(a), widen(b), widen(c), widen(d)];
        *w = total.wrapping_add(power(before, bin, a));
        *x = w.wrapping_add(power(bin, a, b));
        *y = x.wrapping_add(power(a, b, c));
        *z = y.wrapping_add(power(b, c, d));
        (before, bin, total) = (c, d, *z);
    }
    // Only the bin at half the rate can need more than 16 bits, to which the other CPUs cut it.
    if let ([.., before, bin, after], [.., earlier, last]) = (later, totals) {
        let [re, im] = tapered(widen(before), widen(bin), widen(after));
        let [re, im] = [i32::from(re as i16), i32::from(im as i16)];
        *last = earlier.wrapping_add(re * re).wrapping_add(im * im);
    }
}

/// A bin less the mean of its neighbours.
#[inline(always)]
fn tapered(before: [i32; 2], bin: [i32; 2], after: [i32; 2]) -> [i32; 2] {
    [bin[0] - ((before[0] + after[0]) >> 1), bin[1] - ((before[1] + after[1]) >> 1)]
}

#[inline(always)]
fn power(before: [i32; 2], bin: [i32; 2], after: [i32; 2]) -> i32 {
    let [re, im] = tapered(before, bin, after);
    re.wrapping_mul(re).wrapping_add(im.wrapping_mul(im))
}
