//! The Fourier transform of real samples, in place, on 32-bit integers.
//!
//! N samples are read as N/2 complex points, transformed by radix-4 passes, and then separated into
//! the bins 0 to N/2. Each pass averages, so nothing outgrows the input and the result is the
//! transform divided by N. The words are so much wider than the samples that rounding stays far
//! below the samples' own noise, and no window needs scaling.

use super::twiddle::{Complex, TURN, Twiddle};

/// The transform of 16 to 4,096 samples, a power of two, times 2¹⁴ and divided by their number.
///
/// `bins` takes the real and imaginary parts of bins 0 to N/2, which makes N + 2 words.
#[cfg(any(test, feature = "internals"))]
pub fn real_fft(samples: &[i16], bins: &mut [i32]) {
    transform(samples, |x| i32::from(x) << 14, bins.as_chunks_mut().0);
}

/// Fills the N/2 + 1 `bins` from up to N samples, which `prepare` must keep within ±2³⁰.
#[inline(always)]
pub fn transform(samples: &[i16], prepare: impl FnMut(i16) -> i32, bins: &mut [Complex]) {
    if let [points @ .., _] = bins {
        scatter(samples, prepare, points);
        complex_fft(points);
        separate(bins);
    }
}

/// Pairs the samples into points, each at its index with the bits reversed.
#[inline(never)]
fn scatter(samples: &[i16], mut prepare: impl FnMut(i16) -> i32, points: &mut [Complex]) {
    if samples.len() < 2 * points.len() {
        points.fill([0, 0]);
    }
    let shift = (points.len() as u32).leading_zeros() + 1;
    let mut place = |index: usize, point| {
        let reversed = (index as u32).reverse_bits().wrapping_shr(shift);
        if let Some(slot) = points.get_mut(reversed as usize) {
            *slot = point;
        }
    };
    let (pairs, rest) = samples.as_chunks();
    for (index, &[even, odd]) in pairs.iter().enumerate() {
        place(index, [prepare(even), prepare(odd)]);
    }
    if let &[last] = rest {
        place(pairs.len(), [prepare(last), 0]);
    }
}

/// Merges ever longer transforms, starting from points in bit-reversed order.
#[inline(never)]
fn complex_fft(points: &mut [Complex]) {
    let mut length = 1;
    if points.len().trailing_zeros() % 2 == 1 {
        for [a, b] in points.as_chunks_mut().0 {
            let (half_a, half_b) = (shrink(*a, 1), shrink(*b, 1));
            (*a, *b) = (add(half_a, half_b), subtract(half_a, half_b));
        }
        length = 2;
    }
    while length < points.len() {
        merge_fours(points, length);
        length *= 4;
    }
}

/// Merges each four neighbouring transforms of this length into one.
fn merge_fours(points: &mut [Complex], length: usize) {
    let step = (TURN / 4) >> (length | 1).ilog2();
    for bin in 0..length {
        let angle = bin * step;
        let twiddles = [Twiddle::at(2 * angle), Twiddle::at(angle), Twiddle::at(3 * angle)];
        let mut at = bin;
        while let Ok([a, b, c, d]) =
            points.get_disjoint_mut([at, at + length, at + 2 * length, at + 3 * length])
        {
            [*a, *b, *c, *d] = butterfly([*a, *b, *c, *d], twiddles);
            at += 4 * length;
        }
    }
}

#[inline(always)]
fn butterfly([a, b, c, d]: [Complex; 4], [for_b, for_c, for_d]: [Twiddle; 3]) -> [Complex; 4] {
    let (a, b) = (shrink(a, 2), for_b.turn_quarter_of(b));
    let (c, d) = (for_c.turn_quarter_of(c), for_d.turn_quarter_of(d));
    let (a, b) = (add(a, b), subtract(a, b));
    let (c, d) = (add(c, d), times_minus_i(subtract(c, d)));
    [add(a, c), add(b, d), subtract(a, c), subtract(b, d)]
}

/// Untangles the transforms of the even and the odd samples, and merges them.
#[inline(never)]
fn separate(mut bins: &mut [Complex]) {
    let step = (TURN / 2) >> (bins.len() | 1).ilog2();
    if let [first, .., last] = bins {
        *last = *first;
    }
    let mut angle = 0;
    while let [low, between @ .., high] = bins {
        let even = shrink(add(*low, conjugate(*high)), 2);
        let odd = times_minus_i(subtract(*low, conjugate(*high)));
        let odd = Twiddle::at(angle).turn_quarter_of(odd);
        (*low, *high) = (add(even, odd), conjugate(subtract(even, odd)));
        (bins, angle) = (between, angle + step);
    }
    if let [middle] = bins {
        *middle = shrink(conjugate(*middle), 1);
    }
}

#[inline(always)]
fn add(a: Complex, b: Complex) -> Complex {
    [a[0] + b[0], a[1] + b[1]]
}

#[inline(always)]
fn subtract(a: Complex, b: Complex) -> Complex {
    [a[0] - b[0], a[1] - b[1]]
}

#[inline(always)]
fn shrink([re, im]: Complex, bits: u32) -> Complex {
    [re >> bits, im >> bits]
}

#[inline(always)]
fn conjugate([re, im]: Complex) -> Complex {
    [re, -im]
}

#[inline(always)]
fn times_minus_i([re, im]: Complex) -> Complex {
    [im, -re]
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
