//! Models that a board would take, and then judge wrongly with or not at all.

use anyhow::{Result, bail, ensure};
use misfit_core::link::Offer;

use crate::commands::warn;
use crate::data::Unit;
use crate::model::ModelFile;
use crate::words;

/// Fails if the model waits for firmware to mark each event, which the ready-made one never does.
pub fn require_trigger(file: &ModelFile) -> Result<()> {
    ensure!(
        !file.model().needs_marked_events(),
        "the model was trained on one event a file, so a board cannot tell when one begins; record \
         the events with the pauses between them, and train again"
    );
    Ok(())
}

/// Fails if the model is known to take another unit than the sensor gives, and warns if it may.
pub fn check_unit(file: &ModelFile, offer: &Offer) -> Result<()> {
    let notes = file.notes();
    let scale = notes.scale.map_or(1.0, |scale| scale.factor);
    match notes.unit.zip(Unit::spelled(&offer.unit)) {
        Some((trained, sensed)) if trained != sensed => bail!(
            "the model takes {0} and the sensor gives {1}; train it again with --scale {2} --unit {1}",
            trained.name(),
            sensed.name(),
            words::number((scale * trained.mm_per_s2() / sensed.mm_per_s2()).into())
        ),
        // A recording from `misfit capture` states the sensor's range.
        None if file.model().full_scale().is_none() && !offer.unit.is_empty() => warn([format!(
            "the model was not trained on a recording from `misfit capture`; unless its data was \
             in {}, every window will be anomalous",
            offer.unit
        )]),
        _ => {}
    }
    Ok(())
}
