//! What a threshold and an alarm rule mean in time.

use std::ops::RangeInclusive;

use misfit_core::internals::{AlarmRule, Sampling};
use serde::{Deserialize, Serialize};

use super::{Calibration, alarm};
use crate::findings::Warning;

/// Thirty days, in seconds.
const MONTH: f64 = 30.0 * 86_400.0;
/// The default alarm goes off on normal data at most this often a month,
const ALARMS_A_MONTH: f64 = 1.0;
/// unless a fault would then take more windows than this, and longer than this, to raise it.
const PATIENCE_WINDOWS: f64 = 6.0;
const PATIENCE_SECONDS: f64 = 10.0;
/// One odd burst is no alarm, and each more may be hours.
const PATIENCE_BURSTS: RangeInclusive<u8> = 2..=3;
/// Bursts without a clock get the rule for one every ten minutes.
const LIKELY_BURST_SECONDS: f64 = 600.0;
/// A threshold is supported if about this many independent windows lie above it.
const WINDOWS_ABOVE: f64 = 2.0;
/// An event must be expected this many times in some data before that data says how common it is.
/// With fewer, a rate of this many is still within its 95 % confidence (the "rule of three").
const EVENTS_TO_COUNT: f64 = 3.0;

/// What the data can say about needless alarms, for each step of the alarm.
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
    /// It samples in bursts of unknown length, with these mean seconds from one verdict to the next.
    Bursts(Option<f32>),
    /// It samples in bursts like these.
    BurstsOf {
        /// The windows in each.
        windows: u8,
        /// The mean seconds from one to the next.
        period: Option<f32>,
    },
}

impl Pace {
    /// Whether the sensor pauses. A *step* of the alarm is then a burst, and otherwise a window.
    pub fn is_bursts(self) -> bool {
        self != Self::Continuous
    }

    /// The windows in a burst: 1 if that is not known, and 0 without bursts.
    pub fn burst_windows(self) -> u8 {
        if let Self::BurstsOf { windows, .. } = self {
            windows.max(1)
        } else {
            self.is_bursts().into()
        }
    }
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
            Pace::BurstsOf { period, .. } => period.map(|it| f64::from(it) / self.windows_a_step()),
        }
    }

    fn windows_a_step(self) -> f64 {
        self.pace.burst_windows().max(1).into()
    }

    /// The alarm's steps in a month, if they are known.
    pub fn steps_a_month(self) -> Option<f64> {
        let seconds = self.seconds().filter(|_| !matches!(self.pace, Pace::Bursts(_)));
        seconds.map(|seconds| MONTH / (seconds * self.windows_a_step()))
    }

    /// The share of steps that are anomalous, and the chance beyond luck that one is followed by another.
    fn of_steps(self, share: f64, calibration: &Calibration) -> (f64, f64) {
        let (windows, persistence) = (self.windows_a_step(), calibration.persistence.into());
        (alarm::share_of_bursts(windows as u8, share, persistence), f64::powf(persistence, windows))
    }

    /// The quickest rule that makes needless alarms rare. The rows of a table are unrelated, so there
    /// each is its own alarm.
    pub(super) fn default_rule(self, share: f64, calibration: &Calibration) -> AlarmRule {
        if self.rate_hz.is_none() && self.window == 1.0 && !self.pace.is_bursts() {
            return AlarmRule { needed: 1, span: 1 };
        }
        let (likely_seconds, needed) = if self.pace.is_bursts() {
            (LIKELY_BURST_SECONDS, PATIENCE_BURSTS)
        } else {
            let windows = PATIENCE_SECONDS / self.seconds().unwrap_or(1.0) - self.window / self.hop;
            (1.0, 1..=(windows + 1.0).max(PATIENCE_WINDOWS) as u8)
        };
        let allowed = ALARMS_A_MONTH / self.steps_a_month().unwrap_or(MONTH / likely_seconds);
        let (share, persistence) = self.of_steps(share, calibration);
        alarm::choose_rule(share, persistence, allowed, needed)
    }

    /// A rule that keeps to one needless alarm a month, if `rule` does not and there is one.
    pub fn rarer_rule(
        self,
        rule: AlarmRule,
        share: f64,
        calibration: &Calibration,
    ) -> Option<AlarmRule> {
        let allowed = ALARMS_A_MONTH / self.steps_a_month()?;
        let is_rare = |rule| self.onsets(rule, share, calibration) <= allowed;
        let (of_steps, persistence) = self.of_steps(share, calibration);
        let rarer = alarm::choose_rule(of_steps, persistence, allowed, 1..=u8::MAX);
        (!is_rare(rule) && is_rare(rarer)).then_some(rarer)
    }

    /// The chance that a needless alarm comes on at a given step, however little data supports that.
    pub fn onsets(self, rule: AlarmRule, share: f64, calibration: &Calibration) -> f64 {
        let (share, persistence) = self.of_steps(share, calibration);
        alarm::onsets_per_window(rule, share, persistence)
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
        let onsets = self.onsets(rule, share, calibration);
        let countable = EVENTS_TO_COUNT * self.windows_a_step() / f64::from(calibration.windows);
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
