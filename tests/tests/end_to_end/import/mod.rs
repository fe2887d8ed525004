//! Networks from the real Keras and PyTorch exporters, against what those frameworks computed.

mod convolutions;
mod front_end;
mod units;

use std::fs;
use std::path::{Path, PathBuf};

use misfit_tests::signals::csv;
use misfit_tests::{Scratch, firmware};
use misfit_trainer::fit::imported::{Boundary, Imported};
use misfit_trainer::fit::network::Autoencoder;
use misfit_trainer::fit::operator::Operator;
use ndarray::{Array2, ArrayD, Axis};

/// Each network, its framework's outputs for `rows.csv`, and the RMS difference allowed in float.
/// LiteRT rounds an int8 network's activations, in steps of about 0.004 at the output.
const NETWORKS: [(&str, &str, f32); 10] = [
    ("plain-float.tflite", "plain-float.csv", 2e-6),
    ("plain-int8-per-tensor.tflite", "plain-int8-per-tensor.csv", 0.006),
    ("plain-int8-per-channel.tflite", "plain-int8-per-channel.csv", 0.006),
    ("varied-float.tflite", "varied-float.csv", 2e-6),
    ("varied-half.tflite", "varied-half.csv", 2e-6),
    ("varied-int8-per-channel.tflite", "varied-int8-per-channel.csv", 0.006),
    ("gemm-dynamo.onnx", "gemm.csv", 2e-6),
    ("gemm-torchscript.onnx", "gemm.csv", 2e-6),
    ("matmul-dynamo.onnx", "matmul.csv", 2e-6),
    ("matmul-torchscript.onnx", "matmul.csv", 2e-6),
];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/import").join(name)
}

fn read(path: &Path) -> anyhow::Result<Autoencoder<Operator>> {
    Imported::read(path, None)?.autoencoder(&Boundary::default())
}

/// An operator of [`misfit_tests::onnx::chain`], with its operand.
fn with(operator: &str, operand: ArrayD<f64>) -> (&str, Option<ArrayD<f64>>) {
    (operator, Some(operand))
}

fn table(name: &str) -> Array2<f32> {
    parse(&fs::read_to_string(fixture(name)).unwrap())
}

fn parse(text: &str) -> Array2<f32> {
    let values = text.trim().split([',', '\n']).map(|value| value.parse().unwrap());
    Array2::from_shape_vec((64, 6), values.collect()).unwrap()
}

fn rms(difference: Array2<f32>) -> f32 {
    difference.pow2().mean().unwrap().sqrt()
}

#[test]
fn folded_networks_compute_what_their_frameworks_do() {
    let rows = table("rows.csv");
    for (name, expected, allowed) in NETWORKS {
        let network = read(&fixture(name)).unwrap();
        assert_eq!(network.encode(rows.view()).ncols(), 3, "{name}");
        let difference = rms(network.reconstruct(rows.view()) - table(expected));
        assert!(difference < allowed, "{name}: {difference}");
    }
}

/// Imports `network` with `rows` as the data, and gives the summary and the reconstruction.
fn import_with(
    scratch: &Scratch,
    network: &str,
    rows: &Array2<f32>,
    flags: &str,
) -> (String, Array2<f32>) {
    let header = ["a", "b", "c", "d", "e", "f"][..rows.ncols()].join(",");
    scratch.write(
        "rows.csv",
        csv(&header, rows.mapv(f64::from).rows().into_iter().map(|row| row.to_vec())),
    );
    for name in [network, "gemm-dynamo.onnx.data"] {
        scratch.write(name, fs::read(fixture(name)).unwrap());
    }
    let outcome = scratch.run(&format!("import {network} rows.csv {flags} -o m"));
    let reconstructed = scratch.run("reconstruct m rows.csv").stdout;
    (outcome.stdout + &outcome.stderr, parse(reconstructed.split_once('\n').unwrap().1))
}

#[test]
fn an_imported_network_is_an_ordinary_model() {
    let scratch = Scratch::default();
    scratch.write("odd.csv", "0.9,0.1,0.9,0.9,0.1,0.1\n");
    for (name, expected, _) in NETWORKS {
        let (summary, reconstructed) = import_with(&scratch, name, &table("rows.csv"), "");
        assert!(!summary.contains("worse than its mean"), "{name}: {summary}");
        let difference = rms(reconstructed - table(expected));
        assert!(difference < 0.006, "{name}: {difference}");
        let normal = scratch.score("m rows.csv");
        assert!(normal.iter().filter(|line| line.anomaly).count() <= 1, "{name}");
        assert!(scratch.score("m odd.csv")[0].anomaly, "{name}");
    }
}

#[test]
fn the_order_of_a_window_is_found() {
    let scratch = Scratch::default();
    // The six inputs as three samples of two channels, in either order.
    for (order, found) in
        [([0, 1, 2, 3, 4, 5], "sample by sample"), ([0, 3, 1, 4, 2, 5], "channel by channel")]
    {
        let samples =
            table("rows.csv").select(Axis(1), &order).to_shape((192, 2)).unwrap().into_owned();
        let (summary, reconstructed) =
            import_with(&scratch, "gemm-dynamo.onnx", &samples, "--hop 3");
        assert!(summary.contains(found), "{summary}");
        let by_channel = [0, 2, 4, 1, 3, 5].map(|index| order[index]);
        assert!(rms(reconstructed - table("gemm.csv").select(Axis(1), &by_channel)) < 0.006);
    }
}

#[test]
fn bytes_are_divided_for_a_sigmoid_and_other_units_are_reported() {
    let scratch = Scratch::default();
    let bytes = (table("rows.csv") * 255.0).round();
    let (summary, reconstructed) = import_with(&scratch, "varied-float.tflite", &bytes, "");
    assert!(summary.contains("divided by 255"), "{summary}");
    assert!(rms(reconstructed / 255.0 - table("varied-float.csv")) < 0.006);

    let (summary, _) = import_with(&scratch, "gemm-dynamo.onnx", &(bytes + 1000.0), "");
    assert!(summary.contains("worse than its mean"), "{summary}");
    let message = scratch.fail("import gemm-dynamo.onnx rows.csv --columns a,b,c,d -o m");
    assert!(message.contains("takes 6 values"), "{message}");
}

#[test]
fn what_cannot_be_read_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let alone = folder.path().join("alone.onnx");
    fs::copy(fixture("gemm-dynamo.onnx"), &alone).unwrap();
    for (path, cause) in [
        (fixture("shapes/recurrent.onnx"), "is recurrent"),
        (fixture("shapes/recurrent.tflite"), "is recurrent"),
        (fixture("shapes/unrolled.tflite"), "is recurrent"),
        (fixture("shapes/branching.onnx"), "has branches"),
        (fixture("shapes/branching.tflite"), "has branches"),
        (fixture("shapes/pooled-dynamo.onnx"), "linear upsampling"),
        (fixture("rows.csv"), "not a whole TFLite or ONNX file"),
        (alone, "gemm-dynamo.onnx.data"),
    ] {
        let message = format!("{:#}", read(&path).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_c_array_is_the_file_that_it_holds() {
    let (scratch, name) = (Scratch::default(), "plain-float.tflite");
    import_with(&scratch, name, &table("rows.csv"), "");
    let bytes = String::from_iter(scratch.read(name).iter().map(|byte| format!("{byte:#04x}, ")));
    scratch.write("model.h", format!("// xxd -i\nunsigned char model[] = {{\n{bytes}\n}};\n"));
    scratch.run("import model.h rows.csv -o again");
    assert_eq!(scratch.read("again"), scratch.read("m"));
}

/// Together they have every operator. Mend the code, and never these fixtures.
#[test]
fn stored_models_give_their_recorded_scores_on_the_host_and_the_device() {
    let scratch = Scratch::default();
    std::os::unix::fs::symlink(fixture("../models/imported"), scratch.path("stored")).unwrap();
    for (name, data) in
        [("convolutions", "signal"), ("picture", "picture"), ("amplitudes", "signal")]
    {
        let expected =
            String::from_utf8(scratch.read(&format!("stored/{name}.scores.csv"))).unwrap();
        let arguments =
            format!("stored/{name}.misfit stored/{data}.csv --fields row,score,anomaly");
        assert_eq!(scratch.run(&format!("score {arguments}")).stdout, expected, "{name}");
        let emulated = firmware::run(&scratch, &format!("emulate {arguments} --cpu m4"));
        assert_eq!(emulated.stdout, expected, "{name}");
    }
}
