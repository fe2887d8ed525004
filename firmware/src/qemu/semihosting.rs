//! QEMU's own input, output, log and exit status.

use core::cell::RefCell;

use cortex_m::interrupt::{self, Mutex};
use cortex_m_rt::exception;
use cortex_m_semihosting::{debug, nr::open, syscall, syscall1};
use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write};

/// QEMU's standard input and output. They move a buffer at a time, and a UART one byte.
pub struct Pipe {
    input: usize,
    output: usize,
}

impl Pipe {
    pub fn open() -> Self {
        // SAFETY: the name ends in a zero and has the stated length.
        let console = |mode: usize| unsafe { syscall!(OPEN, c":tt".as_ptr(), mode, 3) };
        Self { input: console(open::R_BINARY), output: console(open::W_TRUNC_BINARY) }
    }
}

impl ErrorType for Pipe {
    type Error = ErrorKind;
}

impl ReadReady for Pipe {
    /// With no sensor to attend to, the application may as well wait in `read`.
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        Ok(true)
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        // SAFETY: QEMU writes no more than the buffer's length to it.
        let unread = unsafe { syscall!(READ, self.input, buffer.as_mut_ptr(), buffer.len()) };
        Ok(buffer.len().saturating_sub(unread))
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        // SAFETY: QEMU reads no more than the slice.
        let unwritten = unsafe { syscall!(WRITE, self.output, bytes.as_ptr(), bytes.len()) };
        match bytes.len().saturating_sub(unwritten) {
            0 if !bytes.is_empty() => Err(ErrorKind::BrokenPipe),
            written => Ok(written),
        }
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

/// Logs to the debug console, which `-semihosting-config chardev=…` keeps apart from the pipe.
/// defmt-semihosting would write into the pipe.
#[defmt::global_logger]
struct Logger;

static ENCODER: Mutex<RefCell<defmt::Encoder>> = Mutex::new(RefCell::new(defmt::Encoder::new()));

fn encode(step: impl FnOnce(&mut defmt::Encoder)) {
    interrupt::free(|token| step(&mut ENCODER.borrow(token).borrow_mut()));
}

fn put(bytes: &[u8]) {
    for byte in bytes {
        // SAFETY: QEMU reads the one byte.
        unsafe { syscall1!(WRITEC, core::ptr::from_ref(byte)) };
    }
}

// SAFETY: no handler logs, so one frame never starts inside another.
unsafe impl defmt::Logger for Logger {
    fn acquire() {
        encode(|encoder| encoder.start_frame(put));
    }

    unsafe fn write(bytes: &[u8]) {
        encode(|encoder| encoder.write(bytes, put));
    }

    unsafe fn flush() {}

    unsafe fn release() {
        encode(|encoder| encoder.end_frame(put));
    }
}

pub fn exit(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(Err(()))
}

#[exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    exit(Err(()))
}
