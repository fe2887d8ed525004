//! Views of values that stay in a model file's bytes. They know nothing of what the values mean;
//! `format` does.

mod crc;
mod cursor;
mod list;
mod records;

pub(crate) use crc::crc32;
#[cfg(feature = "migrate")]
pub(crate) use crc::extend_crc32;
pub use cursor::Cursor;
pub use list::{Item, List};
pub use records::{Record, Records};
