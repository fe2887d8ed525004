//! Where the project is, and where cargo puts what it builds.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Cmd, Shell, cmd};

/// The folder that holds the workspace's manifest.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

/// A shell in the workspace's folder.
pub fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// A folder under `target/` for what a chore leaves behind, made if need be.
pub fn output_dir(name: &str) -> Result<PathBuf> {
    Ok(shell()?.create_dir(Path::new("target/xtask").join(name))?)
}

/// Builds `misfit`, or a binary of the tests, with a cargo profile, and returns its path.
pub fn host_binary(binary: &str, profile: &str) -> Result<PathBuf> {
    let sh = shell()?;
    // Cargo picks features by what is selected, so always selecting all builds each crate once.
    let all = ["--workspace", "--features", "misfit-tests/programs"];
    // The tests' build shares `syn` between xtask and the macros. One without xtask would not, and
    // so would compile the macros, and all that uses them, a second time.
    let as_in_tests = (profile == "dev").then_some("--bin=xtask");
    build(cmd!(sh, "cargo build --locked {all...} {as_in_tests...} --profile {profile}"), binary)
}

/// Builds a binary of `xtask/tools`, and returns its path.
pub fn tool(binary: &str) -> Result<PathBuf> {
    let sh = shell()?;
    build(cmd!(sh, "cargo build --locked --package misfit-tools --features {binary}"), binary)
}

/// Has a `cargo build` command make one binary, and returns its path.
pub(crate) fn build(cargo: Cmd, binary: &str) -> Result<PathBuf> {
    artifact(cargo.args(["--bin", binary]), binary, |message| {
        message["executable"].as_str().filter(|_| message["target"]["name"] == binary)
    })
}

/// Has a `cargo build` command make a static library, and returns its path.
pub(crate) fn build_archive(cargo: Cmd) -> Result<PathBuf> {
    artifact(cargo, "the library", |message| {
        message["filenames"][0].as_str().filter(|path| path.ends_with(".a"))
    })
}

/// A `cargo` command without the variables that cargo set for this program. `ring`'s build script
/// watches them, so it and the whole trainer would be built again whenever another program asks.
pub(crate) fn as_typed(cargo: Cmd) -> Cmd {
    let is_cargos = |name: &OsString| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|it| name.to_string_lossy().starts_with(it))
    };
    std::env::vars_os().map(|(name, _)| name).filter(is_cargos).fold(cargo, Cmd::env_remove)
}

/// Runs a `cargo build` command, and gives the first path that `pick` finds in its messages.
fn artifact(cargo: Cmd, what: &str, pick: impl Fn(&Value) -> Option<&str>) -> Result<PathBuf> {
    let mut cargo = Command::from(as_typed(cargo));
    cargo.args(["--quiet", "--message-format=json-render-diagnostics"]);
    let output = cargo.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{what} does not build");
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .find_map(|message| pick(&message.ok()?).map(PathBuf::from))
        .with_context(|| format!("cargo did not say where it put {what}"))
}
