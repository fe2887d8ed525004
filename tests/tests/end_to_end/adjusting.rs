//! `tune` and `adapt` keep their word on the data that they are given, or say why they cannot.

use misfit_tests::Scratch;
use misfit_tests::signals::{csv, vibration};

/// A folder with `m`, trained on `normal.csv`.
fn trained() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("normal.csv", csv("x,y,z", vibration(20_000, 25.0, 1)));
    scratch.run("train normal.csv --rate 200 --window 64 -o m");
    scratch
}

fn changed(seed: u64, change: impl Fn([f64; 3]) -> [f64; 3]) -> String {
    csv("x,y,z", vibration(8000, 25.0, seed).into_iter().map(change))
}

fn share_over(scratch: &Scratch, arguments: &str) -> f64 {
    let lines = scratch.score(arguments);
    lines.iter().filter(|line| line.anomaly).count() as f64 / lines.len() as f64
}

#[test]
fn new_recordings_count_beside_the_training_data() {
    let scratch = trained();
    scratch.write("new.csv", changed(2, |[x, y, z]| [1.2 * x, y, z]));
    assert!(share_over(&scratch, "m new.csv") > 0.5);
    let outcome = scratch.run("tune m normal.csv new.csv --false-alarms 0.01 -o tuned");
    assert!(outcome.stdout.contains("times the old threshold"), "{outcome:?}");
    assert!(share_over(&scratch, "tuned normal.csv new.csv") < 0.011);
    scratch.write("new.csv", changed(2, |[x, y, z]| [1.15 * x, y, z]));
    assert!(scratch.run("tune m new.csv -o tuned").stderr.contains("may hide faults"));
}

#[test]
fn data_that_no_sane_threshold_accepts_is_refused_and_can_be_relearned() {
    let scratch = trained();
    scratch.write("tilted.csv", changed(2, |[x, y, z]| [x, y, z - 1.8]));
    assert!(scratch.fail("tune m tilted.csv -o tuned").contains("would hide faults"));
    let warnings = scratch.run("adapt m tilted.csv -o adapted").stderr;
    assert!(warnings.lines().count() == 1 && warnings.contains("differs grossly"), "{warnings}");
    assert!(warnings.contains("(z level") && share_over(&scratch, "adapted tilted.csv") < 0.02);
    assert!(scratch.run("inspect adapted").stdout.contains("relearned from 248 windows"));

    let two_states = "adapt m tilted.csv normal.csv -o blind";
    assert!(scratch.fail(two_states).contains("refused") && !scratch.path("blind").exists());
    assert!(scratch.run(&format!("{two_states} --force")).stderr.contains("which hides faults"));
}

#[test]
fn labelled_faults_are_not_relearned() {
    let scratch = trained();
    let (healthy, faulty) = (vibration(4000, 25.0, 2), vibration(4000, 60.0, 3));
    let mark = |label| move |&[x, y, z]: &[f64; 3]| [x, y, z, label];
    let marked = healthy.iter().map(mark(0.0)).chain(faulty.iter().map(mark(1.0)));
    scratch.write("marked.csv", csv("x,y,z,anomaly", marked));
    scratch.write("healthy.csv", csv("x,y,z", healthy));
    for command in ["adapt", "tune"] {
        scratch.run(&format!("{command} m healthy.csv -o expected"));
        for flag in ["--label anomaly", ""] {
            scratch.run(&format!("{command} m marked.csv {flag} -o got"));
            assert_eq!(scratch.read("got"), scratch.read("expected"));
        }
    }
}

#[test]
fn a_part_of_the_training_data_does_not_lower_the_threshold() {
    let scratch = Scratch::default();
    scratch.run("train wrist/train -o m");
    for person in 2..=7 {
        let part = format!("wrist/train/pendulum_person0{person}_right.csv");
        scratch.run(&format!("tune m {part} -o tuned"));
        assert!(share_over(&scratch, "tuned wrist/test/normal") < 0.02, "{part}");
    }
    let tuned = scratch.run("tune m wrist/test/normal -o tuned");
    assert!(tuned.stdout.contains("moved") && tuned.stdout.contains("to 0."), "{tuned:?}");
    assert!(!tuned.stderr.contains("--threshold"), "{tuned:?}");
}

#[test]
fn a_sensor_fault_is_named() {
    let scratch = trained();
    scratch.write("stuck.csv", changed(2, |[x, _, z]| [x, 500.0, z]));
    for command in ["adapt", "tune"] {
        assert!(
            scratch.fail(&format!("{command} m stuck.csv -o x")).contains("y is `out-of-range`")
        );
    }
}
