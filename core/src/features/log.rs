//! The logarithm in fixed point.

use super::feature::LOG_ONE;
#[cfg(not(has_dsp))]
use crate::multiply::add_times_low;

/// log₂(1 + x) as a quartic fitted from 0 to 1, highest power first. The coefficients have 16
/// fraction bits and add up to 1, within a count, so that it is right at both ends. A product with
/// the 15 bits of x halves its result, so each is doubled for every product that follows.
const QUARTIC: [i32; 4] = [-5_383 << 4, 21_050 << 3, -44_419 << 2, 94_289 << 1];

/// log₂ `value` in units of [`LOG_ONE`], within 0.00025. Zero counts as one.
#[inline(always)]
pub fn log2(value: u64) -> i32 {
    log2_each([value])[0]
}

/// [`log2`] of each value.
#[inline(always)]
pub fn log2_each<const N: usize>(values: [u64; N]) -> [i32; N] {
    let mut logs = [0; N];
    write_logarithms(bytemuck::try_cast_slice(&values).unwrap_or_default(), &mut logs, 0, 0);
    logs
}

/// Writes `(log2(energy) − log_unit) / 2` for each 64-bit energy, which is the logarithm of an amplitude.
#[inline(always)]
pub fn write_half_logarithms(energies: &[[i32; 2]], log_unit: i32, out: &mut [i32]) {
    write_logarithms(energies, out, log_unit, 1);
}

/// Writes `(log2(energy) − log_unit) >> halvings`.
#[cfg(not(has_dsp))]
#[inline(never)]
fn write_logarithms(energies: &[[i32; 2]], out: &mut [i32], log_unit: i32, halvings: i32) {
    for (&energy, out) in energies.iter().zip(out) {
        *out = (portable_log2(bytemuck::cast(energy)) - log_unit) >> (halvings & 1);
    }
}

/// The same with the coefficients in registers, where the compiler builds them anew for each value.
#[cfg(kernel = "dsp")]
#[allow(unsafe_code)]
#[inline(never)]
fn write_logarithms(energies: &[[i32; 2]], out: &mut [i32], log_unit: i32, halvings: i32) {
    // SAFETY: the loop ends with the shorter slice. r6 and r7 are restored.
    unsafe {
        core::arch::asm!(
            env!("MISFIT_ALLOW_DSP"),
            unrolled!(140),
            ".macro logarithm",
            "ldr r1, [r5, #4]; ldr r0, [r5], #8",
            // The leading one goes to the top of r1: by the high word's zeros, and then by any others.
            "clz r2, r1; lsls r1, r2; rsb r3, r2, #32; lsrs r0, r3; orrs r1, r0",
            "clz r3, r1; lsls r1, r3; add r2, r3; usat r2, #6, r2",
            "ubfx r1, r1, #16, #15; sub r2, r11, r2, lsl #16",
            "smlawb r0, r6, r1, r7; smlawb r0, r0, r1, r8; smlawb r0, r0, r1, r9; smlawb r0, r0, r1, r2",
            "asr r0, r12; str r0, [r10], #4",
            ".endm",
            // Two a turn. An odd one comes first, by entering half way.
            "push {{r6, r7}}; ldm r3, {{r6-r9}}; cmp r4, #0; beq 4f; lsrs r0, r4, #1; bcs 3f",
            "2:", "logarithm",
            "3:", "logarithm",
            "subs r4, #2; bgt 2b",
            "4:",
            "pop {{r6, r7}}",
            ".purgem logarithm",
            inout("r3") &QUARTIC => _,
            inout("r4") energies.len().min(out.len()) => _,
            inout("r5") energies.as_ptr() => _,
            inout("r10") out.as_mut_ptr() => _,
            in("r11") 63 * LOG_ONE - log_unit,
            in("r12") halvings,
            out("r0") _, out("r1") _, out("r2") _, out("r8") _, out("r9") _,
        );
    }
}

/// The same, four at a time.
#[cfg(kernel = "helium")]
#[allow(unsafe_code)]
#[inline(never)]
fn write_logarithms(energies: &[[i32; 2]], out: &mut [i32], log_unit: i32, halvings: i32) {
    // SAFETY: the loop switches off the lanes beyond the shorter slice.
    unsafe {
        core::arch::asm!(
            "movs r0, #0; vidup.u32 q3, r0, #8; vadd.i32 q3, q3, {energies}; movs r0, #32",
            "wlstp.32 lr, {count}, 3f",
            "2:",
            "vldrw.32 q0, [q3]; vldrw.32 q1, [q3, #4]; vadd.i32 q3, q3, r0",
            // The leading zeros of all 64 bits, in q2. Zero gets 63, as one does.
            "vclz.i32 q2, q1; vmov q4, q0; vorr.i32 q4, #1; vclz.i32 q4, q4",
            "vpt.i32 eq, q1, zr; vaddt.i32 q2, q2, q4",
            // Shifts by a negative count go right, and those by 32 or more leave nothing.
            "vshl.u32 q1, q1, q2; vsub.i32 q4, q2, r0; vshl.u32 q0, q0, q4; vorr q1, q1, q0",
            // x times 2¹⁵, so that a doubled high product is `times_low`.
            "vshl.i32 q1, q1, #1; vshr.u32 q1, q1, #17; vshl.i32 q1, q1, #15",
            "vqdmulh.s32 q0, q1, {a}; vadd.i32 q0, q0, {b}",
            "vqdmulh.s32 q0, q0, q1; vadd.i32 q0, q0, {c}",
            "vqdmulh.s32 q0, q0, q1; vadd.i32 q0, q0, {d}",
            "vqdmulh.s32 q0, q0, q1",
            "vshl.i32 q2, q2, #16; vsub.i32 q0, q0, q2",
            "vadd.i32 q0, q0, {whole}; vshl.s32 q0, {doublings}",
            "vstrw.32 q0, [{out}], #16",
            "letp lr, 2b",
            "3:",
            unrolled!(64),
            doublings = in(reg) -halvings,
            count = in(reg) energies.len().min(out.len()),
            energies = in(reg) energies.as_ptr(),
            out = inout(reg) out.as_mut_ptr() => _,
            a = in(reg) QUARTIC[0], b = in(reg) QUARTIC[1],
            c = in(reg) QUARTIC[2], d = in(reg) QUARTIC[3],
            whole = in(reg) 63 * LOG_ONE - log_unit,
            out("r0") _, out("lr") _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _, out("q4") _,
            options(nostack),
        );
    }
}

#[cfg(not(has_dsp))]
#[inline(always)]
fn portable_log2(value: u64) -> i32 {
    let (high, low) = ((value >> 32) as u32, value as u32);
    let (whole, x) = normalize(high, low);
    // Horner's rule.
    let sum = add_times_low(QUARTIC[1], QUARTIC[0], x);
    let sum = add_times_low(QUARTIC[2], sum, x);
    let sum = add_times_low(QUARTIC[3], sum, x);
    add_times_low(whole * LOG_ONE, sum, x)
}

/// The place of a value's leading one, and the 15 bits after it. Zero counts as one.
///
/// It halves the search until it is done, since most of these CPUs have no instruction that counts zeros.
#[cfg(not(has_dsp))]
#[inline(always)]
fn normalize(high: u32, low: u32) -> (i32, i32) {
    // The leading one is in the top 16 bits of the first value that is not too small for that.
    let (mut place, mut top) = match (high >> 16, high, low >> 16) {
        (1.., ..) => (63, high),
        (_, 1.., _) => (47, high << 16 | low >> 16),
        (.., 1..) => (31, low),
        _ => (15, low << 16),
    };
    if top >> 24 == 0 {
        (place, top) = (place - 8, top << 8);
    }
    if top >> 28 == 0 {
        (place, top) = (place - 4, top << 4);
    }
    // Two bits for each value of the top four: their leading zeros.
    let zeros = 0x55af_u32 >> (top >> 28 << 1) & 3;
    (place - zeros as i32, (top << zeros << 1 >> 17) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_real_logarithm() {
        let values = (1..1 << 17).flat_map(|x: u64| [x, x * 0x7fff, x * 0x7fff_ffff_ffff]);
        for value in values.chain([u64::MAX]) {
            let error = f64::from(log2(value)) / f64::from(LOG_ONE) - (value as f64).log2();
            assert!(error.abs() < 0.00025, "{value}: {error}");
            // The statistics rely on it.
            assert_eq!(log2(value) / LOG_ONE, value.ilog2() as i32);
        }
        assert_eq!([0, 1, 2, 1 << 40].map(log2), [0, 0, LOG_ONE, 40 * LOG_ONE]);
    }
}
