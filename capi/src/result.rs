//! What every function returns.

use misfit_core::Error;

/// What came of a call. Errors are negative, and later versions may add some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
#[cfg_attr(not(feature = "app"), allow(dead_code))]
pub enum misfit_result {
    /// Done. From a push: the window is not complete yet.
    MISFIT_OK = 0,
    /// From a push: a window is complete, and its verdict has been written.
    MISFIT_VERDICT = 1,
    /// A pointer is null.
    MISFIT_ERROR_NULL = -1,
    /// A pointer is not aligned for its type.
    MISFIT_ERROR_MISALIGNED = -2,
    /// An array's length, or an index, does not suit the model.
    MISFIT_ERROR_LENGTH = -3,
    /// The memory is smaller than `MISFIT_MEMORY_WORDS`.
    MISFIT_ERROR_MEMORY = -4,
    /// The text did not fit its buffer, and was cut short.
    MISFIT_ERROR_TEXT_CUT = -5,
    /// The bytes do not begin like a model.
    MISFIT_ERROR_NOT_A_MODEL = -6,
    /// The model has a format version that this library does not know.
    MISFIT_ERROR_VERSION = -7,
    /// The model is longer than the bytes given.
    MISFIT_ERROR_TRUNCATED = -8,
    /// The model's checksum does not match, or its parts do not fit together.
    MISFIT_ERROR_DAMAGED = -9,
    /// The model needs a front end that this library was built without.
    MISFIT_ERROR_UNSUPPORTED = -10,
    /// This library does not compute the answer that the trainer stored in the model.
    MISFIT_ERROR_SELF_TEST = -11,
    /// The count size is not a positive number that suits the model's channels.
    MISFIT_ERROR_COUNT_SIZE = -12,
    /// Nothing has been relearned, or the lesson is not over.
    MISFIT_ERROR_NO_BASELINE = -13,
    /// The stored baseline was learned with another model, or fails its checksum.
    MISFIT_ERROR_FOREIGN_BASELINE = -14,
    /// The threshold does not lie from 0.01 to 100.
    MISFIT_ERROR_THRESHOLD = -15,
    /// The stored history is damaged, or is that of another model.
    MISFIT_ERROR_FOREIGN_HISTORY = -16,
    /// The model was trained without a unit, or the channel has no sound window to measure.
    MISFIT_ERROR_NO_VELOCITY = -17,
    /// The model has an old format. Rewrite it with `misfit upgrade`, or export it again.
    MISFIT_ERROR_OLD_VERSION = -18,
    /// The `sensor` of a `misfit_app_config` is not as its comments ask.
    MISFIT_ERROR_SENSOR = -30,
    /// Nor is its `flash`, or there is none and the call needs some.
    MISFIT_ERROR_FLASH = -31,
}

impl From<Error> for misfit_result {
    fn from(error: Error) -> Self {
        match error {
            Error::NotAModel => Self::MISFIT_ERROR_NOT_A_MODEL,
            Error::OldVersion => Self::MISFIT_ERROR_OLD_VERSION,
            Error::UnknownVersion { .. } | Error::UnknownPart { .. } => Self::MISFIT_ERROR_VERSION,
            Error::Truncated { .. } => Self::MISFIT_ERROR_TRUNCATED,
            Error::Damaged | Error::Malformed => Self::MISFIT_ERROR_DAMAGED,
            Error::MemoryTooSmall { .. } => Self::MISFIT_ERROR_MEMORY,
            Error::WrongLength { .. } => Self::MISFIT_ERROR_LENGTH,
            Error::BadCountSize => Self::MISFIT_ERROR_COUNT_SIZE,
            Error::ForeignBaseline => Self::MISFIT_ERROR_FOREIGN_BASELINE,
            Error::BadThreshold => Self::MISFIT_ERROR_THRESHOLD,
            Error::ForeignHistory => Self::MISFIT_ERROR_FOREIGN_HISTORY,
            Error::SelfTestFailed => Self::MISFIT_ERROR_SELF_TEST,
            _ => Self::MISFIT_ERROR_UNSUPPORTED,
        }
    }
}

/// The result of a step that can fail.
pub type Outcome<T = ()> = Result<T, misfit_result>;

/// Lets the body of a C function use `?`.
pub fn attempt(body: impl FnOnce() -> Outcome) -> misfit_result {
    body().err().unwrap_or(misfit_result::MISFIT_OK)
}

/// Refuses an array whose length is not the model's.
pub fn expect_len(found: usize, expected: usize) -> Outcome {
    if found == expected { Ok(()) } else { Err(misfit_result::MISFIT_ERROR_LENGTH) }
}
