//! Why a model, a buffer or a stored baseline was refused.

use core::fmt;

/// Why a model, a buffer or a stored baseline was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not begin like a misfit model.
    NotAModel,
    /// The file has a format version that this build does not know.
    UnknownVersion {
        /// The file's version.
        found: u16,
    },
    /// The file ends early.
    Truncated {
        /// The length that its header states, in bytes.
        needed: usize,
    },
    /// The checksum does not match the contents.
    Damaged,
    /// The checksum matches, but a length, shape or shift inside is impossible.
    Malformed,
    /// The model needs a part of `misfit-core` that this build leaves out.
    MissingFeature {
        /// The name of the Cargo feature.
        name: &'static str,
    },
    /// The working memory is too small.
    MemoryTooSmall {
        /// The size that works, in bytes.
        needed: usize,
    },
    /// A slice has another length than the model's.
    WrongLength {
        /// The length that works.
        expected: usize,
    },
    /// The size of a sensor count is not a positive number that suits the model's channels.
    BadCountSize,
    /// The operation needs a variational model.
    NotVariational,
    /// The stored baseline was learned with another model, or fails its checksum.
    ForeignBaseline,
    /// This build does not compute the answer that the trainer stored in the model.
    SelfTestFailed,
    /// The file is intact, but has a kind of part that only a later build knows.
    UnknownPart {
        /// What it is a kind of, such as `score term`.
        part: &'static str,
        /// The kind's number in the file.
        tag: u32,
    },
    /// The threshold does not lie from 0.01 to 100.
    BadThreshold,
    /// The stored history is damaged, or is that of another model.
    ForeignHistory,
    /// The file has a format version that devices no longer read. `misfit upgrade` rewrites it.
    OldVersion,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAModel => f.write_str("not a misfit model"),
            Self::UnknownVersion { found } => {
                write!(f, "format version {found} is unknown to this build")
            }
            Self::OldVersion => {
                f.write_str("its format is an old one; rewrite it with `misfit upgrade`")
            }
            Self::Truncated { needed } => write!(f, "truncated: it needs {needed} bytes"),
            Self::Damaged => f.write_str("damaged: the checksum does not match"),
            Self::Malformed => f.write_str("malformed: its parts do not fit together"),
            Self::MissingFeature { name } => {
                write!(f, "it needs the `{name}` feature, which this build leaves out")
            }
            Self::MemoryTooSmall { needed } => {
                write!(f, "it needs {needed} bytes of working memory")
            }
            Self::WrongLength { expected } => write!(f, "expected {expected} values"),
            Self::BadCountSize => f.write_str("the count size does not suit the model's channels"),
            Self::NotVariational => f.write_str("it is not a variational model"),
            Self::ForeignBaseline => {
                f.write_str("the baseline is damaged or belongs to another model")
            }
            Self::SelfTestFailed => f.write_str("the known-answer test failed"),
            Self::UnknownPart { part, tag } => write!(f, "{part} {tag} is unknown to this build"),
            Self::ForeignHistory => {
                f.write_str("the history is damaged or belongs to another model")
            }
            Self::BadThreshold => f.write_str("the threshold must lie from 0.01 to 100"),
        }
    }
}

impl core::error::Error for Error {}

/// Turns a failed consistency check into [`Error::Malformed`].
pub fn require(holds: bool) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Malformed) }
}
