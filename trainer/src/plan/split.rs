//! Holds windows back from a fit, so that it can be judged on data that it has not seen.
//!
//! Neighbouring windows are alike and may share samples. So windows are held back in blocks of
//! time, and the fit also loses those that overlap a held one, or are still much like it.

use super::windows::Origin;
use crate::screen::FEWEST_WINDOWS;

/// Cross-fitting cuts time into this many blocks. Shorter ones would be too like their neighbours.
const BLOCKS: usize = 40;
/// A table may be sorted, and then so long a block would take a whole kind of row from the fit.
/// Needed by `tab-cardio`, `tab-cover` and `tab-skin`.
const TABLE_BLOCKS: usize = 400;
/// Each fit then misses a tenth of the data. With fewer folds it would score new windows too high.
const FOLDS: usize = 10;
/// With fewer recordings, a fit would miss too much of the data when one is held back.
pub const FEWEST_RECORDINGS: usize = 3;

/// Indices of windows, ascending. Neither list is empty if there were two windows to split.
#[derive(Clone)]
pub struct Split {
    pub fit: Vec<usize>,
    pub held: Vec<usize>,
}

/// Splits windows that come from `origins`.
pub struct Splitter<'a> {
    pub origins: &'a [Origin],
    /// Each window's state.
    pub labels: &'a [usize],
    /// A fitted window starts at least this many rows from any that is held back.
    pub gap_rows: usize,
    /// Whether the windows follow one another in time.
    pub is_signal: bool,
}

impl Splitter<'_> {
    /// Splits in which no window is held twice. A window is held with its whole recording, which
    /// shows how a new recording will score, or else with its block. But it is never held from a fit
    /// that lacks its state, which would show how a fault scores.
    ///
    /// The choice must not rest on a fit's scores, or the threshold would jump with the flash budget.
    pub fn folds(&self) -> Vec<Split> {
        let mut is_held = vec![false; self.origins.len()];
        let mut splits = Vec::new();
        for Split { fit, mut held } in self.by_recording().into_iter().chain(self.by_block()) {
            let mut fitted = vec![0; self.labels.iter().max().map_or(0, |last| last + 1)];
            fit.iter().for_each(|&window| fitted[self.labels[window]] += 1);
            held.retain(|&at| !is_held[at] && fitted[self.labels[at]] >= FEWEST_WINDOWS);
            held.iter().for_each(|&window| is_held[window] = true);
            splits.extend((!held.is_empty()).then_some(Split { fit, held }));
        }
        // If most windows are in such brief states, then meeting a new one is normal.
        let held: usize = splits.iter().map(|split| split.held.len()).sum();
        if 2 * held > self.origins.len() { splits } else { self.by_block() }
    }

    fn by_block(&self) -> Vec<Split> {
        let all = Vec::from_iter(0..self.origins.len());
        let blocks = if self.is_signal { BLOCKS } else { TABLE_BLOCKS }.min(all.len());
        // Among so few, a fit that misses two may reconstruct all the rest exactly, and so take any
        // new window for gross.
        let folds = if all.len() < BLOCKS { blocks } else { FOLDS };
        let fold = |fold| self.split(&all, blocks, |block| block % folds == fold);
        (0..folds).map(fold).collect()
    }

    /// None unless there are several recordings and blocks would cut them up. None leaves its fit
    /// less than half of the windows. Without these, `mimii-fan-00` has four times the false alarms.
    fn by_recording(&self) -> Vec<Split> {
        let recordings = self.origins.chunk_by(|a, b| a.source == b.source).enumerate();
        let numbers = recordings.flat_map(|(number, windows)| vec![number; windows.len()]);
        let numbers = Vec::from_iter(numbers);
        let count = numbers.last().map_or(0, |last| last + 1);
        let folds = if (FEWEST_RECORDINGS..BLOCKS).contains(&count) { count.min(FOLDS) } else { 0 };
        let fold = |fold| {
            let (held, fit) =
                (0..numbers.len()).partition(|&window| numbers[window] % folds == fold);
            Split { fit, held }
        };
        (0..folds).map(fold).filter(|split| split.fit.len() >= split.held.len()).collect()
    }

    /// Holds back about `share` of `windows`, in as many blocks as there are folds.
    pub fn hold_out(&self, windows: &[usize], share: f64) -> Split {
        let blocks = ((FOLDS as f64 / share) as usize).min(windows.len());
        let held = ((share * blocks as f64).round() as usize).max(1);
        self.split(windows, blocks, |block| (block * held + blocks / 2) % blocks < held)
    }

    fn split(&self, windows: &[usize], blocks: usize, is_held: impl Fn(usize) -> bool) -> Split {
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
        let folds =
            Splitter { origins: &origins, labels: &[0; 503], gap_rows: 50, is_signal: true }
                .folds();
        let mut held = Vec::from_iter(folds.iter().flat_map(|fold| fold.held.clone()));
        held.sort();
        assert_eq!(held, Vec::from_iter(0..503));
        for Split { fit, held } in folds {
            let nearest = fit.iter().flat_map(|a| held.iter().map(|b| a.abs_diff(*b))).min();
            assert_eq!(nearest, Some(4));
        }
    }

    #[test]
    fn a_recording_is_held_whole_if_another_has_its_state() {
        let origins = Vec::from_iter((0..400).map(|row| Origin { source: row / 100, row }));
        let labels = &Vec::from_iter((0..400).map(|row| usize::from(row >= 300)));
        let folds = Splitter { origins: &origins, labels, gap_rows: 1, is_signal: true }.folds();
        let held = Vec::from_iter(folds.iter().map(|fold| fold.held.len()));
        assert_eq!(held, [vec![100; 3], vec![10; 10]].concat());
    }

    #[test]
    fn a_hold_out_has_its_share_and_leaves_something() {
        let origins = Vec::from_iter((0..1000).map(|row| Origin { source: 0, row }));
        for (count, share, expected) in [(1000, 0.25, 250), (1000, 0.05, 50), (2, 0.1, 1)] {
            let split = Splitter { origins: &origins, labels: &[], gap_rows: 1, is_signal: false }
                .hold_out(&Vec::from_iter(0..count), share);
            assert_eq!((split.held.len(), split.fit.len()), (expected, count - expected));
        }
    }
}
