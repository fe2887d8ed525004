//! Recording a sensor that is faster than the line: fill the history, hold it still, send it.

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{BATCH_COUNTS, Message, Samples, Seam};

use super::App;
use crate::{Board, Sensor, Slot};

/// A burst on its way to the host.
#[derive(Clone, Copy)]
pub struct Burst {
    /// The board's clock at its last sample.
    at_ms: u64,
    /// The samples that are still to be sent.
    left: usize,
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'_, B, P, S, F> {
    /// Called after each batch that went into the history, while the host listens to bursts.
    pub(super) fn start_burst_if_full(&mut self, at_ms: u64) {
        let left = self.history.samples();
        self.burst = self.history.is_full().then_some(Burst { at_ms, left });
    }

    /// Drops the history, and with it any burst.
    pub(super) fn release_scratch(&mut self) {
        self.history.clear();
        self.burst = None;
    }

    /// Sends one frame of the burst, so that the sensor is never kept waiting for long, and tells
    /// whether there is a burst.
    #[inline(never)] // See `App::poll`.
    pub(super) fn send_burst(&mut self) -> bool {
        let Some(Burst { at_ms, left }) = self.burst else { return false };
        let first = self.history.end_index - left as u64;
        let len = left.min(BATCH_COUNTS / self.history.channels);
        let seam = if left == self.history.samples() { Seam::Restart } else { Seam::None };
        let counts = self.history.counts(first, len, self.scratch).into_iter().flatten().collect();
        self.device.send(&Message::Samples(Samples { first, at_ms, seam, counts }));
        self.burst = Some(Burst { at_ms, left: left - len });
        if left == len {
            self.release_scratch();
        }
        true
    }
}
