//! Vector loops for filling a window. A conversion does all that it is given, and only then says
//! whether the samples are right. If not, a scalar loop does them again.

#![allow(unsafe_code)]

use core::arch::asm;

use super::ChannelState;
use super::channel::Channel;
use super::count_scale::Count;
use crate::encoding::Records;

/// Fills `len` slots of each channel from its place among the counts, by usual scales. It declines
/// a place beyond the stride, and a sample beyond 16 bits.
///
/// # Safety
///
/// `len` must not be zero, and there must be that many whole strides of counts. Each state must
/// have a place, and `len` slots that lie `length` after those of the one before.
#[inline(always)]
pub(super) unsafe fn convert_channels<C: Count>(
    states: &[ChannelState],
    places: &[u8],
    (counts, stride): (*const C, usize),
    (slots, length): (*mut i16, usize),
    len: usize,
) -> bool {
    let mut left = states.len();
    // The greatest magnitude of a sample.
    let most: usize;
    if left == 0 {
        return true;
    }
    // SAFETY: each place is checked to lie within a stride, and the inner loop switches off the
    // lanes beyond `len`.
    unsafe {
        asm!(
            unrolled!(96),
            // A lane's place among the counts is its number times the stride, in q2, plus its channel's.
            "movs r2, #0; vidup.u32 q2, r2, #1; vmul.i32 q2, q2, {step}; lsl {step}, {step}, #2",
            "movs r0, #0",
            "2:",
            "ldrb r2, [{places}], #1; cmp {step}, r2, lsl #2; bls 4f; vadd.i32 q3, q2, r2",
            // The scale's multiplier, doublings and zero.
            "ldm {states}, {{r2, r3, r4}}; vdup.32 q1, r2",
            "dlstp.32 lr, {len}",
            "3:",
            ".if {size} == 2",
            "vldrh.s32 q0, [{counts}, q3, uxtw #1]",
            ".else",
            "vldrw.32 q0, [{counts}, q3, uxtw #2]",
            ".endif",
            // A count that saturates gives at least 2³⁰ steps, which no zero brings back in range.
            "vadd.i32 q3, q3, {step}; vqshl.s32 q0, r3; vqrdmlash.s32 q0, q1, r4",
            "vmaxav.s32 r0, q0; vstrh.32 q0, [r1], #8",
            "letp lr, 3b",
            "add {states}, #{state}; add r1, {gap}; subs {left}, #1; bne 2b",
            "4:",
            size = const size_of::<C>(),
            state = const size_of::<ChannelState>(),
            states = inout(reg) states.as_ptr() => _,
            places = inout(reg) places.as_ptr() => _,
            left = inout(reg) left,
            counts = in(reg) counts,
            step = inout(reg) stride => _,
            len = in(reg) len,
            // The inner loop moves on by whole fours.
            gap = in(reg) (2 * length).wrapping_sub(2 * len.next_multiple_of(4)),
            out("r0") most,
            inout("r1") slots => _,
            out("r2") _, out("r3") _, out("r4") _, out("lr") _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _,
            options(nostack),
        );
    }
    left | most >> 15 == 0
}

/// Sets the samples of a window of one from the readings, if all are finite and well in range.
#[inline(always)]
pub fn convert_row(readings: &[f32], channels: Records<Channel, 6>, samples: &mut [i16]) -> bool {
    let Some((records, step)) = channels.run(0, readings.len()) else { return false };
    let (mut most, mut top_exponent) = (0u32, 0u32);
    // SAFETY: `run` has a record every `step` bytes for each reading. They are gathered by bytes,
    // which need no alignment. The loop switches off the lanes beyond the shorter slice.
    unsafe {
        asm!(
            unrolled!(80),
            // q5 has the places of each lane's four bytes of offset, and q4 that of its exponent.
            "vidup.u32 q4, r0, #1; vmul.i32 q4, q4, {step}",
            "mov r0, #0x01010101; vmul.i32 q5, q4, r0",
            "movw r0, #0x0100; movt r0, #0x0302; vadd.i32 q5, q5, r0",
            "movs r0, #4; vadd.i32 q4, q4, r0",
            "movs r0, #0; movt r0, #0xff80; vdup.32 q3, r0; mov r0, #0x40000000; vmov.i32 q2, #0",
            "wlstp.32 lr, lr, 3f",
            "2:",
            // Two over the step, as a float. Then the half steps, rounded down, and halved upwards.
            // The float is 2.0 in r0, plus the exponent times −2²³ in q3.
            "vldrb.s32 q1, [{records}, q4]; vmlas.s32 q1, q3, r0",
            "vldrw.32 q0, [{readings}], #16; vmul.f32 q0, q0, q1",
            // One that is not finite leaves the sum in q2 so.
            "vadd.f32 q2, q2, q0",
            "vcvtm.s32.f32 q0, q0; vrshr.s32 q0, q0, #1",
            "vldrb.u8 q1, [{records}, q5]; add {records}, {records}, {step}, lsl #2",
            "vsub.i32 q0, q0, q1; vmaxav.s32 {most}, q0",
            "vstrh.32 q0, [r1], #8",
            "letp lr, 2b",
            "3:",
            "vshl.i32 q2, q2, #1; vmaxv.u32 {top_exponent}, q2",
            records = inout(reg) records.as_ptr() => _,
            step = in(reg) step,
            readings = inout(reg) readings.as_ptr() => _,
            most = inout(reg) most,
            top_exponent = inout(reg) top_exponent,
            inout("r0") 0 => _,
            inout("r1") samples.as_mut_ptr() => _,
            inout("lr") readings.len().min(samples.len()) => _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _, out("q4") _, out("q5") _,
            options(nostack),
        );
    }
    most <= i16::MAX as u32 && top_exponent < f32::INFINITY.to_bits() << 1
}

/// Counts each channel's repeats in a window of one, and gives the most.
#[inline(always)]
pub(super) fn count_repeats_in_row(samples: &[i16], states: &mut [ChannelState]) -> u32 {
    let mut most = 0;
    // SAFETY: q2 and q3 have the places of the two fields in four states. The loop switches off the
    // lanes beyond the shorter slice.
    unsafe {
        asm!(
            unrolled!(48),
            "movs r0, #0; vidup.u32 q3, r0, #1; movs r0, #{size}; vmul.i32 q3, q3, r0",
            "movs r0, #{last}; vadd.i32 q2, q3, r0; movs r0, #{repeats}; vadd.i32 q3, q3, r0",
            "movs r0, #1",
            "wlstp.32 lr, {count}, 3f",
            "2:",
            "vldrh.s32 q0, [r1], #8; vldrh.s32 q1, [{states}, q2]; vstrh.32 q0, [{states}, q2]",
            // A load clears the lanes that it leaves out.
            "vpt.i32 eq, q0, q1; vldrwt.32 q0, [{states}, q3]",
            "vqadd.u32 q0, q0, r0; vstrw.32 q0, [{states}, q3]; vmaxv.u32 {most}, q0",
            "add {states}, #4 * {size}",
            "letp lr, 2b",
            "3:",
            size = const size_of::<ChannelState>(),
            last = const core::mem::offset_of!(ChannelState, last_sample),
            repeats = const core::mem::offset_of!(ChannelState, repeats),
            count = in(reg) samples.len().min(states.len()),
            states = inout(reg) states.as_mut_ptr() => _,
            most = inout(reg) most,
            inout("r1") samples.as_ptr() => _,
            out("r0") _, out("lr") _, out("q0") _, out("q1") _, out("q2") _, out("q3") _,
            options(nostack),
        );
    }
    most
}

/// Moves the samples from `hop` on to the front.
#[inline(always)]
pub fn slide(samples: &mut [i16], hop: usize) {
    // SAFETY: the loop switches off the lanes beyond the slice's end, and reads ahead of writing.
    unsafe {
        asm!(
            "wlstp.16 lr, {count}, 3f",
            "2:",
            "vldrh.16 q0, [{from}], #16",
            "vstrh.16 q0, [{to}], #16",
            "letp lr, 2b",
            "3:",
            count = in(reg) samples.len().saturating_sub(hop),
            from = inout(reg) samples.as_ptr().wrapping_add(hop) => _,
            to = inout(reg) samples.as_mut_ptr() => _,
            out("lr") _, out("q0") _,
            options(nostack, preserves_flags),
        );
    }
}
