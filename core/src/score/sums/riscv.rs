//! RISC-V's loops for the sums that a search repeats for every centre.

use super::Screen;

/// See [`Screen`], whose conditions for safety it has.
#[inline(always)]
pub unsafe fn skip_far(
    Screen { values, mut centre, last, stride, earlier, bound }: Screen,
) -> *const u8 {
    // SAFETY: the loop reads the values, and as many counts of each centre up to the last.
    unsafe {
        core::arch::asm!(
            unrolled!(224),
            "2:",
            "lbu t0, 0({centre}); andi t0, t0, 7",
            // The weight times 2¹², so that a product's top word is to the scale of the bound.
            "lbu a0, 1({centre}); srli a1, a0, 4; andi a0, a0, 15; addi a0, a0, 16",
            "sll a0, a0, a1; slli t1, a0, 12",
            // The radius.
            "lbu a0, 2({centre}); srli a1, a0, 4; andi a0, a0, 15; addi a0, a0, 16",
            "sll a0, a0, a1; srli a0, a0, 4; mul a0, a0, a0",
            "add a2, a0, {earlier}; mv a3, {values}; mv a4, {centre}",
            "3:",
            ".irp at, 0, 1, 2, 3, 4, 5, 6, 7",
            r"lb a0, 3 + \at(a4); lh a1, 2 * \at(a3); sll a0, a0, t0; sub a0, a0, a1",
            "mul a0, a0, a0; add a2, a2, a0",
            ".endr",
            "mulhu a0, a2, t1; bgtu a0, {bound}, 4f",
            "addi a3, a3, 16; addi a4, a4, 8; bne a3, {end}, 3b",
            "j 5f",
            "4:",
            "add {centre}, {centre}, {stride}; bleu {centre}, {last}, 2b",
            "5:",
            centre = inout(reg) centre,
            values = in(reg) values.start,
            end = in(reg) values.end,
            last = in(reg) last,
            stride = in(reg) stride,
            earlier = in(reg) earlier,
            bound = in(reg) bound,
            out("a0") _, out("a1") _, out("a2") _, out("a3") _, out("a4") _, out("t0") _, out("t1") _,
            options(nostack, readonly),
        );
    }
    centre
}
