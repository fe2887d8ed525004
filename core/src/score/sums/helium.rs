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
    (usize::MAX, u64::from(high) << 32 | u64::from(low))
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
pub fn subtract(values: &[i16], origin: &[[u8; 2]], offsets: &mut [i16]) -> (usize, u64) {
    let (mut low, mut high) = (0u32, 0u32);
    // SAFETY: the loop switches off the lanes beyond the shortest slice. The origin is loaded as
    // bytes, which need no alignment.
    unsafe {
        asm!(
            "wlstp.16 lr, {count}, 3f",
            "2:",
            "vldrh.16 q0, [{values}], #16",
            "vldrb.8 q1, [{origin}], #16",
            "vqsub.s16 q0, q0, q1",
            "vmlaldava.s16 r0, r1, q0, q0",
            "vstrh.16 q0, [{offsets}], #16",
            "letp lr, 2b",
            "3:",
            count = in(reg) values.len().min(origin.len()).min(offsets.len()),
            values = inout(reg) values.as_ptr() => _,
            origin = inout(reg) origin.as_ptr() => _,
            offsets = inout(reg) offsets.as_mut_ptr() => _,
            inout("r0") low, inout("r1") high,
            out("lr") _, out("q0") _, out("q1") _,
            options(nostack, preserves_flags),
        );
    }
    (usize::MAX, u64::from(high) << 32 | u64::from(low))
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

/// As the portable `survey`.
#[inline(always)]
pub fn survey(limits: &[[u8; 4]], features: &[i16]) -> (u32, u32) {
    let (mut greatest, mut unusual) = (0, 0);
    // SAFETY: the loop switches off the lanes beyond the shorter slice. Limits are loaded as bytes,
    // which need no alignment.
    unsafe {
        asm!(
            unrolled!(96),
            // q4 has each lane's own bit.
            "vidup.u32 q0, r2, #1; vmov.i32 q4, #1; vshl.u32 q4, q4, q0; vmov.i32 q3, #0x8000",
            "wlstp.32 lr, lr, 3f",
            "2:",
            "vldrb.u8 q0, [{limits}], #16; vldrh.s32 q1, [r1], #8",
            // The distance from the mean, and in the low byte of q0 the reciprocal on that side.
            "vmovlb.s16 q2, q0; vshr.u32 q0, q0, #16",
            "vpt.s32 lt, q1, q2; vshrt.u32 q0, q0, #8",
            "vabd.s32 q1, q1, q2",
            // q3 becomes the mantissa times 2¹¹, and keeps its leading one.
            "vshl.i32 q2, q0, #28; vsri.32 q3, q2, #17; vmul.i32 q1, q1, q3",
            // A shift by the exponent less 15 goes right.
            "vshr.u8 q0, q0, #4; vsub.i32 q0, q0, {fifteen}; vshl.u32 q1, q1, q0",
            "vmaxv.u32 {greatest}, q1; vpt.u32 cs, q1, {least}; vaddvat.u32 r0, q4; vshl.i32 q4, q4, #4",
            "letp lr, 2b",
            "3:",
            limits = inout(reg) limits.as_ptr() => _,
            greatest = inout(reg) greatest,
            least = in(reg) crate::score::Limit::UNUSUAL,
            fifteen = in(reg) 15,
            inout("r0") unusual,
            inout("r1") features.as_ptr() => _,
            inout("r2") 0 => _,
            inout("lr") limits.len().min(features.len()) => _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _, out("q4") _,
            options(nostack, readonly),
        );
    }
    (greatest, unusual)
}

/// The loop of `State::nearest` for up to 32 offsets, which then stay in registers. It takes
/// centres off the front of `centres`, lowers `bound`, and gives the last one that did so.
#[inline(always)]
pub fn search_centres<'c>(
    offsets: &[i16],
    common: u64,
    centres: &mut &'c [u8],
    bound: &mut u64,
) -> Option<&'c [u8]> {
    // It reads 32 counts whatever their number, so it leaves the last centres of a shorter code.
    let last = centres.len().checked_sub(3 + 32).filter(|_| offsets.len() <= 32)?;
    let (all, start) = (*centres, centres.as_ptr());
    let (mut next, mut nearest) = (start, start.wrapping_sub(1));
    let (mut low, mut high) = (*bound as u32, (*bound >> 32) as u32);
    // SAFETY: the loads of offsets leave out the lanes beyond them, and clear those. The loop reads
    // 35 bytes from no further on than `last`, as bytes, which need no alignment.
    unsafe {
        asm!(
            unrolled!(224),
            // In q2 and q3, a byte is all ones if it is one of the centre's own counts.
            "movs r2, #0",
            ".irp mask, q2, q3",
            r"vidup.u8 \mask, r2, #1; vsub.i8 \mask, \mask, r3; vshr.s8 \mask, \mask, #7",
            ".endr",
            ".irp x, q4, q5, q6, q7",
            r"vctp.16 r3; vpst; vldrht.16 \x, [r0], #16; subs r3, #8; usat r3, #8, r3",
            ".endr",
            ".macro minifloat to, at, spare",
            r"ldrb \to, [r1, #\at]; lsrs \spare, \to, #4",
            r"and \to, #15; adds \to, #16; lsls \to, \spare",
            ".endm",
            ".macro compare",
            "cmp r0, {low}; sbcs r5, r3, {high}",
            ".endm",
            "2:",
            "vldrb.8 q0, [r1, #3]; vand q0, q0, q2; vmladav.s8 r2, q0, q0",
            "vldrb.8 q0, [r1, #19]; vand q0, q0, q3; vmladava.s8 r2, q0, q0",
            "vldrb.s16 q0, [r1, #3]; vmladav.s16 r0, q0, q4",
            "vldrb.s16 q0, [r1, #11]; vmladava.s16 r0, q0, q5",
            "vldrb.s16 q0, [r1, #19]; vmladava.s16 r0, q0, q6",
            "vldrb.s16 q0, [r1, #27]; vmladava.s16 r0, q0, q7",
            // As in `Offsets::change_of_energy`, with the sum in r5 and r0.
            "ldrb r3, [r1]; and r3, #7; lsls r2, r3; sub r0, r2, r0, lsl #1",
            "asrs r5, r0, #31; lsll r0, r5, r3; adds r0, {common_low}; adc r5, {common_high}",
            // Times the weight, in r3 and r0.
            "minifloat r2, 1, r3; umull r0, r3, r0, r2; mla r3, r5, r2, r3",
            "compare; bcc 4f",
            "3:",
            "add r1, {stride}; cmp r1, {last}; bls 2b",
            "b 5f",
            // Still in the running, so its radius is added.
            "4:",
            "push {{r2}}; minifloat r5, 2, r2; pop {{r2}}",
            "lsrs r5, #4; muls r5, r5; umlal r0, r3, r5, r2",
            "compare; bcs 3b",
            "mov {low}, r0; mov {high}, r3; mov {nearest}, r1",
            "b 3b",
            "5:",
            ".purgem minifloat", ".purgem compare",
            common_low = in(reg) common as u32,
            common_high = in(reg) (common >> 32) as u32,
            low = inout(reg) low,
            high = inout(reg) high,
            nearest = inout(reg) nearest,
            stride = in(reg) 3 + offsets.len(),
            last = in(reg) start.wrapping_add(last),
            inout("r0") offsets.as_ptr() => _,
            inout("r1") next,
            inout("r3") offsets.len() => _,
            out("r2") _, out("r5") _,
            out("q0") _, out("q2") _, out("q3") _,
            out("q4") _, out("q5") _, out("q6") _, out("q7") _,
        );
    }
    let from = |centre: *const u8| all.get(centre.addr().wrapping_sub(start.addr())..);
    (*centres, *bound) = (from(next).unwrap_or_default(), u64::from(high) << 32 | u64::from(low));
    from(nearest)?.get(..3 + offsets.len())
}
