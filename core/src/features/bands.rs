//! From frames to the logarithms of their bands.

use bytemuck::cast;

use super::feature::LOG_ONE;
use super::fft::{self, Complex, Taper};
use super::log::{log2, log2_inlined};
use super::moments::Moments;
use super::multiply::{add_product, add_square, times_high};
use super::spectrum::{BandShape, Frames, Spectrum};

/// Writes the features of `spectrum`. `mean` is that of the whole window.
#[inline(never)]
pub fn measure(
    spectrum: &Spectrum,
    samples: &[i16],
    mean: i32,
    mut out: &mut [i32],
    scratch: &mut [i32],
) {
    let fft_len = spectrum.fft_len();
    let pairs = scratch.as_chunks_mut().0;
    let Some((bins, totals)) = pairs.split_at_mut_checked(fft_len / 2 + 1) else { return };
    let frame_count = spectrum.frame_count(samples.len() as u16);
    let averaged = if spectrum.frames == Frames::Averaged { frame_count as u32 } else { 1 };
    // A frame's energy is under 2⁵⁸, so 64 frames or more must shrink to add up.
    let shrink = (averaged >> 5 | 1).ilog2() & 15;

    // A squared bin has 28 fraction bits, the taper keeps 3/8 of the power, and half of that is in
    // the mirrored bins. So one count² makes an energy of 2²⁸ · 3/16 · frame / fft_len = 2¹² · unit.
    let bits = fft_len.trailing_zeros() & 15;
    let unit = (3 * u32::from(spectrum.frame)) << 12 >> bits;
    let log_unit = log2((unit * averaged).into()) + (12 - shrink as i32) * LOG_ONE;
    // The added noise, 1/4 count², is shared among fft_len half bins.
    let noise = unit << 10 >> bits;

    for later_frames in (0..frame_count).rev() {
        let end = samples.len().wrapping_sub(later_frames * usize::from(spectrum.stride));
        let Some(frame) = samples.get(end.wrapping_sub(spectrum.frame.into())..end) else { return };
        let mean = if frame.len() == samples.len() { mean } else { Moments::of(frame).mean };
        fft::transform(frame, Taper::hann(spectrum.frame, mean), bins);

        match spectrum.shape {
            BandShape::Triangular if cfg!(feature = "mel") => fold_triangles(spectrum, bins, noise),
            _ => fold_rectangles(spectrum, bins, noise),
        }
        let mut energies = bins.get(..spectrum.band_count()).unwrap_or_default();
        if averaged > 1 {
            let first = later_frames + 1 == frame_count;
            for (total, &energy) in totals.iter_mut().zip(energies) {
                let before = if first { 0 } else { cast(*total) };
                *total = cast(before + (cast::<_, u64>(energy) >> shrink));
            }
            energies =
                totals.get(..energies.len()).filter(|_| later_frames == 0).unwrap_or_default();
        }
        if let Some(out) = out.split_off_mut(..energies.len()) {
            write_logarithms(energies, log_unit, out);
        }
    }
}

#[inline(never)]
fn write_logarithms(energies: &[[i32; 2]], log_unit: i32, out: &mut [i32]) {
    for (&energy, out) in energies.iter().zip(out) {
        *out = (log2_inlined(cast(energy)) - log_unit) >> 1;
    }
}

// These two put each band's 64-bit energy in the place of a bin, which is safe because band n
// begins at bin n or later. `noise` is added for each half bin of its width.

#[inline(never)]
fn fold_rectangles(spectrum: &Spectrum, bins: &mut [Complex], noise: u32) {
    let add = |energy, [re, im]: Complex| add_square(add_square(energy, re), im);
    let mut edges = spectrum.edges();
    let Some(mut low) = edges.next() else { return };
    for (band, high) in edges.enumerate() {
        let Some(mut inside) = bins.get(low..high) else { return };
        let mut energy = i64::from(2 * noise * inside.len() as u32);
        while let [a, b, rest @ ..] = inside {
            (energy, inside) = (add(add(energy, *a), *b), rest);
        }
        if let [last] = inside {
            energy = add(energy, *last);
        }
        let Some(slot) = bins.get_mut(band) else { return };
        (*slot, low) = (cast(energy), high);
    }
}

#[inline(never)]
fn fold_triangles(spectrum: &Spectrum, bins: &mut [Complex], noise: u32) {
    for band in 0..spectrum.band_count() {
        let (low, top, high) =
            (spectrum.edge(band), spectrum.edge(band + 1), spectrum.edge(band + 2));
        let (Some(rising), Some(falling)) = (bins.get(low..top), bins.get(top..high)) else {
            return;
        };
        let noise = i64::from(noise * (rising.len() + falling.len()) as u32);
        let energy = noise + ramp(rising, 0, 1) + ramp(falling, i32::MAX, -1);
        let Some(slot) = bins.get_mut(band) else { return };
        *slot = cast(energy);
    }
}

/// The energy of `bins` under a weight, with 31 fraction bits, that crosses its whole range.
#[inline(never)]
fn ramp(bins: &[Complex], mut weight: i32, direction: i32) -> i64 {
    let step = direction * (i32::MAX as usize / bins.len().max(1)) as i32;
    let mut half = 0;
    for &[re, im] in bins {
        half = add_product(half, re, times_high(re, weight));
        half = add_product(half, im, times_high(im, weight));
        weight += step;
    }
    2 * half
}
