//! Samples from the host in place of a sensor's, as `misfit emulate` sends them.

use misfit_core::internals::{Stage, push_profiled};
use misfit_core::link::Cost;
use misfit_core::{Detector, Verdict};

use crate::Board;

#[derive(Default)]
pub struct Feed {
    /// The values that the next sample has so far.
    filled: usize,
    samples: u64,
    stopwatch: Option<Stopwatch>,
}

impl Feed {
    /// Adds a value to `sample` and scores it if it is whole. Gives its index with any verdict.
    pub fn push(
        &mut self,
        value: f32,
        sample: &mut [f32],
        detector: &mut Detector,
        board: &mut impl Board,
    ) -> Option<(u64, Verdict)> {
        *sample.get_mut(self.filled)? = value;
        self.filled += 1;
        if self.filled < sample.len() {
            return None;
        }
        self.filled = 0;
        self.samples += 1;
        let verdict = match &mut self.stopwatch {
            Some(stopwatch) => stopwatch.push(detector, sample, board),
            None => detector.push(sample),
        };
        Some((self.samples - 1, verdict?))
    }

    /// The cost since the last call, and starts timing afresh.
    pub fn take_cost(&mut self, board: &mut impl Board) -> Cost {
        let Some(stopwatch) = self.stopwatch.replace(Stopwatch::default()) else {
            return Cost::default();
        };
        // Timing nothing in the same way shows what the laps themselves take.
        let mut idle = Stopwatch::default();
        idle.time(board, |lap| (0..IDLE_LAPS).for_each(|_| lap(Stage::Window)));
        let overhead = |laps: u64| laps * idle.ticks[0] / IDLE_LAPS;
        let ticks = core::array::from_fn(|i| {
            stopwatch.ticks[i].saturating_sub(overhead(stopwatch.laps[i]))
        });
        Cost { windows: stopwatch.laps[Stage::Score as usize], ticks }
    }
}

const IDLE_LAPS: u64 = 1024;

#[derive(Default)]
struct Stopwatch {
    ticks: [u64; 4],
    laps: [u64; 4],
}

impl Stopwatch {
    fn push(
        &mut self,
        detector: &mut Detector,
        sample: &[f32],
        board: &mut impl Board,
    ) -> Option<Verdict> {
        self.time(board, |lap| push_profiled(detector, sample, lap))
    }

    fn time<T>(
        &mut self,
        board: &mut impl Board,
        work: impl FnOnce(&mut dyn FnMut(Stage)) -> T,
    ) -> T {
        let lap = &mut |stage: Option<Stage>| {
            let ticks = u64::from(board.lap());
            if let Some(stage) = stage {
                self.ticks[stage as usize] += ticks;
                self.laps[stage as usize] += 1;
            }
        };
        lap(None);
        work(core::hint::black_box(&mut |stage| lap(Some(stage))))
    }
}
