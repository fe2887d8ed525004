//! The command line: one module a command, each with its `Args` and `run`.

#[macro_use]
mod console;

mod adapt;
pub mod blank;
mod board;
mod coding;
pub mod eval;
pub mod export;
pub mod features;
pub mod flags;
mod fleet;
mod import;
pub mod inspect;
pub mod score;
mod train;
mod tune;
mod upgrade;
pub mod wording;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::data::{self, Dataset, ReadOptions, Source};
use crate::model::ModelFile;
use crate::progress::{self, Cancelled, Progress};
use crate::tasks;

/// Anomaly detection for microcontrollers: learn what is normal, and raise an alarm when new data
/// no longer fits.
#[derive(Parser)]
#[command(name = "misfit", version, max_term_width = 100)]
enum Command {
    Train(Box<train::Args>),
    Score(score::Args),
    Features(features::Args),
    Eval(eval::Args),
    Fleet(fleet::Args),
    Inspect(inspect::Args),
    Encode(coding::encode::Args),
    Decode(coding::decode::Args),
    Reconstruct(coding::reconstruct::Args),
    Generate(coding::generate::Args),
    Tune(tune::Args),
    Adapt(adapt::Args),
    Blank(blank::Args),
    Upgrade(upgrade::Args),
    Export(export::Args),
    #[command(flatten)]
    Board(board::Command),
    Import(import::Args),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:\n  source <(misfit completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Train(args) => train::run(*args),
            Self::Score(args) => score::run(args),
            Self::Features(args) => features::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Fleet(args) => fleet::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Encode(args) => coding::encode::run(args),
            Self::Decode(args) => coding::decode::run(args),
            Self::Reconstruct(args) => coding::reconstruct::run(args),
            Self::Generate(args) => coding::generate::run(args),
            Self::Tune(args) => tune::run(args),
            Self::Adapt(args) => adapt::run(args),
            Self::Blank(args) => blank::run(args),
            Self::Upgrade(args) => upgrade::run(args),
            Self::Export(args) => export::run(args),
            Self::Board(command) => command.run(),
            Self::Import(args) => import::run(args),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "misfit", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        }
    }
}

/// Runs the `misfit` command, and gives its exit status. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    crate::interrupt::own_the_process();
    let outcome = Command::parse_from(arguments).run().and_then(|()| Ok(console::finish()?));
    let Err(error) = outcome else { return 0 };
    // Whoever reads the output has all that they want, as with `| head`.
    if error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe) {
        return 0;
    }
    eprintln!("error: {error:#}");
    if error.is::<Usage>() { 2 } else { 1 }
}

/// Flags that cannot go together, which is exit status 2 as for any other wrong usage.
#[derive(Debug)]
struct Usage(String);

impl Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

fn usage(message: impl Display) -> anyhow::Error {
    anyhow::Error::msg(Usage(message.to_string()))
}

fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    warnings.into_iter().for_each(|warning| eprintln!("warning: {warning}"));
}

/// The progress callback of a command that shows nothing but a stream's warnings.
fn print_warnings(progress: Progress) -> Result<(), Cancelled> {
    if let Progress::Warning(warning) = progress {
        warn([warning]);
    }
    Ok(())
}

/// Prints labelled lines to standard output, in two columns.
fn print_lines(lines: &[(&str, String)]) -> io::Result<()> {
    let width = lines.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    lines.iter().try_for_each(|(label, line)| writeln!(io::stdout(), "{label:width$}  {line}"))
}

/// The data that a command reads, and how to read it.
#[derive(Debug, clap::Args)]
struct Data {
    /// Files or folders; `-` is standard input
    #[arg(required = true, value_name = "DATA")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    read: ReadOptions,
}

impl Data {
    fn sources(&self) -> Result<Vec<Source>> {
        data::sources(&self.paths)
    }

    /// The normal rows of `sources` as `file` takes them, after printing the reader's warnings.
    fn read_for(&self, file: &ModelFile, sources: &[Source]) -> Result<Dataset> {
        let dataset = tasks::read_for(file, sources, &self.read, &mut progress::ignore)?;
        warn(&dataset.warnings);
        Ok(dataset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        Command::command().debug_assert();
        for command in Command::command().get_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let call = format!("misfit {}", command.get_name());
            let example = help.lines().find_map(|line| line.find(&call).map(|at| &line[at..]));
            let example = example.unwrap_or_else(|| panic!("`{call}` has no example"));
            let words = example.split(['>', '|', ')']).next().unwrap().split_whitespace();
            assert!(Command::try_parse_from(words).is_ok(), "{example}");
        }
    }
}
