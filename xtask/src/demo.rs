//! From real recordings to alarms on an emulated Cortex-M4.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;
use xshell::cmd;

use crate::setup::{self, Program};
use crate::{images, workspace};

const TRAIN: &str = "examples/wrist-imu/train";
const NORMAL: &str = "examples/wrist-imu/test/normal";
const ANOMALY: &str = "examples/wrist-imu/test/anomaly";
const MODEL: &str = "wrist.misfit";
const FIRMWARE: &str = "mps2-an386";

/// The columns of `misfit score` that the summary needs.
#[derive(Deserialize)]
struct Window {
    file: String,
    anomaly: u8,
    alarm: u8,
}

/// The keys of `misfit inspect --json` that the summary needs.
#[derive(Deserialize)]
struct Sizes {
    flash_bytes: usize,
    ram_bytes: usize,
}

/// Trains on the example, runs freshly built firmware on unseen recordings, and sums it up.
pub fn run() -> Result<()> {
    let sh = workspace::shell()?;
    setup::programs(&[Program::QEMU])?;
    eprintln!("Building the firmware and the misfit command; the first time takes minutes.");
    images::build_fresh(FIRMWARE)?;
    sh.set_var("MISFIT_FIRMWARE", images::fresh_folder()?);
    let misfit = &workspace::host_binary("misfit", "dev")?;
    let shown = |arguments: &[&str]| {
        println!("\n$ misfit {}", arguments.join(" "));
        cmd!(sh, "{misfit} {arguments...}").quiet()
    };

    println!(
        "\nA smartwatch records shoulder exercises. Normal is seven people doing one of them."
    );
    shown(&["train", TRAIN, "-o", MODEL]).run()?;

    println!(
        "\nThree other people do that exercise and six different ones, watched by the firmware."
    );
    let device = shown(&["emulate", MODEL, NORMAL, ANOMALY, "--cpu", "m4"]).read()?;
    let host = cmd!(sh, "{misfit} score {MODEL} {NORMAL} {ANOMALY}").read()?;
    ensure!(device == host, "the firmware's verdicts differ from those of `misfit score`");
    let windows: Vec<Window> =
        csv::Reader::from_reader(device.as_bytes()).deserialize().collect::<Result<_, _>>()?;
    let sizes: Sizes = serde_json::from_str(&cmd!(sh, "{misfit} inspect {MODEL} --json").read()?)?;

    println!("alarms raised  {}", tally(&windows, ANOMALY, "other exercises"));
    println!("false alarms   {}", tally(&windows, NORMAL, "the normal one"));
    println!("model          {} bytes of flash, {} of RAM", sizes.flash_bytes, sizes.ram_bytes);
    println!("device = host  all {} verdicts are identical", windows.len());
    Ok(())
}

/// How many of a folder's recordings raised the alarm, and of their windows were anomalous.
fn tally(all: &[Window], folder: &str, subject: &str) -> String {
    let windows = Vec::from_iter(all.iter().filter(|w| Path::new(&w.file).starts_with(folder)));
    let recordings = Vec::from_iter(windows.chunk_by(|a, b| a.file == b.file));
    format!(
        "in {} of {} recordings of {subject} ({} of {} windows over the threshold)",
        recordings.iter().filter(|windows| windows.iter().any(|w| w.alarm == 1)).count(),
        recordings.len(),
        windows.iter().filter(|w| w.anomaly == 1).count(),
        windows.len(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recording_counts_once_however_long_its_alarm() {
        let windows = [("a/1", 1, 1), ("a/1", 1, 1), ("a/2", 1, 0), ("a/2", 0, 0), ("ab/1", 1, 1)]
            .map(|(file, anomaly, alarm)| Window { file: file.into(), anomaly, alarm });
        assert_eq!(
            tally(&windows, "a", "it"),
            "in 1 of 2 recordings of it (3 of 4 windows over the threshold)"
        );
    }
}
