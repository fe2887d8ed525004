//! A verdict in 11 bytes, which is what LoRaWAN carries at its slowest rate in the US band.

use crate::verdict::{Cause, Score, Status, Verdict};

/// The statuses, by their numbers in a packed verdict.
const STATUSES: &[Status] = &[
    Status::Ok,
    Status::Invalid,
    Status::Frozen,
    Status::Gap,
    Status::OutOfRange,
    Status::Learning,
];
/// In place of a state.
const NO_STATE: u8 = u8::MAX;
/// A packed score keeps this many bits after its leading one.
const MANTISSA_BITS: u32 = 7;

impl Verdict {
    /// The length of [`Self::pack`].
    pub const PACKED_LEN: usize = 11;

    /// The verdict for a radio. Score and trend are rounded up by less than 0.8 %, which keeps them
    /// on their side of the threshold. All else is exact. Numbers are little-endian.
    ///
    /// | byte | holds |
    /// | --- | --- |
    /// | 0 | From bit 0: `anomalous`, `alarm`, `warning`, `standstill`. The high four bits are the status: 0 ok, 1 invalid, 2 frozen, 3 gap, 4 out of range, 5 learning. |
    /// | 1 | The state, or 255. |
    /// | 2–4 | The score in the low 12 bits, and the trend in the high 12. A code `c` below 128 stands for `c / 65536`, and any other for `(128 + c % 128) · 2^(c / 128 − 1) / 65536`. |
    /// | 5–10 | The three features of the cause, 16 bits each, with 65535 for none. |
    pub fn pack(&self) -> [u8; Self::PACKED_LEN] {
        let flags = [self.standstill, self.warning, self.alarm, self.anomalous];
        let head = flags.into_iter().fold(self.status as u8, |bits, on| bits << 1 | u8::from(on));
        let [a, b, c, _] = (shorten(self.score) | shorten(self.trend) << 12).to_le_bytes();
        let [[d, e], [f, g], [h, i]] = self.cause.0.map(u16::to_le_bytes);
        [head, self.state.unwrap_or(NO_STATE), a, b, c, d, e, f, g, h, i]
    }

    /// Reads what [`Self::pack`] wrote. Bytes of another length, or with an unknown status, give none.
    pub fn unpack(bytes: &[u8]) -> Option<Self> {
        let &[head, state, a, b, c, d, e, f, g, h, i] = bytes else { return None };
        let (scores, flag) = (u32::from_le_bytes([a, b, c, 0]), |bit: u8| head >> bit & 1 == 1);
        Some(Self {
            score: lengthen(scores & 0xfff),
            anomalous: flag(0),
            alarm: flag(1),
            status: *STATUSES.get(usize::from(head >> 4))?,
            cause: Cause([[d, e], [f, g], [h, i]].map(u16::from_le_bytes)),
            trend: lengthen(scores >> 12),
            warning: flag(2),
            state: (state != NO_STATE).then_some(state),
            standstill: flag(3),
        })
    }
}

/// The least code whose score is no lower. A mantissa that rounds up carries into the exponent.
fn shorten(score: Score) -> u32 {
    let dropped = (score.to_bits() | 1).ilog2().saturating_sub(MANTISSA_BITS);
    (dropped << MANTISSA_BITS) + score.to_bits().div_ceil(1 << dropped)
}

fn lengthen(code: u32) -> Score {
    let dropped = (code >> MANTISSA_BITS).saturating_sub(1);
    let bits = u64::from(code - (dropped << MANTISSA_BITS)) << dropped;
    Score::from_bits(u32::try_from(bits).unwrap_or(u32::MAX))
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
        };
        let bytes = [0x45, 3, 0xa0, 0x05, 0x50, 2, 1, 7, 0, 0xff, 0xff];
        assert_eq!(verdict.pack(), bytes);
        let unpacked = Verdict::unpack(&bytes).unwrap();
        assert_eq!((unpacked, unpacked.health()), (verdict, verdict.health()));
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
            let back = lengthen(shorten(Score::from_bits(bits))).to_bits();
            assert!(back >= bits && back - bits <= bits / 128, "{bits}");
            assert_eq!(back > 1 << 16, bits > 1 << 16);
        }
    }
}
