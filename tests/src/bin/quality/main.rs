//! `cargo xtask quality`: how well default training detects, on public data sets.

mod relearning;
mod sets;
mod skab;
mod trial;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

/// Measures detection with default settings, and prints the tables of docs/detection.md.
#[derive(Parser)]
#[command(bin_name = "cargo xtask quality")]
struct Args {
    /// The folder that holds the data sets
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Further flags for `misfit train`, to compare with the defaults
    #[arg(last = true)]
    flags: Vec<String>,
}

fn main() -> Result<()> {
    let Args { data, flags } = Args::parse();
    let flags = flags.join(" ");
    sets::report(&data, &flags)?;
    skab::report(&data.join("skab"), &flags)?;
    relearning::report(&data.join("ceiling-fan"), &flags)
}
