//! Logarithmic features as amplitudes and back, for a network that was trained on those.
//!
//! The rest of the detector still has the logarithms, which a rise in decibels is read from. Only the
//! network and its error are in amplitudes.

use core::iter::zip;

use super::{Sizes, Tag, body};
use crate::features::log2;

/// `amplitude = 2^(feature / 2^shift + level) − offset`, all in counts.
///
/// A network may give an amplitude that has no logarithm. So a reconstruction goes on count for count
/// below the `floor`, and its error stays the network's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amplitude {
    /// With 16 fraction bits.
    pub level: i32,
    /// What centres the amplitudes.
    pub offset: i32,
    /// The least feature of the normal data.
    pub floor: i16,
    /// From 1 to 31, or 0 for a feature that is no logarithm and stays as it is.
    pub shift: u8,
}

impl Amplitude {
    /// Reads the fields in their order, and ignores the last byte.
    fn parse(&[a, b, c, d, e, f, g, h, i, j, shift, _]: &[u8; 12]) -> Self {
        let (level, offset) = (i32::from_le_bytes([a, b, c, d]), i32::from_le_bytes([e, f, g, h]));
        Self { level, offset, floor: i16::from_le_bytes([i, j]), shift: shift % 32 }
    }

    /// The amplitude of a feature.
    #[inline(never)]
    pub fn of(&self, feature: i16) -> i16 {
        if self.shift == 0 {
            return feature;
        }
        let log = (i32::from(feature) << 16).wrapping_shr(self.shift.into());
        saturated(exp2(log.saturating_add(self.level)).saturating_sub(self.offset))
    }

    /// The reconstructed feature for an `amplitude`.
    #[inline(never)]
    pub fn reconstruction(&self, amplitude: i16) -> i16 {
        let above = i32::from(amplitude) - i32::from(self.of(self.floor));
        if self.shift == 0 || above <= 0 {
            return saturated(i32::from(self.floor) + above);
        }
        let whole = i32::from(amplitude).saturating_add(self.offset).max(0) as u32;
        let log = i64::from(log2(whole.into()).saturating_sub(self.level));
        let feature = (log * i64::from(1u32.wrapping_shl(self.shift.into())) + (1 << 15)) >> 16;
        feature.min(i16::MAX.into()).max(self.floor.into()) as i16
    }

    /// Undoes [`Self::reconstruction`].
    pub fn of_reconstruction(&self, feature: i16) -> i16 {
        let below = (i32::from(feature) - i32::from(self.floor)).min(0);
        saturated(i32::from(self.of(feature.max(self.floor))) + below)
    }
}

/// Two to the power `log`, which has 16 fraction bits, within 0.01 % or one. Taking the offset from it
/// magnifies the error, so the features' own `exp2` is too coarse.
fn exp2(log: i32) -> i32 {
    // A quartic from 0 to 1, highest power first.
    let step = |sum: u32, next: u32| next + ((sum * (log as u32 & 0xffff)) >> 16);
    let mantissa = [3_409, 15_823, 45_417, 1 << 16].into_iter().fold(887, step);
    (mantissa << 13).checked_shr((29 - (log >> 16).min(29)) as u32).unwrap_or(0) as i32
}

#[inline(never)]
fn saturated(value: i32) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// The body is 12 bytes for each value: its [`Amplitude`].
pub struct Amplitudes<'a> {
    records: &'a [[u8; 12]],
    is_inverse: bool,
}

impl<'a> Amplitudes<'a> {
    #[inline(always)]
    pub(super) fn parse(body: &'a [u8], tag: Tag) -> (Self, Sizes) {
        let records = body.as_chunks().0;
        let sizes = Sizes { inputs: records.len(), outputs: records.len(), work_words: 0 };
        (Self { records, is_inverse: tag == Tag::Logarithms }, sizes)
    }

    #[inline(never)]
    pub(super) fn apply(&self, values: &mut [i16], lead: usize) -> Option<()> {
        for (target, record) in self.records.iter().map(Amplitude::parse).enumerate() {
            let value = *values.get(target + lead)?;
            *values.get_mut(target)? =
                if self.is_inverse { record.reconstruction(value) } else { record.of(value) };
        }
        Some(())
    }
}

/// The squared error in amplitudes, if the `encoder` begins by taking those.
#[inline(never)]
pub fn energy(encoder: &[u8], features: &[i16], reconstruction: &[i16]) -> Option<u64> {
    let (Tag::Amplitudes, _, records, _) = body(encoder)? else { return None };
    let square = |(record, (&feature, &reconstructed))| {
        let record = Amplitude::parse(record);
        let error = u32::from(record.of(feature).abs_diff(record.of_reconstruction(reconstructed)));
        u64::from(error * error)
    };
    Some(zip(records.as_chunks().0, zip(features, reconstruction)).map(square).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amplitudes_follow_their_formula_and_survive_a_reconstruction() {
        // A mean of 4,096 counts, and a floor at half of it.
        let record = Amplitude { level: 12 << 16, offset: 4096, floor: -8192, shift: 13 };
        for feature in (i16::MIN..24_000).step_by(7) {
            let exact = (f64::from(feature) / 8192.0 + 12.0).exp2() - 4096.0;
            assert!((f64::from(record.of(feature)) - exact).abs() < 3.0, "{feature}");
        }
        for amplitude in -20_000..20_000 {
            let again = record.of_reconstruction(record.reconstruction(amplitude));
            assert!(again.abs_diff(amplitude) <= 8, "{amplitude} became {again}");
        }
        let plain = Amplitude::default();
        for value in [i16::MIN, -1, 0, 7, i16::MAX] {
            let all =
                [plain.of(value), plain.reconstruction(value), plain.of_reconstruction(value)];
            assert_eq!(all, [value; 3]);
        }
    }
}
