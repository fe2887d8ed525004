//! The firmware under QEMU, with its serial port on a pseudo-terminal.

use std::io::{ErrorKind, Read};
use std::time::Instant;

use anyhow::Result;

use super::qemu::{ANSWER_TIMEOUT, Qemu};
use super::{Board, Firmware, Image, interrupted};

/// The firmware under QEMU, with its serial port on a pseudo-terminal. It stops when dropped.
pub struct VirtualBoard {
    qemu: Qemu,
    /// The path to open as a serial port.
    pub port: String,
}

impl VirtualBoard {
    /// Boots an image of [`Firmware::VIRTUAL_BOARD`], passing
    /// further arguments to QEMU, and waits until it answers.
    pub fn start(image: &Image, arguments: &[&str]) -> Result<Self> {
        let machine = Firmware::VIRTUAL_BOARD.board.name;
        let mut qemu = Qemu::start(machine, image, &[&["-serial", "pty"], arguments].concat())?;
        let (mut banner, start) = (Vec::new(), Instant::now());
        while banner.last() != Some(&b'\n') {
            let mut byte = [0];
            match qemu.read(&mut byte) {
                Ok(1) => banner.extend(byte),
                Err(_) if start.elapsed() < ANSWER_TIMEOUT => {}
                _ => return Err(qemu.failure()),
            }
        }
        // As in "char device redirected to /dev/pts/3 (label serial0)".
        let banner = String::from_utf8_lossy(&banner);
        let Some(port) = banner.split(' ').find(|word| word.starts_with('/')) else {
            return Err(qemu.failure());
        };
        Board::open(port).and_then(|mut board| board.status()).map_err(|_| qemu.failure())?;
        qemu.loaded();
        Ok(Self { qemu, port: port.into() })
    }

    /// Runs until the user interrupts it.
    pub fn wait(mut self) -> Result<()> {
        while !interrupted() {
            let ended = match self.qemu.read(&mut [0; 256]) {
                Ok(len) => len == 0,
                Err(error) => error.kind() != ErrorKind::TimedOut,
            };
            // Ctrl-C reaches QEMU too, and perhaps first.
            if let Some(failure) = ended.then(|| self.qemu.failure()).filter(|_| !interrupted()) {
                return Err(failure);
            }
        }
        Ok(())
    }
}
