//! The logarithm in fixed point.

use super::feature::LOG_ONE;
use crate::multiply::add_times_low;

/// log₂(1 + x) as a quartic fitted from 0 to 1, highest power first. The coefficients have 16
/// fraction bits and add up to 1, within a count, so that it is right at both ends. A product with
/// the 15 bits of x halves its result, so each is doubled for every product that follows.
const QUARTIC: [i32; 4] = [-5_383 << 4, 21_050 << 3, -44_419 << 2, 94_289 << 1];

/// log₂ `value` in units of [`LOG_ONE`], within 0.00025. Zero counts as one.
#[inline(never)]
pub fn log2(value: u64) -> i32 {
    log2_inlined(value)
}

/// [`log2`] of each of four values.
#[inline(always)]
pub fn log2_of_four([a, b, c, d]: [u64; 4]) -> [i32; 4] {
    core::cfg_select! {
        kernel = "helium" => {
            let mut logs = [0; 4];
            write_logarithms::<false>(&bytemuck::cast::<_, [_; 4]>([a, b, c, d]), 0, &mut logs);
            logs
        }
        _ => { [log2(a), log2(b), log2(c), log2(d)] }
    }
}

/// Writes `(log2(energy) − log_unit) / 2` for each 64-bit energy, which is the logarithm of an amplitude.
#[inline(never)]
pub fn write_half_logarithms(energies: &[[i32; 2]], log_unit: i32, out: &mut [i32]) {
    core::cfg_select! {
        kernel = "helium" => { write_logarithms::<true>(energies, log_unit, out) }
        _ => { write_half_logarithms_of(energies.iter().map(|&it| bytemuck::cast(it)), &mut [], log_unit, out) }
    }
}

/// The same for energies that are worked out one by one. Helium first collects them in `_room`.
#[inline(always)]
pub fn write_half_logarithms_of(
    energies: impl Iterator<Item = u64>,
    _room: &mut [[i32; 2]],
    log_unit: i32,
    out: &mut [i32],
) {
    core::cfg_select! {
        kernel = "helium" => {
            for (slot, energy) in _room.iter_mut().zip(energies) {
                *slot = bytemuck::cast(energy);
            }
            write_half_logarithms(_room, log_unit, out);
        }
        _ => {
            for (out, energy) in out.iter_mut().zip(energies) {
                *out = (log2_inlined(energy) - log_unit) >> 1;
            }
        }
    }
}

/// Writes `log2(energy) − log_unit`, or half of that, four at a time.
#[cfg(kernel = "helium")]
#[allow(unsafe_code)]
#[inline(always)]
fn write_logarithms<const HALVED: bool>(energies: &[[i32; 2]], log_unit: i32, out: &mut [i32]) {
    // SAFETY: the loop switches off the lanes beyond the shorter slice.
    unsafe {
        core::arch::asm!(
            "movs r0, #0; vidup.u32 q3, r0, #8; vadd.i32 q3, q3, {energies}; movs r0, #32",
            "wlstp.32 lr, {count}, 3f",
            "2:",
            "vldrw.32 q0, [q3]; vldrw.32 q1, [q3, #4]; vadd.i32 q3, q3, r0",
            // The leading zeros of all 64 bits, in q2. Zero gets 63, as one does.
            "vclz.i32 q2, q1; vmov q5, q0; vorr.i32 q5, #1; vclz.i32 q5, q5",
            "vpt.i32 eq, q1, zr; vaddt.i32 q2, q2, q5",
            // Shifts by a negative count go right, and those by 32 or more leave nothing.
            "vshl.u32 q1, q1, q2; vsub.i32 q5, q2, r0; vshl.u32 q0, q0, q5; vorr q1, q1, q0",
            // x times 2¹⁵, so that a doubled high product is `times_low`.
            "vshl.i32 q1, q1, #1; vshr.u32 q1, q1, #17; vshl.i32 q1, q1, #15",
            "vqdmulh.s32 q0, q1, {a}; vadd.i32 q0, q0, {b}",
            "vqdmulh.s32 q0, q0, q1; vadd.i32 q0, q0, {c}",
            "vqdmulh.s32 q0, q0, q1; vadd.i32 q0, q0, {d}",
            "vqdmulh.s32 q0, q0, q1",
            "vshl.i32 q2, q2, #16; vsub.i32 q0, q0, q2",
            ".if {HALVED}", "vhadd.s32 q0, q0, {whole}", ".else", "vadd.i32 q0, q0, {whole}", ".endif",
            "vstrw.32 q0, [{out}], #16",
            "letp lr, 2b",
            "3:",
            unrolled!(64),
            HALVED = const HALVED as u8,
            count = in(reg) energies.len().min(out.len()),
            energies = in(reg) energies.as_ptr(),
            out = inout(reg) out.as_mut_ptr() => _,
            a = in(reg) QUARTIC[0], b = in(reg) QUARTIC[1],
            c = in(reg) QUARTIC[2], d = in(reg) QUARTIC[3],
            whole = in(reg) 63 * LOG_ONE - log_unit,
            out("r0") _, out("lr") _,
            out("q0") _, out("q1") _, out("q2") _, out("q3") _, out("q5") _,
            options(nostack),
        );
    }
}

/// [`log2`] for a loop, which can then keep the coefficients in registers.
#[inline(always)]
fn log2_inlined(value: u64) -> i32 {
    let (high, low) = ((value >> 32) as u32, value as u32);
    let (whole, top, rest) = if high == 0 { (31, low.max(1), 0) } else { (63, high, low) };
    let zeros = leading_zeros(top);
    // The 15 bits after the leading one.
    let x = ((top << zeros | rest >> 1 >> (31 - zeros)) << 1 >> 17) as i32;
    // Horner's rule.
    let sum = add_times_low(QUARTIC[1], QUARTIC[0], x);
    let sum = add_times_low(QUARTIC[2], sum, x);
    let sum = add_times_low(QUARTIC[3], sum, x);
    add_times_low((whole - zeros as i32) * LOG_ONE, sum, x)
}

/// Those of a word that is not zero. RISC-V has no instruction for it, and the compiler's way takes twice as long.
#[inline(always)]
fn leading_zeros(mut word: u32) -> u32 {
    if cfg!(not(any(kernel = "riscv", test))) {
        return word.leading_zeros();
    }
    let mut zeros = 28;
    if word >> 16 != 0 {
        (word, zeros) = (word >> 16, 12);
    }
    if word >> 8 != 0 {
        (word, zeros) = (word >> 8, zeros - 8);
    }
    if word >> 4 != 0 {
        (word, zeros) = (word >> 4, zeros - 4);
    }
    // Two bits for each value of the four that are left.
    zeros + (0x55af_u32.wrapping_shr(2 * word) & 3)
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
