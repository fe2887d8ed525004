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
            unrolled!(240),
            "beq {samples}, {end}, 3f",
            "2:",
            ".irp at, 0, 4, 8, 12",
            r"lh a0, \at({samples}); lh a1, \at + 2({samples})",
            ".irp x, a0, a1",
            r"bge \x, {least}, 4f; mv {least}, \x",
            r"4: ble \x, {greatest}, 5f; mv {greatest}, \x",
            r"5: add {sum}, {sum}, \x; mul \x, \x, \x",
            ".endr",
            // Two squares fit a word that has no sign.
            "add a0, a0, a1; add {low}, {low}, a0; sltu a0, {low}, a0; add {high}, {high}, a0",
            ".endr",
            "addi {samples}, {samples}, 16; bne {samples}, {end}, 2b",
            "3:",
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
