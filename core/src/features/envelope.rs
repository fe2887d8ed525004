//! The spectrum of the envelope, which shows how often a damaged bearing knocks.
//!
//! Each knock is too faint to see at its own rate, but it rings the housing at several kilohertz.
//! The step from one sample to the next keeps that ringing and drops the shaft's slow shaking. The
//! mean size of the steps over a short run is then the envelope: a slower signal, which swells at
//! every knock.

use serde::{Deserialize, Serialize};

use super::feature::Feature;
use super::kernels::{Kernels, Work};
use super::moments::Input;
use super::spectrum::{BandShape, Fft, Frames, Spectrum};
use super::{bands, fold};
use crate::error::{Error, require};
use crate::memory::{Arena, words};

/// Bands of a channel's envelope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Envelope<'a> {
    /// Two to this power of samples make one of the envelope.
    pub run_log2: u8,
    /// The envelope's samples in a frame. Frames overlap by half, and are averaged.
    pub frame: u16,
    /// The edges of rectangular bands, as in a [`Spectrum`].
    pub edges: &'a [u8],
}

impl<'a> Envelope<'a> {
    /// Enough to bring 96 kHz down to 1.5.
    pub const MAX_RUN_LOG2: u8 = 6;

    /// The bands, in terms of the envelope's own samples.
    pub fn spectrum(&self) -> Spectrum<'a> {
        let Self { frame, edges, .. } = *self;
        let (frames, shape) = (Frames::Averaged, BandShape::Rectangular);
        Spectrum {
            frame,
            stride: frame / 2,
            frames,
            shape,
            edges,
            fft: Fft::Bits32,
            kept_frames: 0,
        }
    }

    /// The envelope's samples in a window.
    fn len(&self, window: u16) -> u16 {
        window.wrapping_shr(self.run_log2.into())
    }

    pub(super) fn check(&self, window: u16) -> Result<(), Error> {
        require(self.run_log2 <= Self::MAX_RUN_LOG2)?;
        self.spectrum().check(self.len(window))?;
        require(self.spectrum().fft_len() << self.run_log2 <= u16::MAX.into())
    }

    /// The envelope, and what its spectrum needs.
    pub(super) fn scratch_words(&self, window: u16) -> usize {
        words::<i16>(self.len(window).into()) + self.spectrum().scratch_words(self.len(window))
    }

    pub(super) fn describe(&self, index: usize) -> Feature {
        let spectrum = self.spectrum();
        let fft_len = spectrum.fft_len() as u16;
        let [low, high] = [index, index + 1].map(|at| (spectrum.edge(at) as u16).min(fft_len / 2));
        Feature::Envelope { low, high, fft_len: fft_len.wrapping_shl(self.run_log2.into()) }
    }

    /// Writes the logarithm of each band's RMS, in counts.
    #[inline(always)]
    pub(super) fn measure(&self, samples: &[i16], out: &mut [i32], scratch: &mut [i32]) {
        let mut scratch = Arena(scratch);
        let envelope = scratch.take::<i16>(self.len(samples.len() as u16).into());
        self.trace(samples, envelope);
        let (input, kernels) = (Input::new(envelope), &Kernels::NONE);
        let work = &mut Work { input, state: &mut [], out, scratch: scratch.0, kernels };
        bands::measure(&self.spectrum(), fold::fft32_rectangles, work);
    }

    #[inline(never)] // It takes turns with the transform on the stack.
    fn trace(&self, samples: &[i16], envelope: &mut [i16]) {
        let mut previous = samples.first().copied().unwrap_or(0);
        let mut steps = samples.iter().map(|&x| x.abs_diff(core::mem::replace(&mut previous, x)));
        for value in envelope {
            let run = steps.by_ref().take(1usize.wrapping_shl(self.run_log2.into()));
            let mean = run.map(u32::from).sum::<u32>().wrapping_shr(self.run_log2.into());
            // From 0 to 65,535. The spectrum ignores the offset that makes it fit.
            *value = (mean as i32 + i32::from(i16::MIN)) as i16;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn faint_knocks_show_at_their_rate_under_a_loud_shaft() {
        let (rate, knocks_hz) = (20_480.0f32, 236.0);
        let sample = |n: u16| {
            let turns = |hz: f32| (std::f32::consts::TAU * hz * f32::from(n) / rate).sin();
            let since_knock = (f32::from(n) / rate) % (1.0 / knocks_hz);
            (1000.0 * turns(30.0) + 300.0 * (-since_knock / 1e-3).exp() * turns(4500.0)) as i16
        };
        let edges = Vec::from_iter((0..=16u16).flat_map(|band| (1 + 4 * band).to_le_bytes()));
        let block = Envelope { run_log2: 4, frame: 128, edges: &edges };
        assert_eq!(block.check(4096), Ok(()));
        let (samples, mut bands) = (Vec::from_iter((0..4096).map(sample)), [0; 16]);
        block.measure(&samples, &mut bands, &mut vec![0; block.scratch_words(4096)]);
        let loudest = (0..16).max_by_key(|&band| bands[band]).unwrap();
        // A bin is 10 Hz.
        assert_eq!(block.describe(loudest), Feature::Envelope { low: 21, high: 25, fft_len: 2048 });
    }
}
