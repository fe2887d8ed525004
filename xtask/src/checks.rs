//! Every check that the project must pass, the quick ones first.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use crate::cross::{self, Cpu};
use crate::setup::{self, Program};
use crate::workspace::{self, MOST};
use crate::{bench, demo, images};

/// One step of `cargo xtask test`.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Check {
    /// Rust is formatted.
    Format,
    /// The firmware images that the misfit command carries match their sources.
    Images,
    /// Python, shell and C pass their linters.
    OtherLanguages,
    /// Clippy passes everything that runs on the host.
    Host,
    /// Clippy passes the core bare and with each feature, and for RISC-V.
    Core,
    /// Clippy passes everything that runs on a microcontroller.
    Device,
    /// The API documentation builds without warnings.
    Docs,
    /// All tests pass, those under QEMU too.
    Tests,
    /// No size or instruction count has grown.
    Bench,
    /// The demo runs.
    Demo,
}

/// Runs the chosen checks, or all if none is chosen, and stops at the first failure.
pub fn run(chosen: &[Check]) -> Result<()> {
    let sh = workspace::shell()?;
    setup::rust_component("fmt", "rustfmt")?;
    setup::rust_component("clippy", "clippy")?;
    for check in if chosen.is_empty() { Check::value_variants() } else { chosen } {
        let name = check.to_possible_value().context("every check has a name")?;
        let (name, start) = (name.get_name(), Instant::now());
        match check {
            Check::Format => format(&sh),
            Check::Images => images::run(&images::Args { check: true }),
            Check::OtherLanguages => other_languages(&sh),
            Check::Host => host(&sh),
            Check::Core => core(&sh),
            Check::Device => device(&sh),
            Check::Docs => docs(&sh),
            Check::Tests => tests(&sh),
            Check::Bench => bench::run(bench::Args { check: true, ..Default::default() }),
            Check::Demo => demo::run(),
        }
        .with_context(|| format!("a check failed; repeat it with `cargo xtask test {name}`"))?;
        println!("passed: {name} ({} s)", start.elapsed().as_secs());
    }
    Ok(())
}

const CAPI: [&str; 2] = ["--package", "misfit-capi"];
const STRICT: [&str; 3] = ["--quiet", "--", "-Dwarnings"];

fn format(sh: &Shell) -> Result<()> {
    Ok(cmd!(sh, "cargo fmt --all --check").run()?)
}

fn other_languages(sh: &Shell) -> Result<()> {
    setup::programs(&[Program::SHELLCHECK])?;
    let scripts = sources("sh")?;
    cmd!(sh, "shellcheck .ci/run {scripts...}").run()?;

    let python = &sources("py")?;
    if !python.is_empty() {
        let bin = setup::python_linters()?;
        cmd!(sh, "{bin}/ruff check --no-cache {python...}").run()?;
        cmd!(sh, "{bin}/mypy --config-file xtask/mypy.ini {python...}").run()?;
    }
    let c = sources("c")?;
    if !c.is_empty() {
        setup::programs(&[Program::CPPCHECK])?;
        let findings = ["--enable=warning,portability", "--error-exitcode=1"];
        cmd!(sh, "cppcheck --quiet {findings...} {c...}").run()?;
    }
    Ok(())
}

fn host(sh: &Shell) -> Result<()> {
    cmd!(sh, "cargo clippy --locked {MOST...} --all-targets {STRICT...}").run()?;
    Ok(cmd!(sh, "cargo clippy --locked {CAPI...} --all-targets {STRICT...}").run()?)
}

fn core(sh: &Shell) -> Result<()> {
    let clippy = |target, features: &[&str]| -> Result<()> {
        let core = cross::cargo(sh, "clippy", target)?.args(["--package", "misfit-core"]);
        Ok(core.args(features).args(STRICT).run()?)
    };
    for feature in ["", "stats", "spectrum", "mel", "link", "defmt", "internals"] {
        clippy(Cpu::M4.target(), &["--no-default-features", "--features", feature])?;
    }
    for target in Cpu::ALL.map(Cpu::target).into_iter().chain(["riscv32imac-unknown-none-elf"]) {
        clippy(target, &["--all-features"])?;
    }
    Ok(())
}

fn device(sh: &Shell) -> Result<()> {
    for (binary, feature, cpu) in images::IMAGES {
        let image = ["--package", "misfit-firmware", "--bin", binary, "--features", feature];
        cross::cargo(sh, "clippy", cpu.target())?.args(image).args(STRICT).run()?;
    }
    for cpu in Cpu::ALL {
        let tests = ["--package", "misfit-device-tests", "--all-features"];
        cross::cargo(sh, "clippy", cpu.target())?.args(tests).args(STRICT).run()?;
    }
    Ok(())
}

fn docs(sh: &Shell) -> Result<()> {
    let doc = cmd!(sh, "cargo doc --quiet --locked {MOST...} --lib --no-deps");
    Ok(doc.env("RUSTDOCFLAGS", "-Dwarnings").run()?)
}

fn tests(sh: &Shell) -> Result<()> {
    setup::programs(&[Program::QEMU])?;
    cmd!(sh, "cargo test --quiet --locked {CAPI...}").run()?;
    let bare = ["--package", "misfit-core", "--no-default-features", "--test", "front_ends"];
    cmd!(sh, "cargo test --quiet --locked {CAPI...} {bare...}").run()?;
    Ok(cmd!(sh, "cargo test --quiet --locked {MOST...}").run()?)
}

/// The project's own files with this extension.
fn sources(extension: &str) -> Result<Vec<PathBuf>> {
    let is_ours = |path: &Path| !path.ends_with(".git") && !path.ends_with("target");
    let mut files = Vec::new();
    let walk = walkdir::WalkDir::new(workspace::root()).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(|entry| is_ours(entry.path())) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|found| found == extension) {
            files.push(path.strip_prefix(workspace::root())?.into());
        }
    }
    Ok(files)
}
