//! Normal data as a trained model sees it, for the commands that adjust one.

use anyhow::{Result, ensure};
use misfit_core::internals::scaled_features;
use misfit_core::{Detector, Status};

use super::warn;
use crate::data::{ReadOptions, Source};
use crate::model::{ModelFile, Notes};
use crate::stream;
use crate::train::Corpus;
use crate::words;

/// Reads the rows that are normal and complete, as training does.
pub fn read(file: &ModelFile, sources: &[Source], options: &ReadOptions) -> Result<Corpus> {
    let corpus = Corpus::read_as(sources, options, Some(stream::wanted_by(&file.model())))?;
    warn(&corpus.warnings);
    Ok(corpus)
}

/// The windows that have no sensor fault.
pub struct Scored {
    pub scores: Vec<f64>,
    /// Those with a feature beyond 16 bits, which are anomalous whatever the threshold.
    pub saturated: usize,
    pub has_training_data: bool,
}

impl Scored {
    /// Fails, naming any sensor fault, if there are fewer than `least`.
    pub fn of(file: &ModelFile, corpus: &Corpus, least: usize) -> Result<Self> {
        let (model, witness) = (file.model(), file.notes().witness);
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = Detector::new(&model, &mut memory)?;
        let mut scored = Self { scores: Vec::new(), saturated: 0, has_training_data: false };
        let mut fault = None;
        for (_, row) in corpus.replay() {
            match stream::push(&mut detector, &row) {
                Some(verdict) if verdict.status == Status::Ok => {
                    let features = scaled_features(&detector);
                    let is_saturated = features.contains(&i16::MIN) || features.contains(&i16::MAX);
                    scored.scores.push(verdict.score.to_f32().into());
                    scored.saturated += usize::from(is_saturated);
                    scored.has_training_data |= Notes::hash(features) == witness;
                }
                other => fault = fault.or(other),
            }
        }
        let next_step = fault.map_or("record more".into(), |verdict| {
            let channel = verdict.cause.features().map(|at| model.feature_name(at).to_string());
            let (channel, status) = (String::from_iter(channel), verdict.status.name());
            format!("{channel} is `{status}`, so check the sensor, or train a new model")
        });
        ensure!(
            scored.scores.len() >= least,
            "the data makes {} without a sensor fault, and this needs at least {least}; {next_step}",
            words::count(scored.scores.len(), "window")
        );
        Ok(scored)
    }

    /// The share that is over the threshold.
    pub fn share_over(&self) -> f64 {
        self.scores.iter().filter(|&&score| score > 1.0).count() as f64 / self.scores.len() as f64
    }
}
