//! Where a table goes, and in what format.

use std::io::{BufWriter, stdout};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::picture::Picture;
use super::table::{write_csv, write_npy};
use crate::data::Source;
use crate::output::Output;
use crate::tasks::NamedRows;

pub enum Destination {
    Stdout,
    Csv(Output),
    Npy(Output),
    Png(Output, Picture),
}

impl Destination {
    /// Chooses by the extension of `path`. `picture` is there if the rows are images.
    pub fn new(
        path: Option<&Path>,
        model: &Path,
        sources: &[Source],
        picture: Option<Picture>,
    ) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != "-") else { return Ok(Self::Stdout) };
        let inputs = sources.iter().filter_map(|source| source.path());
        let output = Output::new(path, inputs.chain([model]))?;
        let name = path.display();
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv" | "") => Self::Csv(output),
            Some("npy") => Self::Npy(output),
            Some("png") => {
                let refusal = || format!("{name}: these rows are not images; write .csv or .npy");
                Self::Png(output, picture.with_context(refusal)?)
            }
            _ => bail!("{name} is of no known format; end its name with .csv, .npy or .png"),
        })
    }

    pub fn write(&self, table: &NamedRows) -> Result<()> {
        match self {
            Self::Stdout => write_csv(table, &mut BufWriter::new(stdout().lock())),
            Self::Csv(output) => output.write_with(|file| write_csv(table, file)),
            Self::Npy(output) => output.write_with(|file| write_npy(table, file)),
            Self::Png(output, picture) => output.write_with(|file| picture.write(table, file)),
        }
    }
}
