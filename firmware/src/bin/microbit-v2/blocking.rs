//! The HAL's asynchronous drivers behind the blocking traits, with no executor.

use core::pin::pin;
use core::task::{Context, Poll};

use embassy_nrf::buffered_uarte::{self, BufferedUarte};
use embassy_nrf::gpio::{AnyPin, Input, Level, Output, OutputDrive, Pull};
use embassy_nrf::twim::{self, Twim};
use embassy_nrf::{Peri, pac, peripherals::TWISPI0};
use embassy_time::{Delay, Duration, Instant, with_timeout};
use embedded_hal::i2c::{self, Error as _, ErrorKind, I2c, Operation};
use embedded_io::{ErrorType, Read, ReadReady, Write};
use misfit_firmware::sensor::free_bus;

use crate::{Interrupts, interrupts::SEND_EVENT};

/// Sleeps until `future` is ready.
pub fn wait<T>(future: impl Future<Output = T>) -> T {
    // A deadline that is too near for the clock to raise an interrupt wakes the future while it is
    // being polled. `sev` then makes the next `wfe` fall through.
    let (mut future, waker) = (pin!(future), &SEND_EVENT);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => cortex_m::asm::wfe(),
        }
    }
}

/// The UART is left whole, since `read_ready` of its receiving half misses bytes still in DMA.
pub struct Port<'a>(pub BufferedUarte<'a>);

impl ErrorType for Port<'_> {
    type Error = buffered_uarte::Error;
}

impl ReadReady for Port<'_> {
    fn read_ready(&mut self) -> Result<bool, Self::Error> {
        self.0.read_ready()
    }
}

impl Read for Port<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Self::Error> {
        wait(self.0.read(buffer))
    }
}

impl Write for Port<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        wait(self.0.write(bytes))
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        wait(self.0.flush())
    }
}

/// The internal I2C bus. The controller is on only during a transfer, so a stuck bus is left
/// after a timeout and freed before the next.
pub struct Bus {
    pub controller: Peri<'static, TWISPI0>,
    pub sda: Peri<'static, AnyPin>,
    pub scl: Peri<'static, AnyPin>,
}

/// The longest transfer, a batch of samples, takes 2.3 ms.
const TIMEOUT: Duration = Duration::from_millis(10);
/// The time for a STOP to go out after the byte in progress, many times over.
const STOP_TIME: Duration = Duration::from_micros(500);
/// 390 kHz. At 400 kHz the clock's low period is too short: Nordic's erratum 219.
const FREQUENCY: twim::Frequency = twim::Frequency::from_bits(0x0620_0000);

impl i2c::ErrorType for Bus {
    type Error = ErrorKind;
}

impl I2c for Bus {
    fn transaction(&mut self, address: u8, operations: &mut [Operation]) -> Result<(), ErrorKind> {
        let open_drain = OutputDrive::Standard0Disconnect1;
        let free = free_bus(
            &mut Output::new(self.scl.reborrow(), Level::High, open_drain),
            &mut Input::new(self.sda.reborrow(), Pull::Up),
            &mut Delay,
        );
        if !free {
            return Err(ErrorKind::Bus);
        }

        let mut config = twim::Config::default();
        config.frequency = FREQUENCY;
        // DMA cannot read flash, so constant bytes are copied here first.
        let mut copy = [0; 4];
        let (sda, scl) = (self.sda.reborrow(), self.scl.reborrow());
        let mut twim =
            Twim::new(self.controller.reborrow(), Interrupts, sda, scl, config, &mut copy);
        let result = wait(with_timeout(TIMEOUT, twim.transaction(address, operations)));
        // After a NACK the HAL asks for a STOP and returns at once, and after a timeout nobody has
        // asked. Dropping `twim` switches the controller off, which must wait for the STOP.
        if result.is_err() {
            pac::TWIM0.tasks_stop().write_value(1);
        }
        if !matches!(result, Ok(Ok(()))) {
            let deadline = Instant::now() + STOP_TIME;
            while pac::TWIM0.events_stopped().read() == 0 && Instant::now() < deadline {}
        }
        result.map_err(|_| ErrorKind::Bus)?.map_err(|error| error.kind())
    }
}
