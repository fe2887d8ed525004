//! Sums over bins, from words that each hold the total power of the bins before them.

use core::ops::Range;

use crate::multiply::add_unsigned_product;

#[inline(always)]
pub fn sums_from(totals: &[i32], first: usize) -> Option<impl FnMut(usize) -> Option<u32>> {
    let mut below = *totals.get(first)?;
    Some(move |edge: usize| {
        let before = core::mem::replace(&mut below, *totals.get(edge)?);
        Some(below.wrapping_sub(before) as u32)
    })
}

/// A bin at distance `n` from the first is in the sums that start at each of the `n` bins after the
/// first. So the moment is the sum of those sums, and takes no multiplication.
#[inline(always)]
pub fn sum_and_moment(totals: &[i32], bins: Range<usize>) -> Option<(u32, u64)> {
    let [first, inner @ .., end] = totals.get(bins.start..bins.end + 1)? else { return None };
    let up_to_end = |total: &i32| end.wrapping_sub(*total) as u32;
    let (mut moment, mut rest) = (0, inner);
    while let [a, b, c, d, later @ ..] = rest {
        moment = add_word(add_word(moment, up_to_end(a)), up_to_end(b));
        (moment, rest) = (add_word(add_word(moment, up_to_end(c)), up_to_end(d)), later);
    }
    for total in rest {
        moment = add_word(moment, up_to_end(total));
    }
    Some((up_to_end(first), moment))
}

/// With Arm's DSP extension, a product with one adds a word to 64 bits in one instruction.
#[inline(always)]
fn add_word(sum: u64, word: u32) -> u64 {
    add_unsigned_product(sum as i64, word as i32, 1) as u64
}
