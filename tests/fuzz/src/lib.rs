//! What must hold for any bytes at all. Each module's `exercise` panics if it does not, and tells
//! whether the bytes were accepted. `tests/tests/damage.rs` calls them too, from a fixed seed.

pub mod link;
pub mod model;
pub mod reader;
