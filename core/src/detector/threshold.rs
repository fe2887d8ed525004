//! A threshold that firmware sets while it runs, as from a knob or a message.

use super::Detector;
use super::baseline::UNIT_GAIN;
use crate::error::Error;

impl Detector<'_> {
    /// Makes the model's score `threshold` the new 1.0, as `misfit tune --threshold` does: with 2.0
    /// every score halves. It must lie from 0.01 to 100, and 1.0 goes back to the model's own.
    ///
    /// Each call replaces the last. Relearning and resetting keep it, and no baseline stores it. A
    /// sensor fault stays anomalous at any threshold. The trend and the level keep to the model's
    /// own scores.
    pub fn set_threshold(&mut self, threshold: f32) -> Result<(), Error> {
        // Within this range the gain's rounding is under 0.1 %.
        if !(0.01..=100.0).contains(&threshold) {
            return Err(Error::BadThreshold);
        }
        self.threshold_gain = (UNIT_GAIN as f32 / threshold + 0.5) as u32;
        Ok(())
    }
}
