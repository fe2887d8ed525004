//! What the boards that QEMU emulates share.

#![allow(unsafe_code)]

mod mps2;
mod ram_flash;
mod semihosting;

use core::{cell::RefCell, convert::Infallible};

use cortex_m::peripheral::{SYST, syst::SystClkSource};

pub use self::mps2::{I2cLines, recording};
use self::mps2::{Mps2, Uart};
use self::{ram_flash::RamFlash, semihosting::Pipe};
use crate::regions::Regions;
use crate::{AlarmRing, Board, Hardware, Sensor};

/// The regions, with RAM for their flash.
fn regions() -> Regions<'static, RamFlash> {
    // SAFETY: the driver goes to the regions alone, which keep each access within themselves.
    let flash = RefCell::new(unsafe { RamFlash::new() });
    Regions::take(cortex_m::singleton!(: RefCell<RamFlash> = flash).unwrap()).unwrap()
}

/// The firmware of `misfit virtual-board`.
pub fn run(sensor: impl Sensor) -> ! {
    let regions = regions();
    let mut alarms = regions.take_alarms().unwrap();
    let (board, port) = (Mps2::start(AlarmRing::open(&mut alarms)), Uart::start());
    let Regions { mut models, mut baselines, memory } = regions;
    let (sensor, models, baselines) = (Some(sensor), &mut models, &mut baselines);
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
    let Regions { mut models, mut baselines, memory } = regions();
    let (board, port, sensor) = (HostFed { last_lap: 0 }, Pipe::open(), None::<Infallible>);
    let (models, baselines) = (&mut models, &mut baselines);
    crate::run(Hardware { board, port, sensor, models, baselines, memory });
    semihosting::exit(Ok(()))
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
