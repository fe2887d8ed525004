//! When I2C goes wrong.

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{InputPin, OutputPin};
use embedded_hal::i2c::{Error, ErrorKind};
use misfit_core::link::SensorFault;

pub fn fault(error: impl Error) -> SensorFault {
    match error.kind() {
        ErrorKind::NoAcknowledge(_) => SensorFault::Absent,
        _ => SensorFault::Bus,
    }
}

/// Frees an I2C bus whose data line a chip holds low, and tells whether it is free.
///
/// A chip that was cut off in the middle of a byte, as by a reset of the processor, lets go
/// within nine clock pulses. `clock` must be open-drain.
pub fn free_bus(
    clock: &mut impl OutputPin,
    data: &mut impl InputPin,
    delay: &mut impl DelayNs,
) -> bool {
    for _ in 0..9 {
        if data.is_high().unwrap_or(false) {
            return true;
        }
        for level in [false, true] {
            _ = clock.set_state(level.into());
            // Half a period of the 100 kHz clock that every I2C chip accepts.
            delay.delay_us(5);
        }
    }
    data.is_high().unwrap_or(false)
}
