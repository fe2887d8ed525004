//! Trains as the command does, and scores with the integer model and its float twin.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use misfit_core::Verdict;
use misfit_core::internals::network::ONE;
use misfit_core::internals::scaled_features;
use misfit_trainer::data::{Dataset, ReadOptions, sources};
use misfit_trainer::progress::ignore;
use misfit_trainer::stream;
use misfit_trainer::tasks::{self, TrainOptions, Trained};
use ndarray::Array1;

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
    /// Ranks windows as the unquantized model does.
    pub float_misfit: f64,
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
        stream::detect(
            &model,
            &sources(data)?,
            &options,
            &mut ignore,
            |_, row, verdict, detector| {
                if let Some(verdict) = verdict {
                    let features =
                        scaled_features(detector).iter().map(|&x| f32::from(x) / f32::from(ONE));
                    let features = Array1::from_iter(features).insert_axis(ndarray::Axis(0));
                    let float_misfit = self.trained.scorer.float_misfits(features.view())[0];
                    scored.push(Scored {
                        row: row.index as usize,
                        verdict,
                        label: row.label,
                        float_misfit,
                    });
                }
                Ok(())
            },
        )?;
        Ok(scored)
    }
}

/// The share of `items` that are true, in per cent.
pub fn percent(items: impl Iterator<Item = bool>) -> f64 {
    let (hits, all) = items.fold((0, 0), |(hits, all), hit| (hits + u32::from(hit), all + 1));
    100.0 * f64::from(hits) / f64::from(all)
}
