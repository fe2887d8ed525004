//! The USB drive through which a board's DAPLink interface chip programs it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use super::RealBoard;

impl RealBoard {
    /// The mounted drives of this board and of its lookalikes.
    pub fn find_drives(&self) -> Vec<PathBuf> {
        let is_known = |id| self.ids.contains(&id) || self.lookalike(id).is_some();
        mount_points().into_iter().filter(|path| board_id(path).is_some_and(is_known)).collect()
    }

    /// Programs the board with the text of an Intel HEX file.
    pub fn copy_to(&self, drive: &Path, hex: &str) -> Result<()> {
        let (name, title, id) = (drive.display(), self.title, board_id(drive));
        if let Some(other) = id.and_then(|id| self.lookalike(id)) {
            bail!("{name} is a {other}, which has another chip; this firmware needs a {title}");
        }
        ensure!(id.is_some_and(|id| self.ids.contains(&id)), "{name} is not a {title}'s drive");
        // The drive programs whatever is written to it as it comes, so there is nothing to rename.
        let copy = || {
            let mut file = fs::File::create(drive.join("misfit.hex"))?;
            file.write_all(hex.as_bytes())?;
            file.sync_all()
        };
        copy().with_context(|| format!("cannot copy the firmware to {name}"))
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
    let details = fs::read_to_string(drive.join("DETAILS.TXT")).ok()?;
    u16::from_str_radix(details.split_once("Unique ID: ")?.1.get(..4)?, 16).ok()
}
