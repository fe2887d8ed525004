//! The kinds of feature. A new kind is a variant here, with an arm in each method and in
//! `format::read`, a kernel in `kernels`, and a row in each list of `plan`.

use serde::{Deserialize, Serialize};

use super::envelope::Envelope;
use super::event::Event;
use super::feature::Feature;
use super::spectrum::{BandShape, Fft, Spectrum};
use super::statistics::Statistics;
use super::velocity::Velocity;
use super::{fft16, segments};
use crate::error::{Error, require};

/// Some features of one channel's window. A variant's place is its tag in a model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Block<'a> {
    /// The samples themselves.
    Samples,
    /// The chosen statistics of the whole window.
    Statistics(Statistics),
    /// Bands from low to high, frame by frame.
    Spectrum(#[serde(borrow)] Spectrum<'a>),
    /// The RMS velocity of an acceleration.
    Velocity(Velocity),
    /// Bands of the envelope, from low to high.
    Envelope(#[serde(borrow)] Envelope<'a>),
    /// The means of this many equal parts of the window, oldest first.
    Segments(u16),
    /// The course of an event, which takes the place of the window. It is a recipe's first block.
    Event(#[serde(borrow)] Event<'a>),
}

/// What a block, or a whole recipe, gives and needs for one channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChannelSizes {
    /// The features that it writes.
    pub features: usize,
    /// Working memory, which all blocks and channels share.
    pub scratch_words: usize,
    /// Memory of its own that lasts from one window to the next, as a filter needs. It is zero at
    /// the start of a stream.
    pub state_words: usize,
}

/// Whether this build has an FFT.
const HAS_FFT: bool = cfg!(feature = "fft16");

// A kind whose Cargo feature is off fails its check. So the guards below change no result; they
// let the linker drop its code.
impl Block<'_> {
    pub(super) fn check(&self, window: u16) -> Result<(), Error> {
        match self {
            Self::Samples => Ok(()),
            Self::Statistics(chosen) => {
                require(*chosen != Statistics::NONE && Statistics::ALL.contains(*chosen))?;
                require_feature("stats", cfg!(feature = "stats"))
            }
            Self::Spectrum(spectrum) => {
                if spectrum.shape == BandShape::Triangular {
                    require_feature("mel", cfg!(feature = "mel"))?;
                }
                if spectrum.fft == Fft::Bits16 && spectrum.frame <= fft16::SHORT_FRAME {
                    require_feature("fft16", cfg!(feature = "fft16"))?;
                } else {
                    require_feature("spectrum", cfg!(feature = "spectrum"))?;
                }
                spectrum.check(window)
            }
            Self::Velocity(velocity) => {
                require_feature("velocity", cfg!(feature = "velocity"))?;
                velocity.check(window)
            }
            Self::Envelope(envelope) => {
                require_feature("envelope", cfg!(feature = "envelope"))?;
                envelope.check(window)
            }
            Self::Segments(count) => {
                require_feature("segments", cfg!(feature = "segments"))?;
                require((1..=window).contains(count))
            }
            Self::Event(event) => {
                require_feature("events", cfg!(feature = "events"))?;
                event.check(window)
            }
        }
    }

    /// Whether what it keeps of one window is right for one that is `hop` samples later.
    pub(super) fn suits_hop(&self, window: u16, hop: u32) -> bool {
        match self {
            Self::Spectrum(spectrum) if HAS_FFT && spectrum.kept_frames > 0 => {
                spectrum.kept_frames == spectrum.shared_frames(window, hop)
            }
            Self::Event(_) => hop == 1,
            _ => true,
        }
    }

    #[inline(never)]
    pub(super) fn sizes(&self, window: u16) -> ChannelSizes {
        let (features, scratch_words, state_words) = match self {
            Self::Samples => (window.into(), 0, 0),
            Self::Statistics(chosen) if cfg!(feature = "stats") => (chosen.len(), 0, 0),
            Self::Spectrum(spectrum) if HAS_FFT => (
                spectrum.feature_count(window),
                spectrum.scratch_words(window),
                spectrum.state_words(),
            ),
            Self::Velocity(velocity) if cfg!(feature = "velocity") => {
                (1, velocity.scratch_words(), 1)
            }
            Self::Envelope(envelope) if cfg!(feature = "envelope") => {
                (envelope.spectrum().band_count(), envelope.scratch_words(window), 0)
            }
            Self::Segments(count) if cfg!(feature = "segments") => ((*count).into(), 0, 0),
            Self::Event(event) if cfg!(feature = "events") => return event.sizes(),
            _ => (0, 0, 0),
        };
        ChannelSizes { features, scratch_words, state_words }
    }

    /// What the block's feature at `index` measures.
    pub(super) fn describe(&self, window: u16, index: usize) -> Feature {
        match self {
            Self::Samples => Feature::Sample(index as u16),
            Self::Statistics(chosen) => chosen.describe(index),
            Self::Spectrum(spectrum) => spectrum.describe(index),
            Self::Velocity(_) => Feature::Velocity,
            Self::Envelope(envelope) => envelope.describe(index),
            Self::Segments(count) => segments::describe(index, *count, window),
            Self::Event(event) if cfg!(feature = "events") => event.describe(index),
            Self::Event(_) => Feature::Duration,
        }
    }
}

fn require_feature(name: &'static str, built: bool) -> Result<(), Error> {
    if built { Ok(()) } else { Err(Error::MissingFeature { name }) }
}
