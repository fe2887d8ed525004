//! Model files on the host: loading them, writing them, and the trainer's notes inside them.

mod context;
mod features;
mod limits;
mod notes;
mod time;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
pub use context::{ContextRange, contexts};
pub use features::{features, normal_ranges, states};
pub use limits::{absolute_limits, limit_checks};
use misfit_core::internals::network::Tag;
use misfit_core::internals::{self, Bounds, Contents};
use misfit_core::migrate::Upgrade;
use misfit_core::{Error, Model, Score};
pub use notes::Notes;

use crate::calibrate::{AbsoluteLimit, Timing};
use crate::plan::{Cost, as_timed};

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
                Error::UnknownVersion { .. } | Error::UnknownPart { .. } => {
                    "update misfit, or train the model again"
                }
                _ => "copy it again in binary mode, or train it again",
            };
            anyhow!("{name}: {error}; {next_step}")
        })
    }

    /// Checks a file's bytes, and upgrades those of an old format.
    pub fn new(mut bytes: Vec<u8>) -> Result<Self, Error> {
        if matches!(Model::parse(&bytes), Err(Error::OldVersion)) {
            let mut upgraded = Vec::new();
            Upgrade::of(&bytes)?.write(&mut |piece| upgraded.extend(piece));
            bytes = upgraded;
        }
        let model = Model::parse(&bytes)?;
        model.self_test(&mut vec![0; model.ram_bytes()])?;
        Notes::parse(internals::contents(&model).notes).ok_or(Error::Malformed)?;
        Ok(Self { bytes })
    }

    /// The file that holds `contents`, with the notes, typical score, lesson key and known answer
    /// filled in. Every model file is written here.
    pub fn build(contents: Contents, notes: &Notes) -> Result<Self> {
        Self::with_key(contents, notes, key_of(&contents))
    }

    /// This model with other contents and notes. Its stored lessons still fit, unless something that
    /// they depend on has changed.
    pub fn changed(&self, contents: Contents, notes: &Notes) -> Result<Self> {
        let key = key_of(&contents);
        let lessons_fit = key == key_of(&self.contents());
        Self::with_key(contents, notes, if lessons_fit { self.model().lesson_key() } else { key })
    }

    /// This model with these absolute limits too.
    pub fn with_limits(self, limits: &[AbsoluteLimit]) -> Result<Self> {
        if limits.is_empty() {
            return Ok(self);
        }
        let bounds = limits::bounds_with(&self.model(), limits)?;
        self.changed(Contents { bounds: Bounds(&bounds), ..self.contents() }, &self.notes())
    }

    fn with_key(contents: Contents, notes: &Notes, key: u32) -> Result<Self> {
        let typical = notes.threshold.calibration.typical * Score::THRESHOLD.to_bits() as f32;
        // Each event has a vote of its own.
        let burst_windows =
            if contents.recipe.event().is_none() { notes.pace.burst_windows() } else { 0 };
        let (typical, notes) = (Score::from_bits(typical as u32), notes.to_bytes()?);
        let lesson_key = Some(key);
        let contents = Contents { typical, lesson_key, burst_windows, notes: &notes, ..contents };
        Ok(Self { bytes: internals::build(&contents).context("the new model is not valid")? })
    }

    /// The width of the network's input, and of each layer's or pool's output.
    pub fn layer_widths(&self) -> Vec<usize> {
        let network = self.contents().network;
        let layers = network.encoder.iter().chain(network.decoder.iter());
        let layers = layers.filter(|layer| {
            matches!(layer.operator(), None | Some(Tag::Convolution | Tag::Maximum | Tag::Average))
        });
        [self.model().feature_count()].into_iter().chain(layers.map(|layer| layer.rows())).collect()
    }

    /// How its windows followed one another in training.
    pub fn timing(&self) -> Timing {
        let Contents { sampling, recipe, .. } = &self.contents();
        Timing::new(&as_timed(sampling, recipe), self.notes().pace)
    }

    /// What the model takes on the device.
    pub fn cost(&self) -> Cost {
        Cost { flash: self.bytes.len(), ram: self.model().ram_bytes() }
    }

    /// The file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The model, as a device sees it.
    pub fn model(&self) -> Model<'_> {
        Model::parse(&self.bytes).expect("the bytes were checked")
    }

    /// The model's parts, to look at or to [`Self::build`] another file from.
    pub fn contents(&self) -> Contents<'_> {
        *internals::contents(&self.model())
    }

    /// What the trainer noted about the model.
    pub fn notes(&self) -> Notes {
        Notes::parse(self.contents().notes).expect("the notes were checked")
    }
}

fn key_of(contents: &Contents) -> u32 {
    internals::lesson_key::<Vec<u8>>(contents)
}
