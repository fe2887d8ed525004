//! The passes over a window's samples that the statistics and raw features need.

#[cfg(kernel = "dsp")]
mod dsp;
#[cfg(kernel = "helium")]
mod helium;
#[cfg(kernel = "thumb1")]
mod thumb1;

#[cfg_attr(any(kernel = "helium", kernel = "thumb1"), allow(unused_imports))]
use super::multiply::{add_dot, add_square, add_squares_of_halves, add_times_high, add_times_low};

/// What one pass finds in up to 65,535 samples.
pub struct Sums {
    pub sum: i32,
    pub squares: i64,
    /// The least and the greatest sample.
    pub extremes: [i16; 2],
}

#[cfg(kernel = "helium")]
pub use helium::{copy, extremes, sums};
#[cfg(kernel = "thumb1")]
pub use thumb1::{fourth_powers, sums};

#[cfg(not(any(kernel = "helium", kernel = "thumb1")))]
#[inline(always)]
pub fn sums(samples: &[i16]) -> Sums {
    let (mut sum, mut squares) = (0, 0);
    let (mut low, mut high) = (i32::from(i16::MAX), i32::from(i16::MIN));
    #[cfg(kernel = "dsp")]
    let samples = dsp::add_sums((&mut sum, &mut squares), [&mut low, &mut high], samples);
    for_each_word(
        samples,
        #[inline(always)]
        |pair, both| {
            // The dot product with a one in each half adds both samples.
            sum = add_dot(sum, pair, 0x0001_0001);
            squares = add_squares_of_halves(squares, pair);
            let first = i32::from(pair as i16);
            let second = if both { pair >> 16 } else { first };
            (low, high) = (low.min(first).min(second), high.max(first).max(second));
        },
    );
    Sums { sum, squares, extremes: [low as i16, high as i16] }
}

/// The samples as features, at the front of `out`.
#[inline(never)]
pub fn widen<'o>(samples: &[i16], out: &'o mut [i32]) -> Option<&'o [i32]> {
    let out = out.get_mut(..samples.len())?;
    core::cfg_select! {
        kernel = "helium" => { helium::widen(samples, out); }
        _ => {
            let ((out_fours, out_ones), (fours, ones)) = (out.as_chunks_mut(), samples.as_chunks());
            #[cfg(kernel = "dsp")]
            dsp::widen_fours(fours, out_fours);
            #[cfg(not(kernel = "dsp"))]
            for (out, &[a, b, c, d]) in out_fours.iter_mut().zip(fours) {
                *out = [a.into(), b.into(), c.into(), d.into()];
            }
            out_ones.iter_mut().zip(ones).for_each(|(out, &x)| *out = x.into());
        }
    }
    Some(out)
}

/// A sample's scaled distance from the mean: `(sample · 2¹⁵ >> shift) + start`.
#[derive(Clone, Copy)]
pub struct Distance {
    /// From 1 to 24.
    pub shift: u32,
    pub start: i32,
}

impl Distance {
    #[inline(always)]
    pub fn of(self, sample: i16) -> i32 {
        (i32::from(sample) << 15 >> self.shift) + self.start
    }
}

/// The sum of the distances' fourth powers. Their squares must add up to about 2³⁰ or less, and
/// `_greatest_square` is the greatest of them.
#[cfg(not(kernel = "thumb1"))]
#[inline(never)]
pub fn fourth_powers(samples: &[i16], distance: Distance, _greatest_square: i32) -> u64 {
    let mut sum = 0;
    #[cfg(kernel = "helium")]
    let samples = helium::add_fourth_powers(&mut sum, samples, distance, _greatest_square);
    if samples.is_empty() {
        return sum as u64;
    }
    let (scale, start) = (1 << (31 - distance.shift), distance.start);
    #[cfg(kernel = "dsp")]
    let samples = dsp::add_fourth_powers(&mut sum, samples, (scale, start));
    for_each_word(
        samples,
        #[inline(always)]
        |pair, both| {
            let (low, high) = match cfg!(has_dsp) {
                true => (add_times_low(start, scale, pair), add_times_high(start, scale, pair)),
                false => (distance.of(pair as i16), distance.of((pair >> 16) as i16)),
            };
            sum = add_square(sum, low * low);
            if both {
                sum = add_square(sum, high * high);
            }
        },
    );
    sum as u64
}

/// Visits the samples in no set order, as the two halves of a word and `true`, or as the low half
/// and `false`. Most come four to a turn of the loop, which otherwise costs as much as the visit.
#[cfg(not(kernel = "thumb1"))]
#[inline(always)]
fn for_each_word(samples: &[i16], mut visit: impl FnMut(i32, bool)) {
    if cfg!(kernel = "dsp") {
        // Its own loops leave too few to be worth more code.
        return samples.iter().for_each(|&sample| visit((sample as u16).into(), false));
    }
    let (head, fours, tail) = bytemuck::pod_align_to(samples);
    for &[a, b] in fours as &[[i32; 2]] {
        visit(a, true);
        visit(b, true);
    }
    for &sample in head.iter().chain(tail) {
        visit((sample as u16).into(), false);
    }
}
