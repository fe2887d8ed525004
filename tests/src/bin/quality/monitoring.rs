//! Watching machines in bursts: bearings that were run to failure, faulty fans and rigs, and velocity.

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use misfit_core::{Detector, Verdict};
use misfit_trainer::data::{ReadOptions, Row, Unit, sources};
use misfit_trainer::progress::ignore;
use misfit_trainer::stream;

use crate::requirements::Requirements;
use crate::trial::{Trial, percent};

/// A bearing's whole life, a file a burst. Files count from 1.
struct Life {
    name: &'static str,
    /// Where others have estimated that the wear begins.
    onset: usize,
    /// From where the RMS stays three deviations above its mean in training.
    rms_rule: usize,
}

const IMS: Life = Life { name: "ims-2", onset: 533, rms_rule: 534 };
const FEMTO: [Life; 2] = [
    Life { name: "femto-1-1", onset: 401, rms_rule: 624 },
    Life { name: "femto-1-4", onset: 331, rms_rule: 363 },
];
/// The rate at which the IMS bearing's outer race knocks, and files in which it plainly does.
const KNOCKS_HZ: f32 = 236.0;
const KNOCKING: std::ops::RangeInclusive<usize> = 740..=760;
/// Sets with a folder of healthy files and one of faulty ones, and the flags that they need.
const FOLDERS: [(&str, &str); 2] = [("cooler-fan", "--rate 50"), ("mems-rig", "")];

/// Prints the tables of docs/monitoring.md, and adds what they must show to `required`.
pub fn report(data: &Path, flags: &str, required: &mut Requirements) -> Result<()> {
    println!(
        "\n| bearing | onset | RMS rule | warning stays on | alarm stays on | warned before the \
         onset, % | alarm, % |\n| --- |{}",
        " ---: |".repeat(6)
    );
    let ims = Run::of(data, &IMS, flags)?;
    required.at_most("ims-2: warning stays on from file", ims.stays_on(warns) as f64, 545.0);
    required.at_most("ims-2: warned up to file 500, %", ims.share_before(501, warns), 2.0);
    required.at_least("ims-2: causes near file 750 with 236 Hz, %", ims.knocks_named(), 90.0);
    for life @ Life { name, onset, rms_rule } in &FEMTO {
        let run = Run::of(data, life, flags)?;
        let (from, early) = (run.stays_on(alarms), run.share_before(onset * 7 / 10, alarms));
        required.at_most(&format!("{name}: alarm stays on from"), from as f64, *rms_rule as f64);
        required.at_most(&format!("{name}: alarm in the first 70 %, %"), early, 5.0);
    }

    println!("\n| set | warning or alarm when faulty, % | alarm | when healthy, % | alarm |");
    println!("| --- |{}", " ---: |".repeat(4));
    for (name, own_flags) in FOLDERS {
        let folder = data.join(name);
        let trial =
            Trial::train(&[folder.join("train")], &format!("--bursts {own_flags} {flags}"))?;
        let shares = |part| -> Result<[f64; 2]> {
            let all = bursts(&trial, &[folder.join(part)])?.concat();
            Ok([|it: &Verdict| it.warning || it.alarm, alarms]
                .map(|on| percent(all.iter().map(on))))
        };
        let ([faulty, alarm], [healthy, needless]) =
            (shares("test/anomaly")?, shares("test/normal")?);
        println!("| {name} | {faulty:.1} | {alarm:.1} | {healthy:.1} | {needless:.1} |");
        required.at_least(&format!("{name}: warning or alarm when faulty, %"), faulty, 85.0);
        required.at_most(&format!("{name}: warning or alarm when healthy, %"), healthy, 5.0);
    }

    // The reference has an error of its own: its taper makes a tone of 17 Hz read 4 % high.
    let errors = velocity_errors(&files(data, &IMS)?)?;
    let greatest = 100.0 * errors.iter().copied().fold(0.0, f64::max);
    println!("\nVelocity in {} windows of ims-2 differs by up to {greatest:.1} %.", errors.len());
    let close = percent(errors.iter().map(|&error| error <= 0.03));
    required.at_least("ims-2: velocities within 3 %, %", close, 99.0);
    Ok(())
}

fn warns(verdict: &Verdict) -> bool {
    verdict.warning
}

fn alarms(verdict: &Verdict) -> bool {
    verdict.alarm
}

/// A model of the first fifth of a life, and its verdicts on the rest.
struct Run {
    trial: Trial,
    /// Each later file's number and verdicts.
    later: Vec<(usize, Vec<Verdict>)>,
}

impl Run {
    /// Also prints its row of the table.
    fn of(data: &Path, life: &Life, flags: &str) -> Result<Self> {
        let files = files(data, life)?;
        let (early, late) = files.split_at(files.len() / 5);
        let trial = Trial::train(early, &format!("--bursts {flags}"))?;
        let later = (early.len() + 1..).zip(bursts(&trial, late)?).collect();
        let (run, Life { name, onset, rms_rule }) = (Self { trial, later }, life);
        let [warning, alarm] = [warns, alarms].map(|is_on| run.stays_on(is_on));
        let [warned, alarmed] = [warns, alarms].map(|is_on| run.share_before(*onset, is_on));
        println!(
            "| {name} | {onset} | {rms_rule} | {warning} | {alarm} | {warned:.1} | {alarmed:.1} |"
        );
        Ok(run)
    }

    /// The file from which every burst ends with it on, as a sensor would report before it sleeps.
    fn stays_on(&self, is_on: fn(&Verdict) -> bool) -> usize {
        let last_off = self.later.iter().rfind(|(_, verdicts)| !verdicts.last().is_some_and(is_on));
        last_off.map_or(self.later[0].0, |(number, _)| number + 1)
    }

    /// The files before `end` that have it on in any window, in per cent.
    fn share_before(&self, end: usize, is_on: fn(&Verdict) -> bool) -> f64 {
        let before = self.later.iter().filter(|(number, _)| *number < end);
        percent(before.map(|(_, verdicts)| verdicts.iter().any(is_on)))
    }

    /// The causes that name the envelope's band of the knocks, in per cent.
    fn knocks_named(&self) -> f64 {
        let model = self.trial.trained.file.model();
        let holds_knocks = |name: String| {
            let (low, high) =
                name.split_once("envelope ")?.1.strip_suffix(" Hz")?.split_once('–')?;
            Some((low.parse::<f32>().ok()?..high.parse().ok()?).contains(&KNOCKS_HZ))
        };
        let is_named =
            |feature| holds_knocks(model.feature_name(feature).to_string()) == Some(true);
        let knocking = self.later.iter().filter(|(number, _)| KNOCKING.contains(number));
        percent(knocking.flat_map(|it| &it.1).map(|it| it.cause.features().any(is_named)))
    }
}

fn files(data: &Path, life: &Life) -> Result<Vec<PathBuf>> {
    let entries = data.join(life.name).join("life").read_dir().context(life.name)?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// Scores `data` as bursts, and gives `each` the file's index, the row and any verdict.
fn detect(
    trial: &Trial,
    data: &[PathBuf],
    each: impl FnMut(usize, &Row, Option<Verdict>, &mut Detector) -> Result<()>,
) -> Result<()> {
    let options = ReadOptions { bursts: true, ..ReadOptions::default() };
    stream::detect(&trial.trained.file.model(), &sources(data)?, &options, &mut ignore, each)
        .map(drop)
}

/// Each file's verdicts.
fn bursts(trial: &Trial, data: &[PathBuf]) -> Result<Vec<Vec<Verdict>>> {
    let mut all = Vec::new();
    detect(trial, data, |file, _, verdict, _| {
        all.resize(file + 1, Vec::new());
        all[file].extend(verdict);
        Ok(())
    })?;
    Ok(all)
}

/// Over every tenth file of a life with one channel, as a share of the reference.
fn velocity_errors(files: &[PathBuf]) -> Result<Vec<f64>> {
    let trial = Trial::train(&files[..files.len() / 5], "--bursts --unit g")?;
    let model = trial.trained.file.model();
    let rate_hz = model.rate_hz().context("velocity needs a rate")?.into();
    let (mut samples, mut errors) = (Vec::new(), Vec::new());
    detect(
        &trial,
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
