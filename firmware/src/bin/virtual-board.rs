//! A whole board on QEMU's `mps2-an386`, with the link on its UART.
//!
//! It replays the recording that is loaded with it, or else reads QEMU's I2C magnetometer.

#![no_std]
#![no_main]

use misfit_firmware::qemu::{self, I2cLines, Mps2, Uart};
use misfit_firmware::sensor::Lsm303dlhc;

#[cortex_m_rt::entry]
fn main() -> ! {
    let (board, port) = (Mps2::start(), Uart::start());
    match qemu::recording() {
        Some(replay) => qemu::run(board, port, replay),
        None => qemu::run(board, port, Lsm303dlhc::new(I2cLines)),
    }
}
