//! A recipe's blocks, decoded once for all windows.

use core::ops::Range;

use super::block::{Block, ChannelSizes};
use super::event::Event;
use super::feature::Feature;
use super::kernels::{Job, Kernels, Work};
use super::kind::{Kind, Kinds};
use super::moments::Input;
use super::spectrum::Spectrum;
use super::statistics::Statistics;
use crate::encoding::List;

/// Enough for one block of every kind.
pub const MAX_BLOCKS: usize = 6;

/// A block, with all that follows from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step<'a> {
    pub block: Block<'a>,
    pub sizes: ChannelSizes,
    /// The [`Job`] that measures it.
    pub job: u8,
    pub kinds: Kinds,
}

/// Those of a recipe.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Steps<'a> {
    steps: [Option<Step<'a>>; MAX_BLOCKS],
    window: u16,
}

impl<'a> Steps<'a> {
    /// Spelled out, since a repeated value is built on the stack and copied.
    #[inline(always)]
    pub fn none() -> Self {
        Self { steps: [None, None, None, None, None, None], window: 0 }
    }

    /// Takes the blocks of a recipe.
    #[inline(never)]
    pub fn follow(&mut self, blocks: List<'a, Block<'a>>, window: u16) {
        let has_spectrum = blocks.iter().any(|block| matches!(block, Block::Spectrum(_)));
        let step = |block: Block<'a>| {
            let (job, kinds) = (Job::of(&block, window) as u8, Kinds::of(&block, has_spectrum));
            Step { block, sizes: block.sizes(window), job, kinds }
        };
        self.set(window, blocks.iter().map(step));
    }

    #[inline(always)]
    pub fn set(&mut self, window: u16, steps: impl Iterator<Item = Step<'a>>) {
        self.window = window;
        self.steps.iter_mut().zip(steps).for_each(|(slot, step)| *slot = Some(step));
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &Step<'a>> {
        self.steps.iter().map_while(Option::as_ref)
    }

    /// The blocks that are spectra.
    pub fn spectra(&self) -> impl Iterator<Item = &Spectrum<'a>> {
        self.iter().filter_map(|step| match &step.block {
            Block::Spectrum(spectrum) => Some(spectrum),
            _ => None,
        })
    }

    /// The spectra that are not plain, and so need a fold.
    pub fn folded_spectra(&self) -> impl Iterator<Item = &Spectrum<'a>> {
        self.spectra().filter(|spectrum| !spectrum.is_plain(self.window))
    }

    /// Whether any is for this `job`.
    #[inline(never)]
    pub fn has(&self, job: Job) -> bool {
        self.iter().any(|step| step.job == job as u8)
    }

    /// Fills `kinds` with those of one channel's features after another.
    #[inline(never)]
    pub fn write_kinds(&self, kinds: &mut [Kind]) {
        let mut slots = kinds.iter_mut();
        // Every channel has a feature, so there are no more channels than slots.
        for _ in 0..slots.len() {
            for step in self.iter() {
                for index in 0..step.sizes.features {
                    let Some(slot) = slots.next() else { return };
                    *slot = step.kinds.get(index);
                }
            }
        }
    }

    /// As `Recipe::is_raw`.
    pub fn is_raw(&self) -> bool {
        matches!(self.steps, [Some(Step { block: Block::Samples, .. }), None, ..])
    }

    /// As `Recipe::event`.
    #[inline(always)]
    pub fn event(&self) -> Option<Event<'a>> {
        match self.steps {
            [Some(Step { block: Block::Event(event), .. }), ..] if cfg!(feature = "events") => {
                Some(event)
            }
            _ => None,
        }
    }

    /// Whether the features tell how hard something shakes. The RMS of a few readings does not.
    pub fn measures_vibration(&self) -> bool {
        self.iter().any(|step| match step.block {
            Block::Spectrum(_) | Block::Velocity(_) | Block::Envelope(_) => true,
            Block::Statistics(chosen) => chosen.contains(Statistics::RMS) && self.window >= 32,
            Block::Samples | Block::Segments(_) | Block::Event(_) => false,
        })
    }

    /// As `Recipe::describe`.
    #[inline(never)]
    pub fn describe(&self, mut index: usize) -> Feature {
        for Step { block, sizes, .. } in self.iter() {
            match index.checked_sub(sizes.features) {
                Some(beyond) => index = beyond,
                None => return block.describe(self.window, index),
            }
        }
        Feature::Sample(index as u16)
    }

    /// The first block that is `wanted`: its places among a channel's features, and that of its state.
    #[inline(always)]
    pub fn locate(&self, wanted: impl Fn(&Block) -> bool) -> Option<(Range<usize>, usize)> {
        let (mut feature, mut state) = (0, 0);
        for Step { block, sizes, .. } in self.iter() {
            if wanted(block) {
                return Some((feature..feature + sizes.features, state));
            }
            (feature, state) = (feature + sizes.features, state + sizes.state_words);
        }
        None
    }

    /// As `Recipe::extract`.
    #[inline(always)]
    pub fn extract<'s>(
        &self,
        kernels: &Kernels,
        samples: &[i16],
        mut state: &'s mut [i32],
        mut out: &mut [i32],
        scratch: &mut [i32],
    ) -> &'s mut [i32] {
        let input = Input::new(samples);
        let work = &mut Work { input, state: &mut [], out: &mut [], scratch, kernels };
        for Step { block, sizes, job, .. } in self.iter() {
            if let Some(out) = out.split_off_mut(..sizes.features)
                && let Some(state) = state.split_off_mut(..sizes.state_words)
                && let Some(Some(kernel)) = kernels.jobs.get(usize::from(*job))
            {
                (work.out, work.state) = (out, state);
                kernel(block, work);
            }
        }
        state
    }
}
