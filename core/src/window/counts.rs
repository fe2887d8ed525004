//! Filling a window from a sensor's integers.
//!
//! [`Window::push_first`] takes one sample, and defines the result. There are quicker ways for a
//! sample and for a run of them, which take all or decline, as they do if a sample is out of range.

use super::count_scale::{Count, CountScale};
use super::{Window, loops};
use crate::error::Error;

/// Where the model's channels are among a sensor's counts.
#[derive(Clone, Copy)]
pub struct Columns<'c> {
    /// The counts in one sample of the sensor.
    pub stride: usize,
    /// Each channel's place in such a sample. `None` is the model's own order, and is slow.
    pub places: Option<&'c [u8]>,
}

/// The places of a sensor that needs no wiring. One with more channels goes a sample at a time.
const IN_ORDER: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// What [`Window::set_count_sizes`] was told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CountSizes {
    Unknown,
    /// Each [is usual](CountScale::is_usual), and each channel has a window's samples.
    Usual,
    Other,
}

impl Window<'_> {
    /// States the reading that one count stands for, given the channel.
    pub fn set_count_sizes(&mut self, size: impl Fn(usize) -> Option<f32>) -> Result<(), Error> {
        self.count_sizes = CountSizes::Unknown;
        let mut suit = self.samples.len() == self.states.len() * usize::from(self.length);
        for (index, state) in self.states.iter_mut().enumerate() {
            let scale = || CountScale::new(self.sampling.channels.get(index)?, size(index)?);
            state.scale = scale().ok_or(Error::BadCountSize)?;
            suit &= state.scale.is_usual();
        }
        self.count_sizes = if suit { CountSizes::Usual } else { CountSizes::Other };
        Ok(())
    }

    /// Those of a sensor that has just the model's channels.
    #[inline(always)]
    pub fn own_columns(&self) -> Columns<'static> {
        Columns { stride: self.states.len(), places: IN_ORDER.get(..self.states.len()) }
    }

    /// Like [`Self::push`], for one sample of the sensor's integers.
    #[inline(always)]
    pub fn push_counts(&mut self, counts: &[i32]) -> bool {
        match self.take_sample(counts) {
            Some(()) => self.is_full(),
            None => self.push_declined(counts),
        }
    }

    #[cold]
    #[inline(never)]
    fn push_declined(&mut self, mut counts: &[i32]) -> bool {
        // A sample that is too long must not pass for a whole one and more.
        let stride = if counts.len() == self.states.len() { counts.len() } else { usize::MAX };
        self.push_first(&mut counts, &Columns { stride, places: None })
    }

    /// Takes a sample whose counts and results all fit 16 bits, or declines it.
    #[inline(always)]
    fn take_sample(&mut self, counts: &[i32]) -> Option<()> {
        if !self.is_open() || counts.len() != self.states.len() {
            return None;
        }
        // Every bit that a count or a sample has had, once it is counted from the least that fits.
        let (mut at, mut seen) = (usize::from(self.filled), 0);
        for (state, &count) in self.states.iter().zip(counts) {
            let sample = state.scale.usual_sample(count);
            seen |= count.wrapping_add(0x8000) | sample.wrapping_add(0x8000);
            *self.samples.get_mut(at)? = sample as i16;
            at += usize::from(self.length);
        }
        (seen >> 16 == 0).then(|| self.filled = self.filled.wrapping_add(1))
    }

    /// Whether the quicker ways may be tried.
    #[inline(always)]
    fn is_open(&self) -> bool {
        self.count_sizes == CountSizes::Usual && self.skip == 0
    }

    /// Takes the first sample off `counts`, or whatever is left of one, and pushes it.
    #[cold]
    #[inline(never)]
    pub fn push_first<C: Count>(&mut self, counts: &mut &[C], columns: &Columns) -> bool {
        let counts =
            counts.split_off(..columns.stride.max(1).min(counts.len())).unwrap_or_default();
        let states = core::mem::take(&mut self.states);
        let usable = self.count_sizes != CountSizes::Unknown
            && counts.len() == columns.stride
            && columns.places.map_or(counts.len(), <[u8]>::len) == states.len();
        let samples = states.iter().enumerate().map(|(channel, state)| {
            let place = columns.places.and_then(|places| places.get(channel));
            let count = counts.get(place.map_or(channel, |&place| place.into()))?;
            Some(state.scale.sample((*count).into()))
        });
        let full = self.store(samples, usable);
        self.states = states;
        full
    }

    /// Takes some samples off the front of `counts`, and says whether the window is then full.
    #[inline(always)]
    pub fn push_block<C: Count>(&mut self, counts: &mut &[C], columns: &Columns) -> bool {
        self.take_run(counts, columns).unwrap_or_else(|| self.push_singly(counts, columns))
    }

    /// [`Self::push_block`] a sample at a time. It stops too when those between windows are over.
    #[cold]
    #[inline(never)]
    fn push_singly<C: Count>(&mut self, counts: &mut &[C], columns: &Columns) -> bool {
        loop {
            let (ends_skip, full) = (self.skip == 1, self.push_first(counts, columns));
            if full || ends_skip || counts.is_empty() {
                return full;
            }
        }
    }

    /// Takes as many whole samples as the window has room for and says whether it is full, or declines
    /// them all.
    #[allow(unsafe_code)]
    #[inline(always)]
    fn take_run<C: Count>(&mut self, counts: &mut &[C], columns: &Columns) -> Option<bool> {
        let (length, filled) = (usize::from(self.length), usize::from(self.filled));
        let run = counts.len().checked_div(columns.stride)?.min(length.checked_sub(filled)?);
        let places = columns.places.filter(|places| places.len() == self.states.len())?;
        if !self.is_open() || run == 0 {
            return None;
        }
        let slots = (self.samples.as_mut_ptr().wrapping_add(filled), length);
        let first = (counts.as_ptr(), columns.stride);
        let all = *counts;
        // They are taken now and put back if need be, so that the loop has no values to keep for later.
        (*counts, self.filled) = (all.get(run * columns.stride..)?, (filled + run) as u16);
        // SAFETY: there are `run` whole strides of counts. Each channel has a place and, since the
        // window is open, `length` slots, `run` of them after the filled ones.
        if unsafe { loops::convert_channels(self.states, places, first, slots, run) } {
            return Some(filled + run == length);
        }
        core::hint::cold_path();
        (*counts, self.filled) = (all, filled as u16);
        None
    }
}

/// Fills `len` slots of each channel from its place among the counts. It declines a place beyond
/// the stride and a sample beyond 16 bits, and may decline a count beyond 16 bits.
///
/// # Safety
///
/// `len` must not be zero, and there must be that many whole strides of counts. Each state must
/// have a place, and `len` slots that lie `length` after those of the one before.
#[cfg(not(has_dsp))]
#[allow(unsafe_code)]
#[inline(always)]
pub(super) unsafe fn convert_channels<C: Count>(
    states: &[super::ChannelState],
    places: &[u8],
    (counts, stride): (*const C, usize),
    (mut slots, length): (*mut i16, usize),
    len: usize,
) -> bool {
    for (state, &place) in states.iter().zip(places) {
        let own = (counts.wrapping_add(place.into()), stride);
        // SAFETY: the place is within a stride, and the caller vouches for the rest.
        if usize::from(place) >= stride || !unsafe { loops::convert(&state.scale, own, slots, len) }
        {
            return false;
        }
        slots = slots.wrapping_add(length);
    }
    true
}
