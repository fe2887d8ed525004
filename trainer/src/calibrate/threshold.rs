//! The threshold's policy: its level, its floor and its alarm rule.
//!
//! The level is the misfit that the allowed share of unseen normal windows exceeds. Data that hardly
//! varied would put it so low that rounding, or a sensor's last digit, is anomalous. So it has a
//! floor, which training works out and the model carries for whoever sets the level again.

use anyhow::{Result, ensure};
use misfit_core::LessonReport;
use misfit_core::internals::{AlarmRule, Bound};

use super::absolute_limit::AbsoluteLimit;
use super::levels::Calibration;
use super::tail;
use super::timing::{AlarmRate, Timing};
use crate::findings::Warning;
use crate::words;

/// The share of normal windows over the threshold, unless the caller states another.
const DEFAULT_FALSE_ALARMS: f64 = 0.01;
/// Data with a larger share over the old threshold is more likely a fault or a new state.
const MOSTLY_ANOMALOUS: f64 = 0.5;
/// With a larger share of its own windows still over the threshold, relearning has failed.
const MOST_LEFT_OVER: f64 = 0.1;

/// How often the detector may be wrong.
#[derive(Clone, Debug, Default)]
pub struct AlarmOptions {
    /// The share of normal windows allowed over the threshold; in a new model, by default 0.01.
    pub false_alarms: Option<f64>,
    /// How many of the latest windows or bursts must be anomalous; in a new model, by default enough
    /// to make needless alarms rare.
    pub alarm: Option<AlarmRule>,
    /// Where features are a warning and a danger, whatever was trained.
    pub limits: Vec<AbsoluteLimit>,
}

impl AlarmOptions {
    /// The share of false alarms for a new model.
    pub(crate) fn share(&self) -> f64 {
        self.false_alarms.unwrap_or(DEFAULT_FALSE_ALARMS)
    }

    /// The most flash that the limits take in a model of so many `channels`.
    pub(crate) fn limit_bytes(&self, channels: usize) -> usize {
        // The part's tag and length come first.
        self.limits.iter().map(|_| 4 + channels * Bound::BYTES).sum()
    }

    /// Refuses values that no threshold or alarm can have.
    pub fn check(&self) -> Result<()> {
        ensure!(
            Threshold::SHARES.contains(&self.share()),
            "the share of false alarms must be above 0 and up to 0.5; for 1 % give 0.01"
        );
        ensure!(
            self.alarm.is_none_or(|rule| rule.check().is_ok()),
            "an alarm needs K of N windows, with 1 ≤ K ≤ N ≤ {}",
            AlarmRule::MAX_SPAN
        );
        Ok(())
    }
}

/// What a model's threshold rests on. Every level is a score, so the threshold itself is 1.0.
#[derive(Clone, Debug, PartialEq)]
pub struct Threshold {
    /// The share of normal windows allowed over it.
    pub false_alarms: f64,
    /// How unseen normal windows scored.
    pub calibration: Calibration,
    /// The least that tuning may lower it to.
    pub floor: f32,
    /// The windows that adapting took, if that set it; or else 0.
    pub relearned_from: u32,
    /// How many training windows in succession made one independent one; 0 if the file does not say.
    pub correlation_time: u32,
    /// Whether the caller stated it. The share of false alarms is then what follows from it.
    pub is_by_hand: bool,
}

/// A model's scores on normal windows, in the order of time.
pub struct NormalScores {
    pub scores: Vec<f64>,
    /// Those with a feature beyond 16 bits, which are anomalous whatever the threshold.
    pub saturated: usize,
    /// Whether the model was fitted to some of them.
    pub has_training_data: bool,
}

impl Threshold {
    /// The shares of false alarms that can be asked for.
    pub const SHARES: std::ops::RangeInclusive<f64> = 1e-9..=0.5;

    /// A new model's threshold, from the `misfits` of unseen windows and no lower than the misfit
    /// `floor`; and the misfit that is to score 1.0.
    pub(crate) fn trained(
        misfits: &[f64],
        floor: f32,
        false_alarms: f64,
        correlation_time: u32,
    ) -> (Self, f64) {
        let level = tail::exceeded_by(misfits, false_alarms);
        let calibration = Calibration::of(misfits);
        let (relearned_from, is_by_hand) = (0, false);
        Self { false_alarms, calibration, floor, relearned_from, correlation_time, is_by_hand }
            .moved_to(level)
    }

    /// The threshold that `normal` windows give, and today's score that is to become 1.0.
    pub(crate) fn tuned(&self, normal: &NormalScores, false_alarms: f64) -> Result<(Self, f64)> {
        let beyond = normal.saturated as f64 / normal.scores.len() as f64;
        ensure!(
            beyond <= false_alarms,
            "{} of the windows lie so far from the training data that no threshold accepts them; \
             if they are normal, use `misfit adapt --add` for a new speed or load, and leave out \
             --add only after remounting",
            words::percent(beyond)
        );
        let mut tuned = Self { false_alarms, is_by_hand: false, ..self.clone() };
        let own = tail::exceeded_by(&normal.scores, false_alarms);
        let held_back = self.calibration.exceeded_by(false_alarms);
        // A model fits its training data too well, so the windows held back then decide. But new
        // recordings may have come with the training data, and ask for more.
        let is_seen = normal.has_training_data || self.fits_too_well(normal).is_some();
        let level = if is_seen && held_back >= own {
            held_back
        } else {
            (tuned.calibration, tuned.relearned_from) = (Calibration::of(&normal.scores), 0);
            own
        };
        ensure!(
            level <= LessonReport::HIGHEST_THRESHOLD.to_f32().into()
                || self.is_by_hand
                || normal.mostly_anomalous().is_none(),
            "most of the windows are anomalous, and a threshold {} times as high would hide faults; if \
             they are normal, use `misfit adapt --add` for a new speed or load, and leave out --add \
             only after remounting",
            words::number(level)
        );
        ensure!(level > 0.0, "every window scores zero; give data that varies as normal data does");
        Ok(tuned.moved_to(level))
    }

    /// A warning if nearly all of `normal` scores below the median of unseen windows. It is then a part
    /// of the training data or of its conditions, and its threshold would reject most of the others.
    pub(crate) fn fits_too_well(&self, normal: &NormalScores) -> Option<Warning> {
        let highest = tail::exceeded_by(&normal.scores, DEFAULT_FALSE_ALARMS);
        let is_too_low = highest < self.calibration.exceeded_by(0.5);
        (is_too_low && !normal.has_training_data).then_some(Warning::FitsTooWell(highest))
    }

    /// The threshold after a device's lesson of `windows`, which multiplied scores by `gain` so that
    /// normal windows score as they did in training.
    pub(crate) fn relearned(&self, windows: u32, gain: f64) -> Self {
        let floor = (f64::from(self.floor) * gain) as f32;
        Self { floor, relearned_from: windows, ..self.clone() }
    }

    /// A lesson's `gain`, or as much of it as keeps the threshold on its floor. Only a lesson on a
    /// model of version 1 ever lowers the threshold.
    pub(crate) fn above_floor(&self, gain: f64) -> f64 {
        gain.min((1.0 / f64::from(self.floor)).max(1.0))
    }

    /// The floor of a model whose file states none. If unseen windows stayed below half of the
    /// threshold, which is far more than the error of their summary, then the floor set it.
    pub(crate) fn implied_floor(calibration: &Calibration, false_alarms: f64) -> f32 {
        if calibration.exceeded_by(false_alarms) < 0.5 { 1.0 } else { 0.0 }
    }

    /// Restates every level against `level`, or against the floor if that is higher, and gives which.
    fn moved_to(self, level: f64) -> (Self, f64) {
        let level = level.max(self.floor.into());
        let floor = (f64::from(self.floor) / level) as f32;
        (Self { calibration: self.calibration.relative_to(level), floor, ..self }, level)
    }

    /// The rule asked for, or else the quickest that makes false alarms rare.
    pub(crate) fn alarm_rule(&self, options: &AlarmOptions, timing: Timing) -> AlarmRule {
        options.alarm.unwrap_or_else(|| timing.default_rule(self.false_alarms, &self.calibration))
    }

    /// A warning if the part of `windows` that the threshold was set on cannot support it.
    pub(crate) fn too_little_data(&self, timing: Timing, windows: usize) -> Option<Warning> {
        let independent = timing.independent(self.calibration.windows, self.correlation_time);
        timing.too_little_data(self.false_alarms, independent, windows, self.correlation_time)
    }

    /// How often the alarm `rule` will go off on normal data, as far as the data could show.
    pub fn alarm_rate(&self, rule: AlarmRule, timing: Timing) -> AlarmRate {
        let independent = timing.independent(self.calibration.windows, self.correlation_time);
        timing.alarm_rate(rule, self.false_alarms, &self.calibration, independent)
    }
}

impl NormalScores {
    /// A warning if these windows are too unlike the training data to tune on.
    pub fn mostly_anomalous(&self) -> Option<Warning> {
        let share = share_over(&self.scores, 1.0);
        (share > MOSTLY_ANOMALOUS).then_some(Warning::TunedOnAnomalies(share))
    }

    /// A warning if the model, which has just relearned from the first `windows`, rejects them.
    pub fn still_anomalous(&self, windows: usize) -> Option<Warning> {
        let share = share_over(&self.scores[..windows.min(self.scores.len())], 1.0);
        (share > MOST_LEFT_OVER).then_some(Warning::StillAnomalous(share))
    }
}

fn share_over(scores: &[f64], level: f64) -> f64 {
    scores.iter().filter(|&&score| score > level).count() as f64 / scores.len().max(1) as f64
}
