//! The sums of products that scoring spends its time in. A tuned loop takes what suits it from the
//! front of the values, and leaves the rest to the portable one.

#[cfg(tuned)]
#[cfg_attr(kernel = "thumb1", path = "thumb1.rs")]
#[cfg_attr(kernel = "dsp", path = "dsp.rs")]
#[cfg_attr(kernel = "helium", path = "helium.rs")]
#[allow(unsafe_code)]
mod tuned;

#[cfg(kernel = "helium")]
pub use tuned::{next_beyond, search_centres, subtract};

use super::square;

/// The squared distance between two vectors.
#[inline(never)]
pub fn energy(a: &[i16], b: &[i16]) -> u64 {
    let (done, sum) = core::cfg_select! {
        has_dsp => { tuned::energy(a, b) }
        _ => { (0, 0) }
    };
    a.iter().zip(b).skip(done).fold(sum, |sum, (&a, &b)| sum + u64::from(square(a, b)))
}

/// How many values at the front are no more than `most` apart. It may give too few.
#[inline(always)]
pub fn count_within(a: &[i16], b: &[i16], most: u16) -> usize {
    core::cfg_select! {
        has_dsp => { tuned::count_within(a, b, most) }
        _ => { a.iter().zip(b).take_while(|&(a, &b)| a.abs_diff(b) <= most).count() }
    }
}

/// Sets `offsets` to each value less that of `origin`, saturating. Gives the sum of their squares.
#[cfg(not(kernel = "helium"))]
#[inline(always)]
pub fn subtract(values: &[i16], origin: &[[u8; 2]], offsets: &mut [i16]) -> u64 {
    let mut energy = 0;
    for ((offset, value), &origin) in offsets.iter_mut().zip(values).zip(origin) {
        *offset = value.saturating_sub(i16::from_le_bytes(origin));
        energy += u64::from(i32::from(*offset).pow(2) as u32);
    }
    energy
}

/// Puts values in the order in which [`dot_and_norm`] reads them.
#[inline(always)]
pub fn arrange(_values: &mut [i16]) {
    #[cfg(kernel = "dsp")]
    tuned::arrange(_values);
}

/// The sum of each arranged value times its `i8` count, and the sum of the counts' squares. There
/// must be as many counts as values, and no more than 64.
#[inline(always)]
pub fn dot_and_norm(values: &[i16], counts: &[u8]) -> (i32, i32) {
    let Some(counts) = counts.get(..values.len()) else { return (0, 0) };
    let add = |(dot, norm): (i32, i32), (&value, &count): (&i16, &u8)| {
        let count = i32::from(count as i8);
        (dot + i32::from(value) * count, norm + count * count)
    };
    let (done, sums) = core::cfg_select! {
        tuned => { tuned::dot_and_norm(values, counts) }
        _ => {{
            // Four to a turn of the loop, which otherwise costs as much as the products.
            let fours = values.as_chunks().0.iter().zip(counts.as_chunks().0);
            let sums = fours.fold((0, 0), |sums, ([a, b, c, d], [e, f, g, h])| {
                add(add(add(add(sums, (a, e)), (b, f)), (c, g)), (d, h))
            });
            (values.len() & !3, sums)
        }}
    };
    let (values, counts) = values.get(done..).zip(counts.get(done..)).unwrap_or_default();
    values.iter().zip(counts).fold(sums, add)
}
