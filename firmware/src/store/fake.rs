//! Flash for tests. It is stricter than the nRF52's, and can lose power in any word or page.

use std::sync::{Arc, Mutex};

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Slot;

pub const PAGE: usize = 256;
const WORD: usize = 4;

/// The power that some slots share. Writing a word or erasing a page is one step.
#[derive(Clone)]
pub struct Supply(Arc<Mutex<(State, ChaCha8Rng)>>);

#[derive(Clone, Copy, PartialEq)]
enum State {
    On { steps_left: usize },
    Off,
    Worn,
}

impl Supply {
    pub fn new(seed: u64) -> Self {
        let state = State::On { steps_left: usize::MAX };
        Self(Arc::new(Mutex::new((state, ChaCha8Rng::seed_from_u64(seed)))))
    }

    /// Lets some steps finish, tears the next one and fails all after it.
    pub fn cut_after(&self, steps_left: usize) {
        self.0.lock().unwrap().0 = State::On { steps_left };
    }

    pub fn restore(&self) {
        self.cut_after(usize::MAX);
    }

    /// From now on nothing changes, and no error says so.
    pub fn wear_out(&self) {
        self.0.lock().unwrap().0 = State::Worn;
    }

    /// Moves `cells` to `target`, or some of their bits if the power fails meanwhile.
    fn step(&self, cells: &mut [u8], target: &[u8]) -> Result<(), NorFlashErrorKind> {
        let (state, rng) = &mut *self.0.lock().unwrap();
        match state {
            State::Worn => return Ok(()),
            State::Off => {}
            State::On { steps_left: 0 } => {
                *state = State::Off;
                let progress = [0.0, 0.01, 0.5, 0.99, 1.0][rng.random_range(0..5)];
                for (cell, target) in cells.iter_mut().zip(target) {
                    let moved = (0..8).fold(0, |m, _| m << 1 | u8::from(rng.random_bool(progress)));
                    *cell = *cell & !moved | target & moved;
                }
            }
            State::On { steps_left } => {
                *steps_left -= 1;
                cells.copy_from_slice(target);
                return Ok(());
            }
        }
        Err(NorFlashErrorKind::Other)
    }
}

/// Panics on an unaligned access, or a write to a word that is not freshly and fully erased.
#[derive(Clone)]
pub struct FakeSlot {
    pub cells: Vec<u8>,
    /// How often each page has been erased.
    pub erases: Vec<u32>,
    erased: Vec<bool>,
    supply: Supply,
}

impl FakeSlot {
    /// Two slots that hold what some other program left there.
    pub fn pair(pages: usize, supply: &Supply) -> [Self; 2] {
        let cells: Vec<u8> = (0..pages * PAGE).map(|i| (i * 37) as u8).collect();
        let (erases, erased) = (vec![0; pages], vec![false; cells.len() / WORD]);
        let slot = Self { cells, erases, erased, supply: supply.clone() };
        [slot.clone(), slot]
    }

    /// A slot that starts with `bytes`, as they were read from a board.
    pub fn holding(bytes: &[u8], pages: usize, supply: &Supply) -> Self {
        let [mut slot, _] = Self::pair(pages, supply);
        slot.cells.iter_mut().zip(bytes).for_each(|(cell, &byte)| *cell = byte);
        slot
    }
}

impl ErrorType for FakeSlot {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for FakeSlot {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len()).unwrap();
        bytes.copy_from_slice(&self.cells[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.cells.len()
    }
}

impl NorFlash for FakeSlot {
    const WRITE_SIZE: usize = WORD;
    const ERASE_SIZE: usize = PAGE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to).unwrap();
        for at in (from as usize..to as usize).step_by(PAGE) {
            let result = self.supply.step(&mut self.cells[at..at + PAGE], &[0xff; PAGE]);
            self.erased[at / WORD..(at + PAGE) / WORD].fill(result.is_ok());
            self.erases[at / PAGE] += 1;
            result?;
        }
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len()).unwrap();
        for (word, at) in bytes.chunks(WORD).zip((offset as usize..).step_by(WORD)) {
            assert!(std::mem::take(&mut self.erased[at / WORD]), "word {at} is not erased");
            self.supply.step(&mut self.cells[at..at + WORD], word)?;
        }
        Ok(())
    }
}

impl Slot for FakeSlot {
    fn bytes(&self) -> &[u8] {
        &self.cells
    }
}
