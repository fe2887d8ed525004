//! Loops for filling a window, with Arm's DSP extension. `SSAT` sets the Q flag when a value does
//! not fit, and the flag stays set, so each loop asks only once whether all did.

#![allow(unsafe_code)]

use core::arch::asm;
use core::cell::Cell;
use core::mem::offset_of;

use super::ChannelState;
use super::channel::Channel;
use super::count_scale::{Count, CountScale};
pub(super) use super::counts::convert_channels;
use crate::encoding::Records;

/// The Q flag's place in the status register.
const SATURATED: u32 = 1 << 27;

/// Fills `len` slots by a [usual](CountScale::is_usual) scale, and says whether all counts and
/// samples fit 16 bits.
///
/// # Safety
///
/// There must be `len` slots, and a count at every `stride` from `counts` for each.
#[inline(always)]
pub unsafe fn convert<C: Count>(
    scale: &CountScale,
    (counts, stride): (*const C, usize),
    slots: *mut i16,
    len: usize,
) -> bool {
    let status: u32;
    // SAFETY: the loops read one count for each sample that they write, at the count's own size.
    // The first takes single ones until fours are left.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(160),
            ".macro load to, from:vararg",
            ".if {size} == 2", r"ldrsh \to, \from", ".else", r"ldr \to, \from", ".endif",
            ".endm",
            ".macro convert count",
            ".if {size} == 4", r"ssat \count, #16, \count", ".endif",
            r"lsls \count, {shift}; smmlar \count, \count, {multiplier}, {zero}",
            r"ssat \count, #16, \count; strh \count, [{slot}], #2",
            ".endm",
            "msr APSR_nzcvq, r1; cmp r1, #0; beq 4f",
            "2:",
            "load r0, [{counts}]; add {counts}, {stride}; convert r0",
            "subs r1, #1; bne 2b; b 4f",
            "3:",
            "load r0, [{counts}]; load r1, [{counts}, {stride}]",
            "load r2, [{counts}, {stride}, lsl #1]; load r3, [{counts}, {third}]",
            "add {counts}, {counts}, {stride}, lsl #2",
            "convert r0; convert r1; convert r2; convert r3",
            "4:",
            "cmp {slot}, {end}; bne 3b",
            "mrs r1, APSR",
            ".purgem load", ".purgem convert",
            size = const size_of::<C>(),
            counts = inout(reg) counts => _,
            stride = in(reg) size_of::<C>() * stride,
            third = in(reg) 3 * size_of::<C>() * stride,
            // The product's top word has one fraction bit fewer than the multiplier.
            shift = in(reg) scale.doublings + 1,
            multiplier = in(reg) scale.multiplier,
            zero = in(reg) scale.zero,
            slot = inout(reg) slots => _,
            end = in(reg) slots.wrapping_add(len),
            inout("r1") len % 4 => status,
            out("r0") _, out("r2") _, out("r3") _,
            options(nostack),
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
    let count = samples.len().saturating_sub(hop) & !7;
    if count > 0 {
        let to = samples.as_mut_ptr();
        // SAFETY: the loop stays within the slice, and reads ahead of writing. LDR and STR take any
        // address.
        unsafe {
            asm!(
                unrolled!(24),
                "2:",
                "ldr r1, [r4, #4]; ldr r2, [r4, #8]; ldr r3, [r4, #12]; ldr r0, [r4], #16",
                "str r1, [r5, #4]; str r2, [r5, #8]; str r3, [r5, #12]; str r0, [r5], #16",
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
