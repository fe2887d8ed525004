//! The accelerometer of the LSM303AGR, as on the micro:bit v2, read through its FIFO.
//!
//! It runs in normal mode (10 bits), since the 12-bit mode filters out the faster vibration.

use embedded_hal::{delay::DelayNs, i2c::I2c};
use lsm303agr::{AccelMode, AccelOutputDataRate, AccelScale, FifoMode};
use misfit_core::link::{BATCH_COUNTS, Offer, Range, Seam, SensorFault, Settings};

use super::{Counts, Sensor, bus::fault};

const ADDRESS: u8 = 0x19;

// The driver cannot read the FIFO's state, and keeps the bus to itself while it lives.
const OUT_X_L: u8 = 0x28;
const FIFO_SRC: u8 = 0x2f;
const AUTO_INCREMENT: u8 = 0x80;
// The fields of `FIFO_SRC`.
const FIFO_FULL: u8 = 0x40;
const FIFO_LEVEL: u8 = 0x1f;

/// The rates of normal mode. The first is the default: the fastest that every mode has.
const RATES_HZ: [u16; 8] = [400, 1, 10, 25, 50, 100, 200, 1344];

/// With the size of a count in µg, from ST. The driver's own figure for 16 g is a third too low.
const RANGES: [(AccelScale, f32); 4] = [
    (AccelScale::G2, 3900.0),
    (AccelScale::G4, 7820.0),
    (AccelScale::G8, 15630.0),
    (AccelScale::G16, 46900.0),
];

/// The accelerometer of the LSM303AGR. It supplies `x`, `y` and `z` in g.
pub struct Lsm303agr<I, D> {
    bus: I,
    delay: D,
    /// The first sample after a change of settings may have been taken with the old ones.
    settled: bool,
}

impl<I: I2c, D: DelayNs> Lsm303agr<I, D> {
    /// The bus is not touched until the sensor is started.
    pub fn new(bus: I, delay: D) -> Self {
        Self { bus, delay, settled: false }
    }

    /// Passing through bypass mode is what empties the FIFO.
    fn restart_fifo(&mut self) -> Result<(), SensorFault> {
        let mut driver = lsm303agr::Lsm303agr::new_with_i2c(&mut self.bus);
        driver.acc_set_fifo_mode(FifoMode::Bypass, 0).map_err(driver_fault)?;
        driver.acc_set_fifo_mode(FifoMode::Stream, 0).map_err(driver_fault)?;
        self.settled = false;
        Ok(())
    }
}

impl<I: I2c, D: DelayNs> Sensor for Lsm303agr<I, D> {
    fn offer(&self) -> Offer {
        let ranges = RANGES.map(|(scale, micros_per_count)| Range {
            full_scale: Some(f32::from(scale as u8)),
            micros_per_count,
        });
        Offer::new(&["x", "y", "z"], "g", &RATES_HZ.map(f32::from), &ranges)
    }

    fn start(&mut self, settings: Settings, _: u64) -> Result<(), SensorFault> {
        let rate = AccelOutputDataRate::from_hertz(RATES_HZ[usize::from(settings.rate)]);
        let (scale, _) = RANGES[usize::from(settings.range)];

        let mut driver = lsm303agr::Lsm303agr::new_with_i2c(&mut self.bus);
        let identity = driver.accelerometer_id().map_err(driver_fault)?;
        if !identity.is_correct() {
            return Err(SensorFault::WrongIdentity { found: identity.raw() });
        }
        driver.set_accel_scale(scale).map_err(driver_fault)?;
        driver
            .set_accel_mode_and_odr(&mut self.delay, AccelMode::Normal, rate)
            .map_err(driver_fault)?;
        self.restart_fifo()
    }

    fn read(&mut self, counts: &mut Counts, _: u64) -> Result<Seam, SensorFault> {
        let mut state = [0];
        self.bus.write_read(ADDRESS, &[FIFO_SRC], &mut state).map_err(fault)?;
        if state[0] & FIFO_FULL != 0 {
            // It goes on overwriting while it is read, so its contents have no certain order.
            self.restart_fifo()?;
            return Ok(Seam::Loss);
        }

        let mut words = [[0; 2]; BATCH_COUNTS];
        let words = &mut words[..(3 * usize::from(state[0] & FIFO_LEVEL)).min(BATCH_COUNTS)];
        if !words.is_empty() {
            // After a sample's last register the address goes back to the first, of the next sample.
            let bytes = words.as_flattened_mut();
            self.bus.write_read(ADDRESS, &[OUT_X_L | AUTO_INCREMENT], bytes).map_err(fault)?;
            let unsettled = if core::mem::replace(&mut self.settled, true) { 0 } else { 3 };
            // The 10 bits are at the top of each word.
            let count = |&word| i32::from(i16::from_le_bytes(word) >> 6);
            counts.extend(words[unsettled..].iter().map(count));
        }
        Ok(Seam::None)
    }

    fn buffered_counts(&self) -> Option<usize> {
        Some(3 * usize::from(FIFO_LEVEL))
    }
}

fn driver_fault<E: embedded_hal::i2c::Error>(error: lsm303agr::Error<E>) -> SensorFault {
    match error {
        lsm303agr::Error::Comm(error) => fault(error),
        lsm303agr::Error::InvalidInputData => SensorFault::Bus,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sensor::{fake::FakeChip, free_bus};

    type Fixture = Lsm303agr<FakeChip, FakeChip>;

    /// Each sample's x is its index, in counts of the 2 g range.
    fn ramp() -> (FakeChip, Fixture) {
        let chip = FakeChip::new(|index| [index as f32 * 0.0039, -0.5, 1.0]);
        let mut sensor = Lsm303agr::new(chip.clone(), chip.clone());
        sensor.start(Settings::default(), 0).unwrap();
        (chip, sensor)
    }

    fn read(sensor: &mut Fixture) -> Result<(Seam, Vec<i32>), SensorFault> {
        let mut counts = Counts::new();
        let seam = sensor.read(&mut counts, 0)?;
        Ok((seam, counts.iter().step_by(3).copied().collect()))
    }

    #[test]
    fn every_setting_gives_its_rate_and_values_in_g() {
        let signal = [1.5, -0.75, 0.0];
        let chip = FakeChip::new(move |_| signal);
        let mut sensor = Lsm303agr::new(chip.clone(), chip.clone());
        for (rate, range) in (0..8).flat_map(|rate| (0..4).map(move |range| (rate, range))) {
            let settings = Settings { rate, range };
            let (rate_hz, range) = sensor.offer().get(settings).unwrap();
            sensor.start(settings, 0).unwrap();
            let mut counts = Vec::new();
            for _ in 0..300 {
                chip.pass_ms(10);
                let mut batch = Counts::new();
                assert_eq!(sensor.read(&mut batch, 0), Ok(Seam::None));
                counts.extend(batch);
            }
            assert_eq!(counts.len() / 3, rate_hz as usize * 3 - 1, "{settings:?}");
            for (&count, g) in counts.iter().zip(signal.iter().cycle()) {
                assert!((range.value(count) - g).abs() <= range.value(1) / 2.0, "{settings:?}");
            }
        }
    }

    #[test]
    fn a_nearly_full_fifo_is_read_in_order() {
        let (chip, mut sensor) = ramp();
        chip.pass_ms(78);
        assert_eq!(read(&mut sensor), Ok((Seam::None, (1..16).collect())));
        assert_eq!(read(&mut sensor), Ok((Seam::None, (16..31).collect())));
        assert_eq!(read(&mut sensor), Ok((Seam::None, vec![])));
    }

    #[test]
    fn an_overrun_is_a_loss_and_sampling_goes_on() {
        let (chip, mut sensor) = ramp();
        chip.pass_ms(90);
        assert_eq!(read(&mut sensor), Ok((Seam::Loss, vec![])));
        chip.pass_ms(10);
        assert_eq!(read(&mut sensor), Ok((Seam::None, vec![37, 38, 39])));
    }

    #[test]
    fn another_chip_is_refused() {
        let (chip, mut sensor) = ramp();
        chip.state().registers[0x0f] = 0xc7;
        let refused = Err(SensorFault::WrongIdentity { found: 0xc7 });
        assert_eq!(sensor.start(Settings::default(), 0), refused);
    }

    #[test]
    fn a_nack_in_any_transfer_is_reported_and_can_be_recovered_from() {
        for transfer in 0.. {
            let (chip, mut sensor) = ramp();
            let mut attempt = || {
                sensor.start(Settings::default(), 0)?;
                chip.pass_ms(10);
                read(&mut sensor).map(|(_, samples)| samples.len())
            };
            chip.state().nack_after = Some(transfer);
            let first = attempt();
            if chip.state().nack_after.is_some() {
                assert!(transfer > 8);
                break;
            }
            assert_eq!((first, attempt()), (Err(SensorFault::Absent), Ok(3)));
        }
    }

    #[test]
    fn a_stuck_bus_is_reported_and_freed_by_clocking() {
        for (pulses_needed, freed) in [(1, true), (9, true), (u32::MAX, false)] {
            let (chip, mut sensor) = ramp();
            chip.state().holds_data_for = pulses_needed;
            assert_eq!(read(&mut sensor), Err(SensorFault::Bus));
            assert_eq!(free_bus(&mut chip.clone(), &mut chip.clone(), &mut chip.clone()), freed);
            assert_eq!(read(&mut sensor).is_ok(), freed);
        }
    }
}
