//! Runs the `misfit` command with firmware that is built from the sources as they are now.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use crate::{Outcome, Scratch};

/// The folder of freshly built images.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| xtask::images::fresh().unwrap());
    &FOLDER
}

/// [`Scratch::command`] with fresh firmware.
pub fn command(scratch: &Scratch, arguments: &str) -> Command {
    let mut command = scratch.command(arguments);
    command.env("MISFIT_FIRMWARE", folder());
    command
}

/// Runs [`command`], however it ends.
pub fn try_run(scratch: &Scratch, arguments: &str) -> Outcome {
    let output = command(scratch, arguments).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    Outcome { status: output.status.code(), stdout, stderr }
}

/// Runs a [`command`] that must succeed.
#[track_caller]
pub fn run(scratch: &Scratch, arguments: &str) -> Outcome {
    let outcome = try_run(scratch, arguments);
    assert_eq!(outcome.status, Some(0), "misfit {arguments}: {}", outcome.stderr);
    outcome
}

/// Waits for something that another process does.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(30), "never true: {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Sends a signal, such as `INT`, to a process that the test started.
pub fn signal(process: u32, name: &str) {
    let kill = Command::new("sh").args(["-c", &format!("kill -s {name} {process}")]).status();
    assert!(kill.unwrap().success());
}
