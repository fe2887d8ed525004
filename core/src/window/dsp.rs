//! Loops for filling a window, with Arm's DSP extension. `SSAT` sets the Q flag when a value does
//! not fit, and the flag stays set, so each loop asks only once whether all did.

#![allow(unsafe_code)]

use core::arch::asm;
use core::cell::Cell;
use core::mem::offset_of;

use super::ChannelState;
use super::channel::Channel;
use super::count_scale::Count;
use crate::encoding::Records;

/// The Q flag's place in the status register.
const SATURATED: u32 = 1 << 27;

/// As the portable `convert_channels`, whose conditions for safety it has.
#[inline(always)]
pub(super) unsafe fn convert_channels<C: Count>(
    states: &[ChannelState],
    places: &[u8],
    (counts, stride): (*const C, usize),
    (slots, length): (*mut i16, usize),
    len: usize,
) -> bool {
    if states.is_empty() {
        return true;
    }
    let status: u32;
    // SAFETY: each place is checked to lie within a stride. The loops read one count for each sample
    // that they write, at the count's own size. Single ones come first, until eights are left.
    // r6 and r7 are restored.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(290),
            ".macro load to, from:vararg",
            ".if {size} == 2", r"ldrsh \to, \from", ".else", r"ldr \to, \from", ".endif",
            ".endm",
            ".macro convert count",
            ".if {size} == 4", r"ssat \count, #16, \count", ".endif",
            r"lsls \count, r7; smmlar \count, \count, r6, r8",
            r"ssat \count, #16, \count; strh \count, [r9], #2",
            ".endm",
            // On the stack: the first count, the bytes of a run, those between two, and the states' end.
            "push {{r0-r3, r6, r7}}",
            "add r11, r10, r10, lsl #1; movs r0, #0; msr APSR_nzcvq, r0",
            "2:",
            "ldr r4, [sp]; ldr r1, [sp, #4]; ldr r6, [r12]; ldr r7, [r12, #4]; ldr r8, [r12, #8]",
            "ldrb r0, [lr], #1; add r5, r9, r1",
            "cmp r10, r0, lsl #{size} / 2; bls 6f; add r4, r4, r0, lsl #{size} / 2",
            // The product's top word has one fraction bit fewer than the multiplier.
            "adds r7, #1; ands r1, #14; bne 3f",
            "4:",
            ".rept 2",
            "load r0, [r4]; load r1, [r4, r10]; load r2, [r4, r10, lsl #1]; load r3, [r4, r11]",
            "add r4, r4, r10, lsl #2",
            "convert r0; convert r1; convert r2; convert r3",
            ".endr",
            "cmp r9, r5; bne 4b",
            "5:",
            "ldr r0, [sp, #8]; ldr r1, [sp, #12]; add r9, r0; add r12, #{state}; cmp r12, r1; bne 2b",
            "mrs r0, APSR; b 7f",
            "3:",
            "load r0, [r4]; add r4, r10; convert r0",
            "subs r1, #2; bne 3b",
            "cmp r9, r5; bne 4b; b 5b",
            "6:", "mov r0, #{saturated}",
            "7:", "add sp, #16; pop {{r6, r7}}",
            ".purgem load", ".purgem convert",
            size = const size_of::<C>(),
            state = const size_of::<ChannelState>(),
            saturated = const SATURATED,
            inout("r0") counts => status,
            inout("r1") 2 * len => _,
            inout("r2") 2 * length.wrapping_sub(len) => _,
            inout("r3") states.as_ptr_range().end => _,
            inout("r9") slots => _,
            in("r10") size_of::<C>() * stride,
            inout("r12") states.as_ptr() => _,
            inout("lr") places.as_ptr() => _,
            out("r4") _, out("r5") _, out("r8") _, out("r11") _,
        );
    }
    status & SATURATED == 0
}

/// Sets the samples of a window of one from the readings, if all are finite and well in range.
#[inline(always)]
pub fn convert_row(readings: &[f32], channels: Records<Channel, 6>, samples: &mut [i16]) -> bool {
    let count = readings.len().min(samples.len());
    let Some((records, step)) = channels.run(0, count).filter(|_| count > 0) else { return false };
    let status: u32;
    // SAFETY: `run` has a record every `step` bytes for each reading. LDR takes any address.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(64),
            "movs r0, #0; msr APSR_nzcvq, r0",
            "2:",
            "ldrsb r1, [{records}, #4]; ldr r3, [{records}]; ldr r0, [{readings}], #4",
            "add {records}, {step}",
            // As in `Channel::sample`, with the shift less one in r1. Unless the step is huge,
            // that is negative for a reading that is not finite. Either sets Q.
            "ssat r1, #7, r1; adds r1, #149; lsls r2, r0, #1; sub r1, r1, r2, lsr #24",
            "usat r1, #8, r1",
            // Twice the mantissa, times ±2³⁰ shifted right. The product's top word rounds halves up.
            "bfi r2, {one}, #24, #8; bfi r0, {power}, #0, #31; asrs r0, r1",
            "smmulr r0, r0, r2; subs r0, r3",
            "ssat r0, #16, r0; strh r0, [{slot}], #2",
            "subs {left}, #1",
            "bne 2b",
            "mrs r0, APSR",
            records = inout(reg) records.as_ptr() => _,
            step = in(reg) step,
            readings = inout(reg) readings.as_ptr() => _,
            slot = inout(reg) samples.as_mut_ptr() => _,
            left = inout(reg) count => _,
            one = in(reg) 1,
            power = in(reg) 1 << 30,
            out("r0") status, out("r1") _, out("r2") _, out("r3") _,
            options(nostack),
        );
    }
    status & SATURATED == 0
}

/// Counts each channel's repeats in a window of one, and gives the most.
#[inline(always)]
pub(super) fn count_repeats_in_row(samples: &[i16], states: &mut [ChannelState]) -> u32 {
    const REPEATS: usize = offset_of!(ChannelState, repeats);
    let mut most = 1;
    // SAFETY: the loop reads a sample, and two fields of a state, until the shorter slice ends.
    unsafe {
        asm!(
            unrolled!(64),
            ".macro channel repeated",
            r"ldrh r1, [{states}, #{last}]; ldrh r0, [{samples}], #2; cmp r0, r1; beq \repeated",
            "strh r0, [{states}, #{last}]; str {one}, [{states}], #{size}",
            ".endm",
            // The count saturates.
            ".macro repeat",
            "ldr r0, [{states}]; adds r1, r0, #1; it cc; movcc r0, r1; str r0, [{states}], #{size}",
            "cmp r0, {most}; it hi; movhi {most}, r0",
            ".endm",
            // Two channels a turn. An odd one comes first, by entering half way.
            "cbz r2, 7f; lsrs r0, r2, #1; bcs 3f",
            "2:", "channel 5f",
            "3:", "channel 6f",
            "4:", "subs r2, #2; bgt 2b; b 7f",
            "5:", "repeat; b 3b",
            "6:", "repeat; b 4b",
            "7:",
            ".purgem channel", ".purgem repeat",
            size = const size_of::<ChannelState>(),
            last = const offset_of!(ChannelState, last_sample) as isize - REPEATS as isize,
            states = inout(reg) states.as_mut_ptr().wrapping_byte_add(REPEATS) => _,
            samples = inout(reg) samples.as_ptr() => _,
            one = in(reg) 1,
            most = inout(reg) most,
            inout("r2") samples.len().min(states.len()) => _,
            out("r0") _, out("r1") _,
            options(nostack),
        );
    }
    most
}

/// Moves the samples from `hop` on to the front.
#[inline(never)]
pub fn slide(samples: &mut [i16], hop: usize) {
    let count = samples.len().saturating_sub(hop) & !15;
    if count > 0 {
        let to = samples.as_mut_ptr();
        // SAFETY: the loop stays within the slice, and reads ahead of writing. LDR and STR take any
        // address.
        unsafe {
            asm!(
                unrolled!(48),
                "2:",
                ".rept 2",
                "ldr r1, [r4, #4]; ldr r2, [r4, #8]; ldr r3, [r4, #12]; ldr r0, [r4], #16",
                "str r1, [r5, #4]; str r2, [r5, #8]; str r3, [r5, #12]; str r0, [r5], #16",
                ".endr",
                "cmp r5, {end}",
                "bne 2b",
                end = in(reg) to.wrapping_add(count),
                inout("r4") to.wrapping_add(hop) => _,
                inout("r5") to => _,
                out("r0") _, out("r1") _, out("r2") _, out("r3") _,
                options(nostack),
            );
        }
    }
    // Cells let the ranges overlap.
    let rest = Cell::from_mut(samples).as_slice_of_cells().get(count..).unwrap_or_default();
    rest.iter().zip(rest.get(hop..).unwrap_or_default()).for_each(|(to, from)| to.set(from.get()));
}
