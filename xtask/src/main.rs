//! `cargo xtask`.

use anyhow::Result;
use clap::Parser;
use xtask::bench;
use xtask::checks::{self, Check};
use xtask::images;

/// Project chores. Each installs what it needs, and at a terminal asks before it uses the
/// system's package manager.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Runs every check, QEMU included.
    Test {
        /// Only these checks.
        checks: Vec<Check>,
    },
    /// Measures speed, code size and RAM on every CPU, under QEMU.
    Bench(bench::Args),
    /// Rebuilds the firmware images that the misfit command carries.
    Images(images::Args),
}

fn main() -> Result<()> {
    match Chore::parse() {
        Chore::Test { checks } => checks::run(&checks),
        Chore::Bench(args) => bench::run(args),
        Chore::Images(args) => images::run(&args),
    }
}
