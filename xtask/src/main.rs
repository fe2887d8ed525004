//! `cargo xtask`.

use std::ffi::OsString;
use std::process::{self, Command};

use anyhow::Result;
use clap::Parser;
use xtask::checks::{self, Check};
use xtask::{bench, demo, images, workspace};

/// Project chores. Each installs what it needs, and at a terminal asks before it uses the
/// system's package manager.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Trains on real recordings, and runs the firmware on unseen ones under QEMU.
    Demo,
    /// Runs every check, QEMU included.
    Test {
        /// Only these checks.
        checks: Vec<Check>,
    },
    /// Measures speed, code size and RAM on every CPU, under QEMU.
    Bench(bench::Args),
    /// Rebuilds the firmware images that the misfit command carries.
    Images(images::Args),
    /// Measures detection on a folder of data sets.
    Quality(Passed),
    /// Measures the autoencoder family on MNIST.
    Mnist(Passed),
    /// Measures the time and memory that training and scoring take on very large files.
    Throughput(Passed),
}

/// The arguments of a chore that is a binary of `misfit-tests`, which keeps xtask quick to build.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Passed {
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

fn main() {
    if let Err(error) = run(Chore::parse()) {
        eprintln!("error: {error:#}");
        process::exit(1);
    }
}

fn run(chore: Chore) -> Result<()> {
    match chore {
        Chore::Demo => demo::run(),
        Chore::Test { checks } => checks::run(&checks),
        Chore::Bench(args) => bench::run(args),
        Chore::Images(args) => images::run(&args),
        Chore::Quality(passed) => hand_over("quality", passed),
        Chore::Mnist(passed) => hand_over("mnist", passed),
        Chore::Throughput(passed) => hand_over("throughput", passed),
    }
}

fn hand_over(binary: &str, passed: Passed) -> Result<()> {
    eprintln!("Building {binary}; the first time takes minutes.");
    let program = workspace::host_binary(binary, "release")?;
    let status = Command::new(program).args(passed.arguments).status()?;
    process::exit(status.code().unwrap_or(1))
}
