//! Keeps a sensor running, numbers its samples and accounts for the ones that are lost.

use core::mem;

use misfit_core::Model;
use misfit_core::link::{
    Counters, Offer, Range, Refusal, Samples, Seam, SensorFault, Settings, Wiring,
};

use super::{count, rate_meter::RateMeter};
use crate::sensor::{Counts, Sensor};

/// The pause between attempts to start a sensor that has failed. It allows ten before the timeout.
const RETRY_MS: u64 = 100;
/// A sensor has failed when it is this late with a sample. One bad transfer only makes a gap.
const TIMEOUT_MS: u64 = 1000;
/// The sample periods added to the timeout, since a slow sensor may drop its first sample and be
/// part of the way to its next.
const TIMEOUT_PERIODS: f32 = 3.0;

/// One of a board's sensors, and how it is set.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Input {
    pub sensor: u8,
    pub settings: Settings,
}

/// The sensor that feeds a model.
pub struct Source {
    pub input: Input,
    pub wiring: Wiring,
    /// The counts in one of its samples.
    pub channels: usize,
    pub rate_hz: f32,
    pub range: Range,
}

pub struct Sampler<S> {
    sensor: S,
    input: Input,
    /// That of the input's sensor.
    offer: Offer,
    meter: RateMeter,
    state: State,
    /// What will lie between the last batch and the next.
    seam: Seam,
    flash_stall: FlashStall,
    /// Worked out before the sensor starts, so that reading it takes no float arithmetic.
    timeout_ms: u64,
    next_index: u64,
    last_batch_ms: u64,
    last_fault: SensorFault,
    failed: bool,
}

#[derive(Clone, Copy)]
enum State {
    Stopped { until_ms: u64 },
    Started { at_ms: u64 },
}

/// Whether a loss of samples is due to an erase or a write, which stalls the processor.
#[derive(Clone, Copy, PartialEq)]
enum FlashStall {
    None,
    /// There has been one since the sensor was last read.
    Pending,
    /// The read after it reported a loss, which the next batch will carry.
    LostSamples,
}

/// The samples of one read.
pub struct Batch {
    pub samples: Samples,
    pub channels: usize,
    pub range: Range,
    /// The loss before it came of the board's own work on flash.
    pub lost_to_flash: bool,
    /// It had no room for another sample, so more may be waiting.
    pub is_full: bool,
}

impl<S: Sensor> Sampler<S> {
    pub fn new(sensor: S) -> Self {
        Self {
            offer: sensor.offer(),
            sensor,
            input: Input::default(),
            meter: RateMeter::default(),
            state: State::Stopped { until_ms: 0 },
            seam: Seam::Restart,
            flash_stall: FlashStall::None,
            timeout_ms: TIMEOUT_MS,
            next_index: 0,
            last_batch_ms: 0,
            last_fault: SensorFault::Silent,
            failed: false,
        }
    }

    pub fn offer(&self) -> &Offer {
        &self.offer
    }

    pub fn offer_of(&self, sensor: u8) -> Option<Offer> {
        self.sensor.offer_of(sensor)
    }

    pub fn input(&self) -> Input {
        self.input
    }

    pub fn buffered_counts(&self) -> Option<usize> {
        self.sensor.buffered_counts()
    }

    /// The input's true rate, once it has run for a few seconds.
    pub fn measured_hz(&self) -> Option<f32> {
        self.meter.measured_hz
    }

    /// The first sensor that has the model's channels.
    #[inline(never)] // See `App::poll`.
    pub fn source_for(&self, model: &Model) -> Result<Source, Refusal> {
        let mut offers = (0..=u8::MAX).map_while(|sensor| Some((sensor, self.offer_of(sensor)?)));
        let found = offers.find(|(_, offer)| offer.has_channels_of(model));
        let (sensor, offer) = found.ok_or(Refusal::Channels)?;
        let wiring = offer.wire(model)?;
        let (rate_hz, range) = offer.get(wiring.settings).ok_or(Refusal::Range)?;
        let input = Input { sensor, settings: wiring.settings };
        Ok(Source { input, wiring, channels: offer.channels.len(), rate_hz, range })
    }

    /// Why no samples have come for a while.
    pub fn fault(&self) -> Option<SensorFault> {
        self.failed.then_some(self.last_fault)
    }

    /// Says that flash has just held the processor up, which may have let the sensor overrun.
    pub fn note_flash_stall(&mut self) {
        if self.flash_stall == FlashStall::None {
            self.flash_stall = FlashStall::Pending;
        }
    }

    /// The samples that are ready from `input`.
    pub fn poll(&mut self, input: Input, now_ms: u64, counters: &mut Counters) -> Option<Batch> {
        if input != self.input {
            self.offer = self.offer_of(input.sensor)?;
            (self.input, self.state) = (input, State::Stopped { until_ms: 0 });
            (self.seam, self.last_batch_ms) = (Seam::Restart, now_ms);
            self.meter = RateMeter::default();
        }
        let (rate_hz, range) = self.offer.get(input.settings)?;
        if let State::Stopped { .. } = self.state {
            self.timeout_ms = TIMEOUT_MS + (TIMEOUT_PERIODS * 1000.0 / rate_hz) as u64;
        }

        let mut counts = Counts::new();
        if let Err(fault) = self.read(&mut counts, now_ms) {
            if !self.failed {
                log!("sensor fault: {}", fault);
            }
            count(&mut counters.sensor_faults);
            counts.clear();
            (self.last_fault, self.flash_stall) = (fault, FlashStall::None);
            (self.seam, self.state) = (Seam::Loss, State::Stopped { until_ms: now_ms + RETRY_MS });
        }
        let waited_ms = now_ms - self.last_batch_ms;
        if counts.is_empty() {
            // The wait alone proves nothing, since the processor may have been stalled. The sensor
            // has failed only if it also had to be stopped.
            self.failed |=
                waited_ms > self.timeout_ms && matches!(self.state, State::Stopped { .. });
            return None;
        }

        let channels = self.offer.channels.len();
        let len = counts.len().checked_div(channels)? as u64;
        let seam = mem::replace(&mut self.seam, Seam::None);
        let lost_to_flash =
            mem::replace(&mut self.flash_stall, FlashStall::None) == FlashStall::LostSamples;
        if seam == Seam::Loss {
            let expected = (waited_ms as f32 * rate_hz / 1000.0) as u32;
            let lost = expected.saturating_sub(len as u32).max(1);
            log!("lost about {=u32} samples", lost);
            self.next_index += u64::from(lost);
            // The counters tell of what should not happen, and an update should.
            if !lost_to_flash {
                count(&mut counters.gaps);
                counters.lost_samples = counters.lost_samples.saturating_add(lost);
            }
        }
        let is_full = counts.len() + channels > counts.capacity();
        let samples = Samples { first: self.next_index, at_ms: now_ms, seam, counts };
        self.next_index += len;
        (self.last_batch_ms, self.failed) = (now_ms, false);
        if seam != Seam::None {
            self.meter.interrupt();
        } else if !is_full {
            self.meter.note(now_ms, self.next_index);
        }
        Some(Batch { samples, channels, range, lost_to_flash, is_full })
    }

    fn read(&mut self, counts: &mut Counts, now_ms: u64) -> Result<(), SensorFault> {
        match self.state {
            State::Stopped { until_ms } if now_ms < until_ms => {}
            State::Stopped { .. } => {
                self.sensor.start_sensor(self.input.sensor, self.input.settings, now_ms)?;
                self.state = State::Started { at_ms: now_ms };
            }
            State::Started { at_ms } => {
                let seam = self.sensor.read(counts, now_ms)?;
                // An overrun shows that the chip is sampling, so it restarts the timeout. A second
                // with no samples in between does not, unless flash caused it: a sensor that
                // overruns at every read delivers nothing, and must time out.
                let is_alive = seam == Seam::Loss
                    && (self.seam != Seam::Loss || self.flash_stall == FlashStall::Pending);
                self.seam = self.seam.max(seam);
                if self.flash_stall == FlashStall::Pending {
                    self.flash_stall =
                        if seam == Seam::Loss { FlashStall::LostSamples } else { FlashStall::None };
                }
                if is_alive {
                    self.state = State::Started { at_ms: now_ms };
                } else if counts.is_empty()
                    && now_ms - at_ms.max(self.last_batch_ms) > self.timeout_ms
                {
                    // After a dip in its supply a chip still answers, but has stopped sampling.
                    return Err(SensorFault::Silent);
                }
            }
        }
        Ok(())
    }
}
