//! Networks of many shapes, with every operator and activation.

use std::fs;

use misfit_core::Model;
use misfit_core::internals::contents;
use misfit_tests::Scratch;
use misfit_tests::signals::{csv, noise, vibration};
use misfit_trainer::quantize::{Cpu as Packing, quantize};
use ndarray::{Array2, Axis, s};
use xtask::bench::Image;
use xtask::cross::Cpu;

use super::{fixture, read, rms};

const PYTORCH: &[&str] = &["-dynamo.onnx", "-torchscript.onnx"];
const KERAS: &[&str] = &[".tflite", ".onnx"];
/// Each network, and the endings of its files.
const NETWORKS: [(&str, &[&str]); 9] = [
    ("transposed", PYTORCH),
    ("bottleneck", PYTORCH),
    ("separable", PYTORCH),
    ("image", PYTORCH),
    ("pooled", &["-torchscript.onnx"]),
    ("tutorial", KERAS),
    ("repeated", KERAS),
    ("upsampled", &[".tflite"]),
    ("picture", &[".tflite"]),
];

/// Each file, with some inputs and its framework's outputs for them.
fn networks() -> impl Iterator<Item = (String, Array2<f32>, Array2<f32>)> {
    NETWORKS.into_iter().flat_map(|(name, endings)| {
        let file = fs::read(fixture(&format!("shapes/{name}.npy"))).unwrap();
        let array = npyz::NpyFile::new(&file[..]).unwrap();
        let shape = (array.shape()[0] as usize, array.shape()[1] as usize);
        let both = Array2::from_shape_vec(shape, array.into_vec().unwrap()).unwrap();
        endings.iter().map(move |ending| {
            let (inputs, outputs) = both.view().split_at(Axis(1), shape.1 / 2);
            (format!("shapes/{name}{ending}"), inputs.to_owned(), outputs.to_owned())
        })
    })
}

/// The `inputs`, and more like them to calibrate on.
fn extended(inputs: &Array2<f32>) -> Array2<f32> {
    let mut noise = noise(0);
    let more = Array2::from_shape_simple_fn((100, inputs.ncols()), || noise() as f32);
    ndarray::concatenate![Axis(0), *inputs, more]
}

#[test]
fn every_exporters_file_computes_what_its_framework_does() {
    for (name, inputs, outputs) in networks() {
        let network = read(&fixture(&name)).unwrap_or_else(|error| panic!("{name}: {error:#}"));
        let difference = rms(network.reconstruct(inputs.view()) - &outputs) / outputs.std(0.0);
        assert!(difference < 1e-4, "{name}: {difference}");
    }
}

/// Imports a file with `rows` as a table or a signal, and gives what `reconstruct` makes of them.
fn reconstructed(name: &str, rows: Array2<f32>, flags: &str) -> Vec<Vec<f32>> {
    let scratch = Scratch::default();
    let header = Vec::from_iter((0..rows.ncols()).map(|column| format!("c{column}"))).join(",");
    let rows = rows.mapv(f64::from);
    scratch.write("rows.csv", csv(&header, rows.rows().into_iter().map(|row| row.to_vec())));
    scratch.write("network", fs::read(fixture(name)).unwrap());
    scratch.run(&format!("import network rows.csv {flags} -o m"));
    let printed = scratch.run("reconstruct m rows.csv").stdout;
    let row = |line: &str| line.split(',').map(|value| value.parse().unwrap()).collect();
    printed.lines().skip(1).map(row).collect()
}

fn assert_close(name: &str, rows: &[Vec<f32>], expected: &Array2<f32>) {
    let rows = Array2::from_shape_fn(expected.dim(), |(row, column)| rows[row][column]);
    let difference = rms(rows - expected) / expected.std(0.0);
    assert!(difference < 0.04, "{name}: {difference}");
}

#[test]
fn models_stay_within_four_per_cent_of_their_frameworks() {
    for (name, inputs, outputs) in networks() {
        assert_close(&name, &reconstructed(&name, extended(&inputs), ""), &outputs);
    }
}

#[test]
fn a_signal_is_put_in_the_order_that_the_network_takes() {
    for (name, inputs, outputs) in networks() {
        let (channels, are_last) = match &*name {
            "shapes/transposed-dynamo.onnx" => (2, false),
            "shapes/upsampled.tflite" => (3, true),
            _ => continue,
        };
        let steps = inputs.ncols() / channels;
        let place = |step, channel| {
            if are_last { step * channels + channel } else { channel * steps + step }
        };
        let windows = extended(&inputs);
        let signal =
            Array2::from_shape_fn((windows.nrows() * steps, channels), |(row, channel)| {
                windows[(row / steps, place(row % steps, channel))]
            });
        let features = Vec::from_iter((0..inputs.ncols()).map(|at| place(at % steps, at / steps)));
        let rows = reconstructed(&name, signal, &format!("--hop {steps}"));
        assert_close(&name, &rows, &outputs.select(Axis(1), &features));
    }
}

#[test]
fn every_cpu_gives_the_hosts_bits_and_keeps_to_its_memory() {
    let packings = [(Cpu::M0, Packing::M0), (Cpu::M4, Packing::M4), (Cpu::M55, Packing::M55)];
    let (mut cases, mut first) = (Vec::new(), None);
    for (cpu, packing) in packings.into_iter().chain([(Cpu::Rv32, Packing::M4)]) {
        cases.clear();
        for (name, inputs, _) in networks().filter(|it| !it.0.contains("dynamo")) {
            let owned =
                quantize(&read(&fixture(&name)).unwrap(), extended(&inputs).view(), packing);
            let network = owned.as_ref().unwrap().network();
            // The second saturates wherever it can.
            for gain in [1024.0, 1e9] {
                let mut values = inputs.slice(s![0, ..]).mapv(|x| (gain * x) as i16).to_vec();
                for half in [network.encoder, network.decoder] {
                    let mut outputs = vec![0; half.outputs()];
                    half.apply(&values, &mut outputs, &mut vec![0; half.scratch_words()]);
                    let [from, to] =
                        [&values, &outputs].map(|it| bytemuck::cast_slice(it).to_vec());
                    cases.extend([half.bytes().to_vec(), from, to]);
                    values = outputs;
                }
            }
        }
        let results = Vec::from_iter(cases.iter().skip(2).step_by(3).cloned());
        assert!(*first.get_or_insert_with(|| results.clone()) == results, "packed for {packing:?}");
        let printed = Image::check("layers", cpu, &cases).unwrap();
        assert_eq!(printed, format!("{} cases agree\n", results.len()));
    }
}

#[test]
fn weights_are_stored_once_and_values_share_their_memory() {
    let scratch = Scratch::default();
    scratch.write("fan.csv", csv("x,y,z", vibration(8000, 7.0, 0)));
    scratch.write("conv.onnx", fs::read(fixture("conv.onnx")).unwrap());
    for cpu in ["m0", "m4", "m55"] {
        scratch.run(&format!("import conv.onnx fan.csv --cpu {cpu} -o m"));
        let file = scratch.read("m");
        let network = contents(&Model::parse(&file).unwrap()).network;
        // It has 2,464 weights, and 150,528 if it were unrolled.
        let flash = network.encoder.bytes().len() + network.decoder.bytes().len();
        let ram = 4 * network.scratch_words() + 2 * (2 * network.features() + network.code_len());
        assert!(flash < 3600 && ram <= 5000, "{cpu}: {flash} of flash, {ram} of RAM");
    }
}
