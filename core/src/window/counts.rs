//! Filling a window from a sensor's integers.
//!
//! Nearly every sample takes a fast path, which only converts and stores. It declines a sample
//! that is out of range, or one that comes singly and is the first or the last of its window. The
//! general path takes those.

use super::count_scale::{Count, CountScale, TieMargin};
use super::{Channel, ChannelState, Window};
use crate::error::Error;

/// Where the model's channels are among a sensor's counts, and what a count reads as a float.
pub struct Wired<'w, F> {
    /// The counts in one sample of the sensor.
    pub stride: usize,
    /// For each of the model's channels, its place in such a sample.
    pub columns: &'w [u8],
    /// Asked only about counts near a tie; see [`Window::round_as_floats`].
    pub reading: F,
}

impl<F: Fn(i32) -> f32> Wired<'_, F> {
    #[inline(always)]
    fn sample(
        &self,
        count: i32,
        state: &ChannelState,
        channel: impl Fn() -> Option<Channel>,
    ) -> Option<i32> {
        Some(match state.scale.is_near_tie(count, state.tie_margin) {
            true => channel()?.sample((self.reading)(count)),
            false => narrow(state.scale.sample(count)),
        })
    }
}

impl Window<'_> {
    /// States the reading that one count stands for, in each channel.
    pub fn set_count_sizes(&mut self, sizes: impl Iterator<Item = f32>) -> Result<(), Error> {
        (self.has_count_size, self.fast_until) = (false, 0);
        let channels = self.sampling.channels.iter().zip(sizes);
        for (state, (channel, size)) in self.states.iter_mut().zip(channels) {
            state.scale = CountScale::new(channel, size).ok_or(Error::BadCountSize)?;
            state.tie_margin = TieMargin::NONE;
        }
        self.has_count_size = true;
        Ok(())
    }

    /// Makes wired counts give the very samples that their readings give as floats.
    ///
    /// No scale alone can do that. Rounding to an `f32` moves a reading that is almost midway
    /// between two samples onto or over the middle, from further away the larger the reading is.
    /// So those few counts do go through the float, and all others provably need not.
    pub fn round_as_floats(&mut self) {
        self.states.iter_mut().for_each(|state| state.tie_margin = state.scale.tie_margin());
    }

    /// Like [`Self::push`], for the sensor's integers. This is the general path.
    pub fn push_counts<C: Count>(&mut self, counts: &[C]) -> bool {
        self.store_counts(counts.len() == self.states.len(), |channel, state| {
            Some(narrow(state.scale.sample((*counts.get(channel)?).into())))
        })
    }

    /// The fast path for one sample. `None` declines it.
    #[inline(always)]
    pub fn push_fast_sample(&mut self, counts: &[i32]) -> Option<()> {
        if self.filled >= self.fast_until || counts.len() != self.states.len() {
            return None;
        }
        let (mut at, length) = (usize::from(self.filled), usize::from(self.length));
        for (state, &count) in self.states.iter().zip(counts) {
            *self.samples.get_mut(at)? = state.scale.sample(count).try_into().ok()?;
            at += length;
        }
        self.filled += 1;
        Some(())
    }

    /// The fast path for as many samples as it can take from the front of `counts`. Gives the rest.
    /// It may leave the window [full](Self::is_full).
    #[inline(always)]
    pub fn push_fast_block<'c, C: Count>(&mut self, counts: &'c [C]) -> &'c [C] {
        let stride = self.states.len();
        self.fill::<C, false>(counts, stride, 0, |channel| channel, &|_, _, _| None)
    }

    /// [`Self::push_counts`] for one sample of a wired sensor.
    pub fn push_wired<C: Count>(
        &mut self,
        counts: &[C],
        wired: &Wired<impl Fn(i32) -> f32>,
    ) -> bool {
        let channels = self.sampling.channels;
        let usable = counts.len() == wired.stride && wired.columns.len() == self.states.len();
        self.store_counts(usable, |channel, state| {
            let count = *counts.get(usize::from(*wired.columns.get(channel)?))?;
            wired.sample(count.into(), state, || channels.get(channel))
        })
    }

    /// [`Self::push_fast_block`] for a wired sensor.
    pub fn push_fast_wired<'c, C: Count>(
        &mut self,
        counts: &'c [C],
        wired: &Wired<impl Fn(i32) -> f32>,
    ) -> &'c [C] {
        let (channels, &Wired { stride, columns, .. }) = (self.sampling.channels, wired);
        if columns.len() != self.states.len() {
            return counts;
        }
        let first = core::cfg_select! {
            has_dsp => {
                match self.fill_clear_of_ties(counts, stride, columns) {
                    Ok(taken) => return counts.get(taken..).unwrap_or_default(),
                    Err(channel) => channel,
                }
            }
            _ => { 0 }
        };
        let column = |channel| columns.get(channel).map_or(stride, |&column: &u8| column.into());
        let near_tie =
            |channel, state: &_, count| wired.sample(count, state, || channels.get(channel));
        self.fill::<C, true>(counts, stride, first, column, &near_tie)
    }

    /// [`Self::fill`] for the usual block, in which no count needs a second look. Gives how many
    /// counts it took, or else the first channel that it could not fill. Each has a column.
    #[cfg(has_dsp)]
    #[allow(unsafe_code)]
    #[cfg_attr(kernel = "helium", inline(always))]
    #[cfg_attr(kernel = "dsp", inline(never))]
    fn fill_clear_of_ties<C: Count>(
        &mut self,
        counts: &[C],
        stride: usize,
        columns: &[u8],
    ) -> Result<usize, usize> {
        let offered = counts.len().checked_div(stride).unwrap_or(0).min(self.room_for_blocks());
        let length = usize::from(self.length);
        if offered == 0 || self.samples.len() != self.states.len() * length {
            return Ok(0);
        }
        let slots = self.samples.as_mut_ptr().wrapping_add(self.filled.into());
        let (counts, slots) = ((counts.as_ptr(), stride), (slots, length));
        // SAFETY: there are `offered` whole strides of counts. Each channel has `length` slots,
        // and `offered` of them after the filled ones.
        unsafe {
            super::tuned::convert_clear_of_ties(self.states, columns, counts, slots, offered)
        }?;
        self.filled += offered as u16;
        Ok(offered * stride)
    }

    /// Fills each channel's next slots from its `column`, but for those before the `first`, which
    /// are full. Keeps the samples that every channel has, and gives the counts after them.
    #[inline(never)]
    fn fill<'c, C: Count, const TIES: bool>(
        &mut self,
        counts: &'c [C],
        stride: usize,
        first: usize,
        column: impl Fn(usize) -> usize,
        near_tie: &NearTie,
    ) -> &'c [C] {
        let Ok(stride @ 1..) = u16::try_from(stride) else { return counts };
        // Every channel is offered as many, so that the loop has no length to work out.
        let offered = (counts.len() / usize::from(stride)).min(self.room_for_blocks()) as u16;
        let (mut taken, length) = (offered, usize::from(self.length));
        let start = first * length + usize::from(self.filled);
        let (Some(mut rest), 1..) = (self.samples.get_mut(start..), offered) else {
            return counts;
        };
        let Some(run) = counts.get(..usize::from(offered) * usize::from(stride)) else {
            return counts;
        };
        for (channel, state) in self.states.iter().enumerate().skip(first) {
            let Some(slots) = rest.get_mut(..offered.into()) else { return counts };
            let (scale, column) = (&state.scale, column(channel));
            let done =
                scale.convert_quickly::<C, TIES>(state.tie_margin, (run, stride, column), slots);
            if done < slots.len() {
                let source = (run, stride, column);
                let done = finish::<C, TIES>((channel, state), source, near_tie, slots, done);
                taken = taken.min(done as u16);
                if taken == 0 {
                    return counts;
                }
            }
            rest = rest.get_mut(length..).unwrap_or_default();
        }
        self.filled += taken;
        counts.get(usize::from(taken) * usize::from(stride)..).unwrap_or_default()
    }

    #[inline(always)]
    fn room_for_blocks(&self) -> usize {
        // Blocks are converted a channel at a time, which does not pay for a window of one.
        let is_open = self.has_count_size && self.skip == 0 && self.length > 1;
        if is_open { self.length.saturating_sub(self.filled).into() } else { 0 }
    }

    /// Stores each channel's `sample`, and opens the fast path up to the window's last sample.
    #[inline(always)]
    fn store_counts(
        &mut self,
        usable: bool,
        sample: impl Fn(usize, &ChannelState) -> Option<i32>,
    ) -> bool {
        let states = core::mem::take(&mut self.states);
        let samples = states.iter().enumerate().map(|(channel, state)| sample(channel, state));
        let full = self.store(samples, self.has_count_size && usable);
        self.states = states;
        let ready = self.has_count_size && self.skip == 0;
        self.fast_until = if ready { self.length.saturating_sub(1) } else { 0 };
        full
    }
}

/// Given a channel, its state and a count that may be near a tie, it gives the sample.
type NearTie<'f> = dyn Fn(usize, &ChannelState, i32) -> Option<i32> + 'f;

/// Goes on from `done` with a channel that the quick loop has left. Gives how many slots are filled.
#[cold]
#[inline(never)]
fn finish<C: Count, const TIES: bool>(
    (channel, state): (usize, &ChannelState),
    (counts, stride, column): (&[C], u16, usize),
    near_tie: &NearTie,
    slots: &mut [i16],
    mut done: usize,
) -> usize {
    let (scale, margin, step) = (&state.scale, state.tie_margin, usize::from(stride));
    while column < step
        && let Some(counts) = counts.get(done * step..)
        && let Some(own @ [count, ..]) = counts.get(column..)
        && let Some(slots @ [_, ..]) = slots.get_mut(done..)
    {
        // A count near a tie is settled here, or the other channels would start again.
        let converted = if TIES && scale.is_within((*count).into(), margin) {
            let sample = near_tie(channel, state, (*count).into()).map(i16::try_from);
            let (Some(Ok(sample)), [slot, later @ ..]) = (sample, slots) else { break };
            *slot = sample;
            let rest = (counts.get(step..).unwrap_or_default(), stride, column);
            1 + scale.convert_quickly::<C, TIES>(margin, rest, later)
        } else {
            scale.convert::<C, TIES>(margin, own, step, slots)
        };
        if converted == 0 {
            break;
        }
        done += converted;
    }
    done
}

/// Cuts a sample to 32 bits. One that is beyond 16 bits stays beyond them, on the same side.
fn narrow(sample: i64) -> i32 {
    sample.clamp(-1 << 16, 1 << 16) as i32
}
