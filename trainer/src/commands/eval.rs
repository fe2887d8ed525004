//! `misfit eval`: how well a model detects.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::ArgGroup;

use super::wording::describe;
use super::{print_lines, print_warnings, warn};
use crate::data::{ReadOptions, Source, date_in, in_time_order, sources};
use crate::evaluate::{Evaluation, Figures, Headline, Track, Truth};
use crate::model::ModelFile;
use crate::output::{Guard, Kind};
use crate::report::Report;
use crate::{progress, stream, words};

/// Measure how well a model tells anomalous data from normal
#[derive(clap::Args, Debug)]
#[command(
    group = ArgGroup::new("use").args(["label", "report"]).multiple(true),
    group = ArgGroup::new("inputs").required(true).multiple(true),
    override_usage = "misfit eval [OPTIONS] <MODEL> --normal <DATA>... --anomaly <DATA>...\n       \
                      misfit eval [OPTIONS] <MODEL> <DATA>... --label <COLUMN>\n       \
                      misfit eval [OPTIONS] <MODEL> <DATA>... --report <FILE.html>",
    after_help = "Example:\n  misfit eval pump.misfit --normal healthy/ --anomaly worn/ --report pump.html"
)]
pub(super) struct Args {
    /// The model file
    model: PathBuf,

    /// Files or folders whose rows are marked in the --label column or, for a report, not at all
    #[arg(group = "inputs", requires = "use", conflicts_with_all = ["normal", "anomaly"])]
    data: Vec<PathBuf>,

    /// Files or folders of normal data that the model has not seen
    #[arg(long, value_name = "DATA", num_args = 1.., group = "inputs", conflicts_with = "label")]
    normal: Vec<PathBuf>,

    /// Files or folders of anomalous data
    #[arg(long, value_name = "DATA", num_args = 1.., group = "inputs", conflicts_with = "label")]
    anomaly: Vec<PathBuf>,

    /// Also write a page of charts
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    /// Print the figures as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    guard: Guard,

    #[command(flatten)]
    read: ReadOptions,
}

pub(super) fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let inputs = inputs(sources(&args.data)?, sources(&args.normal)?, sources(&args.anomaly)?)?;
    let paths = inputs.iter().filter_map(|(source, _)| source.path()).chain([args.model.as_path()]);
    let page = args
        .report
        .as_deref()
        .map(|path| args.guard.output(path, Kind::REPORT, paths))
        .transpose()?;

    let evaluation = match args.data.is_empty() || args.read.label.is_some() {
        true => Evaluation::score(&file.model(), &inputs, &args.read, &mut print_warnings)?,
        false => worst_machine(&file, &inputs, &args.read)?,
    };
    let figures = Figures::of(&evaluation);
    warn(doubts(&file, &evaluation, &figures, &args.read)?);
    if let Some(page) = page {
        let name = args.model.file_name().unwrap_or_default().to_string_lossy();
        let facts = describe(&file);
        let report = Report {
            name: &name,
            file: &file,
            facts: &facts,
            evaluation: &evaluation,
            training: None,
        };
        page.write(report.to_html().as_bytes())?;
    }

    if args.json {
        return Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&figures)?)?);
    }
    let sentence = |line: Headline| {
        (line.label, format!("{} {}", line.value, line.detail).trim_end().to_owned())
    };
    print_lines(&Vec::from_iter(evaluation.headlines(&figures).into_iter().map(sentence)))?;
    if figures.normal_windows + figures.anomalous_windows > 0 {
        writeln!(io::stdout(), "\n{}", figures.threshold_table().join("\n"))?;
    }
    Ok(())
}

/// Reasons to doubt the `figures`, or an error if labels were asked for and there are none.
pub fn doubts(
    file: &ModelFile,
    evaluation: &Evaluation,
    figures: &Figures,
    read: &ReadOptions,
) -> Result<Vec<String>> {
    let mut doubts = Vec::new();
    match (figures.normal_windows, figures.anomalous_windows) {
        (0, 0) if read.label.is_none() => {}
        (0, 0) => {
            bail!("no window has a label; fill the column with 0 for normal and 1 for anomalous")
        }
        (0, _) => doubts.push("no window is normal, so false alarms and AUC are unknown".into()),
        (_, 0) => doubts.push("no window is anomalous, so only false alarms are measured".into()),
        _ => {}
    }
    let needed = usize::from(file.contents().alarm.needed);
    let short = evaluation.tracks.iter().filter(|track| track.outcomes.len() < needed).count();
    if short > 0 && !evaluation.is_bursts {
        doubts.push(format!(
            "the alarm needs {needed} anomalous windows, so it cannot come on in {} with \
             fewer; give --bursts if they are snapshots of one machine, or else record for longer or change it with `misfit tune --alarm`",
            words::count(short, "file")
        ));
    }
    Ok(doubts)
}

/// Without labels, the question is how one machine is at the end. Of several, that is the worst.
fn worst_machine(
    file: &ModelFile,
    inputs: &[(Source, Truth)],
    read: &ReadOptions,
) -> Result<Evaluation> {
    let (model, sources) = (file.model(), Vec::from_iter(inputs.iter().map(|it| it.0.clone())));
    let order = in_time_order(&sources, read, Some(&stream::wanted_by(&model)));
    let inputs = Vec::from_iter(order.into_iter().map(|index| inputs[index].clone()));
    // Only bursts take their dates from their names, and those show where the next machine begins.
    let dates = Vec::from_iter(inputs.iter().filter_map(|(source, _)| date_in(&source.name)));
    let read = &ReadOptions { bursts: read.bursts || !dates.is_sorted(), ..read.clone() };
    let all = Evaluation::score(&model, &inputs, read, &mut print_warnings)?;
    let machines = Vec::from_iter(all.machines());
    let at_the_end = |tracks: &&&[Track]| {
        let verdict = tracks.last()?.outcomes.last()?.verdict;
        Some((verdict.alarm, verdict.level, verdict.rise, verdict.trend))
    };
    let Some(worst) = machines.iter().max_by_key(at_the_end).filter(|_| machines.len() > 1) else {
        return Ok(all);
    };
    eprintln!(
        "warning: these are {} machines over the same dates, which begin with {}; the results are \
         those of the worst, which begins with {}, so give each of the others by itself",
        machines.len(),
        words::list(&Vec::from_iter(machines.iter().map(|tracks| &tracks[0].name))),
        worst[0].name
    );
    let inputs = Vec::from_iter(worst.iter().map(|track| inputs[track.source].clone()));
    Evaluation::score(&model, &inputs, read, &mut progress::ignore)
}

/// Every file, with the truth about it.
pub fn inputs(
    labelled: Vec<Source>,
    normal: Vec<Source>,
    anomalous: Vec<Source>,
) -> Result<Vec<(Source, Truth)>> {
    let real_path = |source: &Source| source.path().map(|path| path.canonicalize().ok());
    let normal_paths: HashSet<_> = normal.iter().map(real_path).collect();
    for source in &anomalous {
        let path = real_path(source);
        ensure!(
            path.as_ref().is_none_or(Option::is_none) || !normal_paths.contains(&path),
            "{} is given as both normal and anomalous; name it under one flag only",
            source.name
        );
    }
    let groups =
        [(labelled, Truth::Labelled), (normal, Truth::Normal), (anomalous, Truth::Anomalous)];
    let tagged =
        |(files, truth): (Vec<Source>, Truth)| files.into_iter().map(move |file| (file, truth));
    Ok(groups.into_iter().flat_map(tagged).collect())
}
