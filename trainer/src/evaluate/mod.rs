//! Measures how well a model tells anomalous windows from normal ones.
//!
//! A [`Run`] holds the verdicts of the integer model, exactly as a device would give them, beside
//! the truth. [`Figures`] sums them up.

mod figures;
mod headlines;
mod ranking;
mod run;
mod specimens;

pub use figures::{Events, Figures};
pub use headlines::Headline;
pub use ranking::Ranking;
pub use run::{Outcome, Run, Track, Truth};
pub use specimens::{Specimen, Specimens};
