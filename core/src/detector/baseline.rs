//! What counts as normal: the model's own idea, or one relearned on the device.

use crate::error::Error;
use crate::memory::Arena;
use crate::model::Model;
use crate::score::fixed_product;
use crate::verdict::Score;

/// The gain that leaves a score as it is.
pub const UNIT_GAIN: u32 = 1 << 16;
/// The model's id and the gain come before the centres.
const HEADER_WORDS: usize = 2;

/// The feature centres and score gain in use, laid out as the record that firmware stores.
pub struct Baseline<'a> {
    record: &'a mut [i32],
    /// Whether the record holds a finished lesson, and so is worth storing.
    pub is_learned: bool,
}

impl<'a> Baseline<'a> {
    pub fn words(features: usize) -> usize {
        HEADER_WORDS + features
    }

    #[inline(always)]
    pub fn new(model: &Model, memory: &mut Arena<'a>) -> Self {
        let record = memory.take(Self::words(model.sizes.features));
        let mut baseline = Self { record, is_learned: false };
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
        self.is_learned = false;
    }

    pub fn stored(&self) -> Option<&[u8]> {
        self.is_learned.then(|| bytemuck::pod_align_to(self.record).1)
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
        self.is_learned = true;
        Ok(())
    }

    pub fn centres(&mut self) -> &mut [i32] {
        self.record.get_mut(HEADER_WORDS..).unwrap_or_default()
    }

    /// With 16 fraction bits.
    pub fn gain(&self) -> u32 {
        self.record.get(1).map_or(UNIT_GAIN, |&gain| gain as u32)
    }

    pub fn set_gain(&mut self, gain: u32) {
        if let Some(slot) = self.record.get_mut(1) {
            *slot = gain as i32;
        }
    }

    /// Turns a score against the trained threshold into one against the threshold in use.
    pub fn rescale(&self, score: Score) -> Score {
        times(score, self.gain())
    }
}

/// `score` times a `gain` with 16 fraction bits.
pub fn times(score: Score, gain: u32) -> Score {
    let bits = fixed_product(score.to_bits().into(), gain.into(), 16);
    Score::from_bits(u32::try_from(bits).unwrap_or(u32::MAX))
}
