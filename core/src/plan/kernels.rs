//! The code that only some models run, and which models those are.
//!
//! Each stage has a struct of optional pointers, and calls such code through nothing else. A row of
//! the table below sets one pointer. So the linker keeps just what the rows that firmware names lead to.
//! `Model::parse` goes by the same rows, so that every test of a model tests them.

use crate::detector;
use crate::features::{self, BandShape, Fft, Job, Rotations};
use crate::model::Model;
use crate::network::{self, Layout};
use crate::score::{self, Centres};
use crate::{rise, search};

/// The optional code of every stage.
#[derive(Clone, Copy, Debug)]
pub struct Kernels {
    pub(crate) features: features::Kernels,
    pub(crate) network: network::Kernels,
    pub(crate) score: score::Kernels,
    pub(crate) search: search::Kernels,
    pub(crate) rise: rise::Kernels,
    pub(crate) detector: detector::Kernels,
}

impl Kernels {
    pub(crate) const NONE: Self = Self {
        features: features::Kernels::NONE,
        network: network::Kernels::NONE,
        score: score::Kernels::NONE,
        search: search::Kernels::NONE,
        rise: rise::Kernels::NONE,
        detector: detector::Kernels::NONE,
    };
    const ALL: Self = Self {
        features: features::Kernels::ALL,
        network: network::Kernels::ALL,
        score: score::Kernels::ALL,
        search: search::Kernels::ALL,
        rise: rise::Kernels::ALL,
        detector: detector::Kernels::ALL,
    };

    /// Those that a model needs which has just been parsed.
    #[inline(never)]
    pub(crate) fn of(model: &Model) -> Self {
        let mut kernels = Self::NONE;
        for_each_needed::<false>(model, |_, link| link(&mut kernels));
        kernels
    }
}

/// A row is `name: stage.pointer, needed;`. The pointer gets its value in the stage's `ALL`, or the
/// one that follows `=`. A row's attribute leaves it out of builds that could not run it.
macro_rules! kernels {
    (|$model:ident| $(
        $(#[$attribute:meta])* $name:ident: $stage:ident.$pointer:ident $([$job:ident])?
            $(= $value:expr)?, $needed:expr;
    )+) => {
        /// Functions that each set one pointer.
        #[allow(missing_docs)]
        pub mod link {
            use super::*;
            $(
                $(#[$attribute])*
                #[inline(always)]
                pub fn $name(kernels: &mut Kernels) {
                    let value =
                        const { kernels!(first $($value,)? Kernels::ALL.$stage.$pointer$([Job::$job as usize])?,) };
                    let pointer = &mut kernels.$stage.$pointer$([Job::$job as usize])?;
                    *pointer = value.or(*pointer);
                }
            )+
        }

        /// Gives `each` row that the model needs. `AHEAD` says that firmware will link no others.
        #[inline(always)]
        pub(super) fn for_each_needed<const AHEAD: bool>(
            $model: &Model,
            mut each: impl FnMut(&'static str, fn(&mut Kernels)),
        ) {
            $(
                $(#[$attribute])*
                if $needed {
                    each(stringify!($name), link::$name);
                }
            )+
        }

        #[doc(hidden)]
        #[macro_export]
        macro_rules! for_each_kernel {
            ($each:ident) => { $($each!($(#[$attribute])* $name);)+ };
        }
    };
    (first $first:expr, $($rest:expr,)?) => { $first };
}

// A block whose Cargo feature is off fails its check. So `cfg!` changes no result; it lets the
// linker drop that code from firmware that parses models.
kernels! { |model|
    raw: features.raw, model.steps.is_raw();
    samples: features.jobs[Samples], !model.steps.is_raw() && model.steps.has(Job::Samples);
    statistics: features.jobs[Statistics], cfg!(feature = "stats") && model.steps.has(Job::Statistics);
    spectrum: features.jobs[Spectrum], cfg!(feature = "fft16") && model.steps.has(Job::Spectrum);
    plain_spectrum: features.jobs[PlainSpectrum],
        cfg!(feature = "fft16") && model.steps.has(Job::PlainSpectrum);
    velocity: features.jobs[Velocity], cfg!(feature = "velocity") && model.steps.has(Job::Velocity);
    envelope: features.jobs[Envelope], has_envelope(model);
    segments: features.jobs[Segments], cfg!(feature = "segments") && model.steps.has(Job::Segments);
    event: features.jobs[Event], model.has_events();
    trigger: detector.trigger, model.has_events();
    context: detector.context, model.contents.context.is_present();

    fft32_rectangles: features.fft32_rectangles,
        cfg!(feature = "spectrum") && folds(model, Fft::Bits32, BandShape::Rectangular);
    fft32_triangles: features.fft32_triangles,
        cfg!(feature = "mel") && folds(model, Fft::Bits32, BandShape::Triangular);
    fft16_rectangles: features.fft16_rectangles,
        cfg!(feature = "fft16") && folds(model, Fft::Bits16, BandShape::Rectangular);
    fft16_triangles: features.fft16_triangles,
        cfg!(feature = "mel") && folds(model, Fft::Bits16, BandShape::Triangular);
    rotations_256: features.rotations = Some(Rotations::of::<256>()), table::<AHEAD>(model) == 256;
    rotations_512: features.rotations = Some(Rotations::of::<512>()), table::<AHEAD>(model) == 512;
    rotations_1024: features.rotations = Some(Rotations::of::<1024>()), table::<AHEAD>(model) == 1024;
    rotations_2048: features.rotations = Some(Rotations::of::<2048>()), table::<AHEAD>(model) == 2048;

    // A plan does not know its CPU. On the one whose own kernel reads a layout, the row links nothing.
    m0_weights: network.portable = network::Kernels::for_layout(Layout::Thumb1),
        AHEAD && has_layout(model, &[Layout::Thumb1]);
    m4_weights: network.portable = network::Kernels::for_layout(Layout::Dsp),
        AHEAD && has_layout(model, &[Layout::Dsp, Layout::DspBytes]);
    m55_weights: network.portable = network::Kernels::for_layout(Layout::Helium),
        AHEAD && has_layout(model, &[Layout::Helium, Layout::HeliumBytes]);
    bytes: network.bytes, !AHEAD || has_layout(model, &[Layout::DspBytes]);
    any_weights: network.portable, !AHEAD || model.contents.network.layers().any(|it| !it.is_aligned());
    curves: network.curves, !AHEAD || model.contents.network.layers().any(|it| it.activation().is_curve());
    operators: network.operators,
        model.contents.network.encoder.are_operators() || model.contents.network.decoder.are_operators();
    amplitudes: network.energy, model.contents.network.takes_amplitudes();

    codebook: score.centres = Some(score::Kernels::CODEBOOK),
        matches!(model.contents.scoring.centres, Centres::Codebook(_));
    states: score.centres = Some(score::Kernels::STATES), has_states(model);

    extrapolation: search.extrapolation, model.contents.scoring.extrapolates;
    paths: search.paths, !model.contents.scoring.paths.ends.is_empty();
    output: search.output, model.has_network() && !has_states(model);
    envelope_cause: search.envelope_cause, has_envelope(model);
    #[cfg(feature = "learn")]
    learned_states: search.learned_states, model.has_learned_states();

    vibration: rise.anomaly, model.measures_vibration;
    readings: rise.anomaly = rise::Kernels::READINGS.anomaly, !model.measures_vibration;
    bounds: detector.bounds, !model.contents.bounds.0.is_empty();
}

fn has_states(model: &Model) -> bool {
    matches!(model.contents.scoring.centres, Centres::States(_))
}

#[inline(always)]
fn has_envelope(model: &Model) -> bool {
    cfg!(feature = "envelope") && model.steps.has(Job::Envelope)
}

#[inline(never)]
fn folds(model: &Model, fft: Fft, shape: BandShape) -> bool {
    model.steps.folded_spectra().any(|spectrum| (spectrum.fft, spectrum.shape) == (fft, shape))
}

/// The frame of the 16-bit FFT's table. Firmware that parses models links one that serves them all.
#[inline(always)]
fn table<const AHEAD: bool>(model: &Model) -> u16 {
    if !AHEAD {
        return if cfg!(feature = "fft16") { features::MAX_FFT16_FRAME } else { 0 };
    }
    let frames = model.steps.spectra().filter(|it| it.fft == Fft::Bits16).map(|it| it.frame);
    frames.max().map_or(0, |longest| longest.max(256))
}

fn has_layout(model: &Model, layouts: &[Layout]) -> bool {
    let mut shapes = model.contents.network.layers().filter_map(|layer| layer.shape());
    shapes.any(|shape| layouts.contains(&shape.layout))
}
