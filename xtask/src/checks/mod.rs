//! Every check that the project must pass. A new one is a line in [`TEST`] or [`RELEASE`].

mod lints;
mod suites;

use std::time::Instant;

use Action::{Run, SlowTests};
use anyhow::{Context, Result};
use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::{bench, demo, header, images};

/// A step's name, what it shows if it passes, and what it does.
pub struct Step(&'static str, &'static str, Action);

enum Action {
    Run(fn() -> Result<()>),
    /// Runs the tests marked `#[ignore]` in this module of the end-to-end tests.
    SlowTests(&'static str),
}

/// The steps of `cargo xtask test`, the quick ones first.
pub const TEST: &[Step] = &[
    Step("format", "Rust is formatted", Run(lints::format)),
    Step("images", "The firmware and libraries in the command are fresh", Run(images::check)),
    Step("host", "Clippy passes what runs on the host", Run(lints::host)),
    Step("device", "Clippy passes what runs on a microcontroller", Run(lints::device)),
    Step("tests", "The tests pass, those under QEMU too", Run(suites::workspace)),
];

/// The steps of `cargo xtask release`, which are slow or need further programs.
pub const RELEASE: &[Step] = &[
    Step("other-languages", "Each other language passes its linter", Run(lints::other_languages)),
    Step("core", "Clippy passes the libraries with each feature and CPU", Run(lints::libraries)),
    Step("bare", "A core with no front end refuses models that need one", Run(suites::bare_core)),
    Step("tools", "Clippy passes the fuzz targets and xtask's tools", Run(lints::tools)),
    Step("python", "Clippy passes the Python extension", Run(lints::python_extension)),
    Step("macos", "Clippy passes the command for macOS", Run(lints::macos)),
    Step("docs", "The API documentation builds without warnings", Run(lints::docs)),
    Step("firmware", "Every firmware image builds", Run(images::build_each)),
    Step("header", "The C header matches its sources", Run(header::check)),
    Step("c", "The CMake example gives the host's verdicts", SlowTests("c_api")),
    Step("c-targets", "Each prebuilt C library gives the host's verdicts", SlowTests("c_targets")),
    Step("arduino", "The Arduino examples build and run", SlowTests("arduino")),
    Step("platformio", "PlatformIO builds the Arduino library", SlowTests("platformio")),
    Step("embassy", "The Embassy example runs", SlowTests("embassy")),
    Step("dist", "The wheel, the Windows command and the archives work", SlowTests("dist")),
    Step("log", "The firmware's log decodes", SlowTests("emulate")),
    Step("renode", "The micro:bit's own image works in Renode", SlowTests("microbit")),
    Step("stm32f4", "The application in C works on Renode's STM32F4", SlowTests("stm32f4")),
    Step("installed", "The command and the core work once installed", SlowTests("installed")),
    Step("bench", "No size or instruction count has grown", Run(bench::check)),
    Step("demo", "The demo runs", Run(demo::run)),
    Step("other-tests", "The slow tests that no other step runs pass", Run(other_slow_tests)),
];

/// Accepts the names of these steps on the command line, and lists them in the help.
pub fn names(steps: &[Step]) -> PossibleValuesParser {
    steps.iter().map(|Step(name, about, _)| PossibleValue::new(name).help(about)).into()
}

/// Runs a chore's chosen steps, or all if none is chosen, and stops at the first failure.
pub fn run(chore: &str, steps: &[Step], chosen: &[String]) -> Result<()> {
    let is_chosen = |step: &&Step| chosen.is_empty() || chosen.iter().any(|name| name == step.0);
    for Step(name, _, action) in steps.iter().filter(is_chosen) {
        let start = Instant::now();
        match action {
            Run(step) => step(),
            SlowTests(module) => suites::slow_tests_in(module),
        }
        .with_context(|| format!("a check failed; repeat it with `cargo xtask {chore} {name}`"))?;
        println!("passed: {name} ({} s)", start.elapsed().as_secs());
    }
    Ok(())
}

/// So that marking a test `#[ignore]` can never take it out of CI.
fn other_slow_tests() -> Result<()> {
    suites::slow_tests_outside(RELEASE.iter().filter_map(|step| match step.2 {
        SlowTests(module) => Some(module),
        Run(_) => None,
    }))
}
