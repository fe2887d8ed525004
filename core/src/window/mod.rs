//! Collects samples into windows, and notices what is wrong with the sensor.

mod channel;
mod sampling;

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};
pub use channel::{Channel, CountScale};
pub use sampling::Sampling;
#[cfg(feature = "internals")]
pub use sampling::{MAX_CHANNELS, MAX_SAMPLES};

use crate::error::Error;
use crate::memory::{Arena, words};
use crate::verdict::Status;

/// Something wrong with a window's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// [`Status::Invalid`], [`Status::OutOfRange`] or [`Status::Frozen`].
    pub status: Status,
    /// The channel that has it.
    pub channel: u16,
}

/// The equal samples that end a channel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Run {
    sample: i32,
    length: u32,
}

/// What is kept for each channel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Lane {
    scale: CountScale,
    run: Run,
}

/// A sliding window. Each channel is contiguous, which is what the front end wants; sliding
/// copies less than computing any feature reads.
pub struct Window<'a> {
    sampling: &'a Sampling<'a>,
    samples: &'a mut [i16],
    lanes: &'a mut [Lane],
    has_count_size: bool,
    /// Until this many are filled, samples may take the short cut.
    plain_until: u16,
    length: u16,
    filled: u16,
    /// The samples that the previous window also held.
    kept: u16,
    /// The samples still to drop between windows, when the hop is longer than the window.
    skip: u32,
    /// The latest bad sample's fault.
    fault: Fault,
    /// The samples that must slide out to be rid of it; zero if there is none.
    spoiled: u16,
}

impl<'a> Window<'a> {
    /// The memory that [`Self::new`] takes.
    pub fn words(sampling: &Sampling) -> usize {
        let channels = usize::from(sampling.channel_count);
        words::<i16>(channels * usize::from(sampling.window)) + words::<Lane>(channels)
    }

    /// An empty window.
    #[inline(always)]
    pub fn new(sampling: &'a Sampling<'a>, memory: &mut Arena<'a>) -> Self {
        let channels = usize::from(sampling.channel_count);
        let mut window = Self {
            sampling,
            samples: memory.take(channels * usize::from(sampling.window)),
            lanes: memory.take(channels),
            has_count_size: false,
            plain_until: 0,
            length: sampling.window,
            filled: 0,
            kept: 0,
            skip: 0,
            fault: Fault { status: Status::Invalid, channel: 0 },
            spoiled: 0,
        };
        window.clear();
        window
    }

    /// Forgets every sample.
    pub fn clear(&mut self) {
        (self.filled, self.kept, self.skip, self.spoiled, self.plain_until) = (0, 0, 0, 0, 0);
        self.lanes.iter_mut().for_each(|lane| lane.run.length = 0);
    }

    /// States the reading that one count of [`Self::push_counts`] stands for, in each channel.
    pub fn set_count_sizes(&mut self, sizes: impl Iterator<Item = f32>) -> Result<(), Error> {
        (self.has_count_size, self.plain_until) = (false, 0);
        let channels = self.sampling.channels.iter().zip(sizes);
        for (lane, (channel, size)) in self.lanes.iter_mut().zip(channels) {
            lane.scale = CountScale::new(channel, size).ok_or(Error::BadCountSize)?;
        }
        self.has_count_size = true;
        Ok(())
    }

    /// Adds a reading of each channel. `true` means that the window is full: read it, and then
    /// [`Self::slide`].
    pub fn push(&mut self, readings: &[f32]) -> bool {
        let samples = readings.iter().zip(self.sampling.channels.iter());
        let samples = samples.map(|(&x, channel)| x.is_finite().then(|| channel.sample(x)));
        self.store(samples, readings.len() == self.lanes.len())
    }

    /// A short cut for [`Self::push_counts`] that nearly every sample takes. It declines one that
    /// is out of the ordinary, or that is the first or the last of its window.
    #[inline(always)]
    pub fn push_plain_sample(&mut self, counts: &[i32]) -> Option<()> {
        if self.filled >= self.plain_until || counts.len() != self.lanes.len() {
            return None;
        }
        let (mut at, length) = (usize::from(self.filled), usize::from(self.length));
        for (lane, &count) in self.lanes.iter().zip(counts) {
            *self.samples.get_mut(at)? = lane.scale.sample(count).try_into().ok()?;
            at += length;
        }
        self.filled += 1;
        Some(())
    }

    /// The same for as many samples as it can take from the front of `counts`. Gives the rest.
    #[inline(always)]
    pub fn push_plain_block<'c>(&mut self, counts: &'c [i32]) -> &'c [i32] {
        let channels = self.lanes.len();
        let room = self.plain_until.saturating_sub(self.filled);
        let mut plain = counts.len().checked_div(channels).unwrap_or(0).min(room.into());
        let mut start = usize::from(self.filled);
        for (channel, lane) in self.lanes.iter().enumerate() {
            let slots = self.samples.get_mut(start..start + plain).unwrap_or_default();
            plain = lane.scale.convert(counts.get(channel..).unwrap_or_default(), channels, slots);
            start += usize::from(self.length);
        }
        self.filled += plain as u16;
        counts.get(plain * channels..).unwrap_or_default()
    }

    /// Like [`Self::push`], for the sensor's integers.
    pub fn push_counts(&mut self, counts: &[i32]) -> bool {
        let lanes = core::mem::take(&mut self.lanes);
        let samples = counts.iter().zip(&*lanes).map(|(&count, lane)| lane.scale.sample(count));
        let samples = samples.map(|sample| Some(sample.clamp(-1 << 16, 1 << 16) as i32));
        let full = self.store(samples, self.has_count_size && counts.len() == lanes.len());
        self.lanes = lanes;
        let ready = self.has_count_size && self.skip == 0;
        self.plain_until = if ready { self.length.saturating_sub(1) } else { 0 };
        full
    }

    #[inline(always)]
    pub(crate) fn store(
        &mut self,
        samples: impl Iterator<Item = Option<i32>>,
        usable: bool,
    ) -> bool {
        if self.skip > 0 {
            self.skip -= 1;
            return false;
        }
        if usable {
            let mut at = usize::from(self.filled);
            for (channel, sample) in samples.enumerate() {
                let sample = match sample.map(i16::try_from) {
                    Some(Ok(sample)) => sample,
                    _ => self.reject(channel, sample),
                };
                if let Some(slot) = self.samples.get_mut(at) {
                    *slot = sample;
                }
                at += usize::from(self.length);
            }
        } else {
            self.reject(0, None);
        }
        self.filled = self.filled.wrapping_add(1);
        self.filled >= self.length
    }

    /// Notes a bad sample and gives the nearest one that can be stored. A missing one is stored far
    /// out too, so that a run of them cannot pass for a reading that stood still.
    #[cold]
    #[inline(never)]
    fn reject(&mut self, channel: usize, sample: Option<i32>) -> i16 {
        let status = if sample.is_some() { Status::OutOfRange } else { Status::Invalid };
        // A window that holds both kinds is invalid, until the later one has slid out too.
        if self.spoiled == 0 || self.fault.status != Status::Invalid || sample.is_none() {
            self.fault = Fault { status, channel: channel as u16 };
        }
        self.spoiled = self.filled.wrapping_add(1);
        if sample.is_some_and(|sample| sample > 0) { i16::MAX } else { i16::MIN }
    }

    /// Each channel's samples, oldest first.
    pub fn channels(&self) -> impl Iterator<Item = &[i16]> {
        let (mut rest, length) = (&*self.samples, self.length());
        core::iter::from_fn(move || rest.split_off(..length))
    }

    /// What is wrong with a full window. Call it once a window, since it follows runs of equal samples.
    pub fn inspect(&mut self) -> Option<Fault> {
        let mut fault = (self.spoiled > 0).then_some(self.fault);
        let (mut rest, length) = (&*self.samples, self.length());
        for (index, Lane { run, .. }) in self.lanes.iter_mut().enumerate() {
            let fresh =
                rest.split_off(..length).and_then(|samples| samples.get(self.kept.into()..));
            run.extend(fresh.unwrap_or_default());
            let limit = self.sampling.channels.get(index).map_or(0, |channel| channel.frozen_log2);
            if limit > 0 && run.length >> (limit % 32) > 0 && fault.is_none() {
                fault = Some(Fault { status: Status::Frozen, channel: index as u16 });
            }
        }
        fault
    }

    /// Moves on from a full window.
    pub fn slide(&mut self) {
        let (length, hop) = (self.length(), self.sampling.hop as usize);
        // Cells let the ranges overlap; `copy_within` would link a kilobyte of `memmove`.
        let mut rest = Cell::from_mut(self.samples).as_slice_of_cells();
        while let Some(samples) = rest.split_off(..length) {
            let (fours, ones) = samples.get(hop..).unwrap_or_default().as_chunks::<4>();
            for (to, [a, b, c, d]) in samples.as_chunks::<4>().0.iter().zip(fours) {
                let [a, b, c, d] = [a.get(), b.get(), c.get(), d.get()];
                to[0].set(a);
                to[1].set(b);
                to[2].set(c);
                to[3].set(d);
            }
            for (to, from) in samples.get(4 * fours.len()..).unwrap_or_default().iter().zip(ones) {
                to.set(from.get());
            }
        }
        self.kept = length.saturating_sub(hop) as u16;
        (self.filled, self.plain_until) = (self.kept, 0);
        self.skip = hop.saturating_sub(length) as u32;
        self.spoiled = usize::from(self.spoiled).saturating_sub(hop) as u16;
    }

    fn length(&self) -> usize {
        usize::from(self.length).max(1)
    }
}

impl Run {
    fn extend(&mut self, fresh: &[i16]) {
        let Some(&last) = fresh.last() else { return };
        let mut earlier = fresh;
        while let [rest @ .., sample] = earlier
            && *sample == last
        {
            earlier = rest;
        }
        let equal = fresh.len() - earlier.len();
        let goes_on = earlier.is_empty() && self.sample == i32::from(last);
        let before = if goes_on { self.length } else { 0 };
        *self = Self { sample: i32::from(last), length: before.saturating_add(equal as u32) };
    }
}

#[cfg(all(test, feature = "internals"))]
mod tests {
    use super::*;
    use crate::records::{Record, Records};

    fn sampling(channel: &[u8], window: u16, hop: u32) -> Sampling<'_> {
        let (names, channels, rate_hz, full_scale) = (&[][..], Records::new(channel), None, None);
        Sampling { channel_count: 2, names, channels, rate_hz, full_scale, window, hop }
    }

    fn take(window: &mut Window) -> (Vec<i16>, Option<Fault>) {
        let first = window.channels().next().unwrap().to_vec();
        let fault = window.inspect();
        window.slide();
        (first, fault)
    }

    /// The first channel's samples and the fault of every window of two channels.
    fn windows(window: u16, hop: u32, readings: &[[f32; 2]]) -> Vec<(Vec<i16>, Option<Fault>)> {
        let channel = Channel { offset: 0, exponent: 0, frozen_log2: 3 }.emit();
        let sampling = sampling(&channel, window, hop);
        let mut memory = vec![0; Window::words(&sampling)];
        let mut window = Window::new(&sampling, &mut Arena(&mut memory));
        let mut full = Vec::new();
        for reading in readings {
            if window.push(reading) {
                full.push(take(&mut window));
            }
        }
        full
    }

    fn ramp(length: u8) -> Vec<[f32; 2]> {
        (0..length).map(|i| [f32::from(i); 2]).collect()
    }

    #[test]
    fn any_window_and_hop_cut_the_right_samples() {
        let all: Vec<i16> = (0..30).collect();
        for (length, hop) in (1..8).flat_map(|length| (1..10).map(move |hop| (length, hop))) {
            let expected = all.windows(length).step_by(hop).map(|w| (w.to_vec(), None));
            assert_eq!(windows(length as u16, hop as u32, &ramp(30)), Vec::from_iter(expected));
        }
    }

    #[test]
    fn a_bad_sample_spoils_just_the_windows_that_hold_it() {
        for (reading, status) in [(f32::NAN, Status::Invalid), (32768.0, Status::OutOfRange)] {
            let mut readings = ramp(12);
            readings[5][1] = reading;
            let faults = Vec::from_iter(windows(4, 2, &readings).into_iter().map(|(_, f)| f));
            let fault = Some(Fault { status, channel: 1 });
            assert_eq!(faults, [None, fault, fault, None, None]);
        }
    }

    #[test]
    fn the_short_cut_changes_nothing_in_blocks_of_any_size() {
        let mut counts: Vec<i32> = (0..120).map(|i| i * 547 % 65_536 - 32_768).collect();
        (counts[9], counts[40], counts[41], counts[77]) = (32_768, i32::MIN, 32_767, -32_769);
        let readings: Vec<[f32; 2]> =
            counts.chunks(2).map(|c| [c[0] as f32, c[1] as f32]).collect();
        let channel = Channel { offset: 0, exponent: 0, frozen_log2: 3 }.emit();
        for (length, hop, block) in [(1, 1, 3), (8, 3, 1), (9, 9, 60), (7, 10, 4), (16, 1, 5)] {
            let sampling = sampling(&channel, length, hop);
            let mut memory = vec![-1; Window::words(&sampling)];
            let mut window = Window::new(&sampling, &mut Arena(&mut memory));
            window.set_count_sizes(core::iter::repeat(1.0)).unwrap();
            let mut full = Vec::new();
            for mut rest in counts.chunks(2 * block) {
                while let Some((sample, later)) = window.push_plain_block(rest).split_at_checked(2)
                {
                    if window.push_counts(sample) {
                        full.push(take(&mut window));
                    }
                    rest = later;
                }
            }
            assert_eq!(full, windows(length, hop, &readings));

            window.clear();
            let singly = counts.chunks(2).filter_map(|sample| {
                let full = window.push_plain_sample(sample).is_none() && window.push_counts(sample);
                full.then(|| take(&mut window))
            });
            assert_eq!(Vec::from_iter(singly), full);
        }
    }

    #[test]
    fn a_channel_freezes_across_windows_and_thaws_at_once() {
        let mut readings = ramp(16);
        readings[2..12].iter_mut().for_each(|reading| reading[1] = 7.0);
        let frozen = windows(4, 2, &readings).into_iter().map(|(_, fault)| fault.is_some());
        assert_eq!(Vec::from_iter(frozen), [false, false, false, true, true, false, false]);
    }
}
