//! Sums over bins, from words that each hold the total power of the bins before them.

use core::ops::Range;

#[inline(always)]
pub fn sum(totals: &[i32], bins: Range<usize>) -> Option<u32> {
    Some(totals.get(bins.end)?.wrapping_sub(*totals.get(bins.start)?) as u32)
}

/// A bin at distance `n` from the first is in the sums that start at each of the `n` bins after the
/// first. So the moment is the sum of those sums, and takes no multiplication.
#[inline(always)]
pub fn sum_and_moment(totals: &[i32], bins: Range<usize>) -> Option<(u32, u64)> {
    let [first, inner @ .., end] = totals.get(bins.start..bins.end + 1)? else { return None };
    let up_to_end = |total: &i32| u64::from(end.wrapping_sub(*total) as u32);
    let (fours, ones) = inner.as_chunks();
    let of_four =
        |[a, b, c, d]: &[i32; 4]| up_to_end(a) + up_to_end(b) + up_to_end(c) + up_to_end(d);
    let moment = fours.iter().map(of_four).sum::<u64>() + ones.iter().map(up_to_end).sum::<u64>();
    Some((up_to_end(first) as u32, moment))
}
