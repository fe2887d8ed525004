//! The model file, which `docs/format.md` lays out byte by byte.
//!
//! | module | holds |
//! | --- | --- |
//! | `envelope` | The magic, version, length and CRC round the body. |
//! | `contents` | What a body of any version becomes, and the checks on it. |
//! | `schema` | The serde types that define the body's bytes. |
//! | `read` | The same bytes read in less code. A test holds it to `schema`. |
//! | `version1` | Where version 1 differs. |
//! | `write`, `outline` | For the trainer: a file from its contents, and its size from their shapes. |
//!
//! A new feature block or score term is a variant at the end of its enum, and an arm in `read`.

mod contents;
mod crc;
mod envelope;
#[cfg(feature = "internals")]
mod outline;
mod read;
#[cfg(feature = "internals")]
mod schema;
#[cfg(all(test, feature = "internals"))]
mod tests;
mod version1;
#[cfg(feature = "internals")]
mod write;

pub use contents::{Contents, MAX_FEATURES, Sizes};
pub(crate) use crc::crc32;
pub use envelope::{CRC_LEN, HEADER_LEN, VERSION, stated_len};
pub use read::{File, read};
#[cfg(feature = "internals")]
pub use {
    envelope::{reseal, seal},
    outline::{Outline, TermShape},
    version1::NotInVersion1,
    write::{Buffer, WriteError, write},
};
