//! The misfit application for any board.
//!
//! A board's binary sets up its peripherals and hands them to [`run`], which samples the sensor,
//! scores each window, raises the alarm and answers the `misfit` command. `docs/porting.md` shows
//! how to write such a binary.
//!
//! | module | job | built on |
//! | --- | --- | --- |
//! | `app` | the main loop, and the answer to each request | the rest, embedded-io |
//! | [`sensor`] | the [`Sensor`] trait and its implementations | embedded-hal |
//! | `store` | records that survive a power cut: models, baselines and alarms | embedded-storage |
//! | `board` | the [`Board`] trait: clock, sleep, lights and buttons | |
//! | `panel`, `buttons` | an LED matrix, an alarm pin and two buttons | embedded-hal |
//! | `regions` | the flash and RAM that a linker script sets aside | feature `cortex-m` |
//! | `qemu` | what the emulated boards share | feature `qemu` |

#![cfg_attr(not(test), no_std)]

/// Logs through defmt where there is a logger, as on a microcontroller.
macro_rules! log {
    ($format:literal $(, $value:expr)*) => {{
        #[cfg(feature = "defmt")]
        defmt::info!($format $(, $value)*);
        #[cfg(not(feature = "defmt"))]
        let _ = ($(&$value,)*);
    }};
}

mod app;
mod board;
mod buttons;
mod panel;
#[cfg(feature = "qemu")]
#[doc(hidden)]
pub mod qemu;
#[cfg(feature = "cortex-m")]
pub mod regions;
pub mod sensor;
mod store;

pub use app::{Hardware, run, run_in_passes};
pub use board::{Board, Button, Condition, is_signed};
pub use panel::Panel;
pub use sensor::Sensor;
pub use store::Slot;
pub use store::alarm_log::{AlarmLog, AlarmRing};
