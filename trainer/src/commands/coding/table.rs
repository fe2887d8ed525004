//! Results with one row an example.

use std::io::Write;

use anyhow::Result;
use misfit_core::{Detector, Error, Model, Status};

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

    /// Writes version 1.0 of NumPy's format: the magic, the header's length, the header, the data.
    pub fn write_npy(&self, out: &mut dyn Write) -> Result<()> {
        // With the 10 bytes before it, the data starts at 128. The format asks for a multiple of 64.
        const HEADER_BYTES: u16 = 118;
        let shape = (self.rows().len(), self.names.len());
        let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape:?}, }}");
        out.write_all(b"\x93NUMPY\x01\x00")?;
        out.write_all(&HEADER_BYTES.to_le_bytes())?;
        writeln!(out, "{header:0$}", usize::from(HEADER_BYTES - 1))?;
        self.values.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
        Ok(out.flush()?)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_has_the_bytes_that_numpy_saves() {
        let mut table = Table::new(vec!["a".into(), "b".into()]);
        table.add_row().copy_from_slice(&[1.0, -2.0]);
        let mut written = Vec::new();
        table.write_npy(&mut written).unwrap();
        let header =
            b"\x93NUMPY\x01\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }";
        assert_eq!(written, [&header[..], &[b' '; 58], b"\n\0\0\x80?\0\0\0\xc0"].concat());
    }
}
