//! ONNX files.

mod schema;
#[cfg(test)]
mod tests;

use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use half::{bf16, f16};
use ndarray::{Array1, ArrayD, Axis, array};
use prost::Message;

use self::schema::{Attribute, Graph, Model, Node, Tensor};
use super::step::{self, DAMAGED, Route, Step, unsupported};
use crate::fit::network::Activation;

pub(super) fn routes(file: &[u8], folder: &Path) -> Result<Vec<Route>> {
    let graph = Model::decode(file).ok().and_then(|model| model.graph).context(
        "this is not a whole TFLite or ONNX file; export the network as .tflite or .onnx",
    )?;
    // Older exporters list the weights among the inputs.
    let inputs = graph.inputs.iter().map(|input| input.name.as_str());
    let inputs: Vec<_> = inputs.filter(|name| graph.initializer(name).is_none()).collect();
    let outputs: Vec<_> = graph
        .outputs
        .iter()
        .map(|output| graph.compared_with(&inputs, &output.name).unwrap_or(&output.name))
        .collect();
    step::trace(&inputs, &outputs, graph.nodes.len(), |tensor| graph.made_by(tensor, folder))
}

impl Graph {
    fn made_by(&self, tensor: &str, folder: &Path) -> Result<(Vec<Step>, &str)> {
        let node = self.maker(tensor).context(DAMAGED)?;
        let name = node.op_type.as_str();
        let operand = |index| self.constant(node.input(index), folder);
        let constant = |index| {
            operand(index)?.ok_or_else(|| match self.maker(node.input(index)) {
                Some(maker) => unsupported(&format!("{name} with weights from {}", maker.op_type)),
                None => unsupported(&format!("{name} with the input as its weights")),
            })
        };
        let mut row = 0;
        let steps = match name {
            // MatMul is Gemm with every attribute at its default.
            "Gemm" | "MatMul" => {
                if node.is_set("transA") {
                    return Err(unsupported("Gemm with transA"));
                }
                let weights = step::matrix(constant(1)?)? * node.float("alpha", 1.0);
                let by_output =
                    if node.is_set("transB") { weights } else { weights.reversed_axes() };
                let bias =
                    if node.input(2).is_empty() { array![0.0].into_dyn() } else { constant(2)? };
                vec![Step::Dense(by_output), Step::Shift(bias * node.float("beta", 1.0))]
            }
            "BatchNormalization" => {
                // These have a value for each channel, and the channels come first.
                let [scale, bias, mean, variance] = [1, 2, 3, 4]
                    .map(|i| constant(i).map(|it| it.insert_axis(Axis(0)).reversed_axes()));
                let deviation = (variance? + node.float("epsilon", 1e-5)).sqrt();
                let standardise = [Step::Shift(-mean?), Step::Scale(deviation.recip())];
                [standardise, [Step::Scale(scale?), Step::Shift(bias?)]].concat()
            }
            "Add" | "Sub" | "Mul" | "Div" => {
                let steps;
                (steps, row) = step::arithmetic(name, [operand(0)?, operand(1)?])?;
                steps
            }
            "Scaler" => vec![
                Step::Shift(-node.floats("offset", 0.0)),
                Step::Scale(node.floats("scale", 1.0)),
            ],
            "Neg" => vec![Step::Scale(array![-1.0].into_dyn())],
            // Up to operator set 10 the bounds are attributes, and from 11 on inputs.
            "Clip" => {
                let bound = |index, name, none| match node.input(index) {
                    "" => Ok(node.float(name, none)),
                    _ => constant(index).map(|bound| bound.sum()),
                };
                if bound(1, "min", f32::MIN)? != 0.0 || bound(2, "max", f32::MAX)? < f32::MAX {
                    return Err(unsupported("Clip to any range but that of a ReLU"));
                }
                vec![Step::Activate(Activation::Relu)]
            }
            "Relu" => vec![Step::Activate(Activation::Relu)],
            "Sigmoid" => vec![Step::Activate(Activation::Sigmoid)],
            "Tanh" => vec![Step::Activate(Activation::Tanh)],
            "Identity" | "Dropout" | "Flatten" | "Reshape" | "Squeeze" | "Unsqueeze" => Vec::new(),
            "Cast" if node.casts_to_float() => Vec::new(),
            _ => return Err(unsupported(&format!("the operator {}", name.escape_debug()))),
        };
        Ok((steps, node.input(row)))
    }

    /// The reconstruction, if `output` is a measure of its difference from the input.
    fn compared_with<'a>(&'a self, inputs: &[&str], mut output: &'a str) -> Option<&'a str> {
        for _ in 0..self.nodes.len() {
            let node = self.maker(output)?;
            output = match node.op_type.as_str() {
                "Sub" if inputs.contains(&node.input(0)) => return Some(node.input(1)),
                "Sub" if inputs.contains(&node.input(1)) => return Some(node.input(0)),
                "Mul" if node.input(0) == node.input(1) => node.input(0),
                "Pow" | "Abs" | "Sqrt" | "Identity" | "Reshape" | "Squeeze" | "Unsqueeze" => {
                    node.input(0)
                }
                name if name.starts_with("Reduce") => node.input(0),
                _ => return None,
            };
        }
        None
    }

    /// The values of a tensor, unless they depend on the input.
    fn constant<'a>(&'a self, mut name: &'a str, folder: &Path) -> Result<Option<ArrayD<f32>>> {
        // Exporters share weights through Identity, and tie a decoder to its encoder by Transpose.
        let mut transposed = false;
        for _ in 0..=self.nodes.len() {
            let node = self.maker(name);
            let stored = match node {
                Some(node) => node.constant(folder),
                None => self.initializer(name).map(|tensor| tensor.values(folder)),
            };
            if let Some(values) = stored.transpose()? {
                return Ok(Some(if transposed { values.reversed_axes() } else { values }));
            }
            let Some(node) = node else { break };
            match node.op_type.as_str() {
                "Identity" | "CastLike" => {}
                "Cast" if node.casts_to_float() => {}
                "Transpose" if node.attribute("perm").is_none_or(|it| it.integers == [1, 0]) => {
                    transposed = !transposed;
                }
                _ => break,
            }
            name = node.input(0);
        }
        Ok(None)
    }

    fn maker(&self, tensor: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.outputs.iter().any(|output| output == tensor))
    }

    fn initializer(&self, name: &str) -> Option<&Tensor> {
        self.initializers.iter().find(|tensor| tensor.name == name)
    }
}

impl Node {
    /// An input that is left out has an empty name.
    fn input(&self, index: usize) -> &str {
        self.inputs.get(index).map_or("", String::as_str)
    }

    fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    fn float(&self, name: &str, default: f32) -> f32 {
        self.attribute(name).map_or(default, |attribute| attribute.float)
    }

    fn floats(&self, name: &str, default: f32) -> ArrayD<f32> {
        let given = self.attribute(name).map(|it| it.floats.clone()).filter(|it| !it.is_empty());
        Array1::from(given.unwrap_or(vec![default])).into_dyn()
    }

    fn is_set(&self, name: &str) -> bool {
        self.attribute(name).is_some_and(|attribute| attribute.integer != 0)
    }

    fn casts_to_float(&self) -> bool {
        let floats = [schema::FLOAT, schema::FLOAT16, schema::DOUBLE].map(i64::from);
        self.attribute("to").is_some_and(|to| floats.contains(&to.integer))
    }

    /// A `Constant` has one attribute, whose name tells which field holds its value.
    fn constant(&self, folder: &Path) -> Option<Result<ArrayD<f32>>> {
        let attribute = self.attributes.first().filter(|_| self.op_type == "Constant")?;
        let values = match attribute.name.as_str() {
            "value" => return Some(attribute.tensor.as_ref()?.values(folder)),
            "value_float" => vec![attribute.float],
            "value_floats" => attribute.floats.clone(),
            "value_int" => vec![attribute.integer as f32],
            "value_ints" => attribute.integers.iter().map(|&it| it as f32).collect(),
            _ => return None,
        };
        Some(step::shaped([values.len() as i64].into_iter(), values))
    }
}

impl Tensor {
    fn values(&self, folder: &Path) -> Result<ArrayD<f32>> {
        let external = self.external_bytes(folder)?;
        let bytes = external.as_ref().unwrap_or(&self.raw_data);
        let mut values = match self.data_type {
            schema::FLOAT => step::numbers(bytes, f32::from_le_bytes),
            schema::FLOAT16 => step::numbers(bytes, |raw| f16::from_le_bytes(raw).into()),
            schema::DOUBLE => step::numbers(bytes, |raw| f64::from_le_bytes(raw) as f32),
            schema::BFLOAT16 => step::numbers(bytes, |raw| bf16::from_le_bytes(raw).into()),
            schema::INT32 => step::numbers(bytes, |raw| i32::from_le_bytes(raw) as f32),
            schema::INT64 => step::numbers(bytes, |raw| i64::from_le_bytes(raw) as f32),
            other => return Err(unsupported(&format!("tensor type {other}"))),
        };
        // A writer fills either the bytes or one of these.
        values.extend(&self.float_data);
        values.extend(self.double_data.iter().map(|&value| value as f32));
        values.extend(self.int64_data.iter().map(|&value| value as f32));
        values.extend(self.int32_data.iter().map(|&value| match self.data_type {
            schema::FLOAT16 => f16::from_bits(value as u16).into(),
            schema::BFLOAT16 => bf16::from_bits(value as u16).into(),
            _ => value as f32,
        }));
        step::shaped(self.dims.iter().copied(), values)
    }

    /// The bytes of a tensor that is kept in a file of its own, as PyTorch does by default.
    fn external_bytes(&self, folder: &Path) -> Result<Option<Vec<u8>>> {
        let entry = |key| self.external_data.iter().find(|entry| entry.key == key);
        let Some(location) = entry("location").map(|entry| Path::new(&entry.value)) else {
            return Ok(None);
        };
        ensure!(
            location.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir)),
            "its weights are in {location:?}, outside its folder; export it again"
        );
        let file = std::fs::read(folder.join(location)).with_context(|| {
            format!("its weights are in {location:?}; put that file in the same folder")
        })?;
        let number = |key| entry(key).map(|entry| entry.value.parse::<usize>()).transpose();
        let start = number("offset").context(DAMAGED)?.unwrap_or(0);
        let end = number("length").context(DAMAGED)?.map(|length| start.saturating_add(length));
        Ok(Some(file.get(start..end.unwrap_or(file.len())).context(DAMAGED)?.to_vec()))
    }
}
