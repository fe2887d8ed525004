//! Measures how well a model tells anomalous windows from normal ones.
//!
//! An [`Evaluation`] holds the verdicts of the integer model, exactly as a device would give them, beside
//! the truth. [`Figures`] sums them up.

mod breakdown;
mod episodes;
mod evaluation;
mod figures;
mod headlines;
mod kept;
mod outcome;
mod ranking;
mod standing;
mod watch;

pub use breakdown::{AtThreshold, FileFigures};
pub use episodes::{Episode, Episodes, MeanFeatures, Moment};
pub use evaluation::{Evaluation, Track, Truth};
pub use figures::{AtTheEnd, Events, Figures};
pub use headlines::Headline;
pub use kept::{KeptWindow, KeptWindows};
pub use outcome::Outcome;
pub use ranking::Ranking;
pub use standing::Standing;
