//! Model files on the host: loading them, writing them, and the trainer's notes inside them.

mod describe;
mod notes;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
pub use describe::{describe, layer_widths, print_lines};
use misfit_core::internals::{self, CRC_LEN, Contents, HEADER_LEN};
use misfit_core::{Error, Model, Score};
pub use notes::Notes;

use crate::quantize;

/// The bytes of a model that parses and passes its known-answer test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelFile {
    bytes: Vec<u8>,
}

impl ModelFile {
    /// Reads and checks a file.
    pub fn load(path: &Path) -> Result<Self> {
        let name = path.display();
        let bytes = fs::read(path).with_context(|| format!("cannot read the model {name}"))?;
        Self::new(bytes).map_err(|error| {
            let next_step = match error {
                Error::NotAModel => "give the file that `misfit train` wrote, before the data",
                Error::UnknownVersion { .. } => "update misfit, or train the model again",
                _ => "copy it again in binary mode, or train it again",
            };
            anyhow!("{name}: {error}; {next_step}")
        })
    }

    /// Checks a file's bytes.
    pub fn new(bytes: Vec<u8>) -> Result<Self, Error> {
        let model = Model::parse(&bytes)?;
        model.self_test(&mut vec![0; model.ram_bytes()])?;
        Notes::parse(internals::contents(&model).notes).ok_or(Error::Malformed)?;
        Ok(Self { bytes })
    }

    /// The file that holds `contents`, with the notes, typical score and known answer filled in.
    pub fn build(contents: Contents, notes: &Notes) -> Result<Self> {
        let typical = notes.calibration.typical * Score::THRESHOLD.to_bits() as f32;
        let (typical, notes) = (Score::from_bits(typical as u32), postcard::to_stdvec(notes)?);
        let mut contents = Contents { typical, notes: &notes, ..contents };
        let draft = seal(&contents)?;
        let model = Model::parse(&draft).context("the new model is not valid")?;
        contents.known_answer = internals::known_answer(&model, &mut vec![0; model.ram_bytes()])?;
        Ok(Self { bytes: seal(&contents)? })
    }

    /// The file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The model, as a device sees it.
    pub fn model(&self) -> Model<'_> {
        Model::parse(&self.bytes).expect("the bytes were checked")
    }

    /// The model's parts, to look at or to [`Self::build`] a changed file from.
    pub fn contents(&self) -> Contents<'_> {
        internals::contents(&self.model()).clone()
    }

    /// What the trainer noted about the model.
    pub fn notes(&self) -> Notes {
        Notes::parse(self.contents().notes).expect("the notes were checked")
    }
}

fn seal(contents: &Contents) -> Result<Vec<u8>> {
    let mut file = quantize::serialize(contents, vec![0; HEADER_LEN])?;
    file.extend([0; CRC_LEN]);
    internals::seal(&mut file);
    Ok(file)
}
