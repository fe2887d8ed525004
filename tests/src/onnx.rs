//! Writes ONNX files. The numbers are those of the fields in `onnx.proto`.

use bytemuck::cast_slice;
use ndarray::ArrayD;

const FLOAT: usize = 1;

/// A file of these operators in a row, each with its second operand if it has one.
pub fn chain(operators: &[(&str, Option<ArrayD<f64>>)]) -> Vec<u8> {
    let name = |prefix: &str, index: usize| format!("{prefix}{index}").into_bytes();
    let mut graph = bytes(11, &bytes(1, &name("x", 0)));
    for (index, (operator, operand)) in operators.iter().enumerate() {
        let mut node = bytes(1, &name("x", index));
        if let Some(operand) = operand {
            let values = Vec::from_iter(operand.iter().map(|&value| value as f32));
            let shape = operand.shape().iter().flat_map(|&side| number(1, side)).collect();
            let named = bytes(8, &name("w", index));
            let tensor = [shape, number(2, FLOAT), named, bytes(9, cast_slice(&values))];
            graph.extend(bytes(5, &tensor.concat()));
            node.extend(bytes(1, &name("w", index)));
        }
        node.extend([bytes(2, &name("x", index + 1)), bytes(4, operator.as_bytes())].concat());
        graph.extend(bytes(1, &node));
    }
    graph.extend(bytes(12, &bytes(1, &name("x", operators.len()))));
    bytes(7, &graph)
}

/// A protobuf field that holds a string or a message.
fn bytes(field: usize, value: &[u8]) -> Vec<u8> {
    [varint(field << 3 | 2), varint(value.len()), value.to_vec()].concat()
}

/// A protobuf field that holds a number.
fn number(field: usize, value: usize) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn varint(value: usize) -> Vec<u8> {
    match value >> 7 {
        0 => vec![value as u8],
        rest => [vec![value as u8 | 0x80], varint(rest)].concat(),
    }
}
