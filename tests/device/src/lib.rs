//! What the binaries that run under QEMU share: their inputs, and a way to end.

#![no_std]
#![cfg(feature = "qemu")]

use core::hint::black_box;

use cortex_m_rt::{ExceptionFrame, exception};
use cortex_m_semihosting::{debug, hio};
// Linked for its critical section.
use cortex_m as _;

/// The host fills this in the linked image, so the compiler can assume nothing about it. Each
/// input is its length in one word, then its bytes, padded to a whole word.
#[used]
#[allow(unsafe_code)]
#[unsafe(link_section = ".rodata.inputs")]
#[unsafe(no_mangle)]
static INPUTS: [u32; 100_000] = [0; _];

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

/// Ends QEMU, with a status of zero for success.
pub fn exit(success: bool) -> ! {
    loop {
        debug::exit(if success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    cortex_m_semihosting::hprintln!("{}", info);
    exit(false)
}

#[allow(unsafe_code)]
#[exception]
unsafe fn HardFault(_: &ExceptionFrame) -> ! {
    // `hprintln!` would put the formatter in every image.
    let _ = hio::hstdout().and_then(|mut out| out.write_all(b"hard fault"));
    exit(false)
}
