//! Where a table goes, and in what format.

use std::io::{BufWriter, stdout};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::picture::Picture;
use super::table::{could_write_csv, could_write_npy, write_csv, write_npy};
use crate::data::Source;
use crate::output::{Guard, Kind};
use crate::tasks::NamedRows;

pub struct Destination<'a> {
    /// Standard output has none.
    path: Option<&'a Path>,
    format: Format,
    guard: Guard,
    inputs: Vec<&'a Path>,
}

enum Format {
    Csv,
    Npy,
    Png(Picture),
}

impl<'a> Destination<'a> {
    /// Chooses by the extension of `path`. `picture` is there if the rows are images.
    pub fn new(
        path: Option<&'a Path>,
        guard: Guard,
        model: &'a Path,
        sources: &'a [Source],
        picture: Option<Picture>,
    ) -> Result<Self> {
        let path = path.filter(|&path| path != "-");
        let inputs = Vec::from_iter(sources.iter().filter_map(Source::path).chain([model]));
        let Some(file) = path else { return Ok(Self { path, format: Format::Csv, guard, inputs }) };
        // Whether an existing file is an earlier result is told once there is one to compare.
        guard.output(file, Kind { name: "", could_write: &|_| true }, &inputs)?;
        let name = file.display();
        let format = match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv" | "") => Format::Csv,
            Some("npy") => Format::Npy,
            Some("png") => {
                let refusal = || format!("{name}: these rows are not images; write .csv or .npy");
                Format::Png(picture.with_context(refusal)?)
            }
            _ => bail!("{name} is of no known format; end its name with .csv, .npy or .png"),
        };
        Ok(Self { path, format, guard, inputs })
    }

    pub fn is_picture(&self) -> bool {
        matches!(self.format, Format::Png(_))
    }

    pub fn write(&self, table: &NamedRows) -> Result<()> {
        let Some(path) = self.path else {
            return write_csv(table, &mut BufWriter::new(stdout().lock()));
        };
        let could_write = &|start: &[u8]| match self.format {
            Format::Csv => could_write_csv(table, start),
            Format::Npy => could_write_npy(table, start),
            Format::Png(_) => Picture::could_write(start),
        };
        let kind = Kind { name: "an earlier result of this command", could_write };
        self.guard.output(path, kind, &self.inputs)?.write_with(|file| match &self.format {
            Format::Csv => write_csv(table, file),
            Format::Npy => write_npy(table, file),
            Format::Png(picture) => picture.write(table, file),
        })
    }
}
