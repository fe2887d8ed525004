//! One channel's window of samples becomes that channel's features, block by block.
//!
//! ```text
//! samples ─┬─ as they are ─────────────────────────┬─ features
//!          ├─ statistics, or segments ─────────────┤
//!          ├─ envelope, or velocity ───────────────┤
//!          └─ frames → fft → fold → log ───────────┘
//! ```
//!
//! It is all integer arithmetic, and every CPU gives the same bits. Logarithms are taken as if
//! noise of half a count RMS had been added to the samples. That is the most that a flicker of one
//! count can amount to, so a flicker moves no feature far and a constant window is finite.

mod bands;
mod block;
mod envelope;
mod event;
mod exp;
mod feature;
mod fft;
mod fft16;
mod fold;
mod kernels;
mod kind;
mod log;
mod moments;
mod passes;
mod recipe;
mod segments;
#[cfg(feature = "internals")]
mod spacing;
mod spectrum;
mod statistics;
mod steps;
#[cfg(all(test, feature = "stats", feature = "mel"))]
mod tests;
mod velocity;

pub use block::{Block, ChannelSizes};
pub use envelope::Envelope;
pub(crate) use event::{Course, TRIGGER_WORDS};
pub use event::{Event, EventRule};
pub(crate) use exp::exp2;
pub use feature::{Feature, LEVEL_ONE, LOG_ONE};
pub(crate) use fft16::{MAX_FRAME as MAX_FFT16_FRAME, Rotations};
pub(crate) use kernels::{Job, Kernels};
pub(crate) use kind::{DOUBLING, Kind, Kinds};
pub(crate) use log::{log2, log2_each};
pub use recipe::Recipe;
pub use spectrum::{BandShape, Fft, Frames, Spectrum};
pub use statistics::Statistics;
pub(crate) use steps::{Step, Steps};
pub use velocity::Velocity;
#[cfg(feature = "internals")]
pub use {
    fft::real_fft,
    spacing::Spacing,
    spectrum::{MAX_FRAME, MAX_STATE_WORDS, MIN_FRAME},
};
