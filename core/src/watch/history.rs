//! A [`Watch`] in 20 bytes, for a device that loses its RAM between bursts.

use super::grade::Grade;
use super::votes::Votes;
use super::{Rules, Watch};
use crate::encoding::crc32;
use crate::level::{Level, Rise};
use crate::verdict::{Cause, Score};

/// The trend is stored without its top bit, which so can tell whether it is high.
const HIGH_BIT: u32 = 1 << 31;

/// As it is stored, in the CPU's own byte order. Of the votes it holds those that still count
/// when the next burst has cast its own.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed)]
pub struct History {
    pub alarm_votes: u16,
    usual: u16,
    warning_votes: u8,
    rise: u8,
    knocks: u8,
    /// From bit 0, two bits each: the votes for danger, the level and the acknowledged one. Then
    /// whether it is muted, and whether the rise has jumped.
    flags: u8,
    pub trend: u32,
    pub cause: [u16; Cause::MAX_FEATURES],
    pub check: u16,
}

impl History {
    /// Tells this model's history from another's, and from memory that has lost its contents.
    pub fn check_for(self, lesson_key: u32) -> u16 {
        !(crc32(bytemuck::bytes_of(&Self { check: 0, ..self })) ^ lesson_key) as u16
    }

    pub fn new(mut watch: Watch, rules: &Rules, cause: Cause, lesson_key: u32) -> Self {
        watch.pause(rules);
        let Watch { trend, alarm, grade, acknowledged, is_muted } = watch;
        let switches = u8::from(is_muted) | u8::from(grade.has_jumped) << 1;
        let fields = [switches, acknowledged.unwrap_or_default() as u8, grade.level as u8];
        let flags = fields.into_iter().fold(0, |flags, field: u8| (flags | field) << 2);
        let history = Self {
            alarm_votes: alarm.packed_votes(rules.alarm),
            usual: alarm.usual,
            warning_votes: grade.warnings.bits as u8,
            rise: grade.rise.to_bits(),
            knocks: grade.knocks,
            flags: flags | grade.dangers.bits as u8 & 3,
            trend: trend.score.to_bits().min(!HIGH_BIT) | if trend.is_high { HIGH_BIT } else { 0 },
            cause: cause.0,
            check: 0,
        };
        Self { check: history.check_for(lesson_key), ..history }
    }

    pub fn watch(self, rules: &Rules) -> Watch {
        let mut watch = Watch::new(Score::from_bits(self.trend & !HIGH_BIT));
        watch.trend.is_high = self.trend & HIGH_BIT != 0;
        watch.alarm.usual = self.usual;
        watch.alarm.unpack_votes(rules.alarm, self.alarm_votes);
        watch.grade = Grade {
            warnings: Votes::new(self.warning_votes.into()),
            dangers: Votes::new((self.flags & 3).into()),
            knocks: self.knocks,
            level: Level::from_bits(self.flags >> 2),
            rise: Rise::from_bits(self.rise),
            has_jumped: self.flags >> 7 == 1,
            ..watch.grade
        };
        let acknowledged = Level::from_bits(self.flags >> 4);
        watch.acknowledged = (acknowledged > Level::Normal).then_some(acknowledged);
        watch.is_muted = self.flags >> 6 & 1 == 1;
        watch
    }
}
