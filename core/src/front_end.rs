//! Samples in, unscaled features out. The detector and the trainer both run it.

use crate::features::{Event, Kernels, Recipe, Steps};
use crate::memory::Arena;
use crate::window::trigger::Trigger;
use crate::window::{Fault, Sampling, Window};

/// A sliding window and the feature blocks that read it.
pub struct FrontEnd<'a> {
    pub(crate) window: Window<'a>,
    recipe: &'a Recipe<'a>,
    /// What the blocks remember from window to window, channel by channel.
    pub(crate) state: &'a mut [i32],
    features_per_channel: usize,
    state_words: usize,
}

impl<'a> FrontEnd<'a> {
    /// The memory that [`Self::new`] takes.
    pub fn words(sampling: &Sampling, recipe: &Recipe) -> usize {
        Self::words_for(sampling, recipe.sizes(sampling.window).state_words)
    }

    /// The same, given each channel's words of state.
    pub(crate) fn words_for(sampling: &Sampling, state_words: usize) -> usize {
        Window::words(sampling) + usize::from(sampling.channel_count) * state_words
    }

    /// The working memory that [`Self::extract`] borrows.
    pub fn scratch_words(sampling: &Sampling, recipe: &Recipe) -> usize {
        recipe.sizes(sampling.window).front_end_scratch_words()
    }

    /// A front end at the start of a stream. Both parameters must have passed their checks.
    pub fn new(sampling: &'a Sampling<'a>, recipe: &'a Recipe<'a>, memory: &mut Arena<'a>) -> Self {
        let sizes = recipe.sizes(sampling.window);
        Self::with_sizes(sampling, recipe, sizes.features, sizes.state_words, memory)
    }

    /// The same, for a caller that knows the recipe's sizes.
    #[inline(always)]
    pub(crate) fn with_sizes(
        sampling: &'a Sampling<'a>,
        recipe: &'a Recipe<'a>,
        features_per_channel: usize,
        state_words: usize,
        memory: &mut Arena<'a>,
    ) -> Self {
        let window = Window::new(sampling, memory);
        let state = memory.take(usize::from(sampling.channel_count) * state_words);
        clear(state);
        Self { window, recipe, state, features_per_channel, state_words }
    }

    /// Starts a new stream, as after a gap: no sample so far has any effect on a later window.
    pub fn restart(&mut self) {
        self.window.clear();
        clear(self.state);
    }

    /// Adds a reading of each channel. `true` means that a window is full, and then
    /// [`Self::extract`] or [`Self::skip`] must come next.
    pub fn push(&mut self, readings: &[f32]) -> bool {
        self.window.push(readings)
    }

    /// What a recipe of this `event` gives each full window to, before anything is extracted.
    #[inline(always)]
    pub fn trigger(&mut self, event: Event<'a>) -> Trigger<'_, 'a> {
        let state_words = self.state_words;
        Trigger { window: &mut self.window, state: self.state, state_words, rule: event.rule() }
    }

    /// Gives `each` the features of one channel after another, and moves on from the window. Raw
    /// samples come as many at a time as `scratch` holds.
    /// `each` and the caller also learn of any sensor fault in it.
    #[inline(always)]
    pub fn extract(
        &mut self,
        scratch: &mut [i32],
        mut each: impl FnMut(&[i32], Option<Fault>),
    ) -> Option<Fault> {
        let steps = &self.recipe.steps(self.window.length() as u16);
        let kernels = &Kernels { raw: Kernels::ALL.raw.filter(|_| steps.is_raw()), ..Kernels::ALL };
        let fault = self.window.inspect();
        for part in 0..usize::MAX {
            let Some(count) = self.measure(part, (steps, kernels), scratch) else { break };
            each(scratch.get(..count).unwrap_or_default(), fault);
        }
        self.move_on(fault);
        fault
    }

    /// Writes the features of one `part` of a full window at the front of `scratch`, and gives their
    /// number. A part is a channel, or as many raw samples as there is room for.
    #[inline(always)]
    pub(crate) fn measure(
        &mut self,
        part: usize,
        (steps, kernels): (&Steps, &Kernels),
        scratch: &mut [i32],
    ) -> Option<usize> {
        let (samples, length) = (self.window.samples(), self.window.length());
        if let Some(widen) = kernels.raw {
            return widen(samples, part, scratch);
        }
        let samples = samples.get(part * length..)?.get(..length)?;
        let (features, work) = scratch.split_at_mut_checked(self.features_per_channel)?;
        steps.extract(
            kernels,
            samples,
            self.state.get_mut(part * self.state_words..)?,
            features,
            work,
        );
        Some(self.features_per_channel)
    }

    /// Ends the work on a window that had this `fault`.
    #[inline(always)]
    pub(crate) fn move_on(&mut self, fault: Option<Fault>) {
        self.window.slide();
        if fault.is_some() {
            // A block must not remember a bad sample after it has left the window.
            clear(self.state);
        }
    }

    /// Moves on from a window whose features are not wanted. Later windows are just as they would
    /// be after [`Self::extract`].
    pub fn skip(&mut self, scratch: &mut [i32]) -> Option<Fault> {
        if !self.state.is_empty() {
            return self.extract(scratch, |_, _| ());
        }
        let fault = self.window.inspect();
        self.window.slide();
        fault
    }
}

/// The zero is hidden from the compiler, which would otherwise link 170 bytes of `memset`.
#[inline(never)]
fn clear(state: &mut [i32]) {
    state.iter_mut().for_each(|word| *word = core::hint::black_box(0));
}

#[cfg(all(test, feature = "internals", feature = "stats"))]
mod tests {
    use super::*;
    use crate::encoding::{List, Record, Records};
    use crate::features::{Block, LEVEL_ONE, Statistics};
    use crate::window::Channel;

    /// Runs `test` on two channels in windows of 4 with a hop of 2.
    fn with_front_end(test: impl FnOnce(FrontEnd, &mut [i32])) {
        let channel =
            Channel { offset: 0, exponent: 0, frozen_log2: 0, lacks_velocity: false }.emit();
        let sampling = Sampling {
            channel_count: 2,
            names: &[],
            channels: Records::new(&channel),
            rate_hz: None,
            full_scale: None,
            window: 4,
            hop: 2,
        };
        let blocks: Vec<u8> = List::emit(&[Block::Statistics(Statistics::LEVEL), Block::Samples]);
        let recipe = Recipe::new(&blocks);
        let mut memory = vec![-1; FrontEnd::words(&sampling, &recipe)];
        let mut scratch = vec![-1; FrontEnd::scratch_words(&sampling, &recipe)];
        test(FrontEnd::new(&sampling, &recipe, &mut Arena(&mut memory)), &mut scratch);
    }

    #[test]
    fn features_come_by_channel_and_block_also_after_a_skipped_window() {
        with_front_end(|mut front_end, scratch| {
            assert_eq!((0..9).position(|_| front_end.push(&[2.0, -1.0])), Some(3));
            assert_eq!(front_end.skip(scratch), None);
            assert_eq!((0..9).position(|_| front_end.push(&[4.0, -1.0])), Some(1));
            let mut all = Vec::new();
            front_end.extract(scratch, |features, _| all.push(features.to_vec()));
            assert_eq!(all, [[3 * LEVEL_ONE, 2, 2, 4, 4], [-LEVEL_ONE, -1, -1, -1, -1]]);
        });
    }

    #[test]
    fn state_outlasts_a_good_window_but_not_a_sensor_fault_or_a_restart() {
        with_front_end(|front_end, scratch| {
            let mut front_end = FrontEnd { state: vec![7; 2].leak(), ..front_end };
            for (reading, expected) in [(1.0, 7), (f32::NAN, 0)] {
                while !front_end.push(&[reading; 2]) {}
                front_end.skip(scratch);
                assert_eq!(front_end.state, [expected; 2]);
            }
            front_end.state.fill(7);
            front_end.restart();
            assert_eq!(front_end.state, [0; 2]);
        });
    }
}
