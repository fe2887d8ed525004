//! `cargo xtask`.

use std::ffi::OsString;
use std::process::{self, Command};

use anyhow::Result;
use clap::Parser;
use xtask::{bench, checks, demo, dist, header, images, workspace};

/// Project chores. Each installs what it needs, and at a terminal asks before it uses the
/// system's package manager.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Trains on real recordings, and runs the firmware on unseen ones under QEMU.
    Demo,
    /// Runs the lints and tests, QEMU included.
    Test {
        /// Only these steps.
        #[arg(value_parser = checks::names(checks::TEST))]
        steps: Vec<String>,
    },
    /// Runs the slower checks that a release must pass too: packaging, documentation, speed.
    Release {
        /// Only these steps.
        #[arg(value_parser = checks::names(checks::RELEASE))]
        steps: Vec<String>,
    },
    /// Measures speed, code size and RAM on every CPU, under QEMU.
    Bench(bench::Args),
    /// Regenerates the C header, and the firmware and C libraries that the misfit command carries.
    Images(images::Args),
    /// Generates the C header from the sources of misfit-capi.
    Header,
    /// Gathers the wheel and the archives that a release publishes, in target/xtask/dist.
    Dist(dist::Args),
    /// Measures detection on a folder of data sets.
    Quality(Passed),
    /// Measures the autoencoder family on MNIST.
    Mnist(Passed),
    /// Measures the time and memory that training and scoring take on very large files.
    Throughput(Passed),
    /// Measures the speed of `misfit fleet`, or how often its range of days holds.
    Fleet(Passed),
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
        Chore::Test { steps } => checks::run("test", checks::TEST, &steps),
        Chore::Release { steps } => checks::run("release", checks::RELEASE, &steps),
        Chore::Bench(args) => bench::run(args),
        Chore::Images(args) => images::run(&args),
        Chore::Header => header::write(),
        Chore::Dist(args) => dist::run(&args),
        Chore::Quality(passed) => {
            // Only times depend on the profile, and a release build takes minutes.
            let is_timed = passed.arguments.iter().any(|argument| argument == "--timed");
            hand_over("quality", if is_timed { "release" } else { "dev" }, passed)
        }
        Chore::Mnist(passed) => hand_over("mnist", "release", passed),
        Chore::Fleet(passed) => hand_over("fleet", "dev", passed),
        Chore::Throughput(passed) => hand_over("throughput", "release", passed),
    }
}

fn hand_over(binary: &str, profile: &str, passed: Passed) -> Result<()> {
    eprintln!("Building {binary}; the first time takes minutes.");
    let program = workspace::host_binary(binary, profile)?;
    let status = Command::new(program).args(passed.arguments).status()?;
    process::exit(status.code().unwrap_or(1))
}
