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

/// Writes the features of one kind of block.
type Kernel = fn(&Block, &mut Work) -> Option<()>;
/// Takes as many samples off the front as there is room for, and gives them as features.
type Raw = for<'r> fn(&mut &[i16], &'r mut [i32]) -> Option<&'r [i32]>;

#[derive(Clone, Copy, Debug)]
pub struct Kernels {
    pub raw: Option<Raw>,
    pub samples: Option<Kernel>,
    pub statistics: Option<Kernel>,
    pub spectrum: Option<Kernel>,
    /// For a spectrum that [is plain](Spectrum::is_plain).
    pub plain_spectrum: Option<Kernel>,
    pub velocity: Option<Kernel>,
    pub envelope: Option<Kernel>,
    pub segments: Option<Kernel>,
    pub event: Option<Kernel>,
    pub fft32_rectangles: Option<Fold>,
    pub fft32_triangles: Option<Fold>,
    pub fft16_rectangles: Option<Fold>,
    pub fft16_triangles: Option<Fold>,
    pub rotations: Option<&'static Rotations>,
}

/// The kernel for blocks that match a pattern.
macro_rules! kernel {
    ($block:pat, $work:pat => $measure:expr) => {
        Some(|block, work| {
            let ($block, $work) = (block, work) else { return None };
            $measure;
            Some(())
        })
    };
}

impl Kernels {
    pub const NONE: Self = Self {
        raw: None,
        samples: None,
        statistics: None,
        spectrum: None,
        plain_spectrum: None,
        velocity: None,
        envelope: None,
        segments: None,
        event: None,
        fft32_rectangles: None,
        fft32_triangles: None,
        fft16_rectangles: None,
        fft16_triangles: None,
        rotations: None,
    };
    pub const ALL: Self = Self {
        raw: Some(|samples, room| widen(samples.split_off(..samples.len().min(room.len()))?, room)),
        samples: kernel!(Block::Samples, work => widen(work.input.samples, work.out)),
        statistics: kernel!(&Block::Statistics(chosen), work =>
            statistics::measure(chosen, &mut work.input, work.out)),
        spectrum: kernel!(Block::Spectrum(it), Work { input, state, out, scratch, kernels } =>
            bands::measure(it, (kernels.fold(it)?, kernels.rotations), input, state, out, scratch)),
        plain_spectrum: kernel!(Block::Spectrum(it), Work { input, out, scratch, kernels, .. } =>
            bands::measure_plain(it, kernels.rotations?, input, out, scratch)),
        velocity: kernel!(Block::Velocity(it), work =>
            it.extract(work.input.samples, work.state, work.out, work.scratch)),
        envelope: kernel!(Block::Envelope(it), work =>
            it.measure(work.input.samples, work.out, work.scratch)),
        segments: kernel!(Block::Segments(_), work => segments::measure(work.input.samples, work.out)),
        event: kernel!(Block::Event(it), work => it.measure(work.state, work.out)),
        fft32_rectangles: Some(fold::fft32_rectangles),
        fft32_triangles: Some(fold::fft32_triangles),
        fft16_rectangles: Some(fold::fft16_rectangles),
        fft16_triangles: Some(fold::fft16_triangles),
        rotations: Some(Rotations::of::<{ LONGEST as usize }>()),
    };

    /// That for a `block` of a window of this length.
    #[inline(always)]
    pub(super) fn for_block(&self, block: &Block, window: u16) -> Option<Kernel> {
        *match block {
            Block::Samples => &self.samples,
            Block::Statistics(_) => &self.statistics,
            Block::Spectrum(spectrum) if spectrum.is_plain(window) => &self.plain_spectrum,
            Block::Spectrum(_) => &self.spectrum,
            Block::Velocity(_) => &self.velocity,
            Block::Envelope(_) => &self.envelope,
            Block::Segments(_) => &self.segments,
            Block::Event(_) => &self.event,
        }
    }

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
