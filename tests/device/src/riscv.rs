//! The start, output and the end of a run on QEMU's RISC-V `virt` board.

/// The transmit register of its UART, which is always ready.
const UART: *mut u8 = 0x1000_0000 as _;
/// Its test device, which ends QEMU when it is given one of these words.
const FINISHER: *mut u32 = 0x0010_0000 as _;
const PASS: u32 = 0x5555;
const FAIL_WITH_STATUS_1: u32 = 0x0001_3333;

/// Makes a function the one that runs after a reset.
#[macro_export]
macro_rules! entry {
    ($function:ident) => {
        #[allow(unsafe_code)]
        mod entry {
            core::arch::global_asm!(
                ".section .text.start, \"ax\"",
                ".global _start",
                "_start: la sp, _stack_start",
                "la t0, 2f",
                "csrw mtvec, t0",
                "tail {main}",
                ".balign 4",
                "2: tail {trap}",
                main = sym super::$function,
                trap = sym $crate::trap,
            );
        }
    };
}

/// Writes to QEMU's standard output.
pub fn print(text: &[u8]) {
    // SAFETY: the board has this register, and nothing else uses it.
    text.iter().for_each(|&byte| unsafe { UART.write_volatile(byte) });
}

/// Ends QEMU, with a status of zero for success.
pub fn exit(success: bool) -> ! {
    loop {
        // SAFETY: as for the UART.
        unsafe { FINISHER.write_volatile(if success { PASS } else { FAIL_WITH_STATUS_1 }) };
    }
}

/// QEMU cannot be made to. The loops for RISC-V check the alignment of what a model file holds.
pub fn enforce_alignment() {}

/// Where an illegal instruction or a bad address leads.
pub extern "C" fn trap() -> ! {
    print(b"trap");
    exit(false)
}
