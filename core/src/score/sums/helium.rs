//! Eight products an instruction, with Helium. Each loop says how many values it took.

use core::arch::asm;

#[inline(always)]
pub fn energy(a: &[i16], b: &[i16]) -> (usize, u64) {
    let (count, mut low, mut high) = (a.len().min(b.len()), 0u32, 0u32);
    // SAFETY: the loop switches off the lanes beyond the shorter slice.
    unsafe {
        asm!(
            "wlstp.16 lr, {count}, 3f",
            "2:",
            "vldrh.16 q0, [{a}], #16",
            "vldrh.16 q1, [{b}], #16",
            // The size of a difference fits 16 bits without a sign.
            "vabd.s16 q0, q0, q1",
            "vmlaldava.u16 r0, r1, q0, q0",
            "letp lr, 2b",
            "3:",
            count = in(reg) count,
            a = inout(reg) a.as_ptr() => _,
            b = inout(reg) b.as_ptr() => _,
            inout("r0") low, inout("r1") high,
            out("lr") _, out("q0") _, out("q1") _,
            options(nostack, readonly, preserves_flags),
        );
    }
    (count, u64::from(high) << 32 | u64::from(low))
}

#[inline(always)]
pub fn count_within(a: &[i16], b: &[i16], most: u16) -> usize {
    let mut next = a.as_ptr();
    // SAFETY: the loop reads only whole vectors that both slices have.
    unsafe {
        asm!(
            unrolled!(32),
            "wls lr, {vectors}, 4f",
            "2:",
            "vldrh.16 q0, [{a}], #16; vldrh.16 q1, [{b}], #16; vabd.s16 q0, q0, q1",
            "vcmp.u16 hi, q0, {most}; vmrs r0, p0; cbnz r0, 3f",
            "le lr, 2b",
            "b 4f",
            // The comparison gives a bit for each byte.
            "3:",
            "rbit r0, r0; clz r0, r0; subs r0, #16; add {a}, r0",
            "4:",
            vectors = in(reg) a.len().min(b.len()) / 8,
            a = inout(reg) next,
            b = inout(reg) b.as_ptr() => _,
            most = in(reg) u32::from(most),
            out("r0") _, out("lr") _, out("q0") _, out("q1") _,
            options(nostack, readonly),
        );
    }
    (next.addr() - a.as_ptr().addr()) / 2
}

#[inline(always)]
pub fn dot_and_norm(values: &[i16], counts: &[u8]) -> (usize, (i32, i32)) {
    let (count, mut dot, mut norm) = (values.len().min(counts.len()), 0, 0);
    // SAFETY: the loop switches off the lanes beyond the shorter slice.
    unsafe {
        asm!(
            "wlstp.16 lr, {count}, 3f",
            "2:",
            "vldrb.s16 q0, [r1], #8",
            "vmladava.s16 r2, q0, q0",
            "vldrh.16 q1, [{values}], #16",
            "vmladava.s16 r0, q0, q1",
            "letp lr, 2b",
            "3:",
            count = in(reg) count,
            values = inout(reg) values.as_ptr() => _,
            inout("r1") counts.as_ptr() => _,
            inout("r0") dot, inout("r2") norm,
            out("lr") _, out("q0") _, out("q1") _,
            options(nostack, readonly, preserves_flags),
        );
    }
    (count, (dot, norm))
}
