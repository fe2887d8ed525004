//! Talking to boards and emulators.
//!
//! ```text
//! firmware (the table of boards) → image (firmware + model) → drive, or qemu → emulator, virtual_board
//! connection (frames on any byte stream) → emulator, board (on a port) → recorder, kept_alarm
//! ```

mod board;
mod connection;
mod drive;
mod emulator;
mod firmware;
mod image;
mod judged;
mod kept_alarm;
mod lessons;
mod port;
mod qemu;
mod recorder;
mod refused;
mod replay;
mod virtual_board;

pub use board::{Board, offer_for};
pub use drive::Outcome as FlashOutcome;
pub use emulator::{Emulator, Profile};
pub use firmware::{EMULATED, Firmware, Machine, REAL, RealBoard, microbit_v2_offer};
pub use image::Image;
pub use judged::Judged;
pub use kept_alarm::KeptAlarm;
pub use lessons::Learning;
pub use recorder::{CaptureStats, Recorder};
pub use refused::{REFLASH, Refused};
pub use replay::Replay;
pub use virtual_board::VirtualBoard;

pub use crate::interrupt::interrupted;
