//! States that a device learns from the stream, in one pass and in integers.
//!
//! A state is the mean and the deviation of every feature. Each has its own scaling, so no state
//! can make another less sensitive, whichever comes first.
//!
//! | module | job |
//! | --- | --- |
//! | `observation` | A window's features in 16 bits, on a scale that needs no training. |
//! | `state` | One state: how far a window is from it, and how it takes a window in. |
//! | `learner` | Sorts a lesson's windows into states. |
//! | `distances` | The threshold, from windows that were measured before they were learned from. |

mod distances;
mod dither;
mod learner;
mod observation;
mod state;

pub use dither::Dither;
pub use learner::{LEAST_WINDOWS, Learner};
pub use observation::Observation;
pub use state::State;
