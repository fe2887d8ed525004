//! How bad the machine is.

use core::fmt;

use serde::{Deserialize, Serialize};

/// How bad the machine is, from how far it has stayed above its training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Level {
    /// It fits the training.
    #[default]
    Normal,
    /// It has differed for some time, but nothing has grown much. Note it.
    Changed,
    /// A band has stayed 6 dB up, or the RMS or velocity 3 dB; or knocks keep coming. Plan a visit.
    Warning,
    /// The RMS or velocity has doubled, or a band has risen by 18 dB. Act now.
    Danger,
}

impl Level {
    /// The word that `misfit score` prints: `normal`, `changed`, `warning` or `danger`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Changed => "changed",
            Self::Warning => "warning",
            Self::Danger => "danger",
        }
    }

    /// The level whose `as u8` is the low two of these `bits`.
    pub const fn from_bits(bits: u8) -> Self {
        [Self::Normal, Self::Changed, Self::Warning, Self::Danger][bits as usize & 3]
    }
}

/// How far a feature has risen above its normal, from 0 to 63.75 dB in quarters.
///
/// ```
/// let rise = misfit_core::Rise::from_bits(26);
/// assert_eq!((rise.to_f32(), rise.to_string()), (6.5, "6.50".into()));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rise(u8);

impl Rise {
    /// A rise of `bits / 4` decibels.
    pub const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    /// The decibels times 4.
    pub const fn to_bits(self) -> u8 {
        self.0
    }

    /// The decibels.
    pub fn to_f32(self) -> f32 {
        f32::from(self.0) / 4.0
    }
}

impl fmt::Display for Rise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}", self.0 / 4, self.0 % 4 * 25)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Rise {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{=u8}.{=u8:02}", self.0 / 4, self.0 % 4 * 25);
    }
}
