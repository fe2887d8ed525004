//! Networks whose columns differ in scale, and models that differ from their networks.

use misfit_tests::signals::{csv, noise};
use misfit_tests::{Scratch, onnx};
use ndarray::{Array1, Array2, Axis, array};

use super::with;

const DEVIATIONS: [f64; 4] = [0.002, 1.0, 30.0, 4000.0];
const MEANS: [f64; 4] = [0.01, -3.0, 1000.0, 0.0];

/// Columns that move together, in the units of [`DEVIATIONS`] and [`MEANS`].
fn plant(scratch: &Scratch) -> Array2<f64> {
    let mut noise = noise(1);
    let load = Array2::from_shape_simple_fn((400, 1), &mut noise);
    let standard = Array2::from_shape_simple_fn((400, 4), || 0.1 * noise()) + load;
    let rows = standard * Array1::from(DEVIATIONS.to_vec()) + Array1::from(MEANS.to_vec());
    scratch.write("rows.csv", csv("a,b,c,d", rows.rows().into_iter().map(|row| row.to_vec())));
    rows
}

#[test]
fn a_scaler_in_the_graph_keeps_the_resolution_of_every_column() {
    let scratch = Scratch::default();
    let rows = plant(&scratch);
    let [means, deviations] = [MEANS, DEVIATIONS].map(|it| Array1::from(it.to_vec()));
    let expected = ((&rows - &means) / &deviations).mean_axis(Axis(1)).unwrap();
    // Only the column of the smallest numbers is out of line.
    scratch.write("odd.csv", "a,b,c,d\n0.014,-3,1000,0\n");

    let (encoder, decoder) = (Array2::from_elem((4, 1), 0.25), Array2::ones((1, 4)));
    let folded = &encoder / &deviations.view().insert_axis(Axis(1));
    let [encoder, decoder, folded] =
        [encoder, decoder, folded].map(|it| with("MatMul", it.into_dyn()));
    let [centre, add] = ["Sub", "Add"].map(|name| with(name, means.clone().into_dyn()));
    let [divide, multiply] = ["Div", "Mul"].map(|name| with(name, deviations.clone().into_dyn()));
    for (form, operators) in [
        ("undone", vec![&centre, &divide, &encoder, &decoder, &multiply, &add]),
        ("not undone", vec![&centre, &divide, &encoder, &decoder]),
        ("folded", vec![&centre, &folded, &decoder, &multiply, &add]),
    ] {
        scratch.write("network.onnx", onnx::chain(&Vec::from_iter(operators.into_iter().cloned())));
        let summary = scratch.run("import network.onnx rows.csv -o m").stdout;
        assert_eq!(summary.contains("gives them back scaled"), form == "not undone", "{summary}");
        assert!(scratch.score("m odd.csv")[0].score > 10.0, "{form}");
        let printed = scratch.run("reconstruct m rows.csv").stdout;
        for (line, expected) in printed.lines().skip(1).zip(&expected) {
            for (column, value) in line.split(',').enumerate() {
                let standard = (value.parse::<f64>().unwrap() - MEANS[column]) / DEVIATIONS[column];
                assert!((standard - expected).abs() < 0.04, "{form}, column {column}: {line}");
            }
        }
    }
}

#[test]
fn a_model_that_differs_grossly_is_refused_unless_forced() {
    let scratch = Scratch::default();
    let mut noise = noise(2);
    scratch.write("rows.csv", csv("a,b", (0..200).map(|_| [noise(), noise()])));
    // The second layer takes the difference of two rows that round to the same bytes.
    let encoder = array![[1.0, 1.0], [1.0, 1.001]].into_dyn();
    let decoder = array![[1001.0, -1000.0], [-1000.0, 1000.0]].into_dyn();
    scratch.write("network.onnx", onnx::chain(&[with("MatMul", encoder), with("MatMul", decoder)]));

    let message = scratch.fail("import network.onnx rows.csv -o m");
    assert!(
        message.contains("differ from the network's by") && message.contains("--force"),
        "{message}"
    );
    assert!(!scratch.path("m").exists());
    assert!(
        scratch.run("import network.onnx rows.csv -o m --force").stdout.contains("\ndifference ")
    );
}
