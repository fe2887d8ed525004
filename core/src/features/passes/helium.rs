//! The same passes, eight samples at a time.

#![allow(unsafe_code)]

use core::arch::asm;

use super::{Distance, Sums};

#[inline(always)]
pub fn sums(samples: &[i16]) -> Sums {
    let (mut sum, mut low, mut high) = (0, 0u32, 0i32);
    let (mut least, mut greatest) = (i32::from(i16::MAX), i32::from(i16::MIN));
    // SAFETY: the loop switches off the lanes beyond the samples.
    unsafe {
        asm!(
            "wlstp.16 lr, {count}, 3f",
            "2:",
            "vldrh.16 q0, [{samples}], #16",
            "vaddva.s16 r2, q0",
            "vmlaldava.s16 r0, r1, q0, q0",
            "vminv.s16 {least}, q0",
            "vmaxv.s16 {greatest}, q0",
            "letp lr, 2b",
            "3:",
            count = in(reg) samples.len(),
            samples = inout(reg) samples.as_ptr() => _,
            least = inout(reg) least,
            greatest = inout(reg) greatest,
            inout("r0") low, inout("r1") high, inout("r2") sum,
            out("lr") _, out("q0") _,
            options(nostack, readonly, preserves_flags),
        );
    }
    let squares = i64::from(high) << 32 | i64::from(low);
    Sums { sum, squares, extremes: [least as i16, greatest as i16] }
}

/// [`Sums::extremes`] alone.
#[inline(always)]
pub fn extremes(samples: &[i16]) -> [i16; 2] {
    let (mut least, mut greatest) = (i32::from(i16::MAX), i32::from(i16::MIN));
    // SAFETY: the loop switches off the lanes beyond the samples.
    unsafe {
        asm!(
            "wlstp.16 lr, {count}, 3f",
            "2:",
            "vldrh.16 q0, [{samples}], #16",
            "vminv.s16 {least}, q0",
            "vmaxv.s16 {greatest}, q0",
            "letp lr, 2b",
            "3:",
            count = in(reg) samples.len(),
            samples = inout(reg) samples.as_ptr() => _,
            least = inout(reg) least,
            greatest = inout(reg) greatest,
            out("lr") _, out("q0") _,
            options(nostack, readonly, preserves_flags),
        );
    }
    [least as i16, greatest as i16]
}

/// Copies as many words as both slices have.
#[inline(always)]
pub fn copy(from: &[i32], to: &mut [i32]) {
    // SAFETY: the loop switches off the lanes beyond the shorter slice.
    unsafe {
        asm!(
            "wlstp.32 lr, {count}, 3f",
            "2:",
            "vldrw.32 q0, [{from}], #16",
            "vstrw.32 q0, [{to}], #16",
            "letp lr, 2b",
            "3:",
            count = in(reg) from.len().min(to.len()),
            from = inout(reg) from.as_ptr() => _,
            to = inout(reg) to.as_mut_ptr() => _,
            out("lr") _, out("q0") _,
            options(nostack, preserves_flags),
        );
    }
}

/// Sets `sum` from the whole vectors at the front, and gives the other samples. It takes none if
/// a distance needs more than 16 bits, as a lone spike's can.
#[inline(always)]
pub fn add_fourth_powers<'s>(
    sum: &mut i64,
    samples: &'s [i16],
    distance: Distance,
    greatest_square: i32,
) -> &'s [i16] {
    if greatest_square >= 1 << 30 {
        return samples;
    }
    let ((vectors, rest), mut low, mut high) = (samples.as_chunks::<8>(), 0u32, 0i32);
    // SAFETY: the loop reads each whole vector once.
    unsafe {
        asm!(
            "wls lr, {count}, 3f",
            "2:",
            // The shifted sample may wrap, but the distance fits.
            "vldrh.16 q0, [{samples}], #16",
            "vshl.s16 q0, {shift}",
            "vadd.i16 q0, q0, {start}",
            "vmullb.s16 q1, q0, q0",
            "vmlaldava.s32 r0, r1, q1, q1",
            "vmullt.s16 q1, q0, q0",
            "vmlaldava.s32 r0, r1, q1, q1",
            "le lr, 2b",
            "3:",
            count = in(reg) vectors.len(),
            samples = inout(reg) vectors.as_ptr() => _,
            shift = in(reg) 15 - distance.shift as i32,
            start = in(reg) distance.start,
            inout("r0") low, inout("r1") high,
            out("lr") _, out("q0") _, out("q1") _,
            options(nostack, readonly, preserves_flags),
        );
    }
    *sum = i64::from(high) << 32 | i64::from(low);
    rest
}

#[inline(always)]
pub fn widen(samples: &[i16], out: &mut [i32]) {
    // SAFETY: the loop switches off the lanes beyond the shorter slice.
    unsafe {
        asm!(
            "wlstp.32 lr, {count}, 3f",
            "2:",
            "vldrh.s32 q0, [r0], #8",
            "vstrw.32 q0, [{out}], #16",
            "letp lr, 2b",
            "3:",
            count = in(reg) samples.len().min(out.len()),
            out = inout(reg) out.as_mut_ptr() => _,
            inout("r0") samples.as_ptr() => _,
            out("lr") _, out("q0") _,
            options(nostack, preserves_flags),
        );
    }
}
