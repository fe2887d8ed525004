//! The main table: one model a data set.

use std::path::Path;

use anyhow::{Context, Result};
use misfit_core::Status;
use misfit_trainer::evaluate::Ranking;

use crate::trial::{Scored, Trial, percent};

/// Each set with the rate, window and hop that its published baselines use.
const SETS: [(&str, &str); 18] = [
    ("ceiling-fan", "--rate 200 --window 200 --hop 200"),
    ("cooler-fan", "--rate 50 --window 128 --hop 64"),
    ("cwru", "--window 512 --hop 256"),
    ("dcase-fan-00", ""),
    ("dcase-pump-00", ""),
    ("dcase-slider-00", ""),
    ("dcase-toycar-01", ""),
    ("dcase-valve-00", ""),
    ("ecg5000", ""),
    ("mems-rig", "--window 2048 --hop 512"),
    ("nab-ambient-temperature", "--window 24 --hop 1"),
    ("nab-machine-temperature", "--window 24 --hop 1"),
    ("tab-cardio", ""),
    ("tab-ionosphere", ""),
    ("tab-pendigits", ""),
    ("tab-satellite", ""),
    ("tab-satimage-2", ""),
    ("tab-shuttle", ""),
];

/// Sets that have no published mean to compare with. Their normal test data comes from other people
/// and other clips than the training data, and they get no flags at all.
const OTHER_SETS: [&str; 2] = ["wrist-imu", "mimii-clips"];

struct Figures {
    auc: f64,
    false_alarms: f64,
    caught: f64,
    bytes: usize,
    seconds: f64,
}

pub fn report(data: &Path, more_flags: &str) -> Result<()> {
    println!("| set | AUC | false alarms, % | caught, % | bytes | seconds |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let mut all = Vec::new();
    for (name, flags) in SETS {
        match measure(&data.join(name), &format!("{flags} {more_flags}")) {
            Ok(figures) => all.push(print_row(name, figures)),
            // Further flags, such as a small budget, may rule some sets out.
            Err(error) if !more_flags.is_empty() => println!("| {name} | {error:#} |"),
            Err(error) => return Err(error).context(name),
        }
    }
    let mean = |figure: fn(&Figures) -> f64| all.iter().map(figure).sum::<f64>() / all.len() as f64;
    let mut false_alarms = Vec::from_iter(all.iter().map(|figures| figures.false_alarms));
    false_alarms.sort_by(f64::total_cmp);
    let middle = |index| false_alarms.get(index).copied().context("no set was measured");
    println!(
        "| **{} sets** | mean {:.4} | median {:.2} | mean {:.1} | | most {:.1} |",
        all.len(),
        mean(|figures| figures.auc),
        (middle(all.len() / 2)? + middle((all.len() - 1) / 2)?) / 2.0,
        mean(|figures| figures.caught),
        all.iter().map(|figures| figures.seconds).fold(0.0, f64::max),
    );
    for name in OTHER_SETS {
        print_row(name, measure(&data.join(name), more_flags)?);
    }
    Ok(())
}

fn print_row(name: &str, figures: Figures) -> Figures {
    let Figures { auc, false_alarms, caught, bytes, seconds } = figures;
    println!("| {name} | {auc:.3} | {false_alarms:.1} | {caught:.1} | {bytes} | {seconds:.1} |");
    figures
}

fn measure(folder: &Path, flags: &str) -> Result<Figures> {
    let is_table = folder.join("train.csv").exists();
    let trial = Trial::train(&[folder.join(if is_table { "train.csv" } else { "train" })], flags)?;
    let mut windows: Vec<(Scored, bool)> = Vec::new();
    if is_table {
        let scored = trial.score(&[folder.join("test.csv")], Some("anomaly"))?;
        windows.extend(
            scored.into_iter().filter_map(|window| window.label.map(|label| (window, label))),
        );
    } else {
        for (part, label) in [("test/normal", false), ("test/anomaly", true)] {
            windows
                .extend(trial.score(&[folder.join(part)], None)?.into_iter().map(|w| (w, label)));
        }
    }
    // A gap is a report of lost samples, and no window.
    windows.retain(|(window, _)| window.verdict.status != Status::Gap);

    let auc = |score: fn(&Scored) -> u64| {
        let ranking = Ranking::new(windows.iter().map(|(window, label)| (score(window), *label)));
        ranking.map(|ranking| ranking.auc()).context("the test data needs both labels")
    };
    let over = |wanted: bool| {
        percent(
            windows.iter().filter(|(_, label)| *label == wanted).map(|(w, _)| w.verdict.anomalous),
        )
    };
    Ok(Figures {
        auc: auc(|window| window.verdict.score.to_bits().into())?,
        false_alarms: over(false),
        caught: over(true),
        bytes: trial.trained.file.bytes().len(),
        seconds: trial.seconds,
    })
}
