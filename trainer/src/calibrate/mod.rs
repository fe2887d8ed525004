//! From the scores of unseen normal windows to a threshold and an alarm rule.
//!
//! `held_back` gets the scores, from the fits that lack the windows which they score.
//! `margins` balances the default detector's states and limits on them.
//! `threshold` holds the whole policy, for training, tuning and adapting alike.
//! `trend` and `standstill` do the same for the slow time scale.

mod absolute_limit;
mod alarm;
mod by_hand;
mod held_back;
mod levels;
mod margins;
pub(crate) mod standstill;
mod tail;
mod threshold;
mod timing;
pub(crate) mod trend;

pub use absolute_limit::AbsoluteLimit;
pub(crate) use held_back::HeldBack;
pub use levels::Calibration;
pub(crate) use threshold::NormalScores;
pub use threshold::{AlarmOptions, Threshold};
pub use timing::{AlarmRate, Pace, Timing};
