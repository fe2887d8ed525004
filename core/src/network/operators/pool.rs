//! Each channel's greatest or mean value in each window. Padding does not count.

use super::window::Window;
use super::{Sizes, Tag, product};

/// The body is a window, with one phase.
pub struct Pool {
    window: Window,
    is_average: bool,
}

impl Pool {
    #[inline(always)]
    pub(super) fn parse(mut body: &[u8], tag: Tag) -> Option<(Self, Sizes)> {
        let window = Window::take(&mut body)?;
        let Window { down, across, channels } = window;
        // So few taps cannot overflow a sum.
        if product([down.taps, across.taps, 1])? > 1 << 15 || down.phases * across.phases != 1 {
            return None;
        }
        let (inputs, outputs) = (window.inputs()?, window.outputs(channels)?);
        let sizes = Sizes { inputs, outputs, work_words: channels };
        Some((Self { window, is_average: tag == Tag::Average }, sizes))
    }

    #[inline(never)]
    pub(super) fn apply(&self, values: &mut [i16], lead: usize, work: &mut [i32]) -> Option<()> {
        let Window { down, across, channels } = &self.window;
        let (totals, mut target) = (work.get_mut(..*channels)?, 0);
        for y in 0..down.outputs {
            for x in 0..across.outputs {
                let taps = self.pool([y, x], values.get(lead..)?, totals)?;
                for (value, &total) in values.get_mut(target..)?.iter_mut().zip(&*totals) {
                    let mean = || (total + taps / 2).checked_div_euclid(taps).unwrap_or(0);
                    *value = if self.is_average { mean() } else { total } as i16;
                }
                target += channels;
            }
        }
        Some(())
    }

    /// Finds each channel's sum or maximum, and gives the number of taps that were no padding.
    #[inline(never)]
    fn pool(&self, step: [usize; 2], input: &[i16], totals: &mut [i32]) -> Option<i32> {
        totals.fill(if self.is_average { 0 } else { i16::MIN.into() });
        let mut taps = 0;
        for line in 0..self.window.down.taps {
            for tap in 0..self.window.across.taps {
                let Some(source) = self.window.source(step, [line, tap]) else { continue };
                for (total, &value) in totals.iter_mut().zip(input.get(source..)?) {
                    let value = i32::from(value);
                    *total = if self.is_average { *total + value } else { value.max(*total) };
                }
                taps += 1;
            }
        }
        Some(taps)
    }
}
