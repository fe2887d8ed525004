//! A record that survives a power cut at any moment, in two slots of flash.
//!
//! ```text
//! slot = seal (generation, length, and both inverted; four little-endian u32), record
//! ```
//!
//! A new record goes into the slot that is not in use, and its seal is written last. A write that
//! is cut short leaves bits at 1, and so does an erase. Neither can turn a number and its inverse
//! into another such pair, so a seal is whole or plainly broken.

pub mod alarm_log;
pub mod baselines;
#[cfg(test)]
pub mod fake;
mod upgrade;

use embedded_storage::nor_flash::NorFlash;
use misfit_core::link::Refusal;

pub use self::upgrade::upgrade_model;

/// Four words. Records are written in blocks of this size too, so flash may need any write size
/// that divides it.
const SEAL_BYTES: usize = 16;

/// Whole pages of flash, addressed from 0, that can be read in place.
pub trait Slot: NorFlash {
    /// All of its contents.
    fn bytes(&self) -> &[u8];

    /// The size of a page, for flash whose pages are known only at run time.
    fn page_bytes(&self) -> usize {
        Self::ERASE_SIZE
    }
}

/// The newest sealed record that `accept` takes, and the other slot.
///
/// The record borrows one slot and the writer the other, so the compiler proves that an update
/// cannot touch the weights in use.
pub fn open<S: Slot>(
    slots: &mut [S; 2],
    mut accept: impl FnMut(&[u8]) -> bool,
) -> (Option<&[u8]>, SlotWriter<'_, S>) {
    let generation = |slot: &S| unseal(slot).map(|(generation, _)| generation);
    let [first, second] = slots;
    let (newer, older) =
        if generation(second) > generation(first) { (second, first) } else { (first, second) };
    // Flash wears out long before this wraps.
    let generation = generation(newer).map_or(0, |newest| newest.wrapping_add(1));

    let mut usable = |slot: &S| unseal(slot).is_some_and(|(_, record)| accept(record));
    let (kept, slot) = if usable(newer) {
        (Some(&*newer), older)
    } else if usable(older) {
        (Some(&*older), newer)
    } else {
        (None, older)
    };
    (
        kept.and_then(unseal).map(|(_, record)| record),
        SlotWriter { slot, generation, transfer: None },
    )
}

/// The sealed records, in no order.
pub fn records<S: Slot>(slots: &[S; 2]) -> impl Iterator<Item = &[u8]> {
    slots.iter().filter_map(unseal).map(|(_, record)| record)
}

/// Replaces the record with one that is at hand.
#[cfg(test)]
pub fn save<S: Slot>(slots: &mut [S; 2], record: &[u8]) -> Result<(), Refusal> {
    let (_, mut writer) = open(slots, |_| true);
    writer.write_whole(record.len(), |append| append(record))
}

fn seal(generation: u32, len: u32) -> [u8; SEAL_BYTES] {
    bytemuck::cast([generation, len, !generation, !len].map(u32::to_le_bytes))
}

fn unseal<S: Slot>(slot: &S) -> Option<(u32, &[u8])> {
    let (found, rest) = slot.bytes().split_first_chunk()?;
    let [generation, len, ..] = bytemuck::cast::<_, [[u8; 4]; 4]>(*found).map(u32::from_le_bytes);
    (*found == seal(generation, len)).then_some((generation, rest.get(..len as usize)?))
}

/// Writes the next record into the slot that is not in use.
pub struct SlotWriter<'a, S> {
    slot: &'a mut S,
    generation: u32,
    transfer: Option<Transfer>,
}

#[derive(Clone, Copy)]
struct Transfer {
    len: usize,
    written: usize,
}

impl<S: Slot> SlotWriter<'_, S> {
    /// Starts a record of `len` bytes.
    pub fn begin(&mut self, len: usize) -> Result<(), Refusal> {
        const { assert!(SEAL_BYTES.is_multiple_of(S::WRITE_SIZE) && S::ERASE_SIZE >= SEAL_BYTES) };
        self.transfer = None;
        let capacity = self.slot.capacity().checked_sub(SEAL_BYTES).ok_or(Refusal::NoFlash)?;
        if len > capacity {
            return Err(Refusal::TooLarge { capacity: capacity as u32 });
        }
        self.erase(0, SEAL_BYTES)?;
        self.transfer = Some(Transfer { len, written: 0 });
        Ok(())
    }

    /// Adds the next piece, which is a multiple of 16 bytes unless it is the last. A piece that
    /// has been written already is skipped.
    pub fn write(&mut self, offset: usize, piece: &[u8]) -> Result<(), Refusal> {
        let Transfer { len, written } = self.transfer.ok_or(Refusal::OutOfStep)?;
        let end = offset.saturating_add(piece.len());
        if end <= written {
            return Ok(());
        }
        let (blocks, tail) = piece.as_chunks::<SEAL_BYTES>();
        if offset != written || end > len || (end < len && !tail.is_empty()) {
            return Err(Refusal::OutOfStep);
        }

        // After a failure the state of these words is unknown, so the transfer is over.
        self.transfer = None;
        self.erase(SEAL_BYTES + offset, SEAL_BYTES + end)?;
        self.program(SEAL_BYTES + offset, blocks.as_flattened())?;
        if !tail.is_empty() {
            let padded: [u8; SEAL_BYTES] = core::array::from_fn(|i| *tail.get(i).unwrap_or(&0xff));
            self.program(SEAL_BYTES + end - tail.len(), &padded)?;
        }
        self.transfer = Some(Transfer { len, written: end });
        Ok(())
    }

    /// Writes and seals a record of `len` bytes, which `fill` appends in pieces of any size.
    pub fn write_whole(
        &mut self,
        len: usize,
        fill: impl FnOnce(&mut dyn FnMut(&[u8])),
    ) -> Result<(), Refusal> {
        self.begin(len)?;
        let (mut block, mut end, mut result) = ([0; 4 * SEAL_BYTES], 0, Ok(()));
        fill(&mut |piece| {
            for &byte in piece {
                let at = end % block.len();
                (block[at], end) = (byte, end + 1);
                if at + 1 == block.len() || end == len {
                    result = result.and_then(|()| self.write(end - 1 - at, &block[..=at]));
                }
            }
        });
        result.and_then(|()| self.seal())
    }

    /// The record as it lies in flash, once all of it has been written.
    pub fn received(&self) -> Result<&[u8], Refusal> {
        let whole = self.transfer.filter(|transfer| transfer.written == transfer.len);
        whole
            .and_then(|transfer| self.slot.bytes().get(SEAL_BYTES..SEAL_BYTES + transfer.len))
            .ok_or(Refusal::OutOfStep)
    }

    /// Makes the record the newest.
    pub fn seal(&mut self) -> Result<(), Refusal> {
        let len = self.received()?.len();
        self.transfer = None;
        self.program(0, &seal(self.generation, len as u32))
    }

    /// Erases the pages that start in `from..to`. One page at a time keeps each stall short.
    fn erase(&mut self, from: usize, to: usize) -> Result<(), Refusal> {
        let page = self.slot.page_bytes();
        let [from, to] = [from, to].map(|offset| offset.next_multiple_of(page) as u32);
        if from == to { Ok(()) } else { self.slot.erase(from, to).map_err(|_| Refusal::Flash) }
    }

    /// Writes and reads back, since worn flash reports no error.
    fn program(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Refusal> {
        self.slot.write(offset as u32, bytes).map_err(|_| Refusal::Flash)?;
        let stored = self.slot.bytes().get(offset..offset + bytes.len());
        if stored == Some(bytes) { Ok(()) } else { Err(Refusal::Flash) }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::fake::{FakeSlot, PAGE, Supply};
    use super::*;

    fn record(tag: u8, len: usize) -> Vec<u8> {
        (0..len).map(|i| tag.wrapping_add((i * 7) as u8)).collect()
    }

    fn newest(slots: &mut [FakeSlot; 2]) -> Option<Vec<u8>> {
        open(slots, |_| true).0.map(<[u8]>::to_vec)
    }

    fn update(slots: &mut [FakeSlot; 2], record: &[u8]) -> Result<(), Refusal> {
        let (_, mut writer) = open(slots, |_| true);
        writer.begin(record.len())?;
        for (index, piece) in record.chunks(48).enumerate() {
            writer.write(index * 48, piece)?;
        }
        writer.seal()
    }

    #[test]
    fn a_cut_at_any_write_or_erase_leaves_the_old_record_or_the_new() {
        let new = record(9, 2 * PAGE + 5);
        for earlier_updates in 0..4 {
            for seed in 0..8 {
                let supply = Supply::new(seed);
                let mut before = FakeSlot::pair(3, &supply);
                (0..earlier_updates).for_each(|i| update(&mut before, &record(i, 700)).unwrap());
                let old = newest(&mut before);

                for steps in 0.. {
                    let mut slots = before.clone();
                    supply.cut_after(steps);
                    let finished = update(&mut slots, &new).is_ok();
                    supply.restore();
                    let booted = newest(&mut slots);
                    if finished {
                        assert_eq!(booted.as_ref(), Some(&new));
                        assert!(steps > new.len() / 4, "every word is a step");
                        break;
                    }
                    assert!(booted == old || booted.as_ref() == Some(&new), "cut at {steps}");
                    update(&mut slots, b"again").unwrap();
                    assert_eq!(newest(&mut slots).unwrap(), b"again");
                }
            }
        }
    }

    #[test]
    fn cut_after_cut_never_loses_the_last_whole_record() {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let supply = Supply::new(2);
        let mut slots = FakeSlot::pair(2, &supply);
        let mut old = None;
        for _ in 0..5000 {
            let new = Some(record(rng.random(), rng.random_range(0..=2 * PAGE - SEAL_BYTES)));
            supply.cut_after(rng.random_range(0..PAGE / 2));
            let finished = save(&mut slots, new.as_ref().unwrap()).is_ok();
            supply.restore();
            let booted = newest(&mut slots);
            assert!(booted == new || (!finished && booted == old));
            old = booted;
        }
    }

    #[test]
    fn a_refused_record_gives_way_to_the_older_one_and_is_overwritten_first() {
        let mut slots = FakeSlot::pair(1, &Supply::new(0));
        save(&mut slots, b"good").unwrap();
        save(&mut slots, b"bad").unwrap();
        let (kept, mut writer) = open(&mut slots, |record| record != b"bad");
        writer.begin(3).unwrap();
        writer.write(0, b"new").unwrap();
        writer.seal().unwrap();
        assert_eq!(kept.unwrap(), b"good");
        assert_eq!(newest(&mut slots).unwrap(), b"new");
    }

    #[test]
    fn pieces_may_repeat_but_not_skip_or_overrun() {
        let mut slots = FakeSlot::pair(1, &Supply::new(0));
        let (_, mut writer) = open(&mut slots, |_| true);
        assert_eq!(writer.write(0, &[1; 16]), Err(Refusal::OutOfStep));
        let capacity = (PAGE - SEAL_BYTES) as u32;
        assert_eq!(writer.begin(PAGE), Err(Refusal::TooLarge { capacity }));
        writer.begin(40).unwrap();
        (0..3).for_each(|_| writer.write(0, &[1; 16]).unwrap());
        assert_eq!(writer.seal(), Err(Refusal::OutOfStep));
        for (offset, len) in [(32, 8), (16, 5), (16, 32), (8, 16), (usize::MAX, 16)] {
            assert_eq!(writer.write(offset, &vec![2; len]), Err(Refusal::OutOfStep));
        }
        writer.write(16, &[2; 24]).unwrap();
        assert_eq!(writer.received().unwrap(), [&[1; 16][..], &[2; 24]].concat());
    }

    #[test]
    fn worn_flash_is_noticed() {
        let supply = Supply::new(0);
        let mut slots = FakeSlot::pair(1, &supply);
        save(&mut slots, b"old").unwrap();
        supply.wear_out();
        assert_eq!(save(&mut slots, b"new"), Err(Refusal::Flash));
        assert_eq!(newest(&mut slots).unwrap(), b"old");
    }
}
