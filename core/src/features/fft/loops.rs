//! The FFT's inner loops, for any CPU.

use super::complex::{Complex, conjugate, four_point, shrink, sum_and_difference, times_minus_i};
use super::taper::Taper;
use super::twiddle::{Batch, ROOT_EIGHTH, Twiddle};
use crate::multiply::{add_times_high, times_high, times_low};

/// Tapers each four samples into two points, at their indices with the bits reversed.
pub fn scatter(fours: &[[i16; 4]], taper: &mut Taper, points: &mut [Complex]) {
    // Neighbouring points land half the array apart, and so share one reversal.
    let (front, back) = points.split_at_mut(points.len() / 2);
    let (mut at, top_bit) = (0, front.len() / 2);
    for &[a, b, c, d] in fours {
        let (Some(first), Some(second)) = (front.get_mut(at), back.get_mut(at)) else { return };
        *first = [taper.apply(a), taper.apply(b)];
        *second = [taper.apply(c), taper.apply(d)];
        // Counts up backwards: the carry runs from the top bit down.
        let mut bit = top_bit;
        while at & bit != 0 {
            (at, bit) = (at ^ bit, bit >> 1);
        }
        at |= bit;
    }
}

/// Transforms each eight points, given in bit-reversed order, and halves them.
pub fn transform_eights(eights: &mut [[Complex; 8]]) {
    let average = |a: Complex, b: Complex| {
        let half_sum = shrink(sum_and_difference(a, b)[0], 1);
        [half_sum, sum_and_difference(half_sum, b)[1]]
    };
    let half_turned_an_eighth =
        |[re, im]: Complex| [times_low(im + re, ROOT_EIGHTH), times_low(im - re, ROOT_EIGHTH)];
    for [a, b, c, d, e, f, g, h] in eights {
        [*a, *b, *c, *d] = four_point([*a, *b, *c, *d]);
        [*e, *f, *g, *h] = four_point([*e, *f, *g, *h]);
        [*a, *e] = average(*a, *e);
        [*b, *f] = sum_and_difference(shrink(*b, 1), half_turned_an_eighth(*f));
        [*c, *g] = average(*c, times_minus_i(*g));
        [*d, *h] = sum_and_difference(shrink(*d, 1), times_minus_i(half_turned_an_eighth(*h)));
    }
}

/// Merges the four transforms that lie one after another in `block`, at the bins of `batch`.
#[inline(never)]
pub fn merge_four(block: &mut [Complex], batch: &Batch) {
    let (front, back) = block.split_at_mut(block.len() / 2);
    let (a, b) = front.split_at_mut(front.len() / 2);
    let (c, d) = back.split_at_mut(back.len() / 2);
    for (index, bin) in (batch.first..batch.first + batch.count).enumerate() {
        let points = (a.get_mut(bin), b.get_mut(bin), c.get_mut(bin), d.get_mut(bin));
        let (Some(a), Some(b), Some(c), Some(d)) = points else { return };
        let Some(&[once, twice, thrice]) = batch.multiples.get(index << batch.spread) else {
            return;
        };
        let turned = [shrink(*a, 2), turn(*b, twice), turn(*c, once), turn(*d, thrice)];
        [*a, *b, *c, *d] = four_point(turned);
    }
}

/// Separates each bin of `batch` from its mirror image at the other end of `bins`.
#[inline(never)]
pub fn separate(bins: &mut [Complex], batch: &Batch) {
    let (front, back) = bins.split_at_mut(bins.len() / 2);
    for (index, bin) in (batch.first..batch.first + batch.count).enumerate() {
        let mirrored = back.len().wrapping_sub(bin + 1);
        let (Some(low), Some(high)) = (front.get_mut(bin), back.get_mut(mirrored)) else { return };
        let Some(&[once, ..]) = batch.multiples.get(index << batch.spread) else { return };
        let [even, odd] = sum_and_difference(*low, conjugate(*high));
        let [sum, difference] = sum_and_difference(shrink(even, 2), turn(times_minus_i(odd), once));
        (*low, *high) = (sum, conjugate(difference));
    }
}

/// A quarter of the point, rotated.
#[inline(always)]
fn turn([re, im]: Complex, Twiddle(halves): Twiddle) -> Complex {
    [
        times_low(re, halves) - times_high(im, halves),
        add_times_high(times_low(im, halves), re, halves),
    ]
}
