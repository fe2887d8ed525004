//! The streaming detector: samples in, verdicts out.
//!
//! | module | job |
//! | --- | --- |
//! | `intake` | Takes samples until a verdict is due. |
//! | `events` | Gives verdicts on events, in place of windows. |
//! | `explain` | Takes off what the context explains. |
//! | `judge` | Takes a full window through the stages, to a verdict. |
//! | `blame`, `measured` | What has moved, and the features in real units. |
//! | `history` | What it remembers of past windows, as firmware stores it. |
//! | `baseline` | What lessons have taught, in RAM and as firmware stores it. |
//! | `lesson`, `teach`, `compare` | A lesson's state, its steps, and how it differs from what is known. Only firmware that starts one links the last two. |
//! | `summary` | A model's figures, for a small stack. |
//! | `threshold` | Lets firmware move the threshold. |
//! | `coding`, `self_test` | Other uses of the same stages. |

mod baseline;
mod blame;
mod coding;
mod compare;
mod events;
mod explain;
mod history;
mod intake;
mod judge;
mod lesson;
mod measured;
mod self_test;
mod summary;
mod teach;
mod threshold;

use baseline::Baseline;
use blame::Blame;
pub use coding::Draw;
use lesson::Lesson;
pub use lesson::{LessonOutcome, LessonReport};
pub use summary::Summary;
#[cfg(feature = "internals")]
pub use {
    intake::{push_profiled, push_wired_profiled},
    measured::{features_in_units, overall_rise},
    self_test::{answer as known_answer, build},
};

use crate::back_end::BackEnd;
use crate::error::Error;
use crate::format::{Contents, Sizes};
use crate::front_end::FrontEnd;
use crate::level::Level;
use crate::memory::{self, Arena};
use crate::model::{Model, Ram};
use crate::rise::Worst;
use crate::score::observation::Observation;
use crate::search::Search;
use crate::verdict::{Health, Score, Status};
use crate::watch::Watch;
use crate::window::{Fault, Sampling, trigger};

/// Turns a stream of samples into a [`Verdict`](crate::Verdict) for each window.
///
/// It reads no clock and owns no peripheral, so the same samples give the same verdicts on every
/// CPU and on the PC.
pub struct Detector<'a> {
    model: &'a Model<'a>,
    front_end: FrontEnd<'a>,
    search: Search<'a>,
    baseline: Baseline<'a>,
    lesson: Option<Lesson>,
    /// What [`Self::set_threshold`] multiplies scores by, with 16 fraction bits.
    threshold_gain: u32,
    watch: Watch,
    blame: Blame,
    /// Those of the latest verdict.
    score: Score,
    status: Status,
    /// The state that the latest window is most like, and whether that is a standstill.
    state: (Option<u8>, bool),
    /// The latest window's unscaled features, if [`Self::keep_measured`] has lent room for them. A
    /// model with a context always has room.
    measured: &'a mut [i32],
    /// A context's state, and then what is forgiven of each feature.
    conditions: &'a mut [i32],
    after_gap: bool,
    /// Whether an event that does not end is being judged. No lesson may take it for an example.
    is_overdue: bool,
}

/// The code that only some models run. `plan` says which.
#[derive(Clone, Copy, Debug)]
#[allow(clippy::type_complexity, reason = "each is the signature of one function")]
pub struct Kernels {
    pub trigger: Option<fn(&mut Detector, &mut dyn FnMut(Stage)) -> bool>,
    pub context: Option<fn(&mut Detector, &mut Option<Fault>) -> bool>,
    pub bounds: Option<fn(&mut Detector, &mut Worst)>,
}

impl Kernels {
    pub const NONE: Self = Self { trigger: None, context: None, bounds: None };
    pub const ALL: Self = Self {
        trigger: Some(|detector, ended| detector.take_event_row(ended)),
        context: Some(|detector, fault| detector.explain(fault)),
        bounds: Some(|detector, worst| detector.add_bounds(worst)),
    };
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
        self.ram.least_bytes
    }

    /// The working memory with which a [`Detector`] can also [`learn`](Detector::learn), and restore
    /// what it has learned. For a blank model it is [`Self::ram_bytes`].
    pub fn learning_ram_bytes(&self) -> usize {
        self.ram.learning_bytes
    }

    pub(crate) fn find_ram(&self) -> Ram {
        // One for each state that can be added, and one for a lesson to work in when all are taken.
        let learning_places = self.room_to_learn() + 1;
        // Any model can relearn, and a blank one is of no use unless it can add states.
        let least_places = if self.is_blank() { learning_places } else { 1 };
        let [least_bytes, learning_bytes] = [least_places, learning_places]
            .map(|places| ram_bytes(&self.contents.sampling, &self.sizes, places));
        Ram { least_bytes, learning_bytes, learning_places }
    }
}

#[cfg(feature = "internals")]
impl crate::format::Outline<'_> {
    /// The [`Model::ram_bytes`] of any model with this outline.
    pub fn ram_bytes(&self) -> usize {
        ram_bytes(&self.sampling, &self.sizes(), 1)
    }
}

/// What [`Detector::new`] takes, with so many `places` for states that a lesson finds.
fn ram_bytes(sampling: &Sampling, sizes: &Sizes, places: usize) -> usize {
    let (front_end, features) = (FrontEnd::words_for(sampling, sizes.state_words), sizes.features);
    let search = BackEnd::own_words(features) + sizes.scratch_words + Observation::words(features);
    let context = sizes.measured_words() + sizes.context_words;
    memory::bytes(front_end + search + context + Baseline::words(features, places))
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
        let can_learn = memory.len() >= model.learning_ram_bytes();
        let places = if can_learn { model.ram.learning_places } else { 1 };
        let mut memory = Arena::new(memory);
        let Model { contents: Contents { sampling, recipe, .. }, sizes, .. } = model;
        let front_end = FrontEnd::with_sizes(
            sampling,
            recipe,
            sizes.per_channel,
            sizes.state_words,
            &mut memory,
        );
        let search = Search::new(model, &mut memory);
        let measured = memory.take(sizes.measured_words());
        let conditions: &mut [i32] = memory.take(sizes.context_words);
        conditions.first_mut().into_iter().for_each(|age| *age = 0);
        Ok(Self {
            model,
            front_end,
            search,
            baseline: Baseline::new(model, places, memory.0),
            lesson: None,
            threshold_gain: baseline::UNIT_GAIN,
            watch: Watch::new(model.contents.typical),
            blame: Blame::NONE,
            score: Score::default(),
            status: Status::Ok,
            state: (None, false),
            measured,
            conditions,
            after_gap: false,
            is_overdue: false,
        })
    }

    /// Reports that samples were lost. No window spans a gap: the unfinished one is dropped, and the
    /// next push answers with [`Status::Gap`](crate::Status::Gap). Windows of one sample have nothing to lose.
    /// Nor has a model of events while the machine stands.
    pub fn gap(&mut self) {
        self.forget_conditions();
        if self.model.has_events() {
            self.after_gap |= trigger::interrupt(self.front_end.state);
            return;
        }
        self.front_end.restart();
        self.after_gap = self.model.contents.sampling.window > 1;
    }

    /// Starts a new window after a deliberate pause, as of a sensor that sleeps between bursts. The
    /// alarm and the level carry on.
    pub fn restart(&mut self) {
        self.front_end.restart();
        self.forget_conditions();
        self.watch.pause(&self.model.contents.rules());
        self.after_gap = false;
    }

    /// Starts a new window and clears the alarm and the level. What lessons have taught stays.
    pub fn reset(&mut self) {
        self.restart();
        self.clear_history();
    }

    /// The [`Verdict::health`](crate::Verdict::health) of the latest verdict.
    pub fn health(&self) -> Health {
        let (watch, (state, standstill), level) = (&self.watch, self.state, self.watch.level());
        let (trend, rise, warning) = (watch.trend(), watch.rise(), level >= Level::Warning);
        Health { trend, warning, state, standstill, level, rise }
    }

    /// Silences the alarm until the level rises or something new happens. The level stays, and
    /// nothing is learned. Without an alarm it does nothing.
    pub fn acknowledge(&mut self) {
        self.watch.acknowledge(&self.model.contents.rules());
    }

    fn clear_history(&mut self) {
        (self.watch, self.blame) = (Watch::new(self.model.contents.typical), Blame::NONE);
    }

    /// Whether there are any, in the model or from a lesson.
    fn has_learned_states(&self) -> bool {
        self.model.has_learned_states() || (cfg!(feature = "learn") && self.baseline.added > 0)
    }

    /// Whether it knows nothing: its model is blank, and it has learned and restored nothing. Outside
    /// a lesson every window is then anomalous.
    pub fn is_blank(&self) -> bool {
        self.model.is_blank() && self.baseline.added().is_empty()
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
        self.search.expect_added_states();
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
pub fn baseline_in_use<'d>(detector: &'d Detector) -> (&'d [i32], u32) {
    (detector.baseline.centres(), detector.baseline.gain())
}

/// The records of the states that lessons have added to those in the model file.
#[cfg(feature = "internals")]
pub fn added_states<'d>(detector: &'d Detector) -> &'d [u8] {
    detector.baseline.added()
}

/// Has the search of the trained states go by this `index`.
#[cfg(feature = "index")]
pub fn lend_index<'a>(detector: &mut Detector<'a>, index: &'a dyn crate::score::Index) {
    detector.search.back_end.index = Some(index);
}

/// The latest window's features as the network saw them.
#[cfg(feature = "internals")]
pub fn scaled_features<'d>(detector: &'d Detector) -> &'d [i16] {
    detector.search.back_end.scaled
}

/// Whether the latest window is anomalous whatever the threshold, because scaling has clipped it.
#[cfg(feature = "internals")]
pub fn is_beyond_scale(detector: &Detector) -> bool {
    detector.search.is_clipped && !detector.has_learned_states()
}
