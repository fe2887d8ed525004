//! Output and the end of a run on Cortex-M, by semihosting.

use core::cell::Cell;

use cortex_m::interrupt::Mutex;
use cortex_m_rt::{ExceptionFrame, exception};
use cortex_m_semihosting::debug;
use cortex_m_semihosting::hio::{self, HostStream};

/// Makes a function the one that runs after a reset.
#[macro_export]
macro_rules! entry {
    ($function:ident) => {
        #[cortex_m_rt::entry]
        fn entry() -> ! {
            $function()
        }
    };
}

/// Writes to QEMU's standard output. It links no formatter.
pub fn print(text: &[u8]) {
    static OUTPUT: Mutex<Cell<Option<HostStream>>> = Mutex::new(Cell::new(None));
    cortex_m::interrupt::free(|section| {
        let output = OUTPUT.borrow(section);
        output.set(output.get().or_else(|| hio::hstdout().ok()));
        let _ = output.get().map(|mut output| output.write_all(text));
    });
}

/// Ends QEMU, with a status of zero for success.
pub fn exit(success: bool) -> ! {
    loop {
        debug::exit(if success { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}

/// Makes an access fault if a Cortex-M0 would. QEMU's board for large Thumb-1 images has a
/// Cortex-M3, which is lenient unless told otherwise.
pub fn enforce_alignment() {
    const UNALIGN_TRP: u32 = 1 << 3;
    if cfg!(not(target_has_atomic = "8")) {
        // SAFETY: nothing else uses the register, and the bit only turns an access into a fault.
        unsafe { (*cortex_m::peripheral::SCB::PTR).ccr.modify(|bits| bits | UNALIGN_TRP) }
    }
}

#[exception]
unsafe fn HardFault(_: &ExceptionFrame) -> ! {
    print(b"hard fault");
    exit(false)
}
