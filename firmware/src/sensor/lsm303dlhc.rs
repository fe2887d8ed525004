//! The magnetometer of the LSM303DLHC, the one three-axis I2C sensor that QEMU emulates.
//!
//! It has no FIFO, so the board's clock paces it. This is the pattern for any polled sensor.

use embedded_hal::i2c::I2c;
use misfit_core::link::{Offer, Range, Seam, SensorFault, Settings};

use super::{Counts, Sensor, bus::fault};

const ADDRESS: u8 = 0x1e;
const OUT_X_H: u8 = 0x03;
/// The first identity register, which holds an ASCII `H`.
const IRA: u8 = 0x0a;

/// Registers and their values: 220 Hz, ±1.3 gauss, continuous conversion.
const SETUP: [[u8; 2]; 3] = [[0x00, 0x1c], [0x01, 0x20], [0x02, 0x00]];
/// At that range z has another gain than x and y.
const COUNTS_PER_GAUSS: [i32; 3] = [1100, 1100, 980];

/// Well over the chip's own period of 4.5 ms, so that no reading is taken twice.
const PERIOD_MS: u64 = 20;

/// The magnetometer of the LSM303DLHC. It supplies `x`, `y` and `z` in µT at 50 Hz.
pub struct Lsm303dlhc<I> {
    bus: I,
    due_ms: u64,
}

impl<I: I2c> Lsm303dlhc<I> {
    /// The bus is not touched until the sensor is started.
    pub fn new(bus: I) -> Self {
        Self { bus, due_ms: 0 }
    }
}

impl<I: I2c> Sensor for Lsm303dlhc<I> {
    fn offer(&self) -> Offer {
        let range = Range { full_scale: Some(130.0), micros_per_count: 1000.0 };
        Offer::new(&["x", "y", "z"], "µT", &[1000.0 / PERIOD_MS as f32], &[range])
    }

    fn start(&mut self, _: Settings, now_ms: u64) -> Result<(), SensorFault> {
        let mut identity = [0];
        self.bus.write_read(ADDRESS, &[IRA], &mut identity).map_err(fault)?;
        if identity != *b"H" {
            return Err(SensorFault::WrongIdentity { found: identity[0] });
        }
        self.due_ms = now_ms + PERIOD_MS;
        SETUP.iter().try_for_each(|setting| self.bus.write(ADDRESS, setting)).map_err(fault)
    }

    fn read(&mut self, counts: &mut Counts, now_ms: u64) -> Result<Seam, SensorFault> {
        let Some(late_ms) = now_ms.checked_sub(self.due_ms) else { return Ok(Seam::None) };
        let missed = late_ms >= 2 * PERIOD_MS;
        self.due_ms = if missed { now_ms } else { self.due_ms } + PERIOD_MS;

        let mut words = [[0; 2]; 3];
        self.bus.write_read(ADDRESS, &[OUT_X_H], words.as_flattened_mut()).map_err(fault)?;
        let [x, z, y] = words.map(|word| i32::from(i16::from_be_bytes(word)));
        // A gauss is 100,000 nT. One unit for all three axes evens out their gains.
        let nanotesla = [x, y, z].into_iter().zip(COUNTS_PER_GAUSS).map(|(n, d)| n * 100_000 / d);
        counts.extend(nanotesla);
        Ok(if missed { Seam::Loss } else { Seam::None })
    }
}
