//! From frames to the logarithms of their bands.

use super::LOG_ONE;
use super::fft::transform;
use super::log::log2;
use super::moments::{FRACTION, Moments};
use super::multiply::times_high;
use super::spectrum::{Frames, Shape, Spectrum};
use super::taper::Taper;
use super::twiddle::Complex;

/// Writes the features of `spectrum`. `moments` are those of the whole window.
#[inline(never)]
pub fn measure(
    spectrum: &Spectrum,
    samples: &[i16],
    moments: &Moments,
    out: &mut [i32],
    scratch: &mut [i32],
) {
    let fft_len = spectrum.fft_len();
    let pairs = scratch.as_chunks_mut().0;
    let Some((bins, totals)) = pairs.split_at_mut_checked(fft_len / 2 + 1) else { return };
    let frame_count = spectrum.frame_count(samples.len() as u16);
    let averaged = if spectrum.frames == Frames::Averaged { frame_count as u32 } else { 1 };
    // A frame's energy is under 2⁵⁸, so more than 32 frames must shrink to add up.
    let shrink = (averaged >> 5 | 1).ilog2() & 15;

    // The taper keeps 3/8 of the power, a bin has 28 fraction bits, and a real signal's power is
    // split between two bins. So one count² makes an energy of 2²⁸ · 3/16 · frame / fft_len.
    let bits = fft_len.trailing_zeros() & 15;
    let unit = (3 * u32::from(spectrum.frame)) << 12u32.saturating_sub(bits);
    let log_unit = log2(u64::from(unit) * u64::from(averaged)) + (12 - shrink as i32) * LOG_ONE;
    // The added noise, 1/4 count², is shared among fft_len half bins.
    let noise = (unit << 10) >> bits;

    let mut out = out.iter_mut();
    for later_frames in (0..frame_count).rev() {
        let end = samples.len().wrapping_sub(later_frames * usize::from(spectrum.stride));
        let Some(frame) = samples.get(end.wrapping_sub(spectrum.frame.into())..end) else { return };
        let mean =
            if frame.len() == samples.len() { moments.mean } else { Moments::of(frame).mean };
        let mut taper = Taper::new(spectrum.frame);
        transform(frame, move |x| taper.apply((i32::from(x) << FRACTION) - mean), bins);

        for band in 0..spectrum.band_count() {
            let mut energy = band_energy(spectrum, band, bins, noise);
            if averaged > 1 {
                let Some(total) = totals.get_mut(band) else { return };
                let first = later_frames + 1 == frame_count;
                energy = (energy >> shrink) + if first { 0 } else { bytemuck::cast(*total) };
                *total = bytemuck::cast(energy);
                if later_frames > 0 {
                    continue;
                }
            }
            let Some(out) = out.next() else { return };
            *out = (log2(energy) - log_unit) >> 1;
        }
    }
}

/// The weighted energy of a band's bins, plus `noise` for each half bin of its width.
fn band_energy(spectrum: &Spectrum, band: usize, bins: &[Complex], noise: u32) -> u64 {
    let between = |low, high| bins.get(low..high).unwrap_or_default();
    let (low, next) = (spectrum.edge(band), spectrum.edge(band + 1));
    let (energy, half_bins) = if cfg!(feature = "mel") && spectrum.shape == Shape::Triangular {
        let high = spectrum.edge(band + 2);
        let rising = ramp(between(low, next), 0, 1);
        (rising + ramp(between(next, high), i32::MAX, -1), high - low)
    } else {
        let square = |part: i32| i64::from(part) * i64::from(part);
        let energy = between(low, next).iter().map(|&[re, im]| square(re) + square(im)).sum();
        (energy, 2 * (next - low))
    };
    energy as u64 + u64::from(noise * half_bins as u32)
}

/// The energy of `bins` under a weight, with 31 fraction bits, that crosses its whole range.
fn ramp(bins: &[Complex], mut weight: i32, direction: i32) -> i64 {
    let step = direction * (i32::MAX as usize / bins.len().max(1)) as i32;
    let mut half = 0;
    for &[re, im] in bins {
        let weighted = |part: i32| i64::from(part) * i64::from(times_high(part, weight));
        half += weighted(re) + weighted(im);
        weight += step;
    }
    2 * half
}
