//! A rig that is trained at three speeds, and then runs at two between them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::requirements::Requirements;
use crate::trial::{Trial, percent};

/// In revolutions a minute, with which each file's name starts.
const TRAINED: &[&str] = &["0600", "1800", "3000"];
const BETWEEN: &[&str] = &["1200", "2400"];

/// Prints the share of anomalous windows in `mems-rig`, with and without `--variable-speed`.
pub fn report(folder: &Path, flags: &str, requirements: &mut Requirements) -> Result<()> {
    println!("\n| anomalous, % | healthy, between | faulty, between | faulty, as trained |");
    println!("| --- | ---: | ---: | ---: |");
    let measure = |name: &str, own_flags: &str| -> Result<[f64; 3]> {
        let trial =
            Trial::train(&files(&folder.join("train"), TRAINED)?, &format!("{own_flags} {flags}"))?;
        let over = |part: &str, speeds: &[&str]| -> Result<f64> {
            let scored = trial.score(&files(&folder.join("test").join(part), speeds)?, None)?;
            Ok(percent(scored.iter().map(|it| it.verdict.anomalous)))
        };
        let shares @ [healthy, between, trained] =
            [over("normal", BETWEEN)?, over("anomaly", BETWEEN)?, over("anomaly", TRAINED)?];
        println!("| {name} | {healthy:.1} | {between:.1} | {trained:.1} |");
        Ok(shares)
    };
    measure("by default", "")?;
    let [healthy, between, trained] = measure("`--variable-speed`", "--variable-speed")?;
    requirements.at_most("false alarms between the trained speeds, %", healthy, 10.0);
    requirements.at_least("caught between them, %", between, 80.0);
    requirements.at_least("caught at them, %", trained, 80.0);
    Ok(())
}

fn files(folder: &Path, speeds: &[&str]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if speeds.iter().any(|speed| entry.file_name().to_string_lossy().starts_with(speed)) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
