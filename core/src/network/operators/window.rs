//! How a window slides over lines of values.

use core::ops::Range;

use super::{product, take_u16};

/// How a window moves in one direction. Tap `t` of step `s` reads `start + s · stride + t · dilation`.
///
/// A step gives `phases` outputs in a row. With more than one, a convolution is a transposed one, or
/// one that follows an upsampling, and does none of the products with zeros or repeated values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Axis {
    /// The length of the input.
    pub inputs: usize,
    /// The length of the output.
    pub outputs: usize,
    /// The places that a step reads.
    pub taps: usize,
    /// The distance between steps.
    pub stride: usize,
    /// The distance between taps.
    pub dilation: usize,
    /// The outputs of a step.
    pub phases: usize,
    /// The first step's outputs that are dropped, which are fewer than `phases`.
    pub crop: usize,
    /// Negative if the input is padded.
    pub start: isize,
}

impl Axis {
    /// Every field is less than this, so that no place overflows.
    pub const LIMIT: usize = 1 << 15;

    /// Reads the fields, of 16 bits each.
    #[inline(never)]
    fn read(&mut self, bytes: &mut &[u8]) -> Option<()> {
        let Self { inputs, outputs, taps, stride, dilation, phases, crop, start } = self;
        for length in [inputs, outputs, taps, stride, dilation, &mut *phases] {
            *length = take_u16(bytes).filter(|length| (1..Self::LIMIT).contains(length))?;
        }
        *crop = take_u16(bytes).filter(|crop| crop < phases)?;
        *start = (take_u16(bytes)? as i16).into();
        Some(())
    }

    /// The steps that it takes to give every output.
    pub fn steps(&self) -> usize {
        (self.crop + self.outputs + self.phases - 1).checked_div(self.phases).unwrap_or(0)
    }

    /// The place that a tap reads, unless that is padding.
    #[inline(always)]
    pub fn source(&self, step: usize, tap: usize) -> Option<usize> {
        let place = (step * self.stride + tap * self.dilation).wrapping_add_signed(self.start);
        (place < self.inputs).then_some(place)
    }

    /// Whether a step reads no padding.
    #[inline(never)]
    fn is_within(&self, step: usize) -> bool {
        self.source(step, 0).and(self.source(step, self.taps - 1)).is_some()
    }

    /// The phases of a step that are kept, and the place of the first in the output.
    #[inline(always)]
    pub fn kept(&self, step: usize) -> (Range<usize>, usize) {
        let before = step * self.phases;
        let first = if step == 0 { self.crop } else { 0 };
        (first..self.phases.min(self.crop + self.outputs - before), before + first - self.crop)
    }
}

/// A window over lines of places, each of which has `channels` values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    /// From line to line.
    pub down: Axis,
    /// Along a line.
    pub across: Axis,
    /// The values at each place of the input.
    pub channels: usize,
}

impl Window {
    /// Reads the two axes, and 16 bits of channels.
    #[inline(always)]
    pub(super) fn take(bytes: &mut &[u8]) -> Option<Self> {
        let mut window = Self::default();
        window.down.read(bytes)?;
        window.across.read(bytes)?;
        window.channels = take_u16(bytes)?;
        Some(window)
    }

    /// The values in the input, if they are not too many.
    pub fn inputs(&self) -> Option<usize> {
        product([self.down.inputs, self.across.inputs, self.channels])
    }

    /// The same for an output with this many channels.
    pub fn outputs(&self, channels: usize) -> Option<usize> {
        product([self.down.outputs, self.across.outputs, channels])
    }

    /// Whether any step reaches beyond the input.
    pub fn is_padded(&self) -> bool {
        let is_within = |axis: &Axis| axis.is_within(0) && axis.is_within(axis.steps() - 1);
        !(is_within(&self.down) && is_within(&self.across))
    }

    /// The steps along a line that read one slice of the input, and write all their outputs to another.
    #[inline(never)]
    pub(super) fn inner_steps(&self) -> Range<usize> {
        let Self { down, across, .. } = self;
        if down.taps * down.phases != 1 || across.dilation != 1 {
            return 0..0;
        }
        let whole = (across.crop + across.outputs).checked_div(across.phases).unwrap_or(0);
        let mut steps = (across.crop.min(1)..whole).filter(|&step| across.is_within(step));
        steps.next().map_or(0..0, |first| first..steps.next_back().unwrap_or(first) + 1)
    }

    /// Where in the input the channels of a tap start, unless it reads padding. Both pairs are down,
    /// then across.
    #[inline(never)]
    pub fn source(&self, step: [usize; 2], tap: [usize; 2]) -> Option<usize> {
        let line = self.down.source(step[0], tap[0])?;
        Some((line * self.across.inputs + self.across.source(step[1], tap[1])?) * self.channels)
    }
}
