//! The latest alarms, in a ring of flash pages that a power cut cannot spoil or a flapping alarm
//! wear out.
//!
//! ```text
//! record = mark, (number, length, credit in seconds, CRC-32; four little-endian u32), contents
//! ```
//!
//! Records follow one another round the ring, which erases each page as it gets there. The mark
//! is written last, so a record that was cut short has none. The CRC covers the three numbers and
//! the contents, and finds an old record that an interrupted erase has damaged.

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};
use misfit_core::link::{AlarmPiece, CHUNK_BYTES, Refusal};

use super::{SEAL_BYTES as BLOCK, Slot};

const MARK: &[u8; BLOCK] = b"misfit alarm 1\r\n";
const HEADER_BYTES: usize = 2 * BLOCK;
const CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

/// Ten years.
const LIFE_MS: u64 = 3653 * 24 * 3600 * 1000;
/// The laps of the ring in that life. The nRF52's flash, like most, is rated for 10,000 erases of
/// a page, and the rest is left to the reserve and to installing firmware.
const LAPS: u64 = 9000;
/// The time that pays for one lap: under ten hours.
const LAP_MS: u64 = LIFE_MS / LAPS;
/// The most credit that is saved up, so that a bad day is recorded in full.
const RESERVE_MS: u64 = 4 * LAP_MS;

/// What the application needs of an [`AlarmRing`]. It hides the type, so that firmware without a
/// log links none.
pub trait AlarmLog {
    /// Whether there is credit for contents of this size, or `None` if they could never fit.
    fn has_credit(&mut self, len: usize, now_ms: u64) -> Option<bool>;

    /// Adds a record for which there is credit. `contents` gives its `len` bytes.
    fn append(&mut self, len: usize, contents: &mut dyn Iterator<Item = u8>)
    -> Result<(), Refusal>;

    /// The answer to [`Request::ReadAlarm`](misfit_core::link::Request::ReadAlarm).
    fn read(&self, number: u32, offset: u32) -> Option<AlarmPiece>;
}

/// The latest alarms in flash, for [`Board::alarms`](crate::Board::alarms).
pub struct AlarmRing<'a, S> {
    slot: &'a mut S,
    /// Where the next record starts. The rest of its page is erased, unless it starts one.
    head: usize,
    next_number: u32,
    first_since_reset: u32,
    /// Running time that has not yet been spent on erases. Each record holds what it left, so a
    /// reset gains none.
    credit_ms: u64,
    credited_at_ms: u64,
}

#[derive(Clone, Copy)]
struct Header {
    at: usize,
    number: u32,
    len: u32,
    credit_s: u32,
    crc: u32,
}

impl<'a, S: Slot> AlarmRing<'a, S> {
    /// Finds the alarms that `slot` holds. It needs at least two pages.
    pub fn open(slot: &'a mut S) -> Self {
        let mut ring = Self {
            slot,
            head: 0,
            next_number: 0,
            first_since_reset: 0,
            credit_ms: RESERVE_MS,
            credited_at_ms: 0,
        };
        let intact = ring.headers().filter(|header| ring.is_intact(header));
        if let Some(newest) = intact.max_by_key(|header| header.number) {
            // The rest of its page may hold part of a record that was cut short.
            ring.head = ring.next_page(newest.at + Self::size(newest.len as usize));
            ring.next_number = newest.number.saturating_add(1);
            ring.first_since_reset = ring.next_number;
            ring.credit_ms = u64::from(newest.credit_s) * 1000;
        }
        ring
    }

    fn size(len: usize) -> usize {
        HEADER_BYTES + len.next_multiple_of(BLOCK)
    }

    fn next_page(&self, at: usize) -> usize {
        at.next_multiple_of(self.slot.page_bytes()) % self.slot.capacity()
    }

    /// The places of the pages that start within the next record, before they wrap.
    fn pages_for(&self, len: usize) -> impl ExactSizeIterator<Item = usize> + use<S> {
        let first = self.head.next_multiple_of(self.slot.page_bytes());
        (first..self.head + Self::size(len)).step_by(self.slot.page_bytes())
    }

    fn cost_ms(&self, len: usize) -> u64 {
        let erased = self.pages_for(len).len() * self.slot.page_bytes();
        (erased as u64 * LAP_MS).div_ceil(self.slot.capacity() as u64)
    }

    /// Up to `len` bytes from `at`: those before the end of the ring, and those after it.
    fn slices(&self, at: usize, len: usize) -> [&[u8]; 2] {
        let (wrapped, first) = self.slot.bytes().split_at(at % self.slot.capacity());
        let first = &first[..len.min(first.len())];
        [first, &wrapped[..(len - first.len()).min(wrapped.len())]]
    }

    fn headers(&self) -> impl Iterator<Item = Header> {
        let (blocks, _) = self.slot.bytes().as_chunks::<BLOCK>();
        // The first byte settles nearly every block, without a call to compare them all.
        let marked = |&index: &usize| blocks[index][0] == MARK[0] && blocks[index] == *MARK;
        (0..blocks.len()).filter(marked).map(|index| {
            let words: [[u8; 4]; 4] = bytemuck::cast(blocks[(index + 1) % blocks.len()]);
            let [number, len, credit_s, crc] = words.map(u32::from_le_bytes);
            Header { at: index * BLOCK, number, len, credit_s, crc }
        })
    }

    fn is_intact(&self, header: &Header) -> bool {
        let mut digest = header.digest();
        let contents = self.slices(header.at + HEADER_BYTES, header.len as usize);
        contents.iter().for_each(|bytes| digest.update(bytes));
        digest.finalize() == header.crc
    }

    /// Writes whole blocks, and reads them back, since worn flash reports no error.
    fn program(&mut self, at: usize, bytes: &[u8]) -> Result<(), Refusal> {
        let at = at % self.slot.capacity();
        let (first, wrapped) = bytes.split_at(bytes.len().min(self.slot.capacity() - at));
        for (at, bytes) in [(at, first), (0, wrapped)].into_iter().filter(|(_, b)| !b.is_empty()) {
            self.slot.write(at as u32, bytes).map_err(|_| Refusal::Flash)?;
            if self.slices(at, bytes.len())[0] != bytes {
                return Err(Refusal::Flash);
            }
        }
        Ok(())
    }

    fn write(&mut self, len: usize, contents: &mut dyn Iterator<Item = u8>) -> Result<(), Refusal> {
        for page in self.pages_for(len) {
            let page = (page % self.slot.capacity()) as u32;
            let end = page + self.slot.page_bytes() as u32;
            self.slot.erase(page, end).map_err(|_| Refusal::Flash)?;
        }
        let (at, credit_s) = (self.head, (self.credit_ms / 1000) as u32);
        let header = Header { at, number: self.next_number, len: len as u32, credit_s, crc: 0 };
        let mut digest = header.digest();
        for offset in (0..len).step_by(CHUNK_BYTES) {
            let (mut chunk, used) = ([0xff; CHUNK_BYTES], CHUNK_BYTES.min(len - offset));
            chunk[..used].iter_mut().zip(&mut *contents).for_each(|(cell, byte)| *cell = byte);
            digest.update(&chunk[..used]);
            self.program(at + HEADER_BYTES + offset, &chunk[..used.next_multiple_of(BLOCK)])?;
        }
        let words = [header.number, header.len, credit_s, digest.finalize()].map(u32::to_le_bytes);
        self.program(at + BLOCK, words.as_flattened())?;
        self.program(at, MARK)
    }
}

impl Header {
    /// The CRC as far as the contents.
    fn digest(&self) -> crc::Digest<'static, u32, NoTable> {
        let mut digest = const { &CRC }.digest();
        digest.update([self.number, self.len, self.credit_s].map(u32::to_le_bytes).as_flattened());
        digest
    }
}

impl<S: Slot> AlarmLog for AlarmRing<'_, S> {
    fn has_credit(&mut self, len: usize, now_ms: u64) -> Option<bool> {
        self.credit_ms = RESERVE_MS.min(self.credit_ms + (now_ms - self.credited_at_ms));
        self.credited_at_ms = now_ms;
        // A longer record could come round to the page that it starts in.
        let fits = Self::size(len) + self.slot.page_bytes() <= self.slot.capacity();
        fits.then(|| self.cost_ms(len) <= self.credit_ms)
    }

    fn append(
        &mut self,
        len: usize,
        contents: &mut dyn Iterator<Item = u8>,
    ) -> Result<(), Refusal> {
        self.credit_ms = self.credit_ms.saturating_sub(self.cost_ms(len));
        let written = self.write(len, contents);
        let end = self.head + Self::size(len);
        self.head = if written.is_ok() { end % self.slot.capacity() } else { self.next_page(end) };
        self.next_number = self.next_number.saturating_add(1);
        written
    }

    fn read(&self, number: u32, offset: u32) -> Option<AlarmPiece> {
        let mut least = number;
        // Checking the CRC takes long, so it is done once a record, for its first piece.
        let header = loop {
            let later = self.headers().filter(|header| header.number >= least);
            match later.min_by_key(|header| header.number)? {
                header if offset > 0 => break Some(header).filter(|it| it.number == number)?,
                header if self.is_intact(&header) => break header,
                damaged => least = damaged.number.checked_add(1)?,
            }
        };
        let Header { at, number, len, .. } = header;
        let left = len.checked_sub(offset)? as usize;
        let start = at + HEADER_BYTES + offset as usize % self.slot.capacity();
        let bytes = self.slices(start, left.min(CHUNK_BYTES)).into_iter().flatten().copied();
        let since_reset = number >= self.first_since_reset;
        Some(AlarmPiece { number, since_reset, len, bytes: bytes.collect() })
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::store::fake::{FakeSlot, PAGE, Supply};

    const PAGES: usize = 12;

    fn blank(supply: &Supply) -> FakeSlot {
        let [slot, _] = FakeSlot::pair(PAGES, supply);
        slot
    }

    fn contents(number: u32, len: usize) -> Vec<u8> {
        (0..len).map(|i| (number as usize * 31 + i * 7) as u8).collect()
    }

    fn append(ring: &mut AlarmRing<FakeSlot>, len: usize) -> Result<(), Refusal> {
        ring.append(len, &mut contents(ring.next_number, len).into_iter())
    }

    /// The numbers of the records that a host gets. Each must be whole.
    fn kept(ring: &AlarmRing<FakeSlot>) -> Vec<u32> {
        let mut numbers = Vec::new();
        while let Some(first) = ring.read(numbers.last().map_or(0, |last| last + 1), 0) {
            let offsets = (0..first.len).step_by(CHUNK_BYTES);
            let bytes = offsets.flat_map(|offset| ring.read(first.number, offset).unwrap().bytes);
            assert_eq!(Vec::from_iter(bytes), contents(first.number, first.len as usize));
            numbers.push(first.number);
        }
        numbers
    }

    #[test]
    fn the_latest_records_are_kept_round_the_ring_and_over_a_reset() {
        let mut slot = blank(&Supply::new(0));
        let mut ring = AlarmRing::open(&mut slot);
        assert!(kept(&ring).is_empty());
        (0..20).for_each(|_| append(&mut ring, 300).unwrap());
        assert_eq!(kept(&ring), Vec::from_iter(12..20));

        let mut ring = AlarmRing::open(&mut slot);
        append(&mut ring, 300).unwrap();
        assert_eq!([19, 20].map(|number| ring.read(number, 0).unwrap().since_reset), [false, true]);
        assert_eq!((ring.read(3, 256), ring.read(20, 301)), (None, None));
        assert_eq!(ring.has_credit((PAGES - 1) * PAGE - HEADER_BYTES + 1, 0), None);
    }

    #[test]
    fn cut_after_cut_gives_only_whole_records_and_never_loses_the_last() {
        let (mut rng, supply) = (ChaCha8Rng::seed_from_u64(1), Supply::new(1));
        let (mut slot, mut last, mut cuts) = (blank(&supply), None, 0);
        for _ in 0..3000 {
            let mut ring = AlarmRing::open(&mut slot);
            let numbers = kept(&ring);
            assert!(last.is_none_or(|last| numbers.contains(&last)), "{last:?} in {numbers:?}");
            last = numbers.last().copied();
            // Half of the cuts come early, where the erases are.
            let most_steps = if rng.random() { 4 } else { 600 };
            supply.cut_after(rng.random_range(0..most_steps));
            while append(&mut ring, rng.random_range(0..4 * PAGE)).is_ok() {
                last = Some(ring.next_number - 1);
            }
            cuts += usize::from(last.is_some());
            supply.restore();
        }
        assert!(cuts > 2900 && last > Some(1000));
    }

    #[test]
    fn ten_years_of_a_flapping_alarm_stay_within_the_endurance_with_or_without_resets() {
        for (len, uptime_ms) in [(100, LIFE_MS), (9 * PAGE, LIFE_MS), (100, 2 * 3600 * 1000)] {
            let mut slot = blank(&Supply::new(0));
            for _ in 0..LIFE_MS / uptime_ms {
                let mut ring = AlarmRing::open(&mut slot);
                for now_ms in (0..uptime_ms).step_by(20 * 60 * 1000) {
                    while ring.has_credit(len, now_ms).unwrap() {
                        ring.append(len, &mut std::iter::empty()).unwrap();
                    }
                }
            }
            let most = *slot.erases.iter().max().unwrap();
            assert!((4000..=9010).contains(&most), "{most} erases for {len} bytes");
        }
    }

    #[test]
    fn worn_flash_is_noticed() {
        let supply = Supply::new(0);
        let mut slot = blank(&supply);
        let mut ring = AlarmRing::open(&mut slot);
        append(&mut ring, 40).unwrap();
        supply.wear_out();
        assert_eq!((append(&mut ring, 40), kept(&ring)), (Err(Refusal::Flash), vec![0]));
    }
}
