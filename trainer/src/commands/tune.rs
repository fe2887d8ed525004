//! `misfit tune`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use misfit_core::Status;
use misfit_core::internals::scaled_features;

use super::Data;
use crate::calibrate::{self, Cadence, Calibration};
use crate::model::{ModelFile, Notes, describe, print_lines};
use crate::output::Output;
use crate::stream;

/// Change the threshold or the alarm without retraining
///
/// The threshold is set on DATA, which must be normal. If that is the training data, the scores
/// that training kept from unseen windows are used, since the model fits its own data too well.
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
    let (model, mut contents, mut notes) = (file.model(), file.contents(), file.notes());
    let sources = args.data.sources()?;
    let output = Output::new(&args.output, sources.iter().flat_map(|source| &source.path))?;

    let (mut scores, mut is_training_data) = (Vec::new(), false);
    stream::detect(&model, &sources, &args.data.read, |_, row, verdict, detector| {
        if let Some(verdict) =
            verdict.filter(|it| it.status == Status::Ok && row.label != Some(true))
        {
            scores.push(f64::from(verdict.score.to_f32()));
            is_training_data |= Notes::hash(scaled_features(detector)) == notes.witness;
        }
        Ok(())
    })?;
    ensure!(!scores.is_empty(), "the data has no normal window without a fault; give more of it");

    let cadence = Cadence::of(&model);
    if args.options.false_alarms.is_some() || args.options.alarm.is_none() {
        notes.false_alarms = args.options.false_alarms.unwrap_or(notes.false_alarms);
        let threshold = if is_training_data {
            notes.calibration.exceeded_by(notes.false_alarms)
        } else {
            notes.calibration = Calibration::of(&scores);
            calibrate::exceeded_by(&scores, notes.false_alarms)
        };
        ensure!(
            threshold > 0.0,
            "every window scores zero; give data that varies as normal data does"
        );
        notes.calibration = notes.calibration.relative_to(threshold);
        contents.scoring.gain = (contents.scoring.gain as f64 / threshold) as u64;
        super::warn(cadence.too_little_data(notes.false_alarms, &notes.calibration, scores.len()));
    }
    contents.alarm = args.options.alarm.unwrap_or(contents.alarm);

    let tuned = ModelFile::build(contents, &notes)?;
    output.write(tuned.bytes())?;
    Ok(print_lines(&describe(&tuned))?)
}
