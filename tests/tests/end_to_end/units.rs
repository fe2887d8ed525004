//! `--names`, `--scale` and `--unit`: a velocity is in real units, and only an acceleration has one.

use std::f64::consts::{SQRT_2, TAU};

use misfit_core::{Detector, Model};
use misfit_tests::Scratch;
use misfit_tests::signals::{csv, vibration, wav};

/// That of x in `vibration`, in mm/s.
const VELOCITY: f64 = 0.2 * 9806.65 / (TAU * 23.0) / SQRT_2;
const QUICK: &str = "--kind pca -o m";

fn rows(seed: u64) -> Vec<[f64; 3]> {
    vibration(8000, 23.0, seed)
}

/// The header that `misfit features` prints, and whether x's velocity is right in the first window.
fn features(scratch: &Scratch, arguments: &str) -> (String, bool) {
    let stdout = scratch.run(&format!("features {arguments}")).stdout;
    let [header, first] = [0, 1].map(|line| stdout.lines().nth(line).unwrap());
    let mut cells = header.split(',').zip(first.split(','));
    let velocity = cells.find(|(title, _)| title.ends_with("x velocity (mm/s)")).unwrap().1;
    (header.into(), (velocity.parse::<f64>().unwrap() / VELOCITY - 1.0).abs() < 0.03)
}

#[test]
fn a_wav_file_needs_a_scale_for_a_unit_and_the_model_remembers_it() {
    let scratch = Scratch::default();
    scratch.write("a.wav", wav(&rows(1), 200, 8.0));
    scratch.write("b.wav", wav(&rows(2), 200, 8.0));
    scratch.write("wider.wav", wav(&rows(2), 200, 16.0));
    scratch.write(
        "turned.wav",
        wav(&Vec::from_iter(rows(2).iter().map(|&[x, y, z]| [z, x, y])), 200, 8.0),
    );
    scratch.write("capture.csv", csv("# full scale: 4 g\nx,y,z", rows(2)));
    assert!(scratch.fail(&format!("train a.wav --unit g {QUICK}")).contains("--scale"));
    assert!(scratch.fail(&format!("train a.wav --names x,y {QUICK}")).contains("3 channels"));

    scratch.run(&format!("train a.wav --unit g --scale 8 --names x,y,z {QUICK}"));
    scratch.run("tune m --threshold 2 -o tuned");
    scratch.run("adapt m wider.wav --scale 16 -o adapted");
    assert_eq!(scratch.json("inspect tuned --json")["scale"], 8.0);
    for arguments in [
        "tuned b.wav",
        "m wider.wav --scale 16",
        "m turned.wav --names z,x,y",
        "m capture.csv",
        "adapted wider.wav",
    ] {
        assert!(features(&scratch, arguments).1, "{arguments}");
    }
}

#[test]
fn counts_are_never_taken_for_readings_in_a_unit() {
    let scratch = Scratch::default();
    let counts = rows(1).into_iter().map(|row| row.map(|g| (g * 1000.0).round()));
    scratch.write("counts.csv", csv("x,y,z", counts));
    let train = |flags| format!("train counts.csv --rate 200 {flags} {QUICK}");
    assert!(scratch.fail(&train("--unit g")).contains("--scale"));
    for flags in ["--unit g --scale 0.001", "--unit mg"] {
        scratch.run(&train(flags));
        assert!(features(&scratch, "m counts.csv").1, "{flags}");
    }
    scratch.write("a.wav", wav(&rows(1), 200, 8.0));
    assert!(scratch.fail("score m a.wav").contains("--scale"));
    assert!(features(&scratch, "m a.wav --scale 8000").1);
}

#[test]
fn a_gyroscope_has_no_velocity() {
    let scratch = Scratch::default();
    let imu = Vec::from_iter(rows(1).iter().map(|&[x, y, _]| [x, 300.0 * y]));
    for (header, flags) in [("ax,gx", "--unit g"), ("x,turn", "--unit x=g"), ("x,w\ng,dps", "")] {
        scratch.write("imu.csv", csv(header, &imu));
        scratch.run(&format!("train imu.csv --rate 200 {flags} {QUICK}"));
        let (titles, is_right) = features(&scratch, "m imu.csv");
        assert!(is_right && titles.matches("velocity").count() == 1, "{titles}");
        assert!(titles.contains("x RMS (g)") && titles.contains(" RMS (input units)"), "{titles}");

        let file = scratch.read("m");
        let model = Model::parse(&file).unwrap();
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = Detector::new(&model, &mut memory).unwrap();
        imu.iter().find_map(|row| detector.push(&row.map(|it| it as f32))).unwrap();
        assert_eq!([0, 1].map(|channel| detector.velocity(channel).is_some()), [true, false]);
    }
}
