//! The code that only some recipes run. `plan` says which.

use super::bands;
use super::envelope::Envelope;
use super::event::Event;
use super::fft16::{LONGEST, Rotations};
use super::fold::{self, Fold};
use super::moments::Input;
use super::segments;
use super::spectrum::{BandShape, Fft, Spectrum};
use super::statistics::{self, Statistics};
use super::velocity::Velocity;

#[derive(Clone, Copy, Debug)]
#[allow(clippy::type_complexity, reason = "each is the signature of one function")]
pub struct Kernels {
    pub statistics: Option<fn(Statistics, &mut Input, &mut [i32])>,
    pub spectrum: Option<bands::Measure>,
    pub velocity: Option<fn(&Velocity, &[i16], &mut [i32], &mut [i32], &mut [i32])>,
    pub envelope: Option<fn(&Envelope, &[i16], &mut [i32], &mut [i32])>,
    pub segments: Option<fn(&[i16], &mut [i32])>,
    pub event: Option<fn(Event, &mut [i32], &mut [i32])>,
    pub fft32_rectangles: Option<Fold>,
    pub fft32_triangles: Option<Fold>,
    pub fft16_rectangles: Option<Fold>,
    pub fft16_triangles: Option<Fold>,
    pub rotations: Option<&'static Rotations>,
}

impl Kernels {
    pub const NONE: Self = Self {
        statistics: None,
        spectrum: None,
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
        statistics: Some(statistics::measure),
        spectrum: Some(bands::measure),
        velocity: Some(Velocity::extract),
        envelope: Some(|envelope, samples, out, scratch| envelope.measure(samples, out, scratch)),
        segments: Some(segments::measure),
        event: Some(|event, state, out| event.measure(state, out)),
        fft32_rectangles: Some(fold::fft32_rectangles),
        fft32_triangles: Some(fold::fft32_triangles),
        fft16_rectangles: Some(fold::fft16_rectangles),
        fft16_triangles: Some(fold::fft16_triangles),
        rotations: Some(Rotations::of::<{ LONGEST as usize }>()),
    };

    /// What takes a frame of this spectrum to its bands.
    #[inline(always)]
    pub(super) fn fold(&self, spectrum: &Spectrum) -> Option<Fold> {
        match (spectrum.fft, spectrum.shape) {
            (Fft::Bits32, BandShape::Rectangular) => self.fft32_rectangles,
            (Fft::Bits32, BandShape::Triangular) => self.fft32_triangles,
            (Fft::Bits16, BandShape::Rectangular) => self.fft16_rectangles,
            (Fft::Bits16, BandShape::Triangular) => self.fft16_triangles,
        }
    }
}
