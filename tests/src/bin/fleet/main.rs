//! `cargo xtask fleet`: how fast `misfit fleet` is, and how often its range of days holds.

mod ranges;
mod speed;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask fleet")]
enum Measure {
    /// Times a first and a later run on a made-up plant, with a burst every ten minutes
    Speed {
        #[arg(long, default_value_t = 200)]
        machines: u32,
        #[arg(long, default_value_t = 30)]
        days: u32,
    },
    /// Counts how often danger came within the range, over bearings that ran until they failed
    Ranges {
        /// A folder of data sets. Those with `life/` and `life.json` are used.
        folder: PathBuf,
    },
}

fn main() -> Result<()> {
    match Measure::parse() {
        Measure::Speed { machines, days } => speed::run(machines, days),
        Measure::Ranges { folder } => ranges::run(&folder),
    }
}
