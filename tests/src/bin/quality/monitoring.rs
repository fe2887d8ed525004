//! The alarm on faulty fans and rigs and over months of a factory, and velocity.

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use misfit_core::{Detector, Verdict};
use misfit_trainer::data::{ReadOptions, Row, Unit, sources};
use misfit_trainer::model::ModelFile;
use misfit_trainer::progress::ignore;
use misfit_trainer::stream;

use crate::lives;
use crate::requirements::Requirements;
use crate::trial::{Trial, percent};

/// Sets with a folder of healthy files and one of faulty ones, the flags that they need, and the
/// least per cent of faulty windows that must have the alarm on.
const FOLDERS: [(&str, &str, f64); 3] = [
    ("cooler-fan", "--rate 50", 72.0),
    ("ceiling-fan", "--rate 200", 80.0),
    ("mems-rig", "", 94.0),
];

/// Prints the tables, and adds what they must show to `required`.
pub fn report(data: &Path, flags: &str, required: &mut Requirements) -> Result<()> {
    println!("\n| set | warning or alarm when faulty, % | alarm | when healthy, % | alarm |");
    println!("| --- |{}", " ---: |".repeat(4));
    for (name, own_flags, least) in FOLDERS {
        let folder = data.join(name);
        let trial =
            Trial::train(&[folder.join("train")], &format!("--bursts {own_flags} {flags}"))?;
        let shares = |part| -> Result<[f64; 2]> {
            let all = bursts(&trial.trained.file, &[folder.join(part)])?.concat();
            Ok([|it: &Verdict| it.warning || it.alarm, |it: &Verdict| it.alarm]
                .map(|on| percent(all.iter().map(on))))
        };
        let ([faulty, alarm], [healthy, needless]) =
            (shares("test/anomaly")?, shares("test/normal")?);
        println!("| {name} | {faulty:.1} | {alarm:.1} | {healthy:.1} | {needless:.1} |");
        required.at_least(&format!("{name}: alarm when faulty, %"), alarm, least);
        required.at_most(&format!("{name}: warning or alarm when healthy, %"), healthy, 5.0);
    }

    let factory = data.join("factory-months");
    let months = Trial::train(&[factory.join("train.csv")], flags)?;
    let months = months.score(&[factory.join("test.csv")], Some("anomaly"))?;
    let alarms =
        months.array_windows().filter(|[a, b]| !a.verdict.alarm && b.verdict.alarm).count();
    println!("\nfactory-months raises {alarms} alarms.");
    required.at_most("factory-months: alarms", alarms as f64, 15.0);

    // The reference has an error of its own: its taper makes a tone of 17 Hz read 4 % high.
    let errors = velocity_errors(&lives::files(data, "ims-2")?)?;
    let greatest = 100.0 * errors.iter().copied().fold(0.0, f64::max);
    println!("\nVelocity in {} windows of ims-2 differs by up to {greatest:.1} %.", errors.len());
    let close = percent(errors.iter().map(|&error| error <= 0.03));
    required.at_least("ims-2: velocities within 3 %, %", close, 99.0);
    Ok(())
}

/// Scores `data` as bursts, and gives `each` the file's index, the row and any verdict.
pub fn detect(
    file: &ModelFile,
    data: &[PathBuf],
    each: impl FnMut(usize, &Row, Option<Verdict>, &mut Detector) -> Result<()>,
) -> Result<()> {
    let options = ReadOptions { bursts: true, ..ReadOptions::default() };
    stream::detect(&file.model(), &sources(data)?, &options, &mut ignore, each).map(drop)
}

/// Each file's verdicts.
pub fn bursts(file: &ModelFile, data: &[PathBuf]) -> Result<Vec<Vec<Verdict>>> {
    let mut all = Vec::new();
    detect(file, data, |file, _, verdict, _| {
        all.resize(file + 1, Vec::new());
        all[file].extend(verdict);
        Ok(())
    })?;
    Ok(all)
}

/// Over every tenth file of a life with one channel, as a share of the reference.
fn velocity_errors(files: &[PathBuf]) -> Result<Vec<f64>> {
    let trial = Trial::train(&files[..files.len() / 5], "--bursts --unit g --scale 8")?;
    let model = trial.trained.file.model();
    let rate_hz = model.rate_hz().context("velocity needs a rate")?.into();
    let (mut samples, mut errors) = (Vec::new(), Vec::new());
    detect(
        &trial.trained.file,
        &Vec::from_iter(files.iter().step_by(10).cloned()),
        |_, row, verdict, detector| {
            samples.push(f64::from(row.values[0] * Unit::G.mm_per_s2()));
            if let Some(measured) = verdict.and_then(|_| detector.velocity(0)) {
                let exact = velocity(&samples[samples.len() - model.window()..], rate_hz);
                errors.push((f64::from(measured) / exact - 1.0).abs());
            }
            Ok(())
        },
    )?;
    ensure!(errors.len() >= files.len() / 10, "most windows have no velocity");
    Ok(errors)
}

/// The RMS of the integral of `acceleration` from 10 to 1,000 Hz, by a plain Fourier sum under a Hann
/// taper. The sum is taken every quarter of a bin, so that the band's edges are sharp.
fn velocity(acceleration: &[f64], rate_hz: f64) -> f64 {
    let length = acceleration.len() as f64;
    let mean = acceleration.iter().sum::<f64>() / length;
    let taper = |at: i32| 0.5 - 0.5 * (TAU * f64::from(at) / length).cos();
    let tapered =
        Vec::from_iter(acceleration.iter().zip(0..).map(|(x, at)| (x - mean) * taper(at)));
    let step_hz = rate_hz / length / 4.0;
    let all_hz = (0..).map(|step| 10.0 + (f64::from(step) + 0.5) * step_hz);
    let powers = all_hz.take_while(|&hz| hz < 1000.0).map(|hz| {
        let (sin, cos) = (TAU * hz / rate_hz).sin_cos();
        let turn = |[re, im]: [f64; 2], x| [re * cos - im * sin + x, re * sin + im * cos];
        let [re, im] = tapered.iter().fold([0.0; 2], turn);
        (re * re + im * im) / (TAU * hz).powi(2)
    });
    // The taper keeps 3/8 of the power, and half of that is at negative frequencies.
    (powers.sum::<f64>() * step_hz / rate_hz / length * 16.0 / 3.0).sqrt()
}
