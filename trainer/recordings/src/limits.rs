//! How much a file may ask of the reader. Within these bounds, cost is linear in its size.

/// Values in one line, array row or image.
pub const COLUMNS: usize = 65_536;
/// Values in one line of a log.
pub const LOG_VALUES: usize = 8_192;
/// Bytes in one line of text.
pub const LINE_BYTES: usize = 4 << 20;
/// Lines searched for the start of the data.
pub const HEAD_LINES: usize = 1_000;
/// Bytes that a gzip file may expand to.
pub const DECOMPRESSED_BYTES: u64 = 2 << 30;
/// Bytes of a file that cannot be streamed: a workbook, a long table, JSON and the like.
pub const HELD_BYTES: u64 = 256 << 20;
/// A reading of a slow sensor stands for this many of its usual steps. After that it is missing, so
/// that a dead sensor does not pass for a steady one.
pub const HELD_STEPS: usize = 10;
