//! The Cortex-M0's loop for the sums that a search repeats for every centre.

/// Takes all the values, and says how many.
#[inline(always)]
pub fn dot_and_norm(values: &[i16], counts: &[u8]) -> (usize, (i32, i32)) {
    let (count, mut dot, mut norm) = (values.len().min(counts.len()), 0, 0);
    // SAFETY: r2 runs down through the places of both slices.
    unsafe {
        core::arch::asm!(
            unrolled!(16),
            "mov r12, r4",
            "b 3f",
            "2:",
            "lsls r3, r2, #1; ldrsh r3, [r0, r3]; ldrsb r4, [r1, r2]",
            "muls r3, r4; adds r5, r3; muls r4, r4; add r12, r4",
            "3:",
            "subs r2, #1",
            "bpl 2b",
            "mov r4, r12",
            in("r0") values.as_ptr(),
            in("r1") counts.as_ptr(),
            inout("r2") count => _,
            inout("r4") norm,
            inout("r5") dot,
            out("r3") _, out("r12") _,
            options(nostack, readonly),
        );
    }
    (count, (dot, norm))
}
