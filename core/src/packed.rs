//! A verdict in 11 bytes, which is what LoRaWAN carries at its slowest rate in the US band.

use crate::level::{Level, Rise};
use crate::verdict::{Cause, Score, Status, Verdict};

/// The statuses, by their numbers in a packed verdict.
const STATUSES: &[Status] = &[
    Status::Ok,
    Status::Invalid,
    Status::Frozen,
    Status::Gap,
    Status::OutOfRange,
    Status::Learning,
    Status::UnknownContext,
];
/// In place of a state.
const NO_STATE: u8 = u8::MAX;
/// A packed score keeps this many bits after its leading one.
const MANTISSA_BITS: u32 = 7;
/// The cause's second and third features have 11 bits. This stands for none, or for a higher index.
const NO_FEATURE: u32 = 0x7ff;
/// The top two bits of the last four bytes. No packet without a level has these.
const HAS_LEVEL: u32 = 0b10;

impl Verdict {
    /// The length of [`Self::pack`].
    pub const PACKED_LEN: usize = 11;

    /// The verdict for a radio. Score and trend are rounded up by less than 0.8 %, which keeps them
    /// on their side of the threshold. The rise is rounded down. Numbers are little-endian.
    ///
    /// | byte | holds |
    /// | --- | --- |
    /// | 0 | From bit 0: `anomalous`, `alarm`, `warning`, `standstill`. The high four bits are the status: 0 ok, 1 invalid, 2 frozen, 3 gap, 4 out of range, 5 learning, 6 unknown context. |
    /// | 1 | The state, or 255. |
    /// | 2–4 | The score in the low 12 bits, and the trend in the high 12. A code `c` below 128 stands for `c / 65536`, and any other for `(128 + c % 128) · 2^(c / 128 − 1) / 65536`. |
    /// | 5–6 | The cause's first feature, or 65535. |
    /// | 7–10 | From bit 0: its second and third in 11 bits each, with 2047 for none or a higher index; the rise in halves of a decibel, in 7 bits; 1 for `changed` or `danger`; a 0; a 1. |
    pub fn pack(&self) -> [u8; Self::PACKED_LEN] {
        let flags = [self.standstill, self.warning, self.alarm, self.anomalous];
        let head = flags.into_iter().fold(self.status as u8, |bits, on| bits << 1 | u8::from(on));
        let [score, trend] = [self.score, self.trend].map(|it| it.shorten(MANTISSA_BITS));
        let [a, b, c, _] = (score | trend << 12).to_le_bytes();
        let [first, others @ ..] = self.cause.0;
        let [second, third] = others.map(|index| u32::from(index).min(NO_FEATURE));
        let (rise, is_upper) = (u32::from(self.rise.to_bits()), self.level as u32 & 1);
        let tail = second | third << 11 | (rise / 2) << 22 | is_upper << 29 | HAS_LEVEL << 30;
        let ([d, e], [f, g, h, i]) = (first.to_le_bytes(), tail.to_le_bytes());
        [head, self.state.unwrap_or(NO_STATE), a, b, c, d, e, f, g, h, i]
    }

    /// Reads what [`Self::pack`] wrote. Bytes of another length, or with an unknown status, give none.
    pub fn unpack(bytes: &[u8]) -> Option<Self> {
        let &[head, state, a, b, c, d, e, f, g, h, i] = bytes else { return None };
        let (scores, flag) = (u32::from_le_bytes([a, b, c, 0]), |bit: u8| head >> bit & 1 == 1);
        let mut tail = u32::from_le_bytes([f, g, h, i]);
        let others = if tail >> 30 == HAS_LEVEL {
            let indices = [tail & NO_FEATURE, tail >> 11 & NO_FEATURE];
            indices.map(|index| if index == NO_FEATURE { Cause::UNUSED } else { index as u16 })
        } else {
            // A packet of the second release has two features of 16 bits there.
            tail = 0;
            [[f, g], [h, i]].map(u16::from_le_bytes)
        };
        Some(Self {
            score: Score::lengthen(scores & 0xfff, MANTISSA_BITS),
            anomalous: flag(0),
            alarm: flag(1),
            status: *STATUSES.get(usize::from(head >> 4))?,
            cause: Cause([u16::from_le_bytes([d, e]), others[0], others[1]]),
            trend: Score::lengthen(scores >> 12, MANTISSA_BITS),
            warning: flag(2),
            state: (state != NO_STATE).then_some(state),
            standstill: flag(3),
            level: Level::from_bits(u8::from(flag(2)) << 1 | (tail >> 29) as u8 & 1),
            rise: Rise::from_bits(((tail >> 22) as u8) << 1),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_are_as_documented() {
        let verdict = Verdict {
            score: Score::from_bits(5 << 15),
            anomalous: true,
            alarm: false,
            status: Status::OutOfRange,
            cause: Cause([0x0102, 7, Cause::UNUSED]),
            trend: Score::THRESHOLD,
            warning: true,
            state: Some(3),
            standstill: false,
            level: Level::Danger,
            rise: Rise::from_bits(4 * 19),
        };
        let bytes = [0x45, 3, 0xa0, 0x05, 0x50, 2, 1, 7, 0xf8, 0xbf, 0xa9];
        assert_eq!(verdict.pack(), bytes);
        assert_eq!(Verdict::unpack(&bytes), Some(verdict));
        let released = [0x45, 3, 0xa0, 0x05, 0x50, 2, 1, 7, 0, 0xff, 0xff];
        let without_level = Verdict { level: Level::Warning, rise: Rise::default(), ..verdict };
        assert_eq!(Verdict::unpack(&released), Some(without_level));
        assert_eq!([Verdict::unpack(&bytes[1..]), Verdict::unpack(&[0xff; 11])], [None, None]);
    }

    #[test]
    fn every_status_comes_back() {
        for &status in STATUSES {
            let packed = Verdict { status, ..Verdict::default() }.pack();
            assert_eq!(Verdict::unpack(&packed).map(|verdict| verdict.status), Some(status));
        }
    }

    #[test]
    fn a_score_comes_back_a_little_higher_and_on_its_side_of_the_threshold() {
        for bits in (0..70_000).chain((0..=u32::MAX).step_by(65_537)) {
            let back = Score::lengthen(Score::from_bits(bits).shorten(7), 7).to_bits();
            assert!(back >= bits && back - bits <= bits / 128, "{bits}");
            assert_eq!(back > 1 << 16, bits > 1 << 16);
        }
    }
}
