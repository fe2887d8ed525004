//! One function a command, which calls what the command calls.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use misfit_trainer::commands::flags::Fields;
use misfit_trainer::commands::wording::{Line, summary};
use misfit_trainer::commands::{blank, eval, export, features, score};
use misfit_trainer::data::{Dataset, ReadOptions, Source};
use misfit_trainer::evaluate::{Evaluation, Figures};
use misfit_trainer::fit::imported::Imported;
use misfit_trainer::model::ModelFile;
use misfit_trainer::progress::Progress;
use misfit_trainer::tasks::{self, ImportOptions, NamedRows, TrainOptions, TuneOptions};

use crate::caller::Caller;
use crate::keywords::{self, Keywords};

/// What Python gives a task.
pub struct Call {
    /// The bytes of the model file, or none for a task that makes one.
    pub model: Vec<u8>,
    /// The recordings.
    pub data: Vec<Source>,
    /// The options.
    pub keywords: Keywords,
}

/// The names of columns, and the rows' `f32` values as bytes.
pub type Table = (Vec<String>, Vec<u8>);

/// A task's own options, and those of reading its data.
#[derive(Args)]
struct Reading<Options: Args> {
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    options: Options,
}

/// The model, and the lines that `misfit train` prints. `faults` are those of `--anomaly`.
pub fn train(call: Call, faults: &[Source], caller: &Caller) -> Result<(Vec<u8>, Vec<Line>)> {
    let Reading::<TrainOptions> { read, options } = keywords::parse(call.keywords)?;
    let progress = &mut caller.progress();
    let dataset = Dataset::read(&call.data, &read, progress)?;
    caller.warn(&dataset.warnings);
    let trained = if faults.is_empty() {
        tasks::train(&dataset, &options, progress)?
    } else {
        let faults = tasks::read_faults(&dataset, faults, &read, progress)?;
        caller.warn(&faults.warnings);
        tasks::train_against(&dataset, &faults, &options, progress)?
    };
    caller.warn(&trained.warnings);
    Ok((trained.file.bytes().into(), summary(&dataset, &trained)))
}

#[derive(Args)]
struct Importing {
    #[command(flatten)]
    options: ImportOptions,
    #[arg(long)]
    force: bool,
}

/// The model, and the lines that `misfit import` prints. The network is at `path`, or else in `bytes`.
/// The call's model, if it has one, is the front end.
pub fn import(
    call: Call,
    (path, bytes): (Option<PathBuf>, Vec<u8>),
    caller: &Caller,
) -> Result<(Vec<u8>, Vec<Line>)> {
    let Reading { read, options: Importing { options, force } } = keywords::parse(call.keywords)?;
    let (window, progress) = (options.window.map(usize::from), &mut caller.progress());
    let network = match path {
        Some(path) => Imported::read(&path, window)?,
        None => Imported::new(bytes, Path::new(""), window)?,
    };
    let front_end = (!call.model.is_empty()).then(|| ModelFile::new(call.model)).transpose()?;
    let dataset = tasks::read_for_import(front_end.as_ref(), &call.data, &read, progress)?;
    caller.warn(&dataset.warnings);
    let trained =
        tasks::import((&network, front_end.as_ref()), &dataset, &options, force, progress)?;
    caller.warn(&trained.warnings);
    Ok((trained.file.bytes().into(), summary(&dataset, &trained)))
}

/// The JSON that `misfit eval --json` prints. The call's data is labelled.
pub fn evaluate(
    call: Call,
    [normal, anomalous]: [Vec<Source>; 2],
    caller: &Caller,
) -> Result<String> {
    let (file, read) =
        (ModelFile::new(call.model)?, keywords::parse::<ReadOptions>(call.keywords)?);
    let is_labelled = !call.data.is_empty();
    ensure!(
        is_labelled == read.label.is_some()
            && is_labelled == (normal.is_empty() && anomalous.is_empty()),
        "give either normal= and anomaly=, or data with label="
    );
    let (inputs, mut goes_on) = (eval::inputs(call.data, normal, anomalous)?, caller.progress());
    let evaluation = Evaluation::score(&file.model(), &inputs, &read, &mut |progress| {
        if let Progress::Warning(warning) = progress {
            caller.warn([warning]);
        }
        goes_on(progress)
    })?;
    let figures = Figures::of(&evaluation);
    caller.warn(eval::doubts(&file, &evaluation, &figures, &read)?);
    Ok(serde_json::to_string(&figures)?)
}

/// The files that `misfit export` writes for a model of this `name`.
pub fn export(call: Call, name: &str, caller: &Caller) -> Result<Vec<PathBuf>> {
    let args = keywords::parse_with(call.keywords, Some(format!("{name}.misfit")))?;
    let written = export::write(&args, &ModelFile::new(call.model)?)?;
    caller.warn(written.warnings);
    Ok(written.paths)
}

/// The model that `misfit blank` writes.
pub fn blank(call: Call, _: &Caller) -> Result<Vec<u8>> {
    Ok(blank::model(&keywords::parse(call.keywords)?)?.bytes().into())
}

/// The CSV that `misfit score` prints.
pub fn score(call: Call, caller: &Caller) -> Result<Vec<u8>> {
    let Reading::<Fields> { read, options } = keywords::parse(call.keywords)?;
    let (file, mut csv, progress) =
        (ModelFile::new(call.model)?, Vec::new(), &mut caller.progress());
    caller.warn(score::write(&file, &call.data, &read, options.chosen(), progress, &mut csv)?);
    Ok(csv)
}

#[derive(Args)]
struct Measuring {
    #[arg(long)]
    decibels: bool,
}

/// The CSV that `misfit features` prints.
pub fn features(call: Call, caller: &Caller) -> Result<Vec<u8>> {
    let Reading::<Measuring> { read, options } = keywords::parse(call.keywords)?;
    let (file, mut csv, progress) =
        (ModelFile::new(call.model)?, Vec::new(), &mut caller.progress());
    caller.warn(features::write(&file, &call.data, &read, options.decibels, progress, &mut csv)?);
    Ok(csv)
}

/// The model that `misfit tune` writes.
pub fn tune(call: Call, caller: &Caller) -> Result<Vec<u8>> {
    let Reading::<TuneOptions> { read, options } = keywords::parse(call.keywords)?;
    let file = ModelFile::new(call.model)?;
    let dataset = (!call.data.is_empty()).then(|| read_for(&file, &call.data, &read, caller));
    let tuned =
        tasks::tune(&file, dataset.transpose()?.as_ref(), &options, &mut caller.progress())?;
    caller.warn(&tuned.warnings);
    Ok(tuned.file.bytes().into())
}

#[derive(Args)]
struct Lesson {
    #[arg(long)]
    add: bool,
    #[arg(long)]
    windows: Option<u16>,
    #[arg(long)]
    force: bool,
}

/// The model that `misfit adapt` writes.
pub fn adapt(call: Call, caller: &Caller) -> Result<Vec<u8>> {
    let Reading::<Lesson> { read, options } = keywords::parse(call.keywords)?;
    let file = ModelFile::new(call.model)?;
    let dataset = read_for(&file, &call.data, &read, caller)?;
    let Lesson { add, windows: most_windows, force } = options;
    let options = tasks::LessonOptions { add, most_windows, force };
    let adapted = tasks::adapt(&file, &dataset, options, &mut caller.progress())?;
    caller.warn(&adapted.warnings);
    Ok(adapted.file.bytes().into())
}

#[derive(Args)]
struct Encoding {
    #[arg(long)]
    spread: bool,
}

/// The codes that `misfit encode` writes.
pub fn encode(call: Call, caller: &Caller) -> Result<Table> {
    let Reading::<Encoding> { read, options } = keywords::parse(call.keywords)?;
    let (file, progress) = (ModelFile::new(call.model)?, &mut caller.progress());
    Ok(table(tasks::encode(&file, &call.data, &read, options.spread, progress)?, caller))
}

/// The features that `misfit decode` writes.
pub fn decode(call: Call, caller: &Caller) -> Result<Table> {
    let (file, read) = (ModelFile::new(call.model)?, keywords::parse(call.keywords)?);
    Ok(table(tasks::decode(&file, &call.data, &read, &mut caller.progress())?, caller))
}

fn read_for(
    file: &ModelFile,
    data: &[Source],
    read: &ReadOptions,
    caller: &Caller,
) -> Result<Dataset> {
    let dataset = tasks::read_for(file, data, read, &mut caller.progress())?;
    caller.warn(&dataset.warnings);
    Ok(dataset)
}

fn table(rows: NamedRows, caller: &Caller) -> Table {
    caller.warn(&rows.warnings);
    (rows.names, rows.values.iter().flat_map(|value| value.to_ne_bytes()).collect())
}
