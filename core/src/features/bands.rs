//! From a window's frames to the logarithms of their bands.

use bytemuck::cast;

use super::feature::LOG_ONE;
use super::fft16::{self, Rotations};
use super::fold::{Energy, Fold, sum_rectangles};
use super::log::{log2, write_half_logarithms};
use super::moments::Input;
use super::spectrum::{Frames, Spectrum};

/// What takes a frame to its bands, with the table that it may need.
pub type Folding = (Fold, Option<&'static Rotations>);

/// The energy that one count² makes in a frame that needs no padding, over 2¹². A squared bin has
/// 28 fraction bits, the taper keeps 3/8 of the power, and half of that is in the mirrored bins.
const UNIT: u32 = 3 << 12;
/// Its logarithm as `log2` gives it, with those 12 doublings.
const LOG_UNIT: i32 = 25 * LOG_ONE + 38_335;

/// The added noise, 1/4 count², is shared among the 2^`bits` half bins.
fn noise(unit: u32, bits: u32) -> u32 {
    unit << 10 >> bits
}

/// [`measure`] for a spectrum that [is plain](Spectrum::is_plain).
#[inline(always)]
pub fn measure_plain(
    spectrum: &Spectrum,
    rotations: Option<&'static Rotations>,
    input: &mut Input,
    out: &mut [i32],
    scratch: &mut [i32],
) -> Option<()> {
    let (room, work) = scratch.split_at_mut_checked(2 * out.len())?;
    let powers = fft16::powers(input.samples, input.extremes(), rotations?, work)?;
    let noise = noise(UNIT, spectrum.frame.trailing_zeros() & 15);
    sum_rectangles(spectrum, &powers, noise, room.as_chunks_mut().0);
    write_half_logarithms(room.as_chunks().0, LOG_UNIT, out);
    Some(())
}

/// Writes the features of `spectrum`.
///
/// `state` is a word that says whether the rest holds the previous window's kept frames, and then
/// their energies, oldest first.
#[inline(never)]
pub fn measure(
    spectrum: &Spectrum,
    (fold, rotations): Folding,
    input: &mut Input,
    state: &mut [i32],
    mut out: &mut [i32],
    scratch: &mut [i32],
) -> Option<()> {
    let (samples, bands) = (input.samples, spectrum.band_count());
    let (work, totals) = scratch.split_at_mut_checked(spectrum.frame_words())?;
    let frame_count = spectrum.frame_count(samples.len() as u16);
    let averaged = if spectrum.frames == Frames::Averaged { frame_count as u32 } else { 1 };
    // A frame's energy is under 2⁵⁸, so 64 frames or more must shrink to add up.
    let shrink = (averaged >> 5 | 1).ilog2() & 15;

    // The zeros that pad a frame have no energy.
    let bits = spectrum.fft_len().trailing_zeros() & 15;
    let unit = (UNIT * u32::from(spectrum.frame)) >> bits;
    let log_unit = log2((unit * averaged).into()) + (12 - shrink as i32) * LOG_ONE;
    let noise = noise(unit, bits);

    let (is_filled, kept) = match state {
        [is_filled, kept @ ..] => (core::mem::replace(is_filled, 1) != 0, kept.as_chunks_mut().0),
        [] => (false, Default::default()),
    };
    for later_frames in (0..frame_count).rev() {
        let earlier_frames = frame_count - 1 - later_frames;
        let mut energies = match kept.get(earlier_frames * bands..(earlier_frames + 1) * bands) {
            Some(known) if is_filled => copy(known, work.as_chunks_mut().0),
            _ if samples.len() == spectrum.frame.into() => {
                fold(spectrum, input, noise, rotations, work)?
            }
            _ => {
                let end = samples.len().wrapping_sub(later_frames * usize::from(spectrum.stride));
                let frame = samples.get(end.wrapping_sub(spectrum.frame.into())..end)?;
                fold(spectrum, &mut Input::new(frame), noise, rotations, work)?
            }
        };
        // A frame moves towards the front, to a place that has been read already.
        if let Some(place) = kept.len().checked_sub((later_frames + 1) * bands) {
            copy(energies, kept.get_mut(place..)?);
        }
        if averaged > 1 {
            let totals: &mut [Energy] = totals.as_chunks_mut().0;
            for (total, &energy) in totals.iter_mut().zip(energies) {
                let before = if earlier_frames == 0 { 0 } else { cast(*total) };
                *total = cast(before + (cast::<_, u64>(energy) >> shrink));
            }
            energies = totals.get(..bands).filter(|_| later_frames == 0).unwrap_or_default();
        }
        write_half_logarithms(energies, log_unit, out.split_off_mut(..energies.len())?);
    }
    Some(())
}

/// The values are hidden from the compiler, which would otherwise link a kilobyte of `memcpy`.
#[inline(never)]
fn copy<'t>(from: &[Energy], to: &'t mut [Energy]) -> &'t [Energy] {
    #[cfg(kernel = "helium")]
    super::passes::copy(from.as_flattened(), to.as_flattened_mut());
    #[cfg(not(kernel = "helium"))]
    for (to, &[low, high]) in to.iter_mut().zip(from) {
        *to = [core::hint::black_box(low), high];
    }
    to.get(..from.len()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_spectrum_has_the_unit_of_any_other() {
        assert_eq!(LOG_UNIT, log2(UNIT.into()) + 12 * LOG_ONE);
    }
}
