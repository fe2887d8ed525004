//! The Skoltech Anomaly Benchmark's own protocol: a model for each experiment, from its first rows.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use misfit_trainer::data::sources;

use crate::trial::{Trial, percent};

const TRAINING_ROWS: usize = 400;

/// How the alarm does, row by row.
pub struct Skab {
    pub f1: f64,
    /// In per cent.
    pub false_alarms: f64,
}

pub fn report(folder: &Path, flags: &str) -> Result<Skab> {
    let scratch = tempfile::tempdir()?;
    let (train, test) = ([scratch.path().join("train.csv")], [scratch.path().join("test.csv")]);
    // The protocol hides the labels, though one experiment's fault begins in its training rows.
    let flags = &format!("--label none {flags}");
    // For every test row: is it anomalous, and was the alarm on?
    let mut rows = Vec::new();
    for source in sources(&["valve1", "valve2", "other"].map(|part| folder.join(part)))? {
        let text = fs::read_to_string(&source.name)?;
        let lines = Vec::from_iter(text.lines());
        let (header, (first, rest)) = (lines[0], lines[1..].split_at(TRAINING_ROWS));
        fs::write(&train[0], format!("{header}\n{}\n", first.join("\n")))?;
        fs::write(&test[0], format!("{header}\n{}\n", rest.join("\n")))?;

        let mut alarms = vec![false; rest.len()];
        for scored in Trial::train(&train, flags)?.score(&test, None)? {
            alarms[scored.row..].fill(scored.verdict.alarm);
        }
        let column = header.split(';').position(|name| name == "anomaly").context("no label")?;
        let label =
            |line: &&str| line.split(';').nth(column).is_some_and(|cell| cell.starts_with('1'));
        rows.extend(rest.iter().map(label).zip(alarms));
    }

    let count = |outcome| rows.iter().filter(|&&row| row == outcome).count() as f64;
    let (caught, wrong) = (count((true, true)), count((true, false)) + count((false, true)));
    let alarmed = |wanted| percent(rows.iter().filter(|row| row.0 == wanted).map(|row| row.1));
    let skab = Skab { f1: caught / (caught + wrong / 2.0), false_alarms: alarmed(false) };
    println!(
        "\nSKAB, {} rows: F1 {:.3}, false alarms {:.1} %, missed {:.1} %",
        rows.len(),
        skab.f1,
        skab.false_alarms,
        100.0 - alarmed(true)
    );
    Ok(skab)
}
