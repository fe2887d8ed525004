//! A recording in memory, played over and over as if a sensor made it.

use misfit_core::link::{Offer, Seam, SensorFault, Settings};

use super::{Counts, Sensor};

/// A recording in memory, played over and over as if a sensor made it.
pub struct Replay<'a> {
    offer: Offer,
    speed: f32,
    segments: &'a [u8],
    /// The segments after the current one.
    later: &'a [u8],
    /// What is left of the current one.
    segment: &'a [[u8; 4]],
    started_ms: u64,
    played: u64,
}

impl<'a> Replay<'a> {
    /// `segments` holds unbroken stretches of signal, each a number of counts and then those counts,
    /// all as little-endian 32-bit integers. They play at `speed` times the offer's rate.
    pub fn new(offer: Offer, speed: f32, segments: &'a [u8]) -> Self {
        Self { offer, speed, segments, later: segments, segment: &[], started_ms: 0, played: 0 }
    }

    fn next_segment(&mut self) -> Option<()> {
        let segments = if self.later.is_empty() { self.segments } else { self.later };
        let (len, rest) = segments.split_first_chunk()?;
        let (segment, later) = rest.split_at_checked(u32::from_le_bytes(*len) as usize * 4)?;
        (self.segment, self.later) = (segment.as_chunks().0, later);
        Some(())
    }
}

impl Sensor for Replay<'_> {
    fn offer(&self) -> Offer {
        self.offer.clone()
    }

    fn start(&mut self, _: Settings, now_ms: u64) -> Result<(), SensorFault> {
        (self.started_ms, self.played) = (now_ms, 0);
        Ok(())
    }

    fn read(&mut self, counts: &mut Counts, now_ms: u64) -> Result<Seam, SensorFault> {
        let (rate_hz, _) = self.offer.get(Settings::default()).ok_or(SensorFault::Absent)?;
        let millihertz = (rate_hz * self.speed * 1000.0) as u64;
        let due = (now_ms - self.started_ms).saturating_mul(millihertz) / 1_000_000;

        let seam = if self.segment.is_empty() { Seam::Restart } else { Seam::None };
        if self.segment.is_empty() {
            self.next_segment().ok_or(SensorFault::Absent)?;
        }
        let channels = self.offer.channels.len();
        while self.played < due && counts.len() + channels <= counts.capacity() {
            let Some(sample) = self.segment.split_off(..channels) else { break };
            counts.extend(sample.iter().map(|&count| i32::from_le_bytes(count)));
            self.played += 1;
        }
        Ok(seam)
    }
}

#[cfg(test)]
mod tests {
    use misfit_core::link::Range;

    use super::*;

    #[test]
    fn segments_play_in_time_and_then_again() {
        let segments = [6, 1, -1, 2, -2, 3, -3, 2, 4, -4].map(i32::to_le_bytes);
        let range = Range { full_scale: None, micros_per_count: 1.0 };
        let offer = Offer::new(&["a", "b"], "", &[50.0], &[range]);
        let mut replay = Replay::new(offer, 2.0, segments.as_flattened());
        replay.start(Settings::default(), 100).unwrap();
        let mut read = |now_ms| {
            let mut counts = Counts::new();
            (replay.read(&mut counts, now_ms).unwrap(), counts.to_vec())
        };
        assert_eq!(read(110), (Seam::Restart, vec![1, -1]));
        assert_eq!(read(119), (Seam::None, vec![]));
        assert_eq!(read(150), (Seam::None, vec![2, -2, 3, -3]));
        assert_eq!(read(150), (Seam::Restart, vec![4, -4]));
        assert_eq!(read(150), (Seam::Restart, vec![1, -1]));
    }
}
