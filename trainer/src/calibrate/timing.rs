//! What a threshold and an alarm rule mean in time.

use misfit_core::internals::{AlarmRule, Sampling};
use serde::{Deserialize, Serialize};

use super::{Calibration, alarm};
use crate::findings::Warning;

const DAY: f64 = 86_400.0;
/// The default alarm goes off on normal data at most this often a day,
const ALARMS_A_DAY: f64 = 1.0;
/// unless a fault would then take more windows than this, and longer than this, to raise it.
const PATIENCE_WINDOWS: f64 = 6.0;
const PATIENCE_SECONDS: f64 = 10.0;
/// Bursts without a clock get the rule for a verdict a minute.
const LIKELY_BURST_SECONDS: f64 = 60.0;
/// Bursts are so few that a quicker rule would be rare enough, but one knock lies in two windows.
const BEYOND_A_KNOCK: AlarmRule = AlarmRule { needed: 3, span: 4 };
/// A threshold is supported if about this many independent windows lie above it.
const WINDOWS_ABOVE: f64 = 2.0;
/// An event must be expected this many times in some data before that data says how common it is.
/// With fewer, a rate of this many is still within its 95 % confidence (the "rule of three").
const EVENTS_TO_COUNT: f64 = 3.0;

/// What the data can say about false alarms, for each window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlarmRate {
    /// There are about this many.
    About(f64),
    /// They were too rare to count, and are fewer than this.
    Below(f64),
    /// It does not even support the threshold.
    Unknown,
}

/// Whether a sensor pauses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Pace {
    /// It does not.
    #[default]
    Continuous,
    /// It samples in bursts, with these mean seconds from one verdict to the next if they are known.
    Bursts(Option<f32>),
}

/// How a model's windows follow one another.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    window: f64,
    hop: f64,
    rate_hz: Option<f64>,
    pace: Pace,
}

impl Timing {
    /// The timing of windows that are cut like this, and come at this pace.
    pub fn new(sampling: &Sampling, pace: Pace) -> Self {
        let rate_hz = sampling.rate_hz.map(f64::from);
        Self { window: sampling.window.into(), hop: sampling.hop.into(), rate_hz, pace }
    }

    /// The time from one verdict to the next.
    pub fn seconds(self) -> Option<f64> {
        match self.pace {
            Pace::Continuous => self.rate_hz.map(|hz| self.hop / hz),
            Pace::Bursts(seconds) => seconds.map(f64::from),
        }
    }

    /// The quickest rule that makes false alarms rare. The rows of a table are unrelated, so there
    /// each is its own alarm.
    pub(super) fn default_rule(self, share: f64, calibration: &Calibration) -> AlarmRule {
        if self.rate_hz.is_none() && self.window == 1.0 {
            return AlarmRule { needed: 1, span: 1 };
        }
        let likely = if self.pace == Pace::Continuous { 1.0 } else { LIKELY_BURST_SECONDS };
        let seconds = self.seconds().unwrap_or(likely);
        let patience =
            (PATIENCE_SECONDS / seconds - self.window / self.hop + 1.0).max(PATIENCE_WINDOWS) as u8;
        let allowed = ALARMS_A_DAY * seconds / DAY;
        let rule = alarm::choose_rule(share, calibration.persistence.into(), allowed, patience);
        let overlaps = self.pace != Pace::Continuous && self.hop < self.window;
        if overlaps && rule.needed < BEYOND_A_KNOCK.needed { BEYOND_A_KNOCK } else { rule }
    }

    /// A rule that keeps to one false alarm a day, if `rule` does not and there is one.
    pub fn rarer_rule(
        self,
        rule: AlarmRule,
        share: f64,
        calibration: &Calibration,
    ) -> Option<AlarmRule> {
        let is_rare = |rule| {
            self.alarms_a_day(rule, share, calibration).is_some_and(|a_day| a_day <= ALARMS_A_DAY)
        };
        let allowed = ALARMS_A_DAY * self.seconds()? / DAY;
        let rarer = alarm::choose_rule(share, calibration.persistence.into(), allowed, u8::MAX);
        (!is_rare(rule) && is_rare(rarer)).then_some(rarer)
    }

    /// The false alarms to expect in a day, if the rate is known.
    pub fn alarms_a_day(
        self,
        rule: AlarmRule,
        share: f64,
        calibration: &Calibration,
    ) -> Option<f64> {
        let onsets = alarm::onsets_per_window(rule, share, calibration.persistence.into());
        self.seconds().map(|seconds| onsets * DAY / seconds)
    }

    /// The windows in a day, if the rate is known.
    pub fn windows_a_day(self) -> Option<f64> {
        self.seconds().map(|seconds| DAY / seconds)
    }

    /// How many of these `windows` are independent of each other.
    pub(super) fn independent(self, windows: u32, correlation_time: u32) -> f64 {
        // Windows that overlap by more than half tell little that their neighbours do not.
        f64::from(windows) / (self.window / self.hop / 2.0).max(correlation_time.max(1).into())
    }

    pub(super) fn alarm_rate(
        self,
        rule: AlarmRule,
        share: f64,
        calibration: &Calibration,
        independent: f64,
    ) -> AlarmRate {
        let onsets = alarm::onsets_per_window(rule, share, calibration.persistence.into());
        let countable = EVENTS_TO_COUNT / f64::from(calibration.windows);
        match () {
            _ if independent * share < WINDOWS_ABOVE => AlarmRate::Unknown,
            // Such a rule only repeats what the threshold promises.
            _ if rule.needed == 1 || onsets >= countable => AlarmRate::About(onsets),
            _ => AlarmRate::Below(countable),
        }
    }

    /// A warning if so many `independent` ones among all the `windows` cannot support `share`.
    pub(super) fn too_little_data(
        self,
        share: f64,
        independent: f64,
        windows: usize,
        correlation_time: u32,
    ) -> Option<Warning> {
        let more = (windows as f64 * (WINDOWS_ABOVE / share / independent - 1.0)).ceil();
        let wanders = f64::from(correlation_time) > 2.0 * (self.window / self.hop).max(1.0);
        (more > 0.0).then(|| Warning::TooLittleData {
            false_alarms: share,
            more_rows: more * self.hop,
            more_seconds: self.seconds().map(|seconds| more * seconds),
            wanders,
        })
    }
}
