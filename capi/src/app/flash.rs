//! The application's slots, in the pages that C lends.

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use misfit_firmware::Slot;

use super::config::misfit_app_config;

/// Some of the pages. There are none on a board without flash.
pub struct Pages {
    config: &'static misfit_app_config,
    start: *const u8,
    len: usize,
}

/// The slots for lessons, those for models, and the log of alarms.
pub fn divide(config: &'static misfit_app_config) -> ([Pages; 2], [Pages; 2], Pages) {
    let (flash, mut next) = (&config.flash, config.flash.start);
    let mut take = |pages: usize| {
        let (start, len) = (next, pages * flash.page_bytes);
        next = next.wrapping_add(len);
        Pages { config, start, len }
    };
    let lessons = [flash.lesson_pages; 2].map(&mut take);
    (lessons, [flash.model_pages; 2].map(&mut take), take(flash.alarm_pages))
}

impl Slot for Pages {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the header's contract. Only `write` and `erase` change these pages, and they
        // cannot be called while the pages are borrowed.
        unsafe { crate::pointer::input(self.start, self.len) }.unwrap_or_default()
    }

    fn page_bytes(&self) -> usize {
        self.config.flash.page_bytes
    }
}

impl ErrorType for Pages {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Pages {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())?;
        bytes.copy_from_slice(&self.bytes()[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.len
    }
}

impl NorFlash for Pages {
    const WRITE_SIZE: usize = 16;
    /// The smallest page. The application goes by [`Slot::page_bytes`].
    const ERASE_SIZE: usize = 16;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        let misfit_app_config { context, flash, .. } = self.config;
        let erase = flash.erase.ok_or(NorFlashErrorKind::Other)?;
        let mut pages = (from as usize..to as usize).step_by(flash.page_bytes);
        // SAFETY: the header's contract, and the range is checked.
        let worked = pages.all(|page| unsafe { erase(*context, self.start.add(page)) });
        worked.then_some(()).ok_or(NorFlashErrorKind::Other)
    }

    /// C gets one page at a time, and never nothing.
    fn write(&mut self, offset: u32, mut bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        let (misfit_app_config { context, flash, .. }, mut at) = (self.config, offset as usize);
        let write = flash.write.ok_or(NorFlashErrorKind::Other)?;
        while !bytes.is_empty() {
            let len = bytes.len().min(flash.page_bytes - at % flash.page_bytes);
            // SAFETY: the header's contract, and the range is checked.
            if !unsafe { write(*context, self.start.add(at), bytes.as_ptr(), len) } {
                return Err(NorFlashErrorKind::Other);
            }
            (at, bytes) = (at + len, &bytes[len..]);
        }
        Ok(())
    }
}
