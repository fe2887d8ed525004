//! Brings every feature to a common scale, on which the network works.

use crate::encoding::Record;

/// `scaled = (feature − centre) · gain / 2^16`, saturating at 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scale {
    /// The feature value that becomes zero.
    pub centre: i32,
    /// Positive, with 16 fraction bits.
    pub gain: i32,
}

impl Scale {
    /// A gain of one.
    pub const UNIT_GAIN: i32 = 1 << 16;

    /// The scaled feature, rounded to nearest.
    pub fn apply(self, feature: i32) -> i16 {
        let product = i64::from(feature.saturating_sub(self.centre)) * i64::from(self.gain);
        let rounded = product + (1 << 15);
        // Limiting the top word first keeps the rest within 32 bits. A result that fits has a top
        // word of −1 or 0, so one that is cut to −2 or 1 still saturates.
        let (high, low) = (((rounded >> 32) as i32).clamp(-2, 1), rounded as u32);
        (high << 16 | (low >> 16) as i32).clamp(i16::MIN.into(), i16::MAX.into()) as i16
    }

    /// The feature that `scaled` stands for.
    pub fn undo(self, scaled: i16) -> f32 {
        f32::from(scaled) * Self::UNIT_GAIN as f32 / self.gain as f32 + self.centre as f32
    }

    /// The centre that would scale `feature` to `scaled`.
    pub(crate) fn centre_for(self, feature: i32, scaled: i16) -> i32 {
        let distance = (i32::from(scaled) * Self::UNIT_GAIN).checked_div(self.gain);
        feature.saturating_sub(distance.unwrap_or(0))
    }
}

/// Scales each feature by its own scale. Gives whether all of them stayed within 16 bits.
#[inline(always)]
pub fn scale_features(
    features: &[i32],
    mut scales: impl Iterator<Item = Scale>,
    scaled: &mut [i16],
) -> bool {
    let mut in_range = true;
    for (&feature, slot) in features.iter().zip(scaled) {
        let Some(scale) = scales.next() else { break };
        *slot = scale.apply(feature);
        in_range &= *slot != i16::MIN && *slot != i16::MAX;
    }
    in_range
}

impl Record<8> for Scale {
    fn parse(&[a, b, c, d, e, f, g, h]: &[u8; 8]) -> Self {
        Self { centre: i32::from_le_bytes([a, b, c, d]), gain: i32::from_le_bytes([e, f, g, h]) }
    }

    #[cfg(feature = "internals")]
    fn emit(&self) -> [u8; 8] {
        bytemuck::cast([self.centre.to_le_bytes(), self.gain.to_le_bytes()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scaling_rounds_saturates_and_inverts() {
        let scale = Scale { centre: 100, gain: Scale::UNIT_GAIN / 4 };
        let scaled = [100, 101, 102, 60, i32::MAX, i32::MIN].map(|feature| scale.apply(feature));
        assert_eq!(scaled, [0, 0, 1, -10, i16::MAX, i16::MIN]);
        assert_eq!(scale.undo(-10), 60.0);
        assert_eq!(Scale { centre: scale.centre_for(999, -10), ..scale }.apply(999), -10);
    }
}
