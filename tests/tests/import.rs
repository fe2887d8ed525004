//! Networks from the real Keras and PyTorch exporters, against what those frameworks computed.

use std::fs;
use std::path::{Path, PathBuf};

use misfit_trainer::import;
use ndarray::Array2;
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
    let text = fs::read_to_string(fixture(name)).unwrap();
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
        let network = import::read(&fixture(name)).unwrap();
        assert_eq!(network.encode(rows.view()).ncols(), 3, "{name}");
        let difference = rms(network.reconstruct(rows.view()) - table(expected));
        assert!(difference < allowed, "{name}: {difference}");
    }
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
        let message = format!("{:#}", import::read(&path).unwrap_err());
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
        import::read(file.path())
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
