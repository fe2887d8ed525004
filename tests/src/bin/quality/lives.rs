//! The levels and the alarm over the whole lives of bearings that were run until they failed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use misfit_core::{Level, Verdict};
use misfit_trainer::data::{ReadOptions, sources};
use misfit_trainer::model::ModelFile;
use misfit_trainer::plan::{SensorFacts, SignalOptions};
use misfit_trainer::progress::ignore;
use misfit_trainer::tasks::{self, BlankOptions};
use serde::Deserialize;

use crate::monitoring::{bursts, detect};
use crate::requirements::Requirements;
use crate::trial::{Trial, percent};
use crate::wear::{self, Levels, Wear};

const LIVES: [&str; 8] = [
    "ims-2",
    "femto-1-1",
    "femto-1-3",
    "femto-1-4",
    "femto-1-7",
    "femto-2-1",
    "femto-2-3",
    "femto-2-6",
];
/// The rate at which the IMS bearing's outer race knocks, and files in which it plainly does.
const KNOCKS_HZ: f32 = 236.0;
const KNOCKING: std::ops::RangeInclusive<usize> = 740..=760;

/// What is counted, in which files, and the per cent of them that is required.
struct Count(&'static str, fn(&Verdict) -> bool, fn(&Wear) -> bool, std::ops::RangeInclusive<f64>);

const COUNTS: [Count; 5] = [
    Count("alarm while nothing has risen", |it| it.alarm, |it| it.is_steady, 0.0..=2.0),
    Count("warning while nothing has risen", |it| it.warning, |it| it.is_steady, 0.0..=6.0),
    Count("warning once a band is 10 dB up", |it| it.warning, |it| it.has_risen, 90.0..=100.0),
    Count("danger once the RMS is 8 dB up", is_danger, |it| it.has_doubled, 90.0..=100.0),
    Count("danger while the rise is moderate", is_danger, |it| it.is_moderate, 0.0..=2.0),
];

/// A life's `life.json`. Files count from 1.
#[derive(Deserialize)]
struct Facts {
    minutes_between_files: f64,
    train_files: usize,
    /// Where others have estimated that the wear begins.
    onset_file: Option<usize>,
}

/// Prints the tables of whole lives, and adds what they must show to `required`.
pub fn report(data: &Path, flags: &str, required: &mut Requirements) -> Result<()> {
    println!("\n| bearing | life | warning before the end | danger before the end |");
    println!("| --- | ---: | ---: | ---: |");
    // For trained and for self-taught models, each later file's wear and its last verdict.
    let mut judged: [Vec<(Wear, Verdict)>; 2] = Default::default();
    for name in LIVES {
        let facts = std::fs::read(data.join(name).join("life.json")).context(name)?;
        let (facts, files): (Facts, _) = (serde_json::from_slice(&facts)?, files(data, name)?);
        let early = &files[..facts.train_files];
        let trained = Trial::train(early, &format!("--bursts {flags}"))?.trained.file;
        let wear = wear(&trained, &files, &facts)?;
        let runs = [bursts(&trained, &files)?, bursts(&self_taught(&trained, early)?, &files)?];
        for ((run, judged), kind) in runs.iter().zip(&mut judged).zip(["trained", "self-taught"]) {
            let lasts = run[early.len()..].iter().flat_map(|burst| burst.last().copied());
            judged.extend(wear.iter().copied().zip(lasts));
            let level = judged.last().map_or(0, |(_, last)| last.level as u8);
            let what = format!("{name}, {kind}: the last file's level");
            required.at_least(&what, level.into(), (Level::Danger as u8).into());
        }
        let lasting = |is_on: fn(&Verdict) -> bool| {
            runs[0].iter().rev().take_while(|burst| burst.last().is_some_and(is_on)).count()
        };
        let counts = [files.len(), lasting(|it| it.warning), lasting(is_danger)];
        let [life, warning, danger] =
            counts.map(|files| duration(facts.minutes_between_files * files as f64));
        println!("| {name} | {life} | {warning} | {danger} |");
        if name == LIVES[0] {
            let from = files.len() + 1 - counts[1];
            required.at_most("ims-2: warning stays on from file", from as f64, 555.0);
            let named = knocks_named(&trained, &runs[0]);
            required.at_least("ims-2: causes near file 750 with 236 Hz, %", named, 90.0);
        }
    }

    println!(
        "\n| share of files, % | files | trained | self-taught |\n| --- | ---: | ---: | ---: |"
    );
    for Count(what, is_on, is_judged, allowed) in COUNTS {
        let [trained, taught] = judged.each_ref().map(|judged| {
            percent(judged.iter().filter(|(wear, _)| is_judged(wear)).map(|(_, last)| is_on(last)))
        });
        let files = judged[0].iter().filter(|(wear, _)| is_judged(wear)).count();
        println!("| {what} | {files} | {trained:.1} | {taught:.1} |");
        for (kind, share) in [("trained", trained), ("self-taught", taught)] {
            match allowed.clone().into_inner() {
                (0.0, most) => required.at_most(&format!("{what}, {kind}, %"), share, most),
                (least, _) => required.at_least(&format!("{what}, {kind}, %"), share, least),
            }
        }
    }
    Ok(())
}

fn duration(minutes: f64) -> String {
    if minutes < 120.0 { format!("{minutes:.0} min") } else { format!("{:.1} h", minutes / 60.0) }
}

fn is_danger(verdict: &Verdict) -> bool {
    verdict.level == Level::Danger
}

/// A life's files, in order.
pub fn files(data: &Path, name: &str) -> Result<Vec<PathBuf>> {
    let entries = data.join(name).join("life").read_dir().with_context(|| name.to_owned())?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// A blank model for the same sensor as `trained`, after a lesson on these files.
fn self_taught(trained: &ModelFile, lesson: &[PathBuf]) -> Result<ModelFile> {
    let (channels, rate_hz) = (trained.model().channel_count(), trained.model().rate_hz());
    let rate_hz = rate_hz.context("a life needs a rate")?;
    let sensor = SensorFacts { names: Vec::new(), channels, rate_hz, full_scale: 1.0 };
    let signal = SignalOptions { window: Some(1024), ..<_>::default() };
    let blank = tasks::blank(&sensor, &BlankOptions { signal, bursts: true, ..<_>::default() })?;
    let dataset = tasks::read_for(&blank, &sources(lesson)?, &ReadOptions::default(), &mut ignore)?;
    Ok(tasks::adapt(&blank, &dataset, <_>::default(), &mut ignore)?.file)
}

/// The wear in each file after those of training. None is steady from a published onset on.
fn wear(model: &ModelFile, files: &[PathBuf], facts: &Facts) -> Result<Vec<Wear>> {
    let mut samples = vec![vec![Vec::new(); model.model().channel_count()]; files.len()];
    detect(model, files, |file, row, _, _| {
        let channels = samples[file].iter_mut().zip(row.values);
        channels.for_each(|(channel, &value)| channel.push(value.into()));
        Ok(())
    })?;
    let rate_hz = model.model().rate_hz().context("a life needs a rate")?.into();
    let levels = Vec::from_iter(samples.iter().map(|channels| Levels::of(channels, rate_hz)));
    let mut wear = wear::after_training(&levels, facts.train_files);
    let onset = facts.onset_file.unwrap_or(files.len());
    wear[onset - 1 - facts.train_files..].iter_mut().for_each(|wear| wear.is_steady = false);
    Ok(wear)
}

/// The causes that name the envelope's band of the knocks, in per cent.
fn knocks_named(file: &ModelFile, life: &[Vec<Verdict>]) -> f64 {
    let model = file.model();
    let holds_knocks = |name: String| {
        let (low, high) = name.split_once("envelope ")?.1.strip_suffix(" Hz")?.split_once('–')?;
        Some((low.parse::<f32>().ok()?..high.parse().ok()?).contains(&KNOCKS_HZ))
    };
    let is_named = |feature| holds_knocks(model.feature_name(feature).to_string()) == Some(true);
    let knocking = KNOCKING.flat_map(|number| &life[number - 1]);
    percent(knocking.map(|it| it.cause.features().any(is_named)))
}
