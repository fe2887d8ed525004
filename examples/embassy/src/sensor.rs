//! Stands in for an accelerometer's driver. SysTick plays the interrupt that says that the FIFO is
//! half full, and the readings are those of a pump that soon starts to shake.

use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use cortex_m::peripheral::syst::SystClkSource;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;

pub const G_PER_COUNT: f32 = 1.0 / 1024.0;
const SAMPLES_PER_BLOCK: usize = 16;
/// A block's time at 200 Hz, in cycles of QEMU's 25 MHz.
const CYCLES_PER_BLOCK: u32 = 25_000_000 / 200 * SAMPLES_PER_BLOCK as u32;
const HEALTHY_BLOCKS: u32 = 12;

/// What one burst read of the FIFO gives.
pub struct Block {
    pub samples: [[i16; 3]; SAMPLES_PER_BLOCK],
    /// Samples were lost before these.
    pub overran: bool,
}

/// It must hold the blocks that arrive while the detector works on a window.
static BLOCKS: Channel<CriticalSectionRawMutex, Block, 4> = Channel::new();

pub fn start() {
    let mut timer = cortex_m::Peripherals::take().expect("nothing else takes them").SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(CYCLES_PER_BLOCK - 1);
    timer.enable_interrupt();
    timer.enable_counter();
}

pub async fn read_fifo() -> Block {
    BLOCKS.receive().await
}

#[cortex_m_rt::exception]
fn SysTick() {
    static BLOCKS_READ: AtomicU32 = AtomicU32::new(0);
    static OVERRAN: AtomicBool = AtomicBool::new(false);
    let number = BLOCKS_READ.fetch_add(1, Relaxed);
    let block = Block { samples: readings(number), overran: OVERRAN.load(Relaxed) };
    OVERRAN.store(BLOCKS.try_send(block).is_err(), Relaxed);
}

/// What the example model learned: a turn in 8 samples, gravity on z, and noise of 0.02 g.
fn readings(block: u32) -> [[i16; 3]; SAMPLES_PER_BLOCK] {
    const SINE: [i16; 8] = [0, 71, 100, 71, 0, -71, -100, -71];
    let shake = if block < HEALTHY_BLOCKS { 1 } else { 5 };
    let mut seed = block.wrapping_mul(0x9e37_79b9);
    let mut noise = || {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((seed >> 16) % 71) as i16 - 35
    };
    core::array::from_fn(|at| {
        let sine = |step: usize| SINE[step % SINE.len()];
        [2 * shake * sine(at), sine(at + 2), 1024 + sine(2 * at) / 2].map(|count| count + noise())
    })
}
