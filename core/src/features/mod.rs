//! One channel's window of samples becomes that channel's features, block by block.
//!
//! ```text
//! samples ─┬─ as they are ─────────────────────────┬─ features
//!          ├─ statistics ──────────────────────────┤
//!          └─ frames → taper → fft → bands → log ──┘
//! ```
//!
//! It is all integer arithmetic, and every CPU gives the same bits. Logarithms are taken as if
//! noise of half a count RMS had been added to the samples. That is the most that a flicker of one
//! count can amount to, so a flicker moves no feature far and a constant window is finite.

mod bands;
mod block;
mod feature;
mod fft;
mod log;
mod moments;
mod multiply;
mod recipe;
#[cfg(feature = "internals")]
mod spacing;
mod spectrum;
mod statistics;
#[cfg(all(test, feature = "stats", feature = "mel"))]
mod tests;

pub use block::{Block, ChannelSizes};
pub use feature::{Feature, LEVEL_ONE, LOG_ONE};
pub use recipe::Recipe;
pub use spectrum::{BandShape, Frames, Spectrum};
pub use statistics::Statistics;
#[cfg(feature = "internals")]
pub use {
    fft::real_fft,
    spacing::Spacing,
    spectrum::{MAX_FRAME, MIN_FRAME},
};
