//! The model file, which `docs/format.md` lays out byte by byte.
//!
//! | module | holds |
//! | --- | --- |
//! | `envelope` | The magic, version, length and CRC round the body. |
//! | `contents` | What the body holds, and the checks on it. |
//! | `schema` | The serde types that define the body's bytes. |
//! | `read` | The same bytes read in less code. A test holds it to `schema`. |
//! | `write`, `outline` | For the trainer: a file from its contents, and its size from their shapes. |
//!
//! The format grows by tags. A new feature block or part is a variant at the end of its enum, and
//! an arm in `read`.

mod contents;
pub mod envelope;
#[cfg(feature = "internals")]
mod outline;
mod read;
#[cfg(feature = "internals")]
mod schema;
#[cfg(all(test, feature = "internals"))]
mod tests;
#[cfg(feature = "internals")]
mod write;

pub use contents::{ALIGNMENT, Contents, MAX_FEATURES, Sizes};
pub(crate) use read::read;
#[cfg(feature = "migrate")]
pub(crate) use read::{LESSON_KEY_TAG, sampling};
#[cfg(feature = "internals")]
pub use {
    outline::{Outline, TermShape},
    write::{Buffer, lesson_key, write},
};
