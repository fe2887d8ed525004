//! `misfit emulate` on QEMU's `mps2-an386`: a Cortex-M4F.

#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    misfit_firmware::qemu::run_fed()
}
