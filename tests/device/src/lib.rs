//! What the binaries that run under QEMU share: their inputs, their output and a way to end.

#![no_std]
#![cfg(feature = "qemu")]

#[allow(unsafe_code)]
#[cfg_attr(target_arch = "arm", path = "arm.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
mod board;
#[cfg(feature = "bench")]
pub mod regions;

use core::fmt::{self, Write};
use core::hint::black_box;

#[cfg(target_arch = "riscv32")]
pub use board::trap;
pub use board::{enforce_alignment, exit, print};

/// The host fills this in the linked image, so the compiler can assume nothing about it. Each
/// input is its length in one word, then its bytes, padded to a whole word.
#[used]
#[allow(unsafe_code)]
#[unsafe(link_section = ".inputs")]
#[unsafe(no_mangle)]
static INPUTS: [u32; 105_000] = [0; _];

/// The byte strings that the host put in the image, each aligned to four.
pub fn inputs() -> impl Iterator<Item = &'static [u8]> {
    let mut words = black_box(INPUTS.as_slice());
    core::iter::from_fn(move || {
        let (&len, rest) = words.split_first().filter(|(len, _)| **len > 0)?;
        let input;
        (input, words) = rest.split_at_checked((len as usize).div_ceil(4))?;
        bytemuck::try_cast_slice(input).ok()?.get(..len as usize)
    })
}

/// QEMU's standard output.
pub struct Output;

impl Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        print(text.as_bytes());
        Ok(())
    }
}

/// Says how many cases were compared, and ends with success.
pub fn finish(cases: usize) -> ! {
    exit(writeln!(Output, "{cases} cases agree").is_ok())
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    let _ = writeln!(Output, "{info}");
    exit(false)
}
