//! Networks of known shapes with random weights, as `misfit import` packs them.

use anyhow::{Context, Result, ensure};
use bytemuck::cast_slice;
use misfit_core::internals::{contents, scaled_features};
use misfit_core::{Detector, Model};
use misfit_tests::signals::{csv, noise, vibration};
use misfit_tests::{Scratch, onnx};
use ndarray::ArrayD;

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
        scratch.write("network.onnx", dense(widths, &mut noise));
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

        cases.push(pass(name, &file, scaled_features(&detector))?);
    }
    cases.push(convolutional(&scratch, cpu)?);
    Ok(cases)
}

fn convolutional(scratch: &Scratch, cpu: &str) -> Result<Case> {
    let samples = vibration(128 * ROWS, 7.0, 0);
    scratch.write("samples.csv", csv("x,y,z", &samples));
    scratch.write("network.onnx", include_bytes!("../../../fixtures/import/conv.onnx"));
    scratch.run(&format!("import network.onnx samples.csv --cpu {cpu} -o conv.misfit"));

    let file = scratch.read("conv.misfit");
    let model = Model::parse(&file)?;
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    let verdict = samples.iter().find_map(|sample| detector.push(&sample.map(|g| g as f32)));
    verdict.context("the samples fill a window")?;
    pass("conv", &file, scaled_features(&detector))
}

/// The network of a model `file` alone.
fn pass(name: &'static str, file: &[u8], input: &[i16]) -> Result<Case> {
    let network = contents(&Model::parse(file)?).network;
    let (mut code, mut output) = (vec![0; network.code_len()], vec![0; input.len()]);
    let mut work = vec![0; network.scratch_words()];
    network.encode(input, &mut code, &mut work);
    network.decode(&code, &mut output, &mut work);
    let (input, output) = (cast_slice(input).to_vec(), cast_slice(&output).to_vec());
    Ok((name, "network", vec![file.into(), input, output]))
}

/// An ONNX file of dense layers down to the code and back, with a ReLU between each two.
fn dense(widths: &[usize], noise: &mut impl FnMut() -> f64) -> Vec<u8> {
    let all = Vec::from_iter(widths.iter().chain(widths.iter().rev().skip(1)).copied());
    let layers = all.array_windows().flat_map(|&[columns, rows]| {
        let deviation = (columns as f64).sqrt().recip();
        let weights = ArrayD::from_shape_simple_fn(vec![columns, rows], || deviation * noise());
        [("Relu", None), ("MatMul", Some(weights))]
    });
    onnx::chain(&Vec::from_iter(layers.skip(1)))
}
