//! A whole board on QEMU's `mps2-an386`, with the link on its UART.
//!
//! It replays the recording that is loaded with it, or else reads QEMU's I2C magnetometer.

#![no_std]
#![no_main]

use misfit_firmware::qemu::{self, I2cLines};
use misfit_firmware::sensor::Lsm303dlhc;

#[cortex_m_rt::entry]
fn main() -> ! {
    match qemu::recording() {
        Some(replay) => qemu::run(replay),
        None => qemu::run(Lsm303dlhc::new(I2cLines)),
    }
}
