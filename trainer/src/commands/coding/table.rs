//! Results with one row an example.

use std::io::Write;

use anyhow::Result;
use misfit_core::{Detector, Error, Model, Status};
use npyz::WriterBuilder;

use crate::data::{ReadOptions, Source};
use crate::output::csv_text;
use crate::stream;

/// Named columns of numbers.
pub struct Table {
    names: Vec<String>,
    values: Vec<f32>,
}

impl Table {
    pub fn new(names: Vec<String>) -> Self {
        Self { names, values: Vec::new() }
    }

    /// Adds a row of NaN, to be filled in.
    pub fn add_row(&mut self) -> &mut [f32] {
        let start = self.values.len();
        self.values.resize(start + self.names.len(), f32::NAN);
        &mut self.values[start..]
    }

    /// Adds a row for each window of `sources`. One with a missing reading stays NaN, so that rows
    /// and examples still correspond.
    pub fn add_windows(
        &mut self,
        model: &Model,
        sources: &[Source],
        options: &ReadOptions,
        mut fill: impl FnMut(&mut Detector, &mut [f32]) -> Result<(), Error>,
    ) -> Result<()> {
        stream::detect(model, sources, options, |_, _, verdict, detector| {
            match verdict.map(|verdict| verdict.status) {
                None | Some(Status::Gap) => {}
                Some(Status::Invalid) => _ = self.add_row(),
                Some(_) => fill(detector, self.add_row())?,
            }
            Ok(())
        })
    }

    pub fn rows(&self) -> std::slice::Chunks<'_, f32> {
        self.values.chunks(self.names.len())
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        writeln!(
            out,
            "{}",
            Vec::from_iter(self.names.iter().map(|name| csv_text(name))).join(",")
        )?;
        for row in self.rows() {
            for (column, value) in row.iter().enumerate() {
                write!(out, "{value}{}", if column + 1 == row.len() { '\n' } else { ',' })?;
            }
        }
        Ok(out.flush()?)
    }

    pub fn write_npy(&self, out: &mut dyn Write) -> Result<()> {
        let shape = [self.rows().len() as u64, self.names.len() as u64];
        let mut array =
            npyz::WriteOptions::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
        array.extend(self.values.iter().copied())?;
        Ok(array.finish()?)
    }
}

/// `code_1`, `code_2` and so on, for each value of the model's code.
pub fn numbered(prefix: &str, model: &Model) -> Vec<String> {
    (1..=model.code_len()).map(|number| format!("{prefix}_{number}")).collect()
}

/// The name of each of the model's features.
pub fn feature_names(model: &Model) -> Vec<String> {
    (0..model.feature_count() as u16).map(|index| model.feature_name(index).to_string()).collect()
}
