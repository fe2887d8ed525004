//! How often danger came within the range of days that `misfit fleet` gave.
//!
//! Each model is trained on the first files of a life. After each later file, up to the first at
//! `danger`, the range is compared with the time that was really left until then.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use misfit_core::Level;
use misfit_trainer::data::{Dataset, ReadOptions, sources};
use misfit_trainer::fleet::Record;
use misfit_trainer::progress::ignore;
use misfit_trainer::tasks::{self, TrainOptions};
use serde::Deserialize;

#[derive(Deserialize)]
struct Life {
    minutes_between_files: f64,
    train_files: usize,
}

pub fn run(folder: &Path) -> Result<()> {
    let mut sets = Vec::from_iter(fs::read_dir(folder)?.flatten().map(|entry| entry.path()));
    sets.retain(|set| set.join("life.json").is_file());
    sets.sort();
    println!(
        "| life | files at `warning` | files with a range | held | danger came sooner | later |"
    );
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    let print = |name: &str, [warned, held, sooner, later]: [usize; 4]| {
        println!("| {name} | {warned} | {} | {held} | {sooner} | {later} |", held + sooner + later);
    };
    let mut all = [0; 4];
    for set in sets {
        let counts = counts(&set).with_context(|| set.display().to_string())?;
        print(&set.file_name().unwrap_or_default().to_string_lossy(), counts);
        all.iter_mut().zip(counts).for_each(|(all, count)| *all += count);
    }
    print("all", all);
    Ok(())
}

/// The files at `warning`, and those whose range held, was too late and was too early.
fn counts(set: &Path) -> Result<[usize; 4]> {
    let life: Life = serde_json::from_slice(&fs::read(set.join("life.json"))?)?;
    let (files, every) = (sources(&[set.join("life")])?, 60.0 * life.minutes_between_files);
    let (training, later) = files.split_at(life.train_files);
    let read = &ReadOptions { bursts: true, every: Some(every), ..ReadOptions::default() };
    let dataset = Dataset::read(training, read, &mut ignore)?;
    let file = tasks::train(&dataset, &TrainOptions::default(), &mut ignore)?.file;

    let (mut record, mut said) = (Record::default(), Vec::new());
    for source in later {
        record.score(&file, source, read, 0.0)?;
        if record.level() == Some(Level::Danger) {
            break;
        }
        said.push((record.level(), record.outlook().days));
    }
    // A life that never reaches danger ends in failure all the same.
    let mut counts = [0; 4];
    for ((level, days), files_left) in said.into_iter().rev().zip(1..) {
        let left = f64::from(files_left) * every / 86_400.0;
        counts[0] += usize::from(level == Some(Level::Warning));
        if let Some([least, most]) = days {
            counts[if left < least {
                2
            } else if left > most {
                3
            } else {
                1
            }] += 1;
        }
    }
    Ok(counts)
}
