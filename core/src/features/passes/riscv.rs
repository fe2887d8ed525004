//! The pass that the compiler does badly for RISC-V.

#![allow(unsafe_code)]

/// Adds whole eights of samples to the sums and to their least and greatest. Gives the rest.
#[inline(always)]
pub fn add_sums<'s>(
    (sum, squares): (&mut i32, &mut i64),
    [least, greatest]: [&mut i32; 2],
    samples: &'s [i16],
) -> &'s [i16] {
    let (eights, rest) = samples.as_chunks::<8>();
    let (mut low, mut high) = (*squares as u32, (*squares >> 32) as i32);
    // SAFETY: the loop reads each eight once.
    unsafe {
        core::arch::asm!(
            unrolled!(340),
            ".macro min_and_max lesser, greater",
            r"bge \lesser, {least}, 8f; mv {least}, \lesser",
            r"8: ble \greater, {greatest}, 9f; mv {greatest}, \greater",
            "9:",
            ".endm",
            "beq {samples}, {end}, 3f",
            "2:",
            ".irp at, 0, 4, 8, 12",
            r"lh a0, \at({samples}); lh a1, \at + 2({samples})",
            // Once two samples are sorted, each need meet only one extreme.
            "ble a0, a1, 4f; bgt a0, {greatest}, 6f; bge a1, {least}, 5f",
            "6: min_and_max a1, a0; j 5f",
            "4: blt a0, {least}, 7f; ble a1, {greatest}, 5f",
            "7: min_and_max a0, a1",
            "5: add {sum}, {sum}, a0; add {sum}, {sum}, a1; mul a0, a0, a0; mul a1, a1, a1",
            // Two squares fit a word that has no sign.
            "add a0, a0, a1; add {low}, {low}, a0; sltu a0, {low}, a0; add {high}, {high}, a0",
            ".endr",
            "addi {samples}, {samples}, 16; bne {samples}, {end}, 2b",
            "3:",
            ".purgem min_and_max",
            samples = inout(reg) eights.as_ptr() => _,
            end = in(reg) eights.as_ptr_range().end,
            sum = inout(reg) *sum,
            low = inout(reg) low,
            high = inout(reg) high,
            least = inout(reg) *least,
            greatest = inout(reg) *greatest,
            out("a0") _, out("a1") _,
            options(nostack, readonly),
        );
    }
    *squares = i64::from(high) << 32 | i64::from(low);
    rest
}
