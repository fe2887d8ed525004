//! The steps that read the code without running it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Cmd, cmd};

use crate::cross::Cpu;
use crate::setup::{self, Program};
use crate::{images, workspace};

/// The fuzz targets are a workspace of their own.
const FUZZ: [&str; 2] = ["--manifest-path", "tests/fuzz/Cargo.toml"];

pub fn format() -> Result<()> {
    setup::rust_component("fmt", "rustfmt")?;
    let sh = workspace::shell()?;
    cmd!(sh, "cargo fmt --all --check").run()?;
    Ok(cmd!(sh, "cargo fmt {FUZZ...} --check").run()?)
}

pub fn host() -> Result<()> {
    let all = ["--workspace", "--all-targets", "--features", "misfit-tests/programs"];
    let sh = workspace::shell()?;
    strictly(cmd!(sh, "cargo clippy --locked {all...}"))
}

pub fn device() -> Result<()> {
    for (binary, feature, cpu) in images::IMAGES {
        cross_clippy("misfit-firmware", cpu, &["--bin", binary, "--features", feature])?;
    }
    for cpu in Cpu::ALL {
        cross_clippy("misfit-device-tests", cpu, &["--all-features"])?;
    }
    // The footprint is measured on Arm alone.
    cross_clippy(
        "misfit-device-tests",
        Cpu::Rv32,
        &["--all-features", "--bin", "bench", "--bin", "wake"],
    )?;
    cross_clippy("misfit-no-panic", Cpu::M4, &["--all-features"])
}

pub fn libraries() -> Result<()> {
    for feature in [
        "",
        "stats",
        "fft16",
        "spectrum",
        "mel",
        "velocity",
        "envelope",
        "segments",
        "events",
        "context",
        "convolution",
        "link",
        "defmt",
        "internals",
    ] {
        let alone = ["--no-default-features", "--features", feature];
        cross_clippy("misfit-core", Cpu::M4, &alone)?;
    }
    for cpu in Cpu::TESTED {
        cross_clippy("misfit-core", cpu, &["--all-features"])?;
    }
    cross_clippy("misfit-embassy-example", Cpu::M4, &["--all-features"])?;
    cross_clippy("misfit-capi", Cpu::M4, &["--all-features"])
}

pub fn python_extension() -> Result<()> {
    setup::programs(&[Program::PYTHON])?;
    let sh = workspace::shell()?;
    strictly(cmd!(sh, "cargo clippy --locked --package misfit-python --features extension"))
}

pub fn macos() -> Result<()> {
    let (sh, target) = (workspace::shell()?, "aarch64-apple-darwin");
    setup::rust_target(target)?;
    // `psm` has assembly, which clang takes for any target.
    setup::programs(&[Program::CLANG])?;
    sh.set_var("CC_aarch64_apple_darwin", "clang");
    // Clippy links nothing, so it can skip the script that compiles ring's C against Apple's headers.
    let skip = format!("--config=target.{target}.ring_core_0_17_14_.rustc-link-lib=[]");
    strictly(cmd!(sh, "cargo clippy --locked {skip} --workspace --bin misfit --target {target}"))
}

pub fn tools() -> Result<()> {
    let sh = workspace::shell()?;
    strictly(cmd!(sh, "cargo clippy --locked --package misfit-tools --all-features"))?;
    // The versions that the product is built with.
    sh.copy_file("Cargo.lock", "tests/fuzz")?;
    // Clippy links nothing, so naming any library saves compiling libFuzzer's C++.
    sh.set_var("CUSTOM_LIBFUZZER_PATH", "unused/libfuzzer.a");
    strictly(cmd!(sh, "cargo clippy {FUZZ...} --target-dir target"))
}

pub fn docs() -> Result<()> {
    let sh = workspace::shell()?;
    let doc =
        workspace::as_typed(cmd!(sh, "cargo doc --quiet --locked --workspace --lib --no-deps"));
    Ok(doc.env("RUSTDOCFLAGS", "-Dwarnings").run()?)
}

pub fn other_languages() -> Result<()> {
    let sh = workspace::shell()?;
    setup::programs(&[Program::SHELLCHECK])?;
    let scripts = sources("sh")?;
    cmd!(sh, "shellcheck .ci/run {scripts...}").run()?;

    let mut python = [sources("py")?, sources("pyi")?].concat();
    let bin = setup::python_tools(&["ruff", "mypy", "numpy", "pandas-stubs"])?;
    cmd!(sh, "{bin}/ruff check --no-cache").args(&python).run()?;
    // The package's tests pass wrong types on purpose.
    python.retain(|file| !file.starts_with("python/tests"));
    cmd!(sh, "{bin}/mypy --config-file xtask/mypy.ini {python...}").run()?;

    // By default it takes ECMAScript 5, as The Things Stack does.
    let (scripts, bin) = (sources("js")?, setup::node_tools()?);
    cmd!(sh, "{bin}/jshint").args(&scripts).run()?;
    cmd!(sh, "{bin}/tsc --allowJs --checkJs --noEmit --strict --lib es5 {scripts...}").run()?;

    let c = sources("c")?;
    if !c.is_empty() {
        setup::programs(&[Program::CPPCHECK])?;
        let findings = ["--enable=warning,portability", "--error-exitcode=1"];
        cmd!(sh, "cppcheck --quiet {findings...} {c...}").run()?;
    }
    Ok(())
}

fn cross_clippy(package: &str, cpu: Cpu, options: &[&str]) -> Result<()> {
    let sh = workspace::shell()?;
    strictly(cpu.cargo(&sh, "clippy")?.args(["--package", package]).args(options))
}

/// Runs a `cargo clippy` command with warnings denied.
fn strictly(clippy: Cmd) -> Result<()> {
    setup::rust_component("clippy", "clippy")?;
    Ok(workspace::as_typed(clippy).args(["--quiet", "--", "-Dwarnings"]).run()?)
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
