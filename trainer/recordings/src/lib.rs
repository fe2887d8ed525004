//! Reading users' files and tables.
//!
//! ```text
//! source → format → table of cells → preview → long table widened → columns → clock → rows
//! ```
//!
//! A format only turns bytes into a table. Which columns are sensors, and what the time column
//! says, is decided once for all formats from a preview of the first rows, and nothing after
//! [`Recording`] knows the format.
//!
//! This crate serves the `misfit` command, and changes without notice.

mod bursts;
mod clock;
mod columns;
mod count_size;
mod formats;
mod layout;
mod limits;
mod long;
mod names;
mod options;
mod order;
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
mod unsigned;
mod wording;

pub use bursts::{Stamp, Succession, date_in, regular_period};
pub use columns::{LeftOut, Wanted};
pub use formats::memory::MemoryTable;
pub use layout::Layout;
pub use options::{DateOrder, ReadOptions, seconds};
pub use order::{PlaceInTime, in_time_order, reading_order};
pub use other_sensors::Origin;
pub use recording::{Follows, Recording, Row};
pub use roles::Role;
pub use source::{Source, files_below, sources};
pub use time_unit::{Start, TimeUnit};
pub use unit::{Accelerations, FileScale, StatedUnit, Unit};
pub use wording::{count, list};
