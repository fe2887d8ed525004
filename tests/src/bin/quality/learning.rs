//! What a device learns by itself: its figures in docs/results.md, and what they must reach.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use misfit_core::{Status, Verdict};
use misfit_tests::signals::{csv, vibration};
use misfit_trainer::data::{ReadOptions, sources};
use misfit_trainer::evaluate::Ranking;
use misfit_trainer::findings::RefusedLesson;
use misfit_trainer::model::ModelFile;
use misfit_trainer::plan::{SensorFacts, SignalOptions};
use misfit_trainer::progress::ignore;
use misfit_trainer::tasks::{self, Adapted, LessonOptions};
use xtask::bench::{Image, traced_counts};
use xtask::cross::Cpu;

use crate::measure::{Detection, Figures};
use crate::requirements::Requirements;
use crate::trial::{Trial, percent};

/// Each set's name, channels, rate, full scale, window and hop.
const SETS: [(&str, usize, f32, f32, u16, u32); 4] = [
    ("cooler-fan", 3, 50.0, 8.0, 128, 64),
    ("ceiling-fan", 3, 200.0, 4.0, 200, 200),
    ("mems-rig", 3, 20_000.0, 1.0, 2048, 512),
    ("cwru", 2, 12_000.0, 1.0, 512, 256),
];
const BEARINGS: [&str; 3] = ["1_1", "1_3", "1_4"];
/// The files of a lesson on a new bearing, and the windows of one on a new speed.
const BEARING_FILES: usize = 20;
const SPEED_WINDOWS: usize = 60;
const SHIFT: LessonOptions = LessonOptions { add: false, most_windows: None, force: false };
const ADD: LessonOptions = LessonOptions { add: true, ..SHIFT };

pub fn report(data: &Path, all: &mut Requirements) -> Result<()> {
    from_nothing(data, all)?;
    new_speed(&data.join("ceiling-fan"), all)?;
    new_bearings(&data.join("femto-other-bearings"), all)?;
    cost(all)
}

fn from_nothing(data: &Path, all: &mut Requirements) -> Result<()> {
    println!(
        "\n| taught from nothing | states | AUC | false alarms, % | caught, % | AUC of `train` |"
    );
    println!("| --- | --- | --- | --- | --- | --- |");
    let (mut taught, mut trained) = (Vec::new(), Vec::new());
    for (name, channels, rate_hz, full_scale, window, hop) in SETS {
        let sensor = SensorFacts { names: Vec::new(), channels, rate_hz, full_scale };
        let signal = SignalOptions { window: Some(window), hop: Some(hop), ..<_>::default() };
        let folder = data.join(name);
        let Adapted { file, lesson, .. } = teach(
            &tasks::blank(&sensor, &tasks::BlankOptions { signal, ..<_>::default() })?,
            &[folder.join("train")],
            ADD,
        )?;
        let normal = verdicts(&file, &[folder.join("test/normal")])?;
        let ours = detection(&normal, &verdicts(&file, &[folder.join("test/anomaly")])?)?;
        let theirs =
            Figures::of(&folder, &format!("--rate {rate_hz} --window {window} --hop {hop}"))?
                .detection;
        let Detection { auc, false_alarms, caught } = ours;
        println!(
            "| {name} | {} | {auc:.3} | {false_alarms:.1} | {caught:.0} | {:.3} |",
            lesson.states, theirs.auc
        );
        taught.push(ours);
        trained.push(theirs);
    }
    let [taught, trained] = [taught, trained].map(|sets| Detection::over_sets(sets.into_iter()));
    let (taught, trained) = taught.zip(trained).context("there are no sets")?;
    all.at_most("from nothing, mean AUC behind training", trained.auc - taught.auc, 0.03);
    all.at_most("from nothing, median false alarms, %", taught.false_alarms, 3.0);
    Ok(())
}

fn new_speed(folder: &Path, all: &mut Requirements) -> Result<()> {
    let known = [files(folder, "train", "low")?, files(folder, "train", "med")?].concat();
    let trained = Trial::train(&known, "--rate 200 --window 200 --hop 200")?.trained.file;
    // At this speed it shakes over twice as hard, which is refused unless forced.
    let forced = LessonOptions { force: true, ..ADD };
    let added = teach(&trained, &files(folder, "train", "high")?[..SPEED_WINDOWS], forced)?.file;
    println!("\n| after adding high speed | false alarms before, % | after, % | coin caught, % |");
    println!("| --- | --- | --- | --- |");
    for (speed, most) in [("low", 5.0), ("med", 5.0), ("high", 10.0)] {
        let normal = files(folder, "test/normal", speed)?;
        let (before, after) =
            (over(&verdicts(&trained, &normal)?), over(&verdicts(&added, &normal)?));
        let caught = over(&verdicts(&added, &files(folder, "test/anomaly", speed)?)?);
        println!("| {speed} | {before:.1} | {after:.1} | {caught:.0} |");
        all.at_most(&format!("with high speed added, false alarms at {speed}, %"), after, most);
        all.at_least(&format!("with high speed added, coin caught at {speed}, %"), caught, 85.0);
    }
    Ok(())
}

fn new_bearings(folder: &Path, all: &mut Requirements) -> Result<()> {
    let trained = Trial::train(&[folder.join("train")], "")?.trained.file;
    println!("\n| a lesson on each new bearing | AUC | false alarms, % | caught, % |");
    println!("| --- | --- | --- | --- |");
    for (command, options) in [("adapt", SHIFT), ("adapt --add", ADD)] {
        let (mut normal, mut faulty) = (Vec::new(), Vec::new());
        for bearing in BEARINGS {
            let (healthy, worn) =
                (files(folder, "test/normal", bearing)?, files(folder, "test/anomaly", bearing)?);
            let (lesson, later) = healthy.split_at(BEARING_FILES);
            let file = teach(&trained, lesson, options)?.file;
            normal.extend(verdicts(&file, later)?);
            faulty.extend(verdicts(&file, &worn)?);
        }
        let Detection { auc, false_alarms, caught } = detection(&normal, &faulty)?;
        println!("| `{command}` | {auc:.3} | {false_alarms:.1} | {caught:.0} |");
        all.at_most(&format!("{command} on new bearings, false alarms, %"), false_alarms, 15.0);
        all.at_least(&format!("{command} on new bearings, caught, %"), caught, 85.0);
    }
    for bearing in BEARINGS {
        let worn = files(folder, "test/anomaly", bearing)?;
        // It is refused, or at least reported.
        let difference = match teach(&trained, &worn[worn.len() - BEARING_FILES..], SHIFT) {
            Ok(adapted) => adapted.lesson.difference.to_f32().into(),
            Err(error) => error.downcast::<RefusedLesson>().map(|_| f64::INFINITY)?,
        };
        all.at_least(
            &format!("relearning on worn bearing {bearing}, difference"),
            difference,
            10.0,
        );
    }
    Ok(())
}

/// For 3 × 256 samples, on a made-up fan with three speeds.
fn cost(all: &mut Requirements) -> Result<()> {
    let sensor = SensorFacts { names: Vec::new(), channels: 3, rate_hz: 200.0, full_scale: 4.0 };
    let blank = tasks::blank(&sensor, &<_>::default())?;
    let ram = blank.model().learning_ram_bytes() - size_of::<i16>() * 3 * 256;
    ensure!(blank.model().window() == 256, "the blank model has another window");
    all.at_most("RAM for learning, beyond the window, bytes", ram as f64, 8192.0);

    let recording = tempfile::NamedTempFile::with_suffix(".csv")?;
    std::fs::write(&recording, csv("x,y,z", vibration(20_000, 31.0, 2)))?;
    let trained = Trial::train(&[recording.path().into()], "--rate 200")?.trained.file;
    let rows = [17.0, 41.0, 67.0].map(|hz| vibration(128 * 13, hz, 1)).concat();
    let counts = Vec::from_iter(rows.as_flattened().iter().map(|g| (g * 1024.0) as i16));
    let counts = bytemuck::cast_slice(&counts);
    let inputs = [blank.bytes(), counts, trained.bytes(), counts].map(<[u8]>::to_vec);

    println!("\n| modelled cycles a window | learning | watching | ratio |");
    println!("| --- | --- | --- | --- |");
    for cpu in [Cpu::M0, Cpu::M4] {
        let image = Image::build("learning-cost", "learning_cost", &["front-end"], cpu, &inputs)?;
        image.run()?;
        let regions = traced_counts(&image)?;
        let cycles = Vec::from_iter(regions.iter().filter_map(|it| Some(it.cycles? as f64)));
        ensure!(cycles.len() == 4, "the image has {} regions", cycles.len());
        for (model, [learning, watching]) in ["blank", "trained"].iter().zip(cycles.as_chunks().0) {
            let (what, ratio) = (format!("{model}, {}", cpu.name()), learning / watching);
            println!("| {what} | {learning} | {watching} | {ratio:.2} |");
            all.at_most(&format!("a learning window against a watching one, {what}"), ratio, 2.0);
        }
    }
    Ok(())
}

/// The files in a `part` of a set whose names start so.
fn files(folder: &Path, part: &str, start: &str) -> Result<Vec<PathBuf>> {
    let all = sources(&[folder.join(part)])?;
    let paths = all.iter().flat_map(|source| source.path()).map(PathBuf::from);
    Ok(paths
        .filter(|path| path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(start)))
        .collect())
}

fn teach(file: &ModelFile, data: &[PathBuf], options: LessonOptions) -> Result<Adapted> {
    let dataset = tasks::read_for(file, &sources(data)?, &ReadOptions::default(), &mut ignore)?;
    tasks::adapt(file, &dataset, options, &mut ignore)
}

fn verdicts(file: &ModelFile, data: &[PathBuf]) -> Result<Vec<Verdict>> {
    let scores = tasks::score(file, &sources(data)?, &ReadOptions::default(), &mut ignore)?;
    Ok(scores.windows.iter().map(|it| it.verdict).filter(|it| it.status != Status::Gap).collect())
}

fn over(verdicts: &[Verdict]) -> f64 {
    percent(verdicts.iter().map(|verdict| verdict.anomalous))
}

fn detection(normal: &[Verdict], faulty: &[Verdict]) -> Result<Detection> {
    let labelled = normal.iter().map(|it| (it, false)).chain(faulty.iter().map(|it| (it, true)));
    let ranking = Ranking::new(labelled.map(|(it, label)| (u64::from(it.score.to_bits()), label)));
    let auc = ranking.context("the test data needs both labels")?.auc();
    Ok(Detection { auc, false_alarms: over(normal), caught: over(faulty) })
}
