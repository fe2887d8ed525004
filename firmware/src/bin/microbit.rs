//! `misfit emulate` on QEMU's `microbit`: a Cortex-M0 with 16 KB of RAM.

#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    misfit_firmware::qemu::run_fed()
}
