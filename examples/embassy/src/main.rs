//! A `static` detector in an Embassy task, fed from a sensor's FIFO. It runs under QEMU.

#![no_std]
#![no_main]

mod sensor;

use cortex_m_semihosting::{debug, hprintln};
use embassy_executor::Spawner;
use misfit_core::{Detector, Error, Model, Verdict};
use static_cell::{ConstStaticCell, StaticCell};

/// A detector borrows its model and its memory. Both are `static` here, so it can be returned.
fn init() -> Result<Detector<'static>, Error> {
    static MODEL: StaticCell<Model> = StaticCell::new();
    static MEMORY: ConstStaticCell<[u8; 4096]> = ConstStaticCell::new([0; _]);

    let model = MODEL.init(misfit_embed::model!("pump.misfit"));
    let memory = MEMORY.take();
    model.self_test(memory)?;
    let mut detector = Detector::new(model, memory)?;
    detector.set_count_size(sensor::G_PER_COUNT)?;
    Ok(detector)
}

#[embassy_executor::task]
async fn watch(mut detector: Detector<'static>) {
    loop {
        let block = sensor::read_fifo().await;
        if block.overran {
            detector.gap();
        }
        let mut counts = block.samples.as_flattened();
        while let Some(verdict) = detector.push_block_i16(&mut counts) {
            show(verdict);
        }
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    let detector = init().expect("the model suits this firmware");
    sensor::start();
    spawner.spawn(watch(detector).expect("it is spawned only once"));
}

/// Stands in for an LED, and ends the example at the first alarm.
fn show(verdict: Verdict) {
    hprintln!("{} {}", verdict.score, verdict.status.name());
    if verdict.alarm {
        debug::exit(debug::EXIT_SUCCESS);
    }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    hprintln!("{}", info);
    loop {
        debug::exit(debug::EXIT_FAILURE);
    }
}
