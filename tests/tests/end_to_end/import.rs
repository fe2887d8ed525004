//! Networks from the real Keras and PyTorch exporters, against what those frameworks computed.

use std::fs;
use std::path::{Path, PathBuf};

use misfit_tests::Scratch;
use misfit_tests::signals::csv;
use misfit_trainer::fit::imported;
use ndarray::{Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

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
        let network = imported::read(&fixture(name)).unwrap();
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
        (fixture("convolution.tflite"), "CONV_2D is not supported"),
        (fixture("gelu.onnx"), "Gelu is not supported"),
        (fixture("rows.csv"), "not a whole TFLite or ONNX file"),
        (alone, "gemm-dynamo.onnx.data"),
    ] {
        let message = format!("{:#}", imported::read(&path).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn damaged_files_give_errors_or_networks_that_run() {
    let folder = tempfile::tempdir().unwrap();
    let weights = "gemm-dynamo.onnx.data";
    fs::copy(fixture(weights), folder.path().join(weights)).unwrap();
    let read = |bytes: &[u8]| {
        let file = tempfile::NamedTempFile::new_in(&folder).unwrap();
        fs::write(&file, bytes).unwrap();
        imported::read(file.path())
    };
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for (name, ..) in NETWORKS {
        let whole = fs::read(fixture(name)).unwrap();
        assert!(read(&whole[..whole.len() / 2]).is_err(), "{name}");
        for _ in 0..200 {
            let mut damaged = whole.clone();
            for _ in 0..3 {
                let byte = &mut damaged[rng.random_range(0..whole.len())];
                *byte = [0, 0xff, *byte ^ 1, rng.random()][rng.random_range(0..4)];
            }
            // Neither format has a checksum, so some damage passes.
            if let Ok(network) = read(&damaged) {
                let rows = Array2::zeros((1, network.encoder[0].weights.ncols()));
                assert_eq!(network.reconstruct(rows.view()).dim(), rows.dim());
            }
        }
    }
}
