//! `misfit emulate` on QEMU's `mps2-an385`: Cortex-M0 code, with room for large models.

#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    misfit_firmware::qemu::run_fed()
}
