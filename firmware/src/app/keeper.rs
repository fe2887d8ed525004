//! Keeps each alarm in flash, with the window that raised it, and again if it grows into danger.

use embedded_io::{Read, ReadReady, Write};
use misfit_core::link::{AlarmRecord, AlarmTail, Offer, Refusal, true_rate};
use misfit_core::{Level, Status, Verdict};

use super::App;
use crate::{Board, Sensor, Slot};

/// More than the longest [`AlarmRecord`] in postcard: three names of 64 bytes and eight of 20.
const RECORD_BYTES: usize = 448;

/// Which alarms have been kept.
#[derive(Default)]
pub struct Keeper {
    state: State,
    /// The window to keep once the lights have been set, by the index of its last sample.
    due: Option<(u64, Verdict)>,
    skipped: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Quiet,
    /// The alarm is on, and each anomalous window is offered to the log until it takes one.
    Unkept,
    Kept {
        in_danger: bool,
    },
}

impl Keeper {
    pub fn note(&mut self, index: u64, verdict: Verdict) {
        let is_danger = verdict.level == Level::Danger;
        match (verdict.alarm, self.state) {
            (false, State::Unkept) if self.due.is_none() => {
                (self.state, self.skipped) = (State::Quiet, self.skipped.saturating_add(1));
            }
            (false, _) => self.state = State::Quiet,
            (true, State::Kept { in_danger }) if in_danger || !is_danger => {}
            (true, _) => {
                self.state = State::Unkept;
                self.due =
                    self.due.or((verdict.anomalous || is_danger).then_some((index, verdict)));
            }
        }
    }
}

impl<B: Board, P: Read + ReadReady + Write, S: Sensor, F: Slot> App<'_, B, P, S, F> {
    /// Writes the window that is due to the log, if there is a log and it has the credit.
    #[inline(never)] // See `App::poll`.
    pub(super) fn keep_alarm(&mut self) -> Option<Result<(), Refusal>> {
        let Self { device, running, history, keeper, scratch, .. } = self;
        let (index, verdict) = keeper.due.take()?;
        let (running, now_ms) = (running.as_ref().ok()?, device.board.now_ms());
        let model = running.model;
        let (log, sampler) = (device.board.alarms()?, device.sampler.as_ref()?);
        let (nominal_hz, range) = sampler.offer().get(sampler.input().settings)?;
        let rate_hz = sampler.measured_hz().map_or(nominal_hz, |hz| true_rate(hz, nominal_hz));
        let (rates_hz, ranges) = ([rate_hz].into(), [range].into());
        let Verdict { score, anomalous, alarm, status, cause, level, rise, .. } = verdict;
        let record = AlarmRecord {
            model: model.id(),
            at_ms: now_ms,
            score,
            anomalous,
            alarm,
            status,
            cause,
            cause_names: cause.features().map(|index| running.feature_name(index)).collect(),
            skipped: keeper.skipped,
            sensor: Offer { rates_hz, ranges, ..sampler.offer().clone() },
            tail: AlarmTail::Graded { is_16_bit: history.is_16_bit, level, rise },
        };
        let mut buffer = [0; RECORD_BYTES];
        let start = postcard::to_slice(&record, &mut buffer).ok()?;

        // The verdict is kept alone if it has no window, or the history or the log has no room.
        let (window, count_bytes) = (model.window(), if history.is_16_bit { 2 } else { 4 });
        let whole_len = start.len() + window * history.channels * count_bytes;
        let counts = ((index + 1).checked_sub(window as u64))
            .and_then(|first| history.counts(first, window, scratch))
            .filter(|_| verdict.status != Status::Gap)
            .filter(|_| log.has_credit(whole_len, now_ms).is_some());
        let len = if counts.is_some() { whole_len } else { start.len() };
        if !log.has_credit(len, now_ms)? {
            return None;
        }
        let counts = counts.into_iter().flatten();
        let counts = counts.flat_map(|count| count.to_le_bytes().into_iter().take(count_bytes));
        if keeper.state == State::Unkept {
            keeper.state = State::Kept { in_danger: level == Level::Danger };
        }
        keeper.skipped = 0;
        Some(log.append(len, &mut start.iter().copied().chain(counts)))
    }
}
