//! What the boards that QEMU emulates share.

#![allow(unsafe_code)]

mod mps2;
mod ram_flash;
mod semihosting;

use core::{cell::RefCell, convert::Infallible};

use cortex_m::peripheral::{SYST, syst::SystClkSource};
use embedded_io::{Read, ReadReady, Write};

pub use self::mps2::{I2cLines, Mps2, Uart, recording};
use self::{ram_flash::RamFlash, semihosting::Pipe};
use crate::regions::Regions;
use crate::{Board, Hardware, Sensor};

/// Runs the application with RAM for its flash, and ends QEMU when the port ends.
pub fn run(
    board: impl Board,
    port: impl Read + ReadReady + Write,
    sensor: Option<impl Sensor>,
) -> ! {
    // SAFETY: the driver goes to the regions alone, which keep each access within themselves.
    let mut flash = RefCell::new(unsafe { RamFlash::new() });
    let Regions { mut models, mut baselines, memory } = Regions::take(&mut flash).unwrap();
    let (models, baselines) = (&mut models, &mut baselines);
    crate::run(Hardware { board, port, sensor, models, baselines, memory });
    semihosting::exit(Ok(()))
}

/// The firmware of `misfit emulate`, which is fed through QEMU's standard input. It needs
/// nothing outside the processor, so machines differ only in their memory maps.
pub fn run_fed() -> ! {
    let mut systick = cortex_m::Peripherals::take().unwrap().SYST;
    systick.set_clock_source(SystClkSource::Core);
    systick.set_reload(SYSTICK_MAX);
    systick.enable_counter();
    run(HostFed { last_lap: 0 }, Pipe::open(), None::<Infallible>)
}

/// SysTick counts down in 24 bits.
const SYSTICK_MAX: u32 = 0xff_ffff;

/// A board with no sensor, whose samples come from the host.
struct HostFed {
    last_lap: u32,
}

impl Board for HostFed {
    const NAME: &'static str = "emulator";

    /// Samples come as fast as they are scored, so no clock would mean anything.
    fn now_ms(&mut self) -> u64 {
        0
    }

    fn lap(&mut self) -> u32 {
        let now = SYST::get_current();
        core::mem::replace(&mut self.last_lap, now).wrapping_sub(now) & SYSTICK_MAX
    }
}
