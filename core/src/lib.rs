#![doc = include_str!("../README.md")]
//!
//! # Inside
//!
//! ```text
//! readings → window → features → scale → network → score → search → rise → watch → verdict
//!            └── front_end ──┘           └─ back_end ──┘
//! ```
//!
//! Each stage is a module of that name, which uses only the stages before it. The trainer runs
//! `front_end`, `scale` and `back_end` by themselves. `format` reads the stages'
//! parameters, `model` holds them, in flash, and `detector` holds their state, in memory that the
//! caller lends. `learn` finds states in the stream. `plan` resolves a model before the firmware is linked.
//! In a model that has one, `context` comes before `scale`.
//!
//! | Cargo feature | adds |
//! | --- | --- |
//! | `stats`, `spectrum`, `mel`, `velocity`, `envelope`, `segments` | The front ends; all on by default. A model that needs a missing one is refused by name. |
//! | `convolution` | Imported networks that are more than dense layers; on by default. |
//! | `events`, `context` | Models that were trained with `--events` or `--context`; on by default. |
//! | `fft16` | The smallest part of `spectrum`: the 16-bit FFT, for frames of up to 256 samples. |
//! | `learn` | [`Detector::learn`], and models that have learned states; on by default. |
//! | `migrate` | Model files and lessons that earlier releases stored; on by default. |
//! | `dsp` | The DSP kernel on a Cortex-M33. Other Cortex-M chips get their kernel unasked. |
//! | `link` | The messages between a board and the `misfit` command. |
//! | `defmt` | `defmt::Format` for verdicts and errors. |

#![cfg_attr(not(test), no_std)]
// Parts of the stages serve only the trainer. The build with `internals` still finds dead code.
#![cfg_attr(not(feature = "internals"), allow(dead_code, unused_imports))]

#[cfg(tuned)]
#[macro_use]
#[allow(unused_macros, reason = "which are used depends on the CPU")]
mod assembly;

mod back_end;
mod change;
mod context;
mod detector;
mod encoding;
mod error;
mod features;
mod format;
mod front_end;
mod learn;
mod level;
#[cfg(feature = "link")]
pub mod link;
mod memory;
#[cfg(feature = "migrate")]
pub mod migrate;
mod model;
mod multiply;
mod network;
mod packed;
#[doc(hidden)]
pub mod plan;
mod rise;
mod rounded;
mod scale;
mod score;
mod search;
mod verdict;
mod watch;
mod window;

pub use change::{Change, Changes};
pub use detector::{Detector, Draw, LessonOutcome, LessonReport};
pub use error::Error;
pub use level::{Level, Rise};
pub use model::Model;
pub use verdict::{Cause, Health, Score, Status, Verdict};
#[doc(hidden)]
pub use {detector::Summary, window::Count};

/// The pipeline's stages one by one, for the trainer and firmware of exactly this version.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::back_end::{BackEnd, Outcome};
    pub use crate::context::{Context, Head};
    pub use crate::detector::{
        Stage, added_states, baseline_in_use, build, features_in_units, is_beyond_scale,
        known_answer, overall_rise, push_profiled, push_wired_profiled, scaled_features,
    };
    pub use crate::encoding::{List, Record, Records};
    pub use crate::format::envelope::{CRC_LEN, HEADER_LEN, VERSION, seal};
    pub use crate::format::{Contents, MAX_FEATURES, Outline, TermShape, lesson_key, write};
    pub use crate::front_end::FrontEnd;
    pub use crate::learn::offset_tolerance;
    pub use crate::memory::Arena;
    pub use crate::model::in_units;
    pub use crate::scale::{Scale, scale_features, scale_round_centres};
    pub use crate::score::{
        Centres, Codebook, Coded, Learned, Limit, Measurement, Minifloat, Paths, RADIUS_BITS,
        Scoring, States, WEIGHT_BITS, energy, furthest, largest,
    };
    pub use crate::watch::{AlarmRule, Bound, Bounds, Trend, TrendRule};
    pub use crate::window::{
        Channel, Columns, Count, Fault, MAX_CHANNELS, MAX_SAMPLES, Sampling, Window,
    };
    #[cfg(feature = "index")]
    pub use crate::{detector::lend_index, score::Index};

    /// What a checked model holds.
    pub fn contents<'m, 'a>(model: &'m crate::Model<'a>) -> &'m Contents<'a> {
        &model.contents
    }

    pub mod features {
        pub use crate::features::*;
    }
    pub mod network {
        pub use crate::network::*;
    }
}
