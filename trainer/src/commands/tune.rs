//! `misfit tune`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Data;
use super::normal::{self, Scored};
use crate::calibrate::{self, Cadence, Calibration};
use crate::model::{ModelFile, Notes, describe, print_lines};
use crate::output::Output;
use crate::words;

/// Change the threshold or the alarm without retraining
///
/// The threshold is set on DATA, which must be normal. If that holds the training data, the
/// threshold is at least the one that unseen windows gave, since the model fits its own data too well.
/// With --alarm alone the threshold stays as it is.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  misfit tune pump.misfit last-week/ --false-alarms 0.001 -o pump.misfit"
)]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// The model file to write, which may be the same
    #[arg(short, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    options: calibrate::Options,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let (mut contents, mut notes) = (file.contents(), file.notes());
    let sources = args.data.sources()?;
    let output = Output::for_model(&args.output, sources.iter().flat_map(|source| &source.path))?;
    let scored = Scored::of(&file, &normal::read(&file, &sources, &args.data.read)?, 1)?;

    let mut moved = None;
    if args.options.false_alarms.is_some() || args.options.alarm.is_none() {
        notes.false_alarms = args.options.false_alarms.unwrap_or(notes.false_alarms);
        let threshold = recalibrate(&mut notes, &scored)?;
        contents.scoring.gain = (contents.scoring.gain as f64 / threshold) as u64;
        let (cadence, windows) = (Cadence::of(&file.model()), scored.scores.len());
        super::warn(cadence.too_little_data(notes.false_alarms, &notes.calibration, windows));
        moved = Some(("moved", format!("to {} times the old threshold", words::number(threshold))));
    }
    contents.alarm = args.options.alarm.unwrap_or(contents.alarm);

    let tuned = ModelFile::build(contents, &notes)?;
    output.write(tuned.bytes())?;
    Ok(print_lines(&Vec::from_iter(describe(&tuned).into_iter().chain(moved)))?)
}

/// Gives the new threshold as a multiple of the old, and restates the `notes` against it.
fn recalibrate(notes: &mut Notes, scored: &Scored) -> Result<f64> {
    let beyond = scored.saturated as f64 / scored.scores.len() as f64;
    ensure!(
        beyond <= notes.false_alarms,
        "{} of the windows lie so far from the training data that no threshold accepts them; if \
         they are normal, train again with them",
        words::percent(beyond)
    );
    let own = calibrate::exceeded_by(&scored.scores, notes.false_alarms);
    let held_back = notes.calibration.exceeded_by(notes.false_alarms);
    // New recordings may have come with the training data, and then their scores decide.
    let threshold = if scored.has_training_data && held_back >= own {
        held_back
    } else {
        (notes.calibration, notes.relearned_from) = (Calibration::of(&scored.scores), 0);
        own
    };
    ensure!(threshold > 0.0, "every window scores zero; give data that varies as normal data does");
    if scored.share_over() > 0.5 {
        eprintln!(
            "warning: {} of the windows were anomalous, so the new threshold may hide faults; if \
             they are normal, use `misfit adapt` or train again",
            words::percent(scored.share_over())
        );
    }
    notes.calibration = notes.calibration.relative_to(threshold);
    Ok(threshold)
}
