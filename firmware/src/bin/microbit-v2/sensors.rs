//! The accelerometer and the microphone as one [`Sensor`], which an interrupt keeps emptying.

use embassy_nrf::interrupt;
use embassy_nrf::interrupt::{self as irq, Priority};
use embassy_time::{Delay, Duration, Instant};
use heapless::Deque;
use misfit_core::link::{Offer, Seam, SensorFault, Settings};
use misfit_firmware::sensor::{Counts, Lsm303agr, Queued, Sensor};

use crate::{blocking::Bus, interrupts::Periodic, microphone::Microphone};

/// The accelerometer's FIFO lasts 24 ms at its highest rate, and the microphone's block 20 ms.
pub const PERIOD: Duration = Duration::from_millis(10);
/// A quarter of a second of sound, or a second of vibration at the highest rate.
const QUEUE_COUNTS: usize = 4096;

const MICROPHONE: u8 = 1;

type Accelerometer = Lsm303agr<Bus, Delay>;
type QueuedSensors = Queued<'static, Either, QUEUE_COUNTS>;

static SENSORS: Periodic<QueuedSensors> = Periodic::new(irq::EGU0_SWI0, PERIOD);

#[interrupt]
fn EGU0_SWI0() {
    SENSORS.tick(|sensors| sensors.fill(Instant::now().as_millis()));
}

/// Starts the interrupt, and gives the main loop's end of the queue.
#[inline(never)] // Its temporaries would otherwise stay on the stack for good.
pub fn start(accelerometer: Accelerometer, microphone: Microphone) -> Reader {
    let queue = cortex_m::singleton!(: Deque<i16, QUEUE_COUNTS> = Deque::new()).unwrap();
    let queued = Queued::new(Either { accelerometer, microphone, running: 0 }, queue);
    SENSORS.start(cortex_m::singleton!(: QueuedSensors = queued).unwrap(), Priority::P6);
    Reader(())
}

/// Whichever of the two was started last.
struct Either {
    accelerometer: Accelerometer,
    microphone: Microphone,
    running: u8,
}

impl Sensor for Either {
    fn offer(&self) -> Offer {
        self.accelerometer.offer()
    }

    fn start(&mut self, settings: Settings, now_ms: u64) -> Result<(), SensorFault> {
        self.start_sensor(0, settings, now_ms)
    }

    fn read(&mut self, counts: &mut Counts, now_ms: u64) -> Result<Seam, SensorFault> {
        match self.running {
            MICROPHONE => self.microphone.read(counts, now_ms),
            _ => self.accelerometer.read(counts, now_ms),
        }
    }

    fn offer_of(&self, sensor: u8) -> Option<Offer> {
        match sensor {
            MICROPHONE => Some(self.microphone.offer()),
            _ => self.accelerometer.offer_of(sensor),
        }
    }

    fn start_sensor(
        &mut self,
        sensor: u8,
        settings: Settings,
        now_ms: u64,
    ) -> Result<(), SensorFault> {
        self.running = sensor;
        if sensor == MICROPHONE {
            return self.microphone.start(settings, now_ms);
        }
        self.microphone.switch_off();
        self.accelerometer.start(settings, now_ms)
    }
}

/// The main loop's end of the queue.
pub struct Reader(());

impl Sensor for Reader {
    fn offer(&self) -> Offer {
        SENSORS.lock(|sensors| sensors.offer())
    }

    fn start(&mut self, settings: Settings, now_ms: u64) -> Result<(), SensorFault> {
        self.start_sensor(0, settings, now_ms)
    }

    fn read(&mut self, counts: &mut Counts, now_ms: u64) -> Result<Seam, SensorFault> {
        SENSORS.lock(|sensors| sensors.read(counts, now_ms))
    }

    fn offer_of(&self, sensor: u8) -> Option<Offer> {
        SENSORS.lock(|sensors| sensors.offer_of(sensor))
    }

    fn start_sensor(
        &mut self,
        sensor: u8,
        settings: Settings,
        now_ms: u64,
    ) -> Result<(), SensorFault> {
        SENSORS.lock(|sensors| sensors.start_sensor(sensor, settings, now_ms))
    }

    fn buffered_counts(&self) -> Option<usize> {
        Some(QUEUE_COUNTS)
    }
}
