//! The Cortex-M0's loops for the sums that a search repeats for every centre.

use super::Screen;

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

/// See [`Screen`], whose conditions for safety it has.
#[inline(always)]
pub unsafe fn skip_far(
    Screen { values, centre, last, stride, earlier, bound }: Screen,
) -> *const u8 {
    let (first, end) = (values.start as usize, values.end as usize);
    // SAFETY: the loop reads the values, and as many counts of each centre up to the last.
    let [.., found] = unsafe {
        thumb1!(
            low: [0, 0, 0, 0, centre as usize],
            high: [first, end, earlier as usize, bound as usize, stride, last as usize],
            "2:",
            "ldrb r3, [r4]; movs r5, #7; ands r3, r5; adds r1, r4, #3; mov r0, r8",
            // The radius.
            "ldrb r5, [r4, #2]; movs r2, #15; ands r2, r5; adds r2, #16; lsrs r5, #4; lsls r2, r5",
            "lsrs r2, #4; muls r2, r2; add r2, r10",
            "3:",
            ".irp at, 0, 1, 2, 3, 4, 5, 6, 7",
            r"ldrb r5, [r1, #\at]; sxtb r5, r5; ldrh r6, [r0, #2 * \at]; sxth r6, r6",
            "lsls r5, r3; subs r5, r6; muls r5, r5; adds r2, r5",
            ".endr",
            // The sum without its last five bits, times the weight's mantissa, fits a word.
            "ldrb r7, [r4, #1]; movs r5, #15; ands r5, r7; adds r5, #16; lsrs r6, r2, #5; muls r6, r5",
            "lsrs r7, #4; movs r5, #15; subs r5, r7; lsrs r6, r5; cmp r6, r11; bhi 4f",
            "adds r0, #16; adds r1, #8; cmp r0, r9; bne 3b",
            "b 5f",
            "4:",
            "add r4, r12; cmp r4, lr; bls 2b",
            "5:",
        )
    };
    centre.with_addr(found)
}
