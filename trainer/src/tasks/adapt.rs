//! Relearns what is normal, exactly as a device does when it is told to.

use anyhow::{Result, ensure};
use misfit_core::Detector;
use misfit_core::internals::{Contents, Record, Records, Scale, baseline_in_use};

use super::normal;
use crate::data::Dataset;
use crate::findings::Warning;
use crate::model::ModelFile;
use crate::progress::OnProgress;

/// With fewer windows, the average and the threshold would be mostly noise.
pub const FEWEST_LESSON_WINDOWS: u16 = 8;
/// The gain of a device's baseline has 16 fraction bits.
const UNIT_GAIN: f64 = 65536.0;

/// An adapted model.
pub struct Adapted {
    /// The result, in the format version of the original.
    pub file: ModelFile,
    /// The windows that it relearned from.
    pub windows: usize,
    /// The new threshold as a multiple of the old.
    pub moved_to: f64,
    /// Reasons to doubt the result.
    pub warnings: Vec<Warning>,
}

/// Relearns from a `dataset` from [`read_for`](super::read_for), or from its first `most_windows`.
pub fn adapt(
    file: &ModelFile,
    dataset: &Dataset,
    most_windows: Option<u16>,
    progress: &mut OnProgress,
) -> Result<Adapted> {
    let most_windows = most_windows.unwrap_or(u16::MAX);
    ensure!(
        most_windows >= FEWEST_LESSON_WINDOWS,
        "relearning needs at least {FEWEST_LESSON_WINDOWS} windows; allow it more"
    );
    let usable =
        normal::scores(file, dataset, FEWEST_LESSON_WINDOWS.into(), progress)?.scores.len();
    let windows = usable.min(most_windows.into()) as u16;

    let model = file.model();
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    detector.relearn(windows);
    normal::replay(dataset, &mut detector, progress, |_, detector| detector.is_learning())?;

    // The baseline that the detector now holds in memory goes into the model itself.
    let (centres, gain) = baseline_in_use(&mut detector);
    let (trained, mut notes, gain) = (file.contents(), file.notes(), f64::from(gain) / UNIT_GAIN);
    let scales = trained.scales.iter().zip(centres);
    let scales =
        Vec::from_iter(scales.flat_map(|(scale, &centre)| Scale { centre, ..scale }.emit()));
    let mut contents = Contents { scales: Records::new(&scales), ..trained };
    contents.scoring.gain = (contents.scoring.gain as f64 * gain) as u64;
    notes.threshold = notes.threshold.relearned(windows.into(), gain);
    let (file, windows) = (file.changed(contents, &notes)?, usize::from(windows));

    let warnings = normal::scores(&file, dataset, 1, progress)?.still_anomalous(windows);
    Ok(Adapted { file, windows, moved_to: 1.0 / gain, warnings: Vec::from_iter(warnings) })
}
