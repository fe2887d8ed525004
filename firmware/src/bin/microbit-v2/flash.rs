//! The chip's flash, erased in slices.
//!
//! The processor stands still during an erase, and a whole one outlasts the sensors' buffers.
//! Between the slices their interrupt gets its turn, so an update loses no sample.

use embassy_nrf::nvmc::{Error, Nvmc, PAGE_SIZE};
use embassy_nrf::pac::{NVMC, nvmc::vals::Wen};
use embassy_nrf::{Peri, peripherals};
use embedded_storage::nor_flash::{ErrorType, NorFlash, ReadNorFlash, check_erase};

/// The time of one row of LEDs.
const SLICE_MS: u8 = 3;
/// A page is erased once its slices add up to 87.5 ms.
const SLICES: u8 = 88u8.div_ceil(SLICE_MS);

pub struct Flash(Nvmc<'static>);

impl Flash {
    /// Also turns the instruction cache on, without which each fetch may wait two cycles for flash.
    pub fn new(controller: Peri<'static, peripherals::NVMC>) -> Self {
        NVMC.icachecnf().write(|w| w.set_cacheen(true));
        Self(Nvmc::new(controller))
    }

    fn erase_page(&mut self, page: u32) -> Result<(), Error> {
        NVMC.erasepagepartialcfg().write(|w| w.set_duration(SLICE_MS));
        for _ in 0..SLICES {
            NVMC.config().write(|w| w.set_wen(Wen::Een));
            NVMC.erasepagepartial().write_value(page);
            while !NVMC.ready().read().ready() {}
            NVMC.config().write(|w| w.set_wen(Wen::Ren));
        }
        // Slices go by time alone, so the result is checked, and a whole erase makes up for a lack.
        let (mut bytes, end) = ([0; 64], page + PAGE_SIZE as u32);
        for at in (page..end).step_by(bytes.len()) {
            self.0.read(at, &mut bytes)?;
            if bytes.iter().any(|&byte| byte != 0xff) {
                return self.0.erase(page, end);
            }
        }
        Ok(())
    }
}

impl ErrorType for Flash {
    type Error = Error;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = Nvmc::READ_SIZE;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Error> {
        self.0.read(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.0.capacity()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = Nvmc::WRITE_SIZE;
    const ERASE_SIZE: usize = PAGE_SIZE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Error> {
        check_erase(self, from, to).map_err(|_| Error::OutOfBounds)?;
        (from..to).step_by(PAGE_SIZE).try_for_each(|page| self.erase_page(page))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Error> {
        self.0.write(offset, bytes)
    }
}
