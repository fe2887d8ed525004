//! Relearning on a ceiling fan: does it forgive a new mounting, and still notice a coin on a blade?

use std::path::Path;

use anyhow::Result;
use misfit_core::{Detector, Status};
use misfit_trainer::data::{ReadOptions, Source, sources};
use misfit_trainer::progress::ignore;
use misfit_trainer::stream::{self, Event};

use crate::trial::{Trial, percent};

/// Each file is one window.
const LESSON: usize = 40;

pub fn report(folder: &Path, flags: &str) -> Result<()> {
    let trial = Trial::train(
        &[folder.join("train")],
        &format!("--rate 200 --window 200 --hop 200 {flags}"),
    )?;
    let model = trial.trained.file.model();
    let files = |part: &str, prefix: &str| -> Result<Vec<Source>> {
        let mut files = sources(&[folder.join(part)])?;
        files.retain(|file| {
            Path::new(&file.name)
                .file_name()
                .is_some_and(|name| name.to_string_lossy().starts_with(prefix))
        });
        Ok(files)
    };
    let over = |lesson: &[Source], test: &[Source]| -> Result<f64> {
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = Detector::new(&model, &mut memory)?;
        if !lesson.is_empty() {
            detector.relearn(lesson.len() as u16);
        }
        let mut verdicts = Vec::new();
        stream::feed(
            &model,
            &[lesson, test].concat(),
            &ReadOptions::default(),
            &mut ignore,
            |event| {
                if let Event::Row(_, row) = event {
                    verdicts.extend(stream::push(&mut detector, &row));
                }
                Ok(())
            },
        )?;
        Ok(percent(
            verdicts.iter().filter(|it| it.status != Status::Learning).map(|it| it.anomalous),
        ))
    };

    println!(
        "\n| relearned on {LESSON} windows of | normal over the threshold, % | coin caught, % |"
    );
    println!("| --- | --- | --- |");
    let moved = files("shifted-normal", "low_deploy")?;
    let (lesson, rest) = moved.split_at(LESSON);
    println!("| a new mounting | {:.0} (before: {:.0}) | |", over(lesson, rest)?, over(&[], rest)?);
    for speed in ["low", "med", "high"] {
        let normal = files("test/normal", speed)?;
        let (lesson, rest) = normal.split_at(LESSON);
        let coin = files("test/anomaly", speed)?;
        println!("| {speed} speed | {:.0} | {:.0} |", over(lesson, rest)?, over(lesson, &coin)?);
    }
    Ok(())
}
