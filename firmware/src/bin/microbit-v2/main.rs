//! The BBC micro:bit v2: an nRF52833 with an LSM303AGR.

#![no_std]
#![no_main]

mod blocking;

use core::cell::RefCell;

use defmt_rtt as _;
use embassy_nrf::buffered_uarte::{self, BufferedUarte};
use embassy_nrf::config::{Config, HfclkSource, LfclkSource};
use embassy_nrf::gpio::{AnyPin, Input, Level, Output, OutputDrive, Pull};
use embassy_nrf::wdt::{self, Watchdog, WatchdogHandle};
use embassy_nrf::{Peri, bind_interrupts, nvmc::Nvmc, peripherals, twim, uarte};
use embassy_time::{Delay, Duration, Instant, Ticker};
use misfit_firmware::regions::{self, Regions};
use misfit_firmware::{Board, Button, Condition, Hardware, Panel, sensor::Lsm303agr};

use self::blocking::{Bus, Port, wait};

bind_interrupts!(struct Interrupts {
    UARTE0 => buffered_uarte::InterruptHandler<peripherals::UARTE0>;
    TWISPI0 => twim::InterruptHandler<peripherals::TWISPI0>;
});

/// The sensor's FIFO lasts 24 ms at its highest rate.
const TICK: Duration = Duration::from_millis(10);
/// Checking the signature of a model that fills its slot takes the longest.
const WATCHDOG_SECONDS: u32 = 8;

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

    let output = |pin: Peri<'static, AnyPin>| Output::new(pin, Level::Low, OutputDrive::Standard);
    let rows = [p.P0_21.into(), p.P0_22.into(), p.P0_15.into(), p.P0_24.into(), p.P0_19.into()];
    let columns = [p.P0_28.into(), p.P0_11.into(), p.P0_31.into(), p.P1_05.into(), p.P0_30.into()];
    let ring_0 = output(p.P0_02.into());
    let (a, b) = (Input::new(p.P0_14, Pull::Up), Input::new(p.P0_23, Pull::Up));
    let panel = Panel::new(rows.map(output), columns.map(output), ring_0, a, b);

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

    let mut flash = RefCell::new(Nvmc::new(p.NVMC));
    let Regions { mut models, mut baselines, memory, .. } = Regions::take(&mut flash).unwrap();
    misfit_firmware::run(Hardware {
        board: Microbit { panel, watchdog, ticker: Ticker::every(TICK) },
        port: Port(uart),
        sensor: Some(Lsm303agr::new(bus, Delay)),
        models: &mut models,
        baselines: &mut baselines,
        memory,
    });
    halt()
}

struct Microbit {
    panel: Panel<Output<'static>, Input<'static>>,
    watchdog: WatchdogHandle,
    ticker: Ticker,
}

impl Board for Microbit {
    const NAME: &'static str = "micro:bit v2";

    fn now_ms(&mut self) -> u64 {
        Instant::now().as_millis()
    }

    fn feed_watchdog(&mut self) {
        self.watchdog.pet();
    }

    fn sleep(&mut self) {
        wait(self.ticker.next());
    }

    fn show(&mut self, condition: Condition) {
        self.panel.show(condition);
    }

    fn pressed(&mut self) -> Option<Button> {
        self.panel.pressed(Instant::now().as_millis())
    }

    fn key(&self) -> Option<[u8; 32]> {
        regions::key()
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
