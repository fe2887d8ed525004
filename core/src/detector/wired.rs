//! A sensor's blocks as they come, with the verdicts that its recording would get.

use super::{Detector, Stage};
use crate::error::Error;
use crate::link::Range;
use crate::verdict::Verdict;
use crate::window::{Count, Wired};

/// Under 2^96, so that no 32-bit count overflows an `f32` on its way through [`Range::value`].
const MAX_MICROS_PER_COUNT: f32 = 7e28;

impl Detector<'_> {
    /// Like [`Self::set_count_size`] with the size of the range's counts. After it,
    /// [`Self::push_wired`] gives exactly the verdicts that [`Self::push`] gives for each count's
    /// [`Range::value`], which is what a captured file holds.
    pub fn set_range(&mut self, range: Range) -> Result<(), Error> {
        let usable = range.micros_per_count < MAX_MICROS_PER_COUNT;
        self.set_count_size(if usable { range.value(1) } else { f32::NAN })?;
        self.front_end.window.round_as_floats();
        self.micros_per_count = range.micros_per_count;
        Ok(())
    }

    /// Like [`Self::push_block`], for `i16` or `i32` counts of a sensor whose channels may be more
    /// than the model's, or in another order. A sample has `stride` counts, and `channels` gives
    /// the place in it of each of the model's, as [`Wiring`](crate::link::Wiring) does. With
    /// `channels` that do not suit the model or the stride, every window is invalid.
    pub fn push_wired<C: Count>(
        &mut self,
        counts: &mut &[C],
        stride: usize,
        channels: &[u8],
    ) -> Option<Verdict> {
        push_wired_profiled(self, counts, stride, channels, &mut |_| ())
    }
}

/// [`Detector::push_wired`], calling `ended` after each stage that runs.
pub fn push_wired_profiled<C: Count>(
    detector: &mut Detector,
    counts: &mut &[C],
    stride: usize,
    channels: &[u8],
    ended: &mut dyn FnMut(Stage),
) -> Option<Verdict> {
    let range = Range { full_scale: None, micros_per_count: detector.micros_per_count };
    let wired = Wired { stride, columns: channels, reading: |count| range.value(count) };
    detector.take_block(
        counts,
        stride.max(1),
        ended,
        |window, counts| window.push_fast_wired(counts, &wired),
        |window, sample| window.push_wired(sample, &wired),
    )
}
