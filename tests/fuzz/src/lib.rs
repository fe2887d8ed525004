//! What must hold for any bytes at all. Each module's `exercise` panics if it does not, and tells
//! whether the bytes were accepted. The end-to-end tests call them too, from a fixed seed.

pub mod link;
pub mod model;
pub mod network;
pub mod reader;
