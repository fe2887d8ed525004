//! What counts as normal: the model's own idea, or one relearned on the device.
//!
//! A lesson has two halves. The first averages the features and moves their centres, so that the
//! average lands on the trained state that it is most like. The second scores windows against the
//! new centres and sets a gain, so that they score as normal windows did in training.

use super::pipeline::Pipeline;
use super::tally::Tally;
use crate::error::Error;
use crate::memory::Arena;
use crate::model::{Contents, Model, Sizes};
use crate::score::fixed_product;
use crate::verdict::Score;

const UNIT_GAIN: u32 = 1 << 16;
/// A short lesson sees less variety than the days after it, so the threshold falls at most this far.
const MAX_GAIN: u32 = 2 * UNIT_GAIN;
/// The model's id and the gain come before the centres.
const HEADER_WORDS: usize = 2;

/// The feature centres and score gain in use, laid out as the record that firmware stores.
pub struct Baseline<'a> {
    record: &'a mut [i32],
    state: State,
    /// Set by the first lesson, so that firmware that never relearns does not link the code.
    learn: Option<Learn>,
}

/// See [`Baseline::learn`].
type Learn = fn(&mut Baseline, &Contents, &mut Pipeline, Score);

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Trained,
    Centring { seen: u16, half: u16 },
    Calibrating { left: u16, half: u16, tally: Tally },
    Learned,
}

impl<'a> Baseline<'a> {
    pub fn words(sizes: &Sizes) -> usize {
        HEADER_WORDS + sizes.features
    }

    #[inline(always)]
    pub fn new(model: &Model, memory: &mut Arena<'a>) -> Self {
        let record = memory.take(Self::words(&model.sizes));
        let mut baseline = Self { record, state: State::Trained, learn: None };
        baseline.forget(model);
        baseline
    }

    #[inline(always)]
    pub fn forget(&mut self, model: &Model) {
        if let [id, gain, centres @ ..] = self.record {
            (*id, *gain) = (model.id() as i32, UNIT_GAIN as i32);
            for (centre, scale) in centres.iter_mut().zip(model.contents.scales.iter()) {
                *centre = scale.centre;
            }
        }
        self.state = State::Trained;
    }

    pub fn stored(&self) -> Option<&[u8]> {
        (self.state == State::Learned).then(|| bytemuck::pod_align_to(self.record).1)
    }

    pub fn restore(&mut self, model: &Model, stored: &[u8]) -> Result<(), Error> {
        if stored.len() != size_of_val(self.record)
            || !stored.starts_with(&model.id().to_le_bytes())
        {
            return Err(Error::ForeignBaseline);
        }
        for (slot, &word) in self.record.iter_mut().zip(stored.as_chunks().0) {
            *slot = i32::from_le_bytes(word);
        }
        self.state = State::Learned;
        Ok(())
    }

    pub fn centres(&mut self) -> &mut [i32] {
        self.record.get_mut(HEADER_WORDS..).unwrap_or_default()
    }

    /// With 16 fraction bits.
    pub fn gain(&self) -> u32 {
        self.record.get(1).map_or(UNIT_GAIN, |&gain| gain as u32)
    }

    /// Turns a score against the trained threshold into one against the threshold in use.
    pub fn rescale(&self, score: Score) -> Score {
        let bits = fixed_product(score.to_bits().into(), self.gain().into(), 16);
        Score::from_bits(u32::try_from(bits).unwrap_or(u32::MAX))
    }

    pub fn begin_lesson(&mut self, windows: u16) {
        self.state = State::Centring { seen: 0, half: (windows / 2).max(1) };
        self.learn =
            Some(|baseline, contents, pipeline, score| baseline.learn(contents, pipeline, score));
    }

    /// What to do with a window, if a lesson is under way.
    pub fn lesson(&self) -> Option<Learn> {
        self.learn.filter(|_| self.is_learning())
    }

    pub fn is_learning(&self) -> bool {
        matches!(self.state, State::Centring { .. } | State::Calibrating { .. })
    }

    /// Something that moves a centre towards its feature if the next window is to be averaged.
    pub fn averager(&self) -> impl Fn(i32, &mut i32) + use<> {
        let count = if let State::Centring { seen, .. } = self.state { seen + 1 } else { 0 };
        move |feature, mean| {
            if count > 0 {
                *mean = mean.saturating_add(feature.saturating_sub(*mean) / i32::from(count));
            }
        }
    }

    /// Takes a window that was extracted with [`Self::averager`] and had this trained `score`.
    fn learn(&mut self, contents: &Contents, pipeline: &mut Pipeline, score: Score) {
        self.state = match self.state {
            State::Centring { seen, half } if seen + 1 < half => {
                State::Centring { seen: seen + 1, half }
            }
            State::Centring { half, .. } => {
                self.move_onto_nearest_state(contents, pipeline);
                State::Calibrating { left: half, half, tally: Tally::default() }
            }
            State::Calibrating { left, half, mut tally } => {
                tally.add(score.to_bits(), half);
                if left > 1 {
                    State::Calibrating { left: left - 1, half, tally }
                } else {
                    let (mean, peak) = tally.mean_and_peak(half);
                    self.set_gain(contents.typical, mean, peak);
                    State::Learned
                }
            }
            settled => settled,
        };
    }

    /// On entry the centres hold the lesson's average features.
    fn move_onto_nearest_state(&mut self, contents: &Contents, pipeline: &mut Pipeline) {
        let averages = contents.scales.iter().zip(&*self.centres());
        for (scaled, (scale, &average)) in pipeline.scaled.iter_mut().zip(averages) {
            *scaled = scale.apply(average);
        }
        pipeline.reconstruct();
        let misfit = pipeline.measure();
        pipeline.decode_nearest(&misfit);
        let targets = contents.scales.iter().zip(&*pipeline.split().2.output);
        for (centre, (scale, &target)) in self.centres().iter_mut().zip(targets) {
            *centre = scale.centre_for(*centre, target);
        }
    }

    /// A few windows give their mean far better than their tail, so the threshold keeps its trained
    /// ratio to the mean; but it stays a quarter above the lesson's highest score, since one normal
    /// window in 21 passes the highest of 20.
    fn set_gain(&mut self, typical: Score, mean: u32, peak: u32) {
        let by_mean = (typical.to_bits().min(0xffff) << 16) / mean.max(1);
        let by_peak = u32::MAX / 5 * 4 / peak.max(1);
        if let Some(gain) = self.record.get_mut(1) {
            *gain = by_mean.min(by_peak).clamp(1, MAX_GAIN) as i32;
        }
    }
}
