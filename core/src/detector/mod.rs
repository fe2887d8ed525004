//! The streaming detector: samples in, verdicts out.
//!
//! | module | job |
//! | --- | --- |
//! | `intake`, `wired` | Take samples until a verdict is due. |
//! | `judge` | Runs the front end and the back end on a window, and follows the scores over time. |
//! | `explain`, `measured` | What a verdict blames, and the features in real units. |
//! | `history` | The alarm and the trend, as firmware stores them. |
//! | `baseline` | What counts as normal now, in RAM and as firmware stores it. |
//! | `learned` | The say that learned states have in a score. |
//! | `lesson`, `relearn`, `add` | Change the baseline. Only firmware that asks for a lesson links them. |
//! | `threshold` | Lets firmware move the threshold. |
//! | `coding`, `self_test` | Other uses of the same stages. |

mod add;
mod baseline;
mod coding;
mod explain;
mod history;
mod intake;
mod judge;
mod learned;
mod lesson;
mod lesson_scores;
mod measured;
mod relearn;
mod self_test;
mod threshold;

use baseline::Baseline;
pub use coding::Draw;
use lesson::Lesson;
pub use lesson::{LessonOutcome, LessonReport};
#[cfg(feature = "internals")]
pub use {
    intake::{push_profiled, push_wired_profiled},
    learned::{added_states, is_beyond_scale},
    measured::features_in_units,
    self_test::{answer as known_answer, build},
};

use crate::alarm::Alarm;
use crate::back_end::BackEnd;
use crate::error::Error;
use crate::format::{Contents, Sizes};
use crate::front_end::FrontEnd;
use crate::memory::{self, Arena, words};
use crate::model::Model;
use crate::trend::Health;
use crate::verdict::Cause;
use crate::window::Sampling;

/// Turns a stream of samples into a [`Verdict`](crate::Verdict) for each window.
///
/// It reads no clock and owns no peripheral, so the same samples give the same verdicts on every
/// CPU and on the PC.
pub struct Detector<'a> {
    model: &'a Model<'a>,
    front_end: FrontEnd<'a>,
    back_end: BackEnd<'a>,
    baseline: Baseline<'a>,
    lesson: Option<Lesson>,
    /// What [`Self::set_threshold`] multiplies scores by, with 16 fraction bits.
    threshold_gain: u32,
    alarm: Alarm,
    health: Health,
    /// The latest window's unscaled features, if [`Self::keep_measured`] has lent room for them.
    measured: &'a mut [i32],
    /// Of the latest anomalous window.
    cause: Cause,
    after_gap: bool,
}

/// A part of the work on one window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Storing a sample.
    Window,
    /// The front end and scaling.
    Features,
    /// Encoding and decoding.
    Network,
    /// The score, its cause and the alarm.
    Score,
}

impl Model<'_> {
    /// The working memory that a [`Detector`] needs, at any alignment. `misfit inspect` prints it.
    pub fn ram_bytes(&self) -> usize {
        ram_bytes(&self.contents.sampling, &self.sizes) + size_of::<i32>() * self.watching_words()
    }
}

#[cfg(feature = "internals")]
impl crate::format::Outline<'_> {
    /// The [`Model::ram_bytes`] of any model with this outline.
    pub fn ram_bytes(&self) -> usize {
        ram_bytes(&self.sampling, &self.sizes())
    }
}

/// What [`Detector::new`] takes.
fn ram_bytes(sampling: &Sampling, sizes: &Sizes) -> usize {
    let front_end = FrontEnd::words_for(sampling, sizes.state_words);
    let back_end = words::<i16>(sizes.features) + sizes.scratch_words;
    memory::bytes(front_end + back_end + Baseline::words(sizes.features))
}

impl<'a> Detector<'a> {
    /// A detector that works in `memory`, which must have [`Model::ram_bytes`] or more. With
    /// [`Model::learning_ram_bytes`] it can also [`learn`](Self::learn).
    #[inline(always)] // Builds it in its place, where a call would build it and then copy it.
    pub fn new(model: &'a Model<'a>, memory: &'a mut [u8]) -> Result<Self, Error> {
        let needed = model.ram_bytes();
        if memory.len() < needed {
            return Err(Error::MemoryTooSmall { needed });
        }
        let mut memory = Arena::new(memory);
        let Model { contents: Contents { sampling, recipe, network, scoring, .. }, sizes, .. } =
            model;
        let front_end = FrontEnd::with_sizes(
            sampling,
            recipe,
            sizes.per_channel,
            sizes.state_words,
            &mut memory,
        );
        let (scaled, scratch) = (memory.take(sizes.features), memory.take(sizes.scratch_words));
        Ok(Self {
            model,
            front_end,
            back_end: BackEnd::in_memory(network, scoring, scaled, scratch, sizes.code_len),
            baseline: Baseline::new(model, memory.0),
            lesson: None,
            threshold_gain: baseline::UNIT_GAIN,
            alarm: Alarm::default(),
            health: Health::typical(model.contents.typical),
            measured: &mut [],
            cause: Cause::NONE,
            after_gap: false,
        })
    }

    /// Reports that samples were lost. No window spans a gap: the unfinished one is dropped, and the
    /// next push answers with [`Status::Gap`](crate::Status::Gap). Windows of one sample have nothing to lose.
    pub fn gap(&mut self) {
        self.restart();
        self.after_gap = self.model.window() > 1;
    }

    /// Starts a new window after a deliberate pause, as of a sensor that sleeps between bursts. The
    /// alarm and the trend carry on.
    pub fn restart(&mut self) {
        self.front_end.restart();
        self.after_gap = false;
    }

    /// Starts a new window and clears the alarm and the trend. What was relearned stays.
    pub fn reset(&mut self) {
        self.restart();
        self.clear_history();
    }

    /// The [`Verdict::health`](crate::Verdict::health) of the latest verdict.
    pub fn health(&self) -> Health {
        self.health
    }

    fn clear_history(&mut self) {
        (self.alarm, self.health) =
            (Alarm::default(), Health::typical(self.model.contents.typical));
    }

    /// What lessons have taught, with a checksum, to store over a power cut. It has
    /// `4 · (features + 2)` bytes, and `4 · (features + 3)` more for each added state.
    pub fn baseline(&self) -> Option<&[u8]> {
        self.baseline.stored()
    }

    /// Puts a stored [`Self::baseline`] back into use. Zeros may pad it to
    /// [`Model::max_baseline_bytes`]. One that is refused changes nothing.
    pub fn restore(&mut self, baseline: &[u8]) -> Result<(), Error> {
        self.baseline.restore(self.model, baseline)?;
        self.lesson = None;
        Ok(())
    }

    /// Goes back to the model as it is in its file.
    pub fn forget(&mut self) {
        self.baseline.forget(self.model);
        self.lesson = None;
    }
}

/// The feature centres and the score gain (16 fraction bits) that `detector` is using.
#[cfg(feature = "internals")]
pub fn baseline_in_use<'d>(detector: &'d mut Detector) -> (&'d [i32], u32) {
    let gain = detector.baseline.gain();
    (detector.baseline.centres(), gain)
}

/// The latest window's features as the network saw them.
#[cfg(feature = "internals")]
pub fn scaled_features<'d>(detector: &'d Detector) -> &'d [i16] {
    detector.back_end.scaled
}
