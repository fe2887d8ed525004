//! The BBC micro:bit v2: an nRF52833 with an LSM303AGR and a microphone.
//!
//! The application runs in the main loop. Two interrupts work behind it, however long a window
//! takes: one empties the sensor into a queue, and the other scans the LEDs.

#![no_std]
#![no_main]

mod blocking;
mod flash;
mod interrupts;
mod microphone;
mod sensors;

use core::cell::RefCell;

use defmt_rtt as _;
use embassy_nrf::buffered_uarte::{self, BufferedUarte};
use embassy_nrf::config::{Config, HfclkSource, LfclkSource};
use embassy_nrf::gpio::{AnyPin, Input, Level, Output, OutputDrive, Pull};
use embassy_nrf::interrupt::{self as irq, Priority};
use embassy_nrf::wdt::{self, Watchdog, WatchdogHandle};
use embassy_nrf::{Peri, bind_interrupts, interrupt, pac, peripherals, twim, uarte};
use embassy_time::{Delay, Duration, Instant, Timer};
use misfit_firmware::regions::{self, Regions};
use misfit_firmware::{
    AlarmLog, AlarmRing, Board, Button, Condition, Hardware, Panel, sensor::Lsm303agr,
};

use self::blocking::{Bus, Port, wait};
use self::interrupts::{Periodic, next_tick};
use self::{flash::Flash, microphone::Microphone};

bind_interrupts!(struct Interrupts {
    UARTE0 => buffered_uarte::InterruptHandler<peripherals::UARTE0>;
    TWISPI0 => twim::InterruptHandler<peripherals::TWISPI0>;
});

/// The time for each of five rows, which makes 67 pictures a second.
const ROW_TIME: Duration = Duration::from_millis(3);
/// Checking the signature of a model that fills its slot takes the longest.
const WATCHDOG_SECONDS: u32 = 8;

/// The panel, and what it is to show.
type Display = (Panel<Output<'static>, Input<'static>>, Condition);

static DISPLAY: Periodic<Display> = Periodic::new(irq::EGU1_SWI1, ROW_TIME);

#[interrupt]
fn EGU1_SWI1() {
    DISPLAY.tick(|(panel, condition)| panel.scan(*condition));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // The board has no 32 kHz crystal, and `capture` measures the sensor against this clock.
    let mut config = Config::default();
    config.hfclk_source = HfclkSource::ExternalXtal;
    config.lfclk_source = LfclkSource::Synthesized;
    let p = embassy_nrf::init(config);

    let mut config = wdt::Config::default();
    // The watchdog counts the 32,768 Hz clock.
    config.timeout_ticks = WATCHDOG_SECONDS * 32_768;
    config.action_during_debug_halt = wdt::HaltConfig::Pause;
    // This fails if other firmware left it running. Its reset then clears the way.
    let Ok((_, [watchdog])) = Watchdog::try_new(p.WDT, config) else { halt() };

    let mut flash = RefCell::new(Flash::new(p.NVMC));

    // A row's pin feeds five LEDs, which is too much for standard drive.
    let led = |pin: Peri<'static, AnyPin>| Output::new(pin, Level::Low, OutputDrive::HighDrive);
    let rows = [p.P0_21.into(), p.P0_22.into(), p.P0_15.into(), p.P0_24.into(), p.P0_19.into()];
    let columns = [p.P0_28.into(), p.P0_11.into(), p.P0_31.into(), p.P1_05.into(), p.P0_30.into()];
    let ring_0 = Output::new(p.P0_02, Level::Low, OutputDrive::Standard);
    let (a, b) = (Input::new(p.P0_14, Pull::Up), Input::new(p.P0_23, Pull::Up));
    let panel = Panel::new(rows.map(led), columns.map(led), ring_0, a, b);
    let display = cortex_m::singleton!(: Display = (panel, Condition::Idle)).unwrap();
    // Above the sensors, whose transfers would make some rows brighter than others.
    DISPLAY.start(display, Priority::P5);

    // 115,200 baud. DMA goes on receiving while a flash erase stalls the processor.
    let (mut received, mut to_send) = ([0; 2048], [0; 1024]);
    let (rx, tx) = (p.P1_08, p.P0_06);
    let uart = BufferedUarte::new(
        p.UARTE0,
        p.TIMER0,
        p.PPI_CH0,
        p.PPI_CH1,
        p.PPI_GROUP0,
        rx,
        tx,
        Interrupts,
        uarte::Config::default(),
        &mut received,
        &mut to_send,
    );
    let bus = Bus { controller: p.TWISPI0, sda: p.P0_16.into(), scl: p.P0_08.into() };
    let microphone = Microphone::new(p.SAADC, p.PPI_CH2, p.P0_05, p.P0_20);

    let regions = Regions::take(&mut flash).unwrap();
    let mut alarms = regions.take_alarms().unwrap();
    let Regions { mut models, mut baselines, memory, .. } = regions;
    let hardware = Hardware {
        board: Microbit { watchdog, alarms: AlarmRing::open(&mut alarms) },
        port: Port(uart),
        sensor: Some(sensors::start(Lsm303agr::new(bus, Delay), microphone)),
        models: &mut models,
        baselines: &mut baselines,
        memory,
    };
    misfit_firmware::run(hardware);
    halt()
}

struct Microbit<L> {
    watchdog: WatchdogHandle,
    alarms: L,
}

impl<L: AlarmLog> Board for Microbit<L> {
    const NAME: &'static str = "micro:bit v2";

    fn now_ms(&mut self) -> u64 {
        Instant::now().as_millis()
    }

    fn now_us(&mut self) -> Option<u64> {
        Some(Instant::now().as_micros())
    }

    fn feed_watchdog(&mut self) {
        self.watchdog.pet();
    }

    fn sleep(&mut self) {
        wait(Timer::at(next_tick(sensors::PERIOD)));
    }

    fn show(&mut self, condition: Condition) {
        DISPLAY.lock(|(_, shown)| *shown = condition);
    }

    fn pressed(&mut self) -> Option<Button> {
        DISPLAY.lock(|(panel, _)| panel.pressed(Instant::now().as_millis()))
    }

    fn key(&self) -> Option<[u8; 32]> {
        regions::key()
    }

    fn alarms(&mut self) -> Option<&mut dyn AlarmLog> {
        Some(&mut self.alarms)
    }

    fn chip_id(&self) -> u64 {
        let [low, high] = [0, 1].map(|word| u64::from(pac::FICR.deviceid(word).read()));
        high << 32 | low
    }
}

/// Leaves the reset to the watchdog.
fn halt() -> ! {
    loop {
        cortex_m::asm::wfe();
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cortex_m::peripheral::SCB::sys_reset()
}
