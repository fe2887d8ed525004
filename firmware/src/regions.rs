//! The flash and RAM that the linker script sets aside (`memory/memory.x`).

#![allow(unsafe_code)]

use core::cell::RefCell;
use core::slice;

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashError, NorFlashErrorKind, ReadNorFlash, check_erase, check_read,
    check_write,
};

use crate::Slot;

unsafe extern "C" {
    safe static _misfit_key: [u8; 32];
    static _misfit_baselines: u8;
    static _misfit_baselines_end: u8;
    static _misfit_models: u8;
    static _misfit_models_end: u8;
    static _misfit_models_limit: u8;
    static _misfit_alarms: u8;
    static _misfit_alarms_end: u8;
    static _misfit_work: u8;
    static _misfit_work_end: u8;
}

/// The regions, each owned once.
#[non_exhaustive]
pub struct Regions<'a, F> {
    /// The slots for models.
    pub models: [Region<'a, F>; 2],
    /// The slots for baselines.
    pub baselines: [Region<'a, F>; 2],
    /// Working memory.
    pub memory: &'static mut [u8],
}

impl<'a, F: NorFlash> Regions<'a, F> {
    /// The regions, the first time that it is called. `flash` takes addresses as its offsets.
    pub fn take(flash: &'a mut RefCell<F>) -> Option<Self> {
        cortex_m::singleton!(: () = ())?;
        // The driver stays borrowed, so each region is the only way to write its flash.
        let flash = &*flash;
        let pair = |start: *const u8, end: *const u8| {
            let (start, len) = (start as usize, (end as usize - start as usize) / 2);
            [start, start + len].map(|start| Region { flash, start, len })
        };
        let work = (&raw const _misfit_work) as usize;
        let work_len = (&raw const _misfit_work_end) as usize - work;
        // SAFETY: the linker places nothing in this RAM, only the first call gets here, and the
        // bytes are initialised before there is a reference to them.
        let memory = unsafe {
            (work as *mut u8).write_bytes(0, work_len);
            slice::from_raw_parts_mut(work as *mut u8, work_len)
        };
        let mut models = pair(&raw const _misfit_models, &raw const _misfit_models_end);
        models[1].len = (&raw const _misfit_models_limit) as usize - models[1].start;
        Some(Self {
            models,
            baselines: pair(&raw const _misfit_baselines, &raw const _misfit_baselines_end),
            memory,
        })
    }

    /// The region for alarms, the first time that it is called. Only a program that calls this
    /// needs `_misfit_alarms` and `_misfit_alarms_end` in its memory map.
    pub fn take_alarms(&self) -> Option<Region<'a, F>> {
        cortex_m::singleton!(: () = ())?;
        let start = (&raw const _misfit_alarms) as usize;
        let len = (&raw const _misfit_alarms_end) as usize - start;
        Some(Region { flash: self.models[0].flash, start, len })
    }
}

/// The public key that `misfit flash --key` wrote, unless its page is erased.
pub fn key() -> Option<[u8; 32]> {
    Some(_misfit_key).filter(|key| *key != [0xff; 32])
}

/// A part of the chip's own flash.
pub struct Region<'a, F> {
    flash: &'a RefCell<F>,
    start: usize,
    len: usize,
}

impl<F: NorFlash> Slot for Region<'_, F> {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the linker script maps this range and places nothing in it. Only `write` and
        // `erase` change it, and they cannot be called while it is borrowed.
        unsafe { slice::from_raw_parts(self.start as *const u8, self.len) }
    }
}

impl<F> ErrorType for Region<'_, F> {
    type Error = NorFlashErrorKind;
}

impl<F: NorFlash> ReadNorFlash for Region<'_, F> {
    const READ_SIZE: usize = F::READ_SIZE;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())?;
        self.flash.borrow_mut().read(self.start as u32 + offset, bytes).map_err(|e| e.kind())
    }

    fn capacity(&self) -> usize {
        self.len
    }
}

impl<F: NorFlash> NorFlash for Region<'_, F> {
    const WRITE_SIZE: usize = F::WRITE_SIZE;
    const ERASE_SIZE: usize = F::ERASE_SIZE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        let start = self.start as u32;
        self.flash.borrow_mut().erase(start + from, start + to).map_err(|e| e.kind())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        self.flash.borrow_mut().write(self.start as u32 + offset, bytes).map_err(|e| e.kind())
    }
}
