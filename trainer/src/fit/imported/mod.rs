//! Autoencoders trained elsewhere.
//!
//! ```text
//! c_array, tflite, onnx → graph → tensor → operators, split at the code
//! ```
//!
//! A format turns each of its operators into calls on a `Tensor`, which folds them into the few that
//! the device has. A [`Boundary`] says how the network's input and output relate to the features,
//! and is folded in the same way. `trial` finds the right one for some `readings`, and `rescale`
//! gives it `scales`. It keeps a `reference` to hold the finished model against.

mod c_array;
mod errors;
mod functions;
mod graph;
mod onnx;
mod readings;
mod reference;
mod rescale;
mod scales;
mod tensor;
mod tflite;
mod trial;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
pub(crate) use readings::Readings;
pub(crate) use rescale::fit;

use self::errors::DAMAGED;
use self::graph::Graph;
use self::tensor::Tensor;
use crate::fit::curve::Line;
use crate::fit::network::Autoencoder;
use crate::fit::operator::Operator;

/// A TFLite or ONNX file that holds an autoencoder.
#[derive(Clone, Debug)]
pub struct Imported {
    file: Vec<u8>,
    folder: PathBuf,
    /// That of its input, for one example.
    shape: Vec<usize>,
}

/// How a network's input and output relate to a model's features.
#[derive(Clone, Debug, Default)]
pub struct Boundary {
    /// For each of the network's inputs, its feature and its line of that. By default they are the
    /// features themselves.
    pub inputs: Vec<(usize, Line)>,
    /// Whether the output is in the units that the network's own scaler gives the input.
    pub is_output_scaled: bool,
}

impl Imported {
    /// Reads a network from a TFLite or ONNX file, or from C source that has one as an array.
    /// `window` is the length of an input that the file leaves open.
    pub fn read(path: &Path, window: Option<usize>) -> Result<Self> {
        let file =
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::new(file, path.parent().unwrap_or(path), window)
            .with_context(|| path.display().to_string())
    }

    /// The same for a file's bytes. `folder` holds any weights that it keeps apart.
    pub fn new(file: Vec<u8>, folder: &Path, window: Option<usize>) -> Result<Self> {
        let file = if str::from_utf8(&file).is_ok() || !file.contains(&0) {
            c_array::bytes(&file).unwrap_or(file)
        } else {
            file
        };
        let mut imported = Self { file, folder: folder.into(), shape: Vec::new() };
        let shape = example_shape(&imported.graph()?, window)?;
        imported.shape = shape;
        imported.autoencoder(&Boundary::default())?;
        Ok(imported)
    }

    /// The values that it takes.
    pub fn inputs(&self) -> usize {
        self.shape.iter().product()
    }

    /// The network from the features back to the features.
    pub fn autoencoder(&self, boundary: &Boundary) -> Result<Autoencoder<Operator>> {
        let input = Tensor::input(&self.shape, &boundary.inputs)?;
        let trace = self.graph()?.trace(&input)?;
        let mut lines = Vec::from_iter(input.lines());
        if boundary.is_output_scaled {
            let scaled = lines_by_feature(&trace.scaled_input, lines.len());
            lines.iter_mut().for_each(|(feature, line)| *line = scaled[*feature]);
        }
        // Other outputs, such as the code, are of no use here.
        let networks = trace
            .outputs
            .into_iter()
            .map(|output| split(as_features(&output?, &lines)?.operators()?));
        let (networks, errors): (Vec<_>, Vec<_>) = networks.partition(Result::is_ok);
        let mut networks = Vec::from_iter(networks.into_iter().flatten());
        let probe = ndarray::Array2::from_elem((1, lines.len()), 0.5);
        networks.dedup_by(|a, b| a.reconstruct(probe.view()) == b.reconstruct(probe.view()));
        ensure!(
            networks.len() <= 1,
            "{} of the network's outputs could be the reconstruction; export it as the only output",
            networks.len()
        );
        networks.into_iter().map(Ok).chain(errors).next().context(DAMAGED)?
    }

    /// What any scaler before the first layer does to each feature.
    fn scaler(&self, boundary: &Boundary) -> Result<Vec<Line>> {
        let trace = self.graph()?.trace(&Tensor::input(&self.shape, &boundary.inputs)?)?;
        Ok(lines_by_feature(&trace.scaled_input, self.inputs()))
    }

    fn graph(&self) -> Result<Graph<'_>> {
        if tflite::is_tflite(&self.file) {
            tflite::graph(&self.file)
        } else {
            onnx::graph(&self.file, &self.folder)
        }
    }
}

/// The shape of the input, with a batch of one.
fn example_shape(graph: &Graph, window: Option<usize>) -> Result<Vec<usize>> {
    graph.input()?;
    let mut shape = graph.shape.clone().filter(|shape| !shape.is_empty()).unwrap_or(vec![None; 2]);
    if let [batch, _, ..] = &mut shape[..] {
        *batch = Some(1);
    }
    let open = match shape.iter().filter(|side| side.is_none()).count() {
        0 => 0,
        1 if shape.len() <= 2 => window.or_else(|| graph.first_width()).context(OPEN_LENGTH)?,
        1 => window.context(OPEN_LENGTH)?,
        _ => bail!("the network leaves the size of its input open; export it with a fixed one"),
    };
    Ok(shape.into_iter().map(|side| side.unwrap_or(open)).collect())
}

const OPEN_LENGTH: &str = "the network takes an input of any length; give one with --window";

fn lines_by_feature(scaled_input: &Tensor, features: usize) -> Vec<Line> {
    let mut lines = vec![Line::IDENTITY; features];
    scaled_input.lines().for_each(|(feature, line)| lines[feature] = line);
    lines
}

/// The features that an `output` stands for, given each of its elements' feature and line of that.
fn as_features(output: &Tensor, lines: &[(usize, Line)]) -> Result<Tensor> {
    ensure!(
        output.len() == lines.len(),
        "the network turns {} values into {}, so it is no autoencoder; \
         export the encoder and the decoder together",
        lines.len(),
        output.len()
    );
    let mut places = vec![0; lines.len()];
    lines.iter().enumerate().for_each(|(place, (feature, _))| places[*feature] = place);
    let inverses = ndarray::Array1::from_iter(lines.iter().map(|(_, line)| line.inverse()));
    output
        .reshape(&[-1])?
        .through_lines(&inverses.into_dyn())?
        .select(0, places.len(), |feature| places[feature])
}

/// The autoencoder of these `operators`, whose code is the shortest output between two layers.
fn split(mut operators: Vec<Operator>) -> Result<Autoencoder<Operator>> {
    let layers = Vec::from_iter(
        operators.iter().enumerate().filter_map(|(index, it)| Some((index, it.convolution()?))),
    );
    let [(first, _), .., (last, _)] = layers[..] else {
        bail!(
            "an autoencoder has two layers or more, and the network has {}; \
             export the encoder and the decoder together",
            layers.len()
        );
    };
    let mut weights =
        layers.iter().flat_map(|(_, it)| it.layer.weights.iter().chain(&it.layer.bias));
    ensure!(
        weights.all(|x| x.is_finite()),
        "a weight is not a finite number; train the network again"
    );
    let code = (first..last).min_by_key(|&index| operators[index].outputs()).unwrap_or(first);
    let decoder = operators.split_off(code + 1);
    Ok(Autoencoder { encoder: operators, decoder, variational: None })
}
