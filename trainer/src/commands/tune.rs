//! `misfit tune`.

use std::path::PathBuf;

use anyhow::Result;

use super::wording::describe;
use super::{Data, print_lines, usage, warn};
use crate::model::ModelFile;
use crate::output::{Guard, Kind};
use crate::tasks::TuneOptions;
use crate::{progress, tasks, words};

/// Change the threshold, the alarm or the limits without retraining
///
/// The threshold is set on DATA, which must be normal. If that holds the training data, the
/// threshold is at least the one that unseen windows gave, since the model fits its own data too well.
/// --threshold needs no DATA, and nor do --alarm and --limit alone, which leave the threshold as it is.
#[derive(Debug, clap::Args)]
#[command(
    mut_arg("paths", |paths| paths.required(false)),
    after_help = "Examples:\n  misfit tune pump.misfit last-week/ --false-alarms 0.001 -o pump.misfit\n  \
                  misfit tune pump.misfit --threshold 1.5 -o pump.misfit"
)]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// The model file to write, which may be the same
    #[arg(short, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    options: TuneOptions,
}

pub fn run(args: Args) -> Result<()> {
    if args.options.needs_data() && args.data.paths.is_empty() {
        return Err(usage(
            "give normal DATA to set the threshold on, or --threshold, --alarm or --limit",
        ));
    }
    let file = ModelFile::load(&args.model)?;
    let sources = args.data.sources()?;
    let output = args.guard.output(
        &args.output,
        Kind::MODEL,
        sources.iter().flat_map(|source| source.path()),
    )?;
    let dataset = (!sources.is_empty()).then(|| args.data.read_for(&file, &sources)).transpose()?;
    let tuned = tasks::tune(&file, dataset.as_ref(), &args.options, &mut progress::ignore)?;
    warn(&tuned.warnings);
    output.write(tuned.file.bytes())?;

    let mut lines = describe(&tuned.file);
    if let Some(multiple) = tuned.moved_to {
        lines.push(("moved", format!("to {} times the old threshold", words::number(multiple))));
    }
    Ok(print_lines(&lines)?)
}
