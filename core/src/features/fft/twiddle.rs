//! The rotations that the FFT applies.

use crate::multiply::add_dot;

/// A clockwise rotation: cos in the low half and −sin in the high half, with 14 fraction bits.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Twiddle(pub i32);

/// Half the sine, and the cosine, of an eighth of a turn, with 16 fraction bits: 2¹⁶ / √8.
pub const ROOT_EIGHTH: i32 = 23_170;

/// The rotations by once, twice and three times an angle.
pub type Multiples = [Twiddle; 3];

/// Steps in a quarter turn. An FFT of up to 256 samples needs no angle in between.
const STEPS: usize = 64;
/// The bins in a batch whose angles lie between steps.
const COUNT: usize = 32;
/// The fraction bits of an angle of less than three steps, in radians.
const FINE: u32 = 18;

static TABLE: [Multiples; STEPS] = {
    const fn nearest(value: f64) -> i32 {
        (value + 0.5_f64.copysign(value)) as i32
    }
    // The cosine and sine of one step, π/128, since `cos` and `sin` cannot run at compile time.
    let (step_cos, step_sin) = (0.999_698_818_696_204_2, 0.024_541_228_522_912_288);
    let mut table = [[Twiddle(0); 3]; STEPS];
    let (mut cos, mut sin, mut angle) = (16384.0, 0.0, 0);
    while angle < 3 * STEPS {
        let mut multiple = 1;
        while multiple <= 3 {
            if angle % multiple == 0 && angle / multiple < STEPS {
                table[angle / multiple][multiple - 1] = Twiddle(pack(nearest(cos), nearest(-sin)));
            }
            multiple += 1;
        }
        (cos, sin) = (cos * step_cos - sin * step_sin, sin * step_cos + cos * step_sin);
        angle += 1;
    }
    table
};

impl Twiddle {
    /// Turned further by a small angle, given by its sine and its versine, 1 − cos.
    #[inline(always)]
    fn turned(self, sin: i32, versine: i32) -> Self {
        let change = |low, high| add_dot(1 << (FINE - 1), self.0, pack(low, high)) >> FINE;
        Self(pack(self.0 - change(versine, -sin), (self.0 >> 16) - change(sin, versine)))
    }
}

const fn pack(low: i32, high: i32) -> i32 {
    (high << 16) | (low & 0xffff)
}

/// The rotations for some neighbouring bins.
pub struct Batch<'a> {
    /// The first of the bins.
    pub first: usize,
    /// How many there are.
    pub count: usize,
    /// Each bin's rotations lie 2^`spread` on from the last's.
    pub multiples: &'a [Multiples],
    pub spread: u32,
}

/// Divides a quarter turn among 4 to 1,024 bins, a power of two, and hands out their rotations.
///
/// Only the first `needed` multiples are set. Each part is within 1.5 × 2⁻¹⁴.
#[inline(always)]
pub fn for_each_batch(bins: usize, needed: usize, room: &mut [i32], mut visit: impl FnMut(&Batch)) {
    let mut first = 0;
    while let Some(batch) = &batch(first, bins, needed, room) {
        visit(batch);
        first += batch.count;
    }
}

#[inline(never)] // It takes turns with the butterflies on the stack.
fn batch(first: usize, bins: usize, needed: usize, room: &mut [i32]) -> Option<Batch<'_>> {
    if first >= bins {
        return None;
    }
    Some(match STEPS.ilog2().checked_sub(bins.trailing_zeros()) {
        Some(spread) => Batch { first, count: bins, multiples: &TABLE, spread },
        None => {
            Batch { first, count: COUNT, multiples: finer(first, bins, needed, room)?, spread: 0 }
        }
    })
}

/// The `room` that [`for_each_batch`] needs for up to so many bins.
pub fn room_words(bins: usize) -> usize {
    if bins > STEPS { COUNT * size_of::<Multiples>() / size_of::<i32>() } else { 0 }
}

/// Works out the angles between the table's, a few at a time to spare memory.
#[inline(always)]
fn finer(first: usize, bins: usize, needed: usize, room: &mut [i32]) -> Option<&[Multiples]> {
    /// One step in radians, with `FINE` + 4 fraction bits: 2²² · π/128.
    const STEP: usize = 102_944;
    let finer = (bins / STEPS).trailing_zeros() & 7;

    let room: &mut [Multiples] =
        bytemuck::try_cast_slice_mut(room.as_chunks_mut::<3>().0).unwrap_or_default();
    let multiples = room.first_chunk_mut::<COUNT>()?;
    let entries = TABLE.get(first >> finer..(first + COUNT) >> finer)?;
    for offset in 0..1 << finer {
        for multiple in 0..needed.min(3) {
            let x = ((STEP * offset * (multiple + 1)) >> (finer + 4)) as i32;
            // 1 − cos x ≈ x²/2 and sin x ≈ x − x³/6,
            // where x³/6 = x · versine / 3 and 1/3 ≈ 85/2⁸.
            let versine = (x * x) >> (FINE + 1);
            let sin = x - ((x * versine * 85) >> (FINE + 8));
            let mut at = offset;
            for entry in entries {
                multiples[at % COUNT][multiple] = entry[multiple].turned(sin, versine);
                at += 1 << finer;
            }
        }
    }
    Some(multiples)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_circle() {
        for bins in (2..=10).map(|bits| 1 << bits) {
            let mut bin = 0;
            for_each_batch(bins, 3, &mut vec![0; room_words(bins)], |batch| {
                assert_eq!(batch.first, bin);
                for multiples in batch.multiples.iter().step_by(1 << batch.spread).take(batch.count)
                {
                    for (Twiddle(halves), multiple) in multiples.iter().zip(1..) {
                        let share = (multiple * bin) as f64 / bins as f64;
                        let (sin, cos) = (share * std::f64::consts::FRAC_PI_2).sin_cos();
                        assert!((f64::from(*halves as i16) - 16384.0 * cos).abs() < 1.5);
                        assert!((f64::from(halves >> 16) + 16384.0 * sin).abs() < 1.5);
                    }
                    bin += 1;
                }
            });
            assert_eq!(bin, bins);
        }
    }
}
