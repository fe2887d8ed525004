//! Reading users' files.
//!
//! ```text
//! source → format → table of cells → columns → clock → rows
//! ```
//!
//! A format only turns bytes into a table. Which columns are sensors, and what the time column
//! says, is decided once for all formats, and nothing after [`Recording`] knows the format.

mod clock;
mod columns;
mod formats;
mod limits;
mod options;
mod recording;
mod roles;
mod source;
mod table;
mod tally;
#[cfg(test)]
mod tests;
mod time_unit;

pub use columns::{LeftOut, Wanted};
pub use options::ReadOptions;
pub use recording::{Follows, Layout, Recording, Row};
pub use source::{Source, sources};
pub use time_unit::TimeUnit;
