//! Which features a model takes from each channel.

use core::ops::BitOr;

use serde::{Deserialize, Serialize};

use super::spectrum::{Frames, Shape, Spectrum};
use crate::error::{Error, require};

/// Which features a model takes from each channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recipe<'a> {
    /// The samples themselves.
    Raw,
    /// The chosen statistics, then the spectrum's bands from low to high, frame by frame.
    Summary {
        /// Taken over the whole window.
        statistics: Statistics,
        /// Taken over frames within the window.
        #[serde(borrow)]
        spectrum: Option<Spectrum<'a>>,
    },
}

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
}

/// A set of statistics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics(u8);

impl Statistics {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// See [`Feature::Level`].
    pub const LEVEL: Self = Self(1);
    /// See [`Feature::Rms`].
    pub const RMS: Self = Self(2);
    /// See [`Feature::Peak`].
    pub const PEAK: Self = Self(4);
    /// See [`Feature::Kurtosis`].
    pub const KURTOSIS: Self = Self(8);
    /// All four.
    pub const ALL: Self = Self(Self::LEVEL.0 | Self::RMS.0 | Self::PEAK.0 | Self::KURTOSIS.0);

    pub(crate) fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// Whether each of `other` is in this set.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The places of the chosen ones among level, RMS, peak and kurtosis.
    pub(super) fn members(self) -> impl Iterator<Item = usize> {
        (0..4).filter(move |index| self.0 >> index & 1 == 1)
    }
}

impl BitOr for Statistics {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Recipe<'_> {
    /// Proves that this build can follow the recipe on windows of this length.
    pub fn check(&self, window: u16) -> Result<(), Error> {
        if let Self::Summary { statistics, spectrum } = self {
            require(Statistics::ALL.contains(*statistics))?;
            if *statistics != Statistics::NONE {
                require_feature("stats", cfg!(feature = "stats"))?;
            }
            if let Some(spectrum) = spectrum {
                if spectrum.shape == Shape::Triangular {
                    require_feature("mel", cfg!(feature = "mel"))?;
                }
                require_feature("spectrum", cfg!(feature = "spectrum"))?;
                spectrum.check(window)?;
            }
        }
        require(window > 0 && (1..=0xffff).contains(&self.features_per_channel(window)))
    }

    /// How many features [`extract`](Self::extract) writes.
    pub fn features_per_channel(&self, window: u16) -> usize {
        match self {
            Self::Raw => window.into(),
            Self::Summary { statistics, spectrum } => {
                let bands = spectrum.filter(|_| cfg!(feature = "spectrum"));
                let bands = bands.map_or(0, |spectrum| spectrum.feature_count(window));
                statistics.len() + bands
            }
        }
    }

    /// How much scratch space [`extract`](Self::extract) needs.
    pub fn scratch_words(&self, window: u16) -> usize {
        match self {
            Self::Summary { spectrum: Some(spectrum), .. } if cfg!(feature = "spectrum") => {
                spectrum.scratch_words(window)
            }
            _ => 0,
        }
    }

    /// Writes the features of one channel's window, given oldest sample first.
    ///
    /// The recipe must have passed [`check`](Self::check) for this length of window. No feature
    /// is beyond ±2²³.
    #[cfg_attr(not(all(feature = "stats", feature = "spectrum")), expect(unused_variables))]
    pub fn extract(&self, samples: &[i16], out: &mut [i32], scratch: &mut [i32]) {
        match self {
            Self::Raw => out.iter_mut().zip(samples).for_each(|(out, &x)| *out = x.into()),
            #[cfg(any(feature = "stats", feature = "spectrum"))]
            Self::Summary { statistics, spectrum } => {
                let moments = super::moments::Moments::of(samples);
                let Some((first, rest)) = out.split_at_mut_checked(statistics.len()) else {
                    return;
                };
                #[cfg(feature = "stats")]
                super::statistics::measure(*statistics, samples, &moments, first);
                #[cfg(feature = "spectrum")]
                if let Some(spectrum) = spectrum {
                    super::bands::measure(spectrum, samples, moments.mean, rest, scratch);
                }
            }
            #[cfg(not(any(feature = "stats", feature = "spectrum")))]
            Self::Summary { .. } => {}
        }
    }

    /// What the feature at this place among a channel's features measures.
    pub fn describe(&self, index: usize) -> Feature {
        let Self::Summary { statistics, spectrum } = self else {
            return Feature::Sample(index as u16);
        };
        match (statistics.members().nth(index), spectrum) {
            (Some(0), _) => Feature::Level,
            (Some(1), _) => Feature::Rms,
            (Some(2), _) => Feature::Peak,
            (Some(_), _) | (None, None) => Feature::Kurtosis,
            (None, Some(spectrum)) => describe_band(spectrum, index - statistics.len()),
        }
    }
}

fn describe_band(spectrum: &Spectrum, index: usize) -> Feature {
    let (frame, band) =
        (index / spectrum.band_count().max(1), index % spectrum.band_count().max(1));
    let fft_len = spectrum.fft_len() as u16;
    Feature::Band {
        frame: (spectrum.frames == Frames::Stacked).then_some(frame as u16),
        low: spectrum.edge(band) as u16,
        high: (spectrum.edge(band + spectrum.shape.span()) as u16).min(fft_len / 2),
        fft_len,
    }
}

fn require_feature(name: &'static str, built: bool) -> Result<(), Error> {
    if built { Ok(()) } else { Err(Error::MissingFeature { name }) }
}
