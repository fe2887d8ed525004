//! A new threshold or alarm rule for a trained model.

use anyhow::{Context, Result, ensure};

use super::{monitoring, normal};
use crate::calibrate::{AlarmOptions, trend};
use crate::data::Dataset;
use crate::findings::Warning;
use crate::model::ModelFile;
use crate::progress::OnProgress;
use crate::screen;

/// What to change. With only an alarm rule or limits, the threshold stays as it is.
#[derive(Clone, Debug, Default)]
pub struct TuneOptions {
    /// The share of false alarms, by default the model's; the alarm rule; and limits.
    pub alarm: AlarmOptions,
    /// Today's score that is to become 1.0, in place of a share of false alarms.
    pub threshold: Option<f64>,
    /// Leaves no reading out as wild.
    pub keep_all: bool,
}

impl TuneOptions {
    /// Whether the threshold is to be set on normal data.
    pub fn needs_data(&self) -> bool {
        let AlarmOptions { false_alarms, alarm, limits } = &self.alarm;
        self.threshold.is_none()
            && (false_alarms.is_some() || (alarm.is_none() && limits.is_empty()))
    }
}

/// A tuned model.
pub struct Tuned {
    /// The result.
    pub file: ModelFile,
    /// The new threshold as a multiple of the old, if it was set anew.
    pub moved_to: Option<f64>,
    /// Reasons to doubt the result.
    pub warnings: Vec<Warning>,
}

/// Changes the threshold or the alarm rule. A `dataset` is from [`read_for`](super::read_for).
pub fn tune(
    file: &ModelFile,
    dataset: Option<&Dataset>,
    options: &TuneOptions,
    progress: &mut OnProgress,
) -> Result<Tuned> {
    let TuneOptions { alarm, threshold, keep_all } = options;
    alarm.check()?;
    ensure!(
        threshold.is_none() || alarm.false_alarms.is_none(),
        "a threshold and a share of false alarms each decide the other; give only one"
    );
    ensure!(!file.model().is_blank(), crate::stream::BLANK);
    let (mut contents, mut notes) = (file.contents(), file.notes());
    // The readings of rare events would pass for wild ones.
    let keep_all = *keep_all || file.model().has_events();
    let (dataset, wild) = dataset.map(|it| screen::readings(it, keep_all)).unzip();
    let normal = dataset.as_ref().map(|it| normal::scores(file, it, 1, progress));
    let normal = normal.transpose()?;

    let (mut moved_to, mut warnings) = (*threshold, Vec::from_iter(wild.flatten()));
    if let Some(level) = *threshold {
        notes.threshold = notes.threshold.by_hand(level, normal.as_ref())?;
    } else if options.needs_data() {
        let normal = normal.context("a share of false alarms needs normal data; give some")?;
        let false_alarms = alarm.false_alarms.unwrap_or(notes.threshold.false_alarms);
        let (threshold, level) = notes.threshold.tuned(&normal, false_alarms)?;
        warnings.extend(normal.mostly_anomalous());
        warnings.extend(notes.threshold.fits_too_well(&normal));
        warnings.extend(threshold.too_little_data(file.timing(), normal.scores.len()));
        (notes.threshold, moved_to) = (threshold, Some(level));
    }
    if let Some(level) = moved_to {
        contents.scoring.gain = (contents.scoring.gain as f64 / level) as u64;
        contents.trend = trend::relative_to(contents.trend, level);
    }
    contents.alarm = alarm.alarm.unwrap_or(contents.alarm);
    let file = file.changed(contents, &notes)?.with_limits(&alarm.limits)?;
    if let Some(dataset) = dataset {
        warnings.extend(monitoring::over_limits(&file, &dataset)?);
    }
    Ok(Tuned { file, moved_to, warnings })
}
