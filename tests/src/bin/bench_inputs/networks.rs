//! Networks of known shapes with random weights, as `misfit import` packs them.

use anyhow::{Context, Result, ensure};
use bytemuck::cast_slice;
use misfit_core::internals::{contents, scaled_features};
use misfit_core::{Detector, Model};
use misfit_tests::Scratch;
use misfit_tests::signals::{csv, noise};

use crate::Case;

/// Each network's widths down to the code.
const NETWORKS: [(&str, &[usize]); 3] =
    [("tiny", &[32, 16, 4]), ("small", &[128, 64, 16]), ("mlperf", &[640, 128, 128, 128, 128, 8])];
/// Enough to calibrate on.
const ROWS: usize = 60;

/// A pass through each network, and the whole path for the largest.
pub fn cases(cpu: &str) -> Result<Vec<Case>> {
    let (scratch, mut noise, mut cases) = (Scratch::default(), noise(0), Vec::new());
    for (name, widths) in NETWORKS {
        let mut row = || Vec::from_iter((0..widths[0]).map(|_| (noise() * 1e3).round() / 1e3));
        let rows = Vec::from_iter((0..ROWS).map(|_| row()));
        let header = Vec::from_iter((0..widths[0]).map(|column| format!("c{column}")));
        scratch.write("rows.csv", csv(&header.join(","), &rows));
        scratch.write("network.onnx", onnx(widths, &mut noise));
        scratch.run(&format!("import network.onnx rows.csv --cpu {cpu} -o {name}.misfit"));

        let file = scratch.read(&format!("{name}.misfit"));
        let model = Model::parse(&file)?;
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = Detector::new(&model, &mut memory)?;
        let mut whole = vec![file.clone()];
        for (gain, anomalous) in [(2.0, true), (0.5, false)] {
            let row = Vec::from_iter(rows[0].iter().map(|&value| (gain * value) as f32));
            let verdict = detector.push(&row).context("a row gives a verdict")?;
            ensure!(verdict.anomalous == anomalous, "{name} gives {verdict:?}");
            whole.extend([cast_slice(&row).to_vec(), verdict.score.to_bits().to_le_bytes().into()]);
        }
        if name == "mlperf" {
            cases.push(("mlperf-floats", "floats", whole));
        }

        let (network, input) = (contents(&model).network, scaled_features(&detector));
        let (mut code, mut output) = (vec![0; network.code_len()], vec![0; input.len()]);
        let mut work = vec![0; network.scratch_words()];
        network.encode(input, &mut code, &mut work);
        network.decode(&code, &mut output, &mut work);
        let (input, output) = (cast_slice(input).to_vec(), cast_slice(&output).to_vec());
        cases.push((name, "network", vec![file.clone(), input, output]));
    }
    Ok(cases)
}

/// An ONNX file of dense layers down to the code and back, with a ReLU between each two.
fn onnx(widths: &[usize], noise: &mut impl FnMut() -> f64) -> Vec<u8> {
    // The numbers are those of the fields in `onnx.proto`.
    const FLOAT: usize = 1;
    let node = |operator: &str, inputs: &[&str], output: &str| {
        let inputs = inputs.iter().flat_map(|input| bytes(1, input.as_bytes())).collect();
        bytes(1, &[inputs, bytes(2, output.as_bytes()), bytes(4, operator.as_bytes())].concat())
    };
    let all = Vec::from_iter(widths.iter().chain(widths.iter().rev().skip(1)).copied());
    let (mut graph, mut latest) = (bytes(11, &bytes(1, b"input")), "input".to_string());
    for (layer, &[columns, rows]) in all.array_windows().enumerate() {
        let [weights, sums, active] = ["w", "s", "a"].map(|name| format!("{name}{layer}"));
        if layer > 0 {
            graph.extend(node("Relu", &[&latest], &active));
            latest = active;
        }
        let deviation = (columns as f64).sqrt().recip();
        let values = Vec::from_iter((0..columns * rows).map(|_| (deviation * noise()) as f32));
        let shape = [number(1, columns), number(1, rows), number(2, FLOAT)].concat();
        let tensor = [shape, bytes(8, weights.as_bytes()), bytes(9, cast_slice(&values))];
        graph.extend(bytes(5, &tensor.concat()));
        graph.extend(node("MatMul", &[&latest, &weights], &sums));
        latest = sums;
    }
    graph.extend(bytes(12, &bytes(1, latest.as_bytes())));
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
