//! Lessons, exactly as a device takes them, and the model file that holds what they taught.

use anyhow::{Context, Result, bail, ensure};
use misfit_core::internals::{
    Contents, Learned, Record, Records, Scale, added_states, baseline_in_use,
};
use misfit_core::{Detector, LessonOutcome, LessonReport};

use super::normal;
use crate::data::Dataset;
use crate::findings::{LessonDoubt, Warning};
use crate::model::ModelFile;
use crate::progress::OnProgress;
use crate::words;

/// With fewer windows, the average and the threshold would be mostly noise.
pub const FEWEST_LESSON_WINDOWS: u16 = 8;
/// The gain of a device's baseline has 16 fraction bits.
const UNIT_GAIN: f64 = 65536.0;

/// An adapted model.
pub struct Adapted {
    /// The result.
    pub file: ModelFile,
    /// The windows that it learned from.
    pub windows: usize,
    /// The new threshold as a multiple of the old.
    pub moved_to: f64,
    /// What a device would report of the same lesson.
    pub lesson: LessonReport,
    /// Reasons to doubt the result.
    pub warnings: Vec<Warning>,
}

/// Relearns from a `dataset` from [`read_for`](super::read_for), or from its first `most_windows`.
/// A blank model learns from nothing, as by [`add`].
pub fn adapt(
    file: &ModelFile,
    dataset: &Dataset,
    most_windows: Option<u16>,
    progress: &mut OnProgress,
) -> Result<Adapted> {
    let model = file.model();
    if model.is_blank() {
        return add(file, dataset, most_windows, progress);
    }
    let most_windows = most_windows.unwrap_or(u16::MAX);
    ensure!(
        most_windows >= FEWEST_LESSON_WINDOWS,
        "relearning needs at least {FEWEST_LESSON_WINDOWS} windows; allow it more"
    );
    let usable =
        normal::scores(file, dataset, FEWEST_LESSON_WINDOWS.into(), progress)?.scores.len();
    let mut windows = usable.min(most_windows.into()) as u16;

    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    loop {
        detector.relearn(windows);
        let lesson = teach(&mut detector, dataset, progress)?;
        if !detector.is_learning() {
            break;
        }
        // An overloaded window has a score, but a lesson passes over it.
        windows = lesson.windows as u16;
        ensure!(windows >= FEWEST_LESSON_WINDOWS, OVERLOADED);
        detector.reset();
    }
    adapted(file, &mut detector, windows.into(), dataset, progress)
}

/// Adds the states in a `dataset` from [`read_for`](super::read_for), or in its first
/// `most_windows`, to what is normal.
pub fn add(
    file: &ModelFile,
    dataset: &Dataset,
    most_windows: Option<u16>,
    progress: &mut OnProgress,
) -> Result<Adapted> {
    let model = file.model();
    let least = Detector::LEAST_LEARNING_WINDOWS;
    ensure!(
        most_windows.is_none_or(|most| most >= least),
        "learning a state needs at least {least} windows; allow it more"
    );
    let mut memory = vec![0; model.learning_ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    detector.learn(most_windows)?;
    teach(&mut detector, dataset, progress)?;
    detector.finish_learning();

    let lesson = detector.lesson().context("the lesson left no report")?;
    match lesson.outcome {
        LessonOutcome::TooShort => {
            // This names a sensor fault, if there is one.
            normal::scores(file, dataset, least.into(), progress)?;
            bail!(OVERLOADED);
        }
        LessonOutcome::NoRoom if detector.baseline().is_none() => {
            let full = words::count(lesson.room.into(), "learned state");
            bail!(
                "there is no room for more than {full}; train again with all the recordings, or give `misfit blank` more --ram"
            )
        }
        _ if detector.is_blank() => {
            bail!("no lasting state turned up; record the machine running steadily, for longer")
        }
        _ => adapted(file, &mut detector, lesson.windows as usize, dataset, progress),
    }
}

const OVERLOADED: &str =
    "too many of the readings are beyond the model's range to learn from; train a new model";

/// The model that a device runs when it has this stored `baseline`.
pub fn with_baseline(file: &ModelFile, baseline: &[u8]) -> Result<ModelFile> {
    let model = file.model();
    let mut memory = vec![0; model.learning_ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    detector.restore(baseline)?;
    taught_file(file, &mut detector, None)
}

fn teach(
    detector: &mut Detector,
    dataset: &Dataset,
    progress: &mut OnProgress,
) -> Result<LessonReport> {
    normal::replay(dataset, detector, progress, |_, detector| detector.is_learning())?;
    detector.lesson().context("the lesson left no report")
}

fn adapted(
    original: &ModelFile,
    detector: &mut Detector,
    windows: usize,
    dataset: &Dataset,
    progress: &mut OnProgress,
) -> Result<Adapted> {
    let lesson = detector.lesson().context("the lesson left no report")?;
    let (model, has_added) = (original.model(), !added_states(detector).is_empty());
    let is_relearned = !has_added && detector.baseline().is_some();
    let file = taught_file(original, detector, is_relearned.then_some(windows as u32))?;

    let moved_to = original.contents().scoring.gain as f64 / file.contents().scoring.gain as f64;
    let name = |index| Ok(model.feature_name(index).to_string());
    let doubts = LessonDoubt::of(&lesson, model.is_blank(), moved_to, name)?;
    let mut warnings = Vec::from_iter(doubts.into_iter().map(Warning::Lesson));
    warnings.extend(normal::scores(&file, dataset, 1, progress)?.still_anomalous(windows));
    Ok(Adapted { file, windows, moved_to, lesson, warnings })
}

/// Puts the baseline that `detector` holds in memory into the model itself.
fn taught_file(
    file: &ModelFile,
    detector: &mut Detector,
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
