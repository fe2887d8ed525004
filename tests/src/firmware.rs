//! Runs the `misfit` command with firmware of the sources as they are now.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Outcome, Scratch};

/// The folder of fresh images, with these in it. Each is supplied when a test first asks for it.
pub fn folder_with(images: &[&'static str]) -> PathBuf {
    static BUILT: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    // After one test's build has failed, the next should show the compiler's message too.
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    for &image in images {
        if !built.contains(image) {
            xtask::images::supply_fresh(image).unwrap();
            built.insert(image);
        }
    }
    xtask::images::fresh_folder().unwrap()
}

/// The images that `misfit` may load with these arguments.
fn images_for(arguments: &str) -> &'static [&'static str] {
    let words = Vec::from_iter(arguments.split_whitespace());
    let cpu = words.iter().skip_while(|&&word| word != "--cpu").nth(1).copied();
    match (words[0], cpu) {
        ("emulate", Some("m0")) => &["microbit", "mps2-an385"],
        ("emulate", Some("m4")) => &["mps2-an386"],
        ("emulate", Some("m55")) => &["mps3-an547"],
        ("emulate", _) => &["microbit", "mps2-an385", "mps2-an386", "mps3-an547"],
        ("virtual-board", _) => &["virtual-board"],
        ("flash", _) => &["microbit-v2"],
        _ => &[],
    }
}

/// [`Scratch::command`] with fresh firmware.
pub fn command(scratch: &Scratch, arguments: &str) -> Command {
    let mut command = scratch.command(arguments);
    command.env("MISFIT_FIRMWARE", folder_with(images_for(arguments)));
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
