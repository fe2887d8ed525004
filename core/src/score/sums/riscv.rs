//! RISC-V's loops for the sums that a search repeats for every centre.

use super::Screen;

/// As the portable `survey`.
#[inline(always)]
pub fn survey(limits: &[[u8; 4]], features: &[i16]) -> (u32, u32) {
    let (count, mut greatest, mut unusual) = (limits.len().min(features.len()), 0, 0);
    // SAFETY: the loop runs back from the end of the shorter slice, and reads the limits by bytes.
    unsafe {
        core::arch::asm!(
            unrolled!(80),
            "beq {limit}, {first}, 5f",
            "2:",
            "lh a0, -2({feature}); lbu a1, -4({limit}); lb a2, -3({limit}); slli a2, a2, 8",
            "sub a0, a0, a1; sub a0, a0, a2; lbu a1, -2({limit}); bgez a0, 3f",
            "lbu a1, -1({limit}); neg a0, a0",
            // As in `Limit::deviation`. Flipping the exponent's bits takes it from 15.
            "3:",
            "andi a2, a1, 15; addi a2, a2, 16; mul a0, a0, a2; slli a0, a0, 11",
            "srli a1, a1, 4; xori a1, a1, 15; srl a0, a0, a1",
            "sltu a1, {usual}, a0; slli {unusual}, {unusual}, 1; or {unusual}, {unusual}, a1",
            "bleu a0, {greatest}, 4f; mv {greatest}, a0",
            "4:",
            "addi {limit}, {limit}, -4; addi {feature}, {feature}, -2; bne {limit}, {first}, 2b",
            "5:",
            limit = inout(reg) limits.as_ptr().wrapping_add(count) => _,
            feature = inout(reg) features.as_ptr().wrapping_add(count) => _,
            first = in(reg) limits.as_ptr(),
            usual = in(reg) crate::score::Limit::UNUSUAL - 1,
            greatest = inout(reg) greatest,
            unusual = inout(reg) unusual,
            out("a0") _, out("a1") _, out("a2") _,
            options(nostack, readonly),
        );
    }
    (greatest, unusual)
}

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
