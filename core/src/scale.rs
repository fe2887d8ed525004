//! Brings every feature to a common scale, on which the network works.

use crate::encoding::{Record, Records};

/// `scaled = (feature − centre) · gain / 2^16`, saturating at 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scale {
    /// The feature value that becomes zero.
    pub centre: i32,
    /// Positive, with 16 fraction bits.
    pub gain: i32,
}

impl Scale {
    /// A gain of one.
    pub const UNIT_GAIN: i32 = 1 << 16;

    /// The scaled feature, rounded to nearest.
    pub fn apply(self, feature: i32) -> i16 {
        let product = i64::from(feature.saturating_sub(self.centre)) * i64::from(self.gain);
        let rounded = product + (1 << 15);
        // Limiting the top word first keeps the rest within 32 bits. A result that fits has a top
        // word of −1 or 0, so one that is cut to −2 or 1 still saturates.
        let (high, low) = (((rounded >> 32) as i32).clamp(-2, 1), rounded as u32);
        (high << 16 | (low >> 16) as i32).clamp(i16::MIN.into(), i16::MAX.into()) as i16
    }

    /// The feature that `scaled` stands for.
    pub fn undo(self, scaled: i16) -> f32 {
        f32::from(scaled) * Self::UNIT_GAIN as f32 / self.gain as f32 + self.centre as f32
    }

    /// How far from its centre the feature is that `scaled` stands for.
    pub(crate) fn distance(self, scaled: i16) -> i32 {
        (i32::from(scaled) * Self::UNIT_GAIN).checked_div(self.gain).unwrap_or(0)
    }
}

/// Scales each feature by its own scale. Gives whether all of them stayed within 16 bits.
pub fn scale_features(
    features: &[i32],
    mut scales: impl Iterator<Item = Scale>,
    scaled: &mut [i16],
) -> bool {
    let mut in_range = true;
    for (&feature, slot) in features.iter().zip(scaled) {
        let Some(scale) = scales.next() else { break };
        *slot = scale.apply(feature);
        in_range &= *slot != i16::MIN && *slot != i16::MAX;
    }
    in_range
}

/// [`scale_features`] for the features from number `first` on, round `centres` of their own.
#[cfg(not(has_dsp))]
#[inline(always)]
pub fn scale_round_centres(
    (features, first): (&[i32], usize),
    (scales, centres): (Records<Scale, 8>, &[i32]),
    scaled: &mut [i16],
) -> bool {
    let Some((mut records, step)) = scales.run(first, features.len()) else { return false };
    #[cfg(kernel = "thumb1")]
    if scale_small(features, (records, step), centres, scaled) {
        return true;
    }
    let mut in_range = true;
    for ((&feature, &centre), slot) in features.iter().zip(centres).zip(scaled) {
        let Some(&[.., a, b, c, d]) = records.first_chunk::<8>() else { break };
        records = records.get(step..).unwrap_or_default();
        let gain = i32::from_le_bytes([a, b, c, d]);
        // A product of 31 bits is in range, and needs no more than a word to be rounded.
        let product = feature.checked_sub(centre).and_then(|distance| distance.checked_mul(gain));
        *slot = match product {
            Some(product @ -0x4000_0000..0x4000_0000) => ((product + (1 << 15)) >> 16) as i16,
            _ => {
                core::hint::cold_path();
                let scaled = Scale { centre, gain }.apply(feature);
                in_range &= scaled != i16::MIN && scaled != i16::MAX;
                scaled
            }
        };
    }
    in_range
}

/// The same with no 64-bit product, which a Cortex-M0 lacks. It declines the features unless each is
/// in range, and its distance or its gain has 16 bits.
#[cfg(kernel = "thumb1")]
#[allow(unsafe_code)]
#[inline(always)]
fn scale_small(
    features: &[i32],
    (records, step): (&[u8], usize),
    centres: &[i32],
    scaled: &mut [i16],
) -> bool {
    let (count, start) = (features.len().min(centres.len()).min(scaled.len()), scaled.as_mut_ptr());
    let (inputs, end) = ([features.as_ptr(), centres.as_ptr()], start.wrapping_add(count) as usize);
    // SAFETY: `records` come from `run`, so there is one every `step` bytes for each feature. They are
    // read by bytes. The loop ends with the shortest slice.
    let [_, _, _, reached, _] = unsafe {
        thumb1!(
            low: [inputs[0] as usize, inputs[1] as usize, records.as_ptr() as usize, start as usize, 0],
            high: [step, end, 0x8000, 0x7fff, 0xfffe, 0],
            "b 4f",
            "2:",
            "ldm r0!, {{r4}}; ldm r1!, {{r5}}; subs r4, r5; bvs 5f; ldrb r5, [r2, #7]",
            ".irp at, 6, 5, 4", r"lsls r5, #8; ldrb r6, [r2, #\at]; adds r5, r6", ".endr",
            // The factor of 16 bits goes in r5, and multiplies each half of the other.
            "add r2, r8; cmp r5, r10; blo 3f",
            "sxth r6, r4; cmp r6, r4; bne 5f; movs r4, r5; movs r5, r6",
            "3:",
            "uxth r6, r4; muls r6, r5; add r6, r10; asrs r6, #16; asrs r4, #16; muls r4, r5",
            "adds r4, r6; mov r6, r11; adds r6, r4; cmp r6, r12; bhs 5f; strh r4, [r3]; adds r3, #2",
            "4:",
            "cmp r3, r9; bne 2b",
            "5:",
        )
    };
    reached == end
}

/// The same in half the instructions that the compiler's loop takes.
#[cfg(kernel = "dsp")]
#[allow(unsafe_code)]
#[inline(always)]
pub fn scale_round_centres(
    (features, first): (&[i32], usize),
    (scales, centres): (Records<Scale, 8>, &[i32]),
    scaled: &mut [i16],
) -> bool {
    let Some((records, step)) = scales.run(first, features.len()) else { return false };
    let mut in_range = 1;
    // SAFETY: `run` has a record every `step` bytes for each feature, and LDR takes any address.
    // The loop ends with the shortest slice.
    unsafe {
        core::arch::asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(110),
            ".macro feature clipped, fits",
            "ldr r2, [{records}, #4]; ldr r0, [{features}], #4; ldr r1, [{centres}], #4",
            "add {records}, {step}; qsub r0, r0, r1; smull r0, r1, r0, r2",
            // As in `Scale::apply`. The shift leaves the bit that rounds in the carry.
            "ssat r1, #2, r1; lsrs r0, #16; adc r0, r0, r1, lsl #16",
            r"add r1, r0, {most}; cmp r1, {most}, lsl #1; bhs \clipped",
            r"\fits: strh r0, [{scaled}], #2",
            ".endm",
            // Two features a turn. An odd one comes first, by entering half way.
            "cbz r3, 8f; lsrs r0, r3, #1; bcs 3f",
            "2:", "feature 6f, 4",
            "3:", "feature 7f, 5",
            "subs r3, #2; bgt 2b; b 8f",
            "6:", "ssat r0, #16, r0; mov {in_range}, #0; b 4b",
            "7:", "ssat r0, #16, r0; mov {in_range}, #0; b 5b",
            "8:",
            ".purgem feature",
            features = inout(reg) features.as_ptr() => _,
            centres = inout(reg) centres.as_ptr() => _,
            records = inout(reg) records.as_ptr() => _,
            scaled = inout(reg) scaled.as_mut_ptr() => _,
            step = in(reg) step,
            most = in(reg) i32::from(i16::MAX),
            in_range = inout(reg) in_range,
            inout("r3") features.len().min(centres.len()).min(scaled.len()) => _,
            out("r0") _, out("r1") _, out("r2") _,
            options(nostack),
        );
    }
    in_range != 0
}

/// The same, four at a time.
#[cfg(kernel = "helium")]
#[allow(unsafe_code)]
#[inline(always)]
pub fn scale_round_centres(
    (features, first): (&[i32], usize),
    (scales, centres): (Records<Scale, 8>, &[i32]),
    scaled: &mut [i16],
) -> bool {
    let Some((records, step)) = scales.run(first, features.len()) else { return false };
    let (count, mut most) = (features.len().min(centres.len()).min(scaled.len()), 0u32);
    // SAFETY: `run` has a record every `step` bytes for each feature. They are gathered by bytes,
    // which need no alignment. The loop switches off the lanes beyond the shortest slice.
    unsafe {
        core::arch::asm!(
            unrolled!(64),
            // q3 has the places of each lane's four bytes of gain.
            "vidup.u32 q3, r0, #1; mul r0, {step}, {ones}; vmul.i32 q3, q3, r0",
            "movw r0, #0x0504; movt r0, #0x0706; vadd.i32 q3, q3, r0",
            "wlstp.32 lr, lr, 3f",
            "2:",
            "vldrw.32 q0, [{features}], #16; vldrw.32 q1, [{centres}], #16; vqsub.s32 q0, q0, q1",
            "vldrb.u8 q1, [{records}, q3]; add {records}, {records}, {step}, lsl #2",
            // The product's high word, saturated, and its low word, rounded.
            "vmulh.s32 q2, q0, q1; vqshl.s32 q2, q2, #16",
            "vmul.i32 q0, q0, q1; vrshr.u32 q0, q0, #16; vqadd.s32 q0, q0, q2",
            "vqmovnb.s32 q1, q0; vstrh.32 q1, [r1], #8",
            "vmaxav.s32 {most}, q0",
            "letp lr, 2b",
            "3:",
            features = inout(reg) features.as_ptr() => _,
            centres = inout(reg) centres.as_ptr() => _,
            records = inout(reg) records.as_ptr() => _,
            step = in(reg) step,
            ones = in(reg) 0x0101_0101,
            most = inout(reg) most,
            inout("r0") 0 => _,
            inout("r1") scaled.as_mut_ptr() => _,
            inout("lr") count => _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _,
            options(nostack),
        );
    }
    // The greatest magnitude settles it unless it is 32,767, which is in range only below zero.
    let has_max = || scaled.iter().take(count).any(|&value| value == i16::MAX);
    most < 32_767 || (most == 32_767 && !has_max())
}

impl Record<8> for Scale {
    #[inline(always)]
    fn parse(&[a, b, c, d, e, f, g, h]: &[u8; 8]) -> Self {
        Self { centre: i32::from_le_bytes([a, b, c, d]), gain: i32::from_le_bytes([e, f, g, h]) }
    }

    #[cfg(feature = "internals")]
    fn emit(&self) -> [u8; 8] {
        bytemuck::cast([self.centre.to_le_bytes(), self.gain.to_le_bytes()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaling_rounds_saturates_and_inverts() {
        let scale = Scale { centre: 100, gain: Scale::UNIT_GAIN / 4 };
        let scaled = [100, 101, 102, 60, i32::MAX, i32::MIN].map(|feature| scale.apply(feature));
        assert_eq!(scaled, [0, 0, 1, -10, i16::MAX, i16::MIN]);
        assert_eq!(scale.undo(-10), 60.0);
        assert_eq!(scale.distance(-10), -40);
    }
}
