//! The RMS of an acceleration's integral over a band: the vibration velocity of ISO 20816.
//!
//! Integrating divides each frequency's amplitude by that frequency, so the velocity's power is the
//! sum of the bins' powers, each over its number squared.

use serde::{Deserialize, Serialize};

use super::feature::LOG_ONE;
use super::fft::{self, Complex, Taper};
use super::log::log2;
use super::moments::Input;
use super::spectrum::{MAX_FRAME, MIN_FRAME};
use crate::error::{Error, require};
use crate::multiply::add_square;

/// The band's edges count in this fraction of a bin.
const PER_BIN: u32 = 16;
/// The weights are this number over five times a bin's number squared. With [`PER_BIN`] of it, they
/// just fit 32 bits.
const WEIGHT_ONE: u32 = (1 << 28) - 1;
/// A gain lies within this of one. With an energy of under 64 doublings, a feature is within 2²³.
const LOG_GAIN_REACH: i32 = 32 * LOG_ONE;

/// The velocity of a channel that is an acceleration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Velocity {
    /// Samples in a frame. Frames overlap by half, and the last ends with the window.
    pub frame: u16,
    /// Where the band begins and ends, in sixteenths of a bin.
    pub band: [u16; 2],
    /// The logarithm of the velocity in mm/s that one unit of acceleration has at bin 1, plus 32
    /// doublings to make it positive.
    pub log_gain: u32,
}

impl Velocity {
    /// The band of ISO 20816, in hertz.
    pub const BAND_HZ: [f32; 2] = [10.0, 1000.0];

    /// The block for as much of [`Self::BAND_HZ`] as the rate and the window allow, if any, for
    /// readings of which one is `mm_per_s2` mm/s².
    #[cfg(any(test, feature = "internals"))]
    pub fn new(window: u16, rate_hz: f32, mm_per_s2: f32) -> Option<Self> {
        let frame = window.min(MAX_FRAME);
        let fft_len = f32::from(frame.next_power_of_two());
        let bin_hz = rate_hz / fft_len;
        // The taper smears the mean's remains up to one and a half of the frame's own bins.
        let (lowest, highest) = (1.5 * fft_len / f32::from(frame), fft_len / 2.0);
        let band = Self::BAND_HZ.map(|hz| (hz / bin_hz).max(lowest).min(highest));
        let band = band.map(|bins| libm::roundf(bins * PER_BIN as f32) as u16);
        let gain = mm_per_s2 / (core::f32::consts::TAU * bin_hz);
        let log_gain = (libm::log2f(gain) * LOG_ONE as f32 + LOG_GAIN_REACH as f32) as u32;
        let block = Self { frame, band, log_gain };
        block.check(window).ok().map(|()| block)
    }

    /// The band that it covers at this sample rate, in hertz.
    pub fn band_hz(&self, rate_hz: f32) -> [f32; 2] {
        self.band.map(|edge| f32::from(edge) * rate_hz / (self.fft_len() as u32 * PER_BIN) as f32)
    }

    pub(super) fn check(&self, window: u16) -> Result<(), Error> {
        require((MIN_FRAME..=MAX_FRAME.min(window)).contains(&self.frame))?;
        require(self.band[0] < self.band[1] && self.log_gain <= 2 * LOG_GAIN_REACH as u32)
    }

    fn fft_len(&self) -> usize {
        usize::from(self.frame).next_power_of_two()
    }

    pub(super) fn scratch_words(&self) -> usize {
        fft::scratch_words(self.fft_len())
    }

    /// Writes the feature, and keeps it in the word of `state` for [`Self::latest`].
    pub(super) fn extract(
        &self,
        samples: &[i16],
        state: &mut [i32],
        out: &mut [i32],
        scratch: &mut [i32],
    ) {
        if let ([state], [out]) = (state, out) {
            *out = self.measure(samples, scratch);
            *state = *out << 1 | 1;
        }
    }

    /// The feature that a word of `state` keeps. Its low bit tells that from a cleared word.
    pub(crate) fn latest(state: i32) -> Option<i32> {
        (state != 0).then_some(state >> 1)
    }

    /// The logarithm of the velocity in mm/s, were the channel's step one unit.
    #[inline(always)]
    fn measure(&self, mut samples: &[i16], scratch: &mut [i32]) -> i32 {
        let (frame, fft_len) = (usize::from(self.frame), self.fft_len());
        // The mean of the frames' energies. Each is under 2⁵⁸ and a window has at most 32 frames of
        // full length, but a model may state shorter ones.
        let (mut energy, mut frames) = (0u64, 0);
        while let Some(newest) = samples.get(samples.len().wrapping_sub(frame)..) {
            let taper = Taper::hann(self.frame, Input::new(newest).mean());
            let bins = fft::transform(newest, taper, fft_len, scratch);
            (energy, frames) = (energy.saturating_add(self.weighted_energy(bins)), frames + 1);
            samples = samples.get(..samples.len().wrapping_sub(frame / 2)).unwrap_or_default();
        }
        self.log_velocity(energy, frames)
    }

    /// From the `energy` of so many `frames`.
    #[inline(never)] // It takes turns with the transform on the stack.
    fn log_velocity(&self, energy: u64, frames: u64) -> i32 {
        let (frame, fft_len) = (self.frame, self.fft_len());
        // As in `bands`, one count² makes an energy of 2²⁴ · 3 · frame / fft_len. The weights have
        // divided it by five.
        let log_unit = log2(3 * frame as u64 * frames) - log2(5 * fft_len as u64) + 24 * LOG_ONE;
        ((log2(energy) - log_unit) >> 1) + self.log_gain as i32 - LOG_GAIN_REACH
    }

    /// The sum of the band's squared bins, each over five times its number squared.
    #[inline(never)]
    fn weighted_energy(&self, bins: &[Complex]) -> u64 {
        let [low, high] = self.band.map(u32::from);
        // The taper spreads a tone into the bins on either side, of which the lower counts for more.
        // Adding 4/5 of a squared bin of the frame to the divisor makes up for that.
        let (frame, fft_len) = (u32::from(self.frame), self.fft_len() as u32);
        let spread = (4 * fft_len * fft_len).checked_div(frame * frame).unwrap_or(0);
        // The added noise, a quarter of a count², is shared among fft_len / 2 bins.
        let noise =
            ((3 * frame) << 17 >> fft_len.trailing_zeros()) << 6 >> fft_len.trailing_zeros();
        let mut sum = 0u64;
        for (bin, &[re, im]) in (0..=(high + PER_BIN / 2) / PER_BIN).zip(bins) {
            // A bin reaches half a bin to either side, and counts by its share within the band.
            let (from, to) =
                ((bin * PER_BIN).saturating_sub(PER_BIN / 2), bin * PER_BIN + PER_BIN / 2);
            let share = to.min(high).saturating_sub(from.max(low));
            let weight = (share * WEIGHT_ONE).checked_div(5 * bin * bin + spread).unwrap_or(0);
            let power = add_square(add_square(noise.into(), re), im) as u64;
            // power · weight / 2³², in two halves.
            let [upper, lower] =
                [power >> 32, power & 0xffff_ffff].map(|half| half * u64::from(weight));
            sum += upper + (lower >> 32);
        }
        sum
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    /// The velocity of tones, each a frequency and an amplitude in counts of 1 mm/s².
    fn measured(rate: f64, window: u16, tones: &[(f64, f64)]) -> f64 {
        let sample = |n: u16| {
            let tone =
                |&(hz, size): &(f64, f64)| size * (TAU * hz * f64::from(n) / rate + hz).sin();
            (3000.0 + tones.iter().map(tone).sum::<f64>()).round() as i16
        };
        let block = Velocity::new(window, rate as f32, 1.0).unwrap();
        let samples = Vec::from_iter((0..window).map(sample));
        let log = block.measure(&samples, &mut vec![0; block.scratch_words()]);
        (f64::from(log) / f64::from(LOG_ONE)).exp2()
    }

    #[test]
    fn a_tone_in_the_band_is_within_one_per_cent_of_its_integral() {
        let cases =
            [(50.0, 128), (200.0, 200), (1e3, 256), (3200.0, 1024), (2e4, 4096), (25.6e3, 9000)];
        for (rate, window) in cases {
            // From two bins inside the band, where the taper spreads nothing over its edges.
            let margin = 2.0 * rate / f64::from(window.min(MAX_FRAME));
            let (low, high) = (10.0 + margin, f64::min(1000.0, rate / 2.0) - margin);
            for step in 0..=40 {
                let hz = low * (high / low).powf(f64::from(step) / 40.0);
                for size in [60.0, 29_000.0] {
                    let exact = size / 2f64.sqrt() / (TAU * hz);
                    let error = measured(rate, window, &[(hz, size)]) / exact - 1.0;
                    assert!(error.abs() < 0.01, "{hz} Hz of {size} at {rate} Hz: {error}");
                }
            }
        }
    }

    #[test]
    fn tones_outside_the_band_do_not_count() {
        let alone = measured(6400.0, 4096, &[(50.0, 500.0)]);
        let among_others = measured(6400.0, 4096, &[(4.0, 500.0), (50.0, 500.0), (1100.0, 2e4)]);
        assert!((among_others / alone - 1.0).abs() < 0.01);
    }

    #[test]
    fn the_band_is_as_much_as_the_rate_and_the_window_allow() {
        let band =
            |window, rate| Some(Velocity::new(window, rate, 1.0)?.band_hz(rate).map(f32::round));
        assert_eq!(band(128, 50.0), Some([10.0, 25.0]));
        assert_eq!(band(1024, 20_480.0), Some([30.0, 1000.0]));
        assert_eq!([band(64, 20.0), band(8, 400.0)], [None, None]);
    }
}
