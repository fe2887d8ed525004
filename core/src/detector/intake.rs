//! The ways in which samples reach a detector. Each is an entry to the window's path for floats or
//! to its path for counts.

use super::coding::expect_len;
use super::{Detector, Stage};
use crate::error::Error;
#[cfg(feature = "link")]
use crate::link::Range;
use crate::verdict::Verdict;
use crate::window::{Columns, Count};

impl Detector<'_> {
    /// Adds one reading of each channel, in the units of the training data. Every
    /// [`hop`](crate::Model::hop) samples a window is complete, and its verdict comes back.
    pub fn push(&mut self, readings: &[f32]) -> Option<Verdict> {
        let full = self.fill_with_floats(readings);
        self.answer(full, &mut |_| ()).then(|| self.verdict())
    }

    #[inline(never)] // Its stack is free again before the window is judged.
    fn fill_with_floats(&mut self, readings: &[f32]) -> bool {
        self.front_end.window.push(readings)
    }

    /// States the reading that one count of [`Self::push_counts`] stands for, such as `0.001` for
    /// a sensor that counts thousandths of the training data's unit.
    pub fn set_count_size(&mut self, size: f32) -> Result<(), Error> {
        self.front_end.window.set_count_sizes(|_| Some(size))
    }

    /// Like [`Self::set_count_size`], with a size for each channel, as an accelerometer with a
    /// gyroscope needs.
    pub fn set_count_sizes(&mut self, sizes: &[f32]) -> Result<(), Error> {
        expect_len(sizes, self.model.channel_count())?;
        self.front_end.window.set_count_sizes(|channel| sizes.get(channel).copied())
    }

    /// Like [`Self::push`], for the sensor's own integers. It uses no float arithmetic.
    #[inline]
    pub fn push_counts(&mut self, counts: &[i32]) -> Option<Verdict> {
        let full = self.fill_with_counts(counts);
        self.answer(full, &mut |_| ()).then(|| self.verdict())
    }

    #[inline(never)] // As for floats.
    fn fill_with_counts(&mut self, counts: &[i32]) -> bool {
        self.front_end.window.push_counts(counts)
    }

    /// Like [`Self::push_counts`] for each of several samples in a row, as a sensor's queue gives
    /// them, in a fraction of the time. It takes samples off the front of `counts` until one gives a
    /// verdict, so call it until it gives none.
    ///
    /// ```
    /// # fn run(detector: &mut misfit_core::Detector, mut counts: &[i32]) {
    /// while let Some(verdict) = detector.push_block(&mut counts) {
    ///     println!("{}", verdict.score);
    /// }
    /// assert!(counts.is_empty());
    /// # }
    /// ```
    #[inline(always)]
    pub fn push_block(&mut self, counts: &mut &[i32]) -> Option<Verdict> {
        self.judge_block(counts).then(|| self.verdict())
    }

    /// [`Self::push_block`] for 16-bit counts, as most sensors and converters give them.
    #[inline(always)]
    pub fn push_block_i16(&mut self, counts: &mut &[i16]) -> Option<Verdict> {
        self.judge_block(counts).then(|| self.verdict())
    }

    /// [`Self::push_block`] for a stack that has no room for a verdict meanwhile. It says whether
    /// there is a new [`Self::verdict`].
    #[doc(hidden)]
    #[inline(always)]
    pub fn judge_block<C: Count>(&mut self, counts: &mut &[C]) -> bool {
        self.take_block(counts, &self.front_end.window.own_columns(), &mut |_| ())
    }

    /// [`Self::set_count_size`] with the size of the range's counts.
    #[cfg(feature = "link")]
    pub fn set_range(&mut self, range: Range) -> Result<(), Error> {
        self.set_count_size(range.count_size())
    }

    /// Like [`Self::push_block`], for `i16` or `i32` counts of a sensor whose channels may be more
    /// than the model's, or in another order. A sample has `stride` counts, and `channels` gives
    /// the place in it of each of the model's. With `channels` that do not suit the model or the
    /// stride, every window is invalid.
    pub fn push_wired<C: Count>(
        &mut self,
        counts: &mut &[C],
        stride: usize,
        channels: &[u8],
    ) -> Option<Verdict> {
        let columns = &Columns { stride, places: Some(channels) };
        self.take_block(counts, columns, &mut |_| ()).then(|| self.verdict())
    }

    /// Takes samples off the front of `counts` until something is judged, and says whether anything is.
    #[inline(always)]
    fn take_block<C: Count>(
        &mut self,
        counts: &mut &[C],
        columns: &Columns,
        ended: &mut dyn FnMut(Stage),
    ) -> bool {
        while !counts.is_empty() {
            let full = self.fill(counts, columns);
            ended(Stage::Window);
            if self.answer(full, ended) {
                ended(Stage::Score);
                return true;
            }
        }
        false
    }

    #[inline(never)]
    fn fill<C: Count>(&mut self, counts: &mut &[C], columns: &Columns) -> bool {
        // The first sample after a gap gets a verdict of its own.
        match self.after_gap {
            true => self.front_end.window.push_first(counts, columns),
            false => self.front_end.window.push_block(counts, columns),
        }
    }

    /// Judges a window that is `full`, or a gap, and says whether there was either.
    #[inline(always)]
    fn answer(&mut self, full: bool, ended: &mut dyn FnMut(Stage)) -> bool {
        if full && let Some(trigger) = self.model.kernels.detector.trigger {
            return trigger(self, ended);
        }
        let is_due = full || self.after_gap;
        if is_due {
            self.judge(full, ended);
        }
        is_due
    }
}

/// [`Detector::push`], calling `ended` after each stage that runs.
#[cfg(feature = "internals")]
pub fn push_profiled(
    detector: &mut Detector,
    readings: &[f32],
    ended: &mut dyn FnMut(Stage),
) -> Option<Verdict> {
    let full = detector.front_end.window.push(readings);
    ended(Stage::Window);
    detector.answer(full, ended).then(|| detector.verdict()).inspect(|_| ended(Stage::Score))
}

/// [`Detector::push_wired`], calling `ended` after each stage that runs.
#[cfg(feature = "internals")]
pub fn push_wired_profiled(
    detector: &mut Detector,
    counts: &mut &[i32],
    stride: usize,
    channels: &[u8],
    ended: &mut dyn FnMut(Stage),
) -> Option<Verdict> {
    let columns = &Columns { stride, places: Some(channels) };
    detector.take_block(counts, columns, ended).then(|| detector.verdict())
}
