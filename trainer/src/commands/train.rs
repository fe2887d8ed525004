//! `misfit train`.

use std::path::{self, Path, PathBuf};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::{Data, usage};
use crate::evaluate::Run;
use crate::model::{describe, print_lines};
use crate::output::Output;
use crate::report::Report;
use crate::train::{self, Corpus, Trained};
use crate::words;

/// Learn what is normal, and write a model
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit train recordings/ -o pump.misfit")]
pub struct Args {
    /// The model file to write
    #[arg(short = 'o', value_name = "MODEL")]
    model: PathBuf,
    /// Also write a page of charts about the model and its training data
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    options: train::Options,
}

pub fn run(args: Args) -> Result<()> {
    args.options.network.check().map_err(usage)?;
    let sources = args.data.sources()?;
    let inputs = || sources.iter().flat_map(|source| &source.path);
    let model = Output::for_model(&args.model, inputs())?;
    let page = args.report.as_deref().map(|path| Output::new(path, inputs())).transpose()?;
    if args.report.as_ref().is_some_and(|report| is_same_place(report, &args.model)) {
        return Err(usage("-o and --report name the same file; give the report its own"));
    }

    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {elapsed}")?;
    let bar = ProgressBar::new(sources.len() as u64).with_style(style).with_message("reading");
    let corpus = Corpus::read(bar.wrap_iter(sources.iter()), &args.data.read)?;
    bar.suspend(|| super::warn(&corpus.warnings));
    bar.reset();
    bar.set_length(1);
    bar.set_message("fitting");
    let trained = train::train(&corpus, &args.options, None, &mut |epoch| {
        bar.set_message(format!("fitting: loss {}", words::number(epoch.validation_loss.into())));
        bar.set_length(epoch.limit as u64);
        bar.set_position(epoch.number as u64);
    });
    bar.finish_and_clear();

    let trained = trained?;
    model.write(trained.file.bytes())?;
    if let Some(page) = page {
        let report = Report {
            name: &args.model.file_name().unwrap_or_default().to_string_lossy(),
            file: &trained.file,
            facts: &summary(&corpus, &trained),
            run: &Run::of_training(&trained.file.model(), &corpus)?,
            training: Some(&trained.curve),
        };
        page.write(report.to_html().as_bytes())?;
    }
    summarise(&corpus, &trained)
}

/// Prints what was used, what was chosen and what is doubtful.
pub fn summarise(corpus: &Corpus, trained: &Trained) -> Result<()> {
    print_lines(&summary(corpus, trained))?;
    super::warn(&trained.warnings);
    Ok(())
}

fn summary(corpus: &Corpus, trained: &Trained) -> Vec<(&'static str, String)> {
    let mut data = format!(
        "{} in {}, making {}",
        words::count(corpus.len(), "row"),
        words::count(corpus.sources.len(), "file"),
        words::count(trained.windows, "window")
    );
    if corpus.anomalous_rows > 0 {
        data += &format!("; {} labelled anomalous left out", corpus.anomalous_rows);
    }
    let mut lines = describe(&trained.file);
    let after_model = lines.iter().position(|(label, _)| *label == "model").map_or(0, |at| at + 1);
    lines.splice(after_model..after_model, trained.findings.iter().cloned());
    if !corpus.layout.left_out.is_empty() {
        let left_out = Vec::from_iter(corpus.layout.left_out.iter().map(ToString::to_string));
        lines.insert(1, ("left out", words::list(&left_out)));
    }
    lines.insert(0, ("data", data));
    lines
}

/// Whether two paths name one file, which need not exist yet.
fn is_same_place(a: &Path, b: &Path) -> bool {
    same_file::is_same_file(a, b).unwrap_or(path::absolute(a).ok() == path::absolute(b).ok())
}
