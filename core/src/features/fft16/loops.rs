//! The 16-bit FFT's loops for any CPU. They define the results.
//!
//! No point is ever further than 2¹⁴·√2 from zero, since every sum is halved. So none overflows.

use super::point::{Point, pack, unpack};
use super::{Buffers, Spread};

type Complex = [i32; 2];

/// Makes a point of each two samples, in `from`. With `merge_halves`, each point of the first half
/// and its partner in the second then become their two-point transform.
#[inline(never)]
pub fn spread(samples: &[i16], spread: Spread, merge_halves: bool, buffers: &mut Buffers) {
    let part =
        |x: i16| (((i32::from(x) - i32::from(spread.least)) << spread.doublings) >> 1) - 16384;
    let Some(([early, late], [front, back])) =
        halves(samples.as_chunks().0).zip(halves_mut(buffers.from, buffers.points))
    else {
        return;
    };
    for ((&[a, b], &[c, d]), (front, back)) in
        early.iter().zip(late).zip(front.iter_mut().zip(back))
    {
        let mut pair = [[part(a), part(b)], [part(c), part(d)]];
        if merge_halves {
            pair = halved_sum_and_difference(pair[0], pair[1]);
        }
        (*front, *back) = (pack(pair[0]), pack(pair[1]));
    }
}

/// Merges transforms four at a time, from `from` into `to`, so that `interleaved` are left. In both
/// buffers, the transforms' bins 0 come first, then their bins 1, and so on.
#[inline(never)]
pub fn merge_fours(buffers: &mut Buffers) {
    let (from, to, quarter) = (&*buffers.from, &mut *buffers.to, buffers.points / 4);
    let (spacing, interleaved) = (buffers.spacing, buffers.interleaved);
    for index in 0..quarter {
        // The bin times `interleaved`, which is also the angle in `1 / points` of a turn.
        let angle = index & !(interleaved - 1);
        let input = |r: usize| from.get(index + 3 * angle + r * interleaved).copied().map(unpack);
        let (Some(a), Some(b), Some(c), Some(d), Some(&[once, twice, thrice])) = (
            input(0),
            input(1),
            input(2),
            input(3),
            buffers.rotations.multiples().get(angle * spacing),
        ) else {
            return;
        };
        let [even_sum, even_difference] = halved_sum_and_difference(a, turn(c, twice));
        let [odd_sum, [re, im]] = halved_sum_and_difference(turn(b, once), turn(d, thrice));
        let [a, c] = halved_sum_and_difference(even_sum, odd_sum);
        let [b, d] = halved_sum_and_difference(even_difference, [im, -re]);
        let mut output =
            |q: usize, value| to.get_mut(index + q * quarter).map(|it| *it = pack(value));
        let _ = (output(0, a), output(1, b), output(2, c), output(3, d));
    }
}

/// Turns points 1 and up of `from` into the bins of the real samples. Each point and its mirror
/// image hold one bin of the even samples and one of the odd samples.
#[inline(never)]
pub fn separate(buffers: &mut Buffers) {
    let (bins, points) = (&mut *buffers.from, buffers.points);
    let spacing = buffers.spacing;
    for bin in 1..points / 2 + 1 {
        let (Some(&low), Some(&high), Some(&twiddle)) = (
            bins.get(bin),
            bins.get(points - bin),
            buffers.rotations.separating().get(bin * spacing),
        ) else {
            return;
        };
        let [re, im] = unpack(high);
        let [even, odd] = halved_sum_and_difference(unpack(low), [re, -im]);
        let odd = turn(odd, twiddle);
        let mut output = |at: usize, value| bins.get_mut(at).map(|it| *it = pack(value));
        output(bin, [even[0] + odd[0], even[1] + odd[1]]);
        output(points - bin, [even[0] - odd[0], odd[1] - even[1]]);
    }
}

/// Tapers bins 1 and up of `from`. Each word of `to` gets the total power of the bins before it.
#[inline(never)]
pub fn taper(buffers: &mut Buffers) {
    let ([first, second, later @ ..], [zeroth, one, totals @ ..]) =
        (&*buffers.from, &mut *buffers.to)
    else {
        return;
    };
    let (mut before, mut bin, mut total) = (unpack(*first), unpack(*second), 0i32);
    (*zeroth, *one) = (0, 0);
    for (slot, &after) in totals.iter_mut().zip(later) {
        let after = unpack(after);
        // Only a full-scale tone at half the rate can wrap, to a value with much the same square.
        let square = |i: usize| i32::from((bin[i] - ((before[i] + after[i]) >> 1)) as i16).pow(2);
        total = total.wrapping_add(square(0)).wrapping_add(square(1));
        (*slot, before, bin) = (total, bin, after);
    }
}

pub use super::totals::{sum_and_moment, sums_from};

#[inline(always)]
fn halved_sum_and_difference(a: Complex, b: Complex) -> [Complex; 2] {
    [[(a[0] + b[0]) >> 1, (a[1] + b[1]) >> 1], [(a[0] - b[0]) >> 1, (a[1] - b[1]) >> 1]]
}

#[inline(always)]
fn turn([re, im]: Complex, twiddle: Point) -> Complex {
    let [cos, sin] = unpack(twiddle);
    [(re * cos - im * sin) >> 15, (re * sin + im * cos) >> 15]
}

fn halves<T>(all: &[T]) -> Option<[&[T]; 2]> {
    all.split_at_checked(all.len() / 2).map(Into::into)
}

fn halves_mut<T>(all: &mut [T], len: usize) -> Option<[&mut [T]; 2]> {
    all.split_at_mut_checked(len / 2).map(Into::into)
}
