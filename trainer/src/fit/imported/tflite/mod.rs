//! TensorFlow Lite (LiteRT) files. Quantized weights are turned back into floats.

mod schema;
mod table;

use anyhow::{Context, Result, ensure};
use half::f16;
use ndarray::{ArrayD, Axis};

use self::schema::{buffer, model, operator, operator_code, quantization, subgraph, tensor};
use self::table::Table;
use super::step::{self, DAMAGED, Route, Step, unsupported};
use crate::fit::network::Activation;

pub(super) fn routes(file: &[u8]) -> Result<Vec<Route>> {
    Graph::read(file)?.routes()
}

/// Operators name tensors by index, and tensors name buffers.
struct Graph<'a> {
    buffers: Vec<Table<'a>>,
    tensors: Vec<Table<'a>>,
    operators: Vec<Operator<'a>>,
    inputs: Vec<i32>,
    outputs: Vec<i32>,
}

struct Operator<'a> {
    name: String,
    /// -1 stands for an input that is left out.
    inputs: Vec<i32>,
    outputs: Vec<i32>,
    options: Option<Table<'a>>,
}

impl<'a> Graph<'a> {
    fn read(file: &'a [u8]) -> Result<Self> {
        let model = Table::root(file)?;
        let main = *model.tables(model::SUBGRAPHS)?.first().context(DAMAGED)?;
        let codes = model.tables(model::OPERATOR_CODES)?;
        let operators = main.tables(subgraph::OPERATORS)?;
        Ok(Self {
            buffers: model.tables(model::BUFFERS)?,
            tensors: main.tables(subgraph::TENSORS)?,
            operators: operators
                .iter()
                .map(|&op| Operator::read(op, &codes))
                .collect::<Result<_>>()?,
            inputs: main.vector(subgraph::INPUTS, i32::from_le_bytes)?,
            outputs: main.vector(subgraph::OUTPUTS, i32::from_le_bytes)?,
        })
    }

    fn routes(&self) -> Result<Vec<Route>> {
        step::trace(&self.inputs, &self.outputs, self.operators.len(), |tensor| {
            self.made_by(tensor)
        })
    }

    fn made_by(&self, tensor: i32) -> Result<(Vec<Step>, i32)> {
        let operator = self.maker(tensor).context(DAMAGED)?;
        let name = operator.name.as_str();
        let operand = |index| self.constant(operator.input(index));
        let mut row = 0;
        let steps = match name {
            "FULLY_CONNECTED" => {
                if operator.option(schema::WEIGHTS_FORMAT)? != 0 {
                    return Err(unsupported("FULLY_CONNECTED with shuffled weights"));
                }
                let weights =
                    operand(1)?.ok_or_else(|| unsupported("FULLY_CONNECTED of two branches"))?;
                let mut steps = vec![Step::Dense(step::matrix(weights)?)];
                if operator.input(2) != -1 {
                    steps.push(Step::Shift(operand(2)?.context(DAMAGED)?));
                }
                steps.extend(operator.fused_activation()?.or(self.clamp(tensor)?));
                steps
            }
            "ADD" | "SUB" | "MUL" | "DIV" => {
                let mut steps;
                (steps, row) = step::arithmetic(name, [operand(0)?, operand(1)?])?;
                steps.extend(operator.fused_activation()?.or(self.clamp(tensor)?));
                steps
            }
            "RELU" => vec![Step::Activate(Activation::Relu)],
            "LOGISTIC" => vec![Step::Activate(Activation::Sigmoid)],
            "TANH" => vec![Step::Activate(Activation::Tanh)],
            "QUANTIZE" | "DEQUANTIZE" | "RESHAPE" | "SQUEEZE" | "EXPAND_DIMS" => Vec::new(),
            _ => return Err(unsupported(&format!("the operator {name}"))),
        };
        Ok((steps, operator.input(row)))
    }

    /// An integer tensor whose zero is its lowest value cannot be negative. Converters use that in
    /// place of a ReLU, and leave the operator out.
    fn clamp(&self, index: i32) -> Result<Option<Step>> {
        let tensor = *self.tensors.get(index as usize).context(DAMAGED)?;
        let Some(parameters) = tensor.table(tensor::QUANTIZATION)? else { return Ok(None) };
        let zeros = parameters.vector(quantization::ZERO_POINT, i64::from_le_bytes)?;
        let is_lowest = matches!(
            (tensor.byte(tensor::TYPE)?, &zeros[..]),
            (schema::INT8, [-128]) | (schema::UINT8, [0])
        );
        Ok(is_lowest.then_some(Step::ClampAtZero))
    }

    fn maker(&self, tensor: i32) -> Option<&Operator<'_>> {
        self.operators.iter().find(|operator| operator.outputs.contains(&tensor))
    }

    /// The real values of a tensor, unless they depend on the input.
    fn constant(&self, index: i32) -> Result<Option<ArrayD<f32>>> {
        // Half-precision weights reach their layer through an operator.
        let widening = self.maker(index).filter(|maker| maker.name == "DEQUANTIZE");
        let index = widening.map_or(index, |maker| maker.input(0));
        let tensor = *self.tensors.get(index as usize).context(DAMAGED)?;
        let buffer = *self.buffers.get(tensor.word(tensor::BUFFER)?).context(DAMAGED)?;
        if buffer.word(buffer::SIZE)? != 0 || tensor.table(tensor::SPARSITY)?.is_some() {
            return Err(unsupported("a tensor that is sparse or stored outside the graph"));
        }
        let bytes = buffer.vector(buffer::DATA, u8::from_le_bytes)?;
        if bytes.is_empty() {
            return Ok(None);
        }
        let values = match tensor.byte(tensor::TYPE)? {
            schema::FLOAT32 => step::numbers(&bytes, f32::from_le_bytes),
            schema::FLOAT16 => step::numbers(&bytes, |raw| f16::from_le_bytes(raw).into()),
            schema::INT8 => step::numbers(&bytes, |raw| i8::from_le_bytes(raw).into()),
            schema::UINT8 => step::numbers(&bytes, |[byte]| byte.into()),
            schema::INT16 => step::numbers(&bytes, |raw| i16::from_le_bytes(raw).into()),
            schema::INT32 => step::numbers(&bytes, |raw| i32::from_le_bytes(raw) as f32),
            schema::INT64 => step::numbers(&bytes, |raw| i64::from_le_bytes(raw) as f32),
            other => return Err(unsupported(&format!("tensor type {other}"))),
        };
        let shape = tensor.vector(tensor::SHAPE, i32::from_le_bytes)?;
        let mut values = step::shaped(shape.into_iter().map(i64::from), values)?;
        if let Some(parameters) = tensor.table(tensor::QUANTIZATION)? {
            dequantize(&mut values, parameters)?;
        }
        Ok(Some(values))
    }
}

fn dequantize(values: &mut ArrayD<f32>, parameters: Table) -> Result<()> {
    let scales = parameters.vector(quantization::SCALE, f32::from_le_bytes)?;
    let zeros = parameters.vector(quantization::ZERO_POINT, i64::from_le_bytes)?;
    let real = |value: f32, channel: usize| {
        (value - zeros.get(channel).or(zeros.first()).map_or(0.0, |&zero| zero as f32))
            * scales[channel]
    };
    match scales.len() {
        0 => {}
        1 => values.mapv_inplace(|value| real(value, 0)),
        channels => {
            let axis = parameters.word(quantization::DIMENSION)?;
            ensure!(values.shape().get(axis) == Some(&channels), DAMAGED);
            for (channel, mut values) in values.axis_iter_mut(Axis(axis)).enumerate() {
                values.mapv_inplace(|value| real(value, channel));
            }
        }
    }
    Ok(())
}

impl<'a> Operator<'a> {
    fn read(table: Table<'a>, codes: &[Table]) -> Result<Self> {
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
        Ok(Self {
            name,
            inputs: table.vector(operator::INPUTS, i32::from_le_bytes)?,
            outputs: table.vector(operator::OUTPUTS, i32::from_le_bytes)?,
            options: table.table(operator::OPTIONS)?,
        })
    }

    fn input(&self, index: usize) -> i32 {
        self.inputs.get(index).copied().unwrap_or(-1)
    }

    fn option(&self, field: u16) -> Result<u8> {
        self.options.map_or(Ok(0), |options| options.byte(field))
    }

    fn fused_activation(&self) -> Result<Option<Step>> {
        let number = usize::from(self.option(schema::FUSED_ACTIVATION)?);
        match *schema::ACTIVATION_NAMES.get(number).context(DAMAGED)? {
            "NONE" => Ok(None),
            "RELU" => Ok(Some(Step::Activate(Activation::Relu))),
            "TANH" => Ok(Some(Step::Activate(Activation::Tanh))),
            name => Err(unsupported(&format!("the activation {name}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::reconstruction;
    use super::*;

    #[test]
    fn a_range_that_starts_at_zero_is_a_relu() {
        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../tests/fixtures/import/plain-int8-per-tensor.tflite"
        );
        let file = std::fs::read(path).unwrap();
        let mut graph = Graph::read(&file).unwrap();
        let fused = reconstruction(graph.routes().unwrap()).unwrap();
        assert_eq!(fused.encoder[0].activation, Activation::Relu);
        graph.operators.iter_mut().for_each(|operator| operator.options = None);
        assert_eq!(reconstruction(graph.routes().unwrap()).unwrap(), fused);
    }
}
