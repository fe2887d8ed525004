//! RAM that behaves as flash, for machines that have none.

use core::{convert::Infallible, slice};

use embedded_storage::nor_flash::{ErrorType, NorFlash, ReadNorFlash};

/// Its offsets are addresses.
pub struct RamFlash(());

impl RamFlash {
    /// # Safety
    ///
    /// It may be used only on memory that exists and is not borrowed at the time.
    pub unsafe fn new() -> Self {
        Self(())
    }

    fn cells(&mut self, address: u32, len: usize) -> &mut [u8] {
        // SAFETY: the caller of `new` vouches for the range.
        unsafe { slice::from_raw_parts_mut(address as *mut u8, len) }
    }
}

impl ErrorType for RamFlash {
    type Error = Infallible;
}

impl ReadNorFlash for RamFlash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.copy_from_slice(self.cells(address, bytes.len()));
        Ok(())
    }

    fn capacity(&self) -> usize {
        usize::MAX
    }
}

impl NorFlash for RamFlash {
    // As on the micro:bit's nRF52833.
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Infallible> {
        self.cells(from, (to - from) as usize).fill(0xff);
        Ok(())
    }

    fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Infallible> {
        let cells = self.cells(address, bytes.len());
        cells.iter_mut().zip(bytes).for_each(|(cell, byte)| *cell &= byte);
        Ok(())
    }
}
