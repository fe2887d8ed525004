//! `misfit emulate` on QEMU's `mps3-an547`: a Cortex-M55.

#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    misfit_firmware::qemu::run_fed()
}
