//! The LSM303AGR's accelerometer for tests, register by register.
//!
//! A handle to it serves as the I2C bus, as its clock and data pins, and as a delay.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};

use embedded_hal::i2c::{self, ErrorKind, I2c, NoAcknowledgeSource, Operation};
use embedded_hal::{delay::DelayNs, digital};

const WHO_AM_I: usize = 0x0f;
const CTRL1: usize = 0x20;
const CTRL4: usize = 0x23;
const CTRL5: usize = 0x24;
const OUT_X_L: usize = 0x28;
const OUT_Z_H: usize = 0x2d;
const FIFO_CTRL: usize = 0x2e;
const FIFO_SRC: usize = 0x2f;

#[derive(Clone)]
pub struct FakeChip(Arc<Mutex<State>>);

pub struct State {
    pub registers: [u8; 0x40],
    /// The acceleration in g for each sample's index.
    pub signal: Box<dyn FnMut(u64) -> [f32; 3] + Send>,
    /// Lets this many transfers through and does not acknowledge the next.
    pub nack_after: Option<u32>,
    /// Holds the data line low for this many clock pulses.
    pub holds_data_for: u32,
    /// Its true rate, in hundredths of the nominal one.
    pub rate_percent: u32,
    fifo: VecDeque<[u8; 6]>,
    taken: u64,
    /// Thousandths of the way to the next sample.
    phase: u32,
}

impl FakeChip {
    pub fn new(signal: impl FnMut(u64) -> [f32; 3] + Send + 'static) -> Self {
        let mut state = State {
            registers: [0; 0x40],
            signal: Box::new(signal),
            nack_after: None,
            holds_data_for: 0,
            rate_percent: 100,
            fifo: VecDeque::new(),
            taken: 0,
            phase: 0,
        };
        state.power_on();
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn pass_ms(&self, ms: u32) {
        let mut state = self.state();
        let rate_code = usize::from(state.registers[CTRL1] >> 4);
        let nominal_hz = [0, 1, 10, 25, 50, 100, 200, 400, 1620, 1344][rate_code];
        state.phase += ms * nominal_hz * state.rate_percent / 100;
        while state.phase >= 1000 {
            state.phase -= 1000;
            state.sample();
        }
    }
}

impl State {
    pub fn power_on(&mut self) {
        self.registers = [0; 0x40];
        self.registers[WHO_AM_I] = 0x33;
        self.registers[CTRL1] = 0x07;
        self.fifo.clear();
    }

    fn streaming(&self) -> bool {
        self.registers[CTRL5] & 0x40 != 0 && self.registers[FIFO_CTRL] >> 6 == 0b10
    }

    fn sample(&mut self) {
        assert_eq!(self.registers[CTRL1] & 0x0f, 0x07, "three axes, not low-power");
        assert_eq!(self.registers[CTRL4] & 0x48, 0, "little-endian, not high-resolution");
        let mg_per_count = [3.9, 7.82, 15.63, 46.9][usize::from(self.registers[CTRL4] >> 4 & 3)];
        let words = (self.signal)(self.taken).map(|g| {
            (((g * 1000.0 / mg_per_count).round().clamp(-512.0, 511.0) as i16) << 6).to_le_bytes()
        });
        self.taken += 1;
        if self.streaming() {
            if self.fifo.len() == 32 {
                self.fifo.pop_front();
            }
            self.fifo.push_back(bytemuck::cast(words));
        }
    }

    fn read(&mut self, register: usize) -> u8 {
        match (register, self.fifo.len()) {
            (FIFO_SRC, 0) => 0x20,
            (FIFO_SRC, 32) => 0xdf,
            (FIFO_SRC, level) => 0x80 | level as u8,
            (OUT_X_L..=OUT_Z_H, 0) => panic!("the FIFO is empty"),
            (OUT_Z_H, _) => self.fifo.pop_front().unwrap()[5],
            (OUT_X_L..OUT_Z_H, _) => self.fifo[0][register - OUT_X_L],
            _ => self.registers[register],
        }
    }

    fn write(&mut self, register: usize, value: u8) {
        assert!(matches!(register, 0x1f..=0x26 | FIFO_CTRL), "{register:#x} is not writable");
        self.registers[register] = value;
        if self.registers[FIFO_CTRL] >> 6 == 0 {
            self.fifo.clear();
        }
    }
}

impl i2c::ErrorType for FakeChip {
    type Error = ErrorKind;
}

impl I2c for FakeChip {
    fn transaction(&mut self, address: u8, operations: &mut [Operation]) -> Result<(), ErrorKind> {
        let mut state = self.state();
        if state.holds_data_for > 0 {
            return Err(ErrorKind::Bus);
        }
        let nack = state.nack_after == Some(0);
        state.nack_after = state.nack_after.and_then(|left| left.checked_sub(1));
        if nack || address != 0x19 {
            return Err(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address));
        }
        match operations {
            [Operation::Write([register, value])] => state.write(usize::from(*register), *value),
            [Operation::Write([start]), Operation::Read(bytes)] => {
                let mut register = usize::from(*start & 0x7f);
                for byte in bytes.iter_mut() {
                    *byte = state.read(register);
                    if *start >> 7 == 1 {
                        register = if register == OUT_Z_H { OUT_X_L } else { register + 1 };
                    }
                }
            }
            _ => panic!("not a register access"),
        }
        Ok(())
    }
}

impl digital::ErrorType for FakeChip {
    type Error = Infallible;
}

impl digital::OutputPin for FakeChip {
    fn set_low(&mut self) -> Result<(), Infallible> {
        let mut state = self.state();
        state.holds_data_for = state.holds_data_for.saturating_sub(1);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

impl digital::InputPin for FakeChip {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        Ok(self.state().holds_data_for == 0)
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        Ok(self.state().holds_data_for > 0)
    }
}

impl DelayNs for FakeChip {
    fn delay_ns(&mut self, _: u32) {}
}
