//! A new threshold or alarm rule for a trained model.

use anyhow::Result;

use super::normal;
use crate::calibrate::{AlarmOptions, trend};
use crate::data::Dataset;
use crate::findings::Warning;
use crate::model::ModelFile;
use crate::progress::OnProgress;

/// A tuned model.
pub struct Tuned {
    /// The result, in the format version of the original.
    pub file: ModelFile,
    /// The new threshold as a multiple of the old, unless only the alarm rule was changed.
    pub moved_to: Option<f64>,
    /// Reasons to doubt the result.
    pub warnings: Vec<Warning>,
}

/// Sets the threshold on a `dataset` from [`read_for`](super::read_for). With an alarm rule as the
/// only option, the threshold stays as it is.
pub fn tune(
    file: &ModelFile,
    dataset: &Dataset,
    options: &AlarmOptions,
    progress: &mut OnProgress,
) -> Result<Tuned> {
    options.check()?;
    anyhow::ensure!(!file.model().is_blank(), crate::stream::BLANK);
    let (mut contents, mut notes) = (file.contents(), file.notes());
    let normal = normal::scores(file, dataset, 1, progress)?;

    let (mut moved_to, mut warnings) = (None, Vec::new());
    if options.false_alarms.is_some() || options.alarm.is_none() {
        let false_alarms = options.false_alarms.unwrap_or(notes.threshold.false_alarms);
        let (threshold, level) = notes.threshold.tuned(&normal, false_alarms)?;
        contents.scoring.gain = (contents.scoring.gain as f64 / level) as u64;
        contents.trend = trend::relative_to(contents.trend, level);
        warnings.extend(normal.mostly_anomalous());
        warnings.extend(threshold.too_little_data(file.timing(), normal.scores.len()));
        (notes.threshold, moved_to) = (threshold, Some(level));
    }
    contents.alarm = options.alarm.unwrap_or(contents.alarm);
    Ok(Tuned { file: file.changed(contents, &notes)?, moved_to, warnings })
}
