//! The power spectrum of real samples in 16-bit arithmetic, with one scale for the whole frame.
//!
//! A complex point is one word, so a DSP instruction works on both parts and a Helium vector on
//! four points. The price is rounding noise that follows the frame's range, where the 32-bit FFT
//! has none to speak of. `docs/features.md` gives its level.
//!
//! ```text
//! samples → spread → radix-4 passes → separate → taper → Powers
//! ```
//!
//! The passes go back and forth between two buffers and sort as they go (Stockham's order), so
//! nothing is bit-reversed. The Hann taper comes last, where it needs no multiplication: it turns
//! each bin into itself less the mean of its neighbours.

/// Assembly that names a macro's arguments. Each bracket stays short enough to be one line.
#[cfg(all(tuned, target_arch = "arm"))]
macro_rules! lines {
    ($([$($token:tt)*])*) => { concat!($(stringify!($($token)*), "\n"),*) };
}

#[cfg_attr(kernel = "thumb1", path = "loops_thumb1.rs")]
#[cfg_attr(kernel = "dsp", path = "loops_dsp.rs")]
#[cfg_attr(kernel = "helium", path = "loops_helium.rs")]
#[cfg_attr(kernel = "riscv", path = "loops_riscv.rs")]
mod loops;
mod point;
#[cfg(not(kernel = "helium"))]
mod totals;
mod twiddle;

use core::ops::Range;

use point::{Point, pack, unpack};
pub use twiddle::{LONGEST, MAX_FRAME, Rotations, SHORT_FRAME};

/// The shortest frame. Every loop then has a whole vector of points to work on.
pub const MIN_FRAME: u16 = 32;
/// The most doublings of a faint frame. The bins then have the 32-bit FFT's fraction bits.
const MAX_DOUBLINGS: u32 = 13;

/// The working memory for a frame: two buffers, each with two points to spare.
pub fn scratch_words(frame: usize) -> usize {
    frame + 4
}

/// The two buffers of a transform, and how far it has got. The tuned loops rely on what is stated
/// here.
struct Buffers<'s> {
    /// Holds the points so far. Both buffers have `points + 2`.
    from: &'s mut [Point],
    to: &'s mut [Point],
    /// Half of a frame whose length is a power of two from [`MIN_FRAME`] up.
    points: usize,
    /// The transforms that a pass leaves: a power of four, and no more than a quarter of the points.
    interleaved: usize,
    /// They serve `spacing` times as many points.
    rotations: &'static Rotations,
    spacing: usize,
}

/// How samples are stretched over the range of a point's part, ±2¹⁴. That leaves room to turn it.
#[derive(Clone, Copy)]
struct Spread {
    /// An even number that no sample is below. The mean is dropped later, so any offset will do.
    least: i16,
    /// The distances from it still fit 16 bits after this many.
    doublings: u32,
}

/// The power in bins 0 to N/2 of a tapered frame. All together are under 2³².
#[derive(Clone, Copy)]
pub struct Powers<'s> {
    /// In whichever form the loops add them up fastest.
    words: &'s [i32],
    /// What a power is multiplied by to be in the 32-bit FFT's unit.
    unit: u32,
    /// Its logarithm.
    #[cfg(kernel = "thumb1")]
    shift: u32,
}

impl Powers<'_> {
    /// A sum of powers, in the 32-bit FFT's unit.
    #[inline(always)]
    pub fn energy(&self, power: u32) -> u64 {
        core::cfg_select! {
            // A Cortex-M0 has no 64-bit product.
            kernel = "thumb1" => {
                u64::from(power >> 1 >> (31 - self.shift)) << 32 | u64::from(power.wrapping_mul(self.unit))
            }
            _ => { u64::from(power) * u64::from(self.unit) }
        }
    }

    /// What gives the sum up to one edge after another, the first time from this bin.
    #[inline(always)]
    pub fn sums_from(&self, first: usize) -> Option<impl FnMut(usize) -> Option<u32>> {
        loops::sums_from(self.words, first)
    }

    /// The sum, and the sum with each bin's power multiplied by its distance from the first.
    #[inline(always)]
    pub fn sum_and_moment(&self, bins: Range<usize>) -> Option<(u32, u64)> {
        loops::sum_and_moment(self.words, bins)
    }
}

/// The powers of a frame whose samples lie within `extremes`, if its length and `scratch` suit.
#[inline(never)]
pub fn powers<'s>(
    samples: &[i16],
    extremes: [i16; 2],
    rotations: &'static Rotations,
    scratch: &'s mut [i32],
) -> Option<Powers<'s>> {
    let (frame, points) = (samples.len(), samples.len() / 2);
    if !frame.is_power_of_two() || frame < MIN_FRAME.into() || points > rotations.points() {
        return None;
    }
    let (from, rest) = scratch.split_at_mut_checked(points + 2)?;
    let spacing = rotations.points() >> points.trailing_zeros();
    // One radix-2 pass, if any, leaves a power of four for the others.
    let merge_halves = points.trailing_zeros() % 2 == 1;
    let (to, interleaved) = (rest.get_mut(..points + 2)?, points >> (2 + u32::from(merge_halves)));
    let mut buffers = Buffers { from, to, points, interleaved, rotations, spacing };

    let least = extremes[0] & !1;
    let doublings = extremes[1].abs_diff(least).leading_zeros().min(MAX_DOUBLINGS);
    loops::spread(samples, Spread { least, doublings }, merge_halves, &mut buffers);
    while buffers.interleaved > 0 {
        loops::merge_fours(&mut buffers);
        core::mem::swap(&mut buffers.from, &mut buffers.to);
        buffers.interleaved /= 4;
    }
    loops::separate(&mut buffers);
    set_ends(buffers.from)?;
    loops::taper(&mut buffers);
    let shift = 2 * (MAX_DOUBLINGS - doublings);
    Some(Powers {
        words: buffers.to,
        unit: 1 << shift,
        #[cfg(kernel = "thumb1")]
        shift,
    })
}

/// Point 0 holds the sums of the even and the odd samples. Their difference is the bin at half the
/// rate, and their sum is the mean, which is dropped. The bin beyond mirrors the one before.
#[inline(always)]
fn set_ends(bins: &mut [Point]) -> Option<()> {
    let [first, .., before, half_rate, beyond] = bins else { return None };
    let ([even, odd], [re, im]) = (unpack(*first), unpack(*before));
    let difference = (even - odd).clamp(i16::MIN.into(), i16::MAX.into());
    (*first, *half_rate, *beyond) = (0, pack([difference, 0]), pack([re, -im]));
    Some(())
}
