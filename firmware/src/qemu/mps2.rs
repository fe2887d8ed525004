//! The peripherals of QEMU's `mps2-an386`.

use core::slice;

use cortex_m::peripheral::{NVIC, SCB, syst::SystClkSource};
use embedded_hal::i2c::{self, I2c, NoAcknowledgeSource, Operation};
use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write};
use misfit_core::link::Offer;

use crate::{AlarmLog, Board, Condition, regions, sensor::Replay};

/// The system clock of the AN386 design.
const CLOCK_HZ: u32 = 25_000_000;

/// One of the constants below.
#[derive(Clone, Copy)]
struct Register(usize);

// The first UART, the FPGA's LEDs and counter, and an I2C controller, from the AN386 memory map.
const UART_DATA: Register = Register(0x4000_4000);
const UART_STATE: Register = Register(0x4000_4004);
const UART_CONTROL: Register = Register(0x4000_4008);
const UART_CLEAR_INTERRUPT: Register = Register(0x4000_400c);
const UART_DIVISOR: Register = Register(0x4000_4010);
const LEDS: Register = Register(0x4002_8000);
const COUNTER: Register = Register(0x4002_8018);
const COUNTER_PRESCALE: Register = Register(0x4002_801c);
const I2C_LINES: Register = Register(0x4002_a000);
const I2C_PULL_LOW: Register = Register(0x4002_a004);

impl Register {
    fn read(self) -> u32 {
        // SAFETY: it is a register of this machine, and none of them can change memory.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    fn write(self, value: u32) {
        // SAFETY: as for `read`.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }
}

#[derive(Clone, Copy)]
struct UartReceived;

// SAFETY: it is that interrupt's number, and never changes.
unsafe impl cortex_m::interrupt::InterruptNumber for UartReceived {
    fn number(self) -> u16 {
        0
    }
}

/// The clock, and the first LED as the alarm output.
pub struct Mps2<L> {
    alarms: L,
    now_ms: u64,
}

impl<L> Mps2<L> {
    /// Starts the clock.
    pub fn start(alarms: L) -> Self {
        COUNTER_PRESCALE.write(CLOCK_HZ / 1000 - 1);
        COUNTER.write(0);

        // A pending interrupt ends `wfi` even while interrupts are off, so none needs a handler.
        cortex_m::interrupt::disable();
        // SAFETY: interrupts stay off.
        unsafe { NVIC::unmask(UartReceived) };
        let mut systick = cortex_m::Peripherals::take().unwrap().SYST;
        systick.set_clock_source(SystClkSource::Core);
        // It ends a sleep every 10 ms, which is twice in a period of the magnetometer.
        systick.set_reload(CLOCK_HZ / 100 - 1);
        systick.enable_interrupt();
        systick.enable_counter();
        Self { alarms, now_ms: 0 }
    }
}

impl<L: AlarmLog> Board for Mps2<L> {
    const NAME: &'static str = "virtual board";

    fn now_ms(&mut self) -> u64 {
        self.now_ms += u64::from(COUNTER.read().wrapping_sub(self.now_ms as u32));
        self.now_ms
    }

    fn sleep(&mut self) {
        cortex_m::asm::wfi();
        SCB::clear_pendst();
        UART_CLEAR_INTERRUPT.write(RECEIVED);
        NVIC::unpend(UartReceived);
    }

    fn show(&mut self, condition: Condition) {
        LEDS.write(condition.needs_attention().into());
    }

    fn key(&self) -> Option<[u8; 32]> {
        regions::key()
    }

    fn alarms(&mut self) -> Option<&mut dyn AlarmLog> {
        Some(&mut self.alarms)
    }
}

// Bits of `UART_STATE`. `RECEIVED` is that interrupt's bit in `UART_CLEAR_INTERRUPT` too.
const SENDING: u32 = 1 << 0;
const RECEIVED: u32 = 1 << 1;
/// Far longer than QEMU takes to pass a byte on to a terminal that is being read.
const SEND_POLLS: u32 = 100_000;

/// The first UART.
pub struct Uart(());

impl Uart {
    /// Starts sending and receiving.
    pub fn start() -> Self {
        const SEND_RECEIVE_AND_INTERRUPT: u32 = 0b1011;
        UART_DIVISOR.write(CLOCK_HZ / 115_200);
        UART_CONTROL.write(SEND_RECEIVE_AND_INTERRUPT);
        Self(())
    }
}

impl ErrorType for Uart {
    type Error = ErrorKind;
}

impl ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        Ok(UART_STATE.read() & RECEIVED != 0)
    }
}

impl Read for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        let Some(byte) = buffer.first_mut() else { return Ok(0) };
        while !self.read_ready()? {}
        *byte = UART_DATA.read() as u8;
        Ok(1)
    }
}

impl Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        let Some(&byte) = bytes.first() else { return Ok(0) };
        // Unlike a wire, a pseudo-terminal fills up when nobody reads it.
        (0..SEND_POLLS).find(|_| UART_STATE.read() & SENDING == 0).ok_or(ErrorKind::TimedOut)?;
        UART_DATA.write(byte.into());
        Ok(1)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}

// The lines' bits in `I2C_LINES` and `I2C_PULL_LOW`.
const SCL: u32 = 1 << 0;
const SDA: u32 = 1 << 1;

/// The I2C bus that QEMU's `-device …,bus=i2c` attaches to: two lines, driven bit by bit.
pub struct I2cLines;

impl I2cLines {
    fn set(&mut self, line: u32, high: bool) {
        if high { I2C_LINES } else { I2C_PULL_LOW }.write(line);
    }

    /// Moving the data line while the clock is high starts a transfer (down) or stops it (up).
    fn signal(&mut self, stop: bool) {
        self.set(SCL, false);
        self.set(SDA, !stop);
        self.set(SCL, true);
        self.set(SDA, stop);
    }

    /// Sends a bit and returns the line's level, which the other chip can pull low.
    fn bit(&mut self, high: bool) -> bool {
        self.set(SCL, false);
        self.set(SDA, high);
        self.set(SCL, true);
        I2C_LINES.read() & SDA != 0
    }

    fn byte(&mut self, byte: u8) -> u8 {
        (0..8).rev().fold(0, |seen, bit| seen << 1 | u8::from(self.bit(byte >> bit & 1 == 1)))
    }

    fn send(&mut self, byte: u8) -> Result<(), i2c::ErrorKind> {
        self.byte(byte);
        let nack = i2c::ErrorKind::NoAcknowledge(NoAcknowledgeSource::Unknown);
        if self.bit(true) { Err(nack) } else { Ok(()) }
    }

    fn transfer(
        &mut self,
        address: u8,
        operations: &mut [Operation],
    ) -> Result<(), i2c::ErrorKind> {
        let is_read = |operation: &Operation| matches!(operation, Operation::Read(_));
        // Neighbours of one kind share a start and an address.
        for run in operations.chunk_by_mut(|a, b| is_read(a) == is_read(b)) {
            self.signal(false);
            self.send(address << 1 | u8::from(run.iter().any(is_read)))?;
            let mut reading = false;
            for operation in run {
                match operation {
                    Operation::Write(bytes) => {
                        bytes.iter().try_for_each(|&byte| self.send(byte))?
                    }
                    Operation::Read(bytes) => {
                        for byte in bytes.iter_mut() {
                            // Acknowledging a byte asks for another.
                            if core::mem::replace(&mut reading, true) {
                                self.bit(false);
                            }
                            *byte = self.byte(0xff);
                        }
                    }
                }
            }
            if reading {
                self.bit(true);
            }
        }
        Ok(())
    }
}

impl i2c::ErrorType for I2cLines {
    type Error = i2c::ErrorKind;
}

impl I2c for I2cLines {
    fn transaction(
        &mut self,
        address: u8,
        operations: &mut [Operation],
    ) -> Result<(), Self::Error> {
        let result = self.transfer(address, operations);
        self.signal(true);
        result
    }
}

/// The recording that `misfit virtual-board` loaded, if it loaded one.
pub fn recording() -> Option<Replay<'static>> {
    unsafe extern "C" {
        static _misfit_recording: u8;
        static _misfit_recording_end: u8;
    }
    let start = (&raw const _misfit_recording) as usize;
    let len = (&raw const _misfit_recording_end) as usize - start;
    // SAFETY: the linker script maps this range and places nothing in it, and nothing writes it.
    let bytes = unsafe { slice::from_raw_parts(start as *const u8, len) };
    let (offer, speed, segments): (Offer, f32, &[u8]) = postcard::from_bytes(bytes).ok()?;
    (!segments.is_empty()).then(|| Replay::new(offer, speed, segments))
}
