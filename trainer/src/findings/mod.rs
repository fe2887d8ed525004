//! What the library has to tell its caller, as values with the numbers in them.
//!
//! The sentences for them, which are their `Display`, are in `commands::wording`.

mod lesson;

use std::ops::RangeInclusive;

pub use lesson::{LessonDoubt, RefusedLesson};
use misfit_recordings::Recording;

/// A fact about a new model or its training data.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// What the default detector's score is made of.
    Score {
        /// The centres, from the nearest of which the distance is measured.
        centres: usize,
        /// The values in a code.
        code_len: usize,
        /// Whether each feature also has limits in each state.
        has_limits: bool,
    },
    /// The cycle that the window spans.
    Cycle(Cycle),
    /// The data is plainly one of events, so they take the place of windows.
    EventsChosen,
    /// It may be, but has windows.
    EventsLikely,
    /// The share of each channel's variance that the context explains, in the feature that it explains best.
    Explained(Vec<(String, f64)>),
    /// The states that were found, by the share of the windows that each has.
    States(Vec<f64>),
    /// The states in which the machine runs steadily.
    Speeds {
        /// How many there are.
        count: usize,
        /// Whether the speeds between them were to be normal too.
        is_variable: bool,
    },
    /// The recordings that scored highest when held back, each with its median score.
    UnusualRecordings(Vec<(String, f64)>),
    /// What the model catches of the known faults that had no say in choosing it.
    KnownFaults {
        /// The front ends that were compared.
        front_ends: usize,
        /// The windows of those faults.
        windows: usize,
        /// The share of them over the threshold.
        caught: f64,
        /// The same with the default front end, if another was chosen.
        caught_by_default: Option<f64>,
    },
    /// The principal components that PCA kept.
    Variances {
        /// The variance along each, largest first.
        kept: Vec<f64>,
        /// Their share of the total.
        share: f64,
    },
    /// How well the data determines PCA's subspace.
    Subspace {
        /// The directions kept.
        rank: usize,
        /// The covariance's estimated error, in the spectral norm.
        error: f64,
        /// The last kept eigenvalue less the next.
        gap: f64,
        /// A bound on the angle to the true subspace, if the gap is wide enough to give one.
        degrees: Option<f64>,
    },
    /// How near a truncated SVD comes to the data.
    Approximation {
        /// The directions kept.
        rank: usize,
        /// The error's norm over the data's.
        relative_error: f64,
    },
    /// What a truncated SVD saves.
    Compression {
        /// The numbers in the data.
        whole: usize,
        /// The numbers in its two factors.
        factors: usize,
    },
    /// How long a network was trained.
    Epochs {
        /// The epochs that were run.
        done: usize,
        /// The most that were allowed.
        limit: usize,
        /// The one whose weights were kept.
        best: usize,
    },
    /// A variational model's negative evidence lower bound, in nats an example.
    NegativeElbo(f64),
    /// How an imported network turned out to take its input.
    ImportedInput {
        /// What it takes.
        unit: InputUnit,
        /// The order of a window's readings, if it has several rows and several channels.
        order: Option<InputOrder>,
        /// Whether it gives its output in the units of its own scaler.
        is_output_scaled: bool,
    },
    /// How far a model is from the imported network, as a share of the data's deviation.
    ImportedDifference(f64),
    /// The channels that count less in the score, because they drifted.
    Drift(Vec<String>),
    /// The mean squared reconstruction error, in scaled units.
    ReconstructionError {
        /// Before quantizing.
        float: f64,
        /// After it.
        integer: f64,
    },
    /// Several recordings are in states of their own.
    RecordingsDiffer {
        /// How many are.
        unlike: usize,
        /// How many there are in all.
        recordings: usize,
    },
}

/// A course that slow data takes again and again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cycle {
    /// Its length.
    pub rows: usize,
    /// Whether each recording holds one, from its start. Otherwise they follow on.
    pub is_one_a_recording: bool,
}

/// The units in which an imported network takes its features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputUnit {
    /// The sensor's own.
    Readings,
    /// Bytes, brought to 0..1.
    DividedBy255,
    /// Logarithmic features in decibels.
    Decibels,
    /// Logarithmic features with the logarithm undone.
    Amplitudes,
}

/// The order in which a network takes a window's readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputOrder {
    /// `x x x y y y`.
    ByChannel,
    /// `x y x y x y`.
    BySample,
}

/// Some rows of one source.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// The source's name.
    pub source: String,
    /// Each run of rows, counted from 0.
    pub rows: Vec<RangeInclusive<u64>>,
}

/// A reason to doubt a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Warning {
    /// Something in a source was skipped, missing or assumed.
    Reading {
        /// The source's name.
        source: String,
        /// What it was.
        problem: String,
    },
    /// This column may mark faults or mere classes. It was not named as the label, so every row counts as normal.
    UnusedLabel(String),
    /// These channels never changed.
    ConstantChannels(Vec<String>),
    /// These channels' readings pile up at an end of their range.
    ClippedChannels(Vec<String>),
    /// The rows look like samples in time, but had no rate and were taken as separate examples.
    LooksLikeSignal,
    /// Epochs were asked for, but this kind of model is solved in one step.
    EpochsIgnored(&'static str),
    /// The spectrum has room for fewer bands than were asked for.
    FewerBands {
        /// The bands asked for.
        asked: usize,
        /// The bands that the model has.
        made: usize,
    },
    /// Error codes and the like were set aside, with the windows that hold them.
    WildReadings {
        /// How many readings were.
        readings: usize,
        /// The channels that had some.
        channels: Vec<String>,
        /// What they read, ascending.
        values: Vec<f32>,
        /// Their rows.
        places: Vec<Place>,
    },
    /// Windows were left out for a reading that 16 bits cannot hold beside the others.
    OutOfRange {
        /// The source of the first.
        source: String,
        /// The channel of the first.
        channel: String,
        /// How many there were.
        windows: usize,
    },
    /// Windows were left out for being unlike the rest and not recurring.
    SetAside {
        /// How many were.
        windows: usize,
        /// Their share of all.
        share: f64,
        /// Their rows.
        places: Vec<Place>,
    },
    /// This recording is unlike every other, and was learned as normal.
    OddRecording(String),
    /// There are too few independent windows for the threshold to be more than an estimate.
    TooLittleData {
        /// The share of false alarms asked for.
        false_alarms: f64,
        /// About how many more rows would be enough.
        more_rows: f64,
        /// The same as a time, if the rate is known.
        more_seconds: Option<f64>,
        /// Whether there are few because the readings change so slowly.
        wanders: bool,
    },
    /// The data pauses regularly, with these seconds from one burst to the next, but was not read as bursts.
    RegularPauses(f64),
    /// Most of the data is in files that are too short for the alarm to come on in them.
    FilesTooShort {
        /// How many are.
        files: usize,
        /// The anomalous windows that the alarm needs.
        needed: u8,
    },
    /// Normal data is already over an absolute limit.
    OverLimit {
        /// The feature, with its unit.
        feature: String,
        /// The higher level whose limit it passes.
        level: misfit_core::Level,
        /// That limit.
        limit: f64,
        /// The share of the windows that pass it.
        share: f64,
    },
    /// The trained network reconstructs no better than the mean example does.
    LearnedNothing,
    /// The imported network reconstructs the data far worse than its mean does.
    ImportDoesNotFit,
    /// This share of the windows that set a new threshold was over the old one.
    TunedOnAnomalies(f64),
    /// The data for a new threshold hardly scores above this, which most unseen windows did.
    FitsTooWell(f64),
    /// This share of the windows that were relearned is still over the threshold.
    StillAnomalous(f64),
    /// A lesson may have taught the wrong thing.
    Lesson(LessonDoubt),
    /// Codes lay beyond the model's range, and were clipped to it.
    ClippedCodes {
        /// How many did.
        codes: usize,
        /// The largest magnitude of a value.
        reach: f32,
        /// What one count of a device's code stands for.
        step: f32,
    },
}

impl Warning {
    /// What was skipped, missing or assumed in a recording so far.
    pub fn all_of(recording: &Recording) -> Vec<Self> {
        let warning = |problem| Self::Reading { source: recording.name().into(), problem };
        recording.problems().into_iter().map(warning).collect()
    }
}
