//! The microphone, which the ADC samples at 16 kHz into two blocks of RAM by turns.
//!
//! The pins, the gain and the reference are those of the board's own runtime, CODAL. The HAL's
//! driver samples only while it is being awaited, so this one sets the registers itself.

use core::ops::Range as Span;
use core::sync::atomic::{AtomicI16, Ordering::Relaxed};

use embassy_nrf::Peri;
use embassy_nrf::gpio::{Level, Output, OutputDrive};
use embassy_nrf::pac::saadc::vals::{Gain, Oversample, Psel, Refsel, SamplerateMode, Tacq, Val};
use embassy_nrf::pac::{PPI, SAADC};
use embassy_nrf::peripherals::{self, P0_05, P0_20, PPI_CH2};
use embassy_time::{Duration, Instant};
use misfit_core::link::{Offer, Range, Seam, SensorFault, Settings};
use misfit_firmware::sensor::{Counts, Sensor};

const RATE_HZ: u32 = 16_000;
/// The ADC's timer divides 16 MHz. Each sample is the mean of eight conversions, which lowers the
/// noise and weakens the ultrasound that would fold into the band.
const TIMER_DIVISOR: u16 = (16_000_000 / (8 * RATE_HZ)) as u16;
/// Half of the ADC's 14 bits. As in a WAV file, the signal spans −1 to 1.
const FULL_SCALE_COUNTS: f32 = 8192.0;
/// Twice the time between two reads.
const BLOCK_MS: u64 = 20;
const BLOCK_SAMPLES: usize = (BLOCK_MS * RATE_HZ as u64 / 1000) as usize;
/// The time for the supply and the bias to settle. CODAL has its first good reading after 40 to
/// 170 ms, and later boards carry a microphone that is slower than the first.
const SETTLE_MS: u64 = 500;
/// The bias is followed over 2⁷ samples. That is a high-pass filter at 20 Hz, well below the
/// microphone's own 100 Hz.
const BIAS_SHIFT: u32 = 7;
/// Starting and stopping take microseconds.
const TASK_TIME: Duration = Duration::from_millis(1);
/// That of `PPI_CH2`.
const PPI_CHANNEL: usize = 2;

/// Atomic, because DMA writes them behind the compiler's back.
static BLOCKS: [[AtomicI16; BLOCK_SAMPLES]; 2] =
    [const { [const { AtomicI16::new(0) }; BLOCK_SAMPLES] }; 2];

pub struct Microphone {
    /// The pin is the microphone's supply, and that of the LED which shows that it is on.
    power: Output<'static>,
    /// The block that DMA is filling.
    filling: usize,
    /// The part of the other block that has not been read.
    unread: Span<usize>,
    settled_at_ms: u64,
    /// When the ADC was last asked whether a block had ended.
    looked_at_ms: u64,
    /// The signal's mean, with `BIAS_SHIFT` fraction bits. It follows the supply, not the sound.
    bias: i32,
}

impl Microphone {
    /// It takes the peripherals whose registers it sets, so that nothing else can.
    pub fn new(
        _: Peri<'static, peripherals::SAADC>,
        _: Peri<'static, PPI_CH2>,
        _signal: Peri<'static, P0_05>,
        power: Peri<'static, P0_20>,
    ) -> Self {
        // P0.05 is analogue input 3.
        SAADC.ch(0).pselp().write(|w| w.set_pselp(Psel::AnalogInput3));
        SAADC.ch(0).config().write(|w| {
            // The range is a sixteenth of the supply, about 0.2 V.
            w.set_gain(Gain::Gain4);
            w.set_refsel(Refsel::Vdd14);
            w.set_tacq(Tacq::_3us);
        });
        SAADC.resolution().write(|w| w.set_val(Val::_14bit));
        SAADC.oversample().write(|w| w.set_oversample(Oversample::Over8x));
        SAADC.samplerate().write(|w| {
            w.set_cc(TIMER_DIVISOR);
            w.set_mode(SamplerateMode::Timers);
        });
        SAADC.result().maxcnt().write(|w| w.set_maxcnt(BLOCK_SAMPLES as u16));
        // The end of one block starts the next, with no help from the processor.
        PPI.ch(PPI_CHANNEL).eep().write_value(SAADC.events_end().as_ptr() as u32);
        PPI.ch(PPI_CHANNEL).tep().write_value(SAADC.tasks_start().as_ptr() as u32);

        let power = Output::new(power, Level::Low, OutputDrive::HighDrive);
        Self { power, filling: 0, unread: 0..0, settled_at_ms: 0, looked_at_ms: 0, bias: 0 }
    }

    pub fn switch_off(&mut self) {
        stop_converting();
        self.power.set_low();
    }

    fn start_converting(&mut self, now_ms: u64) -> Result<(), SensorFault> {
        stop_converting();
        (self.filling, self.unread, self.looked_at_ms) = (0, 0..0, now_ms);
        SAADC.enable().write(|w| w.set_enable(true));
        SAADC.events_end().write_value(0);
        SAADC.events_started().write_value(0);
        SAADC.result().ptr().write_value(BLOCKS[0].as_ptr() as u32);
        PPI.chenset().write(|w| w.set_ch(PPI_CHANNEL, true));
        SAADC.tasks_start().write_value(1);
        self.queue_other_block()?;
        // The first sample also starts the timer.
        SAADC.tasks_sample().write_value(1);
        Ok(())
    }

    /// Once the ADC has started on a block, its pointer may be set for the next.
    fn queue_other_block(&mut self) -> Result<(), SensorFault> {
        if !happens(|| SAADC.events_started().read() != 0) {
            return Err(SensorFault::Silent);
        }
        SAADC.events_started().write_value(0);
        SAADC.result().ptr().write_value(BLOCKS[1 - self.filling].as_ptr() as u32);
        Ok(())
    }

    fn without_bias(&mut self, sample: i16) -> i32 {
        let signal = i32::from(sample) - (self.bias >> BIAS_SHIFT);
        self.bias += signal;
        signal
    }
}

impl Sensor for Microphone {
    fn offer(&self) -> Offer {
        let range = Range { full_scale: Some(1.0), micros_per_count: 1e6 / FULL_SCALE_COUNTS };
        Offer::new(&["sound"], "FS", &[RATE_HZ as f32], &[range])
    }

    fn start(&mut self, _: Settings, now_ms: u64) -> Result<(), SensorFault> {
        self.power.set_high();
        self.settled_at_ms = now_ms + SETTLE_MS;
        self.start_converting(now_ms)
    }

    fn read(&mut self, counts: &mut Counts, now_ms: u64) -> Result<Seam, SensorFault> {
        let is_settled = now_ms >= self.settled_at_ms;
        if self.unread.is_empty() {
            // After a whole block's time, DMA may have begun to fill the same block again.
            if now_ms - self.looked_at_ms >= BLOCK_MS {
                self.start_converting(now_ms)?;
                return Ok(if is_settled { Seam::Loss } else { Seam::None });
            }
            self.looked_at_ms = now_ms;
            if SAADC.events_end().read() == 0 {
                return Ok(Seam::None);
            }
            SAADC.events_end().write_value(0);
            (self.filling, self.unread) = (1 - self.filling, 0..BLOCK_SAMPLES);
            self.queue_other_block()?;
        }
        // While it settles, whole blocks only teach it the bias.
        while !counts.is_full()
            && let Some(index) = self.unread.next()
        {
            let signal = self.without_bias(BLOCKS[1 - self.filling][index].load(Relaxed));
            if is_settled {
                _ = counts.push(signal);
            }
        }
        Ok(Seam::None)
    }
}

fn stop_converting() {
    if SAADC.enable().read().enable() {
        PPI.chenclr().write(|w| w.set_ch(PPI_CHANNEL, true));
        SAADC.events_stopped().write_value(0);
        SAADC.tasks_stop().write_value(1);
        happens(|| SAADC.events_stopped().read() != 0);
        SAADC.enable().write(|w| w.set_enable(false));
    }
}

/// Waits a moment for an event, and tells whether it came.
fn happens(event: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + TASK_TIME;
    while !event() && Instant::now() < deadline {}
    event()
}
