//! The body of a model file, in the order of the pipeline.

use serde::{Deserialize, Serialize};

use crate::alarm::AlarmRule;
use crate::error::{Error, require};
use crate::features::Recipe;
use crate::memory::words;
use crate::network::{Network, Shape};
use crate::records::Records;
use crate::scale::Scale;
use crate::score::Scoring;
use crate::verdict::Score;
use crate::window::Sampling;

/// The most features in a window, and the most values in its code.
pub const MAX_FEATURES: usize = 1 << 14;

/// Everything in a model, decoded but not checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contents<'a> {
    /// Readings to windows.
    #[serde(borrow)]
    pub sampling: Sampling<'a>,
    /// A channel's window to its features.
    #[serde(borrow)]
    pub recipe: Recipe<'a>,
    /// Features to the network's scale.
    #[serde(borrow)]
    pub scales: Records<'a, Scale, 8>,
    /// Scaled features to a code and back.
    #[serde(borrow)]
    pub network: Network<'a>,
    /// Code and residual to a score.
    #[serde(borrow)]
    pub scoring: Scoring<'a>,
    /// The mean score of unseen normal windows, which relearning restores.
    pub typical: Score,
    /// Scores to an alarm.
    pub alarm: AlarmRule,
    /// What the trainer's build of this crate computed in the self-test.
    pub known_answer: u32,
    /// What only the trainer reads, such as the kind of model.
    pub notes: &'a [u8],
}

/// The lengths that checking finds, so that nothing has to work them out again.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub features: usize,
    pub per_channel: usize,
    pub code_len: usize,
    /// Room that the front end uses, and then the network.
    pub scratch_words: usize,
}

impl Contents<'_> {
    #[inline(always)]
    pub(super) fn check(&self) -> Result<Sizes, Error> {
        self.sampling.check()?;
        // Calls get copies, so that the contents need no address until they are in the model.
        let (recipe, window) = (self.recipe, self.sampling.window);
        recipe.check(window)?;
        let Shape { features, code_len, scratch_words: network_words } = self.network.check()?;
        let per_channel = recipe.features_per_channel(window);
        require(features == usize::from(self.sampling.channel_count) * per_channel)?;
        require(features <= MAX_FEATURES && code_len <= MAX_FEATURES)?;
        self.scales.check(features, |scale| scale.gain > 0)?;
        self.scoring.check(code_len)?;
        self.alarm.check()?;
        let front_end = per_channel + recipe.scratch_words(window);
        let vectors = 2 * words::<i16>(code_len) + words::<i16>(features);
        let scratch_words = front_end.max(vectors + network_words);
        Ok(Sizes { features, per_channel, code_len, scratch_words })
    }
}
