//! Sources of samples.

mod bus;
#[cfg(test)]
pub(crate) mod fake;
mod lsm303agr;
mod lsm303dlhc;
mod queued;
mod replay;

use core::convert::Infallible;

use misfit_core::link::{BATCH_COUNTS, Offer, Seam, SensorFault, Settings};

pub use self::bus::free_bus;
pub use self::lsm303agr::Lsm303agr;
pub use self::lsm303dlhc::Lsm303dlhc;
pub use self::queued::Queued;
#[doc(hidden)]
pub use self::replay::Replay;

/// Whole samples as the sensor counts them, channels interleaved.
pub type Counts = heapless::Vec<i32, BATCH_COUNTS>;

/// A source of samples. After any fault the application starts it again.
pub trait Sensor {
    /// What it can supply.
    fn offer(&self) -> Offer;

    /// Checks that it is there and sets it sampling. `settings` are from its offer.
    fn start(&mut self, settings: Settings, now_ms: u64) -> Result<(), SensorFault>;

    /// Fills the empty `counts` with the samples that are ready, without waiting, and tells how
    /// they join the ones before.
    fn read(&mut self, counts: &mut Counts, now_ms: u64) -> Result<Seam, SensorFault>;

    /// What one of several sensors can supply, or `None` past the last. Sensor 0 is that of
    /// [`Self::offer`]. A model gets the first that has its channels.
    fn offer_of(&self, sensor: u8) -> Option<Offer> {
        (sensor == 0).then(|| self.offer())
    }

    /// Like [`Self::start`], for one of several sensors. [`Self::read`] then reads that one alone.
    fn start_sensor(
        &mut self,
        _sensor: u8,
        settings: Settings,
        now_ms: u64,
    ) -> Result<(), SensorFault> {
        self.start(settings, now_ms)
    }

    /// How many counts can wait unread without loss, if that is known.
    fn buffered_counts(&self) -> Option<usize> {
        None
    }
}

/// The sensor of a board that has none, and is fed by the host.
impl Sensor for Infallible {
    fn offer(&self) -> Offer {
        match *self {}
    }

    fn start(&mut self, _: Settings, _: u64) -> Result<(), SensorFault> {
        match *self {}
    }

    fn read(&mut self, _: &mut Counts, _: u64) -> Result<Seam, SensorFault> {
        match *self {}
    }
}
