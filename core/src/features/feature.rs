//! What a feature measures, and in which unit.

/// One count of [`Feature::Level`].
pub const LEVEL_ONE: i32 = 1 << 8;
/// A doubling of a logarithmic feature: 6.02 dB of RMS, peak or band.
pub const LOG_ONE: i32 = 1 << 16;

/// What one feature measures. A logarithm is to base 2, in units of `LOG_ONE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// The sample at this place in the window, oldest first, in counts.
    Sample(u16),
    /// The mean, in units of `LEVEL_ONE`.
    Level,
    /// The logarithm of the RMS distance from the mean, in counts.
    Rms,
    /// The logarithm of the greatest distance from the mean, in counts.
    Peak,
    /// The logarithm of the kurtosis, which is 1.5 for a tone, 3 for noise and more for knocks.
    Kurtosis,
    /// The logarithm of the RMS in a band of frequencies, in counts.
    Band {
        /// Which frame, oldest first, if frames are stacked.
        frame: Option<u16>,
        /// Where the band begins, in bins.
        low: u16,
        /// Where it ends, in bins.
        high: u16,
        /// The sample rate, in bins.
        fft_len: u16,
    },
    /// The logarithm of the RMS velocity in mm/s, were a count one unit of acceleration.
    Velocity,
    /// The logarithm of the RMS in a band of the envelope, in counts.
    Envelope {
        /// Where the band begins, in bins.
        low: u16,
        /// Where it ends, in bins.
        high: u16,
        /// The signal's own sample rate, in bins.
        fft_len: u16,
    },
    /// The mean of a part of the window, in units of `LEVEL_ONE`.
    Segment {
        /// The place of its first sample.
        first: u16,
        /// That of its last.
        last: u16,
    },
    /// The logarithm of an event's duration over the usual one. People read it in per cent.
    Duration,
    /// An event's highest sample, in units of `LEVEL_ONE`.
    Highest,
    /// Its lowest.
    Lowest,
    /// The mean of one of its equal parts, in units of `LEVEL_ONE`.
    Part {
        /// Which, from 0.
        index: u8,
        /// How many there are.
        count: u8,
    },
    /// The logarithm of the mean size of the steps between the samples of such a part, in counts.
    Ripple {
        /// Which, from 0.
        index: u8,
        /// How many there are.
        count: u8,
    },
}

impl Feature {
    /// Whether it is a logarithm, which people read in decibels.
    pub fn is_logarithm(self) -> bool {
        use Feature::{Band, Envelope, Kurtosis, Peak, Ripple, Rms, Velocity};
        matches!(
            self,
            Rms | Peak | Kurtosis | Band { .. } | Velocity | Envelope { .. } | Ripple { .. }
        )
    }

    /// Whether it is a reading, or a mean of some, in units of `LEVEL_ONE`.
    pub fn is_level(self) -> bool {
        use Feature::{Highest, Level, Lowest, Part, Segment};
        matches!(self, Level | Segment { .. } | Highest | Lowest | Part { .. })
    }
}
