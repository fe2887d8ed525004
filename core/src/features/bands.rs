//! From a window's frames to the logarithms of their bands.

use bytemuck::cast;

use super::feature::LOG_ONE;
use super::fft16;
use super::fold::{Energy, Fold, sum_rectangles};
use super::kernels::Work;
use super::log::{log2, write_half_logarithms};
use super::moments::Input;
use super::spectrum::{Frames, Spectrum};

/// The energy that one count² makes in a frame that needs no padding, over 2¹². A squared bin has
/// 28 fraction bits, the taper keeps 3/8 of the power, and half of that is in the mirrored bins.
const UNIT: u32 = 3 << 12;
/// Its logarithm as `log2` gives it, with those 12 doublings.
const LOG_UNIT: i32 = 25 * LOG_ONE + 38_334;

/// The added noise, 1/4 count², is shared among the 2^`bits` half bins.
fn noise(unit: u32, bits: u32) -> u32 {
    unit << 10 >> bits
}

/// [`measure`] for a spectrum that [is plain](Spectrum::is_plain).
#[inline(always)]
pub fn measure_plain(spectrum: &Spectrum, work: &mut Work) -> Option<()> {
    let Work { input, out, scratch, kernels, .. } = work;
    let (room, scratch) = scratch.split_at_mut_checked(2 * out.len())?;
    let powers = fft16::powers(input.samples, input.extremes(), kernels.rotations?, scratch)?;
    let noise = noise(UNIT, spectrum.frame.trailing_zeros() & 15);
    sum_rectangles(spectrum, &powers, noise, room.as_chunks_mut().0);
    write_half_logarithms(room.as_chunks().0, LOG_UNIT, out);
    Some(())
}

/// Writes the features of `spectrum`, whose frames `fold` takes to their bands.
///
/// The state is a word that says whether the rest holds the previous window's kept frames, and then
/// their energies, oldest first. The steps are never inlined, so that they take turns with the stack.
#[inline(always)]
pub fn measure(spectrum: &Spectrum, fold: Fold, work: &mut Work) -> Option<()> {
    let count = spectrum.frame_count(work.input.samples.len() as u16);
    for earlier in 0..count {
        let place = Place { earlier: earlier as u16, later: (count - 1 - earlier) as u16 };
        if recall_frame(spectrum, place, work).is_none() {
            fold_frame(spectrum, place, fold, work)?;
        }
        take_frame(spectrum, place, work)?;
    }
    work.state.first_mut().into_iter().for_each(|is_filled| *is_filled = 1);
    Some(())
}

/// How many of a window's frames come before one, and after it.
#[derive(Clone, Copy)]
struct Place {
    earlier: u16,
    later: u16,
}

/// The [`UNIT`] of a spectrum's frames, and the bits of its FFT's length. Padding has no energy.
fn unit(spectrum: &Spectrum) -> (u32, u32) {
    let bits = spectrum.fft_len().trailing_zeros() & 15;
    ((UNIT * u32::from(spectrum.frame)) >> bits, bits)
}

/// Puts a frame's energies at the front of the scratch space, if the previous window has kept them.
#[inline(never)]
fn recall_frame(spectrum: &Spectrum, place: Place, work: &mut Work) -> Option<()> {
    let ([1, kept @ ..], bands) = (&*work.state, spectrum.band_count()) else { return None };
    let known = kept.as_chunks().0.get(usize::from(place.earlier) * bands..)?.get(..bands)?;
    copy(known, work.scratch.as_chunks_mut().0);
    Some(())
}

/// Works them out instead.
#[inline(never)]
fn fold_frame(spectrum: &Spectrum, place: Place, fold: Fold, work: &mut Work) -> Option<()> {
    let (samples, length) = (work.input.samples, usize::from(spectrum.frame));
    let end = samples.len().wrapping_sub(usize::from(place.later) * usize::from(spectrum.stride));
    let part = &mut Input::new(samples.get(end.wrapping_sub(length)..end)?);
    // A frame that is the whole window shares its moments with the other blocks.
    let frame = if samples.len() == length { &mut work.input } else { part };
    let (unit, bits) = unit(spectrum);
    let scratch = work.scratch.get_mut(..spectrum.frame_words())?;
    fold(spectrum, frame, noise(unit, bits), work.kernels.rotations, scratch)
}

/// Keeps the energies at the front of the scratch space if the next window needs them, and adds them
/// to the features.
#[inline(never)]
fn take_frame(spectrum: &Spectrum, Place { earlier, later }: Place, work: &mut Work) -> Option<()> {
    let (bands, [earlier, later]) = (spectrum.band_count(), [earlier, later].map(usize::from));
    let (front, totals) = work.scratch.split_at_mut_checked(spectrum.frame_words())?;
    let mut energies = front.as_chunks().0.get(..bands)?;
    // A frame moves towards the front, to a place that has been read already.
    let kept = work.state.get_mut(1..).unwrap_or_default().as_chunks_mut().0;
    if let Some(place) = kept.len().checked_sub((later + 1) * bands) {
        copy(energies, kept.get_mut(place..)?);
    }

    let is_averaged = spectrum.frames == Frames::Averaged;
    let averaged = if is_averaged { (earlier + 1 + later) as u32 } else { 1 };
    // A frame's energy is under 2⁵⁸, so 64 frames or more must shrink to add up.
    let shrink = (averaged >> 5 | 1).ilog2() & 15;
    if averaged > 1 {
        let totals: &mut [Energy] = totals.as_chunks_mut().0;
        for (total, &energy) in totals.iter_mut().zip(energies) {
            let before = if earlier == 0 { 0 } else { cast(*total) };
            *total = cast(before + (cast::<_, u64>(energy) >> shrink));
        }
        if later > 0 {
            return Some(());
        }
        energies = totals.get(..bands)?;
    }
    let log_unit = match unit(spectrum).0 * averaged {
        UNIT if shrink == 0 => LOG_UNIT,
        unit => log2(unit.into()) + (12 - shrink as i32) * LOG_ONE,
    };
    let out = work.out.get_mut(if is_averaged { 0 } else { earlier * bands }..)?;
    write_half_logarithms(energies, log_unit, out);
    Some(())
}

/// The values are hidden from the compiler, which would otherwise link a kilobyte of `memcpy`.
#[inline(never)]
fn copy(from: &[Energy], to: &mut [Energy]) {
    #[cfg(kernel = "helium")]
    super::passes::copy(from.as_flattened(), to.as_flattened_mut());
    #[cfg(not(kernel = "helium"))]
    for (to, &[low, high]) in to.iter_mut().zip(from) {
        *to = [core::hint::black_box(low), high];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_spectrum_has_the_unit_of_any_other() {
        assert_eq!(LOG_UNIT, log2(UNIT.into()) + 12 * LOG_ONE);
    }
}
