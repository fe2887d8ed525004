//! The samples on their way from C to the application.
//!
//! One side adds and the other takes, each perhaps in an interrupt. Each index has one writer, so
//! loads and stores are enough, which is all that a Cortex-M0 has.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};

use misfit_core::link::{Offer, Seam, SensorFault, Settings};
use misfit_firmware::sensor::{Counts, Sensor};

use super::config::misfit_app_sensor;

/// The longest that a sample waits for a batch to fill. A frame for each would swamp the line.
const BATCH_MS: u64 = 20;

pub struct Queue {
    /// One is always free, so that a full ring differs from an empty one.
    cells: &'static [AtomicI32],
    added: AtomicUsize,
    taken: AtomicUsize,
    /// Set by the side that adds, which then adds nothing until the other side has cleared it.
    has_lost: AtomicBool,
}

impl Queue {
    pub fn new(cells: &'static [AtomicI32]) -> Self {
        let (added, taken, has_lost) = Default::default();
        Self { cells, added, taken, has_lost }
    }

    pub fn add<T: Copy + Into<i32>>(&self, counts: &[T]) {
        if self.has_lost.load(Acquire) {
            return;
        }
        if counts.len() >= self.cells.len() - self.len() {
            return self.note_loss();
        }
        let mut at = self.added.load(Relaxed);
        for &count in counts {
            self.step(&mut at).store(count.into(), Relaxed);
        }
        self.added.store(at, Release);
    }

    pub fn note_loss(&self) {
        self.has_lost.store(true, Release);
    }

    fn len(&self) -> usize {
        let (added, taken) = (self.added.load(Acquire), self.taken.load(Acquire));
        added.checked_sub(taken).unwrap_or_else(|| added + self.cells.len() - taken)
    }

    /// The cell `at` an index, which moves on.
    fn step(&self, at: &mut usize) -> &AtomicI32 {
        let cell = &self.cells[*at];
        *at = if *at + 1 == self.cells.len() { 0 } else { *at + 1 };
        cell
    }

    fn clear(&self) {
        self.taken.store(self.added.load(Acquire), Release);
    }
}

/// The application's end of the queue.
pub struct QueueReader {
    queue: &'static Queue,
    sensor: &'static misfit_app_sensor,
    emptied_at_ms: u64,
    /// Until then a loss is no gap: a sensor's FIFO overruns while the first poll checks the model.
    has_delivered: bool,
}

impl QueueReader {
    pub fn new(queue: &'static Queue, sensor: &'static misfit_app_sensor) -> Self {
        Self { queue, sensor, emptied_at_ms: 0, has_delivered: false }
    }

    /// Empties the queue if samples were lost, and tells whether they were.
    fn clear_loss(&self) -> bool {
        let has_lost = self.queue.has_lost.load(Acquire);
        if has_lost {
            self.queue.clear();
            self.queue.has_lost.store(false, Release);
        }
        has_lost
    }
}

impl Sensor for QueueReader {
    fn offer(&self) -> Offer {
        // SAFETY: `misfit_app_start` has checked it.
        unsafe { self.sensor.offer() }
    }

    fn start(&mut self, _: Settings, _: u64) -> Result<(), SensorFault> {
        // What was lost before the start is no gap.
        self.clear_loss();
        Ok(())
    }

    fn read(&mut self, counts: &mut Counts, now_ms: u64) -> Result<Seam, SensorFault> {
        if self.clear_loss() {
            return Ok(if self.has_delivered { Seam::Loss } else { Seam::Restart });
        }
        let room = counts.capacity() - counts.capacity() % self.sensor.channel_count;
        let waiting = self.queue.len();
        if waiting < room {
            if waiting == 0 || now_ms - self.emptied_at_ms < BATCH_MS {
                return Ok(Seam::None);
            }
            self.emptied_at_ms = now_ms;
        }
        let mut at = self.queue.taken.load(Relaxed);
        counts.extend((0..waiting.min(room)).map(|_| self.queue.step(&mut at).load(Relaxed)));
        self.queue.taken.store(at, Release);
        self.has_delivered = true;
        Ok(Seam::None)
    }

    fn buffered_counts(&self) -> Option<usize> {
        Some(self.sensor.queue_counts)
    }
}
