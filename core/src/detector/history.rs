//! What a detector remembers of past windows, for a device that loses its RAM between bursts.

use super::Detector;
use super::blame::Blame;
use crate::error::Error;
use crate::verdict::Cause;
use crate::watch::History;

impl Detector<'_> {
    /// The length of [`Self::history`]: five 32-bit backup registers.
    pub const HISTORY_LEN: usize = size_of::<History>();

    /// The alarm, its cause, the trend, the level and the rise, to keep while RAM is off.
    pub fn history(&self) -> [u8; 20] {
        let (rules, key) = (&self.model.contents.rules(), self.model.lesson_key());
        bytemuck::cast(History::new(self.watch, rules, self.blame.cause, key))
    }

    /// Carries on from a [`Self::history`], with the verdicts that [`Self::restart`] would have led
    /// to. Damaged bytes, or those of another model, are refused and change nothing.
    pub fn resume(&mut self, history: &[u8]) -> Result<(), Error> {
        let stored: History =
            bytemuck::try_pod_read_unaligned(history).map_err(|_| Error::ForeignHistory)?;
        let key = self.model.lesson_key();
        let history = (stored.check == stored.check_for(key)).then_some(stored);
        #[cfg(feature = "migrate")]
        let history = history.or_else(|| crate::migrate::history(stored, key));
        let history = history.ok_or(Error::ForeignHistory)?;
        self.watch = history.watch(&self.model.contents.rules());
        self.blame = Blame::only(Cause(history.cause));
        self.restart();
        Ok(())
    }
}
