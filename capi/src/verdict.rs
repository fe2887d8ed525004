//! The verdict, with a layout that C can rely on.

use misfit_core::{Level, Score, Status, Verdict};

use crate::pointer;
use crate::result::Outcome;
use crate::result::misfit_result::MISFIT_ERROR_LENGTH;

/// The score at the threshold, for every model: scores have 16 fraction bits.
#[allow(dead_code, reason = "it is for the header")]
pub const MISFIT_THRESHOLD: u32 = 65536;

/// Whether a window's samples could be trusted. Later versions may add faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum misfit_status {
    /// The window was scored as usual.
    MISFIT_STATUS_OK = 0,
    /// The window was taken as an example of the new normal.
    MISFIT_STATUS_LEARNING = 1,
    /// A reading was NaN or infinite, or counts came before `misfit_set_count_size`.
    MISFIT_STATUS_INVALID = 2,
    /// A channel has not changed for far longer than ever in training.
    MISFIT_STATUS_FROZEN = 3,
    /// Samples were lost just before this one.
    MISFIT_STATUS_GAP = 4,
    /// A reading was at least eight times as far out as any in training.
    MISFIT_STATUS_OUT_OF_RANGE = 5,
    /// A context channel is far outside its training, so the window was not judged. This is no fault.
    MISFIT_STATUS_UNKNOWN_CONTEXT = 6,
}

/// A `rise` of one decibel.
#[allow(dead_code, reason = "it is for the header")]
pub const MISFIT_DECIBEL: u8 = 4;

/// How bad the machine is. The levels are in order, so they can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum misfit_level {
    /// It fits the training.
    MISFIT_LEVEL_NORMAL = 0,
    /// It has differed for some time, but nothing has grown much. Note it.
    MISFIT_LEVEL_CHANGED = 1,
    /// A band has stayed 6 dB up, or the RMS or velocity 3 dB; or knocks keep coming. Plan a visit.
    MISFIT_LEVEL_WARNING = 2,
    /// The RMS or velocity has doubled, or a band has risen by 18 dB. Act now.
    MISFIT_LEVEL_DANGER = 3,
}

impl From<Level> for misfit_level {
    fn from(level: Level) -> Self {
        match level {
            Level::Normal => Self::MISFIT_LEVEL_NORMAL,
            Level::Changed => Self::MISFIT_LEVEL_CHANGED,
            Level::Warning => Self::MISFIT_LEVEL_WARNING,
            Level::Danger => Self::MISFIT_LEVEL_DANGER,
        }
    }
}

/// What the detector says about one window. `misfit_read_health` has the trend and the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct misfit_verdict {
    /// How badly this window fits, where `MISFIT_THRESHOLD` stands for 1.0.
    pub score: u32,
    /// Whether the score is over the threshold. A sensor fault always is.
    pub anomalous: bool,
    /// Whether something has just happened: a sudden change, a sensor fault, or danger.
    pub alarm: bool,
    /// Whether this window ended a lesson, which is the moment for `misfit_store`.
    pub learned: bool,
    /// Whether the samples could be trusted.
    pub status: misfit_status,
    /// The entries of `cause` in use: none unless `anomalous` or `alarm` is set.
    pub cause_count: u16,
    /// The features behind the latest anomalous window, the largest first. A channel with a fault
    /// is `feature_count` plus its index. `misfit_cause_text` names them.
    pub cause: [u16; 3],
    /// How bad the machine is.
    pub level: misfit_level,
    /// How far anything has been above its normal of late, where `MISFIT_DECIBEL` stands for 1 dB.
    pub rise: u8,
    /// Zero. Later versions may use it.
    pub reserved: [u16; 7],
}

impl misfit_verdict {
    /// The verdict that C holds, without its health. Flags are read as bytes, which may be anything.
    pub(crate) unsafe fn read(from: *const Self) -> Outcome<Verdict> {
        use Status::{Frozen, Gap, Invalid, Learning, OutOfRange, UnknownContext};
        pointer::check(from, 1)?;
        // SAFETY: the header's contract.
        let (score, cause, count, [anomalous, alarm, status]) = unsafe {
            let flags = [&raw const (*from).anomalous, &raw const (*from).alarm]
                .map(|it| it.cast::<u8>().read());
            let status = (&raw const (*from).status).cast::<u8>().read();
            ((*from).score, (*from).cause, (*from).cause_count, [flags[0], flags[1], status])
        };
        let statuses = [Status::Ok, Learning, Invalid, Frozen, Gap, OutOfRange, UnknownContext];
        let mut verdict = Verdict::default();
        (verdict.score, verdict.anomalous, verdict.alarm) =
            (Score::from_bits(score), anomalous != 0, alarm != 0);
        verdict.status = statuses.get(usize::from(status)).copied().unwrap_or(Invalid);
        verdict.cause =
            cause.get(..count.into()).ok_or(MISFIT_ERROR_LENGTH)?.iter().copied().collect();
        Ok(verdict)
    }

    pub(crate) fn new(verdict: Verdict, still_learning: bool) -> Self {
        let (mut cause, mut cause_count) = ([0; _], 0);
        for (slot, index) in cause.iter_mut().zip(verdict.cause.features()) {
            (*slot, cause_count) = (index, cause_count + 1);
        }
        Self {
            score: verdict.score.to_bits(),
            anomalous: verdict.anomalous,
            alarm: verdict.alarm,
            learned: verdict.status == Status::Learning && !still_learning,
            status: match verdict.status {
                Status::Ok => misfit_status::MISFIT_STATUS_OK,
                Status::Learning => misfit_status::MISFIT_STATUS_LEARNING,
                Status::Frozen => misfit_status::MISFIT_STATUS_FROZEN,
                Status::Gap => misfit_status::MISFIT_STATUS_GAP,
                Status::OutOfRange => misfit_status::MISFIT_STATUS_OUT_OF_RANGE,
                Status::UnknownContext => misfit_status::MISFIT_STATUS_UNKNOWN_CONTEXT,
                _ => misfit_status::MISFIT_STATUS_INVALID,
            },
            cause_count,
            cause,
            level: verdict.level.into(),
            rise: verdict.rise.to_bits(),
            reserved: [0; _],
        }
    }
}
