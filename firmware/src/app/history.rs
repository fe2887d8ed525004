//! The sensor's latest counts. They lie in the memory that is kept for trying new models.

use misfit_core::link::{Range, Seam};

use super::sampler::Batch;

/// A ring of the counts since the last break in the signal.
#[derive(Default)]
pub struct History {
    /// Whether a count takes two bytes rather than four.
    pub is_16_bit: bool,
    /// The counts in a sample.
    pub channels: usize,
    /// The sensor's index for the sample after the last.
    pub end_index: u64,
    /// The range of the counts, or none if the next batch starts afresh.
    range: Option<Range>,
    /// In counts: the room, how much of it is in use, and where the next one goes.
    capacity: usize,
    len: usize,
    next: usize,
}

impl History {
    /// Forgets every count, as it must when their memory is used for something else.
    pub fn clear(&mut self) {
        (self.len, self.range) = (0, None);
    }

    /// The samples that it has.
    pub fn samples(&self) -> usize {
        self.len / self.channels.max(1)
    }

    pub fn is_full(&self) -> bool {
        self.len > 0 && self.len == self.capacity
    }

    pub fn push(&mut self, batch: &Batch, memory: &mut [u8]) {
        let Batch { samples, channels, range, .. } = batch;
        if samples.seam != Seam::None || self.range.is_none() {
            // Half the room is left over, since a count may lie beyond the nominal full scale.
            let is_16_bit = range.full_scale.is_some_and(|it| it <= range.value(1 << 14));
            let room = memory.len() / if is_16_bit { 2 } else { 4 };
            let (capacity, range) = (room - room % channels, Some(*range));
            *self = Self { is_16_bit, channels: *channels, range, capacity, ..Self::default() };
        }
        if self.capacity == 0 {
            return;
        }
        for &count in &samples.counts {
            if self.is_16_bit {
                memory.as_chunks_mut().0[self.next] = (count as i16).to_le_bytes();
            } else {
                memory.as_chunks_mut().0[self.next] = count.to_le_bytes();
            }
            self.next = if self.next + 1 == self.capacity { 0 } else { self.next + 1 };
        }
        self.len = self.capacity.min(self.len + samples.counts.len());
        self.end_index = samples.first + (samples.counts.len() / channels) as u64;
    }

    /// The counts of `len` samples from the one with index `first`, if it has them all.
    pub fn counts<'m>(
        &self,
        first: u64,
        len: usize,
        memory: &'m [u8],
    ) -> Option<impl Iterator<Item = i32> + use<'m>> {
        let back = usize::try_from(self.end_index.checked_sub(first)?).ok()?;
        let Self { is_16_bit, channels, capacity, next, .. } = *self;
        (len..=self.samples()).contains(&back).then(move || {
            let start = next + capacity - back * channels;
            (start..start + len * channels).map(move |at| match is_16_bit {
                true => i16::from_le_bytes(memory.as_chunks().0[at % capacity]).into(),
                false => i32::from_le_bytes(memory.as_chunks().0[at % capacity]),
            })
        })
    }
}
