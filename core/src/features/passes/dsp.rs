//! The passes that the compiler does badly for the Cortex-M4.

#![allow(unsafe_code)]

#[inline(always)]
pub fn widen_fours(samples: &[[i16; 4]], out: &mut [[i32; 4]]) {
    // SAFETY: the loop ends with the shorter slice.
    unsafe {
        core::arch::asm!(
            unrolled!(16),
            "cbz r4, 3f",
            "2:",
            "ldrsh r1, [{samples}, #2]; ldrsh r2, [{samples}, #4]; ldrsh r3, [{samples}, #6]",
            "ldrsh r0, [{samples}], #8; stm {out}!, {{r0-r3}}",
            "subs r4, #1",
            "bne 2b",
            "3:",
            samples = inout(reg) samples.as_ptr() => _,
            out = inout(reg) out.as_mut_ptr() => _,
            inout("r4") samples.len().min(out.len()) => _,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _,
            options(nostack),
        );
    }
}

/// Adds whole sixteens of samples to the sums, and sets their least and greatest. Gives the rest.
#[inline(always)]
pub fn add_sums<'s>(
    (sum, squares): (&mut i32, &mut i64),
    [least, greatest]: [&mut i32; 2],
    samples: &'s [i16],
) -> &'s [i16] {
    let (sixteens, rest) = samples.as_chunks::<16>();
    let (mut low, mut high) = (*squares as u32, (*squares >> 32) as i32);
    // Each half of these follows every other sample.
    let (mut lesser, mut greater) = (0x7fff_7fff_i32, 0x8000_8000_u32 as i32);
    // SAFETY: the loop reads each sixteen once. LDR takes any address.
    unsafe {
        core::arch::asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(210),
            "cmp r3, #0; beq 3f",
            "2:",
            ".rept 4",
            "ldr r1, [{samples}, #4]; ldr r0, [{samples}], #8",
            "smlad {sum}, r0, {ones}, {sum}; smlald {low}, {high}, r0, r0",
            "smlad {sum}, r1, {ones}, {sum}; smlald {low}, {high}, r1, r1",
            // Once two words are sorted, each need meet only one extreme.
            "ssub16 r2, r0, r1; sel r2, r0, r1; sel r0, r1, r0",
            "ssub16 r1, r2, {greatest}; sel {greatest}, r2, {greatest}",
            "ssub16 r1, r0, {least}; sel {least}, {least}, r0",
            ".endr",
            "subs r3, #1; bne 2b",
            "3:",
            samples = inout(reg) sixteens.as_ptr() => _,
            ones = in(reg) 0x0001_0001,
            sum = inout(reg) *sum,
            low = inout(reg) low,
            high = inout(reg) high,
            least = inout(reg) lesser,
            greatest = inout(reg) greater,
            inout("r3") sixteens.len() => _,
            out("r0") _, out("r1") _, out("r2") _,
            options(nostack, readonly),
        );
    }
    *least = i32::from(lesser as i16).min(lesser >> 16);
    *greatest = i32::from(greater as i16).max(greater >> 16);
    *squares = i64::from(high) << 32 | i64::from(low);
    rest
}

/// The least and the greatest of the whole eights of samples.
#[inline(always)]
pub fn extremes(samples: &[i16]) -> [i16; 2] {
    // Each half of these follows every other sample.
    let (mut lesser, mut greater) = (0x7fff_7fff_i32, 0x8000_8000_u32 as i32);
    // SAFETY: the loop reads each whole eight once. LDR takes any address.
    unsafe {
        core::arch::asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(72),
            "cbz r5, 3f",
            "2:",
            "ldr r1, [{samples}, #4]; ldr r3, [{samples}, #8]; ldr r4, [{samples}, #12]",
            "ldr r0, [{samples}], #16",
            ".macro sort a, b",
            r"ssub16 r2, \a, \b; sel r2, \a, \b; sel \a, \b, \a",
            r"ssub16 \b, r2, {greatest}; sel {greatest}, r2, {greatest}",
            r"ssub16 \b, \a, {least}; sel {least}, {least}, \a",
            ".endm",
            "sort r0, r1; sort r3, r4",
            ".purgem sort",
            "subs r5, #1; bne 2b",
            "3:",
            samples = inout(reg) samples.as_ptr() => _,
            least = inout(reg) lesser,
            greatest = inout(reg) greater,
            inout("r5") samples.len() / 8 => _,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _, out("r4") _,
            options(nostack, readonly),
        );
    }
    [(lesser as i16).min((lesser >> 16) as i16), (greater as i16).max((greater >> 16) as i16)]
}

/// Adds the fourth power of `start + sample · scale / 2¹⁶` for whole sixteens. Gives the rest.
#[inline(always)]
pub fn add_fourth_powers<'s>(
    sum: &mut i64,
    samples: &'s [i16],
    (scale, start): (i32, i32),
) -> &'s [i16] {
    let (sixteens, rest) = samples.as_chunks::<16>();
    let (mut low, mut high) = (*sum as u32, (*sum >> 32) as i32);
    // SAFETY: the loop reads each sixteen once. LDR takes any address.
    unsafe {
        core::arch::asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(210),
            "cmp r5, #0; beq 3f",
            "2:",
            ".rept 2",
            "ldr r1, [{samples}, #4]; ldr r2, [{samples}, #8]; ldr r3, [{samples}, #12]",
            "ldr r0, [{samples}], #16",
            ".irp pair, r0, r1, r2, r3",
            r"smlawb r4, {scale}, \pair, {start}; muls r4, r4, r4; smlal {low}, {high}, r4, r4",
            r"smlawt r4, {scale}, \pair, {start}; muls r4, r4, r4; smlal {low}, {high}, r4, r4",
            ".endr",
            ".endr",
            "subs r5, #1; bne 2b",
            "3:",
            samples = inout(reg) sixteens.as_ptr() => _,
            scale = in(reg) scale,
            start = in(reg) start,
            low = inout(reg) low,
            high = inout(reg) high,
            inout("r5") sixteens.len() => _,
            out("r0") _, out("r1") _, out("r2") _, out("r3") _, out("r4") _,
            options(nostack, readonly),
        );
    }
    *sum = i64::from(high) << 32 | i64::from(low);
    rest
}
