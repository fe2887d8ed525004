//! Which features a model takes from each channel.

use super::block::{Block, ChannelSizes};
use super::event::Event;
use super::feature::Feature;
use super::kernels::Kernels;
use super::spectrum::Spectrum;
use super::statistics::Statistics;
use super::steps::{MAX_BLOCKS, Steps};
use crate::encoding::List;
use crate::error::{Error, require};

/// Features are numbered in 16 bits.
const MAX_PER_CHANNEL: usize = u16::MAX as usize;

/// Which features a model takes from each channel: those of each block in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recipe<'a> {
    /// From one to six.
    pub blocks: List<'a, Block<'a>>,
}

impl ChannelSizes {
    /// One channel's features wait in the scratch area too, until they are scaled.
    pub(crate) fn front_end_scratch_words(&self) -> usize {
        self.features + self.scratch_words
    }
}

impl<'a> Recipe<'a> {
    /// Borrows the bytes that [`List::emit`] made of some blocks.
    pub fn new(blocks: &'a [u8]) -> Self {
        Self { blocks: List::new(blocks) }
    }

    /// Proves that this build can follow the recipe on windows of this length.
    #[inline(always)]
    pub fn check(&self, window: u16) -> Result<(), Error> {
        self.check_blocks(window)?;
        require(window > 0 && (1..=MAX_PER_CHANNEL).contains(&self.features_per_channel(window)))
    }

    #[inline(never)]
    fn check_blocks(&self, window: u16) -> Result<(), Error> {
        for (index, block) in self.blocks.iter().enumerate() {
            block.check(window)?;
            require(index < MAX_BLOCKS && (index == 0 || !matches!(block, Block::Event(_))))?;
        }
        Ok(())
    }

    /// Whether what the blocks keep of one window is right for one that is `hop` samples later.
    #[inline(never)]
    pub(crate) fn suits_hop(&self, window: u16, hop: u32) -> bool {
        self.blocks.iter().all(|block| block.suits_hop(window, hop))
    }

    /// The blocks, decoded, for windows of this length.
    #[inline(always)]
    pub(crate) fn steps(&self, window: u16) -> Steps<'a> {
        let mut steps = Steps::none();
        steps.follow(self.blocks, window);
        steps
    }

    /// What [`extract`](Self::extract) writes and needs.
    #[inline(never)]
    pub fn sizes(&self, window: u16) -> ChannelSizes {
        let mut all = ChannelSizes::default();
        for block in self.blocks.iter() {
            let sizes = block.sizes(window);
            all.features = all.features.saturating_add(sizes.features);
            all.scratch_words = all.scratch_words.max(sizes.scratch_words);
            all.state_words += sizes.state_words;
        }
        all
    }

    /// How many features [`extract`](Self::extract) writes.
    pub fn features_per_channel(&self, window: u16) -> usize {
        self.sizes(window).features
    }

    /// How much scratch space [`extract`](Self::extract) needs.
    pub fn scratch_words(&self, window: u16) -> usize {
        self.sizes(window).scratch_words
    }

    /// Writes the features of one channel's window, given oldest sample first. It takes the
    /// channel's state from the front of `state`, and gives back the rest for the next channel.
    ///
    /// The recipe must have passed [`check`](Self::check) for this length of window. No feature
    /// is beyond ±2²³.
    pub fn extract<'s>(
        &self,
        samples: &[i16],
        state: &'s mut [i32],
        out: &mut [i32],
        scratch: &mut [i32],
    ) -> &'s mut [i32] {
        self.steps(samples.len() as u16).extract(&Kernels::ALL, samples, state, out, scratch)
    }

    /// What the feature at this place among a channel's features measures.
    pub fn describe(&self, window: u16, index: usize) -> Feature {
        self.steps(window).describe(index)
    }

    /// Whether the features are the samples and nothing else.
    pub fn is_raw(&self) -> bool {
        self.blocks.iter().eq([Block::Samples])
    }

    /// What it says about events, if it takes those in place of windows.
    #[inline(never)]
    pub fn event(&self) -> Option<Event<'a>> {
        match self.blocks.iter().next() {
            Some(Block::Event(event)) => Some(event),
            _ => None,
        }
    }

    /// The statistics among the features.
    pub fn statistics(&self) -> Statistics {
        self.blocks.iter().fold(Statistics::NONE, |all, block| match block {
            Block::Statistics(chosen) => all | chosen,
            _ => all,
        })
    }

    /// The first spectrum among the blocks.
    pub fn spectrum(&self) -> Option<Spectrum<'a>> {
        self.blocks.iter().find_map(|block| match block {
            Block::Spectrum(spectrum) => Some(spectrum),
            _ => None,
        })
    }
}
