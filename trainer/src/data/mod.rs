//! Reading users' files and tables.
//!
//! ```text
//! source → format → table of cells → preview → long table widened → columns → clock → rows
//! ```
//!
//! A format only turns bytes into a table. Which columns are sensors, and what the time column
//! says, is decided once for all formats from a preview of the first rows, and nothing after
//! [`Recording`] knows the format. A
//! [`Dataset`] holds the normal rows of several recordings, for the work that needs them all.

mod bursts;
mod clock;
mod columns;
mod dataset;
mod formats;
mod limits;
mod long;
mod names;
mod options;
mod other_sensors;
mod preview;
mod read_log;
mod recording;
mod roles;
mod source;
mod split_clock;
mod steps;
mod table;
#[cfg(test)]
mod tests;
mod time_unit;
mod unit;

pub use bursts::{Stamp, regular_period};
pub use clock::Start;
pub use columns::{LeftOut, Wanted};
pub use dataset::Dataset;
pub use formats::memory::MemoryTable;
pub use options::ReadOptions;
pub use recording::{Follows, Layout, Recording, Row};
pub use roles::Role;
pub use source::{Source, sources};
pub use time_unit::TimeUnit;
pub use unit::Unit;
