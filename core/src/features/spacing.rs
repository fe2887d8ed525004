//! Band edges for the trainer to store in a model.

use super::spectrum::{BandShape, MAX_FRAME, MIN_FRAME};

/// How bands are spread between the lowest frequency and half the sample rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    /// Equally wide.
    Linear,
    /// Each a constant factor above the last.
    Log,
    /// Like hearing: linear well below 700 Hz, logarithmic well above.
    Mel {
        /// The sample rate.
        rate_hz: f32,
    },
}

impl Spacing {
    /// The shape of band that the edges are meant for.
    pub fn shape(self) -> BandShape {
        match self {
            Self::Linear | Self::Log => BandShape::Rectangular,
            Self::Mel { .. } => BandShape::Triangular,
        }
    }

    /// The bytes of [`Spectrum::edges`](super::Spectrum::edges).
    ///
    /// A band that would be empty is widened to one bin, and there are never more bands than bins.
    pub fn edges(self, frame: u16, bands: u16) -> impl Iterator<Item = u8> {
        let nyquist = usize::from(frame.clamp(MIN_FRAME, MAX_FRAME).next_power_of_two() / 2);
        let first = self.shape().lowest_edge();
        let last = first + nyquist;
        let steps = (usize::from(bands.max(1)) + self.shape().span() - 1).min(nyquist);
        let mut lowest = first;
        (0..=steps).flat_map(move |step| {
            let ideal = self.bin(step as f64 / steps as f64, nyquist as f64);
            let edge = (libm::round(ideal) as usize).clamp(lowest, last - (steps - step));
            lowest = edge + 1;
            (edge as u16).to_le_bytes()
        })
    }

    /// The bin that lies this share of the way up the scale.
    fn bin(self, share: f64, nyquist: f64) -> f64 {
        match self {
            Self::Linear => 1.0 + share * nyquist,
            Self::Log => libm::pow(nyquist + 1.0, share),
            Self::Mel { rate_hz } => {
                let knee = 700.0 / f64::from(rate_hz) * 2.0 * nyquist;
                knee * libm::expm1(share * libm::log1p(nyquist / knee))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Fft, Frames, Spectrum};
    use super::*;

    fn numbers(spacing: Spacing, frame: u16, bands: u16) -> Vec<u16> {
        let bytes: Vec<u8> = spacing.edges(frame, bands).collect();
        bytes.as_chunks().0.iter().map(|&edge| u16::from_le_bytes(edge)).collect()
    }

    #[test]
    fn edges_follow_their_scale() {
        assert_eq!(numbers(Spacing::Linear, 256, 4), [1, 33, 65, 97, 129]);
        assert_eq!(numbers(Spacing::Log, 200, 7), [1, 2, 4, 8, 16, 32, 64, 129]);
        // A quarter, a half and three quarters of 2,840 mel are 614, 1,768 and 3,934 Hz.
        assert_eq!(numbers(Spacing::Mel { rate_hz: 16e3 }, 512, 3), [0, 20, 57, 126, 256]);
    }

    #[test]
    fn no_band_is_empty_however_many_are_asked_for() {
        let mel = [16e3, 50.0, 0.0, f32::NAN].map(|rate_hz| Spacing::Mel { rate_hz });
        for spacing in [Spacing::Linear, Spacing::Log].into_iter().chain(mel) {
            for (frame, bins) in [(16, 8), (100, 64), (4096, 2048)] {
                for bands in [1, 7, 8, 40, 64, u16::MAX] {
                    let edges = &spacing.edges(frame, bands).collect::<Vec<_>>();
                    let (frames, shape) = (Frames::Averaged, spacing.shape());
                    let spectrum = Spectrum {
                        frame,
                        stride: 1,
                        frames,
                        shape,
                        edges,
                        fft: Fft::Bits32,
                        kept_frames: 0,
                    };
                    assert_eq!(spectrum.check(frame), Ok(()));
                    let most = bins + 1 - shape.span();
                    assert_eq!(spectrum.band_count(), most.min(bands.into()));
                }
            }
        }
    }
}
