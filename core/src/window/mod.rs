//! Collects samples into windows, and notices what is wrong with the sensor.

mod channel;
mod count_scale;
mod counts;
#[cfg_attr(any(not(tuned), kernel = "riscv"), path = "portable.rs")]
#[cfg_attr(kernel = "thumb1", path = "thumb1.rs")]
#[cfg_attr(kernel = "dsp", path = "dsp.rs")]
#[cfg_attr(kernel = "helium", path = "helium.rs")]
mod loops;
mod overload;
mod sampling;
pub mod trigger;

use core::num::NonZeroU8;

use bytemuck::{Pod, Zeroable};
pub use channel::Channel;
pub use count_scale::{Count, CountScale};
pub use counts::Columns;
use counts::CountSizes;
#[cfg(has_dsp)]
use loops::{count_repeats_in_row, slide};
pub use sampling::Sampling;
#[cfg(feature = "internals")]
pub use sampling::{MAX_CHANNELS, MAX_SAMPLES};

use crate::memory::{Arena, words};
use crate::verdict::Status;

/// Something wrong with a window's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    /// [`Status::Invalid`], [`Status::OutOfRange`] or [`Status::Frozen`].
    pub status: Status,
    /// The channel that has it.
    pub channel: u16,
    /// Whether readings are out of range because the signal itself has grown so strong.
    pub is_overload: bool,
}

/// What is kept for each channel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ChannelState {
    scale: CountScale,
    /// The latest sample that [`Window::inspect`] has seen.
    last_sample: i16,
    padding: i16,
    /// How many samples in a row have had that value.
    repeats: u32,
}

/// A sliding window. Each channel is contiguous, which is what the front end wants; sliding
/// copies less than computing any feature reads.
pub struct Window<'a> {
    sampling: &'a Sampling<'a>,
    samples: &'a mut [i16],
    states: &'a mut [ChannelState],
    count_sizes: CountSizes,
    /// The lowest [`Channel::frozen_log2`] of the channels that have one.
    least_frozen_log2: Option<NonZeroU8>,
    length: u16,
    filled: u16,
    /// The samples that the previous window also held.
    kept: u16,
    /// The samples still to drop between windows, when the hop is longer than the window.
    skip: u32,
    /// The latest bad sample's fault.
    fault: Fault,
    /// The samples that must slide out to be rid of the bad one; zero if there is none.
    fault_span: u16,
}

impl<'a> Window<'a> {
    /// The memory that [`Self::new`] takes.
    pub fn words(sampling: &Sampling) -> usize {
        let channels = usize::from(sampling.channel_count);
        words::<i16>(channels * usize::from(sampling.window)) + words::<ChannelState>(channels)
    }

    /// An empty window.
    #[inline(always)]
    pub fn new(sampling: &'a Sampling<'a>, memory: &mut Arena<'a>) -> Self {
        let channels = usize::from(sampling.channel_count);
        // Taking one off makes a zero, which is no limit, the greatest.
        let limits = sampling.channels.stored().map(|it| it.frozen_log2.wrapping_sub(1));
        let mut window = Self {
            sampling,
            samples: memory.take(channels * usize::from(sampling.window)),
            states: memory.take(channels),
            count_sizes: CountSizes::Unknown,
            least_frozen_log2: NonZeroU8::new(limits.fold(u8::MAX, u8::min).wrapping_add(1)),
            length: sampling.window,
            filled: 0,
            kept: 0,
            skip: 0,
            fault: Fault { status: Status::Invalid, channel: 0, is_overload: false },
            fault_span: 0,
        };
        window.clear();
        window
    }

    /// Forgets every sample.
    pub fn clear(&mut self) {
        (self.filled, self.kept, self.skip, self.fault_span) = (0, 0, 0, 0);
        self.states.iter_mut().for_each(|state| state.repeats = 0);
    }

    /// Adds a reading of each channel. `true` means that the window is full: read it, and then
    /// [`Self::slide`].
    pub fn push(&mut self, readings: &[f32]) -> bool {
        if self.length == 1 && self.skip == 0 && self.store_row(readings) {
            self.filled = 1;
            return true;
        }
        let samples = readings.iter().zip(self.sampling.channels.iter());
        let samples = samples.map(|(&x, channel)| x.is_finite().then(|| channel.sample(x)));
        self.store(samples, readings.len() == self.states.len())
    }

    /// The fast path for a window of one sample, which may have hundreds of channels. It declines
    /// a row with a bad reading.
    #[inline(never)]
    fn store_row(&mut self, readings: &[f32]) -> bool {
        let channels = self.sampling.channels;
        if readings.len() != self.samples.len() {
            return false;
        }
        core::cfg_select! {
            has_dsp => { loops::convert_row(readings, channels, self.samples) }
            _ => {
                let convert = |slot: &mut i16, reading: f32, channel: Channel| {
                    let sample = channel.sample(reading);
                    *slot = sample as i16;
                    reading.is_finite() && i32::from(*slot) == sample
                };
                let mut row = self.samples.iter_mut().zip(readings).zip(channels.iter());
                row.all(|((slot, &reading), channel)| convert(slot, reading, channel))
            }
        }
    }

    /// Adds a sample of each channel, where `None` is no number. Unless it is `usable`, the whole
    /// row counts as invalid.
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
        self.is_full()
    }

    /// Whether it is time to read the window, and then [`Self::slide`].
    pub fn is_full(&self) -> bool {
        self.filled >= self.length
    }

    /// Notes a bad sample and gives the nearest one that can be stored. A missing one is stored far
    /// out too, so that a run of them cannot pass for a reading that stood still.
    #[cold]
    #[inline(never)]
    fn reject(&mut self, channel: usize, sample: Option<i32>) -> i16 {
        let status = if sample.is_some() { Status::OutOfRange } else { Status::Invalid };
        // A window that holds both kinds is invalid, until the later one has slid out too.
        if self.fault_span == 0 || self.fault.status != Status::Invalid || sample.is_none() {
            self.fault = Fault { status, channel: channel as u16, is_overload: false };
        }
        self.fault_span = self.filled.wrapping_add(1);
        if sample.is_some_and(|sample| sample > 0) { i16::MAX } else { i16::MIN }
    }

    /// The samples of one channel after another.
    pub(crate) fn samples(&self) -> &[i16] {
        self.samples
    }

    /// Each channel's samples, oldest first.
    pub fn channels(&self) -> impl Iterator<Item = &[i16]> {
        let (mut rest, length) = (&*self.samples, self.length());
        core::iter::from_fn(move || rest.split_off(..length))
    }

    /// What is wrong with a full window. Call it once a window, since it follows runs of equal samples.
    pub fn inspect(&mut self) -> Option<Fault> {
        let fault = (self.fault_span > 0).then(|| Fault {
            is_overload: self.fault.status == Status::OutOfRange
                && (self.fault.is_overload || self.channels().any(overload::is_overload)),
            ..self.fault
        });
        let Some(least) = self.least_frozen_log2 else { return fault };
        let reaches = |repeats: u32, limit: u8| limit > 0 && repeats >> (limit % 32) > 0;
        if !reaches(self.count_repeats(), least.get()) || fault.is_some() {
            return fault;
        }
        let is_frozen = |(index, state): (usize, &ChannelState)| {
            self.sampling
                .channels
                .get(index)
                .is_some_and(|it| reaches(state.repeats, it.frozen_log2))
        };
        let frozen = self.states.iter().enumerate().position(is_frozen)?;
        Some(Fault { status: Status::Frozen, channel: frozen as u16, is_overload: false })
    }

    /// Counts each channel's equal samples up to its latest, and gives the most.
    #[inline(never)]
    fn count_repeats(&mut self) -> u32 {
        let (mut rest, length, mut most) = (&*self.samples, self.length(), 0);
        if length == 1 {
            return count_repeats_in_row(rest, self.states);
        }
        for state in self.states.iter_mut() {
            let fresh =
                rest.split_off(..length).and_then(|samples| samples.get(self.kept.into()..));
            state.count_repeats(fresh.unwrap_or_default());
            most = most.max(state.repeats);
        }
        most
    }

    /// Moves on from a full window.
    pub fn slide(&mut self) {
        let (length, hop) = (self.length(), self.sampling.hop as usize);
        let mut rest = &mut *self.samples;
        while hop < length
            && let Some(samples) = rest.split_off_mut(..length)
        {
            slide(samples, hop);
        }
        self.kept = length.saturating_sub(hop) as u16;
        self.filled = self.kept;
        self.skip = hop.saturating_sub(length) as u32;
        self.fault_span = usize::from(self.fault_span).saturating_sub(hop) as u16;
    }

    pub(crate) fn length(&self) -> usize {
        usize::from(self.length).max(1)
    }
}

/// [`Window::count_repeats`] for a window of one, which may have hundreds of channels.
#[cfg(not(has_dsp))]
#[inline(always)]
fn count_repeats_in_row(samples: &[i16], states: &mut [ChannelState]) -> u32 {
    let mut most = 1;
    for (state, &sample) in states.iter_mut().zip(samples) {
        if state.last_sample == sample {
            core::hint::cold_path();
            state.repeats = state.repeats.saturating_add(1);
            most = most.max(state.repeats);
        } else {
            (state.last_sample, state.repeats) = (sample, 1);
        }
    }
    most
}

/// Moves the samples from `hop` on to the front.
#[cfg(not(has_dsp))]
#[inline(never)]
fn slide(samples: &mut [i16], hop: usize) {
    // Cells let the ranges overlap; `copy_within` would link a kilobyte of `memmove`.
    use core::cell::Cell;
    let mut done = 0;
    if let (Ok(words), 0) = (bytemuck::try_cast_slice_mut::<_, u32>(samples), hop % 2) {
        let words = Cell::from_mut(words).as_slice_of_cells();
        let fours = words.get(hop / 2..).unwrap_or_default().as_chunks::<4>().0;
        for (to, [a, b, c, d]) in words.as_chunks::<4>().0.iter().zip(fours) {
            let [a, b, c, d] = [a.get(), b.get(), c.get(), d.get()];
            to[0].set(a);
            to[1].set(b);
            to[2].set(c);
            to[3].set(d);
        }
        done = 8 * fours.len();
    }
    let rest = Cell::from_mut(samples).as_slice_of_cells().get(done..).unwrap_or_default();
    rest.iter().zip(rest.get(hop..).unwrap_or_default()).for_each(|(to, from)| to.set(from.get()));
}

impl ChannelState {
    fn count_repeats(&mut self, fresh: &[i16]) {
        let Some(&last) = fresh.last() else { return };
        let (mut equal, mut earlier) = (0u32, fresh.iter());
        // Nearly always the sample before the last differs.
        let before = loop {
            match earlier.next_back() {
                Some(&sample) if sample == last => equal += 1,
                None if self.last_sample == last => break self.repeats,
                _ => break 0,
            }
        };
        (self.last_sample, self.repeats) = (last, before.saturating_add(equal));
    }
}

#[cfg(all(test, feature = "internals"))]
mod tests {
    use super::*;
    use crate::encoding::{Record, Records};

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
        let channel =
            Channel { offset: 0, exponent: 0, frozen_log2: 3, lacks_velocity: false }.emit();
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
            let fault = Some(Fault { status, channel: 1, is_overload: false });
            assert_eq!(faults, [None, fault, fault, None, None]);
        }
    }

    #[test]
    fn blocks_of_any_size_give_the_windows_of_their_floats() {
        let mut counts: Vec<i32> = (0..120).map(|i| i * 547 % 65_536 - 32_768).collect();
        (counts[9], counts[40], counts[41], counts[77]) = (32_768, i32::MIN, 32_767, -32_769);
        let readings: Vec<[f32; 2]> =
            counts.chunks(2).map(|c| [c[0] as f32, c[1] as f32]).collect();
        let channel =
            Channel { offset: 0, exponent: 0, frozen_log2: 3, lacks_velocity: false }.emit();
        for (length, hop, block) in [(1, 1, 3), (8, 3, 1), (9, 9, 60), (7, 10, 4), (16, 1, 5)] {
            let sampling = sampling(&channel, length, hop);
            let mut memory = vec![-1; Window::words(&sampling)];
            let mut window = Window::new(&sampling, &mut Arena(&mut memory));
            window.set_count_sizes(|_| Some(1.0)).unwrap();
            let (mut full, columns) = (Vec::new(), window.own_columns());
            for mut rest in counts.chunks(2 * block) {
                while !rest.is_empty() {
                    if window.push_block(&mut rest, &columns) {
                        full.push(take(&mut window));
                    }
                }
            }
            assert_eq!(full, windows(length, hop, &readings));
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
