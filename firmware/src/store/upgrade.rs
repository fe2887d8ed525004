//! A model of an earlier format, in the flash of a board that has been given new firmware.

use misfit_core::link::{Refusal, split_model};
use misfit_core::migrate::Upgrade;
use misfit_core::{Error, Model};

use super::Slot;

/// Writes the newest intact model anew if its format is old, as an update would: into the other
/// slot, and sealed last. So after a power cut the next boot does it again. Its lessons still fit.
#[inline(never)] // Its stack is free again before the application starts.
pub fn upgrade_model<S: Slot>(slots: &mut [S; 2]) -> Result<(), Refusal> {
    let is_old = |file: &[u8]| matches!(Model::parse(file), Err(Error::OldVersion));
    let is_intact = |record: &[u8]| match is_old(record) {
        true => Upgrade::of(record).is_ok(),
        false => Model::parse(split_model(record).0).is_ok(),
    };
    let (newest, mut spare) = super::open(slots, is_intact);
    let Some(file) = newest.filter(|file| is_old(file)) else { return Ok(()) };
    log!("upgrading the model");
    let upgrade = Upgrade::of(file)?;
    spare.write_whole(upgrade.len(), |append| upgrade.write(append))
}
