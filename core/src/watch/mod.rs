//! Follows the windows over time. All that it remembers fits 20 bytes.
//!
//! | module | answers |
//! | --- | --- |
//! | `alarm` | Has something just happened? |
//! | `trend` | Has the machine changed? |
//! | `grade`, `bound` | How bad is it? |
//! | `history` | How does that outlast RAM? |

mod alarm;
mod bound;
mod grade;
mod history;
#[cfg(test)]
mod tests;
mod trend;
mod votes;

use alarm::Alarm;
pub use alarm::AlarmRule;
pub use bound::{Bound, Bounds};
pub use grade::Finding;
use grade::Grade;
pub use history::History;
pub use trend::{Trend, TrendRule};

use crate::level::{Level, Rise};
use crate::verdict::Score;

/// A longer burst counts as several, so that one which never ends is still judged.
const LONGEST_BURST: u8 = 64;
/// The usual score may double in two to this power of bursts, or of the trend's spans. A change that
/// is quicker is sudden.
const DOUBLING_LOG2: u8 = 3;

/// A window that scores this many times the bar is twice as far out, and counts as a knock.
const KNOCK: u32 = 4;
/// A score this many times under the trend is a recovery. Anything from 4 to 16 does as well.
const RECOVERY: u32 = 8;
/// So many of the last 16 votes are a fault that flickers round the bar, and no chance.
const FLICKERING: u8 = 6;

/// What a model says about time.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub alarm: AlarmRule,
    pub trend: TrendRule,
    pub typical: Score,
    /// The windows in a burst, or 0 if the stream is unbroken.
    pub burst_windows: u8,
    /// Whether its windows are the rows of a table, of which none says anything about the next.
    pub is_table: bool,
}

impl Rules {
    fn counts_bursts(&self) -> bool {
        self.burst_windows > 0
    }

    /// The windows that one of the alarm's votes is expected to have. A burst says yes only when half
    /// of them have, so that its first window cannot raise an alarm which the others take back.
    fn vote_windows(&self) -> u8 {
        self.burst_windows.clamp(1, LONGEST_BURST)
    }
}

/// A sound window of a machine that runs.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub score: Score,
    /// The score by the model's own threshold, as the trend takes it.
    pub own_score: Score,
    /// What turns the model's own scores into those in use, with 16 fraction bits.
    pub gain: u32,
    pub finding: Finding,
    /// Whether it is anomalous for shaking less.
    pub is_quieter: bool,
}

/// What the windows so far add up to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watch {
    trend: Trend,
    alarm: Alarm,
    grade: Grade,
    /// The level at which someone acknowledged the alarm, if that still holds.
    acknowledged: Option<Level>,
    /// After that, it takes one period's scores for usual, and casts no vote meanwhile.
    is_muted: bool,
}

impl Watch {
    /// That of a machine which scores as it did in training.
    pub fn new(typical: Score) -> Self {
        let (alarm, grade) = Default::default();
        Self { trend: Trend::typical(typical), alarm, grade, acknowledged: None, is_muted: false }
    }

    pub fn trend(&self) -> Score {
        self.trend.score
    }

    pub fn rise(&self) -> Rise {
        self.grade.rise
    }

    pub fn level(&self) -> Level {
        self.grade.level.max(if self.trend.is_high { Level::Changed } else { Level::Normal })
    }

    #[inline(never)]
    pub fn is_alarm(&self, rules: &Rules) -> bool {
        let danger = Level::Danger;
        self.alarm.is_on(rules.alarm)
            || (self.grade.level == danger && self.acknowledged != Some(danger) && !rules.is_table)
    }

    /// Adds a window that could not be trusted. It says nothing of the machine.
    pub fn push_fault(&mut self, rules: &Rules) {
        self.vote(rules, true);
    }

    /// Adds a sound window of a machine that stands. It neither clears nor dilutes what was seen
    /// while it ran.
    pub fn push_standstill(&mut self, rules: &Rules, after_fault: bool) {
        // A sensor that is sound again must end its own alarm.
        if after_fault {
            self.vote(rules, false);
        }
    }

    #[inline(never)]
    pub fn push(&mut self, rules: &Rules, window: &Window) {
        // So a warning takes at least as long as a change, and danger as long as an alarm.
        let quarter = 1u8 << rules.trend.span_log2.clamp(2, 8).wrapping_sub(2);
        let length = if rules.counts_bursts() {
            rules.vote_windows()
        } else {
            quarter.max(rules.alarm.needed)
        };
        if self.grade.windows() >= if rules.counts_bursts() { LONGEST_BURST } else { length } {
            self.close_period(true);
        }
        let was_on = self.alarm.is_on(rules.alarm);
        rules.trend.follow(&mut self.trend, window.own_score);
        if self.is_muted {
            self.trend.score = self.trend.score.max(window.own_score);
            self.alarm.raise_to(window.own_score);
        }
        // The usual score holds while anything is wrong, or it would learn the fault or the wear.
        let votes = &self.alarm.votes;
        let is_calm = !was_on
            && votes.bits & 0b11 == 0
            && votes.count(16) < FLICKERING
            && self.grade.level < Level::Warning;
        if is_calm && !rules.is_table && (!rules.counts_bursts() || self.grade.windows() == 0) {
            let span_log2 = if rules.counts_bursts() { 0 } else { rules.trend.span_log2 };
            let steps_log2 = span_log2.saturating_add(DOUBLING_LOG2);
            self.alarm.creep(self.trend.score, rules.typical, steps_log2);
        }
        let score = window.own_score.to_bits();
        // A machine that is nearly back from something far greater has not just departed.
        if score / KNOCK < Score::THRESHOLD.to_bits()
            && score < self.trend().to_bits() / RECOVERY
            && !rules.is_table
        {
            self.alarm.raise_to(window.own_score);
        }
        self.alarm.lower_to(self.trend.score.max(window.own_score));
        let allowance = self.alarm.allowance(rules.typical).times(window.gain);
        let bar = Score::THRESHOLD.to_bits().saturating_add(allowance.to_bits());

        let is_knock = window.score.to_bits() / KNOCK > bar && !was_on;
        self.grade.push(window.finding, is_knock, length, rules.counts_bursts());
        self.follow_acknowledgement();
        // After a long drift, one new tone adds little to the score. Its rise still shows it.
        let has_jumped = self.grade.has_jumped
            && window.finding.level >= Level::Warning
            && window.score > Score::THRESHOLD;
        // Machines often grow quieter, and one that only just passed the bar would keep its alarm for life.
        let score = window.score.to_bits() >> u32::from(window.is_quieter);
        self.vote(rules, score > bar || has_jumped);
    }

    fn vote(&mut self, rules: &Rules, is_sudden: bool) {
        if !rules.counts_bursts() || self.alarm.votes.windows() >= LONGEST_BURST {
            self.alarm.votes.close();
        }
        self.alarm.votes.push(is_sudden && !self.is_muted, rules.vote_windows());
    }

    /// Ends a burst. It keeps no more than a [`History`] does, so that both go on alike.
    pub fn pause(&mut self, rules: &Rules) {
        self.close_period(false);
        self.alarm.votes.close();
        self.alarm.unpack_votes(rules.alarm, self.alarm.packed_votes(rules.alarm));
    }

    fn close_period(&mut self, goes_on: bool) {
        self.is_muted &= self.grade.windows() == 0;
        self.grade.close(goes_on);
    }

    /// Takes the machine as it is now for how it has been of late.
    pub fn acknowledge(&mut self, rules: &Rules) {
        if self.is_alarm(rules) {
            self.close_period(true);
            self.alarm.unpack_votes(rules.alarm, 0);
            // The trend follows any alarm within moments, which is no news.
            (self.acknowledged, self.is_muted) = (Some(self.level().max(Level::Changed)), true);
        }
    }

    fn follow_acknowledgement(&mut self) {
        let Some(acknowledged) = self.acknowledged else { return };
        let level = self.level();
        self.grade.has_jumped &= !self.is_muted;
        self.acknowledged = if level > acknowledged {
            // It has got worse, so the scores count against the threshold again.
            (self.alarm.usual, self.is_muted) = (0, false);
            None
        } else {
            (level > Level::Normal || self.is_muted).then_some(level.max(Level::Changed))
        };
    }
}
