//! The passes over a window's samples that the statistics and raw features need.

#[cfg(kernel = "dsp")]
mod dsp;
#[cfg(kernel = "helium")]
mod helium;
#[cfg(kernel = "riscv")]
mod riscv;
#[cfg(kernel = "thumb1")]
mod thumb1;

/// What one pass finds in up to 65,535 samples.
pub struct Sums {
    pub sum: i32,
    pub squares: i64,
    /// The least and the greatest sample.
    pub extremes: [i16; 2],
}

#[cfg(kernel = "dsp")]
pub use dsp::extremes;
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
    #[cfg(kernel = "riscv")]
    let samples = riscv::add_sums((&mut sum, &mut squares), [&mut low, &mut high], samples);
    for &sample in samples {
        let sample = i32::from(sample);
        (sum, squares) = (sum + sample, squares + i64::from((sample * sample) as u32));
        (low, high) = (low.min(sample), high.max(sample));
    }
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
#[cfg_attr(has_dsp, inline(always))]
#[cfg_attr(not(has_dsp), inline(never))]
pub fn fourth_powers(samples: &[i16], distance: Distance, _greatest_square: i32) -> u64 {
    let mut sum = 0;
    #[cfg(kernel = "helium")]
    let samples = helium::add_fourth_powers(&mut sum, samples, distance, _greatest_square);
    #[cfg(kernel = "dsp")]
    let samples =
        dsp::add_fourth_powers(&mut sum, samples, (1 << (31 - distance.shift), distance.start));
    let fourth = |distance: i32| u64::from((distance * distance) as u32).pow(2) as i64;
    // Unless the window is very loud, one shift to the left does for both. A loop of Arm's leaves too
    // few samples to be worth that code.
    let is_quick = cfg!(not(has_dsp)) && distance.shift <= 15;
    let (eights, ones) = if is_quick { samples.as_chunks() } else { (&[][..], samples) };
    let near = |sample: i16| (i32::from(sample) << (15 - distance.shift)) + distance.start;
    for &[a, b, c, d, e, f, g, h] in eights {
        sum += fourth(near(a)) + fourth(near(b)) + fourth(near(c)) + fourth(near(d));
        sum += fourth(near(e)) + fourth(near(f)) + fourth(near(g)) + fourth(near(h));
    }
    for &sample in ones {
        sum += fourth(distance.of(sample));
    }
    sum as u64
}
