//! Normal data as a trained model sees it, for the tasks that adjust one.

use anyhow::{Result, ensure};
use misfit_core::internals::{is_beyond_scale, scaled_features};
use misfit_core::{Detector, Model, Status, Verdict};

use crate::calibrate::NormalScores;
use crate::data::{Dataset, ReadOptions, Source};
use crate::model::{ModelFile, Notes};
use crate::progress::{OnProgress, Progress, ROWS_PER_REPORT};
use crate::{stream, words};

/// Reads the rows that are normal and complete, as training does, in the model's channel order.
pub fn read_for(
    file: &ModelFile,
    sources: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
) -> Result<Dataset> {
    let model = &file.model();
    let options = &stream::at_its_pace(model, options);
    Dataset::read_as(sources, options, Some(stream::wanted_by(model)), progress)
}

/// Pushes the rows of `dataset` into `detector`, for as long as `goes_on` says so after a verdict.
pub(super) fn replay(
    model: &Model,
    dataset: &Dataset,
    detector: &mut Detector,
    progress: &mut OnProgress,
    mut goes_on: impl FnMut(Verdict, &Detector) -> bool,
) -> Result<()> {
    let dataset = &*stream::completed(model, dataset)?;
    for (count, (source, step)) in stream::replay(model, dataset).enumerate() {
        if count.is_multiple_of(ROWS_PER_REPORT) {
            progress(Progress::Reading { done: source, total: dataset.sources.len() })?;
        }
        if stream::push(detector, &step).is_some_and(|verdict| !goes_on(verdict, detector)) {
            break;
        }
    }
    Ok(())
}

/// Scores the windows that have no sensor fault. Fails, naming any fault, with fewer than `least`.
pub(super) fn scores(
    file: &ModelFile,
    dataset: &Dataset,
    least: usize,
    progress: &mut OnProgress,
) -> Result<NormalScores> {
    let (model, fingerprint) = (file.model(), file.notes().training_fingerprint);
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    let mut normal = NormalScores { scores: Vec::new(), saturated: 0, has_training_data: false };
    let mut fault = None;
    replay(&model, dataset, &mut detector, progress, |verdict, detector| {
        if verdict.status == Status::Ok {
            let features = scaled_features(detector);
            let is_saturated = is_beyond_scale(detector);
            normal.scores.push(verdict.score.to_f32().into());
            normal.saturated += usize::from(is_saturated);
            normal.has_training_data |= Notes::hash(features) == fingerprint;
        } else {
            fault.get_or_insert(verdict);
        }
        true
    })?;
    let next_step = fault.map_or("record more".into(), |verdict| {
        let channel = verdict.cause.features().map(|at| model.feature_name(at).to_string());
        let (channel, status) = (String::from_iter(channel), verdict.status.name());
        format!("{channel} is `{status}`, so check the sensor, or train a new model")
    });
    ensure!(
        normal.scores.len() >= least,
        "the data makes {} without a sensor fault, and this needs at least {least}; {next_step}",
        words::count(normal.scores.len(), "window")
    );
    Ok(normal)
}
