//! The streaming detector: samples in, verdicts out.

mod baseline;
mod coding;
mod pipeline;
mod self_test;
mod tally;

use baseline::Baseline;
pub use coding::Draw;
use pipeline::Pipeline;
#[cfg(feature = "internals")]
pub use self_test::answer as known_answer;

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
        })
    }

    /// Adds one reading of each channel, in the units of the training data. Every
    /// [`hop`](Model::hop) samples a window is complete, and its verdict comes back.
    pub fn push(&mut self, readings: &[f32]) -> Option<Verdict> {
        let full = self.window.push(readings);
        self.answer(full, &mut |_| ())
    }

    /// States the reading that one count of [`Self::push_counts`] stands for, such as `0.001` for
    /// a sensor that counts thousandths of the training data's unit.
    pub fn set_count_size(&mut self, size: f32) -> Result<(), Error> {
        self.window.set_count_sizes(core::iter::repeat(size))
    }

    /// Like [`Self::set_count_size`], with a size for each channel, as an accelerometer with a
    /// gyroscope needs.
    pub fn set_count_sizes(&mut self, sizes: &[f32]) -> Result<(), Error> {
        coding::expect_len(sizes, self.model.channel_count())?;
        self.window.set_count_sizes(sizes.iter().copied())
    }

    /// Like [`Self::push`], for the sensor's own integers. It uses no float arithmetic.
    #[inline]
    pub fn push_counts(&mut self, counts: &[i32]) -> Option<Verdict> {
        match self.window.push_plain_sample(counts) {
            Some(()) => None,
            None => self.push_any_counts(counts),
        }
    }

    /// Like [`Self::push_counts`] for each of several samples in a row, as a sensor's queue gives
    /// them, in half the time. It takes samples off the front of `counts` until one gives a
    /// verdict, so call it until it gives none.
    ///
    /// ```
    /// # fn run(detector: &mut misfit_core::Detector, mut counts: &[i32]) {
    /// while let Some(verdict) = detector.push_block(&mut counts) {
    ///     println!("{}", verdict.score);
    /// }
    /// assert!(counts.is_empty());
    /// # }
    /// ```
    pub fn push_block(&mut self, counts: &mut &[i32]) -> Option<Verdict> {
        loop {
            *counts = self.window.push_plain_block(counts);
            // Counts left over at the end are a sample of the wrong length.
            let len = counts.len().min(self.model.channel_count());
            let sample = counts.split_off(..len).filter(|sample| !sample.is_empty())?;
            if let Some(verdict) = self.push_any_counts(sample) {
                return Some(verdict);
            }
        }
    }

    fn push_any_counts(&mut self, counts: &[i32]) -> Option<Verdict> {
        let full = self.window.push_counts(counts);
        self.answer(full, &mut |_| ())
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

/// [`Detector::push`], calling `ended` after each stage that runs.
#[cfg(feature = "internals")]
pub fn push_profiled(
    detector: &mut Detector,
    readings: &[f32],
    ended: &mut dyn FnMut(Stage),
) -> Option<Verdict> {
    let full = detector.window.push(readings);
    ended(Stage::Window);
    detector.answer(full, ended).inspect(|_| ended(Stage::Score))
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
