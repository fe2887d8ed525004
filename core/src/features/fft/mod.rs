//! The Fourier transform of real samples, in place, on 32-bit integers.
//!
//! N samples are read as N/2 complex points, transformed by radix-4 passes, and then separated into
//! the bins 0 to N/2. The passes average, so nothing overflows. The words are so much wider than
//! the samples that rounding stays far below the samples' own noise, and no window needs scaling.

mod complex;
#[cfg_attr(has_dsp, path = "loops_dsp.rs")]
mod loops;
mod taper;
mod twiddle;

pub use complex::Complex;
use complex::{conjugate, four_point, shrink};
pub use taper::Taper;

/// The transform of 16 to 4,096 samples, a power of two, with no taper.
///
/// `bins` takes the real and imaginary parts of bins 0 to N/2, which makes N + 2 words.
#[cfg(any(test, feature = "internals"))]
pub fn real_fft(samples: &[i16], bins: &mut [i32]) {
    transform_in(samples, Taper::NONE, bins.as_chunks_mut().0, &mut [0; 96]);
}

/// The working memory of a transform of this length: its bins, and room for rotations.
pub fn scratch_words(len: usize) -> usize {
    len + 2 + twiddle::room_words(len / 4)
}

/// The `len / 2 + 1` bins of up to `len` samples. They are divided by `len`, and have 14 fraction bits.
#[inline(always)]
pub fn transform<'s>(
    samples: &[i16],
    taper: Taper,
    len: usize,
    scratch: &'s mut [i32],
) -> &'s mut [Complex] {
    let (bins, room) = scratch.split_at_mut_checked(len + 2).unwrap_or_default();
    let bins = bins.as_chunks_mut().0;
    transform_in(samples, taper, bins, room);
    bins
}

#[inline(always)] // Its steps are not, so that they take turns with the stack.
fn transform_in(samples: &[i16], taper: Taper, bins: &mut [Complex], room: &mut [i32]) {
    if let [points @ .., _] = bins {
        scatter(samples, taper, points);
        complex_fft(points, room);
        separate(bins, room);
    }
}

/// Pairs the samples into points, each at its index with the bits reversed, and pads with zeros.
#[inline(never)]
fn scatter(samples: &[i16], mut taper: Taper, points: &mut [Complex]) {
    if samples.len() < 2 * points.len() {
        points.fill([0, 0]);
    }
    let (fours, rest) = samples.as_chunks();
    loops::scatter(fours, &mut taper, points);
    let one = (points.len() / 2).reverse_bits();
    for (&sample, n) in rest.iter().zip(4 * fours.len()..) {
        let Some(point) = points.get_mut((n / 2).wrapping_mul(one).reverse_bits()) else { return };
        point[n % 2] = taper.apply(sample);
    }
}

/// Merges ever longer transforms, starting from points in bit-reversed order.
#[inline(always)]
fn complex_fft(points: &mut [Complex], room: &mut [i32]) {
    let mut length = first_pass(points);
    while length < points.len() {
        twiddle::for_each_batch(length, 3, room, |batch| {
            let mut rest = &mut *points;
            while let Some(block) = rest.split_off_mut(..4 * length) {
                loops::merge_four(block, batch);
            }
        });
        length *= 4;
    }
}

/// This pass needs no table. It gives the length of its transforms, which leaves a power of four.
#[inline(never)]
fn first_pass(points: &mut [Complex]) -> usize {
    if points.len().trailing_zeros() % 2 == 1 {
        loops::transform_eights(points.as_chunks_mut().0);
        return 8;
    }
    points.as_chunks_mut().0.iter_mut().for_each(|four| *four = four_point(*four));
    4
}

/// Untangles the transforms of the even and the odd samples, and merges them.
#[inline(always)]
fn separate(bins: &mut [Complex], room: &mut [i32]) {
    if let [first, .., last] = bins {
        *last = *first;
    }
    let middle = bins.len() / 2;
    twiddle::for_each_batch(middle, 1, room, |batch| loops::separate(bins, batch));
    if let Some(middle) = bins.get_mut(middle) {
        *middle = shrink(conjugate(*middle), 1);
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn matches_the_definition_at_every_length() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for n in (4..=12).map(|bits| 1 << bits) {
            let samples: Vec<i16> = (0..n).map(|_| rng.random()).collect();
            let mut bins = vec![0; n + 2];
            real_fft(&samples, &mut bins);
            let (mut signal, mut error) = (0.0, 0.0);
            for (k, &[re, im]) in bins.as_chunks().0.iter().enumerate() {
                let (mut exact_re, mut exact_im) = (0.0, 0.0);
                for (t, &x) in samples.iter().enumerate() {
                    let angle = std::f64::consts::TAU * (k * t % n) as f64 / n as f64;
                    let x = f64::from(x) * 16384.0 / n as f64;
                    (exact_re, exact_im) = (exact_re + x * angle.cos(), exact_im - x * angle.sin());
                }
                signal += exact_re.powi(2) + exact_im.powi(2);
                error += (f64::from(re) - exact_re).powi(2) + (f64::from(im) - exact_im).powi(2);
            }
            let decibels = 10.0 * (signal / error).log10();
            assert!(decibels > 84.0, "{n} samples: {decibels} dB");
        }
    }
}
