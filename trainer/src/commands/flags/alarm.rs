//! The flags that say how often the detector may be wrong.

use misfit_core::internals::AlarmRule;

use super::flags_for;
use crate::calibrate::{AbsoluteLimit, AlarmOptions, Threshold};
use crate::tasks::TuneOptions;

#[derive(clap::Args)]
#[command(next_help_heading = "Threshold and alarm")]
struct AlarmFlags {
    /// The share of normal windows allowed over the threshold [default: 0.01]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    false_alarms: Option<f64>,
    /// Raise the alarm when K of the last N windows, or bursts, are anomalous [default: chosen to be rare]
    #[arg(long, value_name = "K/N", value_parser = rule)]
    alarm: Option<AlarmRule>,
    /// Absolute limits in a feature's own unit, such as velocity=2.8,4.5; NAME=none removes them
    #[arg(long = "limit", value_name = "NAME=WARNING,DANGER")]
    limits: Vec<AbsoluteLimit>,
}

flags_for!(AlarmOptions from AlarmFlags { false_alarms, alarm, limits });

#[derive(clap::Args)]
struct TuneFlags {
    #[command(flatten)]
    alarm: AlarmOptions,
    /// Make today's score X the new threshold, 1.0
    #[arg(long, value_name = "X", value_parser = level, conflicts_with = "false_alarms")]
    threshold: Option<f64>,
    /// Use every reading, even error codes and other wild ones
    #[arg(long, help_heading = "Reading data")]
    keep_all: bool,
}

flags_for!(TuneOptions from TuneFlags { alarm, threshold, keep_all });

fn level(text: &str) -> Result<f64, &'static str> {
    let level = text.parse().ok().filter(|level| Threshold::LEVELS.contains(level));
    level.ok_or("expected a score from 0.01 to 100, such as 1.5")
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    let share = share.ok().filter(|share| Threshold::SHARES.contains(share));
    share.ok_or("expected a share above 0 and up to 0.5, such as 0.01 or 1%")
}

fn rule(text: &str) -> Result<AlarmRule, &'static str> {
    let parts = text.split_once('/').map(|(k, n)| (k.trim().parse(), n.trim().parse()));
    match parts {
        Some((Ok(needed), Ok(span))) if (AlarmRule { needed, span }).check().is_ok() => {
            Ok(AlarmRule { needed, span })
        }
        _ => Err("expected K/N with 1 ≤ K ≤ N ≤ 64, such as 4/5"),
    }
}
