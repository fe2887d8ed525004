//! A queue behind a sensor, which an interrupt fills while the main loop is busy.

use core::mem;

use heapless::Deque;
use misfit_core::link::{Offer, Seam, SensorFault, Settings};

use super::{Counts, Sensor};

/// A sensor with room for `N` counts of 16 bits behind it.
///
/// A chip's own FIFO may last less than one window takes to score. Calling [`Self::fill`] from a
/// timer's interrupt empties it meanwhile.
pub struct Queued<'a, S, const N: usize> {
    sensor: S,
    queue: &'a mut Deque<i16, N>,
    /// Those of the running sensor, or 0 if none runs.
    channels: usize,
    /// What the next read has to tell before any sample. Samples are dropped until it has.
    news: Result<Seam, SensorFault>,
}

impl<'a, S: Sensor, const N: usize> Queued<'a, S, N> {
    /// The queue is lent, so that it can be a static that never passes over the stack.
    pub fn new(sensor: S, queue: &'a mut Deque<i16, N>) -> Self {
        Self { sensor, queue, channels: 0, news: Ok(Seam::None) }
    }

    /// Moves every sample that is ready into the queue.
    pub fn fill(&mut self, now_ms: u64) {
        while self.channels > 0 {
            let mut counts = Counts::new();
            match self.sensor.read(&mut counts, now_ms) {
                Ok(Seam::None) if self.queue.len() + counts.len() <= N => {}
                Ok(Seam::None) => self.interrupt(Seam::Loss),
                Ok(seam) => self.interrupt(seam),
                Err(fault) => (self.news, self.channels) = (Err(fault), 0),
            }
            if self.news == Ok(Seam::None) {
                counts.iter().for_each(|&count| _ = self.queue.push_back(count as i16));
            }
            if counts.len() + self.channels <= counts.capacity() {
                break;
            }
        }
    }

    /// The samples before a break are dropped too, so that it is known at the very next read.
    fn interrupt(&mut self, seam: Seam) {
        self.queue.clear();
        self.news = self.news.map(|earlier| earlier.max(seam));
    }
}

impl<S: Sensor, const N: usize> Sensor for Queued<'_, S, N> {
    fn offer(&self) -> Offer {
        self.sensor.offer()
    }

    fn start(&mut self, settings: Settings, now_ms: u64) -> Result<(), SensorFault> {
        self.start_sensor(0, settings, now_ms)
    }

    fn read(&mut self, counts: &mut Counts, _: u64) -> Result<Seam, SensorFault> {
        let seam = mem::replace(&mut self.news, Ok(Seam::None))?;
        let room = counts.capacity() - counts.capacity() % self.channels.max(1);
        counts.extend(core::iter::from_fn(|| self.queue.pop_front()).take(room).map(i32::from));
        Ok(seam)
    }

    fn offer_of(&self, sensor: u8) -> Option<Offer> {
        self.sensor.offer_of(sensor)
    }

    fn start_sensor(
        &mut self,
        sensor: u8,
        settings: Settings,
        now_ms: u64,
    ) -> Result<(), SensorFault> {
        self.queue.clear();
        (self.channels, self.news) = (0, Ok(Seam::None));
        self.sensor.start_sensor(sensor, settings, now_ms)?;
        self.channels = self.offer_of(sensor).map_or(0, |offer| offer.channels.len());
        Ok(())
    }

    fn buffered_counts(&self) -> Option<usize> {
        Some(N)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sensor::{Lsm303agr, fake::FakeChip};

    type Fixture = Queued<'static, Lsm303agr<FakeChip, FakeChip>, 900>;

    /// Each sample's x is its index.
    fn ramp() -> (FakeChip, Fixture) {
        let chip = FakeChip::new(|index| [index as f32 * 0.0039, 0.0, 1.0]);
        let sensor = Lsm303agr::new(chip.clone(), chip.clone());
        let mut queued = Queued::new(sensor, Box::leak(Box::default()));
        queued.start(Settings::default(), 0).unwrap();
        (chip, queued)
    }

    fn busy_for(ms: u32, chip: &FakeChip, queued: &mut Fixture) {
        for _ in 0..ms / 50 {
            chip.pass_ms(50);
            queued.fill(0);
        }
    }

    fn read(queued: &mut Fixture) -> Result<(Seam, Vec<i32>), SensorFault> {
        let mut counts = Counts::new();
        Ok((queued.read(&mut counts, 0)?, counts.iter().step_by(3).copied().collect()))
    }

    #[test]
    fn nothing_is_lost_in_work_that_outlasts_the_fifo() {
        let (chip, mut queued) = ramp();
        busy_for(700, &chip, &mut queued);
        let (seams, batches): (Vec<_>, Vec<_>) =
            (0..20).map(|_| read(&mut queued).unwrap()).unzip();
        assert_eq!((seams, batches.concat()), (vec![Seam::None; 20], Vec::from_iter(1..280)));
    }

    #[test]
    fn a_full_queue_is_a_loss_and_sampling_goes_on() {
        let (chip, mut queued) = ramp();
        busy_for(1000, &chip, &mut queued);
        assert_eq!(read(&mut queued), Ok((Seam::Loss, vec![])));
        busy_for(50, &chip, &mut queued);
        assert_eq!(read(&mut queued), Ok((Seam::None, (400..416).collect())));
    }

    #[test]
    fn a_fault_waits_to_be_read_and_stops_the_sensor_until_it_is_started() {
        let (chip, mut queued) = ramp();
        chip.state().nack_after = Some(0);
        busy_for(200, &chip, &mut queued);
        assert_eq!(read(&mut queued), Err(SensorFault::Absent));
        queued.start(Settings::default(), 0).unwrap();
        busy_for(50, &chip, &mut queued);
        assert_eq!(read(&mut queued), Ok((Seam::None, (81..96).collect())));
    }
}
