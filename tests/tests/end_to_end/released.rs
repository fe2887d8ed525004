//! Model files that were released must keep opening, and keep giving the same verdicts.
//!
//! A failure here is a broken promise. Mend the code, and never the fixtures.

use std::os::unix::fs::symlink;
use std::path::Path;

use misfit_core::{Detector, Level, Model, Verdict};
use misfit_tests::{Scratch, firmware};

/// Each model of format version 1, and the data that it scores.
const VERSION_1: [(&str, &str); 9] = [
    ("auto", "signal.csv"),
    ("pca", "signal.csv"),
    ("svd", "table.csv"),
    ("ae", "signal.csv"),
    ("dae", "table.csv"),
    ("cae", "table.csv"),
    ("vae", "table.csv"),
    ("imported", "table.csv"),
    ("mel", "signal.csv"),
];

/// The same for version 2. Together they have every feature block and score term.
const VERSION_2: [(&str, &str); 9] = [
    ("auto", "signal.csv"),
    ("added", "signal.csv"),
    ("self-taught", "signal.csv"),
    ("envelope", "signal.csv"),
    ("mel", "signal.csv"),
    ("pca", "signal.csv"),
    ("cycle", "cycle.csv"),
    ("table", "table.csv"),
    ("vae", "table.csv"),
];
/// The recorded columns but for `alarm` and `warning`, which follow the rules of today's levels.
const VERSION_2_FIELDS: [&str; 8] =
    ["row", "score", "anomaly", "cause", "status", "trend", "state", "standstill"];

fn with_fixtures() -> Scratch {
    let scratch = Scratch::default();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/models");
    for version in ["v1", "v2"] {
        symlink(fixtures.join(version), scratch.path(version)).unwrap();
    }
    scratch
}

#[test]
fn version_2_models_give_their_recorded_verdicts_on_the_host_and_the_device() {
    let scratch = with_fixtures();
    for (name, data) in VERSION_2 {
        let recorded = String::from_utf8(scratch.read(&format!("v2/{name}.scores.csv"))).unwrap();
        let header = recorded.lines().next().unwrap();
        let kept = |line: &str| {
            let cells = header.split(',').zip(line.split(','));
            let cells = cells.filter(|(field, _)| VERSION_2_FIELDS.contains(field));
            Vec::from_iter(cells.map(|(_, cell)| cell)).join(",") + "\n"
        };
        let expected = String::from_iter(recorded.lines().map(kept));
        let arguments =
            format!("v2/{name}.misfit v2/{data} --fields {}", VERSION_2_FIELDS.join(","));
        assert_eq!(scratch.run(&format!("score {arguments}")).stdout, expected, "{name}");
        let emulated = firmware::run(&scratch, &format!("emulate {arguments}"));
        assert_eq!(emulated.stdout, expected, "{name}");
    }
}

#[test]
fn version_1_models_give_their_recorded_verdicts_on_the_host_and_the_device() {
    let scratch = with_fixtures();
    for (name, data) in VERSION_1 {
        let expected = String::from_utf8(scratch.read(&format!("v1/{name}.scores.csv"))).unwrap();
        let arguments = format!("v1/{name}.misfit v1/{data}");
        assert_eq!(scratch.run(&format!("score {arguments}")).stdout, expected, "{name}");
        let emulated = firmware::run(&scratch, &format!("emulate {arguments}"));
        assert_eq!(emulated.stdout, expected, "{name}");
    }
}

#[test]
fn version_1_models_keep_their_notes() {
    let scratch = with_fixtures();
    for (name, _) in VERSION_1 {
        let kind = if name == "mel" { "auto" } else { name };
        assert_eq!(scratch.json(&format!("inspect v1/{name}.misfit --json"))["kind"], kind);
    }
}

#[test]
fn a_history_and_a_packet_of_version_2_open_whole() {
    // What the release gave for `auto.misfit` at row 1407 of `signal.csv`.
    let history =
        [0xff, 0x23, 0x0a, 0, 0, 0, 0, 0, 0xe3, 0xbe, 0, 0x80, 8, 0, 3, 0, 2, 0, 0x5f, 0x9b];
    let packet = Verdict::unpack(&[0x07, 0x01, 0x8d, 0xf6, 0x4b, 8, 0, 3, 0, 2, 0]).unwrap();
    assert!(packet.alarm && packet.warning && packet.cause.features().eq([8, 3, 2]));

    let scratch = with_fixtures();
    scratch.run("tune v2/auto.misfit --limit x=5,9 -o tuned");
    for file in ["v2/auto.misfit", "tuned"].map(|name| scratch.read(name)) {
        let model = Model::parse(&file).unwrap();
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = Detector::new(&model, &mut memory).unwrap();
        detector.resume(&history).unwrap();
        let health = detector.health();
        assert_eq!((health.trend.to_bits(), health.level), (48_867, Level::Changed));
        let signal = String::from_utf8(scratch.read("v2/signal.csv")).unwrap();
        let verdict = signal.lines().skip(1408).find_map(|line| {
            detector.push(&Vec::from_iter(line.split(',').map(|cell| cell.parse().unwrap())))
        });
        assert!(verdict.unwrap().alarm);
    }
}
