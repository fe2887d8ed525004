//! Finds a machine's states in the stream, in one pass and in integers.
//!
//! | module | job |
//! | --- | --- |
//! | `learner` | Sorts a lesson's windows into states. |
//! | `running_means` | How one state takes a window in. |
//! | `distances` | The threshold, from windows that were measured before they were learned from. |
//! | `tolerance` | How far a sensor's offset may creep. |

mod distances;
mod dither;
mod learner;
mod running_means;
mod tolerance;

pub use distances::{Distances, LEAST_THRESHOLD};
pub use learner::{LEAST_WINDOWS, Learner};
pub use tolerance::offset_tolerance;
