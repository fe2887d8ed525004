//! Keeps a sensor running, numbers its samples and accounts for the ones that are lost.

use core::mem;

use misfit_core::link::{Counters, Offer, Range, Samples, Seam, SensorFault, Settings};

use super::count;
use crate::sensor::{Counts, Sensor};

/// The pause between attempts to start a sensor that has failed.
const RETRY_MS: u64 = 100;
/// A sensor has failed when it is this late with a sample. One bad transfer only makes a gap.
const PATIENCE_MS: u64 = 1000;

pub struct Sampler<S> {
    sensor: S,
    offer: Offer,
    settings: Settings,
    state: State,
    /// What will lie between the last batch and the next.
    seam: Seam,
    excuse: Excuse,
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

#[derive(Clone, Copy, PartialEq)]
enum Excuse {
    None,
    /// The processor stalled since the last reading.
    Offered,
    /// That reading then reported a loss.
    Taken,
}

pub struct Batch {
    pub samples: Samples,
    pub channels: usize,
    pub range: Range,
    /// The loss before it was the board's own doing.
    pub excused: bool,
}

impl<S: Sensor> Sampler<S> {
    pub fn new(sensor: S) -> Self {
        Self {
            offer: sensor.offer(),
            sensor,
            settings: Settings::default(),
            state: State::Stopped { until_ms: 0 },
            seam: Seam::Restart,
            excuse: Excuse::None,
            next_index: 0,
            last_batch_ms: 0,
            last_fault: SensorFault::Silent,
            failed: false,
        }
    }

    pub fn offer(&self) -> &Offer {
        &self.offer
    }

    /// Why no samples have come for a while.
    pub fn fault(&self) -> Option<SensorFault> {
        self.failed.then_some(self.last_fault)
    }

    pub fn excuse_next_loss(&mut self) {
        if self.excuse == Excuse::None {
            self.excuse = Excuse::Offered;
        }
    }

    /// The samples that are ready, taken with `settings`.
    pub fn poll(
        &mut self,
        settings: Settings,
        now_ms: u64,
        counters: &mut Counters,
    ) -> Option<Batch> {
        let (rate_hz, range) = self.offer.get(settings)?;
        if settings != self.settings {
            (self.settings, self.state) = (settings, State::Stopped { until_ms: 0 });
            (self.seam, self.last_batch_ms) = (Seam::Restart, now_ms);
        }
        let patience_ms = PATIENCE_MS + (3000.0 / rate_hz) as u64;

        let mut counts = Counts::new();
        if let Err(fault) = self.read(&mut counts, now_ms, patience_ms) {
            if !self.failed {
                log!("sensor fault: {}", fault);
            }
            count(&mut counters.sensor_faults);
            counts.clear();
            (self.last_fault, self.excuse) = (fault, Excuse::None);
            (self.seam, self.state) = (Seam::Loss, State::Stopped { until_ms: now_ms + RETRY_MS });
        }
        let waited_ms = now_ms - self.last_batch_ms;
        if counts.is_empty() {
            // A long stall of the processor leaves the sensor blameless.
            self.failed |= waited_ms > patience_ms && matches!(self.state, State::Stopped { .. });
            return None;
        }

        let channels = self.offer.channels.len();
        let len = counts.len().checked_div(channels)? as u64;
        let seam = mem::replace(&mut self.seam, Seam::None);
        if seam == Seam::Loss {
            let expected = (waited_ms as f32 * rate_hz / 1000.0) as u32;
            let lost = expected.saturating_sub(len as u32).max(1);
            log!("lost about {=u32} samples", lost);
            count(&mut counters.gaps);
            counters.lost_samples = counters.lost_samples.saturating_add(lost);
            self.next_index += u64::from(lost);
        }
        let samples = Samples { first: self.next_index, at_ms: now_ms, seam, counts };
        self.next_index += len;
        (self.last_batch_ms, self.failed) = (now_ms, false);
        let excused = mem::replace(&mut self.excuse, Excuse::None) == Excuse::Taken;
        Some(Batch { samples, channels, range, excused })
    }

    fn read(
        &mut self,
        counts: &mut Counts,
        now_ms: u64,
        patience_ms: u64,
    ) -> Result<(), SensorFault> {
        match self.state {
            State::Stopped { until_ms } if now_ms < until_ms => {}
            State::Stopped { .. } => {
                self.sensor.start(self.settings, now_ms)?;
                self.state = State::Started { at_ms: now_ms };
            }
            State::Started { at_ms } => {
                let seam = self.sensor.read(counts, now_ms)?;
                // A loss shows that the chip is sampling, but one after another leaves us blind.
                let is_alive = seam == Seam::Loss
                    && (self.seam != Seam::Loss || self.excuse == Excuse::Offered);
                self.seam = self.seam.max(seam);
                if self.excuse == Excuse::Offered {
                    self.excuse = if seam == Seam::Loss { Excuse::Taken } else { Excuse::None };
                }
                if is_alive {
                    self.state = State::Started { at_ms: now_ms };
                } else if counts.is_empty() && now_ms - at_ms.max(self.last_batch_ms) > patience_ms
                {
                    // After a dip in its supply a chip still answers, but has stopped sampling.
                    return Err(SensorFault::Silent);
                }
            }
        }
        Ok(())
    }
}
