//! The USB drive through which a board's DAPLink interface chip programs it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};

use serialport::SerialPortType;

use super::RealBoard;

const HEX_NAME: &str = "misfit.hex";
/// The drive programs a file as it arrives, and is back a few seconds after the last of it.
const REMOUNT_TIME: Duration = Duration::from_secs(10);

/// How a copy that did not plainly fail has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The drive came back with no complaint.
    Programmed,
    /// It did not come back, as on a computer that mounts nothing by itself.
    Unconfirmed,
}

impl RealBoard {
    /// The mounted drives of this board and of its lookalikes.
    pub fn find_drives(&self) -> Vec<PathBuf> {
        let is_known = |id| self.ids.contains(&id) || self.lookalike(id).is_some();
        mount_points().into_iter().filter(|path| board_id(path).is_some_and(is_known)).collect()
    }

    /// The serial port of the board that has this drive. Both state its unique ID.
    pub fn port_of(&self, drive: &Path) -> Option<String> {
        let id = unique_id(drive)?;
        let port = serialport::available_ports().ok()?.into_iter().find(|port| {
            let SerialPortType::UsbPort(usb) = &port.port_type else { return false };
            usb.serial_number.as_ref().is_some_and(|number| number.eq_ignore_ascii_case(&id))
        });
        port.map(|port| port.port_name)
    }

    /// Fails unless the drive programs such a board.
    pub fn check_drive(&self, drive: &Path) -> Result<()> {
        let (name, title, id) = (drive.display(), self.title, board_id(drive));
        if let Some(other) = id.and_then(|id| self.lookalike(id)) {
            bail!("{name} is a {other}, which has another chip; this firmware needs a {title}");
        }
        ensure!(id.is_some_and(|id| self.ids.contains(&id)), "{name} is not a {title}'s drive");
        // The bootloader states the same ID, but what it programs is the interface chip itself.
        ensure!(
            !details(drive).is_some_and(|text| text.contains("Daplink Mode: Bootloader")),
            "{name} is the board's MAINTENANCE drive; unplug the board, and plug it in without \
             pressing its reset button"
        );
        Ok(())
    }

    /// Programs the board with the text of an Intel HEX file.
    pub fn copy_to(&self, drive: &Path, hex: &str) -> Result<Outcome> {
        self.check_drive(drive)?;
        let (name, earlier_failure) = (drive.display(), failure(drive));
        // The drive programs whatever is written to it as it comes, so there is nothing to rename.
        let copy = || {
            let mut file = fs::File::create(drive.join(HEX_NAME))?;
            file.write_all(hex.as_bytes())?;
            file.sync_all()
        };
        copy().with_context(|| format!("cannot copy the firmware to {name}"))?;

        // The drive then leaves, and comes back without the file, and with FAIL.TXT if it failed.
        let deadline = Instant::now() + REMOUNT_TIME;
        loop {
            let is_back = !drive.join(HEX_NAME).exists() && details(drive).is_some();
            match failure(drive) {
                Some(reason) if is_back || Some(&reason) != earlier_failure.as_ref() => bail!(
                    "the board did not take the firmware ({reason}); plug it in again and repeat"
                ),
                _ if is_back => return Ok(Outcome::Programmed),
                _ if Instant::now() > deadline => return Ok(Outcome::Unconfirmed),
                _ => thread::sleep(Duration::from_millis(100)),
            }
        }
    }

    fn lookalike(&self, id: u16) -> Option<&'static str> {
        self.lookalikes.iter().find(|(ids, _)| ids.contains(&id)).map(|&(_, name)| name)
    }
}

/// Where Linux desktops, macOS and Windows put a USB drive.
fn mount_points() -> Vec<PathBuf> {
    let user = env::var("USER").unwrap_or_default();
    let parents = [&format!("/media/{user}"), &format!("/run/media/{user}"), "/media", "/Volumes"];
    let mounts =
        parents.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let letters = ('D'..='Z').filter(|_| cfg!(windows)).map(|letter| format!("{letter}:\\").into());
    mounts.chain(letters).collect()
}

/// The kind of board: the first four hexadecimal digits of the unique ID in DETAILS.TXT.
fn board_id(drive: &Path) -> Option<u16> {
    u16::from_str_radix(unique_id(drive)?.get(..4)?, 16).ok()
}

fn unique_id(drive: &Path) -> Option<String> {
    Some(details(drive)?.split_once("Unique ID: ")?.1.split_whitespace().next()?.into())
}

fn details(drive: &Path) -> Option<String> {
    fs::read_to_string(drive.join("DETAILS.TXT")).ok()
}

/// The first line of FAIL.TXT, which says why the last file was not programmed.
fn failure(drive: &Path) -> Option<String> {
    let text = fs::read_to_string(drive.join("FAIL.TXT")).ok()?;
    Some(text.lines().next().unwrap_or_default().trim_start_matches("error: ").into())
}
