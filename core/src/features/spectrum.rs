//! How a window is cut into frames, and a frame's spectrum into bands.

use serde::{Deserialize, Serialize};

use super::feature::Feature;
use super::{fft, fft16};
use crate::error::{Error, require};

/// The shortest frame, in samples.
pub const MIN_FRAME: u16 = 16;
/// The longest frame, in samples.
pub const MAX_FRAME: u16 = 4096;
/// The most that a channel keeps of earlier frames. That of all channels then fits 32 bits.
pub const MAX_STATE_WORDS: usize = 1 << 12;

/// How a window is cut into frames, and a frame's spectrum into bands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spectrum<'a> {
    /// Samples in a frame. Zeros pad it to a power of two.
    pub frame: u16,
    /// Samples from one frame to the next. The last frame ends with the window.
    pub stride: u16,
    /// What becomes of several frames.
    pub frames: Frames,
    /// How a band weighs its bins.
    pub shape: BandShape,
    /// Rising bin numbers, each a little-endian `u16`.
    pub edges: &'a [u8],
    /// Which FFT it takes.
    pub fft: Fft,
    /// How many of a window's last frames are also the next window's first, and are kept for it.
    pub kept_frames: u16,
}

/// The width of an FFT's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fft {
    /// For any frame, with rounding far below the samples' own.
    Bits32,
    /// Faster, for a frame whose length is a power of two and whose bands are of like strength.
    Bits16,
}

/// What becomes of several frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Frames {
    /// Each band's power is averaged over them (Welch's method).
    Averaged,
    /// Each gives features of its own.
    Stacked,
}

/// How a band weighs its bins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BandShape {
    /// Equally, from one edge up to but without the next.
    Rectangular,
    /// From nothing at one edge to fully at the next, and back to nothing at the third.
    Triangular,
}

impl BandShape {
    /// How many edges on from its first a band ends.
    pub(super) fn span(self) -> usize {
        match self {
            Self::Rectangular => 1,
            Self::Triangular => 2,
        }
    }

    /// The lowest edge that leaves out bin 0, which holds only what is left of the mean.
    pub(super) fn lowest_edge(self) -> usize {
        match self {
            Self::Rectangular => 1,
            Self::Triangular => 0,
        }
    }
}

impl Spectrum<'_> {
    pub(super) fn check(&self, window: u16) -> Result<(), Error> {
        require((MIN_FRAME..=MAX_FRAME.min(window)).contains(&self.frame) && self.stride > 0)?;
        require(self.edges.len().is_multiple_of(2) && self.band_count() > 0)?;
        require(usize::from(self.kept_frames) < self.frame_count(window))?;
        require(self.state_words() <= MAX_STATE_WORDS)?;
        require(self.fft == Fft::Bits32 || self.suits_fft16())?;
        let mut lowest = self.shape.lowest_edge();
        for edge in self.edges() {
            require((lowest..=self.fft_len() / 2 + 1).contains(&edge))?;
            lowest = edge + 1;
        }
        Ok(())
    }

    /// Whether the frame is one that [`Fft::Bits16`] can take, in a build with every feature.
    pub fn suits_fft16(&self) -> bool {
        self.frame.is_power_of_two() && (fft16::MIN_FRAME..=fft16::LONGEST).contains(&self.frame)
    }

    /// Whether a window of this length is its one frame, with the 16-bit FFT and rectangular bands.
    /// That is the default for vibration, and needs a fraction of the code.
    #[inline(always)]
    pub(crate) fn is_plain(&self, window: u16) -> bool {
        (self.frame, self.fft, self.shape) == (window, Fft::Bits16, BandShape::Rectangular)
    }

    /// The frames that a window of this length has in common with one that is `hop` samples later.
    pub fn shared_frames(&self, window: u16, hop: u32) -> u16 {
        let stride = u32::from(self.stride.max(1));
        let new_frames = if hop.is_multiple_of(stride) { hop / stride } else { u32::MAX };
        (self.frame_count(window) as u32).saturating_sub(new_frames) as u16
    }

    pub(super) fn fft_len(&self) -> usize {
        usize::from(self.frame).next_power_of_two()
    }

    pub(super) fn edges(&self) -> impl Iterator<Item = usize> {
        self.edges.as_chunks().0.iter().map(|&edge| u16::from_le_bytes(edge).into())
    }

    pub(super) fn edge(&self, index: usize) -> usize {
        self.edges.as_chunks().0.get(index).map_or(0, |&edge| u16::from_le_bytes(edge).into())
    }

    /// The bands that one frame is divided into.
    pub fn band_count(&self) -> usize {
        (self.edges.len() / 2).saturating_sub(self.shape.span())
    }

    pub(super) fn frame_count(&self, window: u16) -> usize {
        usize::from(window.saturating_sub(self.frame) / self.stride.max(1)) + 1
    }

    pub(super) fn feature_count(&self, window: u16) -> usize {
        match self.frames {
            Frames::Averaged => self.band_count(),
            Frames::Stacked => self.band_count() * self.frame_count(window),
        }
    }

    /// The band that the feature at `index` measures.
    pub(super) fn describe(&self, index: usize) -> Feature {
        let bands = self.band_count().max(1);
        let (frame, band, fft_len) = (index / bands, index % bands, self.fft_len() as u16);
        Feature::Band {
            frame: (self.frames == Frames::Stacked).then_some(frame as u16),
            low: self.edge(band) as u16,
            high: (self.edge(band + self.shape.span()) as u16).min(fft_len / 2),
            fft_len,
        }
    }

    /// The working memory for one frame. The 32-bit FFT's bins, from 0 to half the rate, make way
    /// for the bands' 64-bit energies. The 16-bit one needs room for both.
    pub(super) fn frame_words(&self) -> usize {
        match self.fft {
            Fft::Bits32 => fft::scratch_words(self.fft_len()),
            Fft::Bits16 => fft16::scratch_words(self.frame.into()) + 2 * self.band_count(),
        }
    }

    /// That of a frame and, to add frames up, a 64-bit total a band.
    pub(super) fn scratch_words(&self, window: u16) -> usize {
        let adds_up = self.frames == Frames::Averaged && self.frame_count(window) > 1;
        self.frame_words() + if adds_up { 2 * self.band_count() } else { 0 }
    }

    /// The kept frames' energies, and a word that says whether they are there.
    pub fn state_words(&self) -> usize {
        let energies = usize::from(self.kept_frames).saturating_mul(2 * self.band_count());
        energies.saturating_add(usize::from(self.kept_frames > 0))
    }
}
