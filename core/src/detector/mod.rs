//! The streaming detector: samples in, verdicts out.

mod baseline;
mod coding;
mod intake;
mod pipeline;
mod self_test;
mod tally;
#[cfg(feature = "link")]
mod wired;

use baseline::Baseline;
pub use coding::Draw;
#[cfg(feature = "internals")]
pub use intake::{push_block_profiled, push_profiled};
use pipeline::Pipeline;
#[cfg(feature = "internals")]
pub use self_test::answer as known_answer;
#[cfg(all(feature = "internals", feature = "link"))]
pub use wired::push_wired_profiled;

use crate::alarm::Alarm;
use crate::error::Error;
use crate::memory::{self, Arena};
use crate::model::Model;
use crate::verdict::{Cause, Score, Status, Verdict};
use crate::window::{Fault, Window};

/// Turns a stream of samples into a [`Verdict`] for each window.
///
/// It reads no clock and owns no peripheral, so the same samples give the same verdicts on every
/// CPU and on the PC.
pub struct Detector<'a> {
    model: &'a Model<'a>,
    window: Window<'a>,
    pipeline: Pipeline<'a>,
    baseline: Baseline<'a>,
    alarm: Alarm,
    cause: Cause,
    after_gap: bool,
    /// Of the range that [`Self::set_range`] was given.
    #[cfg(feature = "link")]
    micros_per_count: f32,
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
        let window = Window::words(&self.contents.sampling);
        memory::bytes(window + Pipeline::words(&self.sizes) + Baseline::words(&self.sizes))
    }
}

impl<'a> Detector<'a> {
    /// A detector that works in `memory`, which must have [`Model::ram_bytes`] or more.
    #[inline(always)] // Builds it in its place, where a call would build it and then copy it.
    pub fn new(model: &'a Model<'a>, memory: &'a mut [u8]) -> Result<Self, Error> {
        let needed = model.ram_bytes();
        let memory = memory.get_mut(..needed).ok_or(Error::MemoryTooSmall { needed })?;
        let mut memory = Arena::new(memory);
        Ok(Self {
            model,
            window: Window::new(&model.contents.sampling, &mut memory),
            pipeline: Pipeline::new(model, &mut memory),
            baseline: Baseline::new(model, &mut memory),
            alarm: Alarm::default(),
            cause: Cause::NONE,
            after_gap: false,
            #[cfg(feature = "link")]
            micros_per_count: 0.0,
        })
    }

    /// Reports that samples were lost. No window spans a gap: the unfinished one is dropped, and the
    /// next push answers with [`Status::Gap`]. Windows of one sample have nothing to lose.
    pub fn gap(&mut self) {
        self.restart();
        self.after_gap = self.model.window() > 1;
    }

    /// Starts a new window after a deliberate pause, as of a sensor that sleeps between bursts.
    pub fn restart(&mut self) {
        self.window.clear();
        self.after_gap = false;
    }

    /// Starts a new window and clears the alarm. What was relearned stays.
    pub fn reset(&mut self) {
        self.restart();
        self.alarm = Alarm::default();
    }

    /// Takes the next `windows` windows (an even number; 40 is good) as the new normal, as after
    /// remounting the sensor. Faulty windows are reported and do not count, so with a lasting
    /// fault the lesson never ends.
    ///
    /// The detector never does this unasked, or it would learn a growing fault.
    pub fn relearn(&mut self, windows: u16) {
        self.baseline.begin_lesson(windows);
        self.alarm = Alarm::default();
    }

    /// Whether [`Self::relearn`] still wants windows.
    pub fn is_learning(&self) -> bool {
        self.baseline.is_learning()
    }

    /// What was relearned, to store over a power cut: `4 · (features + 2)` bytes with no checksum.
    pub fn baseline(&self) -> Option<&[u8]> {
        self.baseline.stored()
    }

    /// Puts a stored [`Self::baseline`] back into use.
    pub fn restore(&mut self, baseline: &[u8]) -> Result<(), Error> {
        self.baseline.restore(self.model, baseline)
    }

    /// Goes back to the model as trained.
    pub fn forget(&mut self) {
        self.baseline.forget(self.model);
    }

    #[inline(always)]
    fn answer(&mut self, full: bool, ended: &mut dyn FnMut(Stage)) -> Option<Verdict> {
        (full || self.after_gap).then(|| self.judge(full, ended))
    }

    #[inline(never)]
    fn judge(&mut self, full: bool, ended: &mut dyn FnMut(Stage)) -> Verdict {
        self.after_gap = false;
        let (score, status) = if full {
            self.score_window(ended)
        } else {
            self.cause = Cause::NONE;
            (Score::JUST_OVER, Status::Gap)
        };
        let anomalous = score > Score::THRESHOLD;
        let alarm = self.alarm.push(self.model.contents.alarm, anomalous);
        let cause = if anomalous || alarm { self.cause } else { Cause::NONE };
        Verdict { score, anomalous, alarm, status, cause }
    }

    fn score_window(&mut self, ended: &mut dyn FnMut(Stage)) -> (Score, Status) {
        let Self { model, window, pipeline, baseline, .. } = self;
        let fault = window.inspect();
        let averager = baseline.averager();
        let in_range =
            pipeline.extract(window.channels(), baseline.centres(), |feature, centre| {
                if fault.is_none() {
                    averager(feature, centre);
                }
            });
        window.slide();
        ended(Stage::Features);
        pipeline.reconstruct();
        ended(Stage::Network);

        let misfit = pipeline.measure();
        let trained = model.contents.scoring.score(misfit.total);
        let mut score = baseline.rescale(trained);
        if let Some(Fault { status, channel }) = fault {
            self.cause = Cause::one((pipeline.scaled.len() as u16).wrapping_add(channel));
            let measured = if status == Status::Invalid { Score::default() } else { score };
            return (measured.max(Score::JUST_OVER), status);
        }
        if let Some(learn) = baseline.lesson() {
            learn(baseline, &model.contents, pipeline, trained);
            return (Score::default(), Status::Learning);
        }
        if !in_range {
            score = score.max(Score::JUST_OVER);
        }
        if score > Score::THRESHOLD {
            self.cause = pipeline.explain(&misfit);
        }
        (score, Status::Ok)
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
    detector.pipeline.scaled
}
