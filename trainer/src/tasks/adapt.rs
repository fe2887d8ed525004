//! Lessons, exactly as a device takes them, and the model file that holds what they taught.

use anyhow::{Context, Result, bail, ensure};
use misfit_core::internals::{
    Contents, Learned, Record, Records, Scale, added_states, baseline_in_use,
};
use misfit_core::{Detector, LessonOutcome, LessonReport};

use super::{monitoring, normal};
use crate::calibrate::{AlarmOptions, Pace, Timing};
use crate::data::Dataset;
use crate::findings::{LessonDoubt, RefusedLesson, Warning};
use crate::model::{ModelFile, Notes};
use crate::progress::OnProgress;
use crate::words;

/// With fewer windows, the average and the threshold would be mostly noise.
pub const FEWEST_LESSON_WINDOWS: u16 = 8;
/// The gain of a device's baseline has 16 fraction bits.
const UNIT_GAIN: f64 = 65536.0;
const OVERLOADED: &str =
    "too many of the readings are beyond the model's range to learn from; train a new model";

/// What kind of lesson to take.
#[derive(Clone, Copy, Debug, Default)]
pub struct LessonOptions {
    /// Adds states and keeps the rest, where otherwise all that is known is shifted. A blank model
    /// always adds.
    pub add: bool,
    /// Takes no more than the first so many windows.
    pub most_windows: Option<u16>,
    /// Accepts a lesson that looks like a fault.
    pub force: bool,
}

/// An adapted model.
pub struct Adapted {
    /// The result.
    pub file: ModelFile,
    /// What a device would report of the same lesson.
    pub lesson: LessonReport,
    /// Whether all that was known has moved. Otherwise any new states were added.
    pub is_shifted: bool,
    /// Reasons to doubt the result.
    pub warnings: Vec<Warning>,
}

/// Teaches the model a `dataset` from [`read_for`](super::read_for).
pub fn adapt(
    file: &ModelFile,
    dataset: &Dataset,
    options: LessonOptions,
    progress: &mut OnProgress,
) -> Result<Adapted> {
    let model = file.model();
    let adds = options.add || model.is_blank();
    let least = if adds { Detector::LEAST_LEARNING_WINDOWS } else { FEWEST_LESSON_WINDOWS };
    ensure!(
        options.most_windows.is_none_or(|most| most >= least),
        "this lesson needs at least {least} windows; allow it more"
    );
    let mut memory = vec![0; model.learning_ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    let mut teach = |detector: &mut Detector| {
        if options.force {
            detector.force_lesson();
        }
        normal::replay(&model, dataset, detector, progress, |_, detector| detector.is_learning())?;
        detector.finish_learning();
        detector.lesson().context("the lesson left no report")
    };
    let lesson = if adds {
        detector.learn(options.most_windows)?;
        teach(&mut detector)?
    } else {
        // Relearning must know its length, and data that ends first has shown it.
        detector.relearn(options.most_windows.unwrap_or(u16::MAX));
        match teach(&mut detector)? {
            lesson if detector.is_learning() && lesson.windows >= least.into() => {
                detector.reset();
                detector.relearn(lesson.windows as u16);
                teach(&mut detector)?
            }
            lesson => lesson,
        }
    };

    // A shift that is left without its margin would cry wolf. The lesson has shown that it is no fault,
    // and recordings can be read again, so the machine gets states of its own if that works.
    if lesson.threshold == LessonReport::HIGHEST_THRESHOLD
        && let Ok(added) = adapt(file, dataset, LessonOptions { add: true, ..options }, progress)
        && added.lesson.outcome == LessonOutcome::Learned
    {
        return Ok(added);
    }

    let name = |index| Ok(model.feature_name(index).to_string());
    match lesson.outcome {
        LessonOutcome::Running | LessonOutcome::TooShort => {
            // This names a sensor fault, if there is one.
            normal::scores(file, dataset, least.into(), progress)?;
            bail!(OVERLOADED);
        }
        LessonOutcome::Refused => bail!(RefusedLesson::of(&lesson, name)?),
        LessonOutcome::NoRoom if detector.baseline().is_none() => {
            let full = words::count(lesson.room.into(), "learned state");
            bail!(
                "there is no room for more than {full}; train again with all the recordings, or give `misfit blank` more --ram"
            )
        }
        _ => ensure!(
            !detector.is_blank(),
            "no lasting state turned up; record the machine running steadily, for longer"
        ),
    }
    let is_shifted = !adds && added_states(&detector).is_empty();
    let mut taught = taught_file(file, &detector, is_shifted.then_some(lesson.windows))?;
    if dataset.is_bursts
        && !model.has_events()
        && !matches!(taught.notes().pace, Pace::BurstsOf { .. })
    {
        taught = in_bursts(&taught, dataset)?;
    }
    if let scale @ Some(_) = dataset.layout.scale {
        taught = taught.changed(taught.contents(), &Notes { scale, ..taught.notes() })?;
    }
    let doubts =
        LessonDoubt::of(&lesson, model.is_blank(), lesson.threshold.to_f32().into(), name)?;
    let mut warnings = Vec::from_iter(doubts.into_iter().map(Warning::Lesson));
    let scores = normal::scores(&taught, dataset, 1, progress)?;
    warnings.extend(scores.still_anomalous(lesson.windows as usize));
    Ok(Adapted { file: taught, lesson, is_shifted, warnings })
}

/// The same model at the pace of these bursts, with an alarm rule for bursts if it had none.
fn in_bursts(file: &ModelFile, bursts: &Dataset) -> Result<ModelFile> {
    let (mut contents, mut notes) = (file.contents(), file.notes());
    let pace = monitoring::pace(bursts, &contents.sampling);
    if !notes.pace.is_bursts() {
        let timing = Timing::new(&contents.sampling, pace);
        contents.alarm = notes.threshold.alarm_rule(&AlarmOptions::default(), timing);
    }
    notes.pace = pace;
    file.changed(contents, &notes)
}

/// The model that a device runs when it has this stored `baseline`.
pub fn with_baseline(file: &ModelFile, baseline: &[u8]) -> Result<ModelFile> {
    let model = file.model();
    let mut memory = vec![0; model.learning_ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    detector.restore(baseline)?;
    taught_file(file, &detector, None)
}

/// Puts the baseline that `detector` holds in memory into the model itself.
fn taught_file(
    file: &ModelFile,
    detector: &Detector,
    relearned_from: Option<u32>,
) -> Result<ModelFile> {
    let (trained, mut notes) = (file.contents(), file.notes());
    let (centres, gain) = baseline_in_use(detector);
    let scales = trained.scales.iter().zip(centres);
    let scales =
        Vec::from_iter(scales.flat_map(|(scale, &centre)| Scale { centre, ..scale }.emit()));
    let gain = notes.threshold.above_floor(f64::from(gain) / UNIT_GAIN);
    notes.threshold =
        notes.threshold.relearned(relearned_from.unwrap_or(notes.threshold.relearned_from), gain);

    let added = added_states(detector);
    let earlier = trained.scoring.learned.unwrap_or(Learned::NONE);
    let records = &[earlier.records, added].concat();

    let mut contents = Contents { scales: Records::new(&scales), ..trained };
    contents.scoring.gain = (contents.scoring.gain as f64 * gain) as u64;
    if !added.is_empty() {
        contents.scoring.learned = Some(Learned { records, ..earlier });
    }
    file.changed(contents, &notes)
}
