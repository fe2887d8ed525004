//! Holds windows back from a fit, so that it can be judged on data that it has not seen.
//!
//! Neighbouring windows are alike and may share samples. So windows are held back in blocks of
//! time, and the fit also loses those that overlap a held one, or are still much like it.

use super::windows::Origin;

/// Cross-fitting cuts time into this many blocks. Shorter ones would be too like their neighbours.
const BLOCKS: usize = 40;
/// A table may be sorted, and then so long a block would take a whole kind of row from the fit.
const TABLE_BLOCKS: usize = 400;
/// With few folds, each fit misses much data and so scores new windows too high.
const FOLDS: usize = 20;
/// With this many windows that matters less and each fit costs more, so there are half as many.
const MANY_WINDOWS: usize = 1500;
/// With fewer recordings, a fit would miss too much of the data when one is held back.
const FEWEST_RECORDINGS: usize = 3;
/// Recordings are held back in at most this many folds.
const RECORDING_FOLDS: usize = 10;
/// A hold-out is made of about this many blocks, so that it samples the whole of the time.
const HELD_BLOCKS: f64 = 10.0;

/// Indices of windows, ascending. Neither list is empty if there were two windows to split.
pub struct Split {
    pub fit: Vec<usize>,
    pub held: Vec<usize>,
}

/// Splits windows that come from `origins`.
#[derive(Clone, Copy)]
pub struct Splitter<'a> {
    pub origins: &'a [Origin],
    /// A fitted window starts at least this many rows from any that is held back.
    pub gap_rows: usize,
    /// Whether the windows follow one another in time.
    pub is_signal: bool,
}

impl Splitter<'_> {
    /// Splits in which every window is held exactly once.
    pub fn folds(self) -> Vec<Split> {
        let all = Vec::from_iter(0..self.origins.len());
        let blocks = if self.is_signal { BLOCKS } else { TABLE_BLOCKS }.min(all.len());
        let folds = if all.len() < MANY_WINDOWS { FOLDS } else { FOLDS / 2 };
        let fold = |fold| self.split(&all, blocks, |block| block % folds == fold);
        (0..folds.min(blocks)).map(fold).collect()
    }

    /// Splits that hold back whole recordings, if there are several and [`Self::folds`] cuts them up.
    /// None leaves its fit less than half of the windows.
    pub fn folds_by_recording(self) -> Vec<Split> {
        let recordings = self.origins.chunk_by(|a, b| a.source == b.source);
        let numbers = recordings
            .enumerate()
            .flat_map(|(number, windows)| windows.iter().map(move |_| number));
        let numbers = Vec::from_iter(numbers);
        let count = numbers.last().map_or(0, |last| last + 1);
        let folds = if (FEWEST_RECORDINGS..BLOCKS).contains(&count) {
            count.min(RECORDING_FOLDS)
        } else {
            0
        };
        let fold = |fold| {
            let (held, fit) =
                (0..numbers.len()).partition(|&window| numbers[window] % folds == fold);
            Split { fit, held }
        };
        (0..folds).map(fold).filter(|split| split.fit.len() >= split.held.len()).collect()
    }

    /// Holds back about `share` of `windows`, spread evenly through them.
    pub fn hold_out(self, windows: &[usize], share: f64) -> Split {
        let blocks = ((HELD_BLOCKS / share) as usize).min(windows.len());
        let held = ((share * blocks as f64).round() as usize).max(1);
        self.split(windows, blocks, |block| (block * held + blocks / 2) % blocks < held)
    }

    fn split(self, windows: &[usize], blocks: usize, is_held: impl Fn(usize) -> bool) -> Split {
        let (mut held, mut rest) = (Vec::new(), Vec::new());
        for (position, &index) in windows.iter().enumerate() {
            if is_held(position * blocks / windows.len()) { &mut held } else { &mut rest }
                .push(index);
        }
        let is_apart = |&index: &usize| {
            let next = held.partition_point(|&other| other < index);
            let neighbours = &held[next.saturating_sub(1)..held.len().min(next + 1)];
            let apart = |&other: &usize| self.origins[other].row.abs_diff(self.origins[index].row);
            neighbours.iter().map(apart).all(|rows| rows >= self.gap_rows)
        };
        let apart = Vec::from_iter(rest.iter().copied().filter(is_apart));
        // With very little data, a leak does less harm than having nothing to fit.
        Split { fit: if apart.len() >= (rest.len() / 4).max(2) { apart } else { rest }, held }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_window_is_held_once_and_shares_no_row_with_the_fit() {
        let origins = Vec::from_iter((0..503).map(|i| Origin { source: 0, row: 16 * i }));
        let folds = Splitter { origins: &origins, gap_rows: 50, is_signal: true }.folds();
        let mut held = Vec::from_iter(folds.iter().flat_map(|fold| fold.held.clone()));
        held.sort();
        assert_eq!(held, Vec::from_iter(0..503));
        for Split { fit, held } in folds {
            let nearest = fit.iter().flat_map(|a| held.iter().map(|b| a.abs_diff(*b))).min();
            assert_eq!(nearest, Some(4));
        }
    }

    #[test]
    fn a_hold_out_has_its_share_and_leaves_something() {
        let origins = Vec::from_iter((0..1000).map(|row| Origin { source: 0, row }));
        for (count, share, expected) in [(1000, 0.25, 250), (1000, 0.05, 50), (2, 0.1, 1)] {
            let split = Splitter { origins: &origins, gap_rows: 1, is_signal: false }
                .hold_out(&Vec::from_iter(0..count), share);
            assert_eq!((split.held.len(), split.fit.len()), (expected, count - expected));
        }
    }
}
