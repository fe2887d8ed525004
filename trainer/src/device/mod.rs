//! Talking to boards and emulators.
//!
//! ```text
//! image (firmware + model) → Intel HEX, or qemu → emulator, virtual_board
//! connection (frames on any byte stream) → emulator, board (a serial port) → recorder
//! ```

mod board;
mod connection;
mod emulator;
mod explain;
mod image;
mod interrupt;
mod qemu;
mod recorder;
mod replay;
mod virtual_board;

pub use board::Board;
pub use emulator::{Emulator, Profile};
pub use explain::{counters_text, explain, fault_text};
pub use image::{Firmware, Image, microbit_v2_offer};
pub use interrupt::interrupted;
pub use recorder::{Recorder, Tally};
pub use replay::Replay;
pub use virtual_board::VirtualBoard;
