//! What a model file holds, in the order of the pipeline.

use crate::back_end;
use crate::context::Context;
use crate::encoding::Records;
use crate::error::{Error, require};
use crate::features::{ChannelSizes, Recipe};
use crate::network::{Network, NetworkSizes};
use crate::scale::Scale;
use crate::score::Scoring;
use crate::verdict::Score;
use crate::watch::{AlarmRule, Bounds, Rules, TrendRule};
use crate::window::Sampling;

/// The most features in a window, and the most values in its code.
pub const MAX_FEATURES: usize = 1 << 14;

/// Layers start at a multiple of this many bytes in a file, where kernels read them fastest.
pub const ALIGNMENT: usize = 4;

/// Everything in a model, decoded but not checked.
#[derive(Clone, Copy, Debug)]
pub struct Contents<'a> {
    /// Readings to windows.
    pub sampling: Sampling<'a>,
    /// A channel's window to its features.
    pub recipe: Recipe<'a>,
    /// What some channels explain of the others' features.
    pub context: Context<'a>,
    /// Features to the network's scale.
    pub scales: Records<'a, Scale, 8>,
    /// Scaled features to a code and back. A self-taught model has [`Network::NONE`].
    pub network: Network<'a>,
    /// Code and residual to a score.
    pub scoring: Scoring<'a>,
    /// The mean score of unseen normal windows, from which a drift counts.
    pub typical: Score,
    /// Scores to an alarm.
    pub alarm: AlarmRule,
    /// The windows in a burst, if the alarm and the levels count bursts; or else 0.
    pub burst_windows: u8,
    /// Absolute limits.
    pub bounds: Bounds<'a>,
    /// Scores to a trend.
    pub trend: TrendRule,
    /// What ties a stored lesson to this model. Without one, that is the file's checksum.
    pub lesson_key: Option<u32>,
    /// What the trainer's build of this crate computed in the self-test.
    pub known_answer: u32,
    /// What only the trainer reads, such as the kind of model.
    pub notes: &'a [u8],
}

/// The lengths that checking finds, so that nothing has to work them out again.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// The features of a window.
    pub features: usize,
    /// The features of one of its channels.
    pub per_channel: usize,
    /// The values in a code.
    pub code_len: usize,
    /// What the front end remembers of one channel from window to window.
    pub state_words: usize,
    /// Room that the front end uses, and then the back end.
    pub scratch_words: usize,
    /// A context's state, and a word for each feature to work in; none if there is no context.
    pub context_words: usize,
}

impl Sizes {
    /// The room for the features as measured, which only a context cannot do without.
    #[inline(always)]
    pub fn measured_words(&self) -> usize {
        if cfg!(feature = "context") && self.context_words > 0 { self.features } else { 0 }
    }

    pub(super) fn new(
        sampling: &Sampling,
        context: &Context,
        channel: ChannelSizes,
        network: NetworkSizes,
    ) -> Self {
        let features = usize::from(sampling.channel_count) * channel.features;
        let network = NetworkSizes { features, ..network };
        Self {
            features,
            per_channel: channel.features,
            code_len: network.code_len,
            context_words: if context.is_present() { context.state_words() + features } else { 0 },
            state_words: channel.state_words,
            scratch_words: channel.front_end_scratch_words().max(back_end::scratch_words(&network)),
        }
    }
}

impl Contents<'_> {
    #[inline(always)]
    pub(crate) fn rules(&self) -> Rules {
        let Self { alarm, trend, typical, burst_windows, .. } = *self;
        Rules { alarm, trend, typical, burst_windows, is_table: self.is_table() }
    }

    /// Whether its windows are the rows of a table, of which none says anything about the next.
    #[inline(always)]
    pub fn is_table(&self) -> bool {
        self.sampling.window == 1 && self.sampling.rate_hz.is_none()
    }

    /// Proves that the parts are valid and fit together, and that the encoder and the decoder have
    /// the layers that the file states.
    #[inline(always)] // Its halves are not, so that they take turns with the stack.
    pub(crate) fn check(&self, layer_counts: [usize; 2]) -> Result<Sizes, Error> {
        self.check_front_end()?;
        self.check_back_end(layer_counts)
    }

    #[inline(never)]
    fn check_front_end(&self) -> Result<(), Error> {
        self.sampling.check()?;
        let (recipe, window) = (self.recipe, self.sampling.window);
        recipe.check(window)?;
        require(recipe.suits_hop(window, self.sampling.hop))?;
        let event = if cfg!(feature = "events") { recipe.event() } else { None };
        require(event.is_none_or(|event| event.rule().channel < self.sampling.channel_count))
    }

    #[inline(never)]
    fn check_back_end(&self, layer_counts: [usize; 2]) -> Result<Sizes, Error> {
        let (recipe, window) = (self.recipe, self.sampling.window);
        let has_network = !self.scoring.is_self_taught();
        let network = if has_network { self.network.check()? } else { NetworkSizes::default() };
        let sizes = Sizes::new(&self.sampling, &{ self.context }, recipe.sizes(window), network);
        let Sizes { features, code_len, .. } = sizes;
        require(!has_network || (network.layers == layer_counts && network.features == features))?;
        require(features <= MAX_FEATURES && code_len <= MAX_FEATURES)?;
        { self.context }.check(features)?;
        self.scales.check(features, |scale| scale.gain > 0)?;
        self.scoring.check(features, code_len)?;
        self.alarm.check()?;
        Ok(sizes)
    }
}
