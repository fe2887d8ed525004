//! What counts as normal: the model's own idea, and what lessons have changed or added.
//!
//! ```text
//! memory = check, gain, centres | added states, room for more, a lesson's notes | observation
//!          └──── the stored record ───────────┘
//! ```
//!
//! The second part is there if the caller lent memory to learn in, and the third if there can be
//! learned states at all.

use crate::error::Error;
use crate::format::crc32;
use crate::learn::{Learner, Observation};
use crate::memory::words;
use crate::model::Model;
use crate::score::{Learned, fixed_product};
use crate::verdict::Score;

/// The gain that leaves a score as it is.
pub const UNIT_GAIN: u32 = 1 << 16;
/// No lesson gives a greater gain.
pub const MAX_GAIN: u32 = 2 * UNIT_GAIN;
/// The check word and the gain come before the centres.
const HEADER_WORDS: usize = 2;

/// The feature centres, the score gain and the added states, laid out as firmware stores them.
pub struct Baseline<'a> {
    memory: &'a mut [i32],
    features: u16,
    /// The states that lessons have added to those in the model file.
    pub added: u8,
    /// The learned state that gave the latest window its score, counting those in the file first.
    pub nearest: Option<u8>,
    /// Whether the record holds a finished lesson, and so is worth storing.
    is_learned: bool,
    /// Whether each window is kept as an [`Observation`].
    is_observing: bool,
}

/// A baseline's memory, divided.
pub struct Parts<'m> {
    pub centres: &'m mut [i32],
    /// The [`Learner`]'s, which begins with the added states.
    pub learning: &'m mut [i32],
    pub observation: Observation<'m>,
}

impl<'a> Baseline<'a> {
    /// The memory that every model needs.
    pub fn words(features: usize) -> usize {
        HEADER_WORDS + features
    }

    /// Takes all of `memory`.
    #[inline(always)]
    pub fn new(model: &Model, memory: &'a mut [i32]) -> Self {
        let features = model.sizes.features as u16;
        let mut baseline = Self {
            memory,
            features,
            added: 0,
            nearest: None,
            is_learned: false,
            is_observing: false,
        };
        baseline.forget(model);
        if model.learned().is_some() {
            baseline.start_observing(model);
        }
        baseline
    }

    #[inline(always)]
    pub fn forget(&mut self, model: &Model) {
        self.set_gain(UNIT_GAIN);
        for (centre, scale) in self.centres().iter_mut().zip(model.contents.scales.iter()) {
            *centre = scale.centre;
        }
        (self.added, self.nearest, self.is_learned) = (0, None, false);
    }

    /// Makes the record worth storing, or not.
    pub fn seal(&mut self, model: &Model, is_learned: bool) {
        let check = check_word(model, self.record());
        self.memory.first_mut().into_iter().for_each(|slot| *slot = check as i32);
        self.is_learned = is_learned;
    }

    pub fn stored(&self) -> Option<&[u8]> {
        self.is_learned.then(|| self.record())
    }

    fn record(&self) -> &[u8] {
        let len = stored_len(self.features.into(), self.added.into());
        bytemuck::pod_align_to(self.memory).1.get(..len).unwrap_or_default()
    }

    pub fn restore(&mut self, model: &Model, stored: &[u8]) -> Result<(), Error> {
        let features = usize::from(self.features);
        // A buffer that has room for more states than were added ends in zeros.
        let is_whole = |&added: &usize| {
            stored.get(stored_len(features, added)..).is_some_and(|rest| {
                rest.is_empty()
                    || (stored.len() == model.max_baseline_bytes()
                        && rest.iter().all(|&byte| byte == 0))
            })
        };
        let added = (0..=model.room_to_learn()).find(is_whole).ok_or(Error::ForeignBaseline)?;
        let stored = stored.get(..stored_len(features, added)).unwrap_or_default();
        let words @ &[check, gain, ..] = stored.as_chunks().0 else {
            return Err(Error::ForeignBaseline);
        };
        let [check, gain] = [check, gain].map(u32::from_le_bytes);
        let is_intact = check == check_word(model, stored);
        #[cfg(feature = "migrate")]
        let is_intact =
            is_intact || crate::migrate::is_unchecked_lesson(check, added, model.lesson_key());
        if !is_intact {
            return Err(Error::ForeignBaseline);
        }
        // No lesson gives another gain, and one of zero would silence the detector.
        if !(1..=MAX_GAIN).contains(&gain) {
            return Err(Error::Damaged);
        }
        if cfg!(feature = "learn") && added > 0 {
            self.prepare_to_learn(model)?;
        }
        for (slot, &word) in self.memory.iter_mut().zip(words) {
            *slot = i32::from_le_bytes(word);
        }
        (self.added, self.nearest, self.is_learned) = (added as u8, None, true);
        Ok(())
    }

    /// Fails if the caller lent no memory for added states.
    pub fn prepare_to_learn(&mut self, model: &Model) -> Result<(), Error> {
        if !cfg!(feature = "learn") {
            return Err(Error::MissingFeature { name: "learn" });
        }
        if self.memory.len() < Self::words(self.features.into()) + model.learning_words() {
            return Err(Error::MemoryTooSmall { needed: model.learning_ram_bytes() });
        }
        self.start_observing(model);
        Ok(())
    }

    #[inline(never)]
    fn start_observing(&mut self, model: &Model) {
        self.is_observing = true;
        self.parts().observation.classify(&model.contents, model.sizes.per_channel);
    }

    /// Whether there are learned states, or a lesson that makes some.
    #[inline(always)]
    pub fn is_observing(&self) -> bool {
        cfg!(feature = "learn") && self.is_observing
    }

    /// Unless it [`is_observing`](Self::is_observing), all but the centres are empty.
    #[inline(always)]
    pub fn parts(&mut self) -> Parts<'_> {
        if !self.is_observing() {
            let observation = Observation { values: &mut [], kinds: &mut [] };
            return Parts { centres: self.centres(), learning: &mut [], observation };
        }
        let features = usize::from(self.features);
        let mut rest = self.memory.get_mut(HEADER_WORDS..).unwrap_or_default();
        let centres = rest.split_off_mut(..features).unwrap_or_default();
        let learning = rest.len().saturating_sub(Observation::words(features));
        let learning = rest.split_off_mut(..learning).unwrap_or_default();
        Parts { centres, learning, observation: Observation::in_memory(rest, features) }
    }

    /// The records of the added states, and the latest window.
    pub fn added_states(&mut self) -> (&[u8], Observation<'_>) {
        let len = usize::from(self.added) * Learned::state_len(self.features.into());
        let Parts { learning, observation, .. } = self.parts();
        (bytemuck::pod_align_to(learning).1.get(..len).unwrap_or_default(), observation)
    }

    /// A learner for the room that is left, and the latest window.
    pub fn learner(&mut self, model: &Model) -> Option<(Learner<'_>, Observation<'_>)> {
        let (features, added) = (self.features.into(), self.added.into());
        let Parts { learning, observation, .. } = self.parts();
        Some((Learner::in_memory(learning, features, added, model.room_to_learn())?, observation))
    }

    pub fn centres(&mut self) -> &mut [i32] {
        self.memory.get_mut(HEADER_WORDS..Self::words(self.features.into())).unwrap_or_default()
    }

    /// With 16 fraction bits.
    pub fn gain(&self) -> u32 {
        self.memory.get(1).map_or(UNIT_GAIN, |&gain| gain as u32)
    }

    pub fn set_gain(&mut self, gain: u32) {
        if let Some(slot) = self.memory.get_mut(1) {
            *slot = gain as i32;
        }
    }

    /// Turns a score against the trained threshold into one against the threshold in use.
    pub fn rescale(&self, score: Score) -> Score {
        times(score, self.gain())
    }
}

/// The length of a record with this many `added` states.
pub fn stored_len(features: usize, added: usize) -> usize {
    size_of::<i32>()
        * (Baseline::words(features) + added * words::<u8>(Learned::state_len(features)))
}

/// One word both ties a record to its model and checks it, so that the record is as long as the
/// first release documented.
fn check_word(model: &Model, record: &[u8]) -> u32 {
    model.lesson_key() ^ crc32(record.get(size_of::<u32>()..).unwrap_or_default())
}

/// `score` times a `gain` with 16 fraction bits.
pub fn times(score: Score, gain: u32) -> Score {
    let bits = fixed_product(score.to_bits().into(), gain.into(), 16);
    Score::from_bits(u32::try_from(bits).unwrap_or(u32::MAX))
}
