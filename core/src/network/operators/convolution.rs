//! A dense layer over each window.

use super::super::activation::Activation;
use super::super::kernel::{self, Dense, Kernels};
use super::super::layer::boost;
use super::super::layout::{Layout, padded};
use super::super::sizes::LayerShape;
use super::window::Window;
use super::{Sizes, copy, halves, product, take_u16};
use crate::memory::words;

/// The layer has a column for each channel of each tap, and a row for each filter of each phase.
/// With several groups, each share of the filters sees only its share of the channels.
///
/// | bytes | holds |
/// | --- | --- |
/// | 34 | the window |
/// | 2 | the groups |
/// | | a dense layer |
/// | 2 a channel | what padding reads as, if there is any |
pub struct Convolution<'a> {
    window: Window,
    groups: usize,
    filters: usize,
    layer: Dense<'a>,
    padding: &'a [[u8; 2]],
}

impl<'a> Convolution<'a> {
    #[inline(always)]
    pub(super) fn parse(mut body: &'a [u8]) -> Option<(Self, Sizes)> {
        let (window, groups) = (Window::take(&mut body)?, take_u16(&mut body)?);
        let (layer, padding) = Dense::split(body)?;
        let &Window { ref down, ref across, channels } = &window;
        let filters = whole_quotient(layer.rows(), down.phases * across.phases)?;
        let seen = whole_quotient(product([down.taps, across.taps, channels])?, groups)?;
        whole_quotient(channels, groups)?;
        whole_quotient(filters, groups)?;
        if seen != layer.columns() || (groups > 1 && layer.layout() != Layout::Thumb1) {
            return None;
        }
        let padding = padding.as_chunks().0;
        if padding.len() < channels && window.is_padded() {
            return None;
        }
        let (inputs, outputs) = (window.inputs()?, window.outputs(filters)?);
        let convolution = Self { window, groups, filters, layer, padding };
        let work_words =
            convolution.copied_words() + padded(layer.rows()) + layer.shape().prepared_words();
        Some((convolution, Sizes { inputs, outputs, work_words }))
    }

    pub(super) fn shape(&self) -> Option<LayerShape> {
        (self.groups == 1).then(|| self.layer.shape())
    }

    #[cfg(feature = "internals")]
    pub(super) fn products(&self) -> usize {
        let steps = self.window.down.steps() * self.window.across.steps();
        steps.saturating_mul(self.layer.rows() * self.layer.columns())
    }

    /// Room for a window, and then for the outputs of its step.
    fn copied_words(&self) -> usize {
        words::<i16>(self.layer.rows().max(self.layer.columns() * self.groups))
    }

    #[inline(never)]
    pub(super) fn apply(&self, values: &mut [i16], lead: usize, work: &mut [i32]) -> Option<()> {
        let Self { window: window @ Window { down, across, .. }, filters, .. } = self;
        let (steps, inner) = (across.steps(), window.inner_steps());
        for y in 0..down.steps() {
            let mut x = 0;
            while x < steps {
                let source = window.source([y, x], [0, 0]).filter(|_| inner.contains(&x));
                let (copied, work) = work.split_at_mut_checked(self.copied_words())?;
                if let Some(source) = source {
                    self.slide(values, [lead + source, self.target([y, x])], inner.end - x, work)?;
                    x = inner.end;
                } else {
                    self.copy_window([y, x], values.get(lead..)?, halves(copied))?;
                    self.slide(halves(copied), [0, 0], 1, work)?;
                    self.keep_phases([y, x], halves(copied), values)?;
                    x += 1;
                }
            }
        }
        if self.layer.activation.is_curve() {
            self.layer
                .activation
                .apply_curve(values.get_mut(..down.outputs * across.outputs * filters)?);
        }
        Some(())
    }

    /// Where the first output of a `step` goes.
    #[inline(never)]
    fn target(&self, [y, x]: [usize; 2]) -> usize {
        let Window { down, across, .. } = &self.window;
        (down.kept(y).1 * across.outputs + across.kept(x).1) * self.filters
    }

    /// Puts those of a step's `results` that are not cropped in their places among the `values`.
    #[inline(never)]
    fn keep_phases(&self, [y, x]: [usize; 2], results: &[i16], values: &mut [i16]) -> Option<()> {
        let (Window { down, across, .. }, mut target) = (&self.window, self.target([y, x]));
        let (phases, filters) = (across.kept(x).0, self.filters);
        for line in down.kept(y).0 {
            let kept = results.get((line * across.phases + phases.start) * filters..)?;
            copy(kept, values.get_mut(target..)?, phases.len() * filters)?;
            target += across.outputs * filters;
        }
        Some(())
    }

    /// Runs the layer on the slice at `source`, into that at `target`, for this many `steps` along a line.
    #[inline(never)]
    fn slide(
        &self,
        values: &mut [i16],
        [mut source, mut target]: [usize; 2],
        steps: usize,
        work: &mut [i32],
    ) -> Option<()> {
        let (layer, advance) = (&self.layer, self.window.across.stride * self.window.channels);
        let (sums, spare) = work.split_at_mut_checked(layer.biases().len())?;
        let byte = layer.activation == Activation::Byte;
        for _ in 0..steps {
            let seen = values.get(source..)?;
            if self.groups == 1 {
                kernel::accumulate(&Kernels::ALL, layer, seen.get(..layer.columns())?, spare, sums);
            } else {
                self.accumulate_groups(seen, sums)?;
            }
            if layer.boost != 0 {
                boost(sums, layer.boost);
            }
            let outputs = values.get_mut(target..)?.get_mut(..layer.rows())?;
            kernel::rescale(sums, layer.multipliers(), layer.shift.into(), byte, outputs);
            (source, target) = (source + advance, target + layer.rows());
        }
        Some(())
    }

    /// Puts a window's values in a row, with the padding.
    #[inline(never)]
    fn copy_window(&self, [y, x]: [usize; 2], input: &[i16], mut row: &mut [i16]) -> Option<()> {
        let Window { down, across, channels } = &self.window;
        for line in (0..down.taps).map(|tap| down.source(y, tap)) {
            let mut tap = 0;
            while tap < across.taps {
                let source = line.zip(across.source(x, tap));
                // Neighbouring taps are copied together, up to the end of the line.
                let taps = match source {
                    Some((_, at)) if across.dilation == 1 => {
                        (across.taps - tap).min(across.inputs - at)
                    }
                    _ => 1,
                };
                let (target, rest) = row.split_at_mut_checked(taps * channels)?;
                if let Some((line, at)) = source {
                    copy(
                        input.get((line * across.inputs + at) * channels..)?,
                        target,
                        target.len(),
                    )?;
                } else {
                    let pairs = target.iter_mut().zip(self.padding);
                    pairs.for_each(|(value, bytes)| *value = i16::from_le_bytes(*bytes));
                }
                (row, tap) = (rest, tap + taps);
            }
        }
        Some(())
    }

    /// The kernel's sums, where each row sees only its own group's channels.
    #[inline(never)]
    fn accumulate_groups(&self, seen: &[i16], sums: &mut [i32]) -> Option<()> {
        let (layer, channels) = (&self.layer, self.window.channels);
        let (width, members) =
            (channels.checked_div(self.groups)?, self.filters.checked_div(self.groups)?);
        let (weights, columns) = (layer.weights().as_chunks::<4>().0, layer.columns());
        let (mut first, mut member) = (0, 0);
        for (row, (sum, bias)) in sums.iter_mut().zip(layer.biases()).take(layer.rows()).enumerate()
        {
            let (mut total, mut place, mut left) = (i32::from_le_bytes(*bias), first, width);
            for four_rows in weights.get(row / 4 * padded(columns)..)?.get(..columns)? {
                let weight = i32::from(four_rows[row % 4]) - 128;
                total = total.wrapping_add(weight * i32::from(*seen.get(place)?));
                // After a group's channels come those of the next tap.
                (place, left) = if left > 1 {
                    (place + 1, left - 1)
                } else {
                    (place + 1 + channels - width, width)
                };
            }
            *sum = total;
            member += 1;
            if member == members {
                (first, member) = (if first + width < channels { first + width } else { 0 }, 0);
            }
        }
        Some(())
    }
}

#[inline(never)]
fn whole_quotient(dividend: usize, divisor: usize) -> Option<usize> {
    dividend.checked_div(divisor).filter(|quotient| quotient * divisor == dividend)
}
