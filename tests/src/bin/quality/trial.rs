//! Trains as the command does, and scores with the integer model.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use misfit_core::Verdict;
use misfit_trainer::data::{Dataset, ReadOptions, sources};
use misfit_trainer::progress::ignore;
use misfit_trainer::stream;
use misfit_trainer::tasks::{self, TrainOptions, Trained};

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    train: TrainOptions,
}

/// A trained model.
pub struct Trial {
    pub trained: Trained,
    /// Reading and training.
    pub seconds: f64,
}

/// One verdict.
pub struct Scored {
    pub row: usize,
    pub verdict: Verdict,
    pub label: Option<bool>,
}

impl Trial {
    /// Trains on `data` with these flags of `misfit train`.
    pub fn train(data: &[PathBuf], flags: &str) -> Result<Self> {
        let start = Instant::now();
        let flags = Flags::try_parse_from(["train"].into_iter().chain(flags.split_whitespace()))?;
        let dataset = Dataset::read(&sources(data)?, &flags.read, &mut ignore)?;
        let trained = tasks::train(&dataset, &flags.train, &mut ignore)?;
        Ok(Self { trained, seconds: start.elapsed().as_secs_f64() })
    }

    /// Scores `data`, taking labels from the column `label`.
    pub fn score(&self, data: &[PathBuf], label: Option<&str>) -> Result<Vec<Scored>> {
        let options = ReadOptions { label: label.map(String::from), ..ReadOptions::default() };
        let mut scored = Vec::new();
        let model = self.trained.file.model();
        stream::detect(&model, &sources(data)?, &options, &mut ignore, |_, row, verdict, _| {
            if let Some(verdict) = verdict {
                scored.push(Scored { row: row.index as usize, verdict, label: row.label });
            }
            Ok(())
        })?;
        Ok(scored)
    }
}

/// The share of `items` that are true, in per cent.
pub fn percent(items: impl Iterator<Item = bool>) -> f64 {
    let (hits, all) = items.fold((0, 0), |(hits, all), hit| (hits + u32::from(hit), all + 1));
    100.0 * f64::from(hits) / f64::from(all)
}
