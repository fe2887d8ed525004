//! The table of boards: every image that `misfit` carries, and what the host must know to use it.
//!
//! Addresses and sizes are not here. An image states them itself, in the symbols of its memory map.

use std::ops::RangeInclusive;
use std::{env, fs, path::Path};

use anyhow::{Context, Result};
use misfit_core::link::{Offer, Range};

use super::Image;
use crate::quantize::Cpu;

/// Names a folder of images to use in place of the ones that are built in.
const FOLDER_VARIABLE: &str = "MISFIT_FIRMWARE";

/// A binary of `misfit-firmware`, and the `board` that it runs on.
#[derive(Clone, Copy, Debug)]
pub struct Firmware<B> {
    /// The name of the binary.
    pub name: &'static str,
    /// A [`Machine`] or a [`RealBoard`].
    pub board: B,
    /// `cargo xtask images` rebuilds these.
    built_in: &'static [u8],
}

/// A board that QEMU emulates.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// QEMU's name for it.
    pub name: &'static str,
    /// The processor that its firmware is built for.
    pub cpu: Cpu,
    /// The rate of its SysTick timer, which a profile counts in.
    pub clock_hz: f64,
}

/// A board that is programmed by copying a file to its USB drive.
#[derive(Clone, Debug)]
pub struct RealBoard {
    /// What its maker calls it.
    pub title: &'static str,
    /// The label of its drive.
    pub drive_label: &'static str,
    /// The board IDs that its drive may state.
    pub ids: RangeInclusive<u16>,
    /// Boards whose drive looks the same but which have another chip, by their IDs and name.
    pub lookalikes: &'static [(RangeInclusive<u16>, &'static str)],
    /// What its sensors will offer, so that `flash` can refuse a model before the board does.
    pub offers: fn() -> Vec<Offer>,
}

macro_rules! firmware {
    ($name:literal, $board:expr) => {
        Firmware {
            name: $name,
            board: $board,
            built_in: include_bytes!(concat!("../../images/", $name, ".elf")),
        }
    };
}

const MPS2_AN386: Machine = Machine { name: "mps2-an386", cpu: Cpu::M4, clock_hz: 25e6 };

/// The firmware of `misfit emulate`. Of two for one CPU, the one with less memory comes first.
pub static EMULATED: [Firmware<Machine>; 4] = [
    firmware!("microbit", Machine { name: "microbit", cpu: Cpu::M0, clock_hz: 16e6 }),
    // A Cortex-M3, which runs Cortex-M0 code and has room for large models.
    firmware!("mps2-an385", Machine { name: "mps2-an385", cpu: Cpu::M0, clock_hz: 25e6 }),
    firmware!("mps2-an386", MPS2_AN386),
    firmware!("mps3-an547", Machine { name: "mps3-an547", cpu: Cpu::M55, clock_hz: 32e6 }),
];

impl Firmware<Machine> {
    /// The firmware of `misfit virtual-board`, with a sensor and a serial port.
    pub const VIRTUAL_BOARD: Self = firmware!("virtual-board", MPS2_AN386);
}

/// The firmware of `misfit flash`, the default first.
pub static REAL: [Firmware<RealBoard>; 1] = [firmware!(
    "microbit-v2",
    RealBoard {
        title: "BBC micro:bit v2",
        drive_label: "MICROBIT",
        // Every micro:bit's ID begins with 99. The v2 starts at 9903, and each revision adds one.
        ids: 0x9903..=0x99ff,
        lookalikes: &[(0x9900..=0x9902, "micro:bit v1")],
        offers: || vec![microbit_v2_offer(), microphone_offer()],
    }
)];

/// What the firmware's `Lsm303agr` offers. A test of the firmware compares the two.
pub fn microbit_v2_offer() -> Offer {
    let ranges = [(2.0, 3900.0), (4.0, 7820.0), (8.0, 15630.0), (16.0, 46900.0)]
        .map(|(g, micros_per_count)| Range { full_scale: Some(g), micros_per_count });
    let rates_hz = [400.0, 1.0, 10.0, 25.0, 50.0, 100.0, 200.0, 1344.0];
    Offer::new(&["x", "y", "z"], "g", &rates_hz, &ranges)
}

/// What the micro:bit's microphone offers. The test in Renode compares the two.
fn microphone_offer() -> Offer {
    let range = Range { full_scale: Some(1.0), micros_per_count: 1e6 / 8192.0 };
    Offer::new(&["sound"], "FS", &[16_000.0], &[range])
}

impl<B> Firmware<B> {
    /// The built-in image, or the one in the folder that `MISFIT_FIRMWARE` names.
    pub fn image(&self) -> Result<Image> {
        match env::var_os(FOLDER_VARIABLE) {
            Some(folder) => self.image_in(Path::new(&folder)),
            None => Image::new(self.built_in.into()),
        }
    }

    /// The image in a folder that `cargo xtask images` filled.
    pub fn image_in(&self, folder: &Path) -> Result<Image> {
        let path = folder.join(self.name).with_extension("elf");
        let image = fs::read(&path).map_err(Into::into).and_then(|elf| Image::new(elf.into()));
        image.with_context(|| format!("cannot use the firmware {}", path.display()))
    }
}
