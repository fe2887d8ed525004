//! TensorFlow Lite (LiteRT) files. Quantized weights are turned back into floats.

mod operators;
mod schema;
mod table;

use std::cell::RefCell;

use anyhow::{Context, Result, ensure};
use half::f16;
use ndarray::{ArrayD, Axis};

use self::operators::Call;
use self::schema::{buffer, model, operator, operator_code, quantization, subgraph, tensor};
use self::table::Table;
use super::errors::{DAMAGED, unsupported};
use super::functions::RELU;
use super::graph::{Format, Graph, Node, Operands};
use super::tensor::{Tensor, numbers};

pub(super) fn is_tflite(file: &[u8]) -> bool {
    file.get(4..8) == Some(b"TFL3")
}

pub(super) fn graph(file: &[u8]) -> Result<Graph<'_>> {
    let model = Table::root(file)?;
    let main = *model.tables(model::SUBGRAPHS)?.first().context(DAMAGED)?;
    let (codes, operators) =
        (model.tables(model::OPERATOR_CODES)?, main.tables(subgraph::OPERATORS)?);
    let nodes =
        operators.iter().map(|&operator| node(operator, &codes)).collect::<Result<Vec<_>>>()?;
    let (tensors, inputs) =
        (main.tables(subgraph::TENSORS)?, main.vector(subgraph::INPUTS, index)?);

    let input = *inputs.first().and_then(|&input| tensors.get(input)).context(DAMAGED)?;
    // The signature has −1 for a side that is open, where the shape has 1.
    let signature = input.vector(tensor::SIGNATURE, i32::from_le_bytes)?;
    let shape = if signature.is_empty() {
        input.vector(tensor::SHAPE, i32::from_le_bytes)?
    } else {
        signature
    };
    let format = Tflite {
        buffers: model.tables(model::BUFFERS)?,
        tensors,
        operators: operators
            .into_iter()
            .zip(&nodes)
            .map(|(table, node)| (table, node.name.clone()))
            .collect(),
        batch: if shape.len() > 1 { shape[0].max(1).into() } else { 1 },
        block: RefCell::default(),
    };
    let shape = Some(shape.into_iter().map(|side| usize::try_from(side).ok()).collect());
    Ok(Graph {
        nodes,
        inputs,
        outputs: main.vector(subgraph::OUTPUTS, index)?,
        shape,
        format: Box::new(format),
    })
}

fn index(raw: [u8; 4]) -> usize {
    u32::from_le_bytes(raw) as usize
}

fn node(table: Table, codes: &[Table]) -> Result<Node> {
    let code = *codes.get(table.word(operator::CODE_INDEX)?).context(DAMAGED)?;
    // The field outgrew its byte. Old files have only the byte, and new ones have both.
    let number = code.word(operator_code::WIDE)?.max(code.byte(operator_code::BYTE)?.into());
    let name = match schema::OPERATOR_NAMES.split_whitespace().nth(number) {
        Some("CUSTOM") => {
            let custom = code.vector(operator_code::CUSTOM, u8::from_le_bytes)?;
            format!("{} (custom)", custom.escape_ascii())
        }
        Some(name) => name.to_owned(),
        None => format!("number {number}"),
    };
    // −1 stands for an input that is left out.
    let inputs =
        table.vector(operator::INPUTS, |raw| usize::try_from(i32::from_le_bytes(raw)).ok())?;
    Ok(Node { name, inputs, outputs: table.vector(operator::OUTPUTS, index)? })
}

/// Operators name tensors by index, and tensors name buffers.
struct Tflite<'a> {
    buffers: Vec<Table<'a>>,
    tensors: Vec<Table<'a>>,
    operators: Vec<(Table<'a>, String)>,
    batch: i64,
    block: RefCell<Vec<i64>>,
}

impl Format for Tflite<'_> {
    fn stored(&self, index: usize) -> Result<Tensor> {
        let tensor = *self.tensors.get(index).context(DAMAGED)?;
        let buffer = *self.buffers.get(tensor.word(tensor::BUFFER)?).context(DAMAGED)?;
        if buffer.word(buffer::SIZE)? != 0 || tensor.table(tensor::SPARSITY)?.is_some() {
            return Err(unsupported("a tensor that is sparse or stored outside the graph"));
        }
        let (bytes, kind) =
            (buffer.vector(buffer::DATA, u8::from_le_bytes)?, tensor.byte(tensor::TYPE)?);
        let values = match kind {
            schema::FLOAT32 => numbers(&bytes, |raw| f32::from_le_bytes(raw).into()),
            schema::FLOAT16 => numbers(&bytes, |raw| f16::from_le_bytes(raw).into()),
            schema::INT8 => numbers(&bytes, |raw| i8::from_le_bytes(raw).into()),
            schema::UINT8 => numbers(&bytes, |[byte]| byte.into()),
            schema::INT16 => numbers(&bytes, |raw| i16::from_le_bytes(raw).into()),
            schema::INT32 => numbers(&bytes, |raw| i32::from_le_bytes(raw).into()),
            schema::INT64 => numbers(&bytes, |raw| i64::from_le_bytes(raw) as f64),
            other => return Err(unsupported(&format!("tensor type {other}"))),
        };
        let shape = tensor.vector(tensor::SHAPE, |raw| i32::from_le_bytes(raw).into())?;
        let stored =
            Tensor::constant(&shape, values, matches!(kind, schema::INT32 | schema::INT64))?;
        match tensor.table(tensor::QUANTIZATION)? {
            Some(parameters) => dequantize(stored, parameters),
            None => Ok(stored),
        }
    }

    fn apply(&self, node: usize, operands: &Operands) -> Result<Vec<Tensor>> {
        let (table, name) = &self.operators[node];
        if name == "SPACE_TO_BATCH_ND" {
            self.block.replace(operands.integers(1)?);
        }
        let (options, block) = (table.table(operator::OPTIONS)?, &self.block.borrow());
        let mut outputs = Call { name, options, operands, batch: self.batch, block }.apply()?;
        for (output, index) in outputs.iter_mut().zip(table.vector(operator::OUTPUTS, index)?) {
            if output.is_sum() && self.starts_at_zero(index)? {
                *output = output.apply(RELU, &[])?;
            }
        }
        Ok(outputs)
    }
}

impl Tflite<'_> {
    /// An integer tensor whose zero is its lowest value cannot be negative. Converters use that in
    /// place of a ReLU, and leave the operator out.
    fn starts_at_zero(&self, index: usize) -> Result<bool> {
        let tensor = *self.tensors.get(index).context(DAMAGED)?;
        let Some(parameters) = tensor.table(tensor::QUANTIZATION)? else { return Ok(false) };
        let zeros = parameters.vector(quantization::ZERO_POINT, i64::from_le_bytes)?;
        Ok(matches!(
            (tensor.byte(tensor::TYPE)?, &zeros[..]),
            (schema::INT8, [-128]) | (schema::UINT8, [0])
        ))
    }
}

fn dequantize(stored: Tensor, parameters: Table) -> Result<Tensor> {
    let scales = parameters.vector(quantization::SCALE, f32::from_le_bytes)?;
    let zeros = parameters.vector(quantization::ZERO_POINT, i64::from_le_bytes)?;
    let real = |value: f64, channel: usize| {
        (value - zeros.get(channel).or(zeros.first()).map_or(0.0, |&zero| zero as f64))
            * f64::from(scales[channel])
    };
    let mut values: ArrayD<f64> = stored.values()?;
    match scales.len() {
        0 => return Ok(stored),
        1 => values.mapv_inplace(|value| real(value, 0)),
        channels => {
            // A depthwise layer's bias may state the axis of its weights.
            let axis =
                parameters.word(quantization::DIMENSION)?.min(values.ndim().saturating_sub(1));
            ensure!(values.shape().get(axis) == Some(&channels), DAMAGED);
            for (channel, mut values) in values.axis_iter_mut(Axis(axis)).enumerate() {
                values.mapv_inplace(|value| real(value, channel));
            }
        }
    }
    Ok(values.into())
}
