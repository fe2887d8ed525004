//! The sums of products that scoring spends its time in. A tuned loop takes what suits it from the
//! front of the values, and leaves the rest to the portable one.

#[cfg(tuned)]
#[cfg_attr(kernel = "thumb1", path = "thumb1.rs")]
#[cfg_attr(kernel = "dsp", path = "dsp.rs")]
#[cfg_attr(kernel = "helium", path = "helium.rs")]
#[cfg_attr(kernel = "riscv", path = "riscv.rs")]
#[allow(unsafe_code)]
mod tuned;

#[cfg(kernel = "helium")]
pub use tuned::search_centres;

use super::square;

/// The squared distance between two vectors.
#[inline]
pub fn energy(a: &[i16], b: &[i16]) -> u64 {
    let (done, sum) = core::cfg_select! {
        has_dsp => { tuned::energy(a, b) }
        _ => { (0, 0) }
    };
    let (a, b) = a.get(done..).zip(b.get(done..)).unwrap_or_default();
    a.iter().zip(b).fold(sum, |sum, (&a, &b)| sum + u64::from(square(a, b)))
}

/// How many values at the front are no more than `most` apart. It may give too few.
#[inline(always)]
pub fn count_within(a: &[i16], b: &[i16], most: u16) -> usize {
    core::cfg_select! {
        has_dsp => { tuned::count_within(a, b, most) }
        _ => { a.iter().zip(b).take_while(|&(a, &b)| a.abs_diff(b) <= most).count() }
    }
}

/// The greatest `Limit::deviation` of up to 32 features, and a bit for each that is `Limit::UNUSUAL`.
#[inline(always)]
pub fn survey(limits: &[[u8; 4]], features: &[i16]) -> (u32, u32) {
    core::cfg_select! {
        any(has_dsp, kernel = "riscv") => { tuned::survey(limits, features) }
        _ => {
            let (mut greatest, mut unusual) = (0, 0);
            for (limit, &feature) in limits.iter().zip(features).rev() {
                let deviation = super::Limit::parse(limit).deviation(feature);
                greatest = greatest.max(deviation);
                unusual = unusual << 1 | u32::from(deviation >= super::Limit::UNUSUAL);
            }
            (greatest, unusual)
        }
    }
}

/// Sets `offsets` to each value less that of `origin`, saturating, in the order in which
/// [`dot_and_norm`] reads them. Gives the sum of their squares.
#[inline(always)]
pub fn subtract(values: &[i16], origin: &[[u8; 2]], offsets: &mut [i16]) -> u64 {
    let (done, mut energy) = core::cfg_select! {
        has_dsp => { tuned::subtract(values, origin, offsets) }
        _ => { (0, 0) }
    };
    let rest = offsets.get_mut(done..).zip(values.get(done..).zip(origin.get(done..)));
    let (offsets, (values, origin)) = rest.unwrap_or_default();
    for ((offset, &value), &origin) in offsets.iter_mut().zip(values).zip(origin) {
        let difference = i32::from(value) - i32::from(i16::from_le_bytes(origin));
        *offset = i16::try_from(difference).unwrap_or_else(|_| {
            core::hint::cold_path();
            if difference < 0 { i16::MIN } else { i16::MAX }
        });
        energy += u64::from(i32::from(*offset).pow(2) as u32);
    }
    energy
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
        any(has_dsp, kernel = "thumb1") => { tuned::dot_and_norm(values, counts) }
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

/// Whether this CPU has a loop that gives up on a centre early. Helium measures a whole one as soon.
pub const RULES_OUT: bool = cfg!(all(tuned, not(kernel = "helium")));

#[cfg(not(all(tuned, not(kernel = "helium"))))]
#[inline(always)]
pub fn skip_far<'c>(_values: &[i16], centres: &'c [u8], _earlier: u32, _bound: u64) -> &'c [u8] {
    centres
}

/// What a loop needs that rules centres out. It gives the first that it cannot, or the end of them.
///
/// After every eight values, it weighs `earlier`, the squared radius and the squared distance so far.
/// A code begins with the directions in which windows differ most, so that is soon too much for most
/// centres. A sum that wraps at 32 bits is too small, and so rules none out wrongly.
///
/// # Safety
///
/// The values must be whole eights, and not none. Each centre up to `last` must have its three bytes
/// and a count for each value, and there must be one.
#[cfg(all(tuned, not(kernel = "helium")))]
pub struct Screen {
    values: core::ops::Range<*const i16>,
    centre: *const u8,
    last: *const u8,
    stride: usize,
    earlier: u32,
    /// A centre is out if its weighted sum over 2²⁰ is more than this.
    bound: u32,
}

/// Gives `centres` from the first one that might have a weighted total below `bound`, or from any
/// earlier one. The values are arranged offsets.
#[cfg(all(tuned, not(kernel = "helium")))]
#[inline(always)]
pub fn skip_far<'c>(values: &[i16], centres: &'c [u8], earlier: u32, bound: u64) -> &'c [u8] {
    let (stride, values) = (3 + values.len(), values.as_chunks::<8>().0.as_flattened());
    let (Some(last), Ok(bound), false) =
        (centres.len().checked_sub(stride), u32::try_from(bound >> 20), values.is_empty())
    else {
        return centres;
    };
    let (values, centre) = (values.as_ptr_range(), centres.as_ptr());
    let screen = Screen { values, centre, last: centre.wrapping_add(last), stride, earlier, bound };
    #[allow(unsafe_code)]
    // SAFETY: a whole stride lies beyond `last`, and the values were cut to eights.
    let found = unsafe { tuned::skip_far(screen) };
    centres.get(found.addr().wrapping_sub(centre.addr())..).unwrap_or_default()
}
