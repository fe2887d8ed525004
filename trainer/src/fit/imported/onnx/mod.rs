//! ONNX files.

mod elementwise;
mod layers;
mod movement;
mod schema;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use prost::Message;

use super::errors::{DAMAGED, unsupported};
use super::graph::{self, Format, Graph, Operands};
use super::tensor::Tensor;

/// `folder` is where the weights lie, if they are in a file of their own.
pub(super) fn graph<'a>(file: &[u8], folder: &'a Path) -> Result<Graph<'a>> {
    let graph = schema::Model::decode(file).ok().and_then(|model| model.graph).context(
        "this is not a whole TFLite or ONNX file; export the network as .tflite or .onnx",
    )?;
    let mut numbers = BTreeMap::new();
    let mut number = |name: &String| {
        let next = numbers.len();
        *numbers.entry(name.clone()).or_insert(next)
    };
    let nodes = Vec::from_iter(graph.nodes.iter().map(|node| graph::Node {
        name: node.op_type.clone(),
        // An input that is left out has an empty name.
        inputs: node.inputs.iter().map(|name| (!name.is_empty()).then(|| number(name))).collect(),
        outputs: node.outputs.iter().map(&mut number).collect(),
    }));
    let stored =
        BTreeMap::from_iter(graph.initializers.into_iter().map(|it| (number(&it.name), it)));
    // Older exporters list the weights among the inputs.
    let inputs =
        Vec::from_iter(graph.inputs.iter().filter(|it| !stored.contains_key(&number(&it.name))));
    let shape = inputs.first().and_then(|input| input.shape());
    let stated_batch = shape.as_ref().filter(|shape| shape.len() > 1).and_then(|shape| shape[0]);
    Ok(Graph {
        nodes,
        inputs: inputs.iter().map(|input| number(&input.name)).collect(),
        outputs: graph.outputs.iter().map(|output| number(&output.name)).collect(),
        shape,
        format: Box::new(Onnx {
            nodes: graph.nodes,
            stored,
            folder,
            batch: stated_batch.unwrap_or(1) as i64,
        }),
    })
}

struct Onnx<'a> {
    nodes: Vec<schema::Node>,
    stored: BTreeMap<usize, schema::Tensor>,
    folder: &'a Path,
    /// The examples that the exporter was shown at once.
    batch: i64,
}

impl Format for Onnx<'_> {
    fn stored(&self, tensor: usize) -> Result<Tensor> {
        self.stored.get(&tensor).context(DAMAGED)?.values(self.folder)
    }

    fn apply(&self, node: usize, operands: &Operands) -> Result<Vec<Tensor>> {
        let node = &self.nodes[node];
        let call = Call { node, operands, batch: self.batch };
        let output = match node.op_type.as_str() {
            "Constant" => Some(node.constant(self.folder)?),
            "ConstantOfShape" => {
                let value = node.attribute("value").and_then(|value| value.tensor.as_ref());
                let value = value.map_or(Ok(Tensor::scalar(0.0)), |it| it.values(self.folder))?;
                Some(
                    value
                        .with_shape(&[])?
                        .broadcast(&super::tensor::sides(&operands.integers(0)?)?)?,
                )
            }
            "Split" => return movement::split(&call),
            _ => [layers::apply, movement::apply, elementwise::apply]
                .into_iter()
                .find_map(|apply| apply(&call).transpose())
                .transpose()?,
        };
        Ok(vec![output.ok_or_else(|| {
            unsupported(&format!("the operator {}", node.op_type.escape_debug()))
        })?])
    }
}

/// A node with its operands.
struct Call<'a> {
    node: &'a schema::Node,
    operands: &'a Operands,
    batch: i64,
}

impl Call<'_> {
    fn name(&self) -> &str {
        &self.node.op_type
    }

    fn input(&self) -> Result<&Tensor> {
        self.operands.get(0)
    }

    fn float(&self, name: &str, default: f64) -> f64 {
        self.node.attribute(name).map_or(default, |attribute| attribute.float.into())
    }

    fn integer(&self, name: &str, default: i64) -> i64 {
        self.node.attribute(name).map_or(default, |attribute| attribute.integer)
    }

    fn is_set(&self, name: &str) -> bool {
        self.integer(name, 0) != 0
    }

    fn text<'a>(&'a self, name: &str, default: &'a str) -> &'a str {
        self.node.attribute(name).and_then(|it| str::from_utf8(&it.text).ok()).unwrap_or(default)
    }

    fn integers(&self, name: &str) -> &[i64] {
        self.node.attribute(name).map_or(&[], |attribute| &attribute.integers)
    }

    /// A list that older operator sets have as an attribute, and newer ones as an operand.
    fn list(&self, name: &str, operand: usize) -> Result<Vec<i64>> {
        self.operands.optional(operand).map_or(Ok(self.integers(name).into()), Tensor::integers)
    }

    /// The same for one number.
    fn number(&self, name: &str, operand: usize, default: f64) -> Result<f64> {
        self.operands
            .optional(operand)
            .map_or(Ok(self.float(name, default)), |it| Ok(it.values()?.sum()))
    }
}
