//! What lessons have taught: a shift of all that the model knows, and states that they added.
//!
//! ```text
//! memory = check, gain, centres | added states, places for more, a lesson's notes
//!          └──── the stored record ───────────┘
//! ```
//!
//! A lesson works beyond the record, and touches it only when it ends well.

use crate::encoding::crc32;
use crate::error::Error;
use crate::learn::Learner;
use crate::memory::words;
use crate::model::Model;
use crate::score::Learned;

/// The gain that leaves a score as it is.
pub const UNIT_GAIN: u32 = 1 << 16;
/// No lesson has ever given a greater gain.
const MAX_GAIN: u32 = 2 * UNIT_GAIN;
/// The check word and the gain come before the centres.
const HEADER_WORDS: usize = 2;

/// The feature centres, the score gain and the added states, laid out as firmware stores them.
pub struct Baseline<'a> {
    memory: &'a mut [i32],
    features: usize,
    /// How many states the memory holds, the added ones included.
    places: usize,
    /// The states that lessons have added to those in the model file.
    pub added: u8,
    /// Whether the record holds a finished lesson, and so is worth storing.
    is_learned: bool,
}

/// A baseline's memory, divided for a lesson.
pub struct Parts<'m> {
    pub centres: &'m mut [i32],
    /// The records of the added states.
    pub added: &'m [u8],
    pub learner: Learner<'m>,
}

impl Model<'_> {
    /// The greatest length of a [`Detector::baseline`](crate::Detector::baseline), which has as many
    /// states as there is room for.
    pub fn max_baseline_bytes(&self) -> usize {
        stored_len(self.sizes.features, self.room_to_learn())
    }
}

impl<'a> Baseline<'a> {
    pub fn words(features: usize, places: usize) -> usize {
        HEADER_WORDS + features + Learner::words(features, places)
    }

    /// Takes all of `memory`.
    #[inline(always)]
    pub fn new(model: &Model, places: usize, memory: &'a mut [i32]) -> Self {
        let features = model.sizes.features;
        let mut baseline = Self { memory, features, places, added: 0, is_learned: false };
        baseline.forget(model);
        baseline
    }

    #[inline(always)]
    pub fn forget(&mut self, model: &Model) {
        self.set_gain(UNIT_GAIN);
        let centres = self.memory.get_mut(HEADER_WORDS..).unwrap_or_default();
        for (index, slot) in (0..self.features).zip(centres) {
            *slot = model.contents.scales.get(index).map_or(0, |scale| scale.centre);
        }
        (self.added, self.is_learned) = (0, false);
    }

    /// Makes the record worth storing.
    pub fn seal(&mut self, model: &Model) {
        let check = check_word(model, self.record());
        self.memory.first_mut().into_iter().for_each(|slot| *slot = check as i32);
        self.is_learned = true;
    }

    pub fn stored(&self) -> Option<&[u8]> {
        self.is_learned.then(|| self.record())
    }

    #[inline(never)]
    fn record(&self) -> &[u8] {
        let len = stored_len(self.features, self.added.into());
        bytemuck::pod_align_to(self.memory).1.get(..len).unwrap_or_default()
    }

    pub fn restore(&mut self, model: &Model, stored: &[u8]) -> Result<(), Error> {
        // A buffer that has room for more states than were added ends in zeros.
        let is_whole = |&added: &usize| {
            stored.get(stored_len(self.features, added)..).is_some_and(|rest| {
                rest.is_empty()
                    || (stored.len() == model.max_baseline_bytes()
                        && rest.iter().all(|&byte| byte == 0))
            })
        };
        let added = (0..=model.room_to_learn()).find(is_whole).ok_or(Error::ForeignBaseline)?;
        let stored = stored.get(..stored_len(self.features, added)).unwrap_or_default();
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
        // A gain of zero would silence the detector.
        if !(1..=MAX_GAIN).contains(&gain) {
            return Err(Error::Damaged);
        }
        if added > 0 {
            self.check_room(model)?;
        }
        for (slot, &word) in self.memory.iter_mut().zip(words) {
            *slot = i32::from_le_bytes(word);
        }
        (self.added, self.is_learned) = (added as u8, true);
        Ok(())
    }

    /// Fails if the caller lent no memory for added states.
    pub fn check_room(&self, model: &Model) -> Result<(), Error> {
        if !cfg!(feature = "learn") {
            return Err(Error::MissingFeature { name: "learn" });
        }
        if self.places < model.ram.learning_places {
            return Err(Error::MemoryTooSmall { needed: model.learning_ram_bytes() });
        }
        Ok(())
    }

    #[inline(never)]
    pub fn parts(&mut self) -> Option<Parts<'_>> {
        let Self { features, places, .. } = *self;
        let (centres, rest) =
            self.memory.get_mut(HEADER_WORDS..)?.split_at_mut_checked(features)?;
        let (added, learner) = Learner::in_memory(rest, features, self.added.into(), places)?;
        Some(Parts { centres, added, learner })
    }

    /// The records of the added states.
    #[inline(always)]
    pub fn added(&self) -> &[u8] {
        if self.added == 0 {
            return &[];
        }
        self.record().get(stored_len(self.features, 0)..).unwrap_or_default()
    }

    /// The places in which a lesson may have found a state.
    #[inline(never)]
    pub fn places(&mut self) -> usize {
        self.parts().map_or(0, |parts| parts.learner.places())
    }

    pub fn centres(&self) -> &[i32] {
        self.memory.get(HEADER_WORDS..).and_then(|it| it.get(..self.features)).unwrap_or_default()
    }

    /// What turns a score against the trained threshold into one against the threshold in use, with
    /// 16 fraction bits.
    pub fn gain(&self) -> u32 {
        self.memory.get(1).map_or(UNIT_GAIN, |&gain| gain as u32)
    }

    pub fn set_gain(&mut self, gain: u32) {
        if let Some(slot) = self.memory.get_mut(1) {
            *slot = gain as i32;
        }
    }
}

/// The length of a record with this many `added` states.
pub fn stored_len(features: usize, added: usize) -> usize {
    size_of::<i32>() * (HEADER_WORDS + features + added * words::<u8>(Learned::state_len(features)))
}

/// One word both ties a record to its model and checks it.
fn check_word(model: &Model, record: &[u8]) -> u32 {
    model.lesson_key() ^ crc32(record.get(size_of::<u32>()..).unwrap_or_default())
}
