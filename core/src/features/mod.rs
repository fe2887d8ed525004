//! The front end: one channel's window of samples becomes that channel's features.
//!
//! ```text
//! samples ─┬─ statistics ──────────────────────┬─ features
//!          └─ frames → taper → fft → bands → log
//! ```
//!
//! It is all integer arithmetic, and every CPU gives the same bits. Logarithms are taken as if
//! noise of half a count RMS had been added to the samples. That is the most that a flicker of one
//! count can amount to, so a flicker moves no feature far and a constant window is finite.

#[cfg(feature = "spectrum")]
mod bands;
#[cfg(feature = "spectrum")]
mod fft;
#[cfg(any(feature = "stats", feature = "spectrum"))]
mod log;
#[cfg(any(feature = "stats", feature = "spectrum"))]
mod moments;
#[cfg(any(feature = "stats", feature = "spectrum"))]
mod multiply;
mod recipe;
#[cfg(feature = "internals")]
mod spacing;
mod spectrum;
#[cfg(feature = "stats")]
mod statistics;
#[cfg(all(test, feature = "stats", feature = "mel"))]
mod tests;

#[cfg(all(feature = "internals", feature = "spectrum"))]
pub use fft::real_fft;
pub use recipe::{Feature, Recipe, Statistics};
pub use spectrum::{Frames, Shape, Spectrum};
#[cfg(feature = "internals")]
pub use {
    spacing::Spacing,
    spectrum::{MAX_FRAME, MIN_FRAME},
};

/// One count of [`Feature::Level`].
pub const LEVEL_ONE: i32 = 1 << 8;
/// A doubling of a logarithmic feature: 6.02 dB of RMS, peak or band.
pub const LOG_ONE: i32 = 1 << 16;
