//! `misfit adapt`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::wording::{added, describe};
use super::{Data, print_lines, warn};
use crate::model::ModelFile;
use crate::output::{Guard, Kind};
use crate::tasks::{self, FEWEST_LESSON_WINDOWS, LessonOptions};
use crate::{progress, words};

/// Teach a model, exactly as a device does when it is told to
///
/// It moves all that the model knows onto DATA, as after remounting the sensor. For a new speed or
/// load, give --add. A model from `misfit blank` learns every state in DATA. DATA that looks like a
/// fault is refused, unless you give --force.
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  misfit adapt pump.misfit after-remounting.csv -o remounted.misfit\n  \
    misfit adapt fan.misfit high-speed.csv --add -o fan.misfit"
)]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// The model file to write, which may be the same
    #[arg(short, value_name = "MODEL")]
    output: PathBuf,
    /// Add the states in DATA to what is normal, and keep the rest
    #[arg(long)]
    add: bool,
    /// Learn from the first N windows only [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(i64::from(FEWEST_LESSON_WINDOWS)..))]
    windows: Option<u16>,
    /// In place of DATA, take what a device has learned: the bytes that its firmware stored
    #[arg(long, value_name = "FILE", conflicts_with_all = ["paths", "add", "windows"])]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    data: Data,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    if let Some(baseline) = &args.baseline {
        return take_baseline(&args, &file, baseline);
    }
    let sources = args.data.sources()?;
    let output = args.guard.output(
        &args.output,
        Kind::MODEL,
        sources.iter().flat_map(|source| source.path()),
    )?;
    let dataset = args.data.read_for(&file, &sources)?;
    let options =
        LessonOptions { add: args.add, most_windows: args.windows, force: args.guard.force };
    let adapted = tasks::adapt(&file, &dataset, options, &mut progress::ignore)?;
    warn(&adapted.warnings);
    output.write(adapted.file.bytes())?;
    if !adapted.is_shifted {
        return Ok(print_lines(&added(&adapted.lesson))?);
    }
    Ok(print_lines(&[
        ("relearned", format!("from {}", words::count(adapted.lesson.windows as usize, "window"))),
        (
            "threshold",
            format!(
                "{} times the trained one",
                words::number(adapted.lesson.threshold.to_f32().into())
            ),
        ),
    ])?)
}

fn take_baseline(args: &Args, file: &ModelFile, path: &Path) -> Result<()> {
    let output = args.guard.output(&args.output, Kind::MODEL, [path])?;
    let baseline = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let taught = tasks::with_baseline(file, &baseline).with_context(|| {
        format!(
            "{} must hold exactly the bytes that a device with this model stored",
            path.display()
        )
    })?;
    output.write(taught.bytes())?;
    Ok(print_lines(&describe(&taught))?)
}
