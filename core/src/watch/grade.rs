//! From each window's rise to a level that has lasted.
//!
//! A *period* is a burst, or a few windows. A level is reached when most of the latest periods were
//! there, which is a running median that takes a few bits.

use super::votes::Votes;
use crate::level::{Level, Rise};

/// A warning needs most of this many periods, and ends when under a third of them are left.
const WARNING_PERIODS: u8 = 9;
/// Danger cannot wait so long.
const DANGER_PERIODS: u8 = 3;
/// A rise that grows by this much from one period to the next has jumped: 4 dB.
const JUMP: u8 = 4 * 4;
/// What a knock adds to its count. Every quiet period takes some away again.
const KNOCK: u8 = 32;
/// It takes four knocks to warn,
const KNOCKS_TO_WARN: u8 = 3 * KNOCK + 1;
/// and the count stops soon after, so that the warning ends when they do.
const MOST_KNOCKS: u8 = 5 * KNOCK;

/// What one window shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Finding {
    /// Normal, warning or danger, were it to last.
    pub level: Level,
    pub rise: Rise,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grade {
    pub warnings: Votes,
    pub dangers: Votes,
    pub knocks: u8,
    /// Normal, warning or danger.
    pub level: Level,
    pub rise: Rise,
    /// Whether the rise jumped to the warning level from nowhere, and has stayed there.
    pub has_jumped: bool,
    /// The open period.
    pub period: Period,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    level_before: Level,
    rise_before: Rise,
    sum_of_rises: u16,
    /// Whether the knock that the latest window shows has been counted.
    is_knocking: bool,
}

impl Grade {
    /// The windows of the open period.
    pub fn windows(&self) -> u8 {
        self.warnings.windows()
    }

    /// Ends the period. Unless the stream `goes_on`, a knock in the next is another one.
    pub fn close(&mut self, goes_on: bool) {
        self.warnings.close();
        self.dangers.close();
        self.has_jumped &= self.warnings.bits & 1 == 1;
        self.period = Period { is_knocking: goes_on && self.period.is_knocking, ..<_>::default() };
    }

    /// Adds a window to a period of this `length`, which may be a burst.
    pub fn push(&mut self, finding: Finding, is_knock: bool, length: u8, is_burst: bool) {
        let period = &mut self.period;
        if self.warnings.windows() == 0 {
            (period.level_before, period.rise_before) = (self.level, self.rise);
            // So knocks add up if they come in more than one burst of 8, or one period of 32.
            self.knocks = self.knocks.saturating_sub(if is_burst { KNOCK / 8 } else { 1 });
        }
        if is_knock && !period.is_knocking {
            self.knocks = self.knocks.saturating_add(KNOCK).min(MOST_KNOCKS);
        }
        period.is_knocking = is_knock || (is_burst && period.is_knocking);
        self.warnings.push(finding.level >= Level::Warning, length);
        self.dangers.push(finding.level >= Level::Danger, length);
        self.has_jumped |= finding.level >= Level::Warning
            && (self.warnings.bits >> 1) as u8 == 0
            && finding.rise.to_bits() >= period.rise_before.to_bits().saturating_add(JUMP);

        // Each period takes the rise half of the way to its own mean.
        period.sum_of_rises = period.sum_of_rises.saturating_add(finding.rise.to_bits().into());
        let mean = period.sum_of_rises / u16::from(self.warnings.windows().max(1));
        self.rise = Rise::from_bits(((mean + u16::from(period.rise_before.to_bits())) / 2) as u8);

        let holds = |level: Level, votes: &Votes, span: u8| {
            votes.count(span) >= if period.level_before >= level { span / 3 } else { span / 2 + 1 }
        };
        let least_knocks =
            if period.level_before >= Level::Warning { KNOCK } else { KNOCKS_TO_WARN };
        self.level = if holds(Level::Danger, &self.dangers, DANGER_PERIODS) {
            Level::Danger
        } else if holds(Level::Warning, &self.warnings, WARNING_PERIODS)
            || self.knocks >= least_knocks
        {
            Level::Warning
        } else {
            Level::Normal
        };
    }
}
