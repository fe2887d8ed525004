//! What a detector remembers of past windows, for a device that loses its RAM between bursts.

use super::Detector;
use crate::alarm::Alarm;
use crate::error::Error;
use crate::format::crc32;
use crate::trend::Health;
use crate::verdict::{Cause, Score};

/// The trend never reaches its top bit, which so can hold the warning.
const WARNING_BIT: u32 = 1 << 31;

/// As it is stored, in the CPU's own byte order.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed)]
struct History {
    alarm: u64,
    trend: u32,
    cause: [u16; Cause::MAX_FEATURES],
    check: u16,
}

impl History {
    /// Tells this model's history from another's, and from memory that has lost its contents.
    fn check_for(self, model_id: u32) -> u16 {
        (crc32(bytemuck::bytes_of(&Self { check: 0, ..self })) ^ model_id) as u16
    }
}

impl Detector<'_> {
    /// The length of [`Self::history`]: five 32-bit backup registers.
    pub const HISTORY_LEN: usize = size_of::<History>();

    /// The alarm, its cause, the trend and the warning, to keep while RAM is off.
    pub fn history(&self) -> [u8; 20] {
        let trend = self.health.trend.to_bits().min(!WARNING_BIT);
        let trend = if self.health.warning { trend | WARNING_BIT } else { trend };
        let history = History { alarm: self.alarm.history, trend, cause: self.cause.0, check: 0 };
        bytemuck::cast(History { check: history.check_for(self.model.lesson_key()), ..history })
    }

    /// Carries on from a [`Self::history`], with the verdicts that [`Self::restart`] would have led
    /// to. Damaged bytes, or those of another model, are refused and change nothing.
    pub fn resume(&mut self, history: &[u8]) -> Result<(), Error> {
        let history = bytemuck::try_pod_read_unaligned(history).ok();
        let is_intact =
            |history: &History| history.check == history.check_for(self.model.lesson_key());
        let History { alarm, trend, cause, .. } =
            history.filter(is_intact).ok_or(Error::ForeignHistory)?;
        self.restart();
        (self.alarm, self.cause) = (Alarm { history: alarm }, Cause(cause));
        self.health = Health::typical(Score::from_bits(trend & !WARNING_BIT));
        self.health.warning = trend & WARNING_BIT != 0;
        Ok(())
    }
}
