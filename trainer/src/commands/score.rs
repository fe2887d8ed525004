//! `misfit score`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use misfit_core::{Detector, Model, Status, Verdict};
use serde_json::json;

use super::flags::{Fields, Mqtt};
use super::{Data, print_warnings};
use crate::data::{ReadOptions, Source};
use crate::findings::Warning;
use crate::model::ModelFile;
use crate::mqtt::State;
use crate::progress::OnProgress;
use crate::stream::{self, Event, Field, Memory, Place, VerdictWriter};

/// The seconds for which Home Assistant takes the last verdict on some files for current.
const FILES_EXPIRY: u64 = 2 * 86_400;

/// Print a verdict for each window, as CSV
#[derive(clap::Args)]
#[command(after_help = "Example:\n  misfit score pump.misfit today.csv > verdicts.csv")]
pub(super) struct Args {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    fields: Fields,
    #[command(flatten)]
    mqtt: Mqtt,
}

pub(super) fn run(args: Args) -> Result<()> {
    let (file, sources) = (ModelFile::load(&args.model)?, args.data.sources()?);
    let (fields, out) = (args.fields.chosen(), &mut io::stdout().lock());
    let (model, stem) =
        (file.model(), args.model.file_stem().unwrap_or_default().to_string_lossy());
    let name = args.mqtt.name_or(&stem);
    // A live stream must not wait for a broker, and once it ends nothing watches the machine.
    let is_live = sources.iter().any(|source| !source.path().is_some_and(|path| path.is_file()));
    let mut publisher = args.mqtt.connect(name, is_live)?;
    let mut publish = |verdict: &Verdict, detector: &Detector| {
        let Some(publisher) = &mut publisher else { return };
        if !is_live {
            publisher.wait_for_room();
        }
        publisher
            .publish(&state(name, &model, verdict, detector), (!is_live).then_some(FILES_EXPIRY));
    };
    write_and(&file, &sources, &args.data.read, fields, &mut print_warnings, out, &mut publish)?;
    let Some(mut publisher) = publisher else { return Ok(()) };
    if is_live {
        publisher.set_online(false);
    }
    publisher.finish()
}

fn state<'a>(machine: &'a str, model: &Model, verdict: &Verdict, detector: &Detector) -> State<'a> {
    let cause = match (verdict.status, stream::changes_text(model, &detector.changes(verdict))) {
        (Status::Ok, change) if !change.is_empty() => change,
        (Status::Ok, _) => stream::cause_text(model, verdict),
        (status, _) => format!("{} {}", status.name(), stream::cause_text(model, verdict)),
    };
    State {
        machine,
        level: verdict.level.name(),
        alarm: verdict.alarm,
        cause,
        rise: Some(verdict.rise.to_f32()),
        velocity: stream::velocity(model, detector),
        details: json!({
            "score": verdict.score.to_f32(),
            "anomaly": verdict.anomalous,
            "status": verdict.status.name(),
        }),
    }
}

/// Writes the CSV, and gives the reader's warnings.
pub fn write(
    file: &ModelFile,
    sources: &[Source],
    read: &ReadOptions,
    fields: &[Field],
    progress: &mut OnProgress,
    out: &mut dyn Write,
) -> Result<Vec<Warning>> {
    write_and(file, sources, read, fields, progress, out, &mut |_, _| ())
}

/// The same, and gives `each` every verdict.
fn write_and(
    file: &ModelFile,
    sources: &[Source],
    read: &ReadOptions,
    fields: &[Field],
    progress: &mut OnProgress,
    out: &mut dyn Write,
    each: &mut dyn FnMut(&Verdict, &Detector),
) -> Result<Vec<Warning>> {
    let (model, mut memory) = (file.model(), Memory::default());
    let mut detector = memory.detector(&model)?;
    let mut verdicts = VerdictWriter::new(&model, sources, fields, out);
    let warnings = stream::feed(&model, sources, read, progress, |event| match event {
        Event::Row(source, step) => match stream::push(&mut detector, &step) {
            Some(verdict) => {
                each(&verdict, &detector);
                let changes = fields.contains(&Field::Change).then(|| detector.changes(&verdict));
                Ok(verdicts.write(
                    Place::of(source, &step.row),
                    &verdict,
                    &changes.unwrap_or_default(),
                )?)
            }
            None => Ok(()),
        },
        Event::Waiting => Ok(verdicts.flush()?),
    })?;
    verdicts.flush()?;
    Ok(warnings)
}
