//! A network that was trained on what `misfit features` prints.

use misfit_tests::signals::{csv, vibration};
use misfit_tests::{Scratch, onnx};
use ndarray::{Array1, Array2, Axis};

use super::with;

fn features(scratch: &Scratch, arguments: &str) -> Array2<f64> {
    let printed = scratch.run(&format!("features blank {arguments}")).stdout;
    let cells = printed.lines().skip(1).flat_map(|line| line.split(',').skip(3));
    let values = Array1::from_iter(cells.map(|cell| cell.parse::<f64>().unwrap()));
    let rows = printed.lines().count() - 1;
    values.to_shape((rows, values.len() / rows)).unwrap().into_owned()
}

/// A fan that shakes more at some times than at others.
fn fan(rows: usize, hz: f64, seed: u64) -> String {
    let load = |row: usize| 1.0 + 0.4 * (row as f64 / 300.0).sin();
    let samples = vibration(rows, hz, seed).into_iter().enumerate();
    csv("x,y,z", samples.map(|(row, [x, y, z])| [load(row) * x, load(row) * y, z]))
}

#[test]
fn a_network_of_amplitudes_or_of_decibels_keeps_its_own_errors() {
    let scratch = Scratch::default();
    scratch.write("normal.csv", fan(8000, 23.0, 0));
    scratch.write("other.csv", fan(1000, 23.0, 1));
    scratch.write("faulty.csv", fan(500, 24.0, 2));
    scratch.run("blank --channels x,y,z --rate 200 --full-scale 4 --window 64 -o blank");
    for (flag, unit) in [("", "as amplitudes"), ("--decibels", "in decibels")] {
        // The first principal component of the standardised features, by power iteration.
        let normal = features(&scratch, &format!("normal.csv {flag}"));
        let (means, deviations) =
            (normal.mean_axis(Axis(0)).unwrap(), normal.std_axis(Axis(0), 0.0));
        let standard = |rows: &Array2<f64>| (rows - &means) / &deviations;
        let (rows, mut axis) = (standard(&normal), Array2::ones((means.len(), 1)));
        for _ in 0..20 {
            axis = rows.t().dot(&rows.dot(&axis));
            axis /= axis.pow2().sum().sqrt();
        }
        let operators = [
            with("Sub", means.clone().into_dyn()),
            with("Div", deviations.clone().into_dyn()),
            with("MatMul", axis.clone().into_dyn()),
            with("MatMul", axis.t().to_owned().into_dyn()),
            with("Mul", deviations.clone().into_dyn()),
            with("Add", means.clone().into_dyn()),
        ];
        scratch.write("network.onnx", onnx::chain(&operators));
        let summary = scratch.run("import network.onnx normal.csv --front-end blank -o m").stdout;
        assert!(summary.contains(unit), "{summary}");

        let rows = standard(&features(&scratch, &format!("other.csv faulty.csv {flag}")));
        let errors = (rows.dot(&axis).dot(&axis.t()) - &rows).pow2().sum_axis(Axis(1));
        let scores =
            Array1::from_iter(scratch.score("m other.csv faulty.csv").iter().map(|it| it.score));
        // The code's distance from its mean counts too, by a weight of the trainer's choosing.
        let distances = rows.dot(&axis).column(0).pow2();
        let unexplained =
            |it: &Array1<f64>| it - &distances * (it.dot(&distances) / distances.dot(&distances));
        let (own, errors) = (unexplained(&scores), unexplained(&errors));
        let left = &own - &errors * (own.dot(&errors) / errors.dot(&errors));
        assert!((left / scores).iter().all(|share| share.abs() < 0.03), "{unit}");
    }
    let message = scratch.fail("import network.onnx normal.csv --front-end blank --hop 8 -o m");
    assert!(message.contains("leave out --hop"), "{message}");
    scratch.run("blank --channels x,y,z --rate 200 --full-scale 4 --features stats -o blank");
    let message = scratch.fail("import network.onnx normal.csv --front-end blank -o m");
    assert!(message.contains("the front end gives"), "{message}");
}
