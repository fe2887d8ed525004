//! `misfit train`.

use std::collections::HashSet;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::wording::summary;
use super::{Data, print_lines, usage, warn};
use crate::data::{self, Dataset, Source};
use crate::evaluate::Evaluation;
use crate::output::{Guard, Kind};
use crate::progress::{Cancelled, Progress};
use crate::report::Report;
use crate::tasks::{self, TrainOptions, Trained};
use crate::words;

/// Learn what is normal, and write a model
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit train recordings/ -o pump.misfit")]
pub struct Args {
    /// The model file to write
    #[arg(short = 'o', value_name = "MODEL")]
    model: PathBuf,
    /// Known faults, which help to choose the features and are never learned as normal
    #[arg(long, value_name = "DATA", num_args = 1..)]
    anomaly: Vec<PathBuf>,
    /// Also write a page of charts about the model and its training data
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    options: TrainOptions,
}

pub fn run(args: Args) -> Result<()> {
    args.options.network.check().map_err(usage)?;
    let faulty = data::sources(&args.anomaly)?;
    let sources = without(args.data.sources()?, &faulty)?;
    let inputs = || sources.iter().chain(&faulty).flat_map(|source| source.path());
    let model = args.guard.output(&args.model, Kind::MODEL, inputs())?;
    let page = args
        .report
        .as_deref()
        .map(|path| args.guard.output(path, Kind::REPORT, inputs()))
        .transpose()?;
    if args.report.as_ref().is_some_and(|report| is_same_place(report, &args.model)) {
        return Err(usage("-o and --report name the same file; give the report its own"));
    }

    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {elapsed}")?;
    let bar = ProgressBar::new(sources.len() as u64).with_style(style).with_message("reading");
    let dataset = Dataset::read(&sources, &args.data.read, &mut |progress| show(&bar, progress))?;
    bar.suspend(|| warn(&dataset.warnings));
    let progress = &mut |progress: Progress<'_>| show(&bar, progress);
    let trained = if faulty.is_empty() {
        bar.set_message("fitting");
        tasks::train(&dataset, &args.options, progress)
    } else {
        let faults = tasks::read_faults(&dataset, &faulty, &args.data.read, progress)?;
        bar.suspend(|| warn(&faults.warnings));
        bar.set_message("comparing front ends");
        tasks::train_against(&dataset, &faults, &args.options, progress)
    };
    bar.finish_and_clear();

    let trained = trained?;
    model.write(trained.file.bytes())?;
    if let Some(page) = page {
        let report = Report {
            name: &args.model.file_name().unwrap_or_default().to_string_lossy(),
            file: &trained.file,
            facts: &summary(&dataset, &trained),
            evaluation: &Evaluation::of_training(&trained.file.model(), &dataset)?,
            training: Some(&trained.curve),
        };
        page.write(report.to_html().as_bytes())?;
    }
    summarise(&dataset, &trained)
}

/// The `sources` that are not also `faulty`, as those in a subfolder of the normal data are.
fn without(mut sources: Vec<Source>, faulty: &[Source]) -> Result<Vec<Source>> {
    let place = |source: &Source| source.path().map(|it| it.canonicalize().unwrap_or(it.into()));
    let faulty: HashSet<_> = faulty.iter().map(place).collect();
    sources.retain(|source| !faulty.contains(&place(source)));
    ensure!(
        !sources.is_empty(),
        "all of the data is also given as --anomaly; give normal data too"
    );
    Ok(sources)
}

/// Prints what was used, what was chosen and what is doubtful.
pub fn summarise(dataset: &Dataset, trained: &Trained) -> Result<()> {
    print_lines(&summary(dataset, trained))?;
    warn(&trained.warnings);
    Ok(())
}

fn show(bar: &ProgressBar, progress: Progress) -> Result<(), Cancelled> {
    let (done, total) = match progress {
        Progress::Reading { done, total } | Progress::Fitting { done, total } => (done, total),
        Progress::Epoch(epoch) => {
            let loss = words::number(epoch.validation_loss.into());
            bar.set_message(format!("fitting: loss {loss}"));
            (epoch.number, epoch.limit)
        }
        Progress::Warning(_) => return Ok(()),
    };
    bar.set_length(total as u64);
    bar.set_position(done as u64);
    Ok(())
}

/// Whether two paths name one file, which need not exist yet.
fn is_same_place(a: &Path, b: &Path) -> bool {
    same_file::is_same_file(a, b).unwrap_or(path::absolute(a).ok() == path::absolute(b).ok())
}
