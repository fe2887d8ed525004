//! Collects samples into windows, and notices what is wrong with the sensor.

mod channel;
mod sampling;

use bytemuck::{Pod, Zeroable};
pub use channel::Channel;
use channel::CountScale;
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

/// A sliding window. Each channel is contiguous, which is what the front end wants; sliding
/// copies less than computing any feature reads.
pub struct Window<'a> {
    sampling: &'a Sampling<'a>,
    samples: &'a mut [i16],
    scales: &'a mut [CountScale],
    runs: &'a mut [Run],
    has_count_size: bool,
    filled: usize,
    /// The samples that the previous window also held.
    kept: usize,
    /// The samples still to drop between windows, when the hop is longer than the window.
    skip: u32,
    /// The latest bad sample's fault, and how many samples must slide out to be rid of it.
    bad_sample: Option<(Fault, usize)>,
}

impl<'a> Window<'a> {
    /// The memory that [`Self::new`] takes.
    pub fn words(sampling: &Sampling) -> usize {
        let channels = usize::from(sampling.channel_count);
        words::<i16>(channels * usize::from(sampling.window))
            + words::<CountScale>(channels)
            + words::<Run>(channels)
    }

    /// An empty window in zeroed memory.
    pub fn new(sampling: &'a Sampling<'a>, memory: &mut Arena<'a>) -> Self {
        let channels = usize::from(sampling.channel_count);
        Self {
            sampling,
            samples: memory.take(channels * usize::from(sampling.window)),
            scales: memory.take(channels),
            runs: memory.take(channels),
            has_count_size: false,
            filled: 0,
            kept: 0,
            skip: 0,
            bad_sample: None,
        }
    }

    /// Forgets every sample.
    pub fn clear(&mut self) {
        (self.filled, self.kept, self.skip, self.bad_sample) = (0, 0, 0, None);
        self.runs.iter_mut().for_each(|run| *run = Run::zeroed());
    }

    /// States the reading that one count of [`Self::push_counts`] stands for.
    pub fn set_count_size(&mut self, size: f32) -> Result<(), Error> {
        self.has_count_size = false;
        for (scale, channel) in self.scales.iter_mut().zip(self.sampling.channels.iter()) {
            *scale = CountScale::new(channel, size).ok_or(Error::BadCountSize)?;
        }
        self.has_count_size = true;
        Ok(())
    }

    /// Adds a reading of each channel. `true` means that the window is full: read it, and then
    /// [`Self::slide`].
    pub fn push(&mut self, readings: &[f32]) -> bool {
        let samples = readings.iter().zip(self.sampling.channels.iter()).map(|(&x, channel)| {
            if x.is_finite() { Some(i64::from(channel.sample(x))) } else { None }
        });
        self.store(samples, readings.len() == self.runs.len())
    }

    /// Like [`Self::push`], for the sensor's integers.
    #[inline]
    pub fn push_counts(&mut self, counts: &[i32]) -> bool {
        let scales = core::mem::take(&mut self.scales);
        let samples = counts.iter().zip(&*scales).map(|(&count, scale)| Some(scale.sample(count)));
        let full = self.store(samples, self.has_count_size && counts.len() == scales.len());
        self.scales = scales;
        full
    }

    #[inline(always)]
    pub(crate) fn store(
        &mut self,
        samples: impl Iterator<Item = Option<i64>>,
        usable: bool,
    ) -> bool {
        if self.skip > 0 {
            self.skip -= 1;
            return false;
        }
        let length = usize::from(self.sampling.window);
        if usable {
            let mut at = self.filled;
            for (channel, sample) in samples.enumerate() {
                let sample = match sample.map(i16::try_from) {
                    Some(Ok(sample)) => sample,
                    Some(Err(_)) => self.reject(Status::OutOfRange, channel, sample),
                    None => self.reject(Status::Invalid, channel, None),
                };
                if let Some(slot) = self.samples.get_mut(at) {
                    *slot = sample;
                }
                at += length;
            }
        } else {
            self.reject(Status::Invalid, 0, None);
        }
        self.filled += 1;
        self.filled >= length
    }

    /// Notes a bad sample and gives the nearest one that can be stored.
    #[cold]
    fn reject(&mut self, status: Status, channel: usize, sample: Option<i64>) -> i16 {
        // A window that holds both kinds is invalid, until the later one has slid out too.
        let fault = match self.bad_sample {
            Some((earlier, _)) if earlier.status == Status::Invalid && sample.is_some() => earlier,
            _ => Fault { status, channel: channel as u16 },
        };
        self.bad_sample = Some((fault, self.filled + 1));
        sample.map_or(0, |sample| if sample < 0 { i16::MIN } else { i16::MAX })
    }

    /// Each channel's samples, oldest first.
    pub fn channels(&self) -> impl Iterator<Item = &[i16]> {
        self.samples.chunks(self.length())
    }

    /// What is wrong with a full window. Call it once a window, since it follows runs of equal samples.
    pub fn inspect(&mut self) -> Option<Fault> {
        let mut fault = self.bad_sample.map(|(fault, _)| fault);
        let channels = self.samples.chunks(self.length()).zip(self.sampling.channels.iter());
        for (index, ((samples, channel), run)) in channels.zip(&mut *self.runs).enumerate() {
            run.extend(samples.get(self.kept..).unwrap_or_default());
            let frozen = channel.frozen_log2 > 0 && run.length >> (channel.frozen_log2 % 32) > 0;
            if frozen && fault.is_none() {
                fault = Some(Fault { status: Status::Frozen, channel: index as u16 });
            }
        }
        fault
    }

    /// Moves on from a full window.
    pub fn slide(&mut self) {
        let (length, hop) = (self.length(), self.sampling.hop as usize);
        for samples in self.samples.chunks_mut(length) {
            // Cells let the ranges overlap; `copy_within` would link a kilobyte of `memmove`.
            let samples = core::cell::Cell::from_mut(samples).as_slice_of_cells();
            for (to, from) in samples.iter().zip(samples.get(hop..).unwrap_or_default()) {
                to.set(from.get());
            }
        }
        self.kept = length.saturating_sub(hop);
        self.filled = self.kept;
        self.skip = hop.saturating_sub(length) as u32;
        self.bad_sample =
            self.bad_sample.filter(|&(_, end)| end > hop).map(|(f, end)| (f, end - hop));
    }

    fn length(&self) -> usize {
        usize::from(self.sampling.window).max(1)
    }
}

impl Run {
    fn extend(&mut self, fresh: &[i16]) {
        let Some(&last) = fresh.last() else { return };
        let equal = fresh.iter().rev().take_while(|&&sample| sample == last).count();
        let goes_on = equal == fresh.len() && self.sample == i32::from(last);
        let before = if goes_on { self.length } else { 0 };
        *self = Self { sample: i32::from(last), length: before.saturating_add(equal as u32) };
    }
}

#[cfg(all(test, feature = "internals"))]
mod tests {
    use super::*;
    use crate::records::{Record, Records};

    /// The first channel's samples and the fault of every window of two channels.
    fn windows(window: u16, hop: u32, readings: &[[f32; 2]]) -> Vec<(Vec<i16>, Option<Fault>)> {
        let channel = Channel { offset: 0, exponent: 0, frozen_log2: 3 }.emit();
        let (names, channels, rate_hz, full_scale) = (&[][..], Records::new(&channel), None, None);
        let sampling =
            Sampling { channel_count: 2, names, channels, rate_hz, full_scale, window, hop };
        let mut memory = vec![0; Window::words(&sampling)];
        let mut window = Window::new(&sampling, &mut Arena(&mut memory));
        let mut full = Vec::new();
        for reading in readings {
            if window.push(reading) {
                let first = window.channels().next().unwrap().to_vec();
                full.push((first, window.inspect()));
                window.slide();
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
    fn a_channel_freezes_across_windows_and_thaws_at_once() {
        let mut readings = ramp(16);
        readings[2..12].iter_mut().for_each(|reading| reading[1] = 7.0);
        let frozen = windows(4, 2, &readings).into_iter().map(|(_, fault)| fault.is_some());
        assert_eq!(Vec::from_iter(frozen), [false, false, false, true, true, false, false]);
    }
}
