//! The pass that the compiler does badly for the Cortex-M4.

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
