//! Parts of the Rust toolchain.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::workspace;

/// Behind a firewall rustup can wait for many minutes.
const PATIENCE: Duration = Duration::from_secs(60);

/// Makes a cargo subcommand work, such as `fmt` from the component `rustfmt`.
pub fn rust_component(subcommand: &str, component: &str) -> Result<()> {
    let sh = workspace::shell()?;
    ensure!(
        cmd!(sh, "cargo {subcommand} --version").ignore_stderr().read().is_ok()
            || rustup_add("component", component),
        "{component} is missing; install it with\n\n    rustup component add {component}"
    );
    Ok(())
}

/// Makes a target's standard libraries available: from rustup or, failing that, built from source.
pub fn rust_target(target: &str) -> Result<()> {
    let sh = workspace::shell()?;
    let _turn = super::take_turn()?;
    let libraries = cmd!(sh, "rustc --print target-libdir --target {target}").read()?;
    let has_core =
        sh.read_dir(&libraries).unwrap_or_default().iter().any(|f| is_library(f, "core"));
    if has_core || rustup_add("target", target) {
        return Ok(());
    }
    eprintln!("rustup did not supply {target}, so it is built from source");
    build_libraries(&sh, target, libraries.as_ref()).with_context(|| {
        format!("the target {target} is missing; install it with\n\n    rustup target add {target}")
    })
}

/// Whether rustup supplied it in time. One that has run out of time is not asked again.
fn rustup_add(kind: &str, name: &str) -> bool {
    static TIMED_OUT: AtomicBool = AtomicBool::new(false);
    if TIMED_OUT.load(Ordering::Relaxed) {
        return false;
    }
    let mut command = Command::new("rustup");
    let outcome = succeeds_within(command.args([kind, "add", name]), PATIENCE);
    TIMED_OUT.store(outcome.is_none(), Ordering::Relaxed);
    outcome == Some(true)
}

/// `None` if the command had to be stopped.
fn succeeds_within(command: &mut Command, limit: Duration) -> Option<bool> {
    let Ok(mut child) = command.stdin(Stdio::null()).spawn() else { return Some(false) };
    let start = Instant::now();
    while start.elapsed() < limit {
        if let Ok(Some(status)) = child.try_wait() {
            return Some(status.success());
        }
        sleep(Duration::from_millis(50));
    }
    let _ = child.kill().and_then(|()| child.wait());
    None
}

/// Has cargo build the standard libraries for an empty crate, and puts them where rustup would.
fn build_libraries(sh: &Shell, target: &str, destination: &Path) -> Result<()> {
    // Outside the workspace, whose configuration must not reach the libraries.
    let work = tempfile::tempdir()?;
    let _inside = sh.push_dir(work.path());
    get_library_source(sh)?;
    sh.write_file("Cargo.toml", "[package]\nname = \"empty\"\nedition = \"2024\"\n")?;
    sh.write_file("src/lib.rs", "#![no_std]\n")?;
    let crates = if target.contains("-none-") { "core,alloc" } else { "std" };
    cmd!(sh, "cargo build --quiet --release --target {target} --target-dir . -Zbuild-std={crates}")
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", "-Cembed-bitcode=yes")
        .run()?;

    sh.create_dir(destination)?;
    if target.ends_with("windows-gnu") {
        build_start_files(sh, target, destination)?;
    }
    let mut built = sh.read_dir(Path::new(target).join("release/deps"))?;
    built.retain(|file| file.extension().is_some_and(|it| it == "rlib" || it == "rmeta"));
    built.retain(|file| !is_library(file, "empty"));
    // `core` comes last, since it marks the target as installed.
    built.sort_by_key(|file| is_library(file, "core"));
    Ok(built.iter().try_for_each(|file| sh.copy_file(file, destination))?)
}

/// The objects that rustc puts first and last in a program for MinGW. Cargo does not build them.
fn build_start_files(sh: &Shell, target: &str, destination: &Path) -> Result<()> {
    let sysroot = cmd!(sh, "rustc --print sysroot").read()?;
    for name in ["rsbegin", "rsend"] {
        let source = format!("{sysroot}/lib/rustlib/src/rust/library/rtstartup/{name}.rs");
        cmd!(sh, "rustc --target {target} --emit=obj -o {destination}/{name}.o {source}")
            .env("RUSTC_BOOTSTRAP", "1")
            .run()?;
    }
    Ok(())
}

fn get_library_source(sh: &Shell) -> Result<()> {
    let rustlib = PathBuf::from(cmd!(sh, "rustc --print sysroot").read()?).join("lib/rustlib");
    if rustlib.join("src/rust/library").exists() || rustup_add("component", "rust-src") {
        return Ok(());
    }
    let version = cmd!(sh, "rustc --version").read()?;
    let version = version.split(' ').nth(1).context("rustc states no version")?;
    let prefix = sh.current_dir().join("source");
    cmd!(sh, "micromamba create -y -q -p {prefix} -c conda-forge rust-src={version}")
        .run()
        .context("neither rustup nor conda-forge supplied the standard library's source")?;
    Ok(cmd!(sh, "cp -R {prefix}/lib/rustlib/src {rustlib}").run()?)
}

fn is_library(file: &Path, name: &str) -> bool {
    file.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&format!("lib{name}-")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_never_answers_is_given_up() {
        let shell = |script, limit| succeeds_within(Command::new("sh").args(["-c", script]), limit);
        assert_eq!(shell("exec sleep 600", Duration::from_millis(100)), None);
        assert_eq!(shell("exit 0", PATIENCE), Some(true));
        assert_eq!(shell("exit 1", PATIENCE), Some(false));
    }
}
