//! The code that only some recipes run. `plan` says which.

use super::block::Block;
use super::fft16::{LONGEST, Rotations};
use super::fold::{self, Fold};
use super::moments::Input;
use super::passes::widen;
use super::spectrum::{BandShape, Fft, Spectrum};
use super::{bands, segments, statistics};

/// What a block works on. The slices have the lengths that `Block::sizes` gives, or for `scratch` more.
pub struct Work<'w> {
    pub input: Input<'w>,
    pub state: &'w mut [i32],
    /// Gets its features.
    pub out: &'w mut [i32],
    pub scratch: &'w mut [i32],
    pub kernels: &'w Kernels,
}

/// What a block needs done, which is a place in [`Kernels::jobs`].
#[derive(Clone, Copy)]
pub enum Job {
    Samples,
    Statistics,
    Spectrum,
    /// A spectrum that [is plain](Spectrum::is_plain).
    PlainSpectrum,
    Velocity,
    Envelope,
    Segments,
    Event,
}

impl Job {
    /// That for a `block` of a window of this length.
    pub(super) fn of(block: &Block, window: u16) -> Self {
        match block {
            Block::Samples => Self::Samples,
            Block::Statistics(_) => Self::Statistics,
            Block::Spectrum(spectrum) if spectrum.is_plain(window) => Self::PlainSpectrum,
            Block::Spectrum(_) => Self::Spectrum,
            Block::Velocity(_) => Self::Velocity,
            Block::Envelope(_) => Self::Envelope,
            Block::Segments(_) => Self::Segments,
            Block::Event(_) => Self::Event,
        }
    }
}

/// Writes the features of one kind of block.
type Kernel = fn(&Block, &mut Work);
/// Writes a part of the samples as features, and gives their number. A part fills the room.
type Raw = fn(&[i16], usize, &mut [i32]) -> Option<usize>;

#[derive(Clone, Copy, Debug)]
pub struct Kernels {
    /// For a recipe that is nothing but the samples.
    pub raw: Option<Raw>,
    /// One for each [`Job`].
    pub jobs: [Option<Kernel>; 8],
    pub fft32_rectangles: Option<Fold>,
    pub fft32_triangles: Option<Fold>,
    pub fft16_rectangles: Option<Fold>,
    pub fft16_triangles: Option<Fold>,
    pub rotations: Option<&'static Rotations>,
}

/// The kernel for blocks that match a pattern.
macro_rules! kernel {
    ($block:pat, $work:ident => $measure:expr) => {
        Some(|block, work| {
            let ($block, $work) = (block, work) else { return };
            _ = $measure;
        })
    };
}

impl Kernels {
    pub const NONE: Self = Self {
        raw: None,
        jobs: [None; _],
        fft32_rectangles: None,
        fft32_triangles: None,
        fft16_rectangles: None,
        fft16_triangles: None,
        rotations: None,
    };
    pub const ALL: Self = Self {
        raw: Some(|samples, part, room| {
            let rest = samples.get(part.checked_mul(room.len())?..)?;
            let count = widen(rest.get(..room.len()).unwrap_or(rest), room)?.len();
            (count > 0).then_some(count)
        }),
        jobs: [
            kernel!(Block::Samples, work => widen(work.input.samples, work.out)),
            kernel!(&Block::Statistics(chosen), work =>
                statistics::measure(chosen, &mut work.input, work.out)),
            kernel!(Block::Spectrum(it), work =>
                work.kernels.fold(it).and_then(|fold| bands::measure(it, fold, work))),
            kernel!(Block::Spectrum(it), work => bands::measure_plain(it, work)),
            kernel!(Block::Velocity(it), work =>
                it.extract(work.input.samples, work.state, work.out, work.scratch)),
            kernel!(Block::Envelope(it), work =>
                it.measure(work.input.samples, work.out, work.scratch)),
            kernel!(Block::Segments(_), work => segments::measure(work.input.samples, work.out)),
            kernel!(Block::Event(it), work => it.measure(work.state, work.out)),
        ],
        fft32_rectangles: Some(fold::fft32_rectangles),
        fft32_triangles: Some(fold::fft32_triangles),
        fft16_rectangles: Some(fold::fft16_rectangles),
        fft16_triangles: Some(fold::fft16_triangles),
        rotations: Some(Rotations::of::<{ LONGEST as usize }>()),
    };

    /// What takes a frame of this spectrum to its bands.
    #[inline(always)]
    fn fold(&self, spectrum: &Spectrum) -> Option<Fold> {
        match (spectrum.fft, spectrum.shape) {
            (Fft::Bits32, BandShape::Rectangular) => self.fft32_rectangles,
            (Fft::Bits32, BandShape::Triangular) => self.fft32_triangles,
            (Fft::Bits16, BandShape::Rectangular) => self.fft16_rectangles,
            (Fft::Bits16, BandShape::Triangular) => self.fft16_triangles,
        }
    }
}
