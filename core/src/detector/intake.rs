//! The ways in which samples reach a detector: floats, counts, and blocks of counts.

use super::coding::expect_len;
use super::{Detector, Stage};
use crate::error::Error;
use crate::verdict::Verdict;
use crate::window::{Count, Window};

impl<'a> Detector<'a> {
    /// Adds one reading of each channel, in the units of the training data. Every
    /// [`hop`](crate::Model::hop) samples a window is complete, and its verdict comes back.
    pub fn push(&mut self, readings: &[f32]) -> Option<Verdict> {
        let full = self.front_end.window.push(readings);
        self.answer(full, &mut |_| ())
    }

    /// States the reading that one count of [`Self::push_counts`] stands for, such as `0.001` for
    /// a sensor that counts thousandths of the training data's unit.
    pub fn set_count_size(&mut self, size: f32) -> Result<(), Error> {
        self.front_end.window.set_count_sizes(core::iter::repeat(size))
    }

    /// Like [`Self::set_count_size`], with a size for each channel, as an accelerometer with a
    /// gyroscope needs.
    pub fn set_count_sizes(&mut self, sizes: &[f32]) -> Result<(), Error> {
        expect_len(sizes, self.model.channel_count())?;
        self.front_end.window.set_count_sizes(sizes.iter().copied())
    }

    /// Like [`Self::push`], for the sensor's own integers. It uses no float arithmetic.
    #[inline]
    pub fn push_counts(&mut self, counts: &[i32]) -> Option<Verdict> {
        match self.front_end.window.push_fast_sample(counts) {
            Some(()) => None,
            None => self.push_any_counts(counts),
        }
    }

    /// Like [`Self::push_counts`] for each of several samples in a row, as a sensor's queue gives
    /// them, in half the time. It takes samples off the front of `counts` until one gives a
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
    pub fn push_block(&mut self, counts: &mut &[i32]) -> Option<Verdict> {
        self.push_any_block(counts)
    }

    /// [`Self::push_block`] for 16-bit counts, as most sensors and converters give them.
    pub fn push_block_i16(&mut self, counts: &mut &[i16]) -> Option<Verdict> {
        self.push_any_block(counts)
    }

    #[inline(always)]
    fn push_any_block<C: Count>(&mut self, counts: &mut &[C]) -> Option<Verdict> {
        let stride = self.model.channel_count();
        self.take_block(counts, stride, &mut |_| (), Window::push_fast_block, Window::push_counts)
    }

    /// Takes samples of `stride` counts until a verdict is due: as many as it can by the window's
    /// `fast` path, and each that this declines by the `general` one.
    #[inline(always)]
    pub(super) fn take_block<'c, C>(
        &mut self,
        counts: &mut &'c [C],
        stride: usize,
        ended: &mut dyn FnMut(Stage),
        fast: impl Fn(&mut Window<'a>, &'c [C]) -> &'c [C],
        general: impl Fn(&mut Window<'a>, &'c [C]) -> bool,
    ) -> Option<Verdict> {
        let full = loop {
            // The first sample after a gap gets a verdict of its own.
            if !self.after_gap {
                *counts = fast(&mut self.front_end.window, counts);
                if self.front_end.window.is_full() {
                    break true;
                }
            }
            // Counts left over at the end are a sample of the wrong length.
            let Some(sample @ [_, ..]) = counts.split_off(..stride.min(counts.len())) else {
                ended(Stage::Window);
                return None;
            };
            let full = general(&mut self.front_end.window, sample);
            if full || self.after_gap {
                break full;
            }
        };
        ended(Stage::Window);
        let verdict = self.judge(full, ended);
        ended(Stage::Score);
        Some(verdict)
    }

    #[inline(always)]
    fn answer(&mut self, full: bool, ended: &mut dyn FnMut(Stage)) -> Option<Verdict> {
        (full || self.after_gap).then(|| self.judge(full, ended))
    }

    fn push_any_counts(&mut self, counts: &[i32]) -> Option<Verdict> {
        let full = self.front_end.window.push_counts(counts);
        self.answer(full, &mut |_| ())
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
    detector.answer(full, ended).inspect(|_| ended(Stage::Score))
}

/// [`Detector::push_block`], calling `ended` after each stage that runs.
#[cfg(feature = "internals")]
pub fn push_block_profiled<C: Count>(
    detector: &mut Detector,
    counts: &mut &[C],
    ended: &mut dyn FnMut(Stage),
) -> Option<Verdict> {
    let stride = detector.model.channel_count();
    detector.take_block(counts, stride, ended, Window::push_fast_block, Window::push_counts)
}
