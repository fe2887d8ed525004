//! From the scores of unseen normal windows to a threshold and an alarm rule.
//!
//! `held_back` gets the scores, by fitting and quantizing without the windows that it scores.
//! `threshold` holds the whole policy, for training, tuning and adapting alike.

mod alarm;
pub(crate) mod held_back;
mod levels;
mod tail;
mod threshold;
mod timing;

pub use alarm::onsets_per_window;
pub use levels::Calibration;
pub(crate) use threshold::NormalScores;
pub use threshold::{AlarmOptions, Threshold};
pub use timing::Timing;
