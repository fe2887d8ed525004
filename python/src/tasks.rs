//! One function a command, which calls what the command calls.

use anyhow::Result;
use clap::Args;
use misfit_trainer::commands::flags::Fields;
use misfit_trainer::commands::wording::{Line, summary};
use misfit_trainer::commands::{blank, features, score};
use misfit_trainer::data::{Dataset, ReadOptions, Source};
use misfit_trainer::model::ModelFile;
use misfit_trainer::tasks::{self, NamedRows, TrainOptions, TuneOptions};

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
