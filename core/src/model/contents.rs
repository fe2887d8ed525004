//! The body of a model file, in the order of the pipeline.

use serde::{Deserialize, Serialize};

use crate::alarm::AlarmRule;
use crate::error::{Error, require};
use crate::features::Recipe;
use crate::network::Network;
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

impl<'a> Contents<'a> {
    pub(super) fn parse(body: &'a [u8]) -> Result<Self, Error> {
        let Ok((contents, [])) = postcard::take_from_bytes::<Self>(body) else {
            return Err(Error::Malformed);
        };
        contents.check()?;
        Ok(contents)
    }

    fn check(&self) -> Result<(), Error> {
        self.sampling.check()?;
        self.recipe.check(self.sampling.window)?;
        self.network.check()?;
        let features = usize::from(self.sampling.channel_count) * self.features_per_channel();
        require(features == self.network.features())?;
        require(features <= MAX_FEATURES && self.network.code_len() <= MAX_FEATURES)?;
        self.scales.check(features, |scale| scale.gain > 0)?;
        self.scoring.check(self.network.code_len())?;
        self.alarm.check()
    }

    pub(crate) fn features_per_channel(&self) -> usize {
        self.recipe.features_per_channel(self.sampling.window)
    }
}
