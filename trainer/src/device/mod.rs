//! Talking to boards and emulators.
//!
//! ```text
//! firmware (the table of boards) → image (firmware + model) → drive, or qemu → emulator, virtual_board
//! link_v1 → connection (frames on any byte stream) → emulator, board (on a port) → recorder, kept_alarm
//! ```

mod board;
mod connection;
mod drive;
mod emulator;
mod firmware;
mod image;
mod kept_alarm;
mod link_v1;
mod port;
mod qemu;
mod recorder;
mod refused;
mod replay;
mod virtual_board;

pub use board::{Board, Silent, offer_for};
pub use drive::Outcome as FlashOutcome;
pub use emulator::{Emulator, Profile};
pub use firmware::{EMULATED, Firmware, Machine, REAL, RealBoard, microbit_v2_offer};
pub use image::Image;
pub use kept_alarm::KeptAlarm;
pub use link_v1::UNKNOWN_KEY;
pub use recorder::{CaptureStats, Recorder};
pub use refused::{REFLASH, Refused};
pub use replay::Replay;
pub use virtual_board::VirtualBoard;

pub use crate::interrupt::interrupted;
