//! From one frame to the energy in each of its bands, by either FFT.

use bytemuck::cast;

use super::fft::{self, Complex, Taper};
use super::fft16::{self, Powers, Rotations};
use super::moments::Input;
use super::spectrum::Spectrum;
use crate::multiply::{add_product, add_square, times_high};

/// A 64-bit energy in memory that is aligned for 32.
pub type Energy = [i32; 2];

/// Writes the energies of a frame's bands at the front of the last argument, its working memory. The
/// number is the noise that is added for each half bin of a band's width.
pub type Fold =
    fn(&Spectrum, &mut Input, u32, Option<&'static Rotations>, &mut [i32]) -> Option<()>;

macro_rules! folds {
    ($($name:ident = $fft:ident, $bands:ident;)+) => {$(
        #[inline(never)]
        pub fn $name(
            spectrum: &Spectrum,
            frame: &mut Input,
            noise: u32,
            rotations: Option<&'static Rotations>,
            work: &mut [i32],
        ) -> Option<()> {
            $fft(spectrum, frame, (noise, $bands), rotations, work)
        }
    )+};
}

folds! {
    fft32_rectangles = with_fft32, fold_rectangles;
    fft32_triangles = with_fft32, fold_triangles;
    fft16_rectangles = with_fft16, sum_rectangles;
    fft16_triangles = with_fft16, sum_triangles;
}

#[inline(always)]
fn with_fft32(
    spectrum: &Spectrum,
    frame: &mut Input,
    (noise, fold): (u32, impl Fn(&Spectrum, &mut [Complex], u32)),
    _: Option<&'static Rotations>,
    work: &mut [i32],
) -> Option<()> {
    let taper = Taper::hann(spectrum.frame, frame.mean());
    let bins = fft::transform(frame.samples, taper, spectrum.fft_len(), work);
    fold(spectrum, bins, noise);
    Some(())
}

#[inline(always)]
fn with_fft16(
    spectrum: &Spectrum,
    frame: &mut Input,
    (noise, sum): (u32, impl Fn(&Spectrum, &Powers, u32, &mut [Energy])),
    rotations: Option<&'static Rotations>,
    work: &mut [i32],
) -> Option<()> {
    let (energies, work) = work.split_at_mut_checked(2 * spectrum.band_count())?;
    let powers = fft16::powers(frame.samples, frame.extremes(), rotations?, work)?;
    sum(spectrum, &powers, noise, energies.as_chunks_mut().0);
    Some(())
}

#[inline(always)]
pub fn sum_rectangles(spectrum: &Spectrum, powers: &Powers, noise: u32, energies: &mut [Energy]) {
    let ([first, edges @ ..], powers) = (spectrum.edges.as_chunks().0, *powers) else { return };
    let (mut low, noise) = (usize::from(u16::from_le_bytes(*first)), 2 * noise);
    let Some(mut sums) = powers.sums_from(low) else { return };
    for (slot, &high) in energies.iter_mut().zip(edges) {
        let high = usize::from(u16::from_le_bytes(high));
        let Some(sum) = sums(high) else { return };
        let noise = noise.wrapping_mul(high.wrapping_sub(low) as u32);
        let [low_word, high_word] = cast(powers.energy(sum) + u64::from(noise));
        (slot[0], slot[1], low) = (low_word, high_word, high);
    }
}

/// The bins between two edges are shared by the band that falls there and the one that rises.
#[inline(never)]
fn sum_triangles(spectrum: &Spectrum, powers: &Powers, noise: u32, energies: &mut [Energy]) {
    let ([first, second, edges @ ..], powers) = (spectrum.edges.as_chunks().0, *powers) else {
        return;
    };
    let [mut low, mut top] = [first, second].map(|&edge| usize::from(u16::from_le_bytes(edge)));
    let Some((_, mut risen)) = share_out(&powers, low, top) else { return };
    for (slot, &high) in energies.iter_mut().zip(edges) {
        let high = usize::from(u16::from_le_bytes(high));
        let Some((falling, rising)) = share_out(&powers, top, high) else { return };
        let noise = noise * (high - low) as u32;
        *slot = cast(powers.energy(risen + falling) + u64::from(noise));
        (low, top, risen) = (top, high, rising);
    }
}

/// The power between two edges that goes to the band that falls there, and to the one that rises.
#[inline(always)]
fn share_out(powers: &Powers, low: usize, high: usize) -> Option<(u32, u32)> {
    /// The fraction bits of one over a width. A moment is under 2³² widths, so the product fits.
    const FRACTION: u32 = 31;
    if high <= low {
        return None;
    }
    let reciprocal = (1u32 << FRACTION).checked_div((high - low) as u32)?;
    let (sum, moment) = powers.sum_and_moment(low..high)?;
    let rising = ((moment * u64::from(reciprocal)) >> FRACTION) as u32;
    Some((sum - rising, rising))
}

// These two put each band's energy in the place of a bin, which is safe because band n begins at
// bin n or later.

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
