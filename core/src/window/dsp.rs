//! Loops for filling a window, with Arm's DSP extension. `SSAT` sets the Q flag when a value does
//! not fit, and the flag stays set, so each loop asks only once whether all did.

#![allow(unsafe_code)]

use core::arch::asm;

use super::channel::Channel;
use super::count_scale::{Count, CountScale, TieMargin};
use crate::encoding::Records;

/// The Q flag's place in the status register.
const SATURATED: u32 = 1 << 27;

/// As [`CountScale::convert`], but it takes none unless all counts and samples fit 16 bits.
///
/// # Safety
///
/// There must be a sample, and a count at every `stride` from `counts` for each.
#[inline(always)]
pub unsafe fn convert_counts<C: Count, const TIES: bool>(
    &CountScale { whole, fraction, zero }: &CountScale,
    margin: TieMargin,
    (counts, stride): (*const C, usize),
    samples: &mut [i16],
) -> usize {
    if whole > i16::MAX.into() || (TIES && margin == TieMargin::ALL) {
        return 0;
    }
    let (len, slots) = (samples.len(), samples.as_mut_ptr_range());
    let status: u32;
    let mut slot = slots.start;
    // SAFETY: the loop reads one count for each sample that it writes, at the count's own size. An
    // odd one comes first, by entering half way.
    unsafe {
        asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(80),
            ".macro load to, from:vararg",
            ".if {size} == 2", r"ldrsh \to, \from", ".else", r"ldr \to, \from", ".endif",
            ".endm",
            ".macro convert count",
            // As in `is_within`. Doubling the start drops its 2^31 and leaves two margins.
            ".if {ties}",
            r"mla r2, \count, {fraction}, {tie_start}; cmp r2, {tie_start}, lsl #1; blo 4f",
            ".endif",
            ".if {size} == 4", r"ssat \count, #16, \count", ".endif",
            r"smmlar r2, \count, {fraction}, {zero}; mla r2, \count, {whole}, r2",
            "ssat r2, #16, r2; strh r2, [{slot}], #2",
            ".endm",
            // The shift clears Q, and leaves the length's lowest bit in N.
            "lsls r2, r2, #31; msr APSR_nzcvq, r2",
            "bpl 2f",
            "load r1, [{counts}]; add {counts}, {stride}",
            "b 3f",
            "2:",
            "load r0, [{counts}]; load r1, [{counts}, {stride}]",
            "add {counts}, {counts}, {stride}, lsl #1",
            "convert r0",
            "3:",
            "convert r1",
            "cmp {slot}, {end}",
            "bne 2b",
            "4:",
            "mrs r2, APSR",
            ".purgem load", ".purgem convert",
            size = const size_of::<C>(),
            ties = const TIES as u8,
            counts = inout(reg) counts => _,
            stride = in(reg) size_of::<C>() * stride,
            whole = in(reg) whole,
            fraction = in(reg) fraction,
            zero = in(reg) zero,
            tie_start = in(reg) 1 << 31 | u32::from(margin.0) << 16,
            slot = inout(reg) slot,
            end = in(reg) slots.end,
            inout("r2") len => status,
            out("r0") _, out("r1") _,
            options(nostack),
        );
    }
    if status & SATURATED == 0 { (slot.addr() - slots.start.addr()) / 2 } else { 0 }
}

/// Sets the samples of a window of one from the readings, if all are finite and well in range.
#[inline(always)]
pub fn convert_row(readings: &[f32], channels: Records<Channel, 6>, samples: &mut [i16]) -> bool {
    let count = readings.len().min(samples.len());
    let Some((records, step)) = channels.run(0, count).filter(|_| count > 0) else { return false };
    let mut left = count;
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
            // As in `Channel::sample`, with the shift less one in r1. It is at most 31.
            "ubfx r2, r0, #23, #8; cmp r2, #255; beq 3f",
            "subs r1, r2; adds r1, #149; cmp r1, #31; bhi 4f",
            "5:",
            "asrs r2, r0, #31; bfi r0, {one}, #23, #9; eors r0, r2; subs r0, r2",
            "asrs r0, r1; adds r0, #1; rsb r0, r3, r0, asr #1",
            "ssat r0, #16, r0; strh r0, [{slot}], #2",
            "subs {left}, #1",
            "bne 2b",
            "b 3f",
            "4:",
            "cmp r1, #0; mov r1, #31; bgt 5b",
            "3:",
            "mrs r0, APSR",
            records = inout(reg) records.as_ptr() => _,
            step = in(reg) step,
            readings = inout(reg) readings.as_ptr() => _,
            slot = inout(reg) samples.as_mut_ptr() => _,
            left = inout(reg) left,
            one = in(reg) 1,
            out("r0") status, out("r1") _, out("r2") _, out("r3") _,
            options(nostack),
        );
    }
    left == 0 && status & SATURATED == 0
}
