//! Times each stage of the detector, for `misfit emulate --profile`.

use core::hint::black_box;

use misfit_core::internals::Stage;
use misfit_core::link::Cost;

use crate::Board;

/// The empty laps that show what reading the timer costs. A tick is several instructions, so it
/// takes the mean of many.
const CALIBRATION_LAPS: u64 = 1024;

/// The timer's ticks, and the times that it was read, by [`Stage`].
#[derive(Default)]
pub struct Profiler {
    ticks: [u64; 4],
    laps: [u64; 4],
}

impl Profiler {
    /// Runs `work`, which calls its argument at the end of each stage.
    pub fn time<T>(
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
        // Drops the time before the work.
        lap(None);
        // Hidden from the optimiser, so that a calibration lap is the same call as a real one.
        work(black_box(&mut |stage| lap(Some(stage))))
    }

    /// The time so far, less that of reading the timer.
    pub fn cost(&self, board: &mut impl Board) -> Cost {
        let mut empty = Self::default();
        empty.time(board, |lap| (0..CALIBRATION_LAPS).for_each(|_| lap(Stage::Window)));
        let overhead = |laps: u64| laps * empty.ticks[Stage::Window as usize] / CALIBRATION_LAPS;
        let ticks = core::array::from_fn(|i| self.ticks[i].saturating_sub(overhead(self.laps[i])));
        Cost { windows: self.laps[Stage::Score as usize], ticks }
    }
}
