//! What a plan holds: every field of a checked model. The compiler refuses a list that lacks one.

use super::Kernels;
use super::words::{Planned, Reader, Writer, planned, planned_as};
use crate::context::Context;
use crate::encoding::{List, Records};
use crate::features::{
    BandShape, Block, ChannelSizes, Envelope, Event, Fft, Frames, Kind, Kinds, Recipe, Spectrum,
    Statistics, Step, Steps, Velocity,
};
use crate::format::{Contents, Sizes};
use crate::model::{Model, Ram};
use crate::network::{Layer, Layers, Likelihood, Network, Variational};
use crate::scale::Scale;
use crate::score::{Centres, Codebook, Learned, Paths, Scoring, States};
use crate::verdict::Score;
use crate::watch::{AlarmRule, Bounds, TrendRule};
use crate::window::{Channel, Sampling};

/// Room for the fields of a model but its steps. `resolve` fails if they need more.
pub const HEAD_WORDS: usize = 79;
/// Room for a step.
pub const STEP_WORDS: usize = 15;

macro_rules! fields {
    (
        Model { $($own:ident),+ $(,)? }
        $($keyword:ident $type:ty { $($body:tt)+ })+
    ) => {
        $(planned!($keyword $type { $($body)+ });)+

        /// The list, for a fingerprint.
        pub const TEXT: &str = stringify!($($own)+ $($($body)+)+);

        /// A place to [`fill_head`].
        #[inline(always)]
        pub fn empty<'a>() -> Model<'a> {
            let file = &[][..];
            let zeros = &mut Reader::new(&file, &[]);
            Model { $($own: Planned::read(zeros),)+ steps: Steps::none(), kernels: Kernels::NONE }
        }

        /// Sets all but the steps and the kernels.
        #[inline(always)]
        pub fn fill_head<'a>(model: &mut Model<'a>, plan: &mut Reader<'a, '_>) {
            $(model.$own.fill(plan);)+
        }

        pub fn write_head(model: &Model, plan: &mut Writer) {
            $(model.$own.write(plan);)+
        }
    };
}

fields! {
    Model { contents, sizes, ram, trained_states, measures_vibration, id }
    struct Ram { least_bytes, learning_bytes, learning_places }
    struct Contents<'a> {
        sampling, recipe, context, scales, network, scoring, typical, alarm, burst_windows, bounds, trend,
        lesson_key, known_answer, notes,
    }
    struct Sizes { features, per_channel, code_len, state_words, scratch_words, context_words }
    struct Sampling<'a> { channel_count, names, channels, rate_hz, full_scale, window, hop }

    struct Recipe<'a> { blocks }
    struct Step<'a> { block, sizes, job, kinds }
    struct Kinds { kinds, run }
    struct ChannelSizes { features, scratch_words, state_words }
    enum Block<'a> {
        words: 8,
        0 => Samples, 1 => Statistics(it), 2 => Spectrum(it), 3 => Velocity(it), 4 => Envelope(it),
        5 => Segments(it), _ => Event(it),
    }
    struct Spectrum<'a> { frame, stride, frames, shape, edges, fft, kept_frames }
    enum Frames { words: 0, 0 => Averaged, _ => Stacked }
    enum BandShape { words: 0, 0 => Rectangular, _ => Triangular }
    enum Fft { words: 0, 0 => Bits32, _ => Bits16 }
    struct Velocity { frame, band, log_gain }
    struct Envelope<'a> { run_log2, frame, edges }

    struct Context<'a> { shifts, terms }

    struct Network<'a> { encoder, decoder, code_step, variational }
    struct Variational<'a> { log_variance, likelihood }
    enum Likelihood { words: 1, 0 => Gaussian { deviation }, _ => Bernoulli }

    struct Scoring<'a> { residual_weight, centres, paths, learned, extrapolates, gain }
    enum Centres<'a> { words: 4, 0 => None, 1 => Codebook(it), _ => States(it) }
    struct Codebook<'a> { steps, centres }
    struct States<'a> { limit_total, records }
    struct Paths<'a> { gain, ends }
    struct Learned<'a> { room, records }

    struct AlarmRule { needed, span }
    struct TrendRule { level, span_log2, standstill }
}

planned_as! {
    Score as u32: Self::from_bits, Self::to_bits;
    [Kind; 4] as u32: |word: u32| bytemuck::cast(word.to_le_bytes()), |it| u32::from_le_bytes(bytemuck::cast(it));
    Statistics as u8: Self::from_bits, Self::to_bits;
    Records<'a, Channel, 6> as &'a [u8]: Self::new, |it| it.bytes();
    Records<'a, Scale, 8> as &'a [u8]: Self::new, |it| it.bytes();
    List<'a, Block<'a>> as &'a [u8]: Self::new, |it| it.bytes();
    Layers<'a> as &'a [u8]: Self::new, |it| it.bytes();
    Layer<'a> as &'a [u8]: Self::new, |it| it.bytes();
    Event<'a> as &'a [u8]: Self, |it| it.0;
    Bounds<'a> as &'a [u8]: Self, |it| it.0;
}
