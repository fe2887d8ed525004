//! Two products an instruction, with Arm's DSP extension. Each loop says how many values it took.

use core::arch::asm;

use super::Screen;
use crate::score::Limit;

/// A difference may need 17 bits, so this takes `Σa² + Σb² − 2·Σa·b`.
#[inline(always)]
pub fn energy(a: &[i16], b: &[i16]) -> (usize, u64) {
    let done = a.len().min(b.len()) & !3;
    let ([mut low, mut high], [mut cross_low, mut cross_high]) = ([0u32; 2], [0u32; 2]);
    // SAFETY: both slices have `done` values, which the loop reads in fours. LDR takes any address.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(48),
            "cbz r4, 3f",
            "2:",
            "ldr r1, [{a}, #4]; ldr r3, [{b}, #4]; ldr r0, [{a}], #8; ldr r2, [{b}], #8",
            ".irp x, r0, r1, r2, r3", r"smlald {low}, {high}, \x, \x", ".endr",
            "smlald {cross_low}, {cross_high}, r0, r2; smlald {cross_low}, {cross_high}, r1, r3",
            "subs r4, #4; bne 2b",
            "3:",
            a = inout(reg) a.as_ptr() => _,
            b = inout(reg) b.as_ptr() => _,
            low = inout(reg) low,
            high = inout(reg) high,
            cross_low = inout(reg) cross_low,
            cross_high = inout(reg) cross_high,
            inout("r4") done => _,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _,
            options(nostack, readonly),
        );
    }
    let whole = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
    (done, whole(low, high).wrapping_sub(whole(cross_low, cross_high) << 1))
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

/// As the portable `survey`.
#[inline(always)]
pub fn survey(limits: &[[u8; 4]], features: &[i16]) -> (u32, u32) {
    let (count, mut greatest, mut unusual) = (limits.len().min(features.len()), 0, 0);
    // SAFETY: the loop runs back from the end of the shorter slice. LDRSH takes any address.
    unsafe {
        asm!(
            unrolled!(100),
            ".macro feature",
            "ldrb r2, [{limits}, #-2]; ldrsh r1, [{features}, #-2]!; ldrsh r0, [{limits}, #-4]!",
            "subs r0, r1, r0; itt lt; ldrblt r2, [{limits}, #3]; neglt r0, r0",
            // As in `Limit::deviation`. The mantissa keeps its leading one.
            "bfi {mantissa}, r2, #11, #4; mul r0, r0, {mantissa}",
            "sub r2, {fifteen}, r2, lsr #4; lsrs r0, r2",
            "cmp r0, {least}; adcs r4, r4; cmp r0, r5; it hi; movhi r5, r0",
            ".endm",
            // Two features a turn. An odd one comes first, by entering half way.
            "cbz r3, 4f; lsrs r0, r3, #1; bcs 3f",
            "2:", "feature",
            "3:", "feature",
            "subs r3, #2; bgt 2b",
            "4:",
            ".purgem feature",
            limits = inout(reg) limits.as_ptr().wrapping_add(count) => _,
            features = inout(reg) features.as_ptr().wrapping_add(count) => _,
            mantissa = inout(reg) 16 << 11 => _,
            fifteen = in(reg) 15,
            least = in(reg) Limit::UNUSUAL,
            inout("r3") count => _, inout("r4") unusual, inout("r5") greatest,
            out("r0") _, out("r1") _, out("r2") _,
            options(nostack, readonly),
        );
    }
    (greatest, unusual)
}

/// Takes whole eights. A word of counts unpacks into its first and third, and its second and fourth,
/// so the offsets are put in that order.
#[inline(always)]
pub fn subtract(values: &[i16], origin: &[[u8; 2]], offsets: &mut [i16]) -> (usize, u64) {
    let done = values.len().min(origin.len()).min(offsets.len()) & !7;
    let (mut low, mut high) = (0u32, 0u32);
    // SAFETY: each slice has `done` entries, which the loop takes in fours. LDR and STR take any address.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(56),
            "cbz r4, 3f",
            "2:",
            "ldr r1, [{values}, #4]; ldr r3, [{origin}, #4]; ldr r0, [{values}], #8; ldr r2, [{origin}], #8",
            "qsub16 r0, r0, r2; qsub16 r1, r1, r3; smlald {low}, {high}, r0, r0; smlald {low}, {high}, r1, r1",
            "pkhbt r2, r0, r1, lsl #16; pkhtb r3, r1, r0, asr #16",
            "str r3, [{offsets}, #4]; str r2, [{offsets}], #8",
            "subs r4, #4; bne 2b",
            "3:",
            values = inout(reg) values.as_ptr() => _,
            origin = inout(reg) origin.as_ptr() => _,
            offsets = inout(reg) offsets.as_mut_ptr() => _,
            low = inout(reg) low,
            high = inout(reg) high,
            inout("r4") done => _,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _,
            options(nostack),
        );
    }
    (done, u64::from(high) << 32 | u64::from(low))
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

/// See [`Screen`], whose conditions for safety it has.
#[inline(always)]
pub unsafe fn skip_far(
    Screen { values, mut centre, last, stride, earlier, bound }: Screen,
) -> *const u8 {
    // SAFETY: the loop reads the values, and as many counts of each centre up to the last. LDR takes
    // any address. r6 and r7 are restored.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(176),
            "push {{r0-r3, r6, r7}}",
            "2:",
            // The shift in r8, and in r9 the weight times 2¹², so that a product's top word is to the
            // scale of the bound. r2 gets the radius.
            "ldrb r8, [lr]; ldrb r0, [lr, #1]; ldrb r2, [lr, #2]; ldr r4, [sp]; ldr r5, [sp, #4]",
            "movs r3, #1",
            ".irp x, r0, r2", r"lsrs r1, \x, #4; bfi \x, r3, #4, #4; lsls \x, r1", ".endr",
            "and r8, #7; lsl r9, r0, #12; lsrs r2, #4; mla r5, r2, r2, r5",
            "add r12, lr, #3; movs r6, #0; movs r7, #0",
            // As in `Offsets`: r5 gets the offsets' squares, r6 the dot product and r7 the norm.
            "3:",
            ".rept 2",
            "ldr r2, [r4, #4]; ldr r1, [r4], #8; ldr r0, [r12], #4",
            "sxtb16 r3, r0; smlad r6, r3, r1, r6; smlad r7, r3, r3, r7; smlad r5, r1, r1, r5",
            "sxtb16 r3, r0, ror #8; smlad r6, r3, r2, r6; smlad r7, r3, r3, r7; smlad r5, r2, r2, r5",
            ".endr",
            "lsl r0, r7, r8; sub r0, r0, r6, lsl #1; lsl r0, r8; add r0, r5",
            "umull r1, r0, r0, r9; cmp r0, r11; it ls; cmpls r4, r10; blo 3b",
            "cmp r0, r11; bls 5f",
            "ldrd r0, r1, [sp, #8]; add lr, r0; cmp lr, r1; bls 2b",
            "5:",
            "add sp, #16; pop {{r6, r7}}",
            inout("r0") values.start => _,
            inout("r1") earlier => _,
            inout("r2") stride => _,
            inout("r3") last => _,
            in("r10") values.end,
            in("r11") bound,
            inout("lr") centre,
            out("r4") _, out("r5") _, out("r8") _, out("r9") _, out("r12") _,
        );
    }
    centre
}
