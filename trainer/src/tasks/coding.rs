//! The autoencoder for its own sake. All of it calls `misfit-core`, so it gives what a device would.

use anyhow::Result;
use misfit_core::{Detector, Draw, Error, Model, Status};

use crate::data::{ReadOptions, Recording, Source, Wanted};
use crate::findings::Warning;
use crate::model::ModelFile;
use crate::progress::{OnProgress, Progress, ROWS_PER_REPORT};
use crate::stream;

/// Named columns of numbers, with one row an example.
pub struct NamedRows {
    /// One a column.
    pub names: Vec<String>,
    /// The rows, end to end.
    pub values: Vec<f32>,
    /// What was noticed about the input.
    pub warnings: Vec<Warning>,
}

impl NamedRows {
    fn new(names: Vec<String>) -> Self {
        Self { names, values: Vec::new(), warnings: Vec::new() }
    }

    /// Each row.
    pub fn rows(&self) -> std::slice::Chunks<'_, f32> {
        self.values.chunks(self.names.len())
    }

    /// Adds a row of NaN, to be filled in.
    fn add_row(&mut self) -> &mut [f32] {
        let start = self.values.len();
        self.values.resize(start + self.names.len(), f32::NAN);
        &mut self.values[start..]
    }

    /// Adds a row for each window of `sources`. One with a missing reading stays NaN, so that rows
    /// and examples still correspond.
    fn with_windows(
        mut self,
        model: &Model,
        sources: &[Source],
        options: &ReadOptions,
        progress: &mut OnProgress,
        mut fill: impl FnMut(&mut Detector, &mut [f32]) -> Result<(), Error>,
    ) -> Result<Self> {
        let warnings =
            stream::detect(model, sources, options, progress, |_, _, verdict, detector| {
                match verdict.map(|verdict| verdict.status) {
                    None | Some(Status::Gap) => {}
                    Some(Status::Invalid) => _ = self.add_row(),
                    Some(_) => fill(detector, self.add_row())?,
                }
                Ok(())
            })?;
        Ok(Self { warnings, ..self })
    }
}

/// The code of each window and, `with_spread`, a variational model's deviation of each value.
pub fn encode(
    file: &ModelFile,
    sources: &[Source],
    options: &ReadOptions,
    with_spread: bool,
    progress: &mut OnProgress,
) -> Result<NamedRows> {
    let model = with_network(file)?;
    let mut names = numbered("code", &model);
    if with_spread {
        names.extend(numbered("spread", &model));
    }
    NamedRows::new(names).with_windows(&model, sources, options, progress, |detector, row| {
        let (code, spread) = row.split_at_mut(model.code_len());
        for (value, &count) in code.iter_mut().zip(detector.code()) {
            *value = f32::from(count) * model.code_step();
        }
        if with_spread { detector.spread(spread) } else { Ok(()) }
    })
}

/// The features that each row of `codes` stands for. A code with a missing value gives NaN.
pub fn decode(
    file: &ModelFile,
    codes: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
) -> Result<NamedRows> {
    let model = with_network(file)?;
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    let wanted =
        Wanted { names: numbered("code", &model), count: model.code_len(), ..Wanted::default() };
    let (step, mut clipped) = (model.code_step(), 0);
    let reach = -f32::from(i16::MIN) * step;
    let mut decoded = NamedRows::new(feature_names(&model));
    for (done, source) in codes.iter().enumerate() {
        let mut recording = Recording::open(source, options, Some(&wanted))?;
        while let Some(row) = recording.next_row()? {
            if row.index.is_multiple_of(ROWS_PER_REPORT as u64) {
                progress(Progress::Reading { done, total: codes.len() })?;
            }
            let features = decoded.add_row();
            if row.values.iter().all(|value| value.is_finite()) {
                clipped += usize::from(row.values.iter().any(|value| value.abs() > reach));
                let code = Vec::from_iter(row.values.iter().map(|x| (x / step).round() as i16));
                detector.decode(&code, features)?;
            }
        }
        decoded.warnings.extend(Warning::all_of(&recording));
    }
    if clipped > 0 {
        decoded.warnings.push(Warning::ClippedCodes { codes: clipped, reach, step });
    }
    Ok(decoded)
}

/// What the model makes of each window's features. `with_inputs`, the features come first in a row.
pub fn reconstruct(
    file: &ModelFile,
    sources: &[Source],
    options: &ReadOptions,
    with_inputs: bool,
    progress: &mut OnProgress,
) -> Result<NamedRows> {
    let model = with_network(file)?;
    let names = vec![feature_names(&model); 1 + usize::from(with_inputs)].concat();
    NamedRows::new(names).with_windows(&model, sources, options, progress, |detector, row| {
        let (input, reconstruction) = row.split_at_mut(row.len() - model.feature_count());
        if with_inputs {
            detector.features(input)?;
        }
        detector.reconstruct(reconstruction)
    })
}

/// Draws `count` new examples from a variational model.
pub fn generate(file: &ModelFile, count: u32, draw: Draw, seed: u32) -> Result<NamedRows> {
    let model = with_network(file)?;
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    let mut examples = NamedRows::new(feature_names(&model));
    for index in 0..count {
        // No two calls with different seeds share an example.
        detector.generate(u64::from(seed) << 32 | u64::from(index), draw, examples.add_row())?;
    }
    Ok(examples)
}

/// `code_1`, `code_2` and so on, for each value of the model's code.
fn numbered(prefix: &str, model: &Model) -> Vec<String> {
    (1..=model.code_len()).map(|number| format!("{prefix}_{number}")).collect()
}

/// The name of each of the model's features.
fn feature_names(model: &Model) -> Vec<String> {
    (0..model.feature_count() as u16).map(|index| model.feature_name(index).to_string()).collect()
}

fn with_network(file: &ModelFile) -> Result<Model<'_>> {
    let model = file.model();
    anyhow::ensure!(
        !model.is_self_taught(),
        "a model from `misfit blank` has no autoencoder; use one from `misfit train`"
    );
    Ok(model)
}
