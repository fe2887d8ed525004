//! Samples from the host in place of a sensor's, as `misfit emulate` sends them.

use embedded_io::{Read, ReadReady, Write};
use misfit_core::internals::{Stage, push_profiled};
use misfit_core::link::{Cost, Refusal};

use super::{App, profiler::Profiler};
use crate::{Board, Sensor, Slot};

/// How far the host's samples have come.
#[derive(Default)]
pub struct Feed {
    /// The index of the next sample.
    next_index: u64,
    /// The floats that it has so far, since one sample may span requests.
    gathered: usize,
    profiler: Option<Profiler>,
}

impl Feed {
    /// The cost since the last call, and starts timing afresh.
    pub fn take_cost(&mut self, board: &mut impl Board) -> Cost {
        let finished = self.profiler.replace(Profiler::default());
        finished.map(|profiler| profiler.cost(board)).unwrap_or_default()
    }
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'_, B, P, S, F> {
    /// Scores whole samples of counts, by the same block call as a sensor's.
    pub(super) fn feed_counts(&mut self, mut counts: &[i32]) -> Result<(), Refusal> {
        let Self { device, running, feed, .. } = self;
        let running = running.as_mut().map_err(|why| *why)?;
        let channels = running.model.channel_count();
        if !running.takes_counts() || feed.gathered > 0 || !counts.len().is_multiple_of(channels) {
            return Err(Refusal::Unsupported);
        }
        loop {
            let mut push = |stage_ended: &mut dyn FnMut(Stage)| {
                running.push_counts(&mut counts, channels, &mut feed.next_index, stage_ended)
            };
            let scored = match &mut feed.profiler {
                Some(profiler) => profiler.time(&mut device.board, push),
                None => push(&mut |_| ()),
            };
            let Some((sample, verdict)) = scored else { return Ok(()) };
            let at_ms = device.board.now_ms();
            running.record(verdict, at_ms);
            device.send(&running.message(sample, at_ms, verdict));
        }
    }

    /// Ends an event at the latest sample.
    pub(super) fn end_event(&mut self) -> Result<(), Refusal> {
        let Self { device, running, feed, .. } = self;
        let running = running.as_mut().map_err(|why| *why)?;
        if let Some(verdict) = running.detector.end_event() {
            let at_ms = device.board.now_ms();
            running.record(verdict, at_ms);
            device.send(&running.message(feed.next_index.wrapping_sub(1), at_ms, verdict));
        }
        Ok(())
    }

    /// Scores floats. Each sample is gathered in the memory that is kept for trying new models.
    pub(super) fn feed_floats(&mut self, values: &[f32]) -> Result<(), Refusal> {
        let Self { device, running, feed, scratch, .. } = self;
        let running = running.as_mut().map_err(|why| *why)?;
        let available = scratch.len() as u32;
        let (_, floats, _) = bytemuck::pod_align_to_mut(scratch);
        let readings = floats.get_mut(..running.model.channel_count());
        let readings = readings.ok_or(Refusal::TooLittleRam { available })?;
        for &value in values {
            readings[feed.gathered] = value;
            feed.gathered += 1;
            if feed.gathered < readings.len() {
                continue;
            }
            let (sample, detector) = (feed.next_index, &mut running.detector);
            (feed.gathered, feed.next_index) = (0, sample + 1);
            let verdict = match &mut feed.profiler {
                Some(profiler) => {
                    profiler.time(&mut device.board, |lap| push_profiled(detector, readings, lap))
                }
                None => detector.push(readings),
            };
            if let Some(verdict) = verdict {
                let at_ms = device.board.now_ms();
                running.record(verdict, at_ms);
                device.send(&running.message(sample, at_ms, verdict));
            }
        }
        Ok(())
    }
}
